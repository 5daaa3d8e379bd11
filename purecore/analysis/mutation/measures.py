"""What sort of value an expression has, and how far apart its values lie."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from functools import lru_cache, reduce
from math import gcd, lcm
from typing import NamedTuple

from purecore.model import types as t
from purecore.model.intervals.arithmetic import between, is_not_negative
from purecore.model.intervals.sets import Intervals
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e
from purecore.model.logic.evaluator import Evaluator
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.ranges import range_of
from purecore.model.types.base import Shape
from purecore.model.types.ranges import line_of, numbers_of
from purecore.model.values import Number, Value, is_number

_DEEPEST_CALL = 3
_ROUNDING_UP = Context(prec=28, rounding=ROUND_CEILING)


def sort_of(node: e.Expression) -> Shape:
    """The one scalar shape of all its values but null, or else `ANY`. All numbers count as decimals."""
    return _sort(t.UNBOUNDED.get(t.shape_of(node.value), t.ANY) if isinstance(node, e.Literal) else node.type)


@lru_cache(maxsize=1024)
def _sort(type: t.Type) -> Shape:
    sorts = {Shape.DECIMAL if each is Shape.INT else each for each in t.shapes(type)} - {Shape.NULL}
    return sorts.pop() if len(sorts) == 1 and sorts <= t.UNBOUNDED.keys() else Shape.ANY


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
    if isinstance(expression, e.Name) or any(isinstance(node, e.Name | e.ArtifactCall) for node in e.walk(expression)):
        return None
    try:
        return e.Literal(Evaluator().evaluate(expression, {}))
    except EvaluationError:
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


def joined(grids: Iterable[Grid | None]) -> Grid | None:
    every = list(grids)
    known = [grid for grid in every if grid is not None]
    return reduce(Grid.joined, known) if known and len(known) == len(every) else None


@lru_cache(maxsize=1024)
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
    return joined(grids)


class Measures:
    """The grids and signs of the expressions under some `let`s.

    `given` has the grids of what a block's callers pass to it.
    """

    def __init__(self, artifacts: Mapping[str, a.Artifact], given: Mapping[str, Grid | None] | None = None) -> None:
        self._artifacts, self._given = artifacts, given or {}
        self._lets: dict[str, e.Expression] = {}
        self._grids: dict[e.Expression, Grid | None] = {}
        self._ranges: dict[e.Expression, Intervals] = {}
        self._depth = 0

    def let(self, name: str, value: e.Expression) -> None:
        # Each is worked out now, so that a long chain of them needs no deep recursion.
        self.grid(value)
        self._range(value)
        self._lets[name] = value

    def may_be_negative(self, node: e.Expression) -> bool:
        return not is_not_negative(self._range(node))

    def _range(self, node: e.Expression) -> Intervals:
        if node not in self._ranges:
            match node:
                case e.Literal(value):
                    found = between(value, value) if is_number(value) else ()
                case e.Name() if node.name in self._lets:
                    found = self._range(self._lets[node.name])
                case e.Name() | e.Member() if isinstance(type := t.resolved(node.type), t.IntType | t.DecimalType):
                    found = numbers_of(type)
                case _:
                    found = range_of(node, [self._range(part) for part in e.children(node)])
            self._ranges[node] = found
        return self._ranges[node]

    def is_input(self, node: e.Expression) -> bool:
        """Whether it is a name that no `let` gives, or a field of one."""
        while isinstance(node, e.Member):
            node = node.target
        return isinstance(node, e.Name) and node.name not in self._lets

    def grid(self, node: e.Expression) -> Grid | None:
        """None if the values are not numbers, or may have any number of digits."""
        if node not in self._grids:
            self._grids[node] = self._grid(node)
        return self._grids[node]

    def gap(self, left: e.Expression, right: e.Expression) -> Grid | None:
        """The grid of `left - right`."""
        first, second = self.grid(left), self.grid(right)
        return first and second and first.plus(Grid(second.stride, -second.offset))

    def _grid(self, node: e.Expression) -> Grid | None:
        match node:
            case e.Literal():
                return Grid(Fraction(), Fraction(node.value)) if is_number(node.value) else None
            case e.Name() if node.name in self._lets:
                return self.grid(self._lets[node.name])
            case e.Name():
                return grid_of_type(node.type) or self._given.get(node.name)
            case e.ArtifactCall():
                return self._output_grid(node, a.RESULT) or grid_of_type(node.type)
            case e.Member(target=e.ArtifactCall() as call):
                return self._output_grid(call, node.name) or grid_of_type(node.type)
            case e.Negate():
                return (operand := self.grid(node.operand)) and operand.times(_MINUS_ONE)
            case e.Binary():
                return self._arithmetic_grid(node)
            case e.Conditional():
                return joined((self.grid(node.then), self.grid(node.otherwise)))
            case e.Call(function="min" | "max") if len(node.arguments) > 1:
                return joined(map(self.grid, node.arguments))
            case e.Call(function="min" | "max"):
                return grid_of_type(t.item_type(node.arguments[0].type))
            case e.Call(function="round"):
                unit = rounding_unit(node)
                return None if unit is None else Grid(unit)
            case e.Call(function="abs"):
                return _multiples(self.grid(node.arguments[0]))
            case e.Call(function="sum"):
                return _multiples(grid_of_type(t.item_type(node.arguments[0].type)))
            case e.Aggregate(function="sum"):
                return _multiples(self.grid(node.element))
        return grid_of_type(node.type)

    def _output_grid(self, call: e.ArtifactCall, name: str) -> Grid | None:
        callee = self._artifacts[call.artifact]
        if not (values := _values_of(callee, name)) or self._depth >= _DEEPEST_CALL:
            return None
        inner = Measures(self._artifacts, {each: self.grid(argument) for each, argument in call.arguments.items()})
        inner._depth = self._depth + 1
        for each in callee.assignments if isinstance(callee, a.Formula) else ():
            inner.let(each.name, each.value)
        return joined(map(inner.grid, values))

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


def _values_of(block: a.Artifact, output: str) -> list[e.Expression]:
    """The expressions that may give an output as they stand."""
    if isinstance(block, a.Formula):
        return [each.value for each in block.assignments if each.name == output]
    if isinstance(block, a.DecisionTable) and block.hit in (a.HitPolicy.FIRST, a.HitPolicy.UNIQUE):
        return [row.outputs[output] for row in block.rows if output in row.outputs]
    branches = block.every_branch() if isinstance(block, a.DecisionTree) else ()
    return [each.outputs[output] for each in branches if output in each.outputs]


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
