"""A column's value, read as the type of the field that it holds."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal, InvalidOperation
from typing import Any

from purecore.model import types as t
from purecore.model.types.base import Shape
from purecore.model.types.validation import typed
from purecore.model.values import Value

_CHOICES = re.compile(r"-?[0-9]{1,10}(?:, ?-?[0-9]{1,10})*")
# A GUID, alone or as the address that sets a lookup: `/accounts(GUID)`.
_GUID = re.compile(r"(?:\S*\(|\{)?([0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12})[)}]?")
_CONTAINERS = frozenset({Shape.LIST, Shape.MAP, Shape.RECORD})


def plain(cell: Any) -> Value:
    """A time with no offset is taken for UTC."""
    if isinstance(cell, float | Decimal):
        return number if (number := Decimal(str(cell))).is_finite() else str(cell)
    if isinstance(cell, datetime):
        return cell if cell.tzinfo else cell.replace(tzinfo=UTC)
    if isinstance(cell, list | tuple):
        return list(map(plain, cell))
    if isinstance(cell, dict):
        return {str(key): plain(member) for key, member in cell.items()}
    if isinstance(cell, bytes | memoryview):
        return bytes(cell).decode(errors="replace")
    return cell if isinstance(cell, bool | int | str | date | None) else str(cell)


def as_field(type: t.Type, cell: Any) -> Value:
    """An expected value passes through here too, so that two spellings of one value agree. A misfit stays as it is."""
    value, shapes = plain(cell), t.shapes(type)
    if isinstance(value, str):
        with suppress(ValueError, InvalidOperation, RecursionError):
            value = _from_text(type, value)
    if isinstance(value, int) and value in (0, 1) and shapes - {Shape.NULL} == {Shape.BOOL}:
        return bool(value)
    if isinstance(value, datetime) and shapes - {Shape.NULL} == {Shape.DATE} and value.time() == time():
        return value.date()
    if isinstance(value, list) and Shape.STRING in shapes and all(isinstance(item, int) for item in value):
        # A multiple choice is a set.
        return sorted(value, key=str)
    return typed(type, value)


def _from_text(type: t.Type, text: str) -> Value:
    shapes = t.shapes(type)
    if Shape.LIST in shapes and _CHOICES.fullmatch(text):
        return [int(each) for each in text.split(",")]
    is_guid = any(getattr(each, "format", "") == "uuid" for each in t.alternatives(type))
    if (is_guid or Shape.ANY in shapes) and (found := _GUID.fullmatch(text)):
        return found[1].lower() if "-" in found[1] else _hyphenated(found[1].lower())
    if shapes & {Shape.STRING, Shape.ANY}:
        return text
    if shapes & _CONTAINERS:
        return plain(json.loads(text, parse_float=Decimal))
    if shapes & {Shape.DATE, Shape.INSTANT}:
        return plain(datetime.fromisoformat(text))
    return plain(Decimal(text)) if shapes & {Shape.INT, Shape.DECIMAL} else text


def _hyphenated(digits: str) -> str:
    return "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))
