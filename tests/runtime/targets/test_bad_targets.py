"""A target that misbehaves costs one case an error, and the run goes on."""

import shlex
import sys

import pytest

from tests.support.running import header, run_suite

SUITE = header("unit") + "formula Twice(n: Int(min=0, max=9)) -> Int = n * 2\nunit Twice\n"
ADAPTER = """
import json, os, sys, time
for line in sys.stdin:
    request = json.loads(line)
    reply = {"id": request["id"], "unknown": request["op"] not in ("start", "call")}
    if request["op"] == "call":
        reply["result"] = request["inputs"]["n"] * 2
        if request["inputs"]["n"] == 9:
            MISTAKE
    print(json.dumps(reply), flush=True)
"""


@pytest.mark.parametrize(
    ("mistake", "code"),
    [("time.sleep(60)", "timeout"), ("os._exit(3)", "exited"), ("sys.exit(3)", "gave_up"), ("os.abort()", "exited")],
)
def test_a_python_target_that_hangs_or_exits(tmp_path, monkeypatch, mistake, code):
    monkeypatch.chdir(tmp_path)
    target = f"import os, sys, time\ndef twice(n):\n    if n == 0:\n        {mistake}\n    return n * 2"
    ran = run_suite(tmp_path, SUITE, target, timeout=2)
    assert ran.unpassed == {"boundary.n.min": code}
    assert ran["boundary.n.min"].verdict == "error"
    assert ran["boundary.n.max"].verdict == "passed"


def test_what_a_python_target_prints_or_reads_does_no_harm(tmp_path):
    target = "import os, sys\ndef twice(n):\n    print('{}'); os.write(1, b'\\xff'); sys.stdin.read()\n    return n * 2"
    assert run_suite(tmp_path, SUITE, target).unpassed == {}


@pytest.mark.parametrize(
    ("mistake", "code"),
    [
        ("print('hello')", "garbage"),
        ("reply = [1]", "garbage"),
        ("reply['saves'] = 3", "garbage"),
        ("reply['result'] = float('nan')", "garbage"),
        ("sys.exit(1)", "exited"),
        ("continue", "timeout"),
    ],
)
def test_a_command_that_breaks_the_protocol(tmp_path, mistake, code):
    (tmp_path / "adapter.py").write_text(ADAPTER.replace("MISTAKE", mistake))
    ran = run_suite(
        tmp_path, SUITE, target="exec:" + shlex.join([sys.executable, str(tmp_path / "adapter.py")]), timeout=2
    )
    assert ran.unpassed == {"boundary.n.max": code}


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import no_such_module", "no_such_module"),
        ("def (", "SyntaxError"),
        ("def setup():\n    1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_target_that_will_not_start_stops_the_run(tmp_path, code, cause):
    ran = run_suite(tmp_path, SUITE, code)
    assert cause in ran.summary.obstacle
    assert ran.results == []


def test_a_missing_function_is_named(tmp_path):
    ran = run_suite(tmp_path, SUITE, "")
    assert set(ran.unpassed.values()) == {"missing"}
    assert "`Twice` or `twice`" in ran["valid.default"].message


def test_a_process_that_exits_is_quoted_and_its_forerunner_is_not(tmp_path):
    target = "import os\ndef twice(n):\n    if n in (0, 9):\n        print('lost at', n); os._exit(3)\n    return n * 2"
    ran = run_suite(tmp_path, SUITE, target)
    assert ran["boundary.n.min"].message.endswith("It printed:\n  lost at 0")
    assert ran["boundary.n.max"].message.endswith("It printed:\n  lost at 9")


def test_a_result_that_is_no_data_is_an_error(tmp_path):
    target = "def twice(n):\n    ring = []\n    ring.append(ring)\n    return n * 2 if n else ring"
    assert run_suite(tmp_path, SUITE, target).unpassed == {"boundary.n.min": "garbage"}
