"""Meets the goals of a plain table's own cells and rows by box arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import attrs

from purecore.analysis.mutation import Attempt, Goal
from purecore.analysis.mutation.measures import constant_of
from purecore.analysis.solver.boxes.axes import NotPlain
from purecore.analysis.solver.boxes.space import Box, Judge, Point, Space, overlap, search
from purecore.analysis.solver.budget import BOX_STEPS, BOX_STEPS_FOR_A_GOAL
from purecore.model import bits
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e
from purecore.model.logic.evaluator import Evaluator
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.printing import expression_text
from purecore.model.logic.tables import table_outputs
from purecore.model.plan.coverage import Reason
from purecore.model.values import identity

_FORBIDDEN = "overlap"
_CONTESTS = (a.HitPolicy.PRIORITY, a.HitPolicy.MIN, a.HitPolicy.MAX)


class BoxGoal(NamedTuple):
    """An attempt in terms of boxes: a point in `box` at which `change`, if any, to the rows that match would show.

    `row` is the one that the change is about. `axis` is set if the box differs from that row's on one axis alone.
    """

    box: Box
    row: int | None
    change: Callable[[int], Sequence[a.Row]] | None = None
    axis: int | None = None


class BoxSeeker:
    """It `is_exact` if every output is a constant. If not, it takes outputs that are spelt differently to differ."""

    def __init__(self, space: Space) -> None:
        self.space = space
        table = self._table = space.table
        self._index = {row: index for index, row in enumerate(table.rows)}
        self._cells = {
            node: (index, axis, cell)
            for index, row in enumerate(table.rows)
            for axis, column in enumerate(space.columns)
            if (cell := row.conditions[column]) is not None
            for node in e.walk(cell)
        }
        self.is_exact = all(constant_of(value) for row in table.rows for value in row.outputs.values())
        self._result = cache(self._work_out)

    def matching(self, point: Point) -> tuple[a.Row, ...]:
        return self._rows(self.space.rows_at(point))

    def box_goal(self, goal: Goal, attempt: Attempt) -> BoxGoal | None:
        """None for a goal that boxes cannot express."""
        target, instead = goal.target, attempt.instead
        if target is self._table:
            return BoxGoal(self.space.everything, None)
        if goal.callee is not None or not isinstance(goal.site, a.Row):
            return None
        row = self._index[goal.site]
        box = self.space.boxes[row]
        if attempt.swaps:
            swapped = {goal.site: self._table.rows[row + 1], self._table.rows[row + 1]: goal.site}
            return BoxGoal(overlap(box, self.space.boxes[row + 1]), row, self._replacing(swapped))
        if target is goal.site:
            return BoxGoal(box, row, self._toggling(row) if attempt.decides else None)
        if isinstance(target, e.Expression) and target in self._cells:
            return self._cell_box_goal(target, attempt)
        if self.is_exact and isinstance(target, e.Literal) and isinstance(instead, e.Literal):
            outputs = {name: instead if value is target else value for name, value in goal.site.outputs.items()}
            if outputs != goal.site.outputs:
                return BoxGoal(box, row, self._replacing({goal.site: attrs.evolve(goal.site, outputs=outputs)}))
        return None

    def _cell_box_goal(self, target: e.Expression, attempt: Attempt) -> BoxGoal | None:
        row, index, cell = self._cells[target]
        axis, box = self.space.axes[index], self.space.boxes[row]
        try:
            pieces = axis.pieces(attempt.when)
            if isinstance(instead := attempt.instead, e.Expression):
                if isinstance(target, e.Literal):
                    changed = axis.pieces(e.replaced(cell, target, instead))
                else:
                    changed = axis.pieces(cell, {target: axis.pieces(instead)})
                pieces &= changed ^ box[index]
        except NotPlain:
            return None
        change = self._toggling(row) if attempt.decides else None
        return BoxGoal((*box[:index], pieces, *box[index + 1 :]), row, change, index)

    def _rows(self, matched: int) -> tuple[a.Row, ...]:
        return tuple(self._table.rows[row] for row in bits.members(matched))

    def _toggling(self, row: int) -> Callable[[int], Sequence[a.Row]]:
        return lambda matched: self._rows(matched ^ (1 << row))

    def _replacing(self, changes: Mapping[a.Row, a.Row]) -> Callable[[int], Sequence[a.Row]]:
        return lambda matched: tuple(changes.get(row, row) for row in self._rows(matched))

    def holds_at(self, box_goal: BoxGoal, point: Point) -> bool:
        inside = all(pieces >> piece & 1 for pieces, piece in zip(box_goal.box, point, strict=True))
        return inside and self._judge(box_goal)(point, tuple(1 << piece for piece in point)) is None

    def find(self, box_goals: Sequence[BoxGoal], near: Point, taken: Container[Point]) -> Point | Reason:
        """A point that meets all the box goals, which are about one row, and is not yet `taken`."""
        judge = self._judge(box_goals[0])

        def judge_if_new(point: Point, box: Box) -> Box | None:
            return tuple(1 << piece for piece in point) if point in taken else judge(point, box)

        box = box_goals[0].box
        for box_goal in box_goals[1:]:
            box = overlap(box, box_goal.box)
        if box_goals[0].axis is None:
            # The edges have cases of their own, so this one keeps clear of them if it can.
            roomy = tuple(pieces & axis.roomy or pieces for pieces, axis in zip(box, self.space.axes, strict=True))
            if not isinstance(found := search(roomy, near, judge_if_new, BOX_STEPS_FOR_A_GOAL), Reason):
                return found
        # To show that no input misses every row takes some steps for each of them, but it is asked only once.
        return search(box, near, judge_if_new, BOX_STEPS if box_goals[0].row is None else BOX_STEPS_FOR_A_GOAL)

    def _judge(self, box_goal: BoxGoal) -> Judge:
        space, change = self.space, box_goal.change
        if (row := box_goal.row) is None:
            return space.outside(space.all_rows)
        earlier = (1 << row) - 1 if self._table.hit is a.HitPolicy.FIRST else 0

        def judge(point: Point, box: Box) -> Box | None:
            matched = space.rows_at(point)
            if matched & earlier:
                return space.boxes[next(bits.members(matched))]
            result = self._result_of(self._rows(matched))
            if result != _FORBIDDEN and (change is None or result != self._result_of(change(matched))):
                return None
            if change is not None and (rival := self._rival(matched, row, change)) is not None:
                return space.boxes[rival]
            return self._alike(point, box, matched, row)

        return judge

    def _rival(self, matched: int, row: int, change: Callable[[int], Sequence[a.Row]]) -> int | None:
        """Another row that, wherever it matches, hides this one both with and without the change."""
        if self._table.hit not in _CONTESTS:
            return None
        rows = self._table.rows
        for other in bits.members(matched & ~(1 << row)):
            both, alone = 1 << other | 1 << row, self._result_of([rows[other]])
            forms = self._rows(both), change(both)
            # Of two rows that rank alike the earlier wins, so a later one may yet lose to a third between them.
            ties = other > row and any(
                self._result_of([each]) == alone for form in forms for each in form if each is not rows[other]
            )
            if all(self._result_of(form) == alone for form in forms) and not (ties and self._table.priorities):
                return other
        return None

    def _alike(self, point: Point, box: Box, matched: int, row: int) -> Box:
        """A part of the box, around the point, in which the other rows that can matter match as they do there."""
        others = self.space.all_rows & ~(1 << row)
        if self._table.hit is a.HitPolicy.FIRST and (later := matched & others):
            others &= ((later & -later) << 1) - (1 << row)
        for other in bits.members(others & matched):
            box = overlap(box, self.space.boxes[other])
        # The row's own cell counts too, as a point may lie on either side of it.
        own = self.space.boxes[row]
        part = [pieces & (mine if mine >> at & 1 else ~mine) for pieces, mine, at in zip(box, own, point, strict=True)]
        for other in bits.members(others & ~matched):
            theirs = self.space.boxes[other]
            if all(overlap(theirs, tuple(part))):
                axis = next(axis for axis, piece in enumerate(point) if not theirs[axis] >> piece & 1)
                part[axis] &= ~theirs[axis]
        return tuple(part)

    def _result_of(self, rows: Sequence[a.Row]) -> Hashable:
        return self._result(tuple(rows[:1] if self._table.hit is a.HitPolicy.FIRST else rows))

    def _work_out(self, rows: tuple[a.Row, ...]) -> Hashable:
        if self.is_exact:
            try:
                return identity(table_outputs(self._table, rows, {}, Evaluator()))
            except EvaluationError:
                return _FORBIDDEN
        texts = tuple(tuple(map(expression_text, row.outputs.values())) for row in rows)
        return frozenset(texts) if self._table.hit is a.HitPolicy.ANY else texts
