"""What sort of value an expression has, and how far apart its values lie."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import ROUND_CEILING, Context, Decimal
from enum import Enum, auto
from fractions import Fraction
from functools import reduce
from math import gcd, lcm
from typing import NamedTuple

from purecore.analysis.edges import line_of
from purecore.model import expressions as e
from purecore.model import types as t
from purecore.model.artifacts import Artifact
from purecore.model.evaluator import Evaluator
from purecore.model.operators import Fault
from purecore.model.values import Number, Value, is_number

_ROUNDING_UP = Context(prec=28, rounding=ROUND_CEILING)
_PREDICATES = ("any", "all", "contains", "starts_with", "ends_with", "matches")
_RESULTS: Mapping[str, t.Type] = {
    **dict.fromkeys(_PREDICATES, t.BOOL),
    **dict.fromkeys(("len", "count", "floor", "ceil", "days_between", "weekday", "day", "month", "year"), t.INT),
    **dict.fromkeys(("abs", "sum", "round"), t.DECIMAL),
    **dict.fromkeys(("date", "add_days"), t.DATE),
    "datetime": t.DATETIME,
}


class Sort(Enum):
    NUMBER = auto()
    DATE = auto()
    INSTANT = auto()
    STRING = auto()
    BOOL = auto()
    OTHER = auto()


_SORTS: Mapping[type, Sort] = {
    **dict.fromkeys((t.IntType, t.DecimalType, int, Decimal), Sort.NUMBER),
    **dict.fromkeys((t.DateType, date), Sort.DATE),
    **dict.fromkeys((t.DateTimeType, datetime), Sort.INSTANT),
    **dict.fromkeys((t.StringType, str), Sort.STRING),
    **dict.fromkeys((t.BoolType, bool), Sort.BOOL),
}


def sort_of(declared: t.Type) -> Sort:
    """The one sort of all of a type's values but null."""
    sorts: set[Sort] = set()
    for branch in t.alternatives(t.without_null(declared)):
        examples = branch.members if isinstance(branch, t.EnumType) else (branch,)
        sorts.update(_SORTS.get(type(example), Sort.OTHER) for example in examples)
    return sorts.pop() if len(sorts) == 1 else Sort.OTHER


def members_of(declared: t.Type) -> tuple[Value, ...]:
    enums = (branch for branch in t.alternatives(declared) if isinstance(branch, t.EnumType))
    return tuple(member for enum in enums for member in enum.members if member is not None)


def field_type(declared: t.Type, name: str) -> t.Type:
    found = []
    for branch in t.alternatives(t.without_null(declared)):
        if isinstance(branch, t.RecordType):
            found.append(t.NULL if (field := branch.field(name)) is None else t.read_type(field))
        else:
            found.append(t.or_null(t.item_type(branch)))
    return t.either(found)


def constant_of(expression: e.Expression) -> e.Literal | None:
    """The value of an expression that reads nothing, such as `-5` or `date("2024-01-31")`."""
    if isinstance(expression, e.Literal):
        return expression
    if any(isinstance(node, e.Name | e.ArtifactCall) for node in e.walk(expression)):
        return None
    try:
        return e.Literal(Evaluator().evaluate(expression, {}))
    except Fault:
        return None


def as_number(amount: Fraction) -> Number:
    """The nearest number that is no less."""
    return amount.numerator if amount.denominator == 1 else _ROUNDING_UP.divide(amount.numerator, amount.denominator)


def _common(*amounts: Fraction) -> Fraction:
    return Fraction(gcd(*(each.numerator for each in amounts)), lcm(*(each.denominator for each in amounts)))


class Grid(NamedTuple):
    """The numbers `offset + k * stride` for whole `k`. A constant has no stride."""

    stride: Fraction
    offset: Fraction = Fraction()

    def plus(self, other: Grid) -> Grid:
        return Grid(_common(self.stride, other.stride), self.offset + other.offset)

    def times(self, other: Grid) -> Grid:
        products = self.stride * other.stride, self.stride * other.offset, self.offset * other.stride
        return Grid(_common(*products), self.offset * other.offset)

    def joined(self, other: Grid) -> Grid:
        return Grid(_common(self.stride, other.stride, self.offset - other.offset), self.offset)

    @property
    def unit(self) -> Fraction:
        """Every number on the grid is a multiple of this."""
        return _common(self.stride, self.offset)


_MINUS_ONE = Grid(Fraction(), Fraction(-1))


def _joined(grids: Iterable[Grid | None]) -> Grid | None:
    every = list(grids)
    known = [grid for grid in every if grid is not None]
    return reduce(Grid.joined, known) if known and len(known) == len(every) else None


def grid_of_type(declared: t.Type) -> Grid | None:
    grids: list[Grid | None] = []
    for branch in t.alternatives(t.without_null(declared)):
        if isinstance(branch, t.IntType | t.DecimalType):
            line = line_of(branch)
            grids.append(None if line.dense else Grid(Fraction(line.step)))
        elif isinstance(branch, t.EnumType):
            grids += (Grid(Fraction(), Fraction(each)) if is_number(each) else None for each in branch.members)
        else:
            grids.append(None)
    return _joined(grids)


