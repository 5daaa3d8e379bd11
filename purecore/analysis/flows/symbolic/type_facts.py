"""What walks need to know about the values of a type."""

from __future__ import annotations

from purecore.analysis.flows.symbolic.graphs import reachable
from purecore.model import types as t
from purecore.model.types.validation import fits
from purecore.model.values import Value, identity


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
            case t.IntType(min=int(least), max=int(greatest)) if greatest - least < most:
                found += (value for value in range(least, greatest + 1) if fits(branch, value))
            case _:
                return []
    return list({identity(value): value for value in found}.values()) if len(found) <= most else []


def without_bounds(type: t.Type) -> t.Type:
    """A type that has every value which an expression of this type can give."""
    return t.either(map(_same_sort, t.alternatives(type)))


def _same_sort(branch: t.Type) -> t.Type:
    if isinstance(branch, t.EnumType):
        return t.either(_SORTS.get(type(member), t.DECIMAL) for member in branch.members)
    return t.ANY if isinstance(branch, t.CollectionType | t.RecordType) else type(branch)()


_SORTS: dict[type, t.Type] = {str: t.STRING, bool: t.BOOL, type(None): t.NULL}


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
