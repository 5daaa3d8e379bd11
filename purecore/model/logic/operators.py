"""What the operators mean. Arithmetic is exact, except that a quotient keeps 34 digits."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from decimal import ROUND_HALF_EVEN, Context, DivisionByZero, Inexact, InvalidOperation, Overflow
from typing import Any

from purecore.model.values import MOST_DIGITS, Number, Temporal, Value, is_number, same, value_text

QUOTIENT_DIGITS = 34
# Repeated doubling would otherwise fill the memory within a few lines.
LONGEST_TEXT = 16 * 2**20

_QUOTIENTS = Context(prec=QUOTIENT_DIGITS, rounding=ROUND_HALF_EVEN, Emax=MOST_DIGITS, Emin=-MOST_DIGITS)
_BOUNDED = Context(
    prec=MOST_DIGITS, Emax=MOST_DIGITS, Emin=-MOST_DIGITS, traps=[Inexact, Overflow, InvalidOperation, DivisionByZero]
)
_TOO_LARGE = 10**MOST_DIGITS


class EvaluationError(Exception):
    """An expression has no value for these inputs. `code` is one of a few words, and never holds a value."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def wrong_operand(needed: str, value: Value) -> EvaluationError:
    return EvaluationError("wrong_type", f"{needed} is needed, but the value is {value_text(value)}")


def number(value: Value) -> Number:
    if not is_number(value):
        raise wrong_operand("a number", value)
    return value


def truth(value: Value) -> bool:
    if not isinstance(value, bool):
        raise wrong_operand("true or false", value)
    return value


def add(left: Value, right: Value) -> Value:
    if type(left) is int and type(right) is int:
        return left + right
    if isinstance(left, str) and isinstance(right, str):
        if len(left) + len(right) > LONGEST_TEXT:
            raise OverflowError
        return left + right
    return _BOUNDED.add(number(left), number(right))


def subtract(left: Value, right: Value) -> Value:
    if type(left) is int and type(right) is int:
        return left - right
    return _BOUNDED.subtract(number(left), number(right))


def multiply(left: Value, right: Value) -> Value:
    if type(left) is int and type(right) is int:
        if abs(product := left * right) >= _TOO_LARGE:
            raise OverflowError
        return product
    return _BOUNDED.multiply(number(left), number(right))


def _divisor(value: Value) -> Number:
    if not (divisor := number(value)):
        raise EvaluationError("division_by_zero", "the divisor is zero")
    return divisor


def divide(left: Value, right: Value) -> Value:
    return _QUOTIENTS.divide(number(left), _divisor(right))


def remainder(left: Value, right: Value) -> Value:
    """The remainder has the sign of the divisor."""
    dividend, divisor = number(left), _divisor(right)
    if isinstance(dividend, int) and isinstance(divisor, int):
        return dividend % divisor
    rest = _BOUNDED.remainder(dividend, divisor)
    return _BOUNDED.add(rest, divisor) if rest and (rest < 0) != (divisor < 0) else rest


def is_in(item: Value, whole: Value) -> bool:
    """Whether a list has the item, a map has the key, or a string has the piece."""
    if isinstance(whole, list):
        return any(same(item, member) for member in whole)
    if not isinstance(whole, str | dict):
        raise wrong_operand("a list, a map or a string", whole)
    if not isinstance(item, str):
        raise wrong_operand("a string", item)
    return item in whole


def _ordering(compare: Callable[[Any, Any], bool]) -> Callable[[Value, Value], bool]:
    def ordered(left: Value, right: Value) -> bool:
        if (is_number(left) and is_number(right)) or (type(left) is type(right) and isinstance(left, str | Temporal)):
            return compare(left, right)
        raise EvaluationError("wrong_type", f"{value_text(left)} and {value_text(right)} have no order")

    return ordered


OPERATORS: Mapping[str, Callable[[Value, Value], Value]] = {
    "+": add,
    "-": subtract,
    "*": multiply,
    "/": divide,
    "%": remainder,
    "==": same,
    "!=": lambda left, right: not same(left, right),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
    "in": is_in,
}
