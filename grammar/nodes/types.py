"""Nodes for types. The grammar knows no type's name, nor which arguments it takes."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from purecore.grammar.nodes.expressions import Literal
from purecore.grammar.nodes.lines import Word
from purecore.model.source.spans import Span


class Option(NamedTuple):
    """`key=value`. The value is a `Word` when it is bare (`date-time`) or in backticks."""

    key: Word
    value: Literal | Word
    span: Span


class NamedType(NamedTuple):
    """`Name` or `Name(arguments, key=value)`. A bare member of an `Enum` is read as a `NamedType` too."""

    name: Word
    arguments: tuple[TypeExpression | Literal, ...]
    options: tuple[Option, ...]
    span: Span


class Field(NamedTuple):
    """`name: T` or `name?: T`, in a record, an entity or a list of outputs."""

    name: Word
    optional: bool
    type: TypeExpression
    span: Span


class RecordType(NamedTuple):
    """`{ a: T, b?: T }`, perhaps followed by `(key=value)`."""

    fields: tuple[Field, ...]
    options: tuple[Option, ...]
    span: Span


class UnionType(NamedTuple):
    branches: tuple[TypeExpression, ...]
    span: Span


TypeExpression: TypeAlias = NamedType | RecordType | UnionType
