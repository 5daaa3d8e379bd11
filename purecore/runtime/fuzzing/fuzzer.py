"""Drives Hypothesis: draws cases until one fails, then shrinks it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory
from time import monotonic

import attrs
import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Flaky, Unsatisfiable

from purecore.model.plan.cases import Case
from purecore.runtime.checks.holding import UNHELD
from purecore.runtime.engine.context import Attempt
from purecore.runtime.results import Interrupted, Verdict

MOST_SHRINKS = 2000
LONGEST_SHRINKING = 60


class _Fails(Exception):
    pass


class _Enough(BaseException):
    """Hypothesis would take an ordinary exception for a failure."""


@attrs.define
class Fuzzer:
    """`attempt` gives None for a case that shows nothing on this target."""

    attempt: Callable[[Case], Attempt | None]
    examples: int = 0
    shrinks: int = 0
    failure: tuple[Case, Attempt] | None = None
    unchecked: tuple[Case, Attempt] | None = None
    # The failure did not come back when its case was sent again.
    is_flaky: bool = False
    _sought: str | None = None
    _deadline: float | None = None
    _trouble: Exception | None = None

    def run(self, cases: hypothesis.strategies.SearchStrategy[Case], seed: int, most: int, until: float | None) -> None:
        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=most,
            database=None,
            deadline=None,
            derandomize=False,
            phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(cases)
        def holds(case: Case) -> None:
            self._try(case)

        self._deadline = until
        try:
            with suppress(_Fails, _Enough, Unsatisfiable):
                holds()
        except Flaky:
            self.is_flaky = True
        if self._trouble is not None:
            raise self._trouble

    def try_each(self, cases: Iterable[Case], until: float | None) -> None:
        """Stops at the first that fails."""
        self._deadline = until
        self.go_on(lambda fails: any(map(fails, cases)))

    def go_on(self, shrink: Callable[[Callable[[Case], bool]], object]) -> None:
        """Let `shrink` offer more cases, within the same limits. It is told whether each fails in the same way."""

        def fails(case: Case) -> bool:
            try:
                self._try(case)
            except _Fails:
                return True
            return False

        with suppress(_Enough):
            shrink(fails)
        if self._trouble is not None:
            raise self._trouble

    def _try(self, case: Case) -> None:
        is_late = self._deadline is not None and monotonic() > self._deadline
        if (is_late and self.examples) or self.shrinks >= MOST_SHRINKS:
            raise _Enough
        try:
            attempt = self.attempt(case)
        except Interrupted:
            # What has been found so far is still worth reporting.
            raise _Enough from None
        except Exception as trouble:
            self._trouble = trouble
            raise _Enough from None
        if attempt is None:
            return
        self.examples += self.failure is None
        self.shrinks += self.failure is not None
        if (finding := attempt.finding) is None or finding.code == UNHELD:
            return
        if finding.verdict is Verdict.UNCHECKED:
            self.unchecked = self.unchecked or (case, attempt)
        elif self.failure is None:
            self._sought, self._deadline = finding.code, monotonic() + LONGEST_SHRINKING
        # Shrinking stays with the first sort of failure, and ends by sending the smallest case again.
        if finding.code == self._sought:
            self.failure = case, attempt
        if not was_answered(attempt):
            raise _Enough
        if finding.code == self._sought:
            raise _Fails


def was_answered(attempt: Attempt) -> bool:
    """If not, as when a fixture has failed, the inputs are not to blame, and there is nothing to shrink or pin."""
    return attempt.reached_target and bool(attempt.transcript.exchanges)


@contextmanager
def leaving_nothing_behind() -> Iterator[None]:
    """Even with no example database, Hypothesis keeps tables of characters in a folder of its own."""
    with TemporaryDirectory(prefix="purecore-") as home:
        set_hypothesis_home_dir(home)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)
