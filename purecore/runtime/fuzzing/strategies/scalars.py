"""Strategies for numbers, dates and strings. The plainest way to draw comes first, since shrinking leads there."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from functools import partial
from math import ceil
from string import punctuation
from typing import Any, TypeAlias

from hypothesis import strategies as st

from purecore.analysis.domains.ordered import OrderedDomain
from purecore.analysis.domains.scalars import scalar_domain
from purecore.analysis.domains.strings import MAX_BYTES, Preference, Wanted, find_string, wide_string
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.plan.coverage import Reason
from purecore.model.types.ranges import Line, Ordered, edges_of, moved, position, steps_within, times
from purecore.model.types.validation import fits, typed
from purecore.model.values import Number, Temporal, Value, is_number

Values: TypeAlias = st.SearchStrategy[Any]

KEYS = st.integers(0, 2**32).map(Key)
_AWKWARD_DAYS = (date(2024, 2, 29), date(2000, 2, 29), date(2023, 12, 31), date(1969, 12, 31), date(2038, 1, 20))
_OFFSETS = [timezone(timedelta(minutes=minutes)) for minutes in (0, -180, 330, 840, -720)]
_AWKWARD_TEXT = [
    "é",
    "ß",
    "İ",
    "中",
    "😀",
    "e\u0301",
    " ",
    "\t",
    "\n",
    "'",
    '"',
    "\\",
    "%",
    "&",
    "<",
    "-",
    "0",
    "\u200b",
]
_LONGEST_FREE_TEXT = 64
_MOST_PIECES = 12
_HOST_OR_SCHEME = re.compile(r"[@:./]|$")


def ordered(type: t.KnownOrdered, constants: Sequence[Value]) -> Values:
    line = edges_of(type)
    if line.is_empty:
        return st.nothing()
    least, greatest = _range(type, line)
    origin: Ordered = least if isinstance(least, Temporal) else 0
    steps: list[Number] = [line.step]
    if isinstance(type, t.DecimalType) and line.dense:
        steps = [Decimal(1), Decimal("0.01"), line.step]
    ways = [way for step in steps if not (way := _multiples(origin, step, least, greatest)).is_empty]
    notable: list[Any] = [each for each in (line.least, line.greatest) if each is not None]
    notable += [each for each in (*constants, *_AWKWARD_DAYS) if _is_comparable(each, least)]
    beside = (line.move(each, steps) for each in notable for steps in (0, -1, 1))
    if near := [each for each in beside if each is not None and fits(type, each)]:
        ways.append(st.sampled_from(near))
    values = st.one_of(ways or [st.just(least)])
    if isinstance(type, t.DateTimeType):
        return st.builds(_in_zone, values, st.sampled_from(_OFFSETS))
    return values.map(partial(typed, type))


def _range(type: t.KnownOrdered, line: Line) -> tuple[Any, Any]:
    domain = scalar_domain(type)
    assert isinstance(domain, OrderedDomain)
    low, high = domain.fuzzed
    width = ceil(position(high) - position(low))
    if line.least is not None and line.greatest is None and position(line.least) >= position(high):
        high = moved(line.least, width) or line.least
    if line.greatest is not None and line.least is None and position(line.greatest) <= position(low):
        low = moved(line.greatest, -width) or line.greatest
    return low if line.least is None else line.least, high if line.greatest is None else line.greatest


def _multiples(origin: Ordered, step: Number, least: Ordered, greatest: Ordered) -> Values:
    first, last = steps_within(origin, step, least, greatest)
    return st.integers(first, last).map(lambda n: moved(origin, times(step, n))) if first <= last else st.nothing()


def _is_comparable(value: Value, other: Ordered) -> bool:
    return is_number(value) if is_number(other) else type(value) is type(other)


def _in_zone(instant: datetime, zone: timezone) -> datetime:
    return instant.astimezone(zone) if 1 < instant.year < 9999 else instant


def strings(wanted: Wanted, hint: str, constants: Sequence[Value] = (), *, secret: bool = False) -> Values:
    """A `secret` shrinks to a typical value, since one as plain as `0` would mask half of the report."""
    plain = find_string(wanted, Key(0), hint=hint)
    if isinstance(plain, Reason):
        return st.nothing()

    def found(make: Callable[[Key], str | None]) -> Values:
        return KEYS.map(lambda key: plain if (text := make(key)) is None or isinstance(text, Reason) else text)

    def preferring(prefer: Preference) -> Values:
        return found(lambda key: find_string(wanted, key, hint=hint, prefer=prefer))

    natural = preferring("typical")
    ways = [natural, preferring("varied"), preferring("shortest")]
    if wanted.max_length is not None and wanted.max_length <= MAX_BYTES // 4:
        ways += [preferring("longest"), found(partial(wide_string, wanted))]
    if wanted.is_plain and wanted.min_length <= _LONGEST_FREE_TEXT:
        longest = wanted.clamp(wanted.min_length + _LONGEST_FREE_TEXT)
        free = st.text(st.characters(codec="utf-8"), min_size=wanted.min_length, max_size=longest)
        ways = [*ways, free, free.map(str)] if secret else [free, free.map(str), *ways]
    if wanted.format is None and wanted.not_format is None:
        pieces = st.sampled_from(_AWKWARD_TEXT + [each for each in constants if isinstance(each, str)])
        # One piece alone may get past a pattern. Several at once soon try every character that needs escaping.
        several = st.lists(pieces, min_size=1, max_size=_MOST_PIECES).map("".join)
        marks = st.integers(0, len(punctuation) - 1).map(lambda at: punctuation[at:] + punctuation[:at])
        places = st.integers(0, _LONGEST_FREE_TEXT)
        for inserted in (pieces, several, marks) if wanted.is_plain else (pieces,):
            ways.append(st.builds(partial(_spliced, wanted), natural, inserted, places))
    words = (each for each in constants if isinstance(each, str))
    if near := [each for word in words for each in (word, word.swapcase(), word[:-1]) if wanted.admits(each)]:
        ways.append(st.sampled_from(near))
    return st.one_of(ways)


def _spliced(wanted: Wanted, text: str, piece: str, at: int) -> str:
    """The piece goes in before anything like a host, which must stay a reserved one."""
    first_mark = _HOST_OR_SCHEME.search(text)
    at = min(at, first_mark.start() if first_mark else 0)
    tries = (text[:at] + piece + text[at:], text[:at] + piece + text[at + len(piece) :], piece[: wanted.max_length])
    return next(filter(wanted.admits, tries), text)
