"""Finds rows for what no rule matches, so that a table with default outputs stays one table.

The constants in a column cut its values into classes that every cell treats alike. A cell is then a set of classes,
and a row is a box, which can be taken away from another.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import groupby
from math import floor
from typing import Any, TypeAlias

from purecore.grammar.formatting.quoting import NOWHERE, literal, word
from purecore.grammar.nodes import logic
from purecore.grammar.nodes.expressions import Literal
from purecore.grammar.nodes.walk import walk
from purecore.importers.dmn.feel.kinds import BOUNDS, ORDERED, ORDERS, Kind, Slot
from purecore.importers.dmn.feel.temporal import SECONDS_IN_A_DAY

_MOST_BOXES = 400
_MOST_ROWS = 24
_NULL = -1
_SIMPLE = (*ORDERED, Kind.BOOLEAN)
_Box: TypeAlias = tuple[frozenset[int], ...]


def unmatched(columns: Sequence[Slot], rows: Sequence[Sequence[logic.Cell]]) -> list[list[logic.Cell]] | None:
    """Rows that match just what these do not, and never each other. `None` if too many, or a cell is no constant."""
    axes = []
    for slot, cells in zip(columns, zip(*rows, strict=True), strict=True):
        tests = [test for cell in cells if isinstance(cell, logic.ChoiceCell) for test in cell.tests]
        if not all(_is_constant(test, slot.type.kind) for test in tests):
            return None
        axes.append(_Axis(slot, [each.value for each in walk(tuple(tests)) if isinstance(each, Literal)]))
    left: list[_Box] = [tuple(axis.classes for axis in axes)]
    for row in rows:
        taken = tuple(axis.matched(cell) for axis, cell in zip(axes, row, strict=True))
        if len(left := [rest for box in left for rest in _without(box, taken)]) > _MOST_BOXES:
            return None
    for index in range(len(axes)):
        merged: dict[_Box, frozenset[int]] = {}
        for box in left:
            others = box[:index] + box[index + 1 :]
            merged[others] = merged.get(others, frozenset()) | box[index]
        left = [(*others[:index], classes, *others[index:]) for others, classes in merged.items()]
    return [list(map(_Axis.cell, axes, box)) for box in left] if len(left) <= _MOST_ROWS else None


def _is_constant(test: logic.CellTest, kind: Kind) -> bool:
    has_order = kind in ORDERED and kind is not Kind.STRING
    if isinstance(test, logic.Range):
        return has_order and isinstance(test.low, Literal) and isinstance(test.high, Literal)
    if isinstance(test, logic.Comparison):
        return isinstance(test.operand, Literal) and (has_order or test.operator.text == "!=") and kind in _SIMPLE
    return isinstance(test, Literal) and kind in _SIMPLE


def _without(box: _Box, taken: _Box) -> Iterator[_Box]:
    if not all(map(operator.and_, box, taken)):
        yield box
        return
    for index, (mine, theirs) in enumerate(zip(box, taken, strict=True)):
        if rest := mine - theirs:
            yield (*map(operator.and_, box[:index], taken), rest, *box[index + 1 :])


class _Axis:
    """The constant at index `i` is class `2i + 1`, and an even class lies between its neighbours.

    Strings have no order here, so class 0 stands for all that are not mentioned.
    """

    def __init__(self, slot: Slot, constants: list[Any]) -> None:
        type = slot.type
        listed = [False, True] if type.kind is Kind.BOOLEAN and not type.members else type.members
        bounds = {"min": 0, "below": SECONDS_IN_A_DAY} if type.kind is Kind.TIME else type.bounds
        self.points: list[Any] = sorted({*constants, *listed, *bounds.values()} - {None})
        self.place = {point: 2 * index + 1 for index, point in enumerate(self.points)}
        self.is_ordered = type.kind is not Kind.STRING and not listed
        classes = {self.place[each] for each in listed} or {0, *self.place.values()}
        if self.is_ordered:
            is_whole = type.whole or type.kind is Kind.MONTHS
            classes = {each for each in range(2 * len(self.points) + 1) if not self._is_empty(each, is_whole)}
        for key, bound in bounds.items():
            classes = {each for each in classes if ORDERS[BOUNDS[key]](each, self.place[bound])}
        self.classes = frozenset(classes | ({_NULL} if slot.nullable else set()))

    def _is_empty(self, number: int, is_whole: bool) -> bool:
        if number % 2:
            return is_whole and self.points[number // 2] % 1 != 0
        if number in (0, 2 * len(self.points)):
            return False
        low, high = self.points[number // 2 - 1], self.points[number // 2]
        if isinstance(low, date):
            return not isinstance(low, datetime) and (high - low).days == 1
        return is_whole and floor(low) + 1 >= high

    def matched(self, cell: logic.Cell) -> frozenset[int]:
        if not isinstance(cell, logic.ChoiceCell):
            return self.classes
        return frozenset(
            each for each in self.classes if cell.negated != any(self._holds(test, each) for test in cell.tests)
        )

    def _holds(self, test: Any, number: int) -> bool:
        def compares(symbol: str, constant: Literal) -> bool:
            place = self.place.get(constant.value, _NULL)
            return number != place if symbol == "!=" else number != _NULL and ORDERS[symbol](number, place)

        if isinstance(test, logic.Range):
            low, high = ">=" if test.includes_low else ">", "<=" if test.includes_high else "<"
            return compares(low, test.low) and compares(high, test.high)  # type: ignore[arg-type]
        if isinstance(test, logic.Comparison):
            return compares(test.operator.text, test.operand)  # type: ignore[arg-type]
        return not compares("!=", test)

    def cell(self, classes: frozenset[int]) -> logic.Cell:
        if classes == self.classes:
            return logic.AnyCell(NOWHERE)
        if classes == self.classes - {_NULL}:
            return logic.ChoiceCell((literal(None),), True, NOWHERE)
        if not self.is_ordered:
            named = sorted(self.classes - classes if 0 in classes else classes)
            return logic.ChoiceCell(tuple(map(self._constant, named)), 0 in classes, NOWHERE)
        runs = groupby(sorted(self.classes - {_NULL}), key=classes.__contains__)
        tests = [self._run(list(run)) for is_inside, run in runs if is_inside]
        return logic.ChoiceCell((*tests, *([literal(None)] if _NULL in classes else [])), False, NOWHERE)

    def _constant(self, number: int) -> Literal:
        return literal(None if number == _NULL else self.points[number // 2])

    def _run(self, run: list[int]) -> logic.CellTest:
        first, last = run[0], run[-1]
        if first == last and first % 2:
            return self._constant(first)
        if first == 0:
            return logic.Comparison(word("<=" if last % 2 else "<"), self._constant(last), NOWHERE)
        if last == 2 * len(self.points):
            return logic.Comparison(word(">=" if first % 2 else ">"), self._constant(first - 1), NOWHERE)
        return logic.Range(self._constant(first - 1), self._constant(last), first % 2 == 1, last % 2 == 1, NOWHERE)
