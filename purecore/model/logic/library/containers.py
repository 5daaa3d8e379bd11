"""Functions of lists, maps and records. Each gives a new value, and leaves its arguments as they were."""

from __future__ import annotations

from functools import cmp_to_key

from purecore.model.logic.operators import (
    LONGEST_LIST,
    OPERATORS,
    EvaluationError,
    items_of,
    key_text,
    place_in,
    whole,
    wrong_operand,
)
from purecore.model.values import Value, same


def _members(value: Value) -> dict[str, Value]:
    if not isinstance(value, dict):
        raise wrong_operand("a map", value)
    return value


def without(container: Value, part: Value) -> Value:
    if isinstance(container, list):
        return [item for item in container if not same(item, part)]
    members = dict(_members(container))
    members.pop(key_text(part), None)
    return members


def put(container: Value, key: Value, value: Value) -> Value:
    if isinstance(container, list):
        items = list(container)
        items[place_in(items, key)] = value
        return items
    return {**_members(container), key_text(key): value}


def keys(members: Value) -> Value:
    """Equal maps must give equal lists, so the order is that of the keys and not of their arrival."""
    return sorted(_members(members))


def values(members: Value) -> Value:
    found = _members(members)
    return [found[key] for key in sorted(found)]


def in_order(items: Value) -> Value:
    precedes = OPERATORS["<"]
    return sorted(items_of(items), key=cmp_to_key(lambda left, right: -1 if precedes(left, right) else 0))


def whole_numbers(*limits: Value) -> Value:
    if len(limits) == 3 and not whole(limits[2]):
        raise EvaluationError("bad_number", "the step of a range is zero")
    numbers = range(*map(whole, limits))
    if len(numbers) > LONGEST_LIST:
        raise OverflowError
    return list(numbers)


def part_of(sequence: Value, start: Value, end: Value) -> Value:
    if not isinstance(sequence, list | str):
        raise wrong_operand("a list or a string", sequence)
    return sequence[None if start is None else whole(start) : None if end is None else whole(end)]
