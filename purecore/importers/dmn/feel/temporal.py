"""Reads FEEL's dates, times and durations. A duration or a time in UTC becomes a number. A missing offset is UTC."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime
from decimal import Decimal

from purecore.importers.dmn.codes import Mismatch, Untranslatable
from purecore.importers.dmn.feel.kinds import DURATIONS, TIMES, Kind, Type
from purecore.model.values.datetimes import as_date, as_instant

SECONDS_IN_A_DAY = 86_400
FIRST_MIDNIGHT = datetime(1970, 1, 1, tzinfo=UTC)

_SECONDS = re.compile(
    r"(-?)P(?=.)(?:(\d{1,9})D)?(?:T(?=.)(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,12}(?:\.\d{0,9})?)S)?)?"
)
_MONTHS = re.compile(r"(-?)P(?=.)(?:(\d{1,9})Y)?(?:(\d{1,9})M)?")
_TIME = re.compile(r"([01]\d|2[0-3]):([0-5]\d):([0-5]\d(?:\.\d{1,9})?)(?:Z|[+-]00:00)?")
# FEEL may have a value for these, but the language has none: a zone's name, a year beyond 1 to 9999, nanoseconds, the
# hour 24, an offset with seconds, and a vast duration.
_BEYOND = re.compile(
    r"[@\[]|^(?:[-+]\d{4}|\d{5}|0000)\d*-|:\d\d\.\d{7}|(?:^|T)24:|[-+]\d\d:\d\d:\d|^-?P.*(?:\d{10}|\dW)"
)
_OFFSET = re.compile(r"(?:Z|[-+](\d\d:\d\d))$")


def read_temporal(text: str, *kinds: Kind) -> tuple[int | Decimal | date, Type]:
    """The text as the first of these kinds that it can be, or of any."""
    kinds = kinds or (Kind.DATE, Kind.INSTANT, *TIMES, *DURATIONS)
    offset = _OFFSET.search(text)
    if _BEYOND.search(text) or (offset and (offset[1] or "") > "14:00") or text != text.upper():
        raise Untranslatable(f"the language has no date, time or duration such as `{text[:60]}`")
    for kind in kinds:
        if (value := _read(text, kind)) is not None:
            return value, Type(kind, is_local=offset is None if kind in (Kind.INSTANT, *TIMES) else None)
    raise Mismatch(f"`{text[:60]}` is not {kinds[0]}")


def _read(text: str, kind: Kind) -> int | Decimal | date | None:
    if kind is Kind.DATE:
        return as_date(text)
    if kind is Kind.INSTANT:
        return as_instant(text) or as_instant(f"{text}Z") or as_instant(f"{text}T00:00:00Z")
    if kind is Kind.CLOCK:
        return as_instant(f"1970-01-01T{text}") or as_instant(f"1970-01-01T{text}Z")
    if kind is Kind.TIME:
        found = _TIME.fullmatch(text)
        return _total(("", *found.groups()), (3600, 60, 1)) if found else None
    pattern, units = (_MONTHS, (12, 1)) if kind is Kind.MONTHS else (_SECONDS, (SECONDS_IN_A_DAY, 3600, 60, 1))
    found = pattern.fullmatch(text)
    return _total(found.groups(), units) if found else None


def _total(parts: tuple[str, ...], units: tuple[int, ...]) -> int | Decimal:
    sign, *amounts = parts
    total = sum(Decimal(sign + (amount or "0")) * unit for amount, unit in zip(amounts, units, strict=True))
    return int(total) if total == int(total) else total
