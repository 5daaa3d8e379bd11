"""Bugs found: the share of the mutants of published libraries that our cases kill, beside Hypothesis's 100 examples.

Each library is installed, and specified from its documentation. Every tool's inputs are labelled by that specification
and judged by the runtime, so only the choice of inputs differs. A mutant counts if any example kills it, including
those of `mutation/exhaustive.py`. Name some libraries to run only those, and list their survivors.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

from tests.benchmarks.harness import report
from tests.benchmarks.mutation.trial import HYPOTHESIS, OURS, SEEDS, Library, measure

LIBRARIES = (
    Library("easter", "dateutil", ("easter",)),
    Library("humanize", "humanize", ("ordinal", "naturalsize")),
    Library("lru", "cachetools"),
    Library("semver", "semver", ("compare", "_nat_cmp", "_cmp", "to_tuple")),
    Library("heapdict", "heapdict"),
    Library("jdcal", "jdcal"),
    Library("pybreaker", "pybreaker"),
    Library("roman", "roman"),
)


def scores_of(libraries, chosen):
    """Each in a process of its own, which its mutants cannot spoil for the next. Prints a row for each."""
    libraries = [each for each in libraries if not chosen or each.name in chosen]
    print(f"| Library | Mutants | Killable | {OURS} | Cases | Calls | {HYPOTHESIS} | Examples | Calls |")
    scores = {}
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for library, score in zip(libraries, pool.map(measure, libraries), strict=True):
            cells = [library.name, score.mutants, score.killable]
            for tool in (OURS, HYPOTHESIS):
                sizes = (f"{each[tool] / len(SEEDS):,.0f}" for each in (score.examples, score.calls))
                cells += [f"{score.share(tool):.1f}%", *sizes]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
            scores[library.name] = score
    for name, score in scores.items() if chosen else ():
        for survivor in score.survivors:
            print(f"survived, in {name}: {survivor}")
    return scores


def main(chosen):
    scores = scores_of(LIBRARIES, chosen)
    killable = sum(each.killable for each in scores.values())
    ours, theirs = (
        sum(it.share(tool) * it.killable for it in scores.values()) / killable for tool in (OURS, HYPOTHESIS)
    )
    report("Mutants killed", ours, at_least=98.5, unit="%", detail=f"of {killable:,}; Hypothesis kills {theirs:.1f}%")
    cases = sum(each.examples[OURS] for each in scores.values()) / len(SEEDS) / len(scores)
    report("Cases for a library, on average", cases, at_most=175, unit="")
    lead, name = min((each.share(OURS) - each.share(HYPOTHESIS), name) for name, each in scores.items())
    report(f"Least lead over Hypothesis, on {name}", lead, at_least=0, unit=" points")


if __name__ == "__main__":
    main(sys.argv[1:])
