"""What k6 and Locust do unless told otherwise changes no verdict, and shows no secret."""

import itertools
import json
import time
from base64 import b64decode
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.backends.test_exported_verdicts import ENGINES, HEADER, MAKING, PING, suite_of
from tests.support.engines import recorder, run_suite
from tests.support.running import free_port

LOGGING_IN = f"""{PING}action LogIn(word: String in query) {{ http POST "/login" }}
fixture token = LogIn(word = env("TEST_PASSWORD")) per run
auth bearer token
load Ping repetitions=1
"""


def test_k6_does_not_interpolate_the_95th_percentile(tmp_path):
    pauses = itertools.chain([1.2], itertools.repeat(0))

    with recorder(lambda _: time.sleep(next(pauses)) or (200, {})) as (address, _):
        suite = suite_of(tmp_path, f"{PING}load Ping repetitions=19 p95_ms=1000\n")
        ran = run_suite("k6", suite, tmp_path, PURECORE_TARGET=address)

    assert ran.status == 99, ran.output


@ENGINES
def test_a_body_is_read_by_its_media_type(engine, tmp_path):
    replies = {
        "Digits": ("-> String", b"123", "text/plain"),
        "Lines": ("-> List(Int)", b"1\n2\n", "application/x-ndjson"),
        "Capitals": ("", b"{", "Application/JSON"),
    }
    text = "".join(
        f'action {name}() {type} {{ http GET "/{name}" }}\nload {name} repetitions=1\n'
        for name, (type, _, _) in replies.items()
    )
    answers = {f"/{name}": (200, body, {"Content-Type": media}) for name, (_, body, media) in replies.items()}

    with recorder(lambda seen: answers[seen.path]) as (address, _):
        ran = run_suite(engine, suite_of(tmp_path, text), tmp_path, PURECORE_TARGET=address)

    assert [name for name in replies if f"load_{name}: " in ran.output] == ["Capitals"]


def test_k6_writes_no_secret_to_its_result_files(tmp_path):
    files = {"K6_SUMMARY_EXPORT": "summary.json", "K6_OUT": "json=points.json", "TEST_PASSWORD": "planted-word"}

    with recorder(lambda seen: None if seen.path == "/ping" else (200, "planted-token")) as (address, _):
        ran = run_suite("k6", suite_of(tmp_path, LOGGING_IN), tmp_path, PURECORE_TARGET=address, **files)

    for text in (ran.output, (tmp_path / "summary.json").read_text(), (tmp_path / "points.json").read_text()):
        assert "purecore_failures" in text and "planted" not in text


def test_k6_serves_no_token_on_its_own_api(tmp_path):
    api, served, token = f"127.0.0.1:{free_port()}", [], "planted-token-" + "x" * 200

    def answer(seen):
        if seen.path != "/ping":
            return 200, token
        with build_opener(ProxyHandler({})).open(f"http://{api}/v1/setup") as reply:
            served.append(json.load(reply)["data"]["attributes"]["data"])
        return 200, {}

    with recorder(answer) as (address, requests):
        variables = {"PURECORE_TARGET": address, "K6_ADDRESS": api, "TEST_PASSWORD": "planted-word"}
        ran = run_suite("k6", suite_of(tmp_path, LOGGING_IN), tmp_path, **variables)

    assert (ran.status, requests[-1].headers["authorization"]) == (0, f"Bearer {token}")
    assert "planted" not in str(served) and b"planted" not in b64decode(served[0]["ciphertext"])


def test_locust_does_not_print_a_secret_that_it_cannot_send(tmp_path):
    text = f'{PING}auth bearer env("TEST_TOKEN")\nfixture a = Ping() per run\n'
    text += 'action Use(a: Any from a) { http POST "/use" }\nload Use\n'

    with recorder() as (address, _):
        ran = run_suite("locust", suite_of(tmp_path, text), tmp_path, PURECORE_TARGET=address, TEST_TOKEN="planted\n")

    assert (ran.status, "planted" in ran.output) == (1, False)


def test_a_clean_up_whose_reply_locust_cannot_decode_fails_a_stress_test(tmp_path):
    broken = iter([(200, b"abc", {"Content-Encoding": "gzip"})])
    suite = suite_of(tmp_path, f"{MAKING}stress Make workers=2 duration_ms=200\n", HEADER.replace("load", "stress"))

    with recorder(lambda seen: (seen.method == "DELETE" and next(broken, None)) or (200, {"id": 1})) as (address, _):
        ran = run_suite("locust", suite, tmp_path, PURECORE_TARGET=address)

    assert (ran.status, "1 clean-ups failed" in ran.output) == (1, True)


@pytest.mark.parametrize("is_given", [True, False])
def test_a_host_in_locusts_config_file_does_not_replace_the_target(is_given, tmp_path):
    with recorder() as (target, wanted), recorder() as (other, unwanted):
        (tmp_path / "locust.conf").write_text(f"host = {other}\n")
        variables = {"PURECORE_TARGET": target} if is_given else {}
        run_suite("locust", suite_of(tmp_path, f"{PING}load Ping repetitions=1\n"), tmp_path, **variables)

    assert (len(wanted), len(unwanted)) == (is_given, not is_given)


def test_k6_without_teardown_still_fails_what_is_unchecked(tmp_path):
    suite = suite_of(tmp_path, f"{PING}load Ping repetitions=1 invariants=idempotent\n")

    with recorder() as (address, _):
        ran = run_suite("k6", suite, tmp_path, PURECORE_TARGET=address, K6_NO_TEARDOWN="true")

    assert ran.status == 99, ran.output
