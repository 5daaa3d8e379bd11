"""A type's values one by one: all of a small type's, or so many for a unique list that drawing would keep repeating."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import islice, permutations, product

from purecore.analysis.domains.scalars import scalar_domain
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.types.ranges import line_of
from purecore.model.types.validation import fits, surely_fits
from purecore.model.values import Value, identity

_DEEPEST = 3
_DRAWS_PER_VALUE = 12


def few_values(type: t.Type, most: int) -> list[Value]:
    """All the type's values, or none if there are more than `most` or they are not plain to count."""
    found: list[Value] = []
    for branch in t.alternatives(type):
        match branch:
            case _ if branch.loose:
                return []
            case t.BoolType():
                found += (False, True)
            case t.NullType() | t.EnumType():
                found += t.named_values(branch)
            case t.OrderedType() if not (line := line_of(branch)).dense and 0 < (line.size or 0) <= most:
                found += scalar_domain(branch).listed(most, Key(0), "")
            case _:
                return []
    if t.is_guarded(type):
        found = [value for value in found if fits(type, value)]
    return list({identity(value): value for value in found}.values()) if len(found) <= most else []


def listed_values(type: t.Type, count: int, key: Key, hint: str, depth: int = 0) -> list[Value]:
    """Up to `count` distinct valid values. Finding fewer does not prove that there are no more."""
    found: dict[Hashable, Value] = {}
    for branch in (each for each in t.alternatives(type) if not each.untested):
        for value in islice(_values(branch, count, key, hint, depth), _DRAWS_PER_VALUE * count):
            if surely_fits(type, value):
                found.setdefault(identity(value), value)
            if len(found) == count:
                return list(found.values())
    return list(found.values())


def _values(type: t.Alternative, count: int, key: Key, hint: str, depth: int) -> Iterator[Value]:
    if isinstance(type, t.ScalarType):
        return scalar_domain(type).listed(count, key, hint)
    return _wholes(type, count, key, hint, depth + 1) if depth < _DEEPEST else iter(())


def _wholes(type: t.RecordType | t.CollectionType, count: int, key: Key, hint: str, depth: int) -> Iterator[Value]:
    if isinstance(type, t.RecordType):
        choices = [
            [{field.name: value} for value in listed_values(field.type, count, key, field.name, depth)]
            + [{}] * field.optional
            for field in type.fields
        ]
        for parts in product(*choices):
            yield {name: value for part in parts for name, value in part.items()}
        return
    least = type.min or 0
    items = listed_values(type.item, max(count, least), key, hint, depth)
    for size in range(least, least + count if type.max is None else min(type.max + 1, least + count)):
        if isinstance(type, t.MapType):
            for index, item in product(range(count if size else 1), items):
                yield {f"key{index + place + 1}": item for place in range(size)}
        else:
            yield from map(list, permutations(items, size) if type.unique else product(items, repeat=size))
