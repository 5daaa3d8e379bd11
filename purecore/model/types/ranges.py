"""The range of an ordered type: its least and greatest valid values, and one step beyond each."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from purecore.model import types as t
from purecore.model.intervals.sets import INFINITY, End, Interval, Intervals, is_infinite, multiples
from purecore.model.values import EXACT, Number, Temporal

Ordered: TypeAlias = Number | Temporal

_LEAST_NORMAL_FLOAT = Fraction(1, 2**126)


class Line(NamedTuple):
    """The values of an ordered type. An edge is None where the type has no bound, or the calendar ends.

    `step` counts days for a date and seconds for an instant. `dense` says that there are values between steps.
    """

    step: Number
    least: Ordered | None = None
    greatest: Ordered | None = None
    below: Ordered | None = None
    above: Ordered | None = None
    dense: bool = False
    is_empty: bool = False

    def move(self, value: Ordered, steps: int) -> Ordered | None:
        return moved(value, times(self.step, steps))

    def clamped(self, value: Any) -> Any:
        if self.least is not None and value < self.least:
            return self.least
        return self.greatest if self.greatest is not None and value > self.greatest else value

    @property
    def size(self) -> int | None:
        """How many values lie a whole number of steps from the least, if they end."""
        if self.is_empty:
            return 0
        if self.least is None or self.greatest is None:
            return None
        return (position(self.greatest) - position(self.least)) // Fraction(self.step) + 1


def times(step: Number, count: int) -> Number:
    return step * count if isinstance(step, int) else EXACT.multiply(step, count)


def moved(value: Ordered, distance: Number) -> Ordered | None:
    """A number so much greater, or another value so many of its type's units later. None is past the calendar's end."""
    if isinstance(value, Temporal):
        try:
            return value + t.TEMPORAL[type(value)].unit * int(distance)
        except OverflowError:
            return None
    return value + distance if isinstance(value, int) and isinstance(distance, int) else EXACT.add(value, distance)


def position(value: Ordered) -> Fraction:
    """Where a value lies, in the units that `moved` takes."""
    return t.TEMPORAL[type(value)].position(value) if isinstance(value, Temporal) else Fraction(value)


def steps_within(origin: Ordered, step: Number, low: Ordered | None, high: Ordered | None, side: int = 0) -> Interval:
    """The first and last count of steps from the origin that lies between two values; with a `side` of 1, strictly."""

    def end(value: Any, outwards: int) -> End:
        if value is None:
            return End(outwards * INFINITY)
        # Numbers are nearly always counted from zero, and fractions are slow.
        return End(
            position(value) - position(origin) if origin or isinstance(value, Temporal) else value, -outwards * side
        )

    return multiples(end(low, -1), end(high, 1), step)


def limits_of(type: t.OrderedType) -> tuple[End, End]:
    """The tightest of a type's bounds, on no grid. A number's are as they were written, and another's are positions."""
    low, high = (position(end) if isinstance(end, Temporal) else end for end in (type.min, type.max))
    least, greatest = End(-INFINITY if low is None else low), End(INFINITY if high is None else high)
    if isinstance(type, t.DecimalType):
        least = least if type.above is None else max(least, End(type.above, 1))
        greatest = greatest if type.below is None else min(greatest, End(type.below, -1))
    return least, greatest


def extent_of(type: t.OrderedType) -> tuple[End, End]:
    """Its limits, cut to where the calendar ends."""
    low, high = limits_of(type)
    if isinstance(type, t.TemporalType):
        return max(low, End(type.limits[0])), min(high, End(type.limits[1]))
    return low, high


def numbers_of(type: t.IntType | t.DecimalType) -> Intervals:
    """A set of decimals that holds every value of the type."""
    low, high = (End(Decimal(value), side) for value, side in limits_of(type))
    return ((low, high),) if low <= high else ()


@lru_cache(maxsize=4096)
def line_of(type: t.OrderedType) -> Line:
    if not isinstance(type, t.IntType | t.DecimalType):
        return _between(1, type.min, type.max, dense=isinstance(type, t.TemporalType) and type.dense)
    if (step := (type.step or 1) if isinstance(type, t.IntType) else type.grid) is None:
        return _without_grid(*limits_of(type))
    least, greatest = (
        None if is_infinite(count) else times(step, count) for count in multiples(*limits_of(type), step)
    )
    return _between(step, least, greatest)


def edges_of(type: t.OrderedType) -> Line:
    """The edges to test. In a binary `format`, a value that would round onto a bound is moved clear of it."""
    line = line_of(type)
    if not isinstance(type, t.DecimalType) or type.format is None or line.is_empty:
        return line
    bits = t.BINARY_FORMATS[type.format]
    low, high = limits_of(type)
    least, below = _kept_apart(line.least, line.below, low.value, line.step, bits)
    greatest, above = _kept_apart(line.greatest, line.above, high.value, line.step, bits)
    if least is not None and greatest is not None and position(least) > position(greatest):
        least, greatest = line.least, line.greatest
    return line._replace(least=least, greatest=greatest, below=below, above=above)


def _kept_apart(inside: Any, outside: Any, limit: Number, step: Number, bits: int) -> tuple[Any, Any]:
    if is_infinite(limit):
        return inside, outside
    # Two numbers this far apart round to different binary ones.
    gap = max(abs(Fraction(limit)) / 2 ** (bits - 2), _LEAST_NORMAL_FLOAT)

    def clear(value: Number) -> Ordered | None:
        distance = Fraction(value) - Fraction(limit)
        if not 0 < abs(distance) < gap:
            return value
        steps = 10
        while (steps - 1) * Fraction(step) < gap:
            steps *= 10
        return moved(value, times(step, steps - 1 if distance > 0 else 1 - steps))

    return clear(inside), clear(outside)


def _between(step: Number, least: Any, greatest: Any, *, dense: bool = False) -> Line:
    below = None if least is None else moved(least, times(step, -1))
    above = None if greatest is None else moved(greatest, step)
    is_empty = least is not None and greatest is not None and least > greatest
    return Line(step, least, greatest, below, above, dense, is_empty)


def _without_grid(low: End, high: End) -> Line:
    start, end = (None if is_infinite(each.value) else each.value for each in (low, high))
    step = t.FINEST_STEP
    if start is not None and end is not None and start < end and (low.side or high.side):
        # A range narrower than the usual step still has values.
        step = min(step, Decimal(1).scaleb(EXACT.subtract(end, start).adjusted() - 1, EXACT))
    least = None if start is None else EXACT.add(start, step) if low.side else Decimal(start)
    greatest = None if end is None else EXACT.subtract(end, step) if high.side else Decimal(end)
    return _between(step, least, greatest, dense=True)
