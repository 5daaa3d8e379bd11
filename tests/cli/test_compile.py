import json
import os
import pty
import resource
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support import COMMAND, EXAMPLES, HEADER, invoke, run_purecore, write_files

GOOD = HEADER + "unit A\n"
LARGE = HEADER + "".join(f"unit Test{number}\n" for number in range(2000))
LIBRARY = "type Quantity = Int(min=1, max=9)\n"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


OLD = '{"schema":"pcore.test.bundle.v1"}'


def written(folder="out"):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def test_one_suite_goes_to_standard_output_with_no_final_newline():
    plain, pretty = invoke("compile", "-", stdin=GOOD), invoke("compile", "-", "--pretty", stdin=GOOD)

    assert (plain.exit_code, plain.stderr, plain.stdout[-1]) == (0, "", "}")
    assert pretty.stdout == json.dumps(json.loads(plain.stdout), indent=2) + "\n"


def test_only_one_suite_may_have_standard_output(tmp_path):
    write_files(tmp_path, {"a.pcore": GOOD, "types.pcore": LIBRARY})
    assert json.loads(invoke("compile", ".").stdout)["suite"] == "Shop"
    assert "library" in invoke("compile", "types.pcore").stderr

    result = invoke("compile", write_files(tmp_path, {"b.pcore": GOOD}))

    assert (result.exit_code, result.stdout) == (2, "")
    assert "-o DIR" in result.stderr


def test_a_given_config_replaces_the_one_beside_the_suite(tmp_path):
    identity = "suite: Shop\nagent: Clerk\nintent: Sell\n"
    write_files(tmp_path, {"a.pcore": GOOD, "a.yaml": "suite: [", "ci.yaml": identity + "unit_max_events: 5\n"})

    assert json.loads(invoke("compile", "a.pcore", "--config", "ci.yaml").stdout)["tests"][0]["max_events"] == 5
    assert invoke("compile", "a.pcore", "--config", "absent.yaml").exit_code == 2


def test_an_empty_or_broken_suite_does_not_stop_the_others_whatever_the_jobs(tmp_path):
    files = {"a.pcore": "", "b.pcore": "unit", "c.pcore": b"\xff", "v1.2.pcore": GOOD, "deep/z.pct": GOOD + "unit A\n"}
    write_files(tmp_path / "suites", files)

    alone = run_purecore("compile", "suites", "-o", "out")
    together = run_purecore("compile", "suites", "-o", "again", "--jobs", "2")

    assert alone.returncode == together.returncode == 1
    assert alone.stderr == together.stderr
    assert alone.stderr.endswith("Wrote 2 bundles; 3 failed.\n")
    assert set(written()) == {"v1.2.json", "deep/z.json"}
    assert written() == written("again")


def test_check_finds_missing_and_stale_bundles_and_writes_nothing(tmp_path):
    write_files(tmp_path, {"a.pcore": GOOD})
    missing = invoke("compile", ".", "-o", "out", "--check")
    assert (missing.exit_code, "missing" in missing.stderr, Path("out").exists()) == (1, True, False)

    invoke("compile", ".", "-o", "out")
    before = written()
    assert invoke("compile", ".", "-o", "out", "--check").exit_code == 0

    write_files(tmp_path, {"a.pcore": GOOD + "unit B\n"})
    stale = invoke("compile", ".", "-o", "out", "--check")
    assert (stale.exit_code, "`out/a.json` is stale" in stale.stderr, written()) == (1, True, before)
    assert invoke("compile", ".", "--check").exit_code == 2


@pytest.mark.parametrize("rival", ["one/a.pct", "two/a.pcore", "two/A.pcore"])
def test_two_suites_never_write_one_file(tmp_path, rival):
    files = {"one/a.pcore": GOOD, rival: GOOD, "two/b.pcore": GOOD, "one/b.pcore": LIBRARY}

    write_files(tmp_path, files)
    result = invoke("compile", "one", "two", "-o", "out")

    assert (result.exit_code, set(written())) == (2, {"b.json"})
    assert "`one/a.pcore`" in result.stderr
    assert f"`{rival}`" in result.stderr


