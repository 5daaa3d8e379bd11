"""Reads FEEL's dates, times and durations. A time or a duration becomes a number, and a missing offset is UTC."""

from __future__ import annotations

import re
from datetime import date
from decimal import Decimal

from purecore.importers.dmn.codes import Untranslatable
from purecore.importers.dmn.feel.kinds import DURATIONS, Kind
from purecore.model.values.datetimes import as_date, as_instant

SECONDS_IN_A_DAY = 86_400

_SECONDS = re.compile(
    r"(-?)P(?=.)(?:(\d{1,9})D)?(?:T(?=.)(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,12}(?:\.\d{0,9})?)S)?)?"
)
_MONTHS = re.compile(r"(-?)P(?=.)(?:(\d{1,9})Y)?(?:(\d{1,9})M)?")
_TIME = re.compile(r"([01]\d|2[0-3]):([0-5]\d):([0-5]\d(?:\.\d{1,9})?)(?:Z|[+-]00:00)?")


def read_temporal(text: str, *kinds: Kind) -> tuple[int | Decimal | date, Kind]:
    """The text as the first of these kinds that it can be, or of any."""
    kinds = kinds or (Kind.DATE, Kind.INSTANT, Kind.TIME, *DURATIONS)
    for kind in kinds:
        if (value := _read(text, kind)) is not None:
            return value, kind
    if _TIME.match(text) or re.search(r"@|\[", text):
        raise Untranslatable(f"the time zone of `{text}` is not supported")
    raise Untranslatable(f"`{text}` is not {' or '.join(kinds)}")


def _read(text: str, kind: Kind) -> int | Decimal | date | None:
    if kind is Kind.DATE:
        return as_date(text)
    if kind is Kind.INSTANT:
        return as_instant(text) or as_instant(f"{text}Z") or as_instant(f"{text}T00:00:00Z")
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
