"""What `run` itself needs to hear of a run."""

from __future__ import annotations

from collections.abc import Sequence

from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.reporting.runs.baseline import Baseline
from purecore.runtime.bundles import Bundle
from purecore.runtime.engine.supplies import HELD
from purecore.runtime.host.settings import Debugging
from purecore.runtime.listeners import Listener
from purecore.runtime.results import Result, Verdict


class Strictness(Listener):
    """It is broken by anything unchecked in a bundle that is not `lenient`."""

    def __init__(self, lenient: Sequence[Bundle], baseline: Baseline) -> None:
        self._lenient, self._baseline = set(map(id, lenient)), baseline
        self.is_broken = False

    def test_began(self, bundle: Bundle, test: Test) -> None:
        self._is_strict = id(bundle) not in self._lenient

    def result(self, result: Result) -> None:
        if self._is_strict and result.verdict is Verdict.UNCHECKED and result.code != HELD:
            self.is_broken |= not self._baseline.accepts(result)


class StopAtFailures(Listener):
    def __init__(self, debugging: Debugging) -> None:
        self._debugging = debugging

    def result(self, result: Result) -> None:
        if self._debugging.at_failures and result.kind is Kind.UNIT and result.verdict is Verdict.FAILED:
            self._debugging.failed = result.test
