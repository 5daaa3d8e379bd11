"""Values and expressions."""

from __future__ import annotations

import json
import operator
import os
import re
from collections.abc import Callable
from datetime import datetime
from decimal import Context, Decimal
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


def fits(shape: Any, value: Any) -> bool:
    return shape is None or any(fits_alternative(each, value) for each in shape)


def fits_alternative(shape: dict[str, Any], value: Any) -> bool:
    if "members" in shape:
        return any(same(member, value) for member in shape["members"])
    if shape["sort"] != sort_of(value):
        return False
    if "item" in shape:
        return all(fits(shape["item"], each) for each in (value.values() if isinstance(value, dict) else value))
    return all(
        fits(inner, value[name]) if name in value else name not in shape["required"]
        for name, inner in shape.get("fields", {}).items()
    )


def item_at(whole: Any, key: Any) -> Any:
    if isinstance(key, str):
        return need("record", whole).get(key)
    if not 0 <= need("number", key) < len(need("list", whole)):
        raise Failure("a list is too short")
    return whole[int(key)]


def is_in(part: Any, whole: Any) -> bool:
    if isinstance(whole, list):
        return any(same(item, part) for item in whole)
    return need("string", part) in (whole if isinstance(whole, dict) else need("string", whole))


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
    "<": lambda left, right: operator.lt(*comparable(left, right)),
    "<=": lambda left, right: operator.le(*comparable(left, right)),
    ">": lambda left, right: operator.gt(*comparable(left, right)),
    ">=": lambda left, right: operator.ge(*comparable(left, right)),
    "+": lambda a, b: a + need("string", b) if isinstance(a, str) else EXACT.add(need("number", a), need("number", b)),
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
    if operation == "if":
        return value(operands[1] if need("boolean", value(operands[0])) else operands[2])
    if operation in ("==", "!="):
        return same(value(operands[0]), value(operands[1]), tolerance) == (operation == "==")
    return OPERATIONS[operation](*map(value, operands))