class Measures:
    """Answers for the expressions under some names. Bounds are not followed through arithmetic."""

    def __init__(self, names: Mapping[str, t.Type], artifacts: Mapping[str, Artifact]) -> None:
        self._artifacts = artifacts
        self._names = dict(names)
        self._name_grids: dict[str, Grid | None] = {}
        self._types: dict[e.Expression, t.Type] = {}
        self._grids: dict[e.Expression, Grid | None] = {}
        self._sorts: dict[e.Expression, Sort] = {}

    def let(self, name: str, value: e.Expression) -> None:
        self._names[name], self._name_grids[name] = self.type(value), self.grid(value)

    def within(self, node: e.Aggregate) -> Measures:
        inner = Measures({**self._names, node.variable: t.item_type(self.type(node.source))}, self._artifacts)
        inner._name_grids = self._name_grids
        return inner

    def is_input(self, node: e.Expression) -> bool:
        """Whether it is a name that no `let` gives, or a field of one."""
        while isinstance(node, e.Member):
            node = node.target
        return isinstance(node, e.Name) and node.name not in self._name_grids

    def sort(self, node: e.Expression) -> Sort:
        if isinstance(node, e.Literal):
            return _SORTS.get(type(node.value), Sort.OTHER)
        if node not in self._sorts:
            self._sorts[node] = sort_of(self.type(node))
        return self._sorts[node]

    def type(self, node: e.Expression) -> t.Type:
        if node not in self._types:
            self._types[node] = self._type(node)
        return self._types[node]

    def grid(self, node: e.Expression) -> Grid | None:
        """None if the values are not numbers, or may have any number of digits."""
        if node not in self._grids:
            self._grids[node] = self._grid(node)
        return self._grids[node]

    def gap(self, left: e.Expression, right: e.Expression) -> Grid | None:
        """The grid of `left - right`."""
        first, second = self.grid(left), self.grid(right)
        return first and second and first.plus(Grid(second.stride, -second.offset))

    def _type(self, node: e.Expression) -> t.Type:
        match node:
            case e.Literal():
                return t.ANY if isinstance(node.value, list | dict) else t.EnumType((node.value,))
            case e.Name():
                return self._names.get(node.name, t.ANY)
            case e.Member():
                return field_type(self.type(node.target), node.name)
            case e.Index():
                item = t.item_type(self.type(node.target))
                return t.or_null(item) if self.sort(node.index) is Sort.STRING else item
            case e.ListOf():
                return t.ListType(t.either(map(self.type, node.items)) if node.items else t.ANY)
            case e.RecordOf():
                return t.RecordType(tuple(t.Field(name, self.type(value)) for name, value in node.fields.items()))
            case e.Conditional():
                return t.either(t.alternatives(self.type(node.then)) + t.alternatives(self.type(node.otherwise)))
            case e.ArtifactCall():
                return self._artifacts[node.artifact].result_type
            case e.Call(function="min" | "max", arguments=(items,)):
                return t.item_type(self.type(items))
            case e.Call(function="min" | "max"):
                return t.either(each for argument in node.arguments for each in t.alternatives(self.type(argument)))
            case e.Call() | e.Aggregate():
                return _RESULTS.get(node.function, t.ANY)
            case e.Binary(operator="+"):
                sorts = self.sort(node.left), self.sort(node.right)
                return t.STRING if Sort.STRING in sorts else t.DECIMAL if Sort.NUMBER in sorts else t.ANY
            case e.Negate() | e.Binary(operator="-" | "*" | "/" | "%"):
                return t.DECIMAL
        return t.BOOL

    def _grid(self, node: e.Expression) -> Grid | None:
        match node:
            case e.Literal():
                return Grid(Fraction(), Fraction(node.value)) if is_number(node.value) else None
            case e.Name() if node.name in self._name_grids:
                return self._name_grids[node.name]
            case e.Negate():
                return (operand := self.grid(node.operand)) and operand.times(_MINUS_ONE)
            case e.Binary():
                return self._arithmetic_grid(node)
            case e.Conditional():
                return _joined((self.grid(node.then), self.grid(node.otherwise)))
            case e.Call(function="min" | "max") if len(node.arguments) > 1:
                return _joined(map(self.grid, node.arguments))
            case e.Call(function="round"):
                unit = rounding_unit(node)
                return None if unit is None else Grid(unit)
            case e.Call(function="abs"):
                return _multiples(self.grid(node.arguments[0]))
            case e.Call(function="sum"):
                return _multiples(grid_of_type(t.item_type(self.type(node.arguments[0]))))
            case e.Aggregate(function="sum"):
                return _multiples(self.within(node).grid(node.element))
        return grid_of_type(self.type(node))

    def _arithmetic_grid(self, node: e.Binary) -> Grid | None:
        left, right = self.grid(node.left), self.grid(node.right)
        if left is None or right is None:
            return None
        match node.operator:
            case "+":
                return left.plus(right)
            case "-":
                return self.gap(node.left, node.right)
            case "*":
                return _coarse(left.times(right))
            case "/" if right.offset and not right.stride:
                return _coarse(left.times(Grid(Fraction(), 1 / right.offset)))
            case "%":
                return left.plus(Grid(right.unit))
        return None


def _multiples(grid: Grid | None) -> Grid | None:
    return grid and Grid(grid.unit)


def _coarse(grid: Grid) -> Grid | None:
    """Repeated squaring would otherwise give fractions that fill the memory."""
    return grid if all(max(abs(each.numerator), each.denominator) < 10**60 for each in grid) else None


def rounding_unit(call: e.Call) -> Fraction | None:
    """What `round`, `floor` or `ceil` rounds to, if that is constant."""
    if len(call.arguments) == 1:
        return Fraction(1)
    places = constant_of(call.arguments[1])
    if places is None or not is_number(places.value) or not -50 <= places.value <= 50:
        return None
    return Fraction(10) ** -int(places.value)
