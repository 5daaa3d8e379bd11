"""For a string, a number, a date or a member that does not fit: the values to try in its place, the gentlest first."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any, TypeAlias

from purecore.analysis.edges import OrderedType, line_of, times
from purecore.analysis.repairs.changes import Remedy
from purecore.analysis.strings import MAX_BYTES
from purecore.analysis.strings.recipes import RECIPES
from purecore.model import types as t
from purecore.model.likeness import is_typo
from purecore.model.notation import number_readings
from purecore.model.values import Number, Value, is_number

Candidates: TypeAlias = Iterator[tuple[Remedy, Value]]

# A spreadsheet drops the leading zeros of an identifier, but seldom more than these.
_MOST_LOST_ZEROS = 3
_LONGEST_COMPARED = 200
# Among shorter words, one letter makes another word: `http` and `https`.
_SHORTEST_MISSPELT = 5


def candidates(type: t.Type, value: Any) -> Candidates:
    """`value` is of the right sort. The caller takes the first that fits."""
    match type:
        case t.StringType():
            yield from _strings(type, value)
        case t.IntType() | t.DecimalType():
            yield Remedy.CLAMP, clamped(type, value)
            yield Remedy.ROUND, clamped(type, nearest_multiple(value, line_of(type).step))
        case t.DateType() | t.DateTimeType():
            yield Remedy.CLAMP, clamped(type, value)
        case t.EnumType() if len(meant := _members_meant(type, value)) == 1:
            yield Remedy.NEAREST, meant[0]


def clamped(type: OrderedType, value: Any) -> Value:
    line = line_of(type)
    if line.least is not None and value < line.least:
        return line.least
    return line.greatest if line.greatest is not None and value > line.greatest else value


def _members_meant(type: t.EnumType, value: Value) -> list[Value]:
    if is_number(value):
        numbers = [member for member in type.members if is_number(member)]
        return [min(numbers, key=lambda member: abs(Fraction(member) - Fraction(value)))] if numbers else []
    if not isinstance(value, str) or len(value) > _LONGEST_COMPARED:
        return []
    given = _plain(value)
    members = [(member, _plain(member)) for member in type.members if isinstance(member, str)]
    alike: list[Value] = [member for member, text in members if text == given]
    return alike or [member for member, text in members if _is_misspelling(given, text)]


def _plain(text: str) -> str:
    """Without letter case and what parts words. A sign stays, as `A-` is not `A`."""
    return re.sub(r"(?<=[^\W\d])[-_ ]+(?=\w)", "", text.strip().casefold())


def _is_misspelling(given: str, member: str) -> bool:
    """A letter dropped, doubled or swapped with the next. Any other may make another word: `plan_c` and `plan_a`."""
    if min(len(given), len(member)) < _SHORTEST_MISSPELT or not is_typo(given, member) or given[0] != member[0]:
        return False
    if re.sub(r"[^\W\d]", "", given) != re.sub(r"[^\W\d]", "", member):
        return False
    return set(given) == set(member) or len(given) == len(member) - 1


def nearest_multiple(value: Number, step: Number) -> Number:
    """Halves go away from zero, as in the language's `round`."""
    steps = int(abs(Fraction(value)) / Fraction(step) + Fraction(1, 2))
    return times(step, steps if value >= 0 else -steps)


def _strings(type: t.StringType, value: str) -> Candidates:
    trimmed = value.strip()
    spellings = [trimmed]
    if type.pattern or type.format:
        # Without its sign or its mark, a number would be another number.
        is_numeral = any(each < 0 or each.as_tuple().exponent for each in number_readings(trimmed).values())
        bare = trimmed if is_numeral else "".join(filter(str.isalnum, trimmed))
        spellings += [trimmed.upper(), trimmed.lower(), "".join(trimmed.split()), bare, bare.upper()]
    yield from ((Remedy.TIDY, each) for each in spellings)
    # With a character more or less, a password would be another password, and a number another number.
    if type.secret or (number_readings(trimmed) and not trimmed.isdigit()):
        return
    if trimmed.isascii() and trimmed.isdigit():
        widths = (type.min or 0, *range(len(trimmed) + 1, len(trimmed) + _MOST_LOST_ZEROS + 1))
        yield from ((Remedy.PAD, trimmed.zfill(width)) for width in widths if width <= MAX_BYTES)
    for each in (value, *spellings):
        if type.max is not None and len(each) > type.max:
            yield Remedy.CUT, each[: type.max]
        elif type.min is not None and len(each) < type.min <= MAX_BYTES and each:
            yield Remedy.PAD, each.ljust(type.min, each[-1])
            yield Remedy.PAD, each.rjust(type.min, each[0])
    if type.format is not None and len(value) <= _LONGEST_COMPARED:
        for each in spellings:
            # Text that is not the format's even in shape has no check digits to work out.
            with suppress(ValueError):
                yield Remedy.CHECK_DIGITS, RECIPES[type.format].mend(each)
