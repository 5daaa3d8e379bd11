"""Runs exported scripts on real k6 and real Locust, against servers that the tests start on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from typing import NamedTuple

from tests.support import EXAMPLES, invoke, skip_unless
from tests.support.running import free_port

LOGIN = {"TEST_USER": "admin", "TEST_PASSWORD": "correct horse"}
LOCUST = [sys.executable, "-m", "locust"]


class Ran(NamedTuple):
    status: int
    output: str


class Seen(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


def exported(engine, suite, folder):
    script = folder / ("script.js" if engine == "k6" else "script.py")
    result = invoke("export", "k6" if engine == "k6" else "locust", suite, "-o", script, "--force")
    assert result.exit_code == 0, result.stderr
    return script


@contextmanager
def _process(command, folder, variables):
    """No address, proxy or option comes from the environment of whoever runs the tests."""
    prefixes = ("PURECORE_", "K6_", "LOCUST_", "TEST_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
    environment = {name: text for name, text in os.environ.items() if not name.upper().startswith(prefixes)}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(list(map(str, command)), cwd=folder, env=environment | variables, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def started(engine, script, variables):
    """`engine` is `k6`, `locust` in one process, or `swarm`: a Locust master with two workers."""
    if engine == "k6":
        skip_unless(shutil.which("k6"), "k6 is not installed")
        address = f"--address={variables.get('K6_ADDRESS', '')}"
        commands = [["k6", "run", "--no-usage-report", address, "--quiet", "--no-color", script]]
    else:
        skip_unless(find_spec("locust"), "Locust is not installed")
        commands = [[*LOCUST, "-f", script, "--headless", "--only-summary"]]
    if engine == "swarm":
        port = free_port()
        commands[0] += ["--master", "--master-bind-host=127.0.0.1", f"--master-bind-port={port}", "--expect-workers=2"]
        commands += [[*LOCUST, "-f", script, "--worker", "--master-host=127.0.0.1", f"--master-port={port}"]] * 2
    with ExitStack() as stack:
        yield [stack.enter_context(_process(command, script.parent, variables)) for command in commands]


def finished(process):
    output, _ = process.communicate(timeout=180)
    assert "Traceback" not in output, output
    return Ran(process.returncode, output)


def run_suite(engine, suite, folder, **variables):
    with started(engine, exported(engine, suite, folder), variables) as (leader, *_):
        return finished(leader)


@contextmanager
def example_service(folder, **variables):
    port = free_port()
    command = [sys.executable, EXAMPLES / "service" / "service.py", port, folder / "users.db"]
    with _process(command, folder, LOGIN | variables) as service:
        while True:
            assert service.poll() is None, service.stdout.read()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"


@contextmanager
def recorder(answer=lambda seen: (200, {})):
    """Gives its address and the requests so far. `answer` gives a status, a body and any headers, or None."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name.lower(): text for name, text in self.headers.items()}
            requests.append(seen := Seen(self.command, self.path, headers, body))
            if (answered := answer(seen)) is None:
                self.close_connection = True
                return
            status, value, *headers = answered
            content = value if isinstance(value, bytes) else json.dumps(value).encode()
            self.send_response(status)
            fixed = {"Content-Type": "application/json", "Set-Cookie": "kept=1", "Location": "/elsewhere"}
            for name, text in {**fixed, **dict(*headers), "Content-Length": len(content)}.items():
                self.send_header(name, text)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
