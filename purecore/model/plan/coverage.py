"""What cases cover, what none does, and why."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import attrs

from purecore.model.plan.cases import Case, Origin

if TYPE_CHECKING:
    from purecore.model.logic.artifacts import Artifact
    from purecore.model.plan.settings import Kind


class Reason(StrEnum):
    UNREACHABLE = "unreachable"
    DEAD_END = "dead_end"
    INFEASIBLE = "infeasible"
    BOUND = "bound"
    UNDECIDED = "undecided"
    SKIPPED = "skipped"


@attrs.frozen
class Uncovered:
    """`target` is the id that the case would have had, or `From.label.To` for a transition."""

    target: str
    reason: Reason
    detail: str = ""


@attrs.frozen
class Coverage:
    """One artifact's unit cases, and which of its `parts` (rows, leaves, transitions or outcomes) they miss."""

    artifact: Artifact
    kinds: tuple[Kind, ...]
    cases: tuple[Case, ...]
    part_noun: str
    parts: tuple[str, ...]
    missed: tuple[str, ...]
    uncovered: tuple[Uncovered, ...]

    @cached_property
    def case_counts(self) -> dict[str, int]:
        written = sum(case.origin is Origin.WRITTEN for case in self.cases)
        return {"generated": len(self.cases) - written, "written": written}

    @property
    def given_up(self) -> int:
        """The goals, other than parts, that may have a case which the search did not find."""
        targets = {each.target for each in self.uncovered if each.reason in (Reason.BOUND, Reason.UNDECIDED)}
        return len({each.removeprefix("row.").removeprefix("leaf.") for each in targets} - {*self.missed})

    @property
    def total(self) -> int:
        """An action or a formula has no parts, and counts as one, which any test that sends something covers."""
        return (len(self.parts) or 1) + self.given_up

    @property
    def covered(self) -> int:
        if self.parts:
            return len(self.parts) - len(self.missed)
        # A unit test with gaps and no case has found no inputs at all.
        return int(bool(self.kinds) and bool(self.cases or not self.uncovered))


def percent_covered(reports: Iterable[Coverage]) -> Fraction:
    counts = [(report.covered, report.total) for report in reports]
    return Fraction(100 * sum(covered for covered, _ in counts), sum(total for _, total in counts) or 1)
