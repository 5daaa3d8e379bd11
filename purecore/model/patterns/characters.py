"""Sets of code points that patterns name."""

from __future__ import annotations

from purecore.model.intervals.sets import Intervals, complement, union

LAST_CODE_POINT = 0x10FFFF


def all_but(ranges: Intervals) -> Intervals:
    return complement(ranges, 0, LAST_CODE_POINT)


def ranges_of(characters: str) -> Intervals:
    return union((ord(character), ord(character)) for character in characters)


ANY: Intervals = ((0, LAST_CODE_POINT),)
DIGIT: Intervals = ((0x30, 0x39),)
WORD: Intervals = ((0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A))
LINE_BREAK = ranges_of("\n\r\u2028\u2029")
SPACE = union((*LINE_BREAK, (0x2000, 0x200A), *ranges_of("\t\v\f \xa0\u1680\u202f\u205f\u3000\ufeff")))
