"""One column's values, cut into numbered pieces."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor
from typing import Any, NamedTuple, cast

from purecore.analysis.domains import typical
from purecore.analysis.mutation.measures import constant_of
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.intervals.cuts import Cuts
from purecore.model.intervals.sets import INFINITY, multiples
from purecore.model.logic import expressions as e
from purecore.model.logic.operators import OPERATORS
from purecore.model.plan.coverage import Reason
from purecore.model.types.ranges import extent_of, line_of, position, times
from purecore.model.types.validation import fits
from purecore.model.values import EXACT, Number, Value, identity, is_number

_TRIES_FOR_ANOTHER_STRING = 8


class NotPlain(Exception):
    """The table needs the solver."""


class Column(NamedTuple):
    """A parameter, or a field within records that are always there."""

    path: tuple[str, ...]
    field: t.Field

    def read(self, inputs: Mapping[str, Value]) -> Value:
        holder: Any = inputs
        for name in self.path[:-1]:
            holder = holder[name]
        value: Value = holder.get(self.path[-1])
        return value

    def holder_in(self, inputs: dict[str, Value]) -> dict[str, Value]:
        """The record that has the field. It is a copy, since other inputs may share the original."""
        holder: Any = inputs
        for name in self.path[:-1]:
            holder[name] = dict(holder[name])
            holder = holder[name]
        return cast(dict[str, Value], holder)


def column_of(node: e.Expression, parameters: Sequence[t.Field]) -> Column:
    if (path := e.path_of(node)) is None:
        raise NotPlain
    field = next(each for each in parameters if each.name == path[0])
    for name in path[1:]:
        record = t.resolved(field.type)
        if field.optional or not isinstance(record, t.RecordType) or (inner := record.field(name)) is None:
            raise NotPlain
        field = inner
    return Column(path, field)


class Axis:
    """The last piece is null, if the input may be null or absent. `roomy` has the pieces with more than one value."""

    def __init__(self, column: Column, size: int) -> None:
        self.column = column
        self._values = (1 << size) - 1
        self._null_piece = size
        self._null = 1 << size if t.is_nullable(t.read_type(column.field)) else 0
        self.everything = self.roomy = self._values | self._null
        self._comparisons: dict[tuple[str, type, Value], int] = {}

    def pieces(self, condition: e.Expression, known: Mapping[e.Expression, int] | None = None) -> int:
        """Where a condition holds, given the answers for some of its parts."""
        if known and condition in known:
            return known[condition]
        match condition:
            case e.Binary() if condition.operator in e.COMPARISONS and e.path_of(condition.left) == self.column.path:
                constant = constant_of(condition.right)
                if constant is not None and not isinstance(constant.value, list | dict):
                    return self._comparison(condition.operator, constant.value)
            case e.And():
                found = self.everything
                for operand in condition.operands:
                    found &= self.pieces(operand, known)
                return found
            case e.Or():
                found = 0
                for operand in condition.operands:
                    found |= self.pieces(operand, known)
                return found
            case e.Not():
                return self.everything ^ self.pieces(condition.operand, known)
            case e.Literal(value=bool(truth)):
                return self.everything if truth else 0
        raise NotPlain

    def _comparison(self, operator: str, constant: Value) -> int:
        key = operator, type(constant), constant
        if key not in self._comparisons:
            if operator == "!=":
                found = self.everything ^ self._comparison("==", constant)
            elif operator == "==":
                found = self._null if constant is None else self._compared(operator, constant)
            else:
                # A cell keeps null from an ordering with a test of its own. Without that test, null would slip through.
                found = self._compared(operator, constant) | self._null
            self._comparisons[key] = found
        return self._comparisons[key]

    def piece_of(self, value: Value) -> int:
        return self._null_piece if value is None else self._piece_of(value)

    def put(self, piece: int, inputs: dict[str, Value]) -> None:
        field, inputs = self.column.field, self.column.holder_in(inputs)
        if piece != self._null_piece:
            inputs[field.name] = self._value_in(piece)
        elif t.is_nullable(field.type):
            inputs[field.name] = None
        else:
            inputs.pop(field.name, None)

    def _compared(self, operator: str, constant: Value) -> int:
        raise NotImplementedError

    def _piece_of(self, value: Value) -> int:
        raise NotImplementedError

    def _value_in(self, piece: int) -> Value:
        raise NotImplementedError


class _Listed(Axis):
    """Each member is a piece. For strings, the last stands for all that no cell names."""

    def __init__(self, column: Column, members: Sequence[Value], *, ordered: bool = True) -> None:
        super().__init__(column, len(members))
        self._members, self._ordered = members, ordered
        self._places = {identity(member): place for place, member in enumerate(members)}

    def _compared(self, operator: str, constant: Value) -> int:
        if operator == "==":
            return 1 << self._places[key] if (key := identity(constant)) in self._places else 0
        if not (self._ordered and all(map(is_number, (constant, *self._members)))):
            raise NotPlain
        return sum(1 << place for place, member in enumerate(self._members) if OPERATORS[operator](member, constant))

    def _piece_of(self, value: Value) -> int:
        return self._places.get(identity(value), len(self._members) - 1)

    def _value_in(self, piece: int) -> Value:
        return self._members[piece]


class _Line(Axis):
    """Values are counted in units. Each constant is a piece, and so is the value one step to either side of it."""

    def __init__(self, column: Column, type: t.IntType | t.DecimalType | t.DateType, constants: Sequence[Any]) -> None:
        line = line_of(type)
        self._type = type
        if not all(isinstance(each, date) if self._is_dates else is_number(each) for each in constants):
            raise NotPlain
        self._unit: Number = line.step
        if isinstance(type, t.DecimalType) and line.dense:
            # With one digit more than anything written, there is a value between any two that matter.
            written = (*constants, line.step, type.min, type.max, type.above, type.below)
            digits = min(int(Decimal(each).as_tuple().exponent) for each in written if each is not None)
            self._unit = Decimal(1).scaleb(digits - 1, EXACT)
        self._scale = 1 / Fraction(self._unit)
        step = int(self._count(line.step))
        points = {
            whole(self._count(each)) + offset
            for each in constants
            for whole in (floor, ceil)
            for offset in (-step, 0, step)
        }
        self._cuts = Cuts(points, multiples(*extent_of(type), self._unit))
        super().__init__(column, self._cuts.size)
        ends = map(self._cuts.ends, range(self._cuts.size))
        self.roomy = sum(1 << piece for piece, (first, last) in enumerate(ends) if first != last)

    @property
    def _is_dates(self) -> bool:
        return isinstance(self._type, t.DateType)

    def _count(self, value: Any) -> Fraction | int:
        return value if type(value) is int and self._unit == 1 else position(value) * self._scale

    def _compared(self, operator: str, constant: Value) -> int:
        count = self._count(constant)
        if operator == "==" and count % 1:
            return 0
        return self._cuts.where(operator, ceil(count) if operator in ("<", ">=") else floor(count))

    def _piece_of(self, value: Value) -> int:
        count = self._count(value)
        # A value finer than the unit must not be rounded onto a constant, and each of those is ten units or a multiple.
        return self._cuts.piece_of(ceil(count) if floor(count) % 10 == 0 else count)

    def _value_in(self, piece: int) -> Value:
        low, high = self._cuts.ends(piece)
        if self._is_dates:
            return date.fromordinal(high if piece == 0 else low)
        value = times(self._unit, _roundest(low, high))
        if isinstance(self._type, t.IntType):
            return value
        return Decimal(int(value)) if value == int(value) else EXACT.normalize(value)


def _roundest(low: int, high: int) -> int:
    """The whole number in a range that ends in the most zeros, without straying far into an endless one."""
    if low == -INFINITY:
        return 0 if high == INFINITY else -_roundest(-high, INFINITY)
    if high == INFINITY:
        high = low + max(abs(low), 10)
    if low <= 0 <= high:
        return 0
    power = 1
    while -(-low // (power * 10)) * power * 10 <= high:
        power *= 10
    return -(-low // power) * power


def _is_narrowed(declared: t.Type) -> bool:
    """Whether the values to be used are not just those of its alternatives."""
    declared = t.resolved(declared)
    if isinstance(declared, t.UnionType) and (declared.is_guarded or any(map(_is_narrowed, declared.branches))):
        return True
    return declared.untested or declared.loose


def axis_of(column: Column, cells: Iterable[e.Expression]) -> Axis:
    comparisons = (node for cell in cells for node in e.walk(cell) if isinstance(node, e.Binary))
    literals = (constant_of(node.right) for node in comparisons if node.operator in e.COMPARISONS)
    constants = list(
        {identity(each.value): each.value for each in literals if each and each.value is not None}.values()
    )
    if _is_narrowed(column.field.type):
        raise NotPlain
    match t.alternatives(t.without_null(column.field.type)):
        case (t.IntType() | t.DecimalType() | t.DateType() as ordered,):
            return _Line(column, ordered, constants)
        case (t.BoolType(),):
            return _Listed(column, (False, True))
        case (t.EnumType() as enum,) if None not in enum.members:
            return _Listed(column, enum.members)
        case (t.StringType() as text,):
            for attempt in range(_TRIES_FOR_ANOTHER_STRING):
                other = typical(text, Key(attempt), column.field.name)
                if not isinstance(other, Reason) and other not in constants:
                    return _Listed(column, (*(each for each in constants if fits(text, each)), other), ordered=False)
    raise NotPlain
