"""How quickly the picker and an artifact's page come, with 1,000 artifacts, 100,000 cases and a run of them all."""

import subprocess
import tempfile
import time
from pathlib import Path

import httpx

from tests.benchmarks.harness import PURECORE, report, run_process

SUITES, ARTIFACTS_EACH, MEMBERS = 20, 50, 90
ROUNDS = 20


def write_suites(folder):
    members = ", ".join(f"m{n}" for n in range(MEMBERS))
    code = ""
    for suite in range(SUITES):
        text = f"suite S{suite}\nagent Clerk\nintent Sell\nkinds unit\ntype Kind = Enum({members})\n"
        for number in range(suite * ARTIFACTS_EACH, (suite + 1) * ARTIFACTS_EACH):
            text += f"action A{number}(kind: Kind, count: Int(min=1, max={number + 9}))\nunit A{number}\n"
            # It accepts everything, so that there are failures to show.
            code += f"def a{number}(**inputs): pass\n"
        (folder / f"s{suite}.pcore").write_text(text)
    (folder / "target.py").write_text(code)


def slowest_but_one(client, address):
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        client.get(address).raise_for_status()
        times.append(time.perf_counter() - started)
    return sorted(times)[-2] * 1000


def main(folder):
    write_suites(folder)
    run_process([*PURECORE, "run", ".", "--target", "python:target.py"], cwd=folder, status=1)
    started = time.perf_counter()
    command = [*PURECORE, "serve", ".", "--port", "0", "--target", "python:target.py"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            origin, _, token = server.stdout.readline().strip().partition("/?token=")
            ready = time.perf_counter() - started
            headers = {"authorization": f"Bearer {token}"}
            with httpx.Client(base_url=origin, headers=headers, trust_env=False, timeout=60) as client:
                artifacts = client.get("/api/artifacts").json()["total"]
                cases = artifacts * client.get("/api/suites/s7.pcore/artifacts/A360/cases").json()["total"]
                assert (artifacts, cases >= 100_000) == (1000, True), (artifacts, cases)
                pages = {"picker": "/", "search": "/?q=A36", "artifact's page": "/suites/s7.pcore/artifacts/A360"}
                for name, address in pages.items():
                    figure = slowest_but_one(client, address)
                    report(f"The {name}, at the 95th percentile", figure, at_most=200, unit=" ms")
            print(f"    {artifacts:,} artifacts and {cases:,} cases, served {ready:.0f} s after the start")
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
