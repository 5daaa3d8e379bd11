"""Writes a value as a literal of JavaScript or of Python. Whatever a string holds, it stays a string."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import NamedTuple

from purecore.model.values import Number, Temporal, Value, is_number, number_text, temporal_text

_WIDTH = 120


class Dialect(NamedTuple):
    indent: str
    constant: Callable[[bool | None], str]
    string: Callable[[str], str]
    key: Callable[[str], str]
    number: Callable[[Number], str]


def _javascript_number(number: Number) -> str:
    """A number that JavaScript would round, or spell with an exponent, keeps its text."""
    text = number_text(number)
    return text if len(text) <= 15 and "0.000000" not in text else f'exact("{text}")'


def _python_string(text: str) -> str:
    quoted = ascii(text)
    return quoted if '"' in text or "'" in text else f'"{quoted[1:-1]}"'


JAVASCRIPT = Dialect(
    "  ",
    json.dumps,
    json.dumps,
    # Outside brackets, this key would set the object's prototype.
    lambda key: f"[{json.dumps(key)}]" if key == "__proto__" else json.dumps(key),
    _javascript_number,
)
PYTHON = Dialect(
    "    ",
    repr,
    _python_string,
    _python_string,
    lambda number: text if "." not in (text := number_text(number)) else f'Decimal("{text}")',
)


def data_text(value: Value, dialect: Dialect, margin: str = "", taken: int = 0) -> str:
    """On one line if that fits after `taken` columns, else with a line for each part."""
    if isinstance(value, str | Temporal):
        return dialect.string(value if isinstance(value, str) else temporal_text(value))
    if is_number(value):
        return dialect.number(value)
    if not isinstance(value, list | dict):
        return dialect.constant(None if value is None else bool(value))
    inner = margin + dialect.indent
    opening, closing = "[]" if isinstance(value, list) else "{}"
    pairs = (
        [("", item) for item in value]
        if isinstance(value, list)
        else [(f"{dialect.key(k)}: ", v) for k, v in value.items()]
    )
    parts = [lead + data_text(part, dialect, inner, len(inner + lead)) for lead, part in pairs]
    line = opening + ", ".join(parts) + closing
    if not parts or ("\n" not in line and taken + len(line) < _WIDTH):
        return line
    return "".join([opening, "\n", *(f"{inner}{part},\n" for part in parts), margin, closing])
