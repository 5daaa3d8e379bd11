"""Answers the questions that only say which rows of a table match."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, reduce

from purecore.analysis.solver.boxes.space import Point, Space, outline_of, overlap, search, space_of
from purecore.model import bits
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import DecisionTable
from purecore.model.plan.coverage import Reason
from purecore.model.values import Value
from purecore.model.values.paths import Inputs


class TableRows:
    def __init__(self, table: DecisionTable) -> None:
        self._table, self._space = table, space_of(table)
        self._rows = {row.matches: index for index, row in enumerate(table.rows)}

    @cached_property
    def _outline(self) -> Space | None:
        return self._space or outline_of(self._table)

    def meeting(self, row: int, among: int) -> Iterable[int]:
        return bits.members(among) if self._outline is None else self._outline.meeting(row, among)

    def find(self, conditions: Sequence[e.Expression], near: Mapping[str, Value] | None) -> Inputs | Reason | None:
        """None unless the table is plain, and each condition is a row's `matches`, its negation or a choice of them.

        Without `near`, the inputs are not worked out.
        """
        if (space := self._space) is None:
            return None
        choices, avoided = [], 0
        for condition in conditions:
            if condition in self._rows:
                choices.append([self._rows[condition]])
            elif isinstance(condition, e.Not) and condition.operand in self._rows:
                avoided |= 1 << self._rows[condition.operand]
            elif isinstance(condition, e.Or) and all(each in self._rows for each in condition.operands):
                choices.append([self._rows[each] for each in condition.operands])
            else:
                return None
        start = (0,) * len(space.axes) if near is None else space.point_of(near)
        point: Point | Reason = Reason.INFEASIBLE
        for rows in itertools.product(*choices):
            box = reduce(overlap, (space.boxes[row] for row in rows), space.everything)
            if (point := search(box, start, space.outside(avoided))) is not Reason.INFEASIBLE:
                break
        return point if isinstance(point, Reason) else {} if near is None else space.inputs_at(point, near, start)
