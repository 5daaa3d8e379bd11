"""The limits of the workbench and the language server, each started for one trial: workbench.md and editors.md."""

import json
import subprocess
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.benchmarks.harness import PURECORE
from tests.benchmarks.limits.trials import MIB, Outcome, Trial, capped, suite

_SUITE = "/api/suites/s.pcore/artifacts/A/cases"


def action():
    return suite("action A(n: Any)\nunit A\n")


def saving(body, **headers):
    """Saves a case, and gives the HTTP status. With a header of its own, the request stops short of any body."""

    def act(folder):
        command = [*PURECORE, "serve", "s.pcore", "--port", "0"]
        with capped(command, folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            link = urlsplit(server.stdout.readline().strip())
            connection = HTTPConnection(link.netloc)
            connection.request("GET", f"{_SUITE}?{link.query}")
            (listing := connection.getresponse()).read()
            sent = {"If-Match": listing.headers["ETag"], "Content-Type": "application/json"}
            sent |= {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request("PUT", f"{_SUITE}/mine?{link.query}", body(), sent)
            answer = connection.getresponse()
            return Outcome(answer.status, answer.read().decode())

    return act


def given(value):
    return f'{{"inputs": {{"n": {value}}}}}'


def opening(folder):
    """Opens the suite in the language server, and gives its first diagnostics and the status with which it exits."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with capped([*PURECORE, "lsp"], folder, **pipes) as server:

        def send(method, params=None, **id):
            body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id}).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            server.stdin.flush()

        def until(word):
            while header := server.stdout.readline():
                while server.stdout.readline().strip():
                    pass
                if word in (message := server.stdout.read(int(header.split()[1])).decode()):
                    return message
            return ""

        path = folder / "s.pcore"
        document = {"uri": path.as_uri(), "languageId": "purecore", "version": 1, "text": path.read_text()}
        send("initialize", {"capabilities": {}}, id="first")
        until('"first"')
        send("textDocument/didOpen", {"textDocument": document})
        diagnostics = until("publishDiagnostics")
        send("shutdown", id="last")
        until('"last"')
        send("exit")
        return Outcome(server.wait(), diagnostics)


TRIALS = [
    Trial("workbench, a body of 4 MiB", saving(lambda: given(1).ljust(4 * MIB)), 201, '"mine"', action),
    Trial("workbench, a body of 10 GB", saving(bytes, Content_Length=10**10), 413, "4 MiB", action),
    Trial("workbench, a chunked body", saving(bytes, Transfer_Encoding="chunked"), 411, "Content-Length", action),
    Trial("workbench, a value 100 deep", saving(lambda: given("[" * 100 + "]" * 100)), 422, "64 deep", action),
    Trial("workbench, a value a million deep", saving(lambda: given("[" * 10**6)), 400, "deep|depth", action),
    Trial("workbench, a million digits", saving(lambda: given("9" * 10**6)), 400, "digits", action),
    Trial("workbench, a port past 65,535", "serve s.pcore --port 65536", 2, "65535", action),
    Trial("editor, a buffer of 70 MiB", opening, 0, "64 MiB", lambda: suite(" " * 70 * MIB)),
    Trial("editor, 100,000 brackets", opening, 0, "more than 64", lambda: suite("type T = " + "(" * 10**5)),
    Trial("editor, 100,000 syntax errors", opening, 0, "500 syntax errors", lambda: suite("type T = )\n" * 10**5)),
]
