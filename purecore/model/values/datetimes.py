"""Dates and instants as RFC 3339 spells them."""

from __future__ import annotations

import re
from datetime import date, datetime

# `fromisoformat` also takes week dates and other forms that JSON Schema does not, so the shape is checked first.
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_DATE_SHAPE = re.compile(_DATE)
_INSTANT_SHAPE = re.compile(_DATE + r"[Tt]([01][0-9]|2[0-3])(:[0-9]{2}){2}(\.[0-9]+)?([Zz]|[+-][0-9]{2}:[0-5][0-9])")


def as_date(value: object) -> date | None:
    if isinstance(value, str) and _DATE_SHAPE.fullmatch(value):
        try:
            return date.fromisoformat(value)
        except ValueError:
            return None
    return value if isinstance(value, date) and not isinstance(value, datetime) else None


def as_instant(value: object) -> datetime | None:
    """An instant always has an offset."""
    if isinstance(value, str) and _INSTANT_SHAPE.fullmatch(value):
        try:
            return datetime.fromisoformat(value.upper())
        except ValueError:
            return None
    return value if isinstance(value, datetime) and value.tzinfo is not None else None
