"""How a run tells reports and history what happens, as it happens."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs

from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.runtime.bundles import Bundle
from purecore.runtime.results import Result, Verdict


class LeftOut(NamedTuple):
    """Some cases of a test or, with none, all of it."""

    bundle: Bundle
    test: Test
    cases: Sequence[str] = ()


@attrs.define
class Summary:
    """`run` is the number that history gave the run. `left_out` is what the model cannot usefully run."""

    seed: int
    run: int | None = None
    counts: Counter[Verdict] = attrs.Factory(Counter)
    # Those that the run sets out to send to real code.
    kinds: list[Kind] = attrs.Factory(list)
    left_out: list[LeftOut] = attrs.Factory(list)
    # Something was left out, and nobody said that the model was meant.
    lacks_target: bool = False
    # The patterns that selected nothing, in a run where others did.
    unmatched: list[str] = attrs.Factory(list)
    hints: list[str] = attrs.Factory(list)
    has_fresh_values: bool = False
    interrupted: bool = False
    # Why the run could not go on.
    obstacle: str | None = None
    seconds: float = 0.0

    @property
    def left_out_cases(self) -> int:
        return sum(len(each.cases) for each in self.left_out)

    @property
    def left_out_tests(self) -> int:
        return sum(not each.cases for each in self.left_out)

    def is_success(self, *, allow_unchecked: bool = False) -> bool:
        bad = self.counts[Verdict.FAILED] + self.counts[Verdict.ERROR]
        bad += 0 if allow_unchecked else self.counts[Verdict.UNCHECKED]
        return bool(self.counts.total()) and not (bad or self.interrupted or self.obstacle or self.lacks_target)


class Listener:
    """Tests run one at a time, so each result belongs to the test that began last."""

    def run_began(self, summary: Summary) -> None:
        return

    def test_began(self, bundle: Bundle, test: Test) -> None:
        return

    def file_read(self, name: str, digest: str) -> None:
        """The test has read a dataset or a template, of this SHA-256."""

    def sampled(self, figures: Mapping[str, float]) -> None:
        """What a load or stress test measured in its last interval, as it runs."""

    def result(self, result: Result) -> None:
        return

    def test_ended(self, transitions: Mapping[str, str]) -> None:
        """For a flow, each transition is `passed`, `failed`, `attempted` or `untried`."""

    def run_ended(self, summary: Summary) -> None:
        return


class Collected(Listener):
    def __init__(self) -> None:
        self.results: list[Result] = []

    def result(self, result: Result) -> None:
        self.results.append(result)
