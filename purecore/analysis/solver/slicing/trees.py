"""The branches of a tree that bear on one goal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from purecore.analysis.mutation import Attempt, Goal
from purecore.analysis.mutation.goal import Part
from purecore.analysis.solver.boxes.siblings import Siblings
from purecore.analysis.solver.boxes.sketch import Sketch, hull
from purecore.analysis.solver.boxes.space import Box, overlap
from purecore.analysis.solver.slicing.slices import OUT_OF_REACH, Slice
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Branch, DecisionTree


class _Position(NamedTuple):
    parent: Branch | None
    siblings: Siblings
    place: int


class _Change(NamedTuple):
    """An attempt within a branch's condition is met only where `when` holds, and the `mutant` has the other value."""

    when: e.Expression
    mutant: e.Expression | None


class TreeSlicer:
    """A slice is the goal's branch and those to which it may fall through. Its region is the way to the branch."""

    def __init__(self, tree: DecisionTree, goals: Sequence[Goal]) -> None:
        branches = tree.every_branch()
        self._changes: dict[tuple[Part, Attempt], _Change] = {
            (goal.target, attempt): _change(goal.site.condition, goal.target, attempt)
            for goal in goals
            if goal.callee is None and isinstance(goal.site, Branch) and goal.site.condition is not None
            if isinstance(goal.target, e.Expression) and goal.target in e.walk(goal.site.condition)
            for attempt in goal.attempts
        }
        conditions = [branch.condition for branch in branches] + [x for each in self._changes.values() for x in each]
        self._sketch = Sketch(tree.parameters, filter(None, conditions))
        self._positions: dict[Branch, _Position] = {}
        for parent in (None, *branches):
            if children := (parent or tree).branches:
                siblings = Siblings(children, self._sketch)
                self._positions |= {each: _Position(parent, siblings, place) for place, each in enumerate(children)}

    def narrow(self, goal: Goal, attempt: Attempt) -> Slice | None:
        if goal.callee is not None or not isinstance(branch := goal.site, Branch):
            return None
        change = self._changes.get((goal.target, attempt))
        box = self._where_met(branch, attempt, change)
        region, box = self._way_to(branch, box)
        if not all(box):
            return OUT_OF_REACH
        _, siblings, place = self._positions[branch]
        # Branches that change places are both needed, and so are the later ones if neither is taken.
        kept = siblings.branches[place : place + 1 + attempt.swaps]
        return Slice((*kept, *siblings.after(place + attempt.swaps, box)), region)

    def _where_met(self, branch: Branch, attempt: Attempt, change: _Change | None) -> Box:
        around, condition = self._sketch.around, branch.condition or e.TRUE
        if change is None:
            other = attempt.instead.condition if attempt.swaps and isinstance(attempt.instead, Branch) else None
            return overlap(around(condition), around(other or e.TRUE))
        if change.mutant is None:
            return around(change.when)
        lost, gained = (overlap(around(condition, truth), around(change.mutant, not truth)) for truth in (True, False))
        return overlap(around(change.when), hull(lost, gained))

    def _way_to(self, branch: Branch, box: Box) -> tuple[list[e.Expression], Box]:
        """The conditions on which an input in the box comes to the branch, and what of the box can."""
        parent, siblings, place = self._positions[branch]
        region: list[e.Expression] = []
        if parent is not None:
            condition = parent.condition or e.TRUE
            region, box = self._way_to(parent, overlap(box, self._sketch.around(condition)))
            region.append(condition)
        refusals, box = siblings.before(place, box)
        return region + refusals, box


def _change(condition: e.Expression, target: Part, attempt: Attempt) -> _Change:
    assert isinstance(target, e.Expression)
    # Within a comprehension, `when` may speak of an item.
    has_items = any(isinstance(node, e.Aggregate) for node in e.walk(condition))
    mutant = e.replaced(condition, target, attempt.instead) if isinstance(attempt.instead, e.Expression) else None
    return _Change(e.TRUE if has_items else attempt.when, mutant)
