"""An exported script passes a sound service, and fails one that is slow, faulty or silent."""

import itertools
import json
import re
import shutil
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import closing

import pytest

from tests.support import EXAMPLES, invoke, skip_unless, write_files
from tests.support.engines import LOGIN, example_service, exported, finished, recorder, run_suite, started

ACCOUNTS = EXAMPLES / "service" / "accounts.pcore"
HEADER = "suite Shop\nagent Clerk\nintent Sell\nkinds load\n"
PING = 'action Ping() { http GET "/ping" }\n'
THRESHOLD_CROSSED = {"k6": 99, "locust": 1, "swarm": 1}
ENGINES = pytest.mark.parametrize("engine", ["k6", "locust"])


def suite_of(folder, text, header=HEADER):
    return write_files(folder, {"suite.pcore": header + text}) / "suite.pcore"


@pytest.mark.parametrize("engine", ["k6", "swarm"])
@pytest.mark.parametrize(
    ("switches", "tests", "complaints"),
    [
        ({}, "load CreateUser repetitions=20 rate=20 p95_ms=9000\nstress GetUser workers=4 duration_ms=300", None),
        (
            {"SERVICE_DELAY_MS": "150"},
            "load CreateUser repetitions=4 rate=20 p95_ms=100",
            ("✗ 'rate<=0.05'", "longer than p95_ms=100"),
        ),
        ({"SERVICE_FAULTY": "1"}, "load CreateUser repetitions=4", ("the status is 500",)),
    ],
    ids=["sound", "slow", "faulty"],
)
def test_the_example_service(engine, switches, tests, complaints, tmp_path):
    kept = [line for line in ACCOUNTS.read_text().splitlines() if not line.startswith(("load ", "stress "))]
    suite = suite_of(tmp_path, "\n".join(["kinds load", *kept, tests]), header="")

    with example_service(tmp_path, **switches) as address:
        ran = run_suite(engine, suite, tmp_path, PURECORE_TARGET=address, **LOGIN)

    assert ran.status == (THRESHOLD_CROSSED[engine] if complaints else 0), ran.output
    assert complaints is None or any(each in ran.output for each in complaints)
    assert LOGIN["TEST_PASSWORD"] not in ran.output
    with closing(sqlite3.connect(tmp_path / "users.db")) as database:
        assert database.execute("SELECT count(*) FROM users").fetchone() == (0,)


def test_workers_share_the_calls_and_one_run_of_each_fixture(tmp_path):
    text = "fixture once = Ping() per run\nauth bearer once\n"
    text += 'action Add(key: String(min=9, fresh=true)) { http POST "/add" }\n'
    suite = suite_of(tmp_path, f"{PING}{text}load Add repetitions=9 rate=5\nstress Add workers=3 duration_ms=1\n")

    with recorder(lambda _: (200, "token")) as (address, requests):
        ran = run_suite("swarm", suite, tmp_path, PURECORE_TARGET=address)

    assert "load_Add passed after 9 calls" in ran.output
    assert [seen.path for seen in requests] == ["/ping"] + ["/add"] * (len(requests) - 1)
    assert len({seen.body for seen in requests}) == len(requests) >= 1 + 9 + 3


@pytest.mark.parametrize(("password", "status"), [("the master's", 0), ("another", 1)])
def test_a_token_reaches_a_worker_encrypted_and_only_if_it_has_the_password(tmp_path, password, status):
    text = 'action LogIn(password: String) { http POST "/login" }\n'
    text += 'fixture token = LogIn(password = env("TEST_PASSWORD")) per run\nauth bearer token\n'
    script = exported("locust", suite_of(tmp_path, f"{PING}{text}load Ping repetitions=1\n"), tmp_path)
    # Each worker has its own password, and notes the bytes that come to it.
    with script.open("a") as file:
        file.write(f"""
if "--worker" in sys.argv:
    from locust.rpc import Message
    os.environ["TEST_PASSWORD"] = {password!r}
    def noting(data, read=Message.unserialize):
        with open("received", "ab") as file:
            file.write(data)
        return read(data)
    Message.unserialize = noting
""")

    with recorder(lambda _: (200, "planted-token")) as (address, requests):
        variables = {"PURECORE_TARGET": address, "TEST_PASSWORD": "the master's"}
        with started("swarm", script, variables) as (master, *_):
            ran = finished(master)

    received = (tmp_path / "received").read_bytes()
    assert b"purecore_order" in received and b"planted-token" not in received
    assert (ran.status, "variables differ" in ran.output) == (status, bool(status))
    assert [seen.headers["authorization"] for seen in requests[1:]] == ([] if status else ["Bearer planted-token"])


