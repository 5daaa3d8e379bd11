import json
import os
from pathlib import Path

import pytest

import purecore
from purecore.workspace import Workspace
from purecore.workspace.editing.fixes import apply_fixes
from tests.support import HEADER, invoke, run_purecore, write_files

GOOD = HEADER + "unit A\n"
IDENTITY = "suite: Shop\nagent: Clerk\nintent: Sell\n"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("text", "options", "status", "summary"),
    [
        (GOOD, ["--strict"], 0, "no problems"),
        (GOOD + "unit A\n", [], 0, "1 warning"),
        (GOOD + "unit A\n", ["--strict"], 1, "1 warning"),
        (GOOD + "unit A\nunit\nload\n", [], 1, "2 errors and 1 warning"),
    ],
)
def test_exit_status_and_summary(text, options, status, summary):
    result = invoke("check", "-", *options, stdin=text)

    assert result.exit_code == status
    assert result.stderr.startswith(f"Checked 1 file: {summary}.\n")
    assert ("<stdin>:6:1" in result.stdout) == (text != GOOD)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"suite Cobran\xe7a\n", "not UTF-8"),
        (GOOD.encode("utf-16"), "UTF-16"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (b"", "nothing to compile"),
    ],
)
def test_a_file_that_is_no_source_gets_one_message(tmp_path, content, words):
    result = invoke("check", write_files(tmp_path, {"bad.pcore": content}), "--format", "json")

    (found,) = json.loads(result.stdout)
    assert (result.exit_code, found["line"]) == (1, 1)
    assert words in found["message"]


def test_a_huge_file_is_refused_without_being_read_whole():
    with Path("huge.pcore").open("wb") as file:
        file.truncate(2**36)

    assert "larger than 64 MiB" in invoke("check", "huge.pcore").stdout


def test_a_missing_path_does_not_stop_the_others(tmp_path):
    write_files(tmp_path, {"shop.pcore": GOOD + "unit A\n"})

    result = run_purecore("check", "absent.pcore", "shop.pcore")

    assert result.returncode == 2
    assert result.stderr.startswith("error: `absent.pcore`: No such file or directory.\n")
    assert "W2012" in result.stdout


def test_a_folder_with_no_suite_is_not_a_success(tmp_path):
    write_files(tmp_path, {".hidden/a.pcore": GOOD, "node_modules/a.pcore": GOOD, ".#a.pcore": GOOD, "a.txt": GOOD})

    result = invoke("check", ".")

    assert (result.exit_code, result.stderr) == (2, "error: `.` holds no `.pcore` or `.pct` file.\n")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="It needs a named pipe")
def test_a_pipe_in_a_folder_is_left_out_but_a_broken_link_is_reported(tmp_path):
    write_files(tmp_path, {"shop.pcore": GOOD})
    os.mkfifo("pipe.pcore")
    os.mkfifo("shop.yaml")
    Path("to_pipe.pcore").symlink_to("pipe.pcore")

    result = run_purecore("check", ".", timeout=60)

    assert (result.returncode, result.stderr) == (0, "Checked 1 file: no problems.\n")

    Path("broken.pcore").symlink_to("absent.pcore")

    assert "`broken.pcore`: No such file or directory." in run_purecore("check", ".", timeout=60).stderr


def test_an_empty_path_is_not_the_current_folder(tmp_path):
    write_files(tmp_path, {"shop.pcore": GOOD})

    assert invoke("check", "").exit_code == 2


def test_a_config_stands_for_its_suite(tmp_path):
    write_files(tmp_path, {"shop.pct": GOOD, "shop.yaml": IDENTITY + "sed: 1\n", "lone.yaml": IDENTITY})

    assert "Checked 1 file: 1 error" in invoke("check", "shop.yaml", "shop.pct", ".").stderr
    assert invoke("check", "lone.yaml").exit_code == 2


def test_a_librarys_mistake_is_reported_once(tmp_path):
    user = 'use "lib/types.pcore"\n' + GOOD
    write_files(tmp_path, {"a.pcore": user, "b.pcore": user, "lib/types.pcore": "type A = Nothing\n"})

    (found,) = json.loads(invoke("check", ".", "--format", "json").stdout)

    assert found["path"] == "lib/types.pcore"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_fix_mends_the_suite_and_its_config_and_keeps_the_rest(tmp_path, ending):
    def saved(text):
        return ("\ufeff" + text.replace("\n", ending)).encode()

    suite = "suite Shop\nsuite Shop\nintent Sell\nkinds unit\nunit A input=a input=a # why\nunit A input=a\n"
    config = "suite: Shop\nagent: Clerk\nseed: 1\nseed: 1 # lucky\n"
    write_files(tmp_path, {"shop.pcore": saved(suite + "stress A stress_workers=2"), "shop.yaml": saved(config)})
    Path("shop.pcore").chmod(0o640)

    result = invoke("check", "shop.pcore", "--fix", "--strict")

    assert result.exit_code == 0, result.stdout
    assert Path("shop.pcore").read_bytes() == saved(HEADER + "unit A input=a # why\nstress A workers=2")
    assert Path("shop.yaml").read_bytes() == saved(IDENTITY + "seed: 1\n# lucky\n")
    assert Path("shop.pcore").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "files",
    [
        {"shop.pcore": HEADER + "unit A subjct=a"},
        {"shop.pcore": GOOD.replace("kinds unit\n", "").rstrip()},
        {"shop.pcore": GOOD.replace("agent Clerk\n", "")},
        {"shop.pcore": "kinds unit\nunit A"},
        {"shop.pcore": HEADER + "unit A combine=2"},
        {"shop.pcore": GOOD.replace("Shop", "a:#b"), "shop.yaml": IDENTITY},
        {"shop.pcore": GOOD, "shop.yaml": "seed: 1"},
        {"shop.pcore": GOOD, "shop.yaml": IDENTITY + "stress_worker: 1"},
        {"shop.pcore": "Entity: A\n  Input a = 1\n  Run f(a, coupon)\n  Expect isTruth"},
        {"shop.pcore": "Entity: A\nInput a = 1\nInput b = 2\nRun f(a)\nExpect isTruth"},
    ],
)
def test_a_guess_is_never_applied_unasked_but_mends_the_file(tmp_path, files):
    write_files(tmp_path, files)

    assert invoke("check", "shop.pcore", "--fix", "--strict").exit_code == 1
    assert {name: Path(name).read_text() for name in files} == files

    (found,) = Workspace().check(Path("shop.pcore")).diagnostics
    source = found.fix.edits[0].span.source
    Path(source.path).write_text(apply_fixes(source, [found.fix])[0])
    assert purecore.compile_file("shop.pcore").diagnostics == ()
