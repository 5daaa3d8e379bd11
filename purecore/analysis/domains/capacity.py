"""How many values a type has, where they are few enough for that to matter."""

from __future__ import annotations

from functools import lru_cache

from purecore.analysis.domains.base import PLENTY
from purecore.analysis.domains.counting import product_of, sequences
from purecore.analysis.domains.scalars import scalar_domain
from purecore.model import types as t

_DEEPEST = 8


def capacity(type: t.Type) -> int | None:
    """A number that the type's distinct values do not exceed, or None if they may be a thousand million or more.

    A record counts by its declared fields alone.
    """
    count = _count(type, 0)
    return count if count < PLENTY else None


def has_uncounted(type: t.Type) -> bool:
    """Whether the type has values that `capacity` leaves out: with further fields, or beyond a loose type's sort."""
    return any(each.loose or (isinstance(each, t.RecordType) and not each.closed) for each in t.walk(type))


@lru_cache(maxsize=4096)
def _count(declared: t.Type, depth: int) -> int:
    match type := t.resolved(declared):
        case t.ScalarType():
            return scalar_domain(type).count()
        case t.UnionType():
            return sum(_count(branch, depth) for branch in t.alternatives(type))
        case t.RecordType() if depth < _DEEPEST:
            return product_of(_count(field.type, depth + 1) + field.optional for field in type.fields)
        case t.ListType() if depth < _DEEPEST:
            items = _count(type.item, depth + 1)
            most = items if type.unique and (type.max is None or type.max > items) else type.max
            return sequences(items, type.min or 0, most) if most is None or most >= (type.min or 0) else 0
        case t.MapType(max=0):
            return 1
    return PLENTY
