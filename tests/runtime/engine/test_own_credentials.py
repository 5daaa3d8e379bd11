"""A header, a query parameter or a cookie that a case gives is sent as the case has it."""

import json
import shutil
import subprocess

import pytest

from tests.support import HEADER, codes_of, invoke, skip_unless, write_files
from tests.support.engines import recorder, run_suite

AUTH = 'auth bearer "owner"\nauth query key = "owner"\nauth cookie sid = "owner"\n'
PLACES = "authorization{0}: String in header, key{0}: String in query, sid{0}: String in cookie"
GUEST = 'given authorization = "guest", key = "guest", sid = "guest"'
OWNERS, GUESTS = ("Bearer owner", "/?key=owner", "sid=owner"), ("guest", "/?key=guest", "sid=guest")


def suite(parameters, *lines, auth=AUTH):
    body = "\n".join(lines)
    return f'{HEADER}{auth}action A({parameters}) {{ http POST "/" }}\ncase mine on A {{\n{body}\n}}\n'


def run(folder, text, *options, status=200):
    path = write_files(folder, {"s.pcore": text}) / "s.pcore"
    with recorder(lambda _: (status, {})) as (address, requests):
        ran = invoke("run", path, "--target", address, "--no-history", "--format", "json", *options)
    assert requests, ran.output
    return requests, json.loads(ran.stdout)["results"]


def credentials(seen):
    return seen.headers.get("authorization"), seen.path, seen.headers.get("cookie")


@pytest.mark.parametrize("options", [(), ("--header", "AUTHORIZATION: user", "--header", "Cookie: sid=user")])
@pytest.mark.parametrize("mark", ["", "?"])
def test_a_case_sends_its_own_credentials(tmp_path, mark, options):
    (seen,), _ = run(tmp_path, suite(PLACES.format(mark), GUEST, "expect status == 200"), "-k", "mine", *options)

    assert credentials(seen) == GUESTS


def test_the_suites_credentials_fill_optional_parameters_that_are_left_out(tmp_path):
    (seen,), _ = run(tmp_path, suite(PLACES.format("?"), "expect status == 200"), "-k", "mine")

    assert credentials(seen) == OWNERS


@pytest.mark.parametrize(("name", "at", "left"), [("authorization", 0, None), ("key", 1, "/"), ("sid", 2, None)])
def test_nothing_takes_the_place_of_a_missing_parameter(tmp_path, name, at, left):
    headers = ("--header", "Authorization: user", "--header", "Cookie: sid=user")
    (seen,), _ = run(tmp_path, suite(PLACES.format(""), f"rejects {name} missing"), "-k", "mine", *headers)

    assert credentials(seen)[at] == left


def test_a_line_of_cookies_keeps_those_that_the_case_does_not_give(tmp_path):
    text = suite("sid: String in cookie", 'given sid = "guest"', auth='auth header Cookie = "sid=owner; lang=pt"\n')
    (seen,), _ = run(tmp_path, text, "-k", "mine")

    assert seen.headers["cookie"] == "lang=pt; sid=guest"


def test_wrong_credentials_take_the_place_of_the_cases_own(tmp_path):
    text = f'{HEADER}{AUTH}action A({PLACES.format("")}) {{ http GET "/" }}\nunit A\nsecurity A\n'
    (seen,), _ = run(tmp_path, text, "-k", "A::credentials.wrong", status=401)

    assert credentials(seen) == ("Bearer pxofs", "/?key=pxofs", "sid=pxofs")


def test_the_curl_command_repeats_what_the_case_sent(tmp_path):
    skip_unless(shutil.which("curl"), "curl is not installed")
    text = suite(PLACES.format("") + ", Accept?: String in header", GUEST, "expect status == 201")
    path = write_files(tmp_path, {"s.pcore": text}) / "s.pcore"
    with recorder() as (address, requests):
        printed = invoke("run", path, "--target", address, "--no-history", "-k", "mine").stdout
        command = printed[printed.index("curl --globoff") :].splitlines()[0]
        subprocess.run(f"{command} --noproxy '*'", shell=True, check=True, capture_output=True)

    assert [(credentials(seen), seen.headers.get("accept")) for seen in requests] == [(GUESTS, None)] * 2


def test_two_parameters_cannot_be_one_header():
    assert len(codes_of(HEADER + 'action A(Key: Int in header, key: Int in header) { http GET "/" }\nunit A\n')) == 1


@pytest.mark.parametrize("engine", ["run", "k6", "locust"])
def test_a_load_test_sends_each_case_as_it_is(engine, tmp_path):
    text = f"""{HEADER}{AUTH}
action A({PLACES.format("?")}, `x-purecore-test`?: String in header, `content-type`?: String in header, n: Int) {{
  http POST "/"
}}
action B(filter: {{ key: Enum(guest) }} in query, COOKIE: Enum("a=1") in header) {{
  http POST "/b"
}}
action C(authorization?: String(untested=true) in header, key?: String(untested=true) in query) {{ http GET "/" }}
case valid.default on A {{
  {GUEST}, `x-purecore-test` = "no", `content-type` = "text/x-json"
  expect status == 200
}}
load A
load C
load B
"""
    if engine == "run":
        requests, _ = run(tmp_path, text, "--kind", "load")
    else:
        path = write_files(tmp_path, {"s.pcore": text}) / "s.pcore"
        with recorder() as (address, requests):
            assert run_suite(engine, path, tmp_path, PURECORE_TARGET=address).status == 0
    sent = {(credentials(each), *map(each.headers.get, ("x-purecore-test", "content-type"))) for each in requests}

    assert {(GUESTS, "no", "text/x-json"), (OWNERS, "true", None)} <= sent
    assert {credentials(each) for each in requests if "/b" in each.path} == {(OWNERS[0], "/b?key=guest", "a=1")}
