"""`purecore serve`, as a user starts and stops it."""

import re
import signal
import socket
import subprocess

import pytest

from tests.support import COMMAND, HEADER, invoke, run_purecore, write_files
from tests.support.workbench import SHOP, Served


def test_serve_prints_a_link_that_works_until_it_is_stopped(tmp_path):
    (tmp_path / "shop.pcore").write_text(SHOP)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    with subprocess.Popen([*COMMAND, "serve", ".", "--port", "0"], cwd=tmp_path, **pipes) as process:
        try:
            link = process.stdout.readline().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{43}", link)
            with Served(link, tmp_path) as served:
                assert served.run()["summary"] == {"passed": 2}
        finally:
            process.send_signal(signal.SIGTERM)
        rest, errors = process.communicate(timeout=60)

    assert (process.returncode, rest) == (130, "")
    assert "Traceback" not in errors
    assert served.token not in errors
    assert (tmp_path / ".purecore" / "history.db").exists()


def test_a_project_s_suites_run_on_their_own_targets(tmp_path):
    suite = HEADER + 'use "../lib.pcore"\ncase one on Twice { given x = 1 }\n'
    project = '[[suites]]\npath = "specs/a*.pcore"\ntarget = "python:good.py"\n'
    project += '[[suites]]\npath = "specs/b.pcore"\ntarget = "python:bad.py"\n'
    files = {"purecore.toml": project, "lib.pcore": "formula Twice(x: Int) -> Int = 2 * x\n", "unlisted.pcore": "suite"}
    files |= {"good.py": "def twice(x): return 2 * x", "bad.py": "def twice(x): return x"}
    write_files(tmp_path, files | {"specs/a.pcore": suite, "specs/b.pcore": suite})
    command, below = [*COMMAND, "serve", "--port", "0"], tmp_path / "specs"

    with subprocess.Popen(command, cwd=below, stdout=subprocess.PIPE, text=True) as process:
        try:
            with Served(process.stdout.readline().strip(), tmp_path) as served:
                names = [each["name"] for each in served.get("/api/suites").json()["items"]]
                assert names == ["lib.pcore", "specs/a.pcore", "specs/b.pcore"]
                (below / "another.pcore").write_text(suite)
                assert served.run()["summary"] == {"passed": 2, "failed": 1}
                assert "since run 1 on python:bad.py" in served.page("/suites").text
                assert "At specs/b.pcore:6" in served.page("/runs/1/tests/3/result?case=one").text

                (tmp_path / "purecore.toml").write_text(project + "sausage = 1\n")
                assert "sausage" in served.get("/api/suites/specs%2Fa.pcore").json()["problem"]
                (tmp_path / "purecore.toml").write_text(project.replace("bad", "good"))
                assert served.run()["summary"] == {"passed": 3}
        finally:
            process.terminate()

    assert "It has failed since run 1" in run_purecore("history", "Twice", cwd=below).stdout


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [(["missing"], "No such file"), (["-"], "needs a `.pcore` file"), ([".", "--target", "x.py"], "python:x.py")],
)
def test_what_cannot_be_served_is_refused(arguments, reason, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    refused = invoke("serve", *arguments, "--port", "0")

    assert (refused.exit_code, reason in refused.stderr) == (2, True)


def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = invoke("serve", tmp_path, "--port", port)

    assert (refused.exit_code, f"Port {port} cannot be used" in refused.stderr) == (2, True)
