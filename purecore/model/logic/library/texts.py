"""Functions of strings."""

from __future__ import annotations

import re
from decimal import Decimal

from purecore.model.logic.operators import LONGEST_LIST, LONGEST_TEXT, EvaluationError, items_of, string, wrong_operand
from purecore.model.values import MOST_DIGITS, Value, value_text

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")


def _check_length(length: int) -> None:
    if length > LONGEST_TEXT:
        raise OverflowError


def upper(text: Value) -> Value:
    _check_length(len(changed := string(text).upper()))
    return changed


def lower(text: Value) -> Value:
    _check_length(len(changed := string(text).lower()))
    return changed


def split(text: Value, separator: Value) -> Value:
    text, separator = string(text), string(separator)
    if (text.count(separator) + 1 if separator else len(text)) > LONGEST_LIST:
        raise OverflowError
    return list(text.split(separator) if separator else text)


def join(items: Value, separator: Value) -> Value:
    pieces, separator = list(map(string, items_of(items))), string(separator)
    _check_length(sum(map(len, pieces)) + len(separator) * (len(pieces) - 1))
    return separator.join(pieces)


def replace(text: Value, old: Value, new: Value) -> Value:
    text, old, new = string(text), string(old), string(new)
    _check_length(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


def spelt(value: Value) -> Value:
    if value is None or isinstance(value, list | dict):
        raise wrong_operand("a number, a string, a date, an instant, true or false", value)
    return value if isinstance(value, str) else value_text(value)


def read_number(text: Value) -> Value:
    if not (found := _NUMBER.fullmatch(text := string(text))):
        raise EvaluationError("bad_number", f"{value_text(text)} is not a number")
    if len(text) > MOST_DIGITS:
        raise OverflowError
    return Decimal(text) if found[1] else int(text)
