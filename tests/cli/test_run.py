"""`init`, `run` and `history`, through the real command."""

import json
import os
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import datetime
from xml.etree import ElementTree

import psutil
import pytest

from tests.support import COMMAND, compile_text, invoke, run_purecore, write_files
from tests.support.running import header, mutant

UNIT = ["run", "shop.pcore", "--target", "python:shop.py", "--kind", "unit"]


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert invoke("init").exit_code == 0
    # These tests name their own targets.
    (tmp_path / "purecore.toml").unlink()
    return tmp_path


def plant(folder):
    (folder / "shop.py").write_text((folder / "shop.py").read_text().replace("if kg <= 10", "if kg < 10"))


def as_json(*arguments):
    return json.loads(invoke(*arguments, "--format", "json").stdout)


def test_what_init_prints_runs_at_once(tmp_path):
    printed = run_purecore("init", "my shop", cwd=tmp_path).stdout
    finished = run_purecore(*shlex.split(printed)[1:], cwd=tmp_path)
    assert finished.returncode == 0, finished.stdout
    assert all(kind in finished.stdout for kind in ("unit", "load", "stress", "chaos", "security"))
    assert run_purecore("init", "my shop", cwd=tmp_path).returncode == 2


def test_a_failure_prints_the_command_that_reruns_just_it(shop):
    plant(shop)
    first = invoke(*UNIT)
    assert first.exit_code == 1
    assert "    expected  790\n    actual    1490\n" in first.stdout
    rerun = next(line for line in first.stdout.splitlines() if line.startswith("    rerun"))
    assert as_json(*shlex.split(rerun)[2:])["summary"] == {"passed": 0, "failed": 1, "error": 0, "unchecked": 0}


@pytest.mark.parametrize("path", ["out", "out/s.json", "-"])
@pytest.mark.parametrize("option", [("--config", "strict.yaml"), ("--seed", "0")])
def test_a_config_or_a_seed_is_refused_with_a_bundle_and_not_ignored(tmp_path, monkeypatch, path, option):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.pcore").write_text("Entity: A\nInput n = 1\nRun f(n)\nExpect isTruth\n")
    (tmp_path / "strict.yaml").write_text("suite: A\nagent: A\nintent: f\nload_p95_ms: 1\n")
    invoke("compile", "s.pcore", "-o", "out")

    result = invoke("run", path, *option, stdin=(tmp_path / "out/s.json").read_text())

    assert result.exit_code == 2 and f"`{option[0]}` cannot apply" in result.stderr


def test_a_bundle_runs_without_its_source_and_has_the_same_digest(shop):
    invoke(*UNIT)
    (shop / "bundle.json").write_text(invoke("compile", "shop.pcore", "--pretty").stdout)
    (shop / "shop.pcore").unlink()
    assert invoke("run", "bundle.json", *UNIT[2:]).exit_code == 0
    assert len({row["bundle"] for row in as_json("history", "Shipping")}) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-k", "nothing-like-this"], "matches"),
        (["--target", "shop.py"], "python:shop.py"),
        (["--target", "python:absent.py"], "absent.py"),
        (["--kind", "load"], "--target"),
        (["--serve", "true"], "http://"),
        (["--history", "shop.py"], "is not a history"),
    ],
)
def test_a_run_that_cannot_be_done_exits_with_2(shop, arguments, cause):
    finished = invoke("run", "shop.pcore", *arguments)
    assert finished.exit_code == 2
    assert cause in finished.stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda bundle: bundle.update(schema="pcore.test.bundle.v9"), "v9"),
        (lambda bundle: bundle["tests"][0].update(schema="pcore.test.unit.v9"), "unknown schema"),
        (lambda bundle: bundle["tests"][0].pop("name"), "damaged"),
        (lambda bundle: bundle["tests"][0].update(max_events="many"), "max_events"),
    ],
)
def test_a_bundle_that_is_not_understood_is_refused(shop, change, cause):
    change(bundle := compile_text((shop / "shop.pcore").read_text()))
    (shop / "bundle.json").write_text(json.dumps(bundle))
    finished = invoke("run", "bundle.json")
    assert (finished.exit_code, cause in finished.stderr) == (2, True)


