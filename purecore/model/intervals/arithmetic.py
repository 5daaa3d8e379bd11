"""Arithmetic on sets of decimals. An operation may give more than the exact set, and never gives less."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from operator import mul
from typing import Any

from purecore.model.intervals.sets import INFINITY, End, Interval, Intervals, union

_MOST_INTERVALS = 64
_DOWN, _UP = (Context(prec=60, rounding=mode, traps=[]) for mode in (ROUND_FLOOR, ROUND_CEILING))


def between(low: Any, high: Any) -> Intervals:
    return ((End(Decimal(low)), End(Decimal(high))),)


ALL, NOT_NEGATIVE = between(-INFINITY, INFINITY), between(0, INFINITY)


def joined(intervals: Iterable[Interval]) -> Intervals:
    """Their union or, if that is in too many parts, all from its first value to its last."""
    merged = union(intervals)
    return merged if len(merged) <= _MOST_INTERVALS else ((merged[0][0], merged[-1][1]),)


def negated(numbers: Intervals) -> Intervals:
    return tuple(
        (End(high.copy_negate(), -below), End(low.copy_negate(), -above))
        for (low, above), (high, below) in reversed(numbers)
    )


def added(left: Intervals, right: Intervals) -> Intervals:
    return joined((End(_DOWN.add(a, c)), End(_UP.add(b, d))) for (a, _), (b, _) in left for (c, _), (d, _) in right)


def corners(first: Interval, second: Interval, multiply: Callable[[Any, Any], Any] = mul) -> list[Any]:
    """The products of their ends, between which every product lies. Nothing times an infinity is nothing."""
    return [multiply(a, b) if a and b else 0 for a in first for b in second]


def multiplied(left: Intervals, right: Intervals) -> Intervals:
    if not (left and right):
        return ()
    first, second = ((each[0][0].value, each[-1][1].value) for each in (left, right))
    return between(min(corners(first, second, _DOWN.multiply)), max(corners(first, second, _UP.multiply)))


def to_whole(numbers: Intervals) -> Intervals:
    """Wherever they may be rounded to, at no fewer than zero places."""
    return joined((End(_DOWN.to_integral_value(a)), End(_UP.to_integral_value(b))) for (a, _), (b, _) in numbers)


def is_not_negative(numbers: Intervals) -> bool:
    return not numbers or numbers[0][0].value >= 0
