"""Real services, started on loopback with every outbound feature off. Each keeps a log of its own."""

import base64
import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import URLError
from urllib.request import Request, urlopen

from tests.support.running import free_port

HERE = Path(__file__).parent
USER, PASSWORD = "quillon", "Secret-pass-123"
SELECTIONS = json.loads((HERE / "operations.json").read_text())


class Service:
    """`program` comes from the environment variable `PURECORE_` and the service's name."""

    has_login = True

    def __init__(self, program, folder):
        self.program, self.folder, self.port = program, folder, free_port()
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url = self.origin + self.base

    def ask(self, path, body=None):
        headers = {"Content-Type": "application/json"}
        if self.has_login:
            headers["Authorization"] = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        with urlopen(Request(self.origin + path, body, headers), timeout=60) as response:
            return json.load(response)

    def selected_document(self):
        """Its own document, less the operations that would make it call out."""
        document, chosen = self.ask(self.document), SELECTIONS[self.name]
        for path, item in document["paths"].items():
            for method in [each for each in item if each != "parameters"]:
                line = f"{method.upper()} {path}"
                if not re.search(chosen["keep"], line) or re.search(chosen["drop"], line):
                    del item[method]
        document["paths"] = {path: item for path, item in document["paths"].items() if item.keys() - {"parameters"}}
        return document

    def logged(self):
        """The method, the path under the base and the status of each request."""
        text = (self.folder / "access.log").read_text(errors="replace")
        found = re.findall(rf"([A-Z]+) {self.base}(/[^?\s]*)\S* (\d{{3}})$", text, re.MULTILINE)
        return [(method, path, int(status)) for method, path, status in found]


class Gitea(Service):
    name, base, document = "gitea", "/api/v1", "/swagger.v1.json"

    def command(self):
        settings = (HERE / "gitea.ini").read_text().replace("@FOLDER@", str(self.folder))
        path = f"PATH={Path(self.program).parent}:{os.environ['PATH']}"
        # Gitea refuses to run as root.
        is_root = os.geteuid() == 0
        user = "nobody" if is_root else os.environ["USER"]
        (self.folder / "app.ini").write_text(settings.replace("@PORT@", str(self.port)).replace("nobody", user))
        lead = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] if is_root else []
        if is_root:
            for each in (self.folder, self.folder / "app.ini"):
                shutil.chown(each, "nobody")
        gitea = [*lead, "env", f"HOME={self.folder}", f"USER={user}", path, self.program, "-c", self.folder / "app.ini"]
        account = ["--username", USER, "--password", PASSWORD, "--email", "a@example.com", "--admin"]
        for words in (["migrate"], ["admin", "user", "create", *account, "--must-change-password=false"]):
            subprocess.run([*gitea, *words], check=True, capture_output=True, cwd=self.folder)
        return [*gitea, "web"]

    def records(self):
        return len(self.ask("/api/v1/orgs")) + len(self.ask("/api/v1/repos/search")["data"])


class Prefect(Service):
    name, base, document, has_login = "prefect", "/api", "/api/openapi.json", False

    def command(self):
        return [self.program, HERE / "serve_prefect.py", str(self.port)]

    def records(self):
        sorts = ("flows", "variables", "artifacts", "saved_searches", "v2/concurrency_limits")
        return sum(len(self.ask(f"/api/{each}/filter", b"{}")) for each in sorts)


class Kinto(Service):
    name, base, document = "kinto", "/v1", "/v1/__api__"

    def command(self):
        return [self.program, HERE / "serve_kinto.py", str(self.port)]

    def records(self):
        return len(self.ask("/v1/buckets")["data"])


@contextmanager
def running(sort, program):
    with TemporaryDirectory() as folder:
        service = sort(program, Path(folder))
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(service.command(), cwd=folder, **quiet) as process:
            try:
                while process.poll() is None and not _answers(service):
                    time.sleep(0.5)
                yield service
            finally:
                process.kill()


def _answers(service):
    try:
        return bool(service.ask(service.document))
    except (URLError, ConnectionError):
        return False
