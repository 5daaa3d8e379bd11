"""The built-in functions: what each takes, gives and means."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import reduce
from typing import NamedTuple

from purecore.model.logic.operators import OPERATORS, EvaluationError, add, is_in, number, truth, wrong_operand
from purecore.model.values import EXACT, MOST_DIGITS, Value
from purecore.model.values.datetimes import as_date, as_instant

# `env("NAME")` is a call of this function. Only the runtime can evaluate it.
ENV = "env"


class Function(NamedTuple):
    """Each signature reads `(Type, ...) -> Type`, for people and for the type checker alike.

    `Number` is `Int` or `Decimal`; as a result it is `Int` only if the arguments are. `T` is any one type, and
    `Ordered` is a number, a string, a date or an instant. `...` repeats the type before it.
    """

    apply: Callable[..., Value]
    signatures: tuple[str, ...]
    summary: str
    # Whether it has a value for all arguments of the right types.
    is_total: bool = False
    # The functions that an implementation might call by mistake, which cases must tell from it.
    mistaken_for: tuple[str, ...] = ()
    # Whether it reads a string as a pattern or a date, so that a changed constant would be no mistake but nonsense.
    parses_text: bool = False


def _text(value: Value) -> str:
    if not isinstance(value, str):
        raise wrong_operand("a string", value)
    return value


def _whole(value: Value) -> int:
    if (amount := number(value)) != int(amount):
        raise wrong_operand("a whole number", value)
    return int(amount)


def _day(value: Value) -> date:
    if (day := as_date(value)) is None:
        raise wrong_operand("a date", value)
    return day


def items_of(value: Value) -> list[Value]:
    if not isinstance(value, list):
        raise wrong_operand("a list", value)
    return value


def _length(value: Value) -> Value:
    if not isinstance(value, str | list | dict):
        raise wrong_operand("a string, a list or a map", value)
    return len(value)


def _absolute(value: Value) -> Value:
    amount = number(value)
    return amount.copy_abs() if isinstance(amount, Decimal) else abs(amount)


def _extreme(beats: str) -> Callable[..., Value]:
    def extreme(*arguments: Value) -> Value:
        candidates = items_of(arguments[0]) if len(arguments) == 1 else arguments
        if not candidates:
            raise EvaluationError("empty_list", "the list is empty, so it has no least or greatest item")
        return reduce(lambda best, other: other if OPERATORS[beats](other, best) else best, candidates)

    return extreme


def _sum(items: Value) -> Value:
    total: Value = 0
    for item in items_of(items):
        total = add(total, number(item))
    return total


def _round(value: Value, places: Value = None) -> Value:
    digits = 0 if places is None else _whole(places)
    if abs(digits) > MOST_DIGITS:
        raise OverflowError
    rounded = Decimal(number(value)).quantize(Decimal(1).scaleb(-digits, EXACT), ROUND_HALF_UP, EXACT)
    return int(rounded) if places is None or type(value) is int else rounded


def _matches(text: Value, pattern: Value) -> Value:
    from purecore.model.patterns import PatternError, compile_pattern

    try:
        return compile_pattern(_text(pattern)).matches(_text(text))
    except PatternError as error:
        raise EvaluationError("bad_pattern", error.message) from None


def _date(*parts: Value) -> Value:
    first = parts[0]
    if len(parts) == 3:
        first = "{:04}-{:02}-{:02}".format(*map(_whole, parts))
    moment = as_instant(first)
    if (day := moment.date() if moment else as_date(first)) is None:
        raise EvaluationError("bad_date", f"there is no such date as {first}")
    return day


def _instant(text: Value) -> datetime:
    if (moment := as_instant(text)) is None:
        raise EvaluationError("bad_date", f"there is no such instant as {text}")
    return moment


def _add_days(day: Value, days: Value) -> Value:
    try:
        return _day(day) + timedelta(days=_whole(days))
    except OverflowError:
        raise EvaluationError("bad_date", "the date is outside the years 1 to 9999") from None


_EXTREMES = ("(List(Ordered)) -> Ordered", "(Ordered, Ordered, ...) -> Ordered")
_OF_TWO_STRINGS = ("(String, String) -> Bool",)
_OF_A_DATE = ("(Date) -> Int",)

FUNCTIONS: Mapping[str, Function] = {
    "len": Function(
        _length, ("(String) -> Int", "(List(T)) -> Int", "(Map(T)) -> Int"), "Code points, or items.", is_total=True
    ),
    "abs": Function(_absolute, ("(Number) -> Number",), "The number without its sign.", is_total=True),
    "min": Function(_extreme("<"), _EXTREMES, "The least value.", mistaken_for=("max",)),
    "max": Function(_extreme(">"), _EXTREMES, "The greatest value.", mistaken_for=("min",)),
    "sum": Function(_sum, ("(List(Number)) -> Number",), "The total.", is_total=True),
    "count": Function(lambda items: len(items_of(items)), ("(List(T)) -> Int",), "How many items there are."),
    "any": Function(
        lambda items: any(map(truth, items_of(items))),
        ("(List(Bool)) -> Bool",),
        "Whether one is true.",
        mistaken_for=("all",),
    ),
    "all": Function(
        lambda items: all(map(truth, items_of(items))),
        ("(List(Bool)) -> Bool",),
        "Whether all are true.",
        mistaken_for=("any",),
    ),
    "floor": Function(
        lambda value: math.floor(number(value)),
        ("(Number) -> Int",),
        "Rounded down.",
        is_total=True,
        mistaken_for=("ceil", "round"),
    ),
    "ceil": Function(
        lambda value: math.ceil(number(value)),
        ("(Number) -> Int",),
        "Rounded up.",
        is_total=True,
        mistaken_for=("floor", "round"),
    ),
    "round": Function(
        _round,
        ("(Number) -> Int", "(Number, Int) -> Number"),
        "Rounded to so many places, halves away from zero.",
        mistaken_for=("floor", "ceil"),
    ),
    "contains": Function(
        lambda whole, item: is_in(item, whole),
        (*_OF_TWO_STRINGS, "(List(T), T) -> Bool", "(Map(T), String) -> Bool"),
        "Whether the first has the second as a piece, an item or a key.",
        is_total=True,
    ),
    "starts_with": Function(
        lambda text, start: _text(text).startswith(_text(start)),
        _OF_TWO_STRINGS,
        "Whether the text starts so.",
        is_total=True,
        mistaken_for=("contains",),
    ),
    "ends_with": Function(
        lambda text, end: _text(text).endswith(_text(end)),
        _OF_TWO_STRINGS,
        "Whether the text ends so.",
        is_total=True,
        mistaken_for=("contains",),
    ),
    "matches": Function(
        _matches, _OF_TWO_STRINGS, "Whether the pattern is found anywhere in the text.", parses_text=True
    ),
    "date": Function(
        _date,
        ("(String) -> Date", "(DateTime) -> Date", "(Int, Int, Int) -> Date"),
        "A date from ISO 8601 text, from an instant in its own offset, or from a year, a month and a day.",
        parses_text=True,
    ),
    "datetime": Function(
        _instant, ("(String) -> DateTime",), "An instant from ISO 8601 text with an offset.", parses_text=True
    ),
    "days_between": Function(
        lambda first, second: (_day(second) - _day(first)).days,
        ("(Date, Date) -> Int",),
        "Days from the first date to the second; negative if the second is earlier.",
    ),
    "add_days": Function(_add_days, ("(Date, Int) -> Date",), "The date so many days later."),
    "weekday": Function(lambda day: _day(day).isoweekday(), _OF_A_DATE, "1 for Monday to 7 for Sunday."),
    "day": Function(lambda day: _day(day).day, _OF_A_DATE, "The day of the month."),
    "month": Function(lambda day: _day(day).month, _OF_A_DATE, "1 for January to 12 for December."),
    "year": Function(lambda day: _day(day).year, _OF_A_DATE, "The year."),
}
