"""What walks need to know about the values of a type."""

from __future__ import annotations

from purecore.analysis.flows.symbolic.graphs import reachable
from purecore.model import types as t


def inner_types(type: t.Type) -> list[t.Type]:
    """The alternatives of the type, and of every type within it."""
    return list(reachable(t.alternatives(type), _next_within))


def _next_within(branch: t.Alternative) -> list[t.Alternative]:
    if isinstance(branch, t.RecordType):
        return [inner for field in branch.fields for inner in t.alternatives(field.type)]
    return list(t.alternatives(branch.item)) if isinstance(branch, t.CollectionType) else []


def is_of_one_sort(type: t.Type) -> bool:
    """Whether a value of the type, and each part of it, is always there and always of the same sort."""
    return not any(map(_is_mixed, inner_types(type))) and len(t.alternatives(type)) == 1


def _is_mixed(branch: t.Type) -> bool:
    if branch.loose:
        return True
    match branch:
        case t.RecordType():
            return any(field.optional or len(t.alternatives(field.type)) > 1 for field in branch.fields)
        case t.CollectionType():
            return len(t.alternatives(branch.item)) > 1
        case t.EnumType():
            return len({type(member) for member in branch.members}) > 1
    return isinstance(branch, t.AnyType | t.NullType)
