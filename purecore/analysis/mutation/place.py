"""Where in the logic a goal lies, which gives it its id and its name."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from purecore.analysis.mutation.goal import Attempt, Goal, Need, Part, Site
from purecore.analysis.mutation.measures import Measures


class Place(NamedTuple):
    """`scope` ends the ids of the goals here, and `words` end their names.

    `neighbourhood` stands for `scope` in the ids that goals elsewhere may have too. A `cell` is one of a table's.
    """

    measures: Measures
    scope: str = ""
    words: str = ""
    site: Site = None
    callee: str | None = None
    neighbourhood: str | None = None
    cell: bool = False

    @property
    def is_own_cell(self) -> bool:
        """Such a cell is read once in a run, and its comparisons are between inputs and what the author wrote."""
        return self.cell and self.callee is None

    def goal(
        self, label: str, name: str, need: Need, target: Part, attempts: Iterable[Attempt], *, listed: bool = False
    ) -> Goal:
        if self.callee is not None:
            label, name = f"call.{self.callee}.{label}", f"in `{self.callee}`, {name}"
        shared = None
        if need is Need.EDGE and self.neighbourhood is not None:
            shared = _scoped(label, self.neighbourhood)
        id = _scoped(label, self.scope)
        return Goal(id, name + self.words, need, target, tuple(attempts), listed, self.site, self.callee, shared)


def _scoped(label: str, scope: str) -> str:
    return f"{label}@{scope}" if scope else label
