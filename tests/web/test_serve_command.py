"""`purecore serve`, as a user starts and stops it."""

import re
import signal
import socket
import subprocess

import pytest

from tests.support import COMMAND, invoke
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
