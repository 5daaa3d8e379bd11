"""A line cut at the constants that some conditions mention, so that each condition is a set of its pieces."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

from purecore.model.intervals.sets import Interval, Intervals, compared, multiples


class Cuts:
    """Each point is a piece, and so is each stretch between. A set of pieces is the bits of one integer.

    Points and values are whole numbers, or else all `End`s. Without `line`, the first and last pieces are endless.
    """

    def __init__(self, points: Iterable[Any], line: Interval | None = None) -> None:
        starts = {start for point in points for start in (point, point + 1)}
        # The first value of each piece but the first.
        self._starts = sorted(start for start in starts if line is None or line[0] < start <= line[1])
        self._line = line
        self.size = len(self._starts) + 1
        self.all = (1 << self.size) - 1

    def piece_of(self, value: Any) -> int:
        return bisect_right(self._starts, value)

    def ends(self, piece: int) -> Interval:
        assert self._line is not None
        low = self._starts[piece - 1] if piece else self._line[0]
        return low, self._starts[piece] - 1 if piece < len(self._starts) else self._line[1]

    def meeting(self, intervals: Intervals) -> int:
        """The pieces that hold some of these values."""
        found = 0
        for low, high in intervals:
            found |= (2 << self.piece_of(high)) - (1 << self.piece_of(low))
        return found

    def where(self, operator: str, limit: Any) -> int:
        """The pieces in which a comparison holds for some value. If the limit is a point, it holds for all of them."""
        marks = (*self._starts[:1], *self._starts[-1:], limit)
        return self.meeting(compared((self._line or (min(marks) - 1, max(marks) + 1),), operator, limit))

    def with_multiples(self, unit: Any) -> int:
        """Of a line of `End`s, the pieces that hold a multiple of the unit."""
        counts = (multiples(*self.ends(piece), unit) for piece in range(self.size))
        return sum(1 << piece for piece, (first, last) in enumerate(counts) if first <= last)
