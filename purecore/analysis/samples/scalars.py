"""Everyday values of the types that hold no others."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from purecore.analysis.edges import Line, Ordered, OrderedType, line_of, moved, position, times
from purecore.analysis.seeding import Key
from purecore.analysis.strings import Wanted, find_string
from purecore.model import types as t
from purecore.model.coverage import Reason
from purecore.model.values import EXACT, Number, Value

# The numbers that a name suggests, by its last word.
_USUAL_NUMBERS = {
    word: span
    for words, span in {
        "age": (21, 65),
        "year": (1990, 2024),
        "month hour day days minute page quantity qty count limit size seats": (2, 11),
        "percent percentage rate lat latitude lon lng longitude": (2, 60),
        "port": (2000, 9000),
    }.items()
    for word in words.split()
}
_OTHER_NUMBERS = (2, 999)
_BIRTH_WORDS = frozenset({"birth", "birthdate", "birthday", "born", "dob"})
_BIRTH_YEARS, _OTHER_YEARS = (1960, 2000), (2021, 2025)
# A value that has to differ from others is drawn from this many, which a 32-bit integer still holds.
_MANY = 10**9
_MANY_DAYS = 36_500


class _Run(NamedTuple):
    """The values that lie from `first` to `last` steps after `origin`."""

    origin: Ordered
    step: Number
    first: int
    last: int


def wanted_of(type: t.StringType) -> Wanted:
    return Wanted(type.min or 0, type.max, type.pattern, type.format)


def scalar(type: t.Type, key: Key, hint: str, spread: int = 0) -> Value | Reason:
    """With `spread`, the value is drawn from as many as fit, and need not suit its name."""
    match type:
        case t.NullType():
            return None
        case t.BoolType():
            return bool(key.below(2))
        case t.EnumType():
            return key.pick([member for member in type.members if member is not None] or [None])
        case t.IntType() | t.DecimalType() | t.DateType() | t.DateTimeType():
            if (run := _run_of(type, hint, spread)) is None:
                return Reason.INFEASIBLE
            return moved(run.origin, times(run.step, run.first + key.below(run.last - run.first + 1)))
    wanted = wanted_of(type) if isinstance(type, t.StringType) else Wanted()
    return find_string(wanted, key, hint=hint, prefer="varied" if spread else "typical")


def many(type: t.Type) -> int:
    """A spread that makes a repeat as unlikely as the type allows."""
    return _MANY_DAYS if isinstance(type, t.DateType) else _MANY


@lru_cache(maxsize=4096)
def _run_of(type: OrderedType, hint: str, spread: int) -> _Run | None:
    line = line_of(type)
    if line.is_empty:
        return None
    origin, start, end = _usual_values(type, [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", hint)])
    for step in _steps(type, line):
        low = None if line.least is None else _steps_to(line.least, origin, step)[0] + 1
        high = None if line.greatest is None else _steps_to(line.greatest, origin, step)[1] - 1
        if low is None or high is None or high - low >= (0 if step == line.step else max(4, min(spread, 10**4))):
            first = _steps_to(start, origin, step)[1]
            last = max(_steps_to(end, origin, step)[0], first + max(spread, 4))
            if isinstance(origin, date):
                low, high = _within_calendar(origin, low, high)
            if low is None or high is None or low <= high:
                return _Run(origin, step, *_slid_within(first, last, low, high, keep_width=bool(spread)))
    # Nothing lies between the edges.
    edge = line.least if line.least is not None else line.greatest
    assert edge is not None
    return _Run(edge, line.step, 0, min(line.size or 1, 2) - 1)


def _steps_to(value: Ordered, origin: Ordered, step: Number) -> tuple[int, int]:
    """How many steps a value lies from the origin, rounded down and up. Numbers are counted from zero."""
    above, below = (position(value) - position(origin) if isinstance(value, date) else value).as_integer_ratio()
    length, parts = step.as_integer_ratio()
    steps, rest = divmod(above * parts, below * length)
    return steps, steps + bool(rest)


def _usual_values(type: OrderedType, words: list[str]) -> tuple[Ordered, Ordered, Ordered]:
    """Where steps are counted from, and the first and last of the values that suit a name."""
    if isinstance(type, (t.IntType, t.DecimalType)):
        zero = 0 if isinstance(type, t.IntType) else Decimal(0)
        return zero, *_USUAL_NUMBERS.get(words[-1] if words else "", _OTHER_NUMBERS)
    first, last = _BIRTH_YEARS if _BIRTH_WORDS.intersection(words) else _OTHER_YEARS
    if isinstance(type, t.DateType):
        return date(first, 1, 1), date(first, 1, 1), date(last, 1, 1)
    start = datetime(first, 1, 1, tzinfo=UTC)
    return start, start, start.replace(year=last)


def _steps(type: OrderedType, line: Line) -> list[Number]:
    """The steps to draw in, the most natural first. Few people write more than two decimal places."""
    if not isinstance(type, t.DecimalType):
        return [line.step]
    powers = (Decimal(1).scaleb(-places, EXACT) for places in range(2, 6))
    return [*(step for step in powers if step > line.step and not EXACT.remainder(step, line.step)), line.step]


def _within_calendar(origin: date, low: int | None, high: int | None) -> tuple[int, int]:
    ends = (datetime.min, datetime.max) if isinstance(origin, datetime) else (date.min, date.max)
    first, last = (int(position(end) - position(origin)) for end in ends)
    return first if low is None else max(low, first), last if high is None else min(high, last)


def _slid_within(first: int, last: int, low: int | None, high: int | None, *, keep_width: bool) -> tuple[int, int]:
    """The part of a range that lies within the limits or, if that is next to nothing, the nearest stretch that does."""
    start, end = first if low is None else max(first, low), last if high is None else min(last, high)
    if keep_width or end - start < 4:
        width = last - first
        if high is not None and last > high:
            start, end = high - width if low is None else max(low, high - width), high
        else:
            end = start + width if high is None else min(high, start + width)
    return start, end
