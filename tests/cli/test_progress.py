"""Long work names its artifact on a terminal."""

import io
import sys
import time
from pathlib import Path

import pytest

from purecore.cli import batch, progress
from purecore.cli.loader import Loader
from purecore.workspace import searches
from tests.support import HEADER, write_files

SUITE = f"{HEADER}validation Adult(age: Int) = age >= 18\nunit Adult\n"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def suites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("TERM", "xterm")
    write_files(tmp_path, {"[red]a.pcore": SUITE, "b.pcore": SUITE})


def compile_all(path):
    return list(batch.compile_all(Loader(), [path], pretty=False, jobs=1, cached=False))


@pytest.mark.parametrize(
    ("slow", "command", "line"),
    [
        ("generate", compile_all, "Finding unit cases for Adult in [red]a.pcore"),
        ("generate", lambda path: Loader().compile(path), "Finding unit cases for Adult in [red]a.pcore"),
        ("find_in_artifact", lambda path: (it := Loader()).diagnose(it.check(path)), "Checking Adult in [red]a.pcore"),
    ],
)
def test_work_that_goes_on_is_named(monkeypatch, slow, command, line):
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    work = getattr(searches, slow)

    def until_shown(*given):
        for _ in range(3000):
            if line not in terminal.getvalue():
                time.sleep(0.01)
        return work(*given)

    monkeypatch.setattr(searches, slow, until_shown)

    command(Path("[red]a.pcore"))

    assert line in terminal.getvalue()
    assert terminal.getvalue().endswith("\x1b[2K"), "The line is erased at the end."


@pytest.mark.parametrize(("stream", "patience"), [(Terminal, 3600), (io.StringIO, 0)])
def test_nothing_is_shown_for_short_work_or_off_a_terminal(monkeypatch, stream, patience):
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", patience)
    monkeypatch.setattr(sys, "stderr", written := stream())

    assert compile_all(Path("b.pcore"))[0].bundle
    assert written.getvalue() == ""


def test_other_processes_report_their_work():
    request, heard = batch._Request(None, None, {}, None, False, False, False), []

    outcomes = list(batch._compiled(request, [Path("[red]a.pcore"), Path("b.pcore")], 2, heard.append))

    for _ in range(3000):
        if (Path("b.pcore"), None) not in heard:
            time.sleep(0.01)
    assert all(each.bundle for each in outcomes)
    assert [doing for path, doing in heard if path.name == "b.pcore"] == [
        "Checking Adult",
        "Finding unit cases for Adult",
        None,
    ]
