"""A table's rows as boxes, and the search for a point in one box that lies outside others."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from operator import and_, or_
from typing import TypeAlias

import attrs

from purecore.analysis.solver.boxes.axes import Axis, NotPlain, axis_of, column_of
from purecore.analysis.solver.budget import BOX_STEPS
from purecore.model import bits
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import DecisionTable
from purecore.model.plan.coverage import Reason
from purecore.model.values import Value

# A set of pieces on each axis, and one piece on each.
Box: TypeAlias = tuple[int, ...]
Point: TypeAlias = tuple[int, ...]
# Given a point and the box in which it was picked, a box around the point that has nothing of use; None to accept it.
Judge: TypeAlias = Callable[[Point, Box], Box | None]


def overlap(first: Box, second: Box) -> Box:
    return tuple(map(and_, first, second))


def _nearest(pieces: int, wanted: int) -> int:
    above = pieces >> wanted
    if above & 1:
        return wanted
    up = wanted + (above & -above).bit_length() - 1
    down = (pieces & ((1 << wanted) - 1)).bit_length() - 1
    return up if above and (down < 0 or up - wanted <= wanted - down) else down


def search(box: Box, near: Point, judge: Judge, steps: int = BOX_STEPS) -> Point | Reason:
    """Taking whole boxes from each other would multiply them, so only the one that holds a refused point is split."""
    pending = [box] if all(box) else []
    for _ in range(steps):
        if not pending:
            return Reason.INFEASIBLE
        box = pending.pop()
        point = tuple(map(_nearest, box, near))
        if (useless := judge(point, box)) is None:
            return point
        rest = list(box)
        for axis, pieces in enumerate(useless):
            if outside := rest[axis] & ~pieces:
                pending.append((*rest[:axis], outside, *rest[axis + 1 :]))
                rest[axis] &= pieces
    return Reason.BOUND


class Space:
    """Sets of rows are the bits of an integer too. `columns` gives the table's column for each axis."""

    def __init__(self, table: DecisionTable, axes: Sequence[Axis], columns: Sequence[int]) -> None:
        self.table, self.axes, self.columns = table, axes, columns
        self.everything = tuple(axis.everything for axis in axes)
        self.all_rows = (1 << len(table.rows)) - 1
        self.boxes = [
            tuple(axis.pieces(row.conditions[column] or e.TRUE) for axis, column in zip(axes, columns, strict=True))
            for row in table.rows
        ]
        self._rows_at = [self._index(axis) for axis in range(len(axes))]

    def _index(self, axis: int) -> list[int]:
        """The rows that take each piece."""
        rows = [0] * (self.everything[axis].bit_length() + 1)
        for row, box in enumerate(self.boxes):
            for turn in bits.members(box[axis] ^ (box[axis] << 1)):
                rows[turn] |= 1 << row
        for piece in range(1, len(rows)):
            rows[piece] ^= rows[piece - 1]
        return rows

    def rows_at(self, point: Point) -> int:
        rows = self.all_rows
        for index, piece in zip(self._rows_at, point, strict=True):
            rows &= index[piece]
        return rows

    def point_of(self, inputs: Mapping[str, Value]) -> Point:
        return tuple(axis.piece_of(axis.column.read(inputs)) for axis in self.axes)

    def inputs_at(self, point: Point, near: Mapping[str, Value], near_point: Point) -> dict[str, Value]:
        inputs = dict(near)
        for axis, piece, kept in zip(self.axes, point, near_point, strict=True):
            if piece != kept:
                axis.put(piece, inputs)
        return inputs

    def outside(self, rows: int) -> Judge:
        def judge(point: Point, box: Box) -> Box | None:
            found = self.rows_at(point) & rows
            return self.boxes[next(bits.members(found))] if found else None

        return judge

    def meeting(self, row: int, among: int) -> Iterator[int]:
        """Those of some rows whose boxes meet this one's, in order."""
        box = self.boxes[row]
        if not all(box):
            return iter(())
        for (up_to, onward), pieces in zip(self._reaches, box, strict=True):
            among &= up_to[pieces.bit_length() - 1] & onward[bits.lowest(pieces)]
        return (other for other in bits.members(among) if all(overlap(box, self.boxes[other])))

    @cached_property
    def _reaches(self) -> list[tuple[list[int], list[int]]]:
        """For each axis and piece, the rows that take it or an earlier one, and those that take it or a later one."""
        return [(list(accumulate(rows, or_)), list(accumulate(rows[::-1], or_))[::-1]) for rows in self._rows_at]


def outline_of(table: DecisionTable) -> Space | None:
    """The table with `-` for each cell that is not plain. Rows that do not meet there cannot match together."""
    cells = [list(row.conditions) for row in table.rows]
    for index, heading in enumerate(table.columns):
        for row in cells:
            try:
                if (cell := row[index]) is not None:
                    axis_of(column_of(heading, table.parameters), [cell]).pieces(cell)
            except NotPlain:
                row[index] = None
    rows = (attrs.evolve(row, conditions=tuple(kept)) for row, kept in zip(table.rows, cells, strict=True))
    return space_of(attrs.evolve(table, rows=tuple(rows)))


def space_of(table: DecisionTable) -> Space | None:
    """None unless each column that is tested is an input of its own, and each cell compares it with constants."""
    axes: dict[tuple[str, ...], Axis] = {}
    columns = []
    try:
        for index, heading in enumerate(table.columns):
            if cells := [cell for row in table.rows if (cell := row.conditions[index]) is not None]:
                if (column := column_of(heading, table.parameters)).path in axes:
                    return None
                axes[column.path] = axis_of(column, cells)
                columns.append(index)
        return Space(table, list(axes.values()), columns)
    except NotPlain:
        return None
