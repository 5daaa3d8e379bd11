"""Types: the sets of values that a parameter, a field or an output may hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, TypeAlias

import attrs

from purecore.model.types.base import MARKS, OrderedType, ScalarType, Shape, Type
from purecore.model.types.composite import (
    CollectionType,
    Definition,
    Field,
    ListType,
    MapType,
    NamedType,
    RecordType,
    UnionType,
)
from purecore.model.types.scalars import (
    BINARY_FORMATS,
    FINEST_STEP,
    AnyType,
    BoolType,
    DecimalType,
    EnumType,
    IntType,
    NullType,
    StringType,
)
from purecore.model.types.temporal import TEMPORAL, DateTimeType, DateType, KnownTemporal, TemporalType
from purecore.model.values import Temporal, Value, is_number

# A stage that treats types differently matches on one of these unions and ends in `assert_never`, so that mypy names
# each place that a new type needs.
KnownOrdered: TypeAlias = IntType | DecimalType | KnownTemporal
KnownScalar: TypeAlias = StringType | KnownOrdered | EnumType | BoolType | NullType | AnyType
Alternative: TypeAlias = KnownScalar | ListType | MapType | RecordType

ANY, NULL, BOOL = AnyType(), NullType(), BoolType()
STRING, INT, DECIMAL, DATE, DATETIME = StringType(), IntType(), DecimalType(), DateType(), DateTimeType()
# The scalar type without bounds that has each shape.
UNBOUNDED: Mapping[Shape, Type] = {each.shape: each for each in (NULL, BOOL, STRING, INT, DECIMAL, *TEMPORAL.values())}


def _marked_like(inner: Type, outer: Type) -> Type:
    if not (outer.secret or outer.fresh or outer.untested or outer.loose):
        return inner
    return attrs.evolve(inner, **{mark: True for mark in MARKS if getattr(outer, mark)})


def resolved(type: Type) -> Alternative | UnionType:
    """The type behind any names, keeping their marks."""
    while isinstance(type, NamedType):
        type = _marked_like(type.definition.type, type)
    return type  # type: ignore[return-value]


def alternatives(type: Type) -> tuple[Alternative, ...]:
    """The resolved types, none of them a union, that a type offers. `OneOf` and `Except` take only some of theirs."""
    type = resolved(type)
    if not isinstance(type, UnionType):
        return (type,)
    found = (inner for branch in type.branches for inner in alternatives(_marked_like(branch, type)))
    return tuple(dict.fromkeys(found))


def item_type(type: Type) -> Type:
    """The type of an item of any list or map that a type offers."""
    items = [each.item for each in alternatives(type) if isinstance(each, CollectionType)]
    return either(items) if items else ANY


def named_values(type: Type) -> tuple[Value, ...]:
    """Every value of an enum, of `Bool` or of `Null`. Any other type gives none."""
    if isinstance(type, EnumType):
        return type.members
    return (True, False) if isinstance(type, BoolType) else (None,) if isinstance(type, NullType) else ()


def is_guarded(type: Type) -> bool:
    """Whether a value may fit one of the type's `alternatives` and yet not the type."""
    type = resolved(type)
    return isinstance(type, UnionType) and (type.is_guarded or any(map(is_guarded, type.branches)))


def either(types: Iterable[Type]) -> Type:
    branches = tuple(dict.fromkeys(types))
    return branches[0] if len(branches) == 1 else UnionType(branches)


def is_nullable(type: Type) -> bool:
    """Whether the type names null. `Any` admits null without naming it."""
    return any(
        isinstance(branch, NullType) or (isinstance(branch, EnumType) and None in branch.members)
        for branch in alternatives(type)
    )


def or_null(type: Type) -> Type:
    return type if is_nullable(type) else UnionType((type, NULL))


def without_null(type: Type) -> Type:
    """The type's other values. A type that has no others stays as it is."""
    if not is_nullable(type):
        return type
    kept = list(_other_than_null(type))
    return either(kept) if kept else type


def _other_than_null(type: Type) -> Iterator[Type]:
    for branch in alternatives(type):
        if isinstance(branch, EnumType):
            if members := tuple(member for member in branch.members if member is not None):
                yield attrs.evolve(branch, members=members)
        elif not isinstance(branch, NullType):
            yield branch


def read_type(field: Field) -> Type:
    """What an expression sees of a field: an absent one reads as null."""
    return or_null(field.type) if field.optional else field.type


def walk(type: Type) -> Iterator[Type]:
    """The type, and each distinct type inside it or behind a name."""
    pending, seen = [type], set()
    while pending:
        if (each := pending.pop()) not in seen:
            seen.add(each)
            yield each
            pending += parts(each)


def mentions_mark(type: Type, mark: Literal["secret", "fresh", "untested"]) -> bool:
    return any(getattr(each, mark) for each in walk(type))


def parts(type: Type) -> tuple[Type, ...]:
    """The types directly inside a type, or behind a name."""
    match type:
        case NamedType():
            return (type.definition.type,)
        case UnionType():
            return type.branches if type.without is None else (*type.branches, type.without)
        case RecordType():
            return (*(field.type for field in type.fields), *(() if type.others is None else (type.others,)))
        case MapType() if type.key is not None:
            return (type.item, type.key)
        case CollectionType():
            return (type.item,)
    return ()


def shape_of(value: Value) -> Shape:
    if is_number(value):
        return Shape.INT if value == int(value) else Shape.DECIMAL
    if isinstance(value, Temporal):
        return TEMPORAL[type(value)].shape
    shapes = {str: Shape.STRING, bool: Shape.BOOL, list: Shape.LIST, dict: Shape.RECORD}
    return shapes.get(type(value), Shape.NULL)


def shapes(type: Type) -> frozenset[Shape]:
    if not isinstance(type, EnumType | UnionType | NamedType):
        return frozenset((type.shape,))
    found: set[Shape] = set()
    for branch in alternatives(type):
        found.update(map(shape_of, branch.members) if isinstance(branch, EnumType) else (branch.shape,))
    return frozenset(found)


def is_text(type: Type) -> bool:
    """Whether it has strings, and nothing else but perhaps null."""
    return shapes(type) - {Shape.NULL} == {Shape.STRING}


def without_bounds(type: Type) -> Type:
    """A type that has every value which an expression of this type can give."""
    return either(map(_same_sort, alternatives(type)))


def _same_sort(branch: Alternative) -> Type:
    if isinstance(branch, EnumType):
        return either(NULL if member is None else _SORTS.get(type(member), DECIMAL) for member in branch.members)
    return ANY if isinstance(branch, CollectionType | RecordType) else type(branch)()


_SORTS: dict[type, Type] = {str: STRING, bool: BOOL}
