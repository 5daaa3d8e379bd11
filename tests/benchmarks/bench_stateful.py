"""Flows that hold data, on published classes: mutants killed and calls made, beside a Hypothesis state machine.

The method is that of `bench_mutation`. Name some libraries to run only those, and list their survivors.
"""

import sys

from tests.benchmarks.bench_mutation import scores_of
from tests.benchmarks.harness import report
from tests.benchmarks.mutation.trial import HYPOTHESIS, OURS, Library

LIBRARIES = (Library("cache", "cachetools"), Library("ordered_set", "ordered_set"), Library("bidict", "bidict"))

if __name__ == "__main__":
    for name, score in scores_of(LIBRARIES, sys.argv[1:]).items():
        report(f"{name}: lead over Hypothesis", score.share(OURS) - score.share(HYPOTHESIS), at_least=0, unit=" points")
        report(f"{name}: calls, against Hypothesis", score.calls[OURS] / score.calls[HYPOTHESIS], at_most=0.2)
