"""The types that are made of others: lists, maps, records, unions and names."""

from __future__ import annotations

from typing import Any

import attrs

from purecore.model.source.spans import Span
from purecore.model.types.base import Broken, Shape, Type, ViolationCode, broken_lengths
from purecore.model.types.scalars import AnyType
from purecore.model.values import Value, identity


class CollectionType(Type):
    __slots__ = ()
    item: Type
    min: int | None
    max: int | None
    unique: bool


@attrs.frozen
class ListType(CollectionType):
    name, shape, json_type = "List", Shape.LIST, "array"

    item: Type
    min: int | None = None
    max: int | None = None
    unique: bool = False

    def has_shape(self, value: Value) -> bool:
        return isinstance(value, list)

    def broken_rules(self, value: Any) -> Broken:
        broken = broken_lengths(len(value), self.min, self.max, "item")
        if self.unique and len(set(map(identity, value))) < len(value):
            broken.append((ViolationCode.NOT_UNIQUE, "free of repeated items"))
        return broken


@attrs.frozen
class MapType(CollectionType):
    """Keys are kept as strings. With `key`, each spells a value of that type: a whole number, or an enum's member."""

    name, shape, json_type = "Map", Shape.MAP, "object"
    unique = False

    item: Type
    min: int | None = None
    max: int | None = None
    key: Type | None = None

    def has_shape(self, value: Value) -> bool:
        return isinstance(value, dict)

    def broken_rules(self, value: Any) -> Broken:
        return broken_lengths(len(value), self.min, self.max, "key")


@attrs.frozen
class Field:
    name: str
    type: Type
    optional: bool = False
    span: Span | None = attrs.field(default=None, eq=False, repr=False, kw_only=True)


@attrs.frozen(cache_hash=True)
class RecordType(Type):
    """Unless it is `closed`, a value may have further fields, which nothing reads. They are of the type `others`."""

    name, shape, json_type = "Record", Shape.RECORD, "object"

    fields: tuple[Field, ...]
    closed: bool = False
    others: Type | None = None

    def has_shape(self, value: Value) -> bool:
        return isinstance(value, dict)

    def field(self, name: str) -> Field | None:
        return next((field for field in self.fields if field.name == name), None)


@attrs.frozen(cache_hash=True)
class UnionType(Type):
    """`OneOf(A, B)` is `exclusive`: a value fits just one branch. `Except(A, B)` has one branch, `without` B."""

    name = "Union"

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

    name = "Named"

    definition: Definition