@ENGINES
def test_each_way_to_be_wrong_is_named(engine, tmp_path):
    wrongs = {
        "Moved": ("", (302, {}), "the status is 302"),
        "Garbage": ("", (200, b"{"), "the body is not JSON"),
        "Nan": ("", (200, b'{"n": NaN}'), "the body is not JSON"),
        "Silent": ("", None, "the request failed or timed out"),
        "Shape": ("", (200, {"n": "3"}), "the result does not fit its type"),
        "Sum": ("ensure adds_up: result.n == x * 3 + 0.1", (200, {"n": 0.5}), "`ensure adds_up` does not hold"),
        "Right": ("ensure adds_up: result.n == x * 3 - 0.210 and result.n not in [1, x]", (200, {"n": 0.09}), None),
    }
    text = "".join(
        f'action {name}(x: Enum(0.1)) -> (n: Decimal) {{\n http POST "/{name}"\n {line}\n}}\n'
        f"load {name} repetitions=1\n"
        for name, (line, _, _) in wrongs.items()
    )
    text += 'formula Twice(x: Enum(2)) -> Int = 2 * x\nhttp POST "/Twice" for Twice\nload Twice repetitions=1\n'
    wrongs["Twice"] = ("", (200, {"result": 5}), "`result == 4` does not hold")

    with recorder(lambda seen: wrongs[seen.path[1:]][1]) as (address, _):
        ran = run_suite(engine, suite_of(tmp_path, text), tmp_path, PURECORE_TARGET=address)

    assert ran.status == THRESHOLD_CROSSED[engine]
    said = ran.output.replace(": 1 x ", ": ")
    assert [name for name, (_, _, reason) in wrongs.items() if f"load_{name}: {reason or ''}" not in said] == ["Right"]


@ENGINES
def test_a_threshold_with_no_samples_fails(engine, tmp_path):
    suite = suite_of(
        tmp_path, f"{PING}stress Ping workers=1 duration_ms=1 max_failures=1000\n", HEADER.replace("load", "stress")
    )

    with recorder(lambda _: None) as (address, _):
        ran = run_suite(engine, suite, tmp_path, PURECORE_TARGET=address)

    assert ran.status == THRESHOLD_CROSSED[engine]
    assert "✗ 'count>0' count=0" in ran.output or "no call was answered" in ran.output


@ENGINES
@pytest.mark.parametrize("budget", [0, 1])
def test_a_stress_test_may_spend_its_budget(engine, budget, tmp_path):
    line, statuses = (
        f"stress Ping workers=2 duration_ms=1 max_failures={budget}\n",
        itertools.chain([500], itertools.repeat(200)),
    )

    with recorder(lambda _: (next(statuses), {})) as (address, _):
        ran = run_suite(
            engine, suite_of(tmp_path, PING + line, HEADER.replace("load", "stress")), tmp_path, PURECORE_TARGET=address
        )

    assert ran.status == (0 if budget else THRESHOLD_CROSSED[engine]), ran.output


@ENGINES
def test_a_server_that_falls_behind_the_rate_fails(engine, tmp_path):
    one_at_a_time = threading.Lock()

    def slowly(_):
        with one_at_a_time:
            time.sleep(0.1)
        return 200, {}

    with recorder(slowly) as (address, requests):
        ran = run_suite(
            engine, suite_of(tmp_path, f"{PING}load Ping repetitions=20 rate=100\n"), tmp_path, PURECORE_TARGET=address
        )

    assert (ran.status, len(requests)) == (THRESHOLD_CROSSED[engine], 20)
    assert "✗ 'max<=" in ran.output or "behind rate=100" in ran.output


MAKING = """
action Make() -> (id: Int) {
  http POST "/made"
  cleanup Drop(id = result.id)
}
action Drop(id: Int) { http DELETE "/made/{id}" }
"""


