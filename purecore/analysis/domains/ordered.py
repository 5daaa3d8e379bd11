"""What the domains of numbers and dates share: their values lie on a line."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, TypeVar

from purecore.analysis.domains.base import PLENTY, Place, Remedy, ScalarDomain, Variant
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.plan.coverage import Reason
from purecore.model.types.base import ViolationCode
from purecore.model.types.ranges import Ordered, edges_of, line_of, moved, steps_within, times
from purecore.model.values import Number, Temporal, Value, is_number, value_text

_Type = TypeVar("_Type", bound=t.OrderedType, covariant=True)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_DOWNWARDS = (-1, "below its minimum", "least", ViolationCode.BELOW_MIN)
_UPWARDS = (1, "above its maximum", "greatest", ViolationCode.ABOVE_MAX)


class _Run(NamedTuple):
    """The values that lie from `first` to `last` steps after `origin`."""

    origin: Ordered
    step: Number
    first: int
    last: int


class OrderedDomain(ScalarDomain[_Type]):
    # Where the type sets no bound, the fuzzer stays within what a double, a database and a calendar library all hold.
    fuzzed: ClassVar[tuple[Ordered, Ordered]]

    @abstractmethod
    def usual(self, words: list[str]) -> tuple[Ordered, Ordered, Ordered]:
        """Where steps are counted from, and the first and last of the values that suit a name of these words."""

    def steps(self) -> list[Number]:
        """The steps to draw in, the most natural first."""
        return [line_of(self.type).step]

    def sample(self, key: Key, hint: str, spread: int = 0) -> Value | Reason:
        if (run := _run_of(self, hint, spread)) is None:
            return Reason.INFEASIBLE
        return moved(run.origin, times(run.step, run.first + key.below(run.last - run.first + 1)))

    def unusual(self, key: Key, hint: str) -> Iterable[Value | Reason]:
        line = edges_of(self.type)
        drawn = (self.sample(key.child(draw), hint, draw % 2 * self.wide_spread) for draw in range(8))
        return [*drawn, *(edge for edge in (line.least, line.greatest, 0, -7) if edge is not None)]

    def count(self) -> int:
        line = line_of(self.type)
        return PLENTY if line.size is None or (line.dense and line.least != line.greatest) else line.size

    def listed(self, count: int, key: Key, hint: str) -> Iterator[Value]:
        line = line_of(self.type)
        if line.size is None:
            return super().listed(count, key, hint)
        return (line.move(line.least, steps) for steps in range(line.size) if line.least is not None)

    def varied(self, like: Value, key: Key, hint: str) -> Value:
        line = line_of(self.type)
        return like if like in (line.least, line.greatest, 0) else self.sample(key, hint, self.wide_spread)

    def edges(self, place: Place) -> Iterator[Variant]:
        line = edges_of(self.type)
        for word, edge in (("min", line.least), ("max", line.greatest)):
            if edge is not None:
                yield Variant((word,), f"is at its {word}imum", edge, value_text(edge))

    def invalid(self, place: Place) -> Iterator[Variant]:
        line = edges_of(self.type)
        for edge, beyond, (outwards, where, end, code) in (
            (line.least, line.below, _DOWNWARDS),
            (line.greatest, line.above, _UPWARDS),
        ):
            if edge is None:
                continue
            if place.further and beyond is not None:
                beyond = line.move(beyond, outwards * place.further)
            limit = f"and the {end} valid value is {value_text(edge)}"
            content = Reason.INFEASIBLE if beyond is None else beyond
            yield Variant((), f"is {where}", content, f"it is {value_text(beyond)}, {limit}", code)
            # A check such as `qty != 0`, meant for `qty > 0`, refuses the value beside the edge and no other.
            # Among branches that share numbers, a far one might lie beyond another branch's edge.
            if is_number(beyond) and not place.has_rivals:
                far = line.move(beyond, outwards * _steps_to_far(line.step))
                yield Variant(("far",), f"is far {where}", far, f"it is {value_text(far)}, {limit}", code, extra=True)

    def repairs(self, value: Any) -> Iterator[tuple[Remedy, Value]]:
        yield Remedy.CLAMP, line_of(self.type).clamped(value)


def _steps_to_far(step: Number) -> int:
    """Ten, or as many as make a whole unit, so that a target which rounds is still past the edge."""
    return 10 if isinstance(step, int) else max(10, steps_within(0, step, 1, None)[0])


@lru_cache(maxsize=4096)
def _run_of(domain: OrderedDomain[t.OrderedType], hint: str, spread: int) -> _Run | None:
    line = line_of(domain.type)
    if line.is_empty:
        return None
    origin, start, end = domain.usual([word.lower() for word in _WORD.findall(hint)])
    for step in domain.steps():
        low, high = steps_within(origin, step, line.least, line.greatest, side=1)
        if high >= low + (0 if step == line.step else max(4, min(spread, 10**4))):
            first, last = steps_within(origin, step, start, end)
            last = max(last, first + max(spread, 4))
            if isinstance(origin, Temporal):
                earliest, latest = steps_within(origin, step, type(origin).min, type(origin).max)
                low, high = max(low, earliest), min(high, latest)
            if low <= high:
                return _Run(origin, step, *_slid_within(first, last, low, high, keep_width=bool(spread)))
    # Nothing lies between the edges.
    edge = line.least if line.least is not None else line.greatest
    assert edge is not None
    return _Run(edge, line.step, 0, min(line.size or 1, 2) - 1)


def _slid_within(first: int, last: int, low: int, high: int, *, keep_width: bool) -> tuple[int, int]:
    """The part of a range that lies within the limits or, if that is next to nothing, the nearest stretch that does."""
    start, end = max(first, low), min(last, high)
    if keep_width or end - start < 4:
        width = last - first
        return (max(low, high - width), high) if last > high else (start, min(high, start + width))
    return start, end
