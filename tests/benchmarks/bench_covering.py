"""Covering arrays: rows against PICT's published sizes, and CPU time against allpairspy in the same run."""

import time
from functools import partial

from allpairspy import AllPairs

from purecore.analysis.covering import Constraint, covering_array

# The name, the levels, PICT's rows and the fewest rows known.
SHAPES = [
    ("3^4", [3] * 4, 9, 9),
    ("3^13", [3] * 13, 18, 15),
    ("4^15 3^17 2^29", [4] * 15 + [3] * 17 + [2] * 29, 37, 29),
    ("4^1 3^39 2^35", [4] + [3] * 39 + [2] * 35, 27, 21),
    ("2^100", [2] * 100, 15, 10),
    ("10^20", [10] * 20, 210, 155),
]


def measure(build):
    """The result and the CPU seconds of one call, averaged over several when it is quick."""
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < 0.2:
        result = build()
        calls += 1
    return result, spent / calls


def build_with_allpairspy(levels):
    return list(AllPairs([list(range(count)) for count in levels]))


def verdict(met):
    return "met" if met else "missed"


def main():
    for name, levels, pict, fewest in SHAPES:
        covering, ours = measure(partial(covering_array, levels, 2))
        peer_rows, theirs = measure(partial(build_with_allpairspy, levels))
        rows = len(covering.rows)
        print(
            f"{name:15} {rows:3} rows (target {pict}: {verdict(covering.complete and rows <= pict)}; "
            f"best known {fewest}; allpairspy {len(peer_rows)}), {ours * 1000:.2f} ms, "
            f"{theirs / ours:.1f}x as fast as allpairspy (target above 1x: {verdict(ours < theirs)})"
        )
    rules = [Constraint((0, field), lambda pair: (pair[0] == 0) == (pair[1] == 0)) for field in range(1, 8)]
    covering, seconds = measure(partial(covering_array, [3] + [4] * 7, 2, rules))
    print(
        f"Seven fields, each NA exactly when A is 0: {len(covering.rows)} rows, {seconds * 1000:.1f} ms "
        f"(target under 250 ms: {verdict(covering.complete and seconds < 0.25)})"
    )


if __name__ == "__main__":
    main()
