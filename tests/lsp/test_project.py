"""Lenses and go-to-implementation, in the example project."""

import asyncio
import shutil
import subprocess
import time

import psutil
import pytest

from purecore.lsp.lenses import run_test
from purecore.lsp.session import Session
from tests.lsp.test_protocol import EXIT, INITIALIZE, SHUTDOWN, asking, converse, framed, opening
from tests.support import COMMAND, EXAMPLES, write_files
from tests.support.running import header


@pytest.fixture
def parcels(tmp_path):
    shutil.copytree(EXAMPLES / "project", tmp_path, dirs_exist_ok=True)
    return tmp_path


def answers_about(suite, *questions):
    """Each question is a method, and the text at which it is asked."""
    text = suite.read_text()
    places = [(text.count("\n", 0, at := text.index(word)), at - text.rfind("\n", 0, at)) for _, word in questions]
    asked = [asking(at, method, suite.as_uri(), *places[at]) for at, (method, _) in enumerate(questions)]
    answers = converse(INITIALIZE, opening(suite.as_uri(), text), *asked, SHUTDOWN, EXIT)[1]
    return [answers[at]["result"] for at in range(len(questions))]


def eventually(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    raise AssertionError("It did not come about.")


def test_go_to_implementation_opens_the_function_and_runs_no_code(parcels):
    module = parcels / "src/parcels/depot.py"
    module.write_text(f"{module.read_text()}\nopen({str(parcels / 'ran')!r}, 'w')\n")
    words = ("Store(parcels", "Depot(3)", "depot.store(4)")
    found = answers_about(parcels / "specs/depot.pcore", *(("implementation", word) for word in words))
    assert {place["uri"] for (place,) in found} == {module.as_uri()}
    lines = [
        module.read_text().split("\n")[place["range"]["start"]["line"]].split("(")[0].strip() for (place,) in found
    ]
    assert lines == ["def store", "class Depot:", "def store"] and not (parcels / "ran").exists()


def test_a_lens_runs_its_test_and_then_shows_the_result(parcels):
    suite, code = parcels / "specs/depot.pcore", parcels / "src/parcels/depot.py"
    code.write_text(code.read_text().replace("raise NoRoom", "raise KeyError"))
    (lenses,) = answers_about(suite, ("codeLens", "suite"))
    assert [each["command"]["title"] for each in lenses] == ["Run unit", "Run load", "Run unit"]

    has_passed, said = asyncio.run(run_test(suite, *lenses[-1]["command"]["arguments"][1:]))

    assert not has_passed and "`isRejected(NoRoom)` does not hold" in said
    (lenses,) = answers_about(suite, ("codeLens", "suite"))
    assert [each["command"]["title"] for each in lenses] == ["Run unit", "Run load", "Run unit (last: 1 failed)"]


def test_the_server_does_not_run_a_buffer_that_is_not_saved(parcels):
    uri = (parcels / "specs/depot.pcore").as_uri()
    command = {"command": "purecore.runTest", "arguments": [uri, "unit", "Store", "", ""]}
    click = {"id": "click", "method": "workspace/executeCommand", "params": command}
    answers = converse(INITIALIZE, opening(uri, "# edited"), click, asking("wait", "hover", uri), SHUTDOWN, EXIT)[1]
    assert answers["click"]["result"] == "Save the file first."


@pytest.mark.parametrize("is_cancelled", [True, False])
def test_a_lens_run_stops_when_it_is_cancelled_or_the_server_is_terminated(tmp_path, is_cancelled):
    suite = header("load") + "action Ping()\nload Ping repetitions=100000\n"
    code = "import os, time\ndef ping():\n    open('pid', 'w').write(f'{os.getpid()} ')\n    time.sleep(0.1)\n"
    entry = '[[suites]]\npath = "a.pcore"\ntarget = "python:a.py"\n'
    uri = (write_files(tmp_path, {"a.pcore": suite, "a.py": code, "purecore.toml": entry}) / "a.pcore").as_uri()
    command = {"command": "purecore.runTest", "arguments": [uri, "load", "Ping", "", ""]}
    click = {"id": "click", "method": "workspace/executeCommand", "params": command}

    with subprocess.Popen([*COMMAND, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0) as server:
        server.stdin.write(framed(INITIALIZE, opening(uri, suite), click))
        [pid] = eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text().split())
        if is_cancelled:
            server.stdin.write(framed({"method": "$/cancelRequest", "params": {"id": "click"}}))
        else:
            server.terminate()

        assert eventually(lambda: not psutil.pid_exists(int(pid)))
        assert (server.poll() is None) == is_cancelled


def test_a_lens_runs_only_its_own_of_two_tests_of_one_name(tmp_path):
    suite = header("load") + "action Ping()\nload Ping repetitions=2\nload Ping repetitions=3\n"
    entry = '[[suites]]\npath = "a.pcore"\ntarget = "python:a.py"\n'
    path = write_files(tmp_path, {"a.pcore": suite, "a.py": "def ping(): pass", "purecore.toml": entry}) / "a.pcore"
    (lenses,) = answers_about(path, ("codeLens", "suite"))

    assert asyncio.run(run_test(path, *lenses[1]["command"]["arguments"][1:]))[0]

    (lenses,) = answers_about(path, ("codeLens", "suite"))
    assert ["passed" in each["command"]["title"] for each in lenses] == [False, True]


def test_a_suite_is_checked_with_the_config_that_the_project_gives_it(tmp_path):
    entry = '[[suites]]\npath = "a.pcore"\nconfig = "{}.yaml"\n'
    config = "suite: Shop\nagent: Clerk\nintent: Sell\n"
    files = {"a.pcore": header("unit") + "unit Pay\n", "purecore.toml": entry.format("good"), "good.yaml": config}
    write_files(tmp_path, files | {"a.yaml": config + "unused: 1\n", "other.yaml": config.replace("Shop", "Bank")})
    session = Session("utf-16")

    def codes():
        session.look_at_disk()
        session.refresh()
        return [str(each.code) for found in session.diagnostics().values() for each in found]

    session.open((tmp_path / "a.pcore").as_uri(), files["a.pcore"], 1)
    assert codes() == []
    (tmp_path / "purecore.toml").write_text(entry.format("other"))
    assert codes() == ["E2106"]
    session.close((tmp_path / "a.pcore").as_uri())
    session.open((tmp_path / "other.yaml").as_uri(), config + "sede: 1\n", 1)
    assert codes() == ["E2103"]
    (tmp_path / "purecore.toml").write_text("[[suite]]")
    assert codes() == [] and "There is no key `suite`" in str(session.project_faults)
