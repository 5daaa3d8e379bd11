"""Every OpenAPI document in PURECORE_CORPUS: how many operations get cases, how many labels hold, and at what cost."""

import os
import time
from pathlib import Path

from tests.benchmarks.harness import report
from tests.support import compile_text, invoke
from tests.support.openapi import judge, load


def main():
    if not (corpus := os.environ.get("PURECORE_CORPUS")):
        print("Skipped: PURECORE_CORPUS does not name a folder of third-party samples.")
        return
    operations = lacking = cases = wrong = 0
    for path in sorted(path for path in Path(corpus, "openapi").iterdir() if path.suffix in (".json", ".yaml")):
        started = time.process_time()
        bundle = compile_text(invoke("import", path).stdout)
        seconds = time.process_time() - started
        tally = judge(load(path), bundle)
        operations, lacking = operations + tally.operations, lacking + len(tally.without_cases)
        cases, wrong = cases + tally.valid + tally.invalid, wrong + len(tally.mislabelled)
        print(f"{path.name}: {tally.valid:,} valid and {tally.invalid:,} invalid cases in {seconds:.1f} s of CPU")
        for line in (*tally.without_cases, *tally.mislabelled[:5]):
            print(f"    {line}")
    report("Operations with cases", 100 - 100 * lacking / operations, at_least=98, unit="%", detail=f"of {operations}")
    report("Cases that the independent validator disputes", wrong, at_most=0, unit="", detail=f"of {cases:,}")


if __name__ == "__main__":
    main()
