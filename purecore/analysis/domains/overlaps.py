"""Which types may share a value, and the values to try where `OneOf` or `Except` refuses the everyday one."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

from purecore.analysis.domains.scalars import scalar_domain
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.plan.coverage import Reason
from purecore.model.types.validation import fits, surely_fits
from purecore.model.values import Value, identity


def share_a_kind(first: t.Type, second: t.Type) -> bool:
    """Whether two of a type's `alternatives` take the same sort of JSON. An enum and `Any` may take any sort."""
    kinds = {first.json_type, second.json_type}
    return len(kinds) == 1 or None in kinds or first.loose or second.loose


def tags_of(type: t.Type) -> dict[str, t.EnumType]:
    """A record's required enums."""
    fields = type.fields if isinstance(type, t.RecordType) else ()
    required = {field.name: t.resolved(field.type) for field in fields if not field.optional}
    return {name: tag for name, tag in required.items() if isinstance(tag, t.EnumType) and not tag.loose}


def have_distinct_tags(first: t.Type, second: t.Type) -> bool:
    others = tags_of(second)
    return any(
        name in others and set(map(identity, tag.members)).isdisjoint(map(identity, others[name].members))
        for name, tag in tags_of(first).items()
    )


@lru_cache(maxsize=4096)
def is_choosy(union: t.UnionType) -> bool:
    """Whether a value of one branch may be refused by the whole."""
    if union.without is not None:
        return True
    return union.exclusive and any(
        _may_overlap(first, second)
        for left, right in combinations(map(t.alternatives, union.branches), 2)
        for first in left
        for second in right
    )


def _may_overlap(first: t.Type, second: t.Type) -> bool:
    for one, other in ((first, second), (second, first)):
        if isinstance(one, t.EnumType) and not one.loose:
            return any(fits(other, member) for member in one.members)
    return share_a_kind(first, second) and not have_distinct_tags(first, second)


def other_scalars(type: t.Alternative, key: Key, hint: str) -> Iterator[Value]:
    """Valid values that are as unlike the everyday one as the type allows."""
    found = scalar_domain(type).unusual(key, hint) if isinstance(type, t.ScalarType) else ()
    return (value for value in found if not isinstance(value, Reason) and fits(type, value))


def grown_within(whole: t.Type, bare: dict[str, Value], full: dict[str, Value]) -> Value | Reason:
    """A record with as many of the fields of `full` as `whole` lets it have."""
    record = bare if surely_fits(whole, bare) else None
    for name, value in full.items():
        if surely_fits(whole, larger := (bare if record is None else record) | {name: value}):
            record = larger
    return Reason.UNDECIDED if record is None else record
