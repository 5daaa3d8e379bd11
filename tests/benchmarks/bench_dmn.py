"""Every folder of the DMN TCK in PURECORE_CORPUS: how many published results are imported, and how many are wrong."""

import os
from pathlib import Path

from tests.benchmarks.harness import report
from tests.support.tck import folders_of, tally


def main():
    if not (corpus := os.environ.get("PURECORE_CORPUS")):
        print("Skipped: PURECORE_CORPUS does not name a folder of third-party samples.")
        return
    groups = {"Level 2": [], "Level 3 with inputs": [], "Level 3 without inputs": []}
    print(f"{'Folder':<48}{'Level':>6}{'Inputs':>8}{'Results':>9}{'Passed':>8}{'Left out':>10}{'Wrong':>7}")
    for folder in folders_of(Path(corpus)):
        found, level = tally(folder), folder.parent.name[-1]
        groups["Level 2" if level == "2" else f"Level 3 with{'' if found.has_inputs else 'out'} inputs"].append(found)
        left_out = found.published - found.passed - len(found.wrong)
        counts = f"{found.published:>9}{found.passed:>8}{left_out:>10}{len(found.wrong):>7}"
        print(f"{folder.name:<48}{level:>6}{'yes' if found.has_inputs else 'no':>8}{counts}")
    for (name, tallies), least in zip(groups.items(), (100, 75, 0), strict=True):
        whole, passed = sum(each.is_whole for each in tallies), sum(each.passed for each in tallies)
        detail = f"{whole} of {len(tallies)}; {passed:,} of {sum(each.published for each in tallies):,} results"
        report(
            f"{name}: folders that pass whole",
            100 * whole / max(len(tallies), 1),
            at_least=least,
            unit="%",
            detail=detail,
        )
    wrong = sum(len(each.wrong) for tallies in groups.values() for each in tallies)
    report("Wrong answers", wrong, at_most=0, unit="")


if __name__ == "__main__":
    main()
