"""Strings against Hypothesis's `from_regex`, and how the time to match a hostile pattern grows with the text."""

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from purecore.analysis.domains.strings import Wanted, find_string
from purecore.analysis.seeding import Key
from purecore.model.patterns import compile_pattern
from tests.benchmarks.harness import best_seconds, report

COUNT = 300
PATTERNS = [r"^[0-9]{5}-[0-9]{3}$", r"^[A-Z_]+$", r"^OR[0-9a-f]{32}$", r"^\d{1,10}\.\d{2}$", r"^[a-z]{2}(-[A-Z]{2})?$"]


def ours():
    for pattern in PATTERNS:
        for seed in range(COUNT):
            find_string(Wanted(pattern=pattern), Key(seed))


def theirs():
    quick = settings(max_examples=COUNT, database=None, phases=[Phase.generate], suppress_health_check=HealthCheck)
    for pattern in PATTERNS:
        quick(given(st.from_regex(pattern, fullmatch=True))(lambda text: None))()


def main():
    mine, peer = best_seconds(ours, theirs, rounds=3)
    rate = f"{COUNT * len(PATTERNS) / mine:,.0f} strings a second"
    met = report("Strings for patterns, against Hypothesis", peer / mine, at_least=10, detail=rate)
    hostile = compile_pattern("^(?=(a+)+$)(a|aa)*$")
    short, long = best_seconds(lambda: hostile.matches("a" * 5_000 + "!"), lambda: hostile.matches("a" * 50_000 + "!"))
    return report("Matching ten times the text", long / short, at_most=15) and met


if __name__ == "__main__":
    main()