@ENGINES
def test_a_failed_fixture_or_clean_up_fails_the_run(engine, tmp_path):
    text = 'fixture a = Make() per run\nfixture b = Use(id = a.id) per run\naction Use(id: Int) { http GET "/{id}" }\n'
    text += 'action Top(b: Any from b) { http POST "/top" }\n'

    with recorder(lambda seen: (200, {"id": 1}) if seen.path == "/made" else (503, {})) as (address, requests):
        ran = run_suite(engine, suite_of(tmp_path, f"{MAKING}{text}load Top\n"), tmp_path, PURECORE_TARGET=address)

    assert ran.status != 0
    assert [seen.path for seen in requests] == ["/made", "/1", "/made/1"]
    assert "the fixture b failed: the status is 503" in ran.output
    assert "the clean-up Drop failed: the status is 503" in ran.output


@pytest.mark.parametrize("engine", ["locust", "swarm"])
def test_an_interrupted_locust_cleans_up_and_fails(engine, tmp_path):
    script = exported(engine, suite_of(tmp_path, f"{MAKING}load Make repetitions=100000000\n"), tmp_path)

    with (
        recorder(lambda _: (200, {"id": 1})) as (address, requests),
        started(engine, script, {"PURECORE_TARGET": address}) as [locust, *workers],
    ):
        while len(requests) < 5 and locust.poll() is None:
            time.sleep(0.02)
        locust.send_signal(signal.SIGTERM)
        ran, *_ = map(finished, [locust, *workers])

    assert (ran.status, "stopped before its tests were done" in ran.output) == (1, True)
    assert [seen.method for seen in requests] == ["POST", "DELETE"] * (len(requests) // 2)


@ENGINES
def test_there_is_no_default_address(engine, tmp_path):
    ran = run_suite(engine, ACCOUNTS, tmp_path, TEST_USER="admin")

    assert ran.status != 0
    assert "Set PURECORE_TARGET, TEST_PASSWORD in the environment" in ran.output


@ENGINES
def test_names_stay_text(engine, tmp_path):
    name = "`a\"'\\ */ ${x} {y},::é`"
    text = f'action {name}({name}: Enum({json.dumps(name)})) {{ http POST "/x" }}\nload {name} repetitions=1\n'

    with recorder() as (address, requests):
        ran = run_suite(
            engine, suite_of(tmp_path, text, HEADER.replace("Shop", '"""+x//')), tmp_path, PURECORE_TARGET=address
        )

    assert ran.status == 0, ran.output
    assert [json.loads(seen.body) for seen in requests] == [{name[1:-1]: name}]


@ENGINES
def test_a_record_that_a_fixture_gives_in_part_is_completed(engine, tmp_path):
    text = """fixture a = Make(body = {code: "mine"}) per case
action Make(body: {name: String(fresh=true), code: String(fresh=true)} in body) -> (id: Int) {
  http POST "/made"
  example (body = {name: "sample000000"})
}
action Use(id: Int from a.id) { http GET "/{id}" }
load Use repetitions=2
"""

    with recorder(lambda _: (200, {"id": 1})) as (address, requests):
        run_suite(engine, suite_of(tmp_path, text), tmp_path, PURECORE_TARGET=address)

    bodies = [json.loads(seen.body) for seen in requests if seen.path == "/made"]
    assert [each["code"] for each in bodies] == ["mine", "mine"] and len({each["name"] for each in bodies}) == 2


@pytest.mark.parametrize(("rest", "is_exported"), [("", False), (', user: "ann"', True)])
def test_a_computed_record_is_exported_only_if_it_is_whole(rest, is_exported, tmp_path):
    text = f'fixture a = LogIn(body = {{word: env("TEST_PASSWORD"){rest}}}) per run\nauth bearer a\n'
    text += 'action LogIn(body: {user: String, word: String} in body) {\n http POST "/in"\n example ()\n}\n'

    result = invoke("export", "k6", suite_of(tmp_path, f"{text}{PING}load Ping\n"))

    assert (result.exit_code == 0, "Give it `user` too" in result.stderr) == (is_exported, not is_exported)


@ENGINES
@pytest.mark.parametrize(("media", "is_right"), [("application/*", True), ("application/hal+json", False)])
def test_a_script_compares_the_media_type(engine, media, is_right, tmp_path):
    text = f'action Ping() {{\n http GET "/ping"\n reply 2XX "{media}"\n}}\nload Ping repetitions=1\n'

    with recorder() as (address, _):
        ran = run_suite(engine, suite_of(tmp_path, text), tmp_path, PURECORE_TARGET=address)

    assert (ran.status == 0, "the media type is not one" in ran.output) == (is_right, not is_right)


def test_a_script_does_not_pass_over_a_reply_line(tmp_path):
    text = 'action Ping() {\n http GET "/ping"\n reply 200 headers { ETag: String }\n}\nload Ping repetitions=1\n'

    with recorder() as (address, _):
        ran = run_suite("k6", suite_of(tmp_path, text), tmp_path, PURECORE_TARGET=address)

    assert ran.status != 0 and "The `reply` lines of `Ping` are not checked" in ran.output


@ENGINES
@pytest.mark.parametrize(
    "text",
    [
        "load Wipe",
        'fixture a = Wipe() per run\naction Use(a: Any from a) { http POST "/use" }\nload Use',
        'action Use() {\n http GET "/use"\n cleanup Wipe()\n}\nload Use',
    ],
    ids=["test", "fixture", "cleanup"],
)
def test_what_is_held_is_not_exported(engine, text, tmp_path):
    held = 'action Wipe() {\n http POST "/wipe"\n hold "It wipes."\n}\n'

    result = invoke("export", engine, suite_of(tmp_path, f"{held}{text}\n"))

    assert result.exit_code != 0 and not result.stdout and "`Wipe` has a `hold`" in result.stderr


def test_what_a_script_cannot_do_is_said(tmp_path):
    text = 'action A(n: Int(min=1, max=1000, fresh=true)) -> Int {\n http POST "/a"\n ensure half: result == n / 2\n}\n'

    result = invoke(
        "export", "k6", suite_of(tmp_path, f"{text}load A invariants=idempotent repetitions=2000\naction B()\nload B\n")
    )

    assert result.exit_code == 0, result.stderr
    for caveat in (
        "does not check `idempotent`",
        "cannot evaluate `/`",
        "has few fresh values",
        "`load B` is left out",
    ):
        assert caveat in result.stderr
        assert caveat in result.stdout


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("action B()\nload B\n", [], "There is no load or stress test of an artifact with an `http` route."),
        (f"{PING}load Ping\n", ["--artifact", "Pong"], "Did you mean `Ping`?"),
        (f"{PING}action B() -> String\nfixture b = B()\nauth bearer b\nload Ping\n", [], "`B` has no `http` route"),
    ],
)
def test_refusals(text, options, reason, tmp_path):
    result = invoke("export", "locust", suite_of(tmp_path, text), *options)

    assert (result.exit_code, result.stdout) == (2, "")
    assert reason in result.stderr


