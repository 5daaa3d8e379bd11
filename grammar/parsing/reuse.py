"""Finds the chunks of the last parse in a new text, and moves their anchors there."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from purecore.grammar.nodes.lines import Scenario
from purecore.grammar.parsing.chunks import REST_OF_LINE, Chunk, end_of
from purecore.model.source.spans import Source

# Many scenarios may share a first line, and trying them all would be quadratic.
_MOST_CANDIDATES = 8
_MOST_SEARCHES = 8


class Earlier:
    """The chunks of the last parse, each of which can be taken once."""

    def __init__(self, chunks: list[Chunk], damaged: list[int]) -> None:
        self._chunks = chunks
        self._text = chunks[0].anchor.source.text
        self._starts = [chunk.anchor.offset for chunk in chunks]
        # Where a damaged item ends depends on the text after it, so it is never taken.
        self._gone = bytearray(len(chunks))
        for index in damaged:
            self._gone[index] = True
        self._next = 0
        self._searches = 0
        self._by_first_line: dict[str, list[int]] | None = None

    def take(self, source: Source, start: int) -> list[Chunk]:
        """The chunks that stand unchanged from here on."""
        for first in self._candidates(source.text, start):
            if count := self._count_unchanged(first, source.text, start):
                self._next = first + count
                self._gone[first : self._next] = b"\1" * count
                run = self._chunks[first : self._next]
                distance = start - self._starts[first]
                for chunk in run:
                    anchor = chunk.anchor
                    anchor.source = source
                    anchor.offset += distance
                return run
        return []

    def _candidates(self, text: str, start: int) -> Iterator[int]:
        # After a keystroke, what comes next is what came next before, or the one after that.
        yield from range(self._next, min(self._next + 2, len(self._chunks)))
        line = text[start : end_of(REST_OF_LINE, text, start)]
        if self._by_first_line is None:
            self._searches += 1
            # For a line or two that were just typed, a search is cheaper than the index.
            if self._searches <= _MOST_SEARCHES and line not in self._text:
                return
            self._by_first_line = {}
            for index in reversed(range(len(self._chunks))):
                first_line = self._chunks[index].text.partition("\n")[0].partition("\r")[0]
                self._by_first_line.setdefault(first_line, []).append(index)
        indexes = self._by_first_line.get(line, [])
        while indexes and self._gone[indexes[-1]]:
            indexes.pop()
        yield from indexes[: -_MOST_CANDIDATES - 1 : -1]

    def _count_unchanged(self, first: int, text: str, start: int) -> int:
        chunks, starts = self._chunks, self._starts
        if self._gone[first] or not text.startswith(chunks[first].text, start):
            return 0
        distance = start - starts[first]
        same_until = starts[first] + _common_length(self._text, starts[first], text, start)
        stop = bisect_right(starts, same_until - 1)
        if (gone := self._gone.find(True, first, stop)) >= 0:
            stop = gone
        # Only the last chunk can reach the change, and only the last item can have gained lines after its end.
        end = starts[stop - 1] + len(chunks[stop - 1].text)
        if end > same_until or text[end + distance : end + distance + 1] not in "\r\n":
            stop -= 1
        last = next((index for index in reversed(range(first, stop)) if chunks[index].item), None)
        if last is None or type(chunks[last].item) is not Scenario:
            return stop - first
        from purecore.grammar.parsing.scenario_reader import continues_scenario

        has_grown = continues_scenario(text, starts[last] + len(chunks[last].text) + distance)
        return (last if has_grown else stop) - first


def _common_length(old: str, old_start: int, new: str, new_start: int) -> int:
    """How far two texts agree from these places. The time goes by the answer, not by the size of the texts."""

    def differ(length: int) -> bool:
        return old_start + length > len(old) or not new.startswith(old[old_start : old_start + length], new_start)

    bound = 64
    while not differ(bound):
        bound *= 2
    return bisect_left(range(bound), True, key=differ) - 1
