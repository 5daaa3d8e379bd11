"""A load or stress test that is stopped keeps what it measured, on every sort of target."""

import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from purecore.runtime.history import History
from tests.support import COMMAND, write_files
from tests.support.running import header

ONE = 'formula One() -> Int = 1\nhttp GET "/one" for One\n'
FILES = {
    "a.py": "import os\ndef one(): return int(os.environ['ANSWER'])",
    "lines.py": """
import json, os, sys
for line in sys.stdin:
    asked = json.loads(line)
    answer = {"result": int(os.environ["ANSWER"])} if asked["op"] == "call" else {"unknown": True}
    print(json.dumps({"id": asked["id"], **answer}), flush=True)
""",
    "server.py": """
import http.server, os, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(os.environ["ANSWER"].encode())
    def log_message(self, *_): pass
with http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler) as server:
    print("ready", flush=True)
    server.serve_forever()
""",
}


@pytest.mark.parametrize(
    ("target", "line", "answer", "verdict"),
    [
        ("python", "load One repetitions=1000000", 2, "failed"),
        ("python", "stress One duration_ms=600000", 1, "unchecked"),
        ("exec", "load One repetitions=1000000 rate=50", 2, "failed"),
        ("http", "stress One duration_ms=600000 workers=2", 1, "unchecked"),
        ("serve", "load One repetitions=1000000", 2, "failed"),
    ],
)
def test_ctrl_c_keeps_the_calls_so_far(tmp_path, monkeypatch, target, line, answer, verdict):
    write_files(tmp_path, FILES | {"a.pcore": f"{header(line.split()[0])}{ONE}{line}\n"})
    monkeypatch.setenv("ANSWER", str(answer))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server, address = [sys.executable, "server.py", str(port)], f"http://127.0.0.1:{port}"
    flags = {
        "python": ["python:a.py"],
        "exec": [f"exec:{sys.executable} lines.py"],
        "http": [address],
        "serve": [address, "--serve", " ".join(server)],
    }
    history = History(tmp_path / ".purecore" / "history.db")

    with ExitStack() as stack:

        def start(command):
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE))
            stack.callback(process.terminate)
            return process

        if target == "http":
            start(server).stdout.readline()
        run = start([*COMMAND, "run", "a.pcore", "--format", "json", "--target", *flags[target]])
        while run.poll() is None and not any(each["calls"] for row in history.tests() for each in history.samples(row)):
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        report = json.loads(run.communicate(timeout=120)[0])

    (result,) = report["results"]
    assert (run.returncode, result["case"], result["verdict"]) == (130, "calls", verdict)
    assert result["metrics"]["calls"] == sum(each["calls"] for each in history.samples(history.tests()[0])) > 0
