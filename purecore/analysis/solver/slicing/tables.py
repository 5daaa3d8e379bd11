"""The rows of a table that bear on one goal."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from purecore.analysis.mutation import Attempt, Goal
from purecore.analysis.solver.boxes.axes import NotPlain
from purecore.analysis.solver.boxes.space import Space, overlap
from purecore.analysis.solver.slicing.slices import Slice
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import DecisionTable, Row


class TableSlicer:
    """`outline` has the table's rows in order, each as a box that holds all that the row matches."""

    def __init__(self, table: DecisionTable, outline: Space) -> None:
        self._table, self._outline = table, outline
        self._index = {row: index for index, row in enumerate(table.rows)}
        self._columns: Mapping[e.Expression, int] = {
            node: column
            for row in table.rows
            for column, cell in enumerate(row.conditions)
            if cell is not None
            for node in e.walk(cell)
        }
        self._latest = lru_cache(maxsize=1)(self._block_slice)

    def narrow(self, goal: Goal, attempt: Attempt) -> Slice | None:
        return self._latest(goal, attempt)

    def _block_slice(self, goal: Goal, attempt: Attempt) -> Slice | None:
        """Conditions that keep to the goal's row but for the cell under test, and the rows that can match there."""
        if goal.callee is not None or not isinstance(row := goal.site, Row):
            return None
        column = self._columns.get(goal.target) if isinstance(goal.target, e.Expression) else None
        box = list(self._outline.boxes[self._index[row]])
        if column is not None and column in self._outline.columns:
            axis = self._outline.columns.index(column)
            box[axis] = self._outline.everything[axis]
            # The axis is cut only at the constants of the cells that the outline has kept.
            if self._outline.table.rows[self._index[row]].conditions[column] is not None:
                with suppress(NotPlain):
                    box[axis] = self._outline.axes[axis].pieces(attempt.when)
        region = tuple(box)
        rows = (
            other
            for other, its in zip(self._table.rows, self._outline.boxes, strict=True)
            if other is row or other is attempt.instead or all(overlap(region, its))
        )
        cells = [cell for index, cell in enumerate(row.conditions) if cell is not None and index != column]
        return Slice(tuple(rows), cells)
