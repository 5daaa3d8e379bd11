"""Functions of strings."""

from __future__ import annotations

import re
from decimal import Decimal

from purecore.model.logic.operators import LONGEST_LIST, LONGEST_TEXT, EvaluationError, items_of, string, wrong_operand
from purecore.model.values import MOST_DIGITS, Value, value_text

# The characters that one search for pieces may read.
_MOST_EFFORT = 5_000_000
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


def pieces(text: Value, pattern: Value) -> Value:
    """What lies between the matches, and the matches, by turns. Each match is the longest at the first place."""
    from purecore.model.patterns import PatternError, compile_pattern

    text, effort = string(text), 0
    try:
        whole, opening = compile_pattern(string(pattern)).whole, compile_pattern(f"^(?:{pattern})")
    except PatternError as error:
        raise EvaluationError("bad_pattern", error.message) from None
    found: list[Value] = []
    done = start = 0
    while start < len(text):
        end = len(text) if opening.matches(text[start:]) else start
        effort += len(text) - start
        while end > start and effort <= _MOST_EFFORT and not whole.matches(text[start:end]):
            effort, end = effort + end - start, end - 1
        if effort > _MOST_EFFORT:
            raise OverflowError
        if end > start:
            found += [text[done:start], text[start:end]]
            done = end
        start = max(end, start + 1)
    return [*found, text[done:]]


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
