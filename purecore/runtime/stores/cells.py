"""A column's value, read as the type of the field that it holds."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal, localcontext
from typing import Any
from uuid import UUID

from purecore.model import types as t
from purecore.model.plan.stores import ODATA_DURATION, ODATA_TIME
from purecore.model.types.base import Shape
from purecore.model.types.validation import typed
from purecore.model.values import Value, number_text

_CHOICES = re.compile(r"-?[0-9]{1,10}(?:, ?-?[0-9]{1,10})*")
# A GUID, alone or as the address that sets a lookup: `/accounts(GUID)`.
_GUID = re.compile(r"(?:\S*\(|\{)?([0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12})[)}]?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ODATA_2_DATE = re.compile(r"/Date\((-?[0-9]{1,15})(?:\+0000)?\)/")
_SECONDS_IN = {"D": 86_400, "H": 3_600, "M": 60, "S": 1}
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
        with suppress(ValueError, ArithmeticError, RecursionError):
            value = _from_text(type, value)
    if isinstance(value, int) and value in (0, 1) and shapes - {Shape.NULL} == {Shape.BOOL}:
        return bool(value)
    if isinstance(value, datetime) and shapes - {Shape.NULL} == {Shape.DATE} and value.time() == time():
        return value.date()
    if isinstance(value, list) and Shape.STRING in shapes and all(isinstance(item, int) for item in value):
        # A multiple choice is a set.
        return sorted(value, key=str)
    return _respelt(type, typed(type, value))


def _from_text(type: t.Type, text: str) -> Value:
    shapes = t.shapes(type)
    if Shape.LIST in shapes and _CHOICES.fullmatch(text):
        return [int(each) for each in text.split(",")]
    is_guid = any(getattr(each, "format", "") == "uuid" for each in t.alternatives(type))
    if (is_guid or Shape.ANY in shapes) and (found := _GUID.fullmatch(text)):
        return str(UUID(found[1]))
    if shapes & {Shape.STRING, Shape.ANY}:
        return text
    if shapes & _CONTAINERS:
        return plain(json.loads(text, parse_float=Decimal))
    if shapes & {Shape.DATE, Shape.INSTANT}:
        found = _ODATA_2_DATE.fullmatch(text)
        return plain(_EPOCH + timedelta(milliseconds=int(found[1])) if found else datetime.fromisoformat(text))
    return plain(Decimal(text)) if shapes & {Shape.INT, Shape.DECIMAL} else text


def _respelt(type: t.Type, value: Value) -> Value:
    """With one spelling for each of OData's times of day and durations, at any depth."""
    for each in t.alternatives(type):
        match each, value:
            case t.StringType(pattern=pattern), str(text) if pattern == ODATA_TIME and re.fullmatch(pattern, text):
                clock, _, fraction = text.partition(".")
                return f"{clock}:00"[:8] + f".{fraction}".rstrip("0").rstrip(".")
            case t.StringType(pattern=pattern), str(text) if pattern == ODATA_DURATION and re.fullmatch(pattern, text):
                return _shortest_duration(text)
            case t.ListType(item=item), list(items):
                return [_respelt(item, it) for it in items]
            case t.RecordType(fields=fields), dict(members):
                types = {field.name: field.type for field in fields}
                return {name: _respelt(types.get(name, t.ANY), it) for name, it in members.items()}
    return value


def _shortest_duration(text: str) -> str:
    with localcontext(prec=len(text) + 10):
        amounts = re.findall("([0-9.]+)([DHMS])", text)
        rest = sum((Decimal(amount) * _SECONDS_IN[unit] for amount, unit in amounts), Decimal(0))
        sign, parts = "-" if rest and text[0] == "-" else "", []
        for unit, size in _SECONDS_IN.items():
            amount, rest = (rest, rest) if unit == "S" else divmod(rest, size)
            parts.append(f"{number_text(amount)}{unit}" if amount else "")
    days, clock = parts[0], "".join(parts[1:])
    return f"{sign}P{days}T{clock or '0S'}" if clock or not days else f"{sign}P{days}"
