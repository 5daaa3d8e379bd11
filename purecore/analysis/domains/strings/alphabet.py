"""The classes of characters that a program cannot tell apart, and the best members of each to write."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from itertools import islice
from string import ascii_letters, digits, punctuation

from purecore.model.intervals.sets import Intervals, contains, intersection, union
from purecore.model.patterns.characters import LAST_CODE_POINT

# Letters and symbols of two, three and four bytes that no normal form changes.
WIDE = "é😀日𠮷ñßЖ🌍λ語"
# The characters to choose from, the best first.
_FAVOURITES = (ascii_letters + digits, "-_.", punctuation, " ")
# A lone surrogate has no spelling in UTF-8.
_SCALARS: Intervals = ((0, 0xD7FF), (0xE000, LAST_CODE_POINT))
# All but the noncharacters, which I-JSON forbids: U+FDD0 to U+FDEF, and the last two of each plane.
_CHARACTERS: Intervals = (
    (0, 0xFDCF),
    (0xFDF0, 0xFFFD),
    *((plane << 16, plane << 16 | 0xFFFD) for plane in range(1, 17)),
)


class Alphabet:
    def __init__(self, sets: Iterable[Intervals]) -> None:
        distinct = sorted({_SCALARS, *sets})
        edges = sorted({edge for ranges in distinct for low, high in ranges for edge in (low, high + 1)})
        # For each stretch between two edges, a bit for each set that holds it.
        memberships = [0] * len(edges)
        for index, ranges in enumerate(distinct):
            for low, high in ranges:
                memberships[bisect_left(edges, low)] ^= 1 << index
                memberships[bisect_left(edges, high + 1)] ^= 1 << index
        classes: dict[int, list[tuple[int, int]]] = {}
        scalar, membership = 1 << distinct.index(_SCALARS), 0
        for index, change in enumerate(memberships):
            membership ^= change
            if membership & scalar:
                classes.setdefault(membership, []).append((edges[index], edges[index + 1] - 1))
        self.classes = [union(ranges) for ranges in classes.values()]
        # A class is named by its first character.
        self.names = [chr(ranges[0][0]) for ranges in self.classes]
        self.name_of: dict[str, str] = {}
        favourites = sorted(set("".join(_FAVOURITES) + WIDE))
        for name, ranges in zip(self.names, self.classes, strict=True):
            for low, high in ranges:
                first = bisect_left(favourites, chr(low))
                last = bisect_left(favourites, chr(high) + "\0")
                self.name_of.update(dict.fromkeys(favourites[first:last], name))
        self._pools: dict[tuple[tuple[str, ...], bool], str] = {}

    def pool(self, names: tuple[str, ...], wide: bool) -> str:
        """The best characters in these classes."""
        if (names, wide) not in self._pools:
            self._pools[names, wide] = self._best(names, wide)
        return self._pools[names, wide]

    def _best(self, names: tuple[str, ...], wide: bool) -> str:
        for favourites in (WIDE, *_FAVOURITES) if wide else _FAVOURITES:
            if pool := "".join([character for character in favourites if self.name_of[character] in names]):
                return pool
        classes = [ranges for name, ranges in zip(self.names, self.classes, strict=True) if name in names]
        narrowed = ([intersection(ranges, each) for ranges in classes] for each in (_readable(), _CHARACTERS))
        return "".join(
            chr(code_point)
            for ranges in next(filter(any, narrowed), classes)
            for code_point in islice((code for low, high in ranges for code in range(low, high + 1)), 32)
        )

    def class_of(self, character: str) -> str:
        return self.name_of.get(character) or next(
            name for name, ranges in zip(self.names, self.classes, strict=True) if contains(ranges, ord(character))
        )


@cache
def _readable() -> Intervals:
    from purecore.model.patterns.properties import property_ranges

    return union([(9, 10), *(span for name in "LNS" for span in property_ranges(name) or ())])