class TestTheOldBundleStaysWhole:
    @pytest.fixture(autouse=True)
    def old_bundle(self, tmp_path):
        write_files(tmp_path, {"a.pcore": LARGE, "out/a.json": OLD})

    def test_after_an_error(self, tmp_path):
        write_files(tmp_path, {"a.pcore": "unit"})

        assert invoke("compile", "a.pcore", "-o", "out").exit_code == 1
        assert written() == {"a.json": OLD.encode()}

    def test_when_the_disk_takes_only_part(self):
        result = subprocess.run(
            [*COMMAND, "compile", "a.pcore", "-o", "out"],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
            capture_output=True,
            text=True,
        )

        assert (result.returncode, result.stderr.splitlines()[0]) == (2, "error: `out/a.json`: File too large.")
        assert written() == {"a.json": OLD.encode()}

    def test_after_ctrl_c_in_the_middle_of_writing(self, monkeypatch):
        def interrupt(descriptor):
            raise KeyboardInterrupt

        monkeypatch.setattr(os, "fsync", interrupt)

        assert invoke("compile", "a.pcore", "-o", "out").exit_code == 130
        assert written() == {"a.json": OLD.encode()}


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("arguments", [["compile", "a.pcore"], ["check", "b.pcore"]])
def test_a_closed_pipe_ends_the_command_quietly(tmp_path, arguments, unbuffered):
    write_files(tmp_path, {"a.pcore": LARGE, "b.pcore": HEADER + "unit A\n" * 2000})
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}

    with subprocess.Popen(
        [*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
    ) as process:
        process.stdout.read(10)
        process.stdout.close()

        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_progress_bar_is_drawn_on_a_terminal_only(tmp_path):
    write_files(tmp_path, {"a.pcore": GOOD, "b.pcore": GOOD + "unit A\n"})
    ours, theirs = pty.openpty()
    shown = b""

    with subprocess.Popen([*COMMAND, "compile", ".", "-o", "out"], stderr=theirs, env=os.environ | {"TERM": "xterm"}):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)

    assert b"Compiling" in shown
    assert b"W2012" in shown
    assert "Compiling" not in invoke("compile", ".", "-o", "out").stderr


def test_bundles_are_the_same_under_any_hash_seed_locale_folder_and_line_ending(tmp_path):
    shutil.copytree(EXAMPLES, "first")
    shutil.copytree(EXAMPLES, "outra pasta/é")
    for folder in ("first", "outra pasta/é"):
        write_files(tmp_path / folder, {"names.pcore": HEADER + "unit Ação invariants=İı,ß\nunit 😀 tolerance=0.5\n"})
    for path in Path("outra pasta/é").iterdir():
        if path.suffix in (".pcore", ".yaml"):
            path.write_bytes(
                b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").replace(b"unit ", b"unit\t").rstrip()
            )

    first = run_purecore("compile", "first", "-o", "out", env={"PYTHONHASHSEED": "1", "LC_ALL": "C.UTF-8"})
    ascii_only = {
        "PYTHONHASHSEED": "2",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "TZ": "Asia/Tokyo",
    }
    second = run_purecore("compile", ".", "-o", tmp_path / "again", cwd="outra pasta/é", env=ascii_only)

    assert first.returncode == second.returncode == 0, first.stderr
    assert {"names.json", "orders.json", "people.json"} <= set(written())
    assert written() == written("again")


@pytest.mark.parametrize("output", ["", "-", "a.json"])
def test_an_output_that_is_no_folder_is_refused(tmp_path, output):
    write_files(tmp_path, {"a.pcore": GOOD})

    assert invoke("compile", "a.pcore", "-o", output).exit_code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["a.pcore"]


def test_workers_run_no_python_file_of_the_project(tmp_path):
    write_files(tmp_path, {"a.pcore": GOOD, "b.pcore": GOOD, "socket.py": "raise SystemExit('It was run.')"})

    # -P starts Python as the installed command does.
    command = [sys.executable, "-P", *COMMAND[1:], "compile", ".", "-o", "out", "--jobs", "2"]
    result = subprocess.run(command, capture_output=True, timeout=120)

    assert (result.returncode, result.stderr) == (0, b"Wrote 2 bundles.\n")


def test_workers_end_when_the_command_is_killed(tmp_path):
    # A pipe that no one writes to keeps the job from finishing.
    os.mkfifo("b.pcore")
    write_files(tmp_path, {"a.pcore": GOOD + "unit A\n"})
    command = [*COMMAND, "compile", "a.pcore", "b.pcore", "-o", "out", "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert b"W2012" in process.stderr.readline()
        workers = psutil.Process(process.pid).children()
        process.kill()
        try:
            # Each worker holds standard error open.
            process.communicate(timeout=60)
        finally:
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()

    assert len(workers) >= 2
