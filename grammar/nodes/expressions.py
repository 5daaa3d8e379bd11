"""Nodes for expressions.

Parentheses leave no node: they widen the span of what they hold. No tree is more than 100 nodes deep, so a pass may
recurse. To that end a very long chain of `and`, `or`, `+` or `*` is regrouped, which keeps its order and its value.
"""

from __future__ import annotations

from decimal import Decimal
from typing import NamedTuple, TypeAlias

from purecore.grammar.nodes.lines import Word
from purecore.model.source.spans import Span
from purecore.model.values import Temporal

Scalar: TypeAlias = bool | int | Decimal | str | Temporal | None


class Literal(NamedTuple):
    """A number, a string, a date, an instant, `true`, `false` or `null`, and its text as typed.

    A minus sign before a number is part of it. A number with a point or an exponent is a `Decimal`.
    """

    value: Scalar
    written: str
    span: Span


class Name(NamedTuple):
    name: Word
    span: Span


class ListDisplay(NamedTuple):
    """`[a, b]`."""

    items: tuple[Expression, ...]
    span: Span


class Binding(NamedTuple):
    """`name = value`, or `name: value` in a record."""

    name: Word
    value: Expression
    span: Span


class RecordDisplay(NamedTuple):
    """`{a: 1, "b-c": 2}`."""

    fields: tuple[Binding, ...]
    span: Span


class Member(NamedTuple):
    """`target.name`."""

    target: Expression
    name: Word
    span: Span


class Index(NamedTuple):
    """`target[key]`."""

    target: Expression
    key: Expression
    span: Span


class Slice(NamedTuple):
    """`target[low:high]`."""

    target: Expression
    low: Expression | None
    high: Expression | None
    span: Span


class Unary(NamedTuple):
    """The operator is `-` or `not`."""

    operator: Word
    operand: Expression
    span: Span


class Binary(NamedTuple):
    """The operator is one of `or`, `and`, `==`, `!=`, `<`, `<=`, `>`, `>=`, `in`, `not in`, `+`, `-`, `*`, `/`, `%`."""

    left: Expression
    operator: Word
    right: Expression
    span: Span


class Conditional(NamedTuple):
    """`if condition then consequent else alternative`."""

    condition: Expression
    consequent: Expression
    alternative: Expression
    span: Span


class Call(NamedTuple):
    """`function(a, b, c = 1)`."""

    function: Word
    positional: tuple[Expression, ...]
    named: tuple[Binding, ...]
    span: Span


class Aggregate(NamedTuple):
    """`function(element for variable in collection if condition)`. Between square brackets, the function is `list`.

    In `for key, item in map`, the `variable` is the key.
    """

    function: Word
    element: Expression
    variable: Word
    collection: Expression
    condition: Expression | None
    span: Span
    item: Word | None = None


Expression: TypeAlias = (
    Literal
    | Name
    | ListDisplay
    | RecordDisplay
    | Member
    | Index
    | Slice
    | Unary
    | Binary
    | Conditional
    | Call
    | Aggregate
)
