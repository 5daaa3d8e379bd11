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
    return [*sorted(_members(members))]


def values(members: Value) -> Value:
    found = _members(members)
    return [found[key] for key in sorted(found)]


def in_order(items: Value, ranks: Value = None) -> Value:
    listed = items_of(items)
    by = listed if ranks is None else items_of(ranks)
    if len(by) != len(listed):
        raise EvaluationError("bad_index", "the list and what it is sorted by differ in length")

    def compare(first: int, second: int) -> int:
        return -1 if OPERATORS["<"](by[first], by[second]) else 0

    return [listed[place] for place in sorted(range(len(listed)), key=cmp_to_key(compare))]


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


def flatten(lists: Value) -> Value:
    parts = list(map(items_of, items_of(lists)))
    if sum(map(len, parts)) > LONGEST_LIST:
        raise OverflowError
    return [item for part in parts for item in part]


def leaves(lists: Value) -> Value:
    found: list[Value] = []
    pending, opened = [iter(items_of(lists))], 0
    while pending:
        for item in pending[-1]:
            # Lists that share their parts may hold far more than they took to make.
            if (opened := opened + 1) > LONGEST_LIST:
                raise OverflowError
            if isinstance(item, list):
                pending.append(iter(item))
                break
            found.append(item)
        else:
            pending.pop()
    return found