def test_k6_options_that_would_replace_the_tests_are_refused(tmp_path):
    with recorder() as (address, requests):
        suite = suite_of(tmp_path, f"{PING}load Ping\n")
        ran = run_suite("k6", suite, tmp_path, PURECORE_TARGET=address, K6_ITERATIONS="1")

    assert (ran.status != 0, requests) == (True, [])
    assert "The suite sets the load." in ran.output


def test_k6_reads_replies_even_if_told_to_discard_them(tmp_path):
    suite = suite_of(tmp_path, 'action Ping() -> (n: Int) { http GET "/ping" }\nload Ping repetitions=1\n')

    with recorder(lambda _: (200, {"n": 1})) as (address, _):
        ran = run_suite("k6", suite, tmp_path, PURECORE_TARGET=address, K6_DISCARD_RESPONSE_BODIES="true")

    assert ran.status == 0, ran.output


def test_k6_has_time_to_start_every_call(tmp_path):
    skip_unless(shutil.which("k6"), "k6 is not installed")
    script = exported("k6", suite_of(tmp_path, f"{PING}load Ping repetitions=100000 rate=1.0004\n"), tmp_path)

    shown = subprocess.run(["k6", "inspect", script], capture_output=True, check=True, timeout=60)

    scenario = json.loads(shown.stdout)["scenarios"]["load_Ping"]
    hours, minutes, seconds = map(float, re.findall("[0-9.]+", scenario["duration"]))
    assert (hours * 3600 + minutes * 60 + seconds) * scenario["rate"] / 1000 > 100000
