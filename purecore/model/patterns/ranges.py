"""Sets of code points, as sorted inclusive ranges that neither touch nor overlap."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from typing import TypeAlias

Ranges: TypeAlias = tuple[tuple[int, int], ...]

LAST_CODE_POINT = 0x10FFFF


def union(ranges: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)


def complement(ranges: Ranges) -> Ranges:
    lows = (0, *(high + 1 for _, high in ranges))
    highs = (*(low - 1 for low, _ in ranges), LAST_CODE_POINT)
    return tuple((low, high) for low, high in zip(lows, highs, strict=True) if low <= high)


def intersection(left: Ranges, right: Ranges) -> Ranges:
    return complement(union(complement(left) + complement(right)))


def contains(ranges: Ranges, code_point: int) -> bool:
    index = bisect_right(ranges, (code_point, LAST_CODE_POINT))
    return index > 0 and code_point <= ranges[index - 1][1]


def ranges_of(characters: str) -> Ranges:
    return union((ord(character), ord(character)) for character in characters)


ANY: Ranges = ((0, LAST_CODE_POINT),)
DIGIT: Ranges = ((0x30, 0x39),)
WORD: Ranges = ((0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A))
LINE_BREAK = ranges_of("\n\r\u2028\u2029")
SPACE = union((*LINE_BREAK, (0x2000, 0x200A), *ranges_of("\t\v\f \xa0\u1680\u202f\u205f\u3000\ufeff")))