def test_what_is_unchecked_fails_unless_allowed(shop):
    write_files(shop, {"a.pcore": header("unit") + "unit Ping invariants=lovely\n", "a.py": "def ping(): pass"})
    arguments = ["run", "a.pcore", "--target", "python:a.py"]
    assert invoke(*arguments).exit_code == 1
    assert invoke(*arguments, "--allow-unchecked").exit_code == 0


def test_junit_counts_what_json_lists_and_holds_any_text(shop):
    (shop / "shop.py").write_text(
        mutant((shop / "shop.py").read_text(), "return 2490", r"raise OSError('<&\x1b\0\uffff\ud800')")
    )
    listed = as_json(*UNIT, "--junit", "out/junit.xml")
    root = ElementTree.parse(shop / "out" / "junit.xml").getroot()
    assert int(root.get("tests")) == len(root.findall("*/testcase")) == len(listed["results"])
    assert int(root.get("failures")) == len(root.findall(".//failure")) == listed["summary"]["failed"] > 0
    assert "<&<U+001B>" in root.find(".//failure").get("message")


def test_junit_is_what_ci_servers_read(shop):
    suite = header("unit") + "unit Ping\nunit Ping max_events=1\n"
    write_files(shop, {"a.pcore": suite, "a.py": "import purecore\ndef ping(): [*map(purecore.record_event, 'ab')]"})
    invoke("run", "a.pcore", "--target", "python:a.py", "--junit", "junit.xml")
    root = ElementTree.parse(shop / "junit.xml").getroot()
    assert set(root.keys()) == {"name", "tests", "failures", "errors", "time"}
    assert [each.get("classname") for each in root.iter("testcase")] == ["Shop.unit.Ping", "Shop.unit.Ping (2)"]
    assert all(datetime.fromisoformat(each.get("timestamp")) and each.get("file") == "a.pcore" for each in root)
    assert "purecore run a.pcore --target python:a.py" in root.find(".//failure").text


def test_junit_says_when_nothing_was_selected(shop):
    assert invoke("run", *UNIT, "-k", "nothing", "--junit", "junit.xml").exit_code == 2

    assert ElementTree.parse(shop / "junit.xml").find(".//testcase[@name='run']/error") is not None


def test_junit_keeps_no_earlier_success_when_nothing_compiles(shop):
    (shop / "junit.xml").write_text("<testsuites/>")
    (shop / "broken.pcore").write_text("action {")

    assert invoke("run", "broken.pcore", "--junit", "junit.xml").exit_code == 1
    assert ElementTree.parse(shop / "junit.xml").find(".//error").get("message") == "`broken.pcore` does not compile."


def test_junit_is_not_written_over_a_suite(shop):
    before = (shop / "shop.pcore").read_text()
    assert invoke("run", "--junit", "shop.pcore", ".").exit_code == 2
    assert (shop / "shop.pcore").read_text() == before


