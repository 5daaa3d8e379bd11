"""Types: the sets of values that a parameter, a field or an output may hold."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from math import gcd, lcm
from typing import Literal

import attrs

from purecore.model.source import Span
from purecore.model.values import EXACT, Number, Value, identity

# One step beyond the edge of a Decimal that has neither `step` nor `scale`.
FINEST_STEP = Decimal("0.000001")
# The binary forms in which a target may keep a Decimal, and how many significant bits each has.
BINARY_FORMATS = {"float": 24, "double": 53}
# The arguments that every type takes.
MARKS = ("secret", "fresh", "untested", "loose")


@attrs.frozen(kw_only=True)
class Type:
    """An `untested` type may hold more than it should, so its values are accepted but none is generated.

    A `loose` type rules only on values of its own sort. It accepts all others, and none of those is generated.
    """

    secret: bool = False
    fresh: bool = False
    untested: bool = False
    loose: bool = False


@attrs.frozen
class AnyType(Type):
    pass


@attrs.frozen
class NullType(Type):
    pass


@attrs.frozen
class BoolType(Type):
    pass


@attrs.frozen
class StringType(Type):
    min: int | None = None
    max: int | None = None
    pattern: str | None = None
    format: str | None = None


@attrs.frozen
class IntType(Type):
    """With `step`, the values are its multiples, counted from zero."""

    min: int | None = None
    max: int | None = None
    step: int | None = None


@attrs.frozen
class DecimalType(Type):
    """`format` changes no verdict. It keeps the values beside an edge apart from it in a binary form."""

    min: Number | None = None
    max: Number | None = None
    above: Number | None = None
    below: Number | None = None
    scale: int | None = None
    step: Number | None = None
    format: str | None = None

    @property
    def grid(self) -> Decimal | None:
        """Every value is a multiple of this. It is None when values may have any number of digits."""
        unit = None if self.scale is None else Decimal(1).scaleb(-self.scale, EXACT)
        if self.step is None or unit is None:
            return unit if self.step is None else Decimal(self.step)
        step, least = Fraction(self.step), Fraction(unit)
        return EXACT.divide(lcm(step.numerator, least.numerator), gcd(step.denominator, least.denominator))


@attrs.frozen
class DateType(Type):
    min: date | None = None
    max: date | None = None


@attrs.frozen
class DateTimeType(Type):
    # Equal instants in two zones are spelt differently, so they make different types.
    min: datetime | None = attrs.field(default=None, eq=str)
    max: datetime | None = attrs.field(default=None, eq=str)


def _member_keys(members: tuple[Value, ...]) -> Hashable:
    return tuple(map(identity, members))


@attrs.frozen(cache_hash=True)
class EnumType(Type):
    """Members are strings, numbers, booleans or null. The other arguments are further rules that they all keep."""

    members: tuple[Value, ...] = attrs.field(eq=_member_keys)
    min: Number | None = None
    max: Number | None = None
    pattern: str | None = None
    format: str | None = None

    @property
    def domain(self) -> Type:
        """The strings or the numbers that keep the further rules, members or not."""
        if any(isinstance(member, str) for member in self.members):
            least, most = (None if size is None else int(size) for size in (self.min, self.max))
            return StringType(least, most, self.pattern, self.format)
        return DecimalType(self.min, self.max)


@attrs.frozen
class ListType(Type):
    item: Type
    min: int | None = None
    max: int | None = None
    unique: bool = False


@attrs.frozen
class MapType(Type):
    """Keys are strings."""

    item: Type
    min: int | None = None
    max: int | None = None


@attrs.frozen
class Field:
    name: str
    type: Type
    optional: bool = False
    span: Span | None = attrs.field(default=None, eq=False, repr=False, kw_only=True)


@attrs.frozen(cache_hash=True)
class RecordType(Type):
    """Unless it is `closed`, a value may have further fields, which nothing reads. They are of the type `others`."""

    fields: tuple[Field, ...]
    closed: bool = False
    others: Type | None = None

    def field(self, name: str) -> Field | None:
        return next((field for field in self.fields if field.name == name), None)


@attrs.frozen(cache_hash=True)
class UnionType(Type):
    """`OneOf(A, B)` is `exclusive`: a value fits just one branch. `Except(A, B)` has one branch, `without` B."""

    branches: tuple[Type, ...]
    exclusive: bool = False
    without: Type | None = None

    @property
    def is_guarded(self) -> bool:
        """Whether a value may fit a branch and yet not the whole."""
        return self.exclusive or self.without is not None


@attrs.define(eq=False)
class Definition:
    """What `type Name = T` declares. It is filled in after it is made, so that `T` can mention `Name`."""

    name: str
    type: Type = attrs.field(default=AnyType(), repr=False)


@attrs.frozen
class NamedType(Type):
    """A cycle through names always passes through a record, a list or a map."""

    definition: Definition


ANY, NULL, BOOL = AnyType(), NullType(), BoolType()
STRING, INT, DECIMAL, DATE, DATETIME = StringType(), IntType(), DecimalType(), DateType(), DateTimeType()


def _marked_like(inner: Type, outer: Type) -> Type:
    if not (outer.secret or outer.fresh or outer.untested or outer.loose):
        return inner
    return attrs.evolve(inner, **{mark: True for mark in MARKS if getattr(outer, mark)})


def resolved(type: Type) -> Type:
    """The type behind any names, keeping their marks."""
    while isinstance(type, NamedType):
        type = _marked_like(type.definition.type, type)
    return type


def alternatives(type: Type) -> tuple[Type, ...]:
    """The resolved types, none of them a union, that a type offers. `OneOf` and `Except` take only some of theirs."""
    type = resolved(type)
    if not isinstance(type, UnionType):
        return (type,)
    found = (inner for branch in type.branches for inner in alternatives(_marked_like(branch, type)))
    return tuple(dict.fromkeys(found))


def item_type(type: Type) -> Type:
    """The type of an item of any list or map that a type offers."""
    items = [each.item for each in alternatives(type) if isinstance(each, ListType | MapType)]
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
        case ListType() | MapType():
            return (type.item,)
    return ()
