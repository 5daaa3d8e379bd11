"""How surely each kind of test passes a sound bank and fails its faulty twins, on a real HTTP server with SQLite.

Races and crashes depend on timing, so each runs 20 times, or as often as the argument says.
"""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.harness import report
from tests.runtime.flows.test_banks import run
from tests.support.banks import SOUND, TWINS

CODES = {"unit": {"wrong_reply", "accepted", "rejected"}, "stress": {"linearizable"}, "chaos": {"durable"}}


def runs_of(kind, code, count):
    for _ in range(count):
        with tempfile.TemporaryDirectory() as folder:
            yield run(Path(folder), kind, code)


def main(count):
    for kind in CODES:
        passes = sum(bool(ran.results) and not ran.unpassed for ran in runs_of(kind, SOUND, count))
        report(f"The sound bank passes {kind}", passes, at_least=count, unit=" times")
    for name, (kind, code) in TWINS.items():
        failures = sum(
            any(each.verdict == "failed" and each.code in CODES[kind] for each in ran.results)
            for ran in runs_of(kind, code, count)
        )
        report(f"`{name}` fails {kind}", failures, at_least=count, unit=" times")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