def test_junit_is_written_even_if_the_output_is_closed(shop):
    with subprocess.Popen([*COMMAND, *UNIT, "--junit", "junit.xml"], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert ElementTree.parse(shop / "junit.xml").find(".//error").get("type") == "incomplete"


def test_the_rerun_command_has_a_variable_for_a_secret_in_an_option(shop, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "open-sesame")
    write_files(shop, {"a.pcore": header("unit") + 'auth bearer env("SHOP_KEY")\nunit Ping\n'})
    target = f"exec:KEY=open-sesame {shlex.quote(sys.executable)} -m purecore.runtime.host shop.py"
    printed = invoke("run", "a.pcore", "--target", target).stdout
    assert "open-sesame" not in printed
    command = next(line for line in printed.splitlines() if line.startswith("    rerun"))
    echoed = subprocess.run(["sh", "-c", f"printf '%s\\n' {command}"], capture_output=True, text=True)
    assert target in echoed.stdout.splitlines()


def test_a_word_that_selects_nothing_is_named_beside_one_that_does(shop):
    words = ["-k", "no such", "-k", "Shipping", "-k", "light_parcel", "-k", "Shipping::absent", "-k", "no such"]

    finished = invoke(*UNIT, *words)

    assert finished.exit_code == 0
    assert [line for line in finished.stderr.splitlines() if line.startswith("warning")] == [
        "warning: `-k 'no such'` selects nothing.",
        "warning: `-k Shipping::absent` selects nothing.",
    ]
    assert as_json(*UNIT, *words)["unmatched"] == ["no such", "Shipping::absent"]


def test_fuzz_names_a_word_that_selects_nothing(shop):
    finished = run_purecore("fuzz", "shop.pcore", "--examples", "1", "-k", "Shipping", "-k", "Shiping")
    assert "warning: `-k Shiping` selects nothing." in finished.stderr
    assert "-k Shipping" not in finished.stderr


def test_a_written_case_is_rerun_alone_whatever_its_name(shop):
    (shop / "shop.pcore").write_text(mutant((shop / "shop.pcore").read_text(), "light_parcel", "test_light"))
    (shop / "shop.py").write_text(mutant((shop / "shop.py").read_text(), "return 490", "return 0"))
    assert "-k Shipping::test_light\n" in invoke(*UNIT, "-k", "test_light").stdout


def test_history_says_when_a_test_began_to_fail_and_shows_its_trace(shop):
    invoke(*UNIT)
    plant(shop)
    failure = next(each for each in as_json(*UNIT)["results"] if each["verdict"] == "failed")
    invoke(*UNIT, "-k", "light_parcel")
    invoke(*UNIT)
    assert [(run["run"], run["status"]) for run in as_json("history")] == [(n, "finished") for n in (1, 2, 3, 4)]
    assert "It has failed since run 2" in invoke("history", "Shipping").stdout
    name = f"Shipping::{failure['case']}"
    assert [row["failing_since"] for row in as_json("history", name)] == [None, 2, 2]
    (result,) = as_json("history", name, "--run", 2)["results"]
    assert [(mark["what"], mark["name"]) for mark in result["trace"]] == [("send", "Shipping"), ("reply", "accepted")]
    assert "Did you mean `Shipping`" in invoke("history", "Shiping").stderr


def test_history_of_one_kind_in_a_new_folder(shop):
    kept = ["--history", "out/runs/history.db"]
    invoke(*UNIT, "--kind", "security", *kept)
    invoke(*UNIT, *kept)
    (run,) = as_json("history", "--kind", "security", "--limit", 1, *kept)
    assert (run["run"], run["summary"]) == (1, as_json(*UNIT[:-1], "security")["summary"])


def test_json_says_why_a_run_could_not_go_on(shop):
    assert "absent.py" in as_json("run", "shop.pcore", "--target", "python:absent.py")["aborted"]


def test_history_holds_no_value_unless_asked(shop):
    suite = header("unit") + (
        "action Save(note: String, pin: String(secret=true)) -> Int\n"
        'case one on Save {\n  name "about in-value"\n  given note = "in-value", pin = "pin-value"\n}\n'
    )
    code = (
        "import purecore\ndef save(note, pin):\n    purecore.record_save('row', f=note)\n"
        "    raise purecore.Rejected(note, 'out-value', pin)"
    )
    write_files(shop, {"a.pcore": suite, "a.py": code})
    history = shop / ".purecore" / "history.db"
    assert "out-value" in invoke("run", "a.pcore", "--target", "python:a.py").stdout
    assert b"-value" not in history.read_bytes()
    invoke("run", "a.pcore", "--target", "python:a.py", "--keep-values")
    assert 'note = "in-value", pin = "***"' in invoke("history", "--run", 2).stdout
    assert b"pin-value" not in history.read_bytes()


def test_a_history_from_a_later_release_is_left_alone(shop):
    invoke("run", "shop.pcore")
    with closing(sqlite3.connect(shop / ".purecore" / "history.db")) as database:
        database.execute("PRAGMA user_version = 99")
    for finished in (invoke("history"), invoke("run", "shop.pcore")):
        assert (finished.exit_code, "later release" in finished.stderr) == (2, True)


def test_eight_runs_at_once_lose_no_result(shop):
    (shop / "shop.json").write_text(invoke("compile", "shop.pcore").stdout)
    command = [*COMMAND, "run", "shop.json", *UNIT[2:], "--format", "json"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(8)]
    reports = [json.loads(process.communicate()[0]) for process in processes]
    assert sorted(report["run"] for report in reports) == list(range(1, 9))
    for report in reports:
        kept = as_json("history", "--run", report["run"])["results"]
        assert [each["case"] for each in kept] == [each["case"] for each in report["results"]] != []


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_run_that_is_stopped_leaves_history_readable_and_no_child(shop, number):
    suite = header("unit") + (
        "fixture row = Make() per case cleanup Drop()\naction Make() -> Int\naction Drop()\n"
        "action Wait(n: Int from row)\nunit Make\nunit Wait\n"
    )
    code = """import pathlib, subprocess, sys, time
def make(): return 1
def drop(): pathlib.Path("dropped").touch()
def wait(n):
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
    pathlib.Path("waiting").touch()
    time.sleep(100)
"""
    write_files(shop, {"a.pcore": suite, "a.py": code})
    process = subprocess.Popen(
        [*COMMAND, "run", "a.pcore", "--target", "python:a.py", "--timeout", "90"],
        # The tests may be under `nohup`.
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    wait_until((shop / "waiting").exists)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number)
    assert process.wait() == (-number if number == signal.SIGKILL else 130)
    wait_until(lambda: not any(map(is_alive, children)))
    (run,) = as_json("history")
    assert (run["status"], run["summary"]["passed"]) == ("interrupted", 1)
    assert (shop / "dropped").exists() == (number != signal.SIGKILL)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_pytest_plugin_gives_each_case_an_item_and_is_otherwise_inert(shop):
    def pytest_in_shop(*arguments, cwd=None):
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=cwd)

    assert pytest_in_shop().returncode == pytest.ExitCode.NO_TESTS_COLLECTED
    plant(shop)
    counts = as_json(*UNIT, "-k", "Shipping")["summary"]
    # The ini file's target is found from any folder.
    write_files(shop, {"pytest.ini": "[pytest]\npurecore_target = python:shop.py\n", "docs/notes.txt": ""})
    finished = pytest_in_shop("..", "-k", "Shipping", "-n", "2", cwd=shop / "docs")
    assert f"{counts['failed']} failed, {counts['passed']} passed" in finished.stdout
    assert "expected  790" in finished.stdout


def test_ctrl_c_under_pytest_cleans_up_after_the_call_in_flight(shop):
    suite = header("unit") + "action Make() -> Int {\n  cleanup Drop()\n}\naction Drop()\nunit Make\n"
    code = """import os, pathlib, signal, time
def make():
    os.kill(os.getppid(), signal.SIGINT)
    time.sleep(0.2)
    return 1
def drop(): pathlib.Path("dropped").touch()
"""
    write_files(shop, {"a.pcore": suite, "a.py": code})
    command = [sys.executable, "-m", "pytest", "-p", "purecore.pytest_plugin", "--purecore-target", "python:a.py"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    finished = subprocess.run([*command, "--purecore-isolate", "a.pcore"], capture_output=True, env=environment)
    assert (finished.returncode, (shop / "dropped").exists()) == (pytest.ExitCode.INTERRUPTED, True)
