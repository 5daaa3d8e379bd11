"""Values and expressions."""

from __future__ import annotations

import json
import operator
import os
import re
from collections.abc import Callable
from datetime import datetime
from decimal import Context, Decimal
from functools import reduce
from typing import Any

EXACT = Context(prec=4000, Emax=4000, Emin=-4000)
INSTANT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")
SORTS = {bool: "boolean", int: "number", Decimal: "number", str: "string", list: "list", dict: "record"}


class Failure(Exception):
    """Its text names a cause, and holds no value that was sent or received."""


def sort_of(value: Any) -> str:
    return SORTS.get(type(value), "null")


def parse_json(text: str) -> Any:
    # `int` refuses NaN and Infinity, which JSON does not have.
    return json.loads(text, parse_float=Decimal, parse_constant=int)


def need(sort: str, value: Any) -> Any:
    if sort_of(value) != sort:
        raise Failure(f"a {sort} is needed")
    return value


def comparable(left: Any, right: Any) -> tuple[Any, Any]:
    """Two texts that are both instants are compared as such."""
    if not (isinstance(left, str) and isinstance(right, str)):
        return need("number", left), need("number", right)
    if INSTANT.fullmatch(left) and INSTANT.fullmatch(right):
        return datetime.fromisoformat(left), datetime.fromisoformat(right)
    return left, right


def same(left: Any, right: Any, tolerance: Any = None) -> bool:
    """A field that is absent agrees with null."""
    if (sort := sort_of(left)) != sort_of(right):
        return False
    if sort == "list":
        return len(left) == len(right) and all(same(a, b, tolerance) for a, b in zip(left, right, strict=True))
    if sort == "record":
        return all(same(left.get(key), right.get(key), tolerance) for key in left | right)
    if sort == "number":
        return bool(EXACT.abs(EXACT.subtract(left, right)) <= (tolerance or 0))
    return bool(left == right or (sort == "string" and operator.eq(*comparable(left, right))))


def key_text(key: Any) -> str:
    return key if isinstance(key, str) else format(EXACT.normalize(need("number", key)), "f")


def plus(left: Any, right: Any) -> Any:
    if isinstance(left, str | list):
        return left + need(sort_of(left), right)
    return EXACT.add(need("number", left), need("number", right))


def item_at(whole: Any, key: Any) -> Any:
    if isinstance(key, str) or isinstance(whole, dict):
        return need("record", whole).get(key_text(key))
    if not 0 <= need("number", key) < len(whole if isinstance(whole, str) else need("list", whole)):
        raise Failure("a list is too short")
    return whole[int(key)]


def is_in(part: Any, whole: Any) -> bool:
    if isinstance(whole, list):
        return any(same(item, part) for item in whole)
    return key_text(part) in whole if isinstance(whole, dict) else need("string", part) in need("string", whole)


def extreme(beats: Callable[[Any, Any], bool], values: tuple[Any, ...]) -> Any:
    if not (items := need("list", values[0]) if len(values) == 1 else values):
        raise Failure("a list is empty")
    return reduce(lambda best, other: other if beats(*comparable(other, best)) else best, items)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "get": item_at,
    "in": is_in,
    "list": lambda *items: list(items),
    "record": lambda *parts: dict(zip(parts[::2], parts[1::2], strict=True)),
    "not": lambda value: not need("boolean", value),
    "env": os.environ.get,
    "len": lambda whole: len(whole if isinstance(whole, str | list) else need("record", whole)),
    "starts_with": lambda text, start: need("string", text).startswith(need("string", start)),
    "ends_with": lambda text, end: need("string", text).endswith(need("string", end)),
    "matches": lambda text, pattern: re.search(pattern, need("string", text)) is not None,
    "abs": lambda number: EXACT.abs(need("number", number)),
    "min": lambda *values: extreme(operator.lt, values),
    "max": lambda *values: extreme(operator.gt, values),
    "sum": lambda items: reduce(EXACT.add, (need("number", each) for each in need("list", items)), Decimal(0)),
    "count": lambda items: len(need("list", items)),
    "any": lambda items: any(need("boolean", each) for each in need("list", items)),
    "all": lambda items: all(need("boolean", each) for each in need("list", items)),
    "<": lambda left, right: operator.lt(*comparable(left, right)),
    "<=": lambda left, right: operator.le(*comparable(left, right)),
    ">": lambda left, right: operator.gt(*comparable(left, right)),
    ">=": lambda left, right: operator.ge(*comparable(left, right)),
    "+": plus,
    "-": lambda left, right: EXACT.subtract(need("number", left), need("number", right)),
    "*": lambda left, right: EXACT.multiply(need("number", left), need("number", right)),
}


def evaluate(tree: list[Any], read: Callable[[str], Any], tolerance: Any = None) -> Any:
    def value(operand: list[Any]) -> Any:
        return evaluate(operand, read, tolerance)

    operation, *operands = tree
    if operation in ("value", "name"):
        return operands[0] if operation == "value" else read(operands[0])
    if operation in ("and", "or"):
        return (all if operation == "and" else any)(need("boolean", value(each)) for each in operands)
    if operation == "each":
        variable, source, condition, element = operands

        def of_item(item: Any, part: list[Any]) -> Any:
            return evaluate(part, lambda name: item if name == variable else read(name), tolerance)

        return [of_item(item, element) for item in need("list", value(source)) if of_item(item, condition) is True]
    if operation == "if":
        return value(operands[1] if need("boolean", value(operands[0])) else operands[2])
    if operation in ("==", "!="):
        return same(value(operands[0]), value(operands[1]), tolerance) == (operation == "==")
    return OPERATIONS[operation](*map(value, operands))
