"""For a string, a number, a date or a member that does not fit: the values to try in its place, the gentlest first."""

from __future__ import annotations

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from difflib import SequenceMatcher
from fractions import Fraction
from typing import Any, TypeAlias

from purecore.analysis.edges import OrderedType, line_of, times
from purecore.analysis.repairs.changes import Remedy
from purecore.analysis.strings import MAX_BYTES
from purecore.analysis.strings.recipes import RECIPES
from purecore.model import types as t
from purecore.model.moments import as_date, as_instant
from purecore.model.requests import as_text
from purecore.model.validation import fits, has_shape
from purecore.model.values import Number, Value, is_number

Candidates: TypeAlias = Iterator[tuple[Remedy, Value]]

_NUMBER = re.compile(r"[+-]?[0-9]{1,100}(\.[0-9]{1,100})?")
_DATE_PARTS = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# A spreadsheet drops the leading zeros of an identifier, but seldom more than these.
_MOST_LOST_ZEROS = 3
_LONGEST_COMPARED = 200


def converted(type: t.Type, value: Value) -> list[Value]:
    """The same thing in the type's own sort, as 42 is for "42", if there is one."""
    if isinstance(type, t.ListType):
        # In a type that holds itself, wrapping might never end.
        nests = any(isinstance(each, t.ListType) for each in t.alternatives(type.item))
        return [] if value is None or (nests and not fits(type.item, value)) else [[value]]
    if value is None or isinstance(value, list | dict):
        return []
    text = as_text(value).strip()
    readings: list[Value] = [Decimal(text)] if _NUMBER.fullmatch(text) else []
    if isinstance(type, t.IntType):
        return [_nearest_multiple(number, 1) for number in readings if is_number(number)]
    readings += [_TRUTHS[text.lower()]] if text.lower() in _TRUTHS else []
    readings += [None] if text.lower() in ("", "null") else []
    return [reading for reading in (*readings, text) if has_shape(type, reading)][:1]


def candidates(type: t.Type, value: Any) -> Candidates:
    """`value` is of the right sort. The caller takes the first that fits."""
    match type:
        case t.StringType():
            yield from _strings(type, value)
        case t.IntType() | t.DecimalType():
            yield Remedy.CLAMP, clamped(type, value)
            yield Remedy.ROUND, clamped(type, _nearest_multiple(value, line_of(type).step))
        case t.DateType() | t.DateTimeType() if (moment := _moment(type, value)) is not None:
            yield Remedy.CONVERT, moment
            yield Remedy.CLAMP, clamped(type, moment)
        case t.EnumType():
            yield from ((Remedy.NEAREST, member) for member in members_by_nearness(type, value))


def clamped(type: OrderedType, value: Any) -> Value:
    line = line_of(type)
    if line.least is not None and value < line.least:
        return line.least
    return line.greatest if line.greatest is not None and value > line.greatest else value


def members_by_nearness(type: t.EnumType, value: Value) -> list[Value]:
    """Of two that are equally near, the one written first comes first."""
    text = as_text(value).strip().casefold()[:_LONGEST_COMPARED]

    def distance(member: Value) -> tuple[bool, Fraction | float]:
        if is_number(member) and is_number(value):
            return False, abs(Fraction(member) - Fraction(value))
        return True, -SequenceMatcher(None, text, as_text(member).casefold()).ratio()

    return sorted(type.members, key=distance)


def _nearest_multiple(value: Number, step: Number) -> Number:
    """Halves go away from zero, as in the language's `round`."""
    steps = int(abs(Fraction(value)) / Fraction(step) + Fraction(1, 2))
    return times(step, steps if value >= 0 else -steps)


def _moment(type: t.DateType | t.DateTimeType, value: str | date) -> date | None:
    if exact := (as_date if isinstance(type, t.DateType) else as_instant)(value):
        return exact
    text = as_text(value).strip()
    # Only orders that begin with the year are read: 03/04/2024 could be either of two days.
    with suppress(ValueError):
        if parts := _DATE_PARTS.fullmatch(text):
            year, month, day = map(int, parts.groups())
            instant = datetime(year, month, min(day, monthrange(year, month)[1]))
        else:
            instant = datetime.fromisoformat(text)
        return instant.date() if isinstance(type, t.DateType) else instant.replace(tzinfo=instant.tzinfo or UTC)
    return None


def _strings(type: t.StringType, value: str) -> Candidates:
    trimmed = value.strip()
    spellings = [trimmed]
    if type.pattern or type.format:
        bare = "".join(filter(str.isalnum, trimmed))
        spellings += [trimmed.upper(), trimmed.lower(), "".join(trimmed.split()), bare, bare.upper()]
    yield from ((Remedy.TIDY, each) for each in spellings)
    if trimmed.isascii() and trimmed.isdigit():
        widths = (type.min or 0, *range(len(trimmed) + 1, len(trimmed) + _MOST_LOST_ZEROS + 1))
        yield from ((Remedy.PAD, trimmed.zfill(width)) for width in widths if width <= MAX_BYTES)
    for each in (value, *spellings):
        if type.max is not None and len(each) > type.max:
            yield Remedy.CUT, each[: type.max]
            # The end of an address or a name of a file is what makes it one.
            yield Remedy.CUT, each[len(each) - type.max :]
        elif type.min is not None and len(each) < type.min <= MAX_BYTES and each:
            yield Remedy.PAD, each.ljust(type.min, each[-1])
            yield Remedy.PAD, each.rjust(type.min, each[0])
    if type.format is not None and len(value) <= _LONGEST_COMPARED:
        for each in spellings:
            # Text that is not the format's even in shape has no check digits to work out.
            with suppress(ValueError):
                yield Remedy.CHECK_DIGITS, RECIPES[type.format].mend(each)
