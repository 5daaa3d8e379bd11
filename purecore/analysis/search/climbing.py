"""A local search: turns the first test that fails by moving one input, and goes on to the next.

Most logic is linear piece by piece. So two runs give a slope, and the slope says where the test turns.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from math import ceil, floor, gcd, lcm
from typing import Any, NamedTuple, TypeAlias

from purecore.analysis.search.coordinates import Coordinate, coordinates
from purecore.analysis.search.obstacles import Blocker, Obstacle, blockers
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import OPERATORS, EvaluationError
from purecore.model.logic.substitution import names_read
from purecore.model.types.ranges import position
from purecore.model.types.validation import surely_fits, typed
from purecore.model.values import Temporal, Value, is_number, same
from purecore.model.values.paths import ABSENT, Content, put

Inputs: TypeAlias = Mapping[str, Value]

_MOST_BLOCKERS = 4
_MOST_SECANTS = 12
# Where one step changes nothing, as under a rounding, these are tried.
_STRIDES = (1, -1, 2**7, -(2**7), 2**17, -(2**17), 2**34, -(2**34), 2**52, -(2**52))
# A product is easiest to aim when one factor is one of these.
_SIMPLE_FACTORS = (1, 10)
_MOST_SHAKES = 6


def climb(
    fields: Sequence[t.Field],
    artifacts: Mapping[str, Artifact],
    look: Callable[[Inputs], Obstacle | None],
    start: Inputs,
    tries: int,
) -> Inputs | None:
    """Valid inputs near a valid `start` at which `look` sees no obstacle. It looks about `tries` times at most."""
    if (obstacle := look(start)) is None:
        return start
    search = _Search(fields, artifacts, look, start, obstacle, tries)
    while search.obstacle is not None:
        try:
            search.advance()
        except _Advanced:
            continue
        except _Spent:
            pass
        return None
    return search.values


class _Advanced(Exception):
    pass


class _Spent(Exception):
    pass


class _Reading(NamedTuple):
    """The inputs so many steps along a line, and the quantity under test there."""

    steps: int
    amount: Fraction
    values: Inputs
    obstacle: Obstacle


class _Search:
    def __init__(
        self,
        fields: Sequence[t.Field],
        artifacts: Mapping[str, Artifact],
        look: Callable[[Inputs], Obstacle | None],
        start: Inputs,
        obstacle: Obstacle,
        tries: int,
    ) -> None:
        self._fields, self._artifacts, self._look, self._tries = fields, artifacts, look, tries
        self._types = {field.name: field.type for field in fields}
        self.values, self._here = start, obstacle
        self.obstacle: Obstacle | None = obstacle

    def advance(self) -> None:
        """Raises `_Advanced` on coming nearer to the goal, and returns if no move does."""
        assert self.obstacle is not None
        self._here, self._blockers = self.obstacle, self._blockers_at(self.obstacle)[:_MOST_BLOCKERS]
        for blocker in self._blockers:
            self._copy_limit(blocker)
        for blocker in self._blockers:
            self._slide_each(blocker)
        for coordinate in self._bearing_on(*(each.test for each in self._blockers)):
            for other in coordinate.others:
                self._try(coordinate, other)
        for blocker in self._blockers[:1]:
            self._shake(blocker)

    def _blockers_at(self, obstacle: Obstacle) -> list[Blocker]:
        try:
            return blockers(obstacle, Interpreter(self._artifacts))
        except EvaluationError:
            return []

    def _bearing_on(self, *tests: e.Expression) -> Iterator[Coordinate]:
        sources = [self._here.scope.sources.get(name) for test in tests for name in names_read(test)]
        fields = self._fields
        if sources and None not in sources:
            wanted = frozenset().union(*filter(None, sources))
            fields = [each for each in fields if each.name in wanted]
        return coordinates(fields, self.values)

    def _try(self, coordinate: Coordinate, content: Content) -> tuple[Inputs, Obstacle] | None:
        """Moves there if that is nearer to the goal. Otherwise gives what is there, unless it is further."""
        if content is not ABSENT and coordinate.line is None and not surely_fits(coordinate.type, content):
            return None
        values = put(self.values, coordinate.path, content)
        name = str(coordinate.path[0])
        is_nested = len(coordinate.path) > 1 or self._types[name] is not coordinate.type
        if is_nested and name in values and not surely_fits(self._types[name], values[name]):
            return None
        if (tries := self._tries - 1) < 0:
            raise _Spent
        self._tries, there = tries, self._look(values)
        if there is None or there.rank > self._here.rank or self._has_progressed(there):
            self.values, self.obstacle = values, there
            raise _Advanced
        return (values, there) if there.rank == self._here.rank else None

    def _has_progressed(self, there: Obstacle) -> bool:
        if there.rank != self._here.rank or not self._blockers or there.condition is self._blockers[0].test:
            return False
        return any(each.progress > self._blockers[0].progress for each in self._blockers_at(there)[:1])

    def _value(self, node: e.Expression, obstacle: Obstacle) -> Value:
        try:
            return Interpreter(self._artifacts).evaluate(node, obstacle.names)
        except EvaluationError:
            return None

    def _copy_limit(self, blocker: Blocker) -> None:
        """Where one side is an input as it stands, the other side is the value that it needs."""
        test = blocker.test
        if not isinstance(test, e.Binary) or test.operator not in e.COMPARISONS:
            return
        operator = test.operator if blocker.wanted else e.NEGATED[test.operator]
        left, right = self._value(test.left, self._here), self._value(test.right, self._here)
        sides = (test.left, left, right, operator), (test.right, right, left, e.MIRRORED[operator])
        for side, value, limit, sign in sides:
            for each in self._bearing_on(side) if names_read(side) else ():
                if each.value is not value and not (isinstance(value, str) and same(each.value, value)):
                    continue
                if each.line is None and sign in ("==", "<=", ">="):
                    self._try(each, typed(each.type, limit))
                elif each.line is not None and (gap := _gap(limit, value)) is not None:
                    self._step(each, _first_where(sign, gap / Fraction(each.line.step)))

    def _step(self, coordinate: Coordinate, steps: int) -> tuple[Inputs, Obstacle] | None:
        value = coordinate.at(steps)
        return None if value is None or value == coordinate.value else self._try(coordinate, value)

    def _slide_each(self, blocker: Blocker, but: Coordinate | None = None) -> None:
        test = blocker.test
        if isinstance(test, e.Binary) and test.operator in e.COMPARISONS:
            operator = test.operator if blocker.wanted else e.NEGATED[test.operator]
            for each in self._bearing_on(test):
                if each.line is not None and (but is None or each.path != but.path):
                    self._slide(each._replace(value=_at(self.values, each)), test, operator)

    def _slide(self, coordinate: Coordinate, test: e.Binary, operator: str) -> None:
        if isinstance(left := test.left, e.Binary) and left.operator == "%":
            modulus, limit = self._value(left.right, self._here), self._value(test.right, self._here)
            if is_number(modulus) and modulus > 0 and is_number(limit):
                self._turn(coordinate, left.left, Fraction(modulus), operator, Fraction(limit))
                return
        self._secants(coordinate, lambda at: _gap(self._value(left, at), self._value(test.right, at)), operator)

    def _read(self, coordinate: Coordinate, steps: int, measure: Callable[[Obstacle], Any]) -> _Reading | None:
        there = self._step(coordinate, steps) if steps else (self.values, self._here)
        if there is None or (amount := measure(there[1])) is None:
            return None
        assert coordinate.line is not None
        # A move may have stopped at the end of the line.
        distance = _gap(_at(there[0], coordinate), coordinate.value) or 0
        return _Reading(round(distance / Fraction(coordinate.line.step)), amount, *there)

    def _slope(
        self, coordinate: Coordinate, measure: Callable[[Obstacle], Any], strides: Sequence[int]
    ) -> tuple[_Reading, _Reading] | None:
        if (first := self._read(coordinate, 0, measure)) is None:
            return None
        ended: set[bool] = set()
        for stride in strides:
            if (stride > 0) not in ended:
                second = self._read(coordinate, stride, measure)
                if second is not None and second.amount != first.amount and second.steps != first.steps:
                    return first, second
                if second is None or second.steps != stride:
                    ended.add(stride > 0)
        return None

    def _secants(self, coordinate: Coordinate, gap: Callable[[Obstacle], Any], operator: str) -> None:
        """Moves to where the gap, compared with zero, meets the operator. Failing that, as near as it gets."""
        if (pair := self._slope(coordinate, gap, _STRIDES)) is None:
            return
        first, second = sorted(pair, key=lambda each: -abs(each.amount))
        tried, setbacks = {first.steps, second.steps}, 0
        for _ in range(_MOST_SECANTS):
            slope = (second.amount - first.amount) / (second.steps - first.steps)
            root = second.steps - second.amount / slope
            steps = _first_where(operator if slope > 0 else e.MIRRORED[operator], root)
            # Past some point an earlier test fails, so the next try goes less far.
            steps = second.steps + (steps - second.steps) // 4**setbacks
            if steps in tried:
                break
            tried.add(steps)
            if (third := self._read(coordinate, steps, gap)) is None:
                if (setbacks := setbacks + 1) > 2:
                    break
            elif third.steps == second.steps:
                break
            elif third.amount == second.amount:
                second = third
            else:
                is_bracket = first.amount * second.amount < 0 < second.amount * third.amount
                first, second = (first if is_bracket else second), third
            if second.steps == first.steps or second.amount == first.amount:
                break
        if abs(second.amount) < abs(pair[0].amount):
            self.values, self._here = second.values, second.obstacle

    def _turn(
        self, coordinate: Coordinate, dividend: e.Expression, modulus: Fraction, operator: str, limit: Fraction
    ) -> None:
        """Moves to where the dividend leaves a remainder that meets the operator."""
        pair = self._slope(coordinate, lambda at: _gap(self._value(dividend, at), 0), _STRIDES[:4])
        if pair is not None:
            start, slope = pair[0].amount, (pair[1].amount - pair[0].amount) / pair[1].steps
            for steps in _turns(start, slope, modulus, operator, limit):
                value = coordinate.at(steps)
                if coordinate.line and _gap(value, coordinate.value) == steps * Fraction(coordinate.line.step):
                    self._try(coordinate, value)

    def _shake(self, blocker: Blocker) -> None:
        """No input turns the test alone, so one is moved a little and the others are tried again."""
        lines = [each for each in self._bearing_on(blocker.test) if each.line is not None]
        if len({each.path for each in lines}) < 2:
            return
        lines.sort(key=lambda each: (each.line and each.line.size) or 10**18)
        simple = ((each, typed(each.type, factor)) for each in lines[:1] for factor in _SIMPLE_FACTORS)
        nudged = ((each, each.at(steps)) for steps in (1, -1, 2) for each in lines)
        moves = [(each, value) for each, value in (*simple, *nudged) if surely_fits(each.type, value)]
        for coordinate, value in moves[:_MOST_SHAKES]:
            if (there := self._try(coordinate, value)) is not None:
                self.values, self._here = there
                self._slide_each(blocker, but=coordinate)


def _at(values: Any, coordinate: Coordinate) -> Any:
    for part in coordinate.path:
        values = values[part]
    return values


def _gap(left: Value, right: Value) -> Fraction | None:
    if is_number(left) and is_number(right):
        with suppress(ArithmeticError):
            return Fraction(OPERATORS["-"](left, right))  # type: ignore[arg-type]
    if isinstance(left, Temporal) and type(left) is type(right):
        return position(left) - position(right)
    return None


def _first_where(operator: str, limit: Fraction) -> int:
    """The whole number nearest to the limit that compares with it in this way, if one does."""
    if operator in (">", "!="):
        return floor(limit) + 1
    return {"<": ceil(limit) - 1, "<=": floor(limit), ">=": ceil(limit)}.get(operator, round(limit))


def _turns(start: Fraction, slope: Fraction, modulus: Fraction, operator: str, limit: Fraction) -> list[int]:
    """The fewest steps, each way, after which `start + steps * slope` leaves the nearest remainder that will do."""
    scale = lcm(start.denominator, slope.denominator, modulus.denominator)
    offset, stride, whole = (int(each * scale) for each in (start, slope, modulus))
    spacing = gcd(stride, whole)
    rest = offset % spacing + spacing * _first_where(operator, (limit * scale - offset % spacing) / spacing)
    if not 0 <= rest < whole or (operator == "==" and rest != limit * scale):
        return []
    period = whole // spacing
    steps = (rest - offset) // spacing * pow(stride // spacing, -1, period) % period
    return sorted((steps, steps - period), key=abs)
