"""Finds each pattern of a selection that selects nothing, which the other patterns would hide."""

from __future__ import annotations

from collections.abc import Sequence

from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.runtime.bundles import Bundle
from purecore.runtime.listeners import Listener
from purecore.runtime.options import Selection
from purecore.runtime.results import Result


class Unmatched(Listener):
    """It listens to the run, since some cases, such as a dataset's records, are in no bundle."""

    def __init__(self, selection: Selection, bundles: Sequence[Bundle]) -> None:
        tests = [test for bundle in bundles for test in bundle.plan.tests]
        self._left = [alone for alone in selection.one_by_one() if not any(_selects(alone, test) for test in tests)]

    @property
    def patterns(self) -> list[str]:
        return [pattern for alone in self._left for pattern in alone.patterns]

    def test_began(self, bundle: Bundle, test: Test) -> None:
        self._test = test

    def result(self, result: Result) -> None:
        if self._left:
            test = self._test
            self._left = [
                alone for alone in self._left if not (alone.wants(test, result.case) and alone.wants_part_of(test))
            ]


def _selects(selection: Selection, test: Test) -> bool:
    if not selection.wants_part_of(test):
        return False
    if test.kind not in (Kind.UNIT, Kind.SECURITY) or selection.wants_whole(test):
        return True
    return any(selection.wants(test, case.id) for case in test.cases or ())
