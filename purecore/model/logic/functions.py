"""The built-in functions: what each takes, gives and means."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, ROUND_UP
from functools import partial, reduce
from typing import NamedTuple

from purecore.model import types as t
from purecore.model.logic.library import containers, numbers, texts, times
from purecore.model.logic.operators import (
    OPERATORS,
    EvaluationError,
    add,
    divide,
    is_in,
    items_of,
    number,
    string,
    truth,
    wrong_operand,
)
from purecore.model.values import Value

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


def _made_from_text(type: t.TemporalType) -> Function:
    summary = f"{type.shape.capitalize()} from text such as {type.example}."
    return Function(partial(times.from_text, type), (f"(String) -> {type.name}",), summary, parses_text=True)


def _read_from_text(type: t.TemporalType) -> Function:
    signature, summary = f"(String) -> {type.name} | Null", f"{type.shape.capitalize()} that the text spells, or null."
    return Function(lambda text: type.parse(string(text)), (signature,), summary, is_total=True, parses_text=True)


def _length(value: Value) -> Value:
    if not isinstance(value, str | list | dict):
        raise wrong_operand("a string, a list or a map", value)
    return len(value)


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


def _matches(text: Value, pattern: Value) -> Value:
    from purecore.model.patterns import PatternError, compile_pattern

    try:
        return compile_pattern(string(pattern)).matches(string(text))
    except PatternError as error:
        raise EvaluationError("bad_pattern", error.message) from None


_EXTREMES = ("(List(Ordered)) -> Ordered", "(Ordered, Ordered, ...) -> Ordered")
_OF_TWO_STRINGS = ("(String, String) -> Bool",)
_OF_A_DATE = ("(Date) -> Int", "(DateTime) -> Int")
_OF_AN_INSTANT = ("(DateTime) -> Int",)
_OF_A_STRING = ("(String) -> String",)
_ROUNDINGS = ("(Number) -> Int", "(Number, Int) -> Number")

# Those that every runtime knows. A test that calls another has a later version.
FIRST_FUNCTIONS: Mapping[str, Function] = {
    "len": Function(
        _length, ("(String) -> Int", "(List(T)) -> Int", "(Map(T)) -> Int"), "Code points, or items.", is_total=True
    ),
    "abs": Function(numbers.absolute, ("(Number) -> Number",), "The number without its sign.", is_total=True),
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
        numbers.rounding(ROUND_HALF_UP),
        _ROUNDINGS,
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
        lambda text, start: string(text).startswith(string(start)),
        _OF_TWO_STRINGS,
        "Whether the text starts so.",
        is_total=True,
        mistaken_for=("contains",),
    ),
    "ends_with": Function(
        lambda text, end: string(text).endswith(string(end)),
        _OF_TWO_STRINGS,
        "Whether the text ends so.",
        is_total=True,
        mistaken_for=("contains",),
    ),
    "matches": Function(
        _matches, _OF_TWO_STRINGS, "Whether the pattern is found anywhere in the text.", parses_text=True
    ),
    "date": Function(
        times.make_date,
        ("(String) -> Date", "(DateTime) -> Date", "(Int, Int, Int) -> Date"),
        "A date from ISO 8601 text, from an instant in its own offset, or from a year, a month and a day.",
        parses_text=True,
    ),
    "datetime": _made_from_text(t.DATETIME),
    "days_between": Function(
        lambda first, second: (times.day_of(second) - times.day_of(first)).days,
        ("(Date, Date) -> Int",),
        "Days from the first date to the second; negative if the second is earlier.",
    ),
    "add_days": Function(times.add_days, ("(Date, Int) -> Date",), "The date so many days later."),
    "weekday": Function(
        lambda day: times.day_or_instant(day).isoweekday(), _OF_A_DATE, "1 for Monday to 7 for Sunday."
    ),
    "day": Function(lambda day: times.day_or_instant(day).day, _OF_A_DATE, "The day of the month."),
    "month": Function(lambda day: times.day_or_instant(day).month, _OF_A_DATE, "1 for January to 12 for December."),
    "year": Function(lambda day: times.day_or_instant(day).year, _OF_A_DATE, "The year."),
}

FUNCTIONS: Mapping[str, Function] = {
    **FIRST_FUNCTIONS,
    **{it.function: _made_from_text(it) for it in t.TEMPORAL.values() if it.function not in FIRST_FUNCTIONS},
    "without": Function(
        containers.without,
        ("(Map(T), String) -> Map(T)", "(List(T), T) -> List(T)"),
        "A copy that lacks the key, or every item that equals this one.",
        is_total=True,
    ),
    "put": Function(
        containers.put,
        ("(Map(T), String, T) -> Map(T)", "(List(T), Int, T) -> List(T)"),
        "A copy of a map, a record or a list, with this value at the key, field or index.",
    ),
    "keys": Function(containers.keys, ("(Map(T)) -> List(String)",), "The keys, sorted.", is_total=True),
    "values": Function(
        containers.values, ("(Map(T)) -> List(T)",), "The values, in the order of their keys.", is_total=True
    ),
    "sorted": Function(
        containers.in_order,
        ("(List(Ordered)) -> List(Ordered)", "(List(T), List(Ordered)) -> List(T)"),
        "The least first. With a second list, each item goes by the one at its index there.",
    ),
    "range": Function(
        containers.whole_numbers,
        ("(Int) -> List(Int)", "(Int, Int) -> List(Int)", "(Int, Int, Int) -> List(Int)"),
        "Whole numbers from a start, or 0, up to but not including an end, by a step or by 1.",
    ),
    "slice": Function(
        containers.part_of,
        ("(List(T), Int, Int) -> List(T)", "(String, Int, Int) -> String"),
        "From one index up to another. A negative index counts from the end, and null leaves that end open.",
        is_total=True,
    ),
    "flatten": Function(
        containers.flatten, ("(List(List(T))) -> List(T)",), "The items of each list in turn.", is_total=True
    ),
    "leaves": Function(
        containers.leaves, ("(List(T)) -> List(Any)",), "The items that are not lists, at any depth.", is_total=True
    ),
    "pieces": Function(
        texts.pieces,
        ("(String, String) -> List(String)",),
        "The text between the matches of a pattern, and those matches, by turns.",
        parses_text=True,
    ),
    "upper": Function(texts.upper, _OF_A_STRING, "In capitals.", is_total=True, mistaken_for=("lower",)),
    "lower": Function(texts.lower, _OF_A_STRING, "In small letters.", is_total=True, mistaken_for=("upper",)),
    "trim": Function(
        lambda text: string(text).strip(), _OF_A_STRING, "Without white space at its ends.", is_total=True
    ),
    "split": Function(
        texts.split,
        ("(String, String) -> List(String)",),
        "The pieces between the separators. An empty separator gives the characters.",
        is_total=True,
    ),
    "join": Function(
        texts.join, ("(List(String), String) -> String",), "The items, with a separator between.", is_total=True
    ),
    "replace": Function(
        texts.replace,
        ("(String, String, String) -> String",),
        "The text with the third in place of each piece that equals the second.",
        is_total=True,
    ),
    "text": Function(
        texts.spelt,
        ("(Ordered) -> String", "(Bool) -> String"),
        "The value as text. A number has no exponent and no trailing zeros.",
        is_total=True,
    ),
    "number": Function(
        texts.read_number, ("(String) -> Decimal",), "The number that a text such as `-12.5` spells.", parses_text=True
    ),
    "div": Function(numbers.whole_quotient, ("(Number, Number) -> Int",), "The quotient, rounded down."),
    "pow": Function(
        numbers.power,
        ("(Number, Number) -> Decimal",),
        "A power: exact if both are whole and the second is not negative, else to 34 digits.",
    ),
    "product": Function(numbers.product, ("(List(Number)) -> Number",), "The items multiplied together."),
    "exp": Function(numbers.exponential, ("(Number) -> Decimal",), "e to this power, to 34 digits."),
    "log": Function(numbers.logarithm, ("(Number) -> Decimal",), "The natural logarithm, to 34 digits."),
    "decimal128": Function(
        lambda value: divide(value, 1),
        ("(Number) -> Decimal",),
        "Rounded to 34 digits, halves to the even digit, as a quotient is.",
        is_total=True,
    ),
    "round_even": Function(
        numbers.rounding(ROUND_HALF_EVEN),
        _ROUNDINGS,
        "Rounded to so many places, halves to the even digit.",
        mistaken_for=("round", "round_down"),
    ),
    "round_up": Function(
        numbers.rounding(ROUND_UP), _ROUNDINGS, "Rounded away from zero.", mistaken_for=("round", "round_down")
    ),
    "round_down": Function(
        numbers.rounding(ROUND_DOWN), _ROUNDINGS, "Rounded towards zero.", mistaken_for=("round", "round_up")
    ),
    **{f"read_{each.function}": _read_from_text(each) for each in t.TEMPORAL.values()},
    "add_months": Function(
        times.add_months,
        ("(Date, Int) -> Date", "(DateTime, Int) -> DateTime"),
        "The same day so many months later, or the last day of a month that is too short.",
    ),
    "add_seconds": Function(times.add_seconds, ("(DateTime, Number) -> DateTime",), "So many seconds later."),
    "seconds_between": Function(
        times.seconds_between,
        ("(DateTime, DateTime) -> Decimal",),
        "Seconds from the first instant to the second; negative if the second is earlier.",
    ),
    "hour": Function(lambda moment: times.instant_of(moment).hour, _OF_AN_INSTANT, "0 to 23, in its own offset."),
    "minute": Function(lambda moment: times.instant_of(moment).minute, _OF_AN_INSTANT, "0 to 59, in its own offset."),
    "second": Function(lambda moment: times.instant_of(moment).second, _OF_AN_INSTANT, "0 to 59, with no fraction."),
    "offset_minutes": Function(times.offset_minutes, _OF_AN_INSTANT, "How far its clock is ahead of UTC."),
}
