"""Conditions that compare inputs with constants, as sets of cells: the bits of one integer, so that `&` intersects."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeAlias

from purecore.analysis.domains.listing import few_values
from purecore.model import types as t
from purecore.model.intervals.arithmetic import ALL
from purecore.model.intervals.cuts import Cuts
from purecore.model.intervals.sets import End
from purecore.model.logic import expressions as e
from purecore.model.types.ranges import line_of, numbers_of
from purecore.model.values import Value, identity, is_number

# Some cells of each input. It holds the points at which every input lies in one of its own.
Box: TypeAlias = int

_MOST_CONSTANTS = 4096
_MOST_LISTED = 64
_MOST_BOXES = 8


class _Axis:
    """One input's cells: each listed number and each gap about them, each other listed constant, and all the rest."""

    def __init__(self, constants: Sequence[Value]) -> None:
        self._cuts = Cuts((End(each) for each in constants if is_number(each)), ALL[0])
        others = dict.fromkeys(identity(each) for each in constants if not is_number(each))
        self._others: dict[Hashable, int] = {other: 1 << place for place, other in enumerate(others, self._cuts.size)}
        self._rest = 1 << self._cuts.size + len(others)
        self.whole = 2 * self._rest - 1

    def cell_of(self, value: Value) -> int:
        return (
            1 << self._cuts.piece_of(End(value)) if is_number(value) else self._others.get(identity(value), self._rest)
        )

    def where(self, operator: str, value: Value) -> int:
        """The cells in which the comparison holds for some value."""
        if is_number(value):
            return self._cuts.where(operator, End(value)) | (self.whole ^ self._cuts.all if operator == "!=" else 0)
        cell = self.cell_of(value)
        return (
            cell if operator == "==" else self.whole ^ cell if operator == "!=" and cell != self._rest else self.whole
        )

    def valid(self, type: t.Type) -> int:
        """The cells that may hold a value of the type."""
        if values := few_values(type, _MOST_LISTED):
            return sum(set(map(self.cell_of, values)))
        if not isinstance(type := t.resolved(type), t.IntType | t.DecimalType) or type.loose:
            return self.whole
        line, cells = line_of(type), self._cuts.meeting(numbers_of(type))
        return cells if line.dense else cells & self._cuts.with_multiples(line.step)


class Cells:
    """The cells are cut at the constants in `conditions`. Boxes may hold more than a condition allows, never less."""

    def __init__(self, inputs: Sequence[t.Field], conditions: Iterable[e.Expression]) -> None:
        constants: dict[str, list[Value]] = {each.name: [] for each in inputs}
        seen = dict.fromkeys(conditions)
        queue = list(seen)
        for node in queue:
            if isinstance(node, e.And | e.Or | e.Not):
                queue += (part for part in e.children(node) if part not in seen)
                seen.update(dict.fromkeys(e.children(node)))
            elif (test := comparison_of(node)) and test[0] in constants:
                constants[test[0]] += test[2]
        self._axes: dict[str, tuple[_Axis, int]] = {}
        self._known: dict[tuple[e.Expression, bool], Sequence[Box]] = {}
        self.whole = self.valid = self._carries = 0
        for field in (each for each in inputs if constants[each.name]):
            axis, offset = _Axis(constants[field.name][:_MOST_CONSTANTS]), self._carries.bit_length()
            self._axes[field.name] = axis, offset
            self.whole |= axis.whole << offset
            self.valid |= axis.valid(t.read_type(field)) << offset
            self._carries |= axis.whole + 1 << offset

    def is_inhabited(self, box: Box) -> bool:
        # Adding all ones to an input's bits carries into the spare bit above them, unless they are all zero.
        return (box + self.whole) & self._carries == self._carries

    def of(self, conditions: Iterable[e.Expression], verdict: bool = True) -> Sequence[Box]:
        """Boxes that between them hold every point at which all the conditions have the verdict."""
        boxes = [self.whole]
        for condition in conditions:
            further = self._of(condition, verdict)
            boxes = self._few(box & other for box in boxes for other in further)
        return boxes

    def _of(self, node: e.Expression, verdict: bool) -> Sequence[Box]:
        if (node, verdict) not in self._known:
            self._known[node, verdict] = self._work_out(node, verdict)
        return self._known[node, verdict]

    def _work_out(self, node: e.Expression, verdict: bool) -> Sequence[Box]:
        if isinstance(node, e.Not):
            return self._of(node.operand, not verdict)
        if isinstance(node, e.And | e.Or):
            if isinstance(node, e.And) == verdict:
                return self.of(node.operands, verdict)
            return self._few(box for operand in node.operands for box in self._of(operand, verdict))
        if (test := comparison_of(node)) is None or test[0] not in self._axes:
            return [self.whole]
        name, operator, constants = test
        axis, offset = self._axes[name]
        cells = 0 if verdict else axis.whole
        for each in constants:
            cells = cells | axis.where(operator, each) if verdict else cells & axis.where(e.NEGATED[operator], each)
        return self._few([self.whole ^ (axis.whole ^ cells) << offset])

    def _few(self, boxes: Iterable[Box]) -> list[Box]:
        found = list(dict.fromkeys(filter(self.is_inhabited, boxes)))
        while len(found) > _MOST_BOXES:
            found.append(found.pop() | found.pop())
        return found


def comparison_of(node: e.Expression) -> tuple[str, str, Sequence[Value]] | None:
    """The name, the operator and the constants, if the node says that a name compares so with one of them."""
    match node:
        case e.Name():
            return node.name, "==", (True,)
        case e.Binary(operator="in", left=e.Name(name=name), right=e.Literal(value=list(members))):
            return name, "==", members
        case e.Binary(left=e.Name(name=name), right=e.Literal(value=value)) if node.operator in e.NEGATED:
            return name, node.operator, (value,)
        case e.Binary(left=e.Literal(value=value), right=e.Name(name=name)) if node.operator in e.NEGATED:
            return name, e.MIRRORED[node.operator], (value,)
    return None
