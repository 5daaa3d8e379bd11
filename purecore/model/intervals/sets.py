"""Sets of ordered values, as sorted inclusive intervals that neither touch nor overlap.

The ends of one set are either whole numbers and infinities, or all `End`s. For both, `end + 1` is what comes next.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterable
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

INFINITY: Any = math.inf
Interval: TypeAlias = tuple[Any, Any]
Intervals: TypeAlias = tuple[Interval, ...]

_LOW = itemgetter(0)


class End(NamedTuple):
    """A place among values with no next one, such as decimals: at a value, just above it (1) or just below (-1)."""

    value: Any
    side: int = 0

    def __add__(self, steps: int) -> End:  # type: ignore[override]
        return End(self.value, self.side + steps)

    def __sub__(self, steps: int) -> End:
        return End(self.value, self.side - steps)


def is_infinite(number: Any) -> bool:
    return number in (INFINITY, -INFINITY)


def contains(intervals: Intervals, value: Any) -> bool:
    index = bisect_right(intervals, value, key=_LOW)
    return index > 0 and bool(value <= intervals[index - 1][1])


def union(intervals: Iterable[Interval]) -> Intervals:
    merged: list[Interval] = []
    for low, high in sorted(intervals):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(high, merged[-1][1])
        else:
            merged.append((low, high))
    return tuple(merged)


def intersection(first: Intervals, second: Intervals) -> Intervals:
    found, left, right = [], 0, 0
    while left < len(first) and right < len(second):
        low, high = max(first[left][0], second[right][0]), min(first[left][1], second[right][1])
        if low <= high:
            found.append((low, high))
        if first[left][1] < second[right][1]:
            left += 1
        else:
            right += 1
    return tuple(found)


def complement(intervals: Intervals, least: Any = -INFINITY, greatest: Any = INFINITY) -> Intervals:
    """What they leave of the line from `least` to `greatest`."""
    if not intervals:
        return ((least, greatest),)
    first, last = intervals[0][0], intervals[-1][1]
    before = ((least, first - 1),) if least < first else ()
    after = ((last + 1, greatest),) if last < greatest else ()
    return (*before, *((high + 1, low - 1) for (_, high), (low, _) in pairwise(intervals)), *after)


def compared(intervals: Intervals, operator: str, limit: Any) -> Intervals:
    """Those of the values that compare with the limit in this way."""
    if operator == "!=":
        return compared(intervals, "<", limit) + compared(intervals, ">", limit)
    if not intervals:
        return ()
    low = intervals[0][0] if operator[0] == "<" else limit + 1 if operator == ">" else limit
    high = intervals[-1][1] if operator[0] == ">" else limit - 1 if operator == "<" else limit
    return intersection(intervals, ((low, high),))


def multiples(low: End, high: End, unit: Any) -> Interval:
    """The first and last whole `k` with `k * unit` between two numbers. If there is none, the first is greater."""
    length, parts = unit.as_integer_ratio()

    def innermost(end: End, inwards: int) -> Any:
        if is_infinite(end.value):
            return -inwards * INFINITY
        above, below = end.value.as_integer_ratio()
        outer, rest = divmod(above * inwards * parts, below * length)
        return (outer + bool(rest or end.side)) * inwards

    return innermost(low, 1), innermost(high, -1)
