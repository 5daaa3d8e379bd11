"""A million records through `purecore run` under the model: the rate, and what the memory grows with."""

import os
import random
import tempfile
from pathlib import Path

from tests.benchmarks.harness import PURECORE, ROOT, report, run_process

RECORDS = int(os.environ.get("PURECORE_RECORDS", "1000000"))
TIERS = ("bronze", "silver", "gold")


def write_applicants(path, count):
    """Amounts hardly ever repeat. The outcomes are worked out here, so a wrong verdict stops the benchmark."""
    chance = random.Random(0).random
    with path.open("w") as file:
        file.write("id,amount,limit,score,tier,decided\n")
        for number in range(count):
            cents, limit = int(chance() * 10**7), int(chance() * 200_000)
            score, tier = int(chance() * 1001), TIERS[number % 3]
            decided = "approved" if cents <= limit * 100 and (score >= 450 or tier == "gold") else "rejected"
            file.write(f"{number:08},{cents // 100}.{cents % 100:02},{limit},{score},{tier},{decided}\n")


def run(folder, count, *, keyed):
    """It runs a bundle, since the memory that compiling takes would hide any growth."""
    source = (ROOT / "specs" / "examples" / "lending.pcore").read_text()
    (folder / "lending.pcore").write_text(source if keyed else source.replace(" key=id", ""))
    run_process([*PURECORE, "compile", "lending.pcore", "-o", "."], cwd=folder)
    write_applicants(folder / "applicants.csv", count)
    return run_process([*PURECORE, "run", "lending.json", "-k", "known_applicants::"], cwd=folder)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, larger = run(folder, RECORDS // 100, keyed=False), run(folder, RECORDS // 10, keyed=False)
        whole = run(folder, RECORDS, keyed=True)
    detail = f"{RECORDS:,} records of the lending flow in {whole.seconds:.1f} s ({whole.cpu_seconds:.1f} s of CPU)"
    rate = RECORDS / whole.seconds / 1000
    growth = larger.peak_megabytes / small.peak_megabytes
    each = (whole.peak_megabytes - larger.peak_megabytes) * 1e6 / RECORDS
    peaks = f"{whole.peak_megabytes:.0f} MB with keys, {larger.peak_megabytes:.0f} MB without"
    return all(
        [
            report("Thousands of records a second, start to finish", rate, at_least=20, unit="", detail=detail),
            report("Memory for ten times the records, with no key", growth, at_most=1.1),
            report("Memory for each key", each, at_most=200, unit=" bytes", detail=peaks),
        ]
    )


if __name__ == "__main__":
    main()
