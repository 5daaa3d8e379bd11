"""The tree of a FEEL expression, and of the tests in a table's cell."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import TypeAlias

import attrs


@attrs.frozen
class Constant:
    value: bool | int | Decimal | str | None


@attrs.frozen
class Temporal:
    """`@"2024-01-31"`."""

    text: str


@attrs.frozen
class Name:
    """In a cell, `?` is the value under test."""

    text: str


@attrs.frozen
class Path:
    target: Node
    field: str


@attrs.frozen
class Filter:
    """`target[selector]`."""

    target: Node
    selector: Node


@attrs.frozen
class Negative:
    operand: Node


@attrs.frozen
class Operation:
    operator: str
    left: Node
    right: Node


@attrs.frozen
class If:
    condition: Node
    consequent: Node
    alternative: Node


@attrs.frozen
class Call:
    """`function` is a name, or else what gives a function."""

    function: str | Node
    positional: tuple[Node, ...]
    named: Mapping[str, Node]


@attrs.frozen
class Function:
    """Each parameter is a name, and the name of a type or nothing."""

    parameters: tuple[tuple[str, str], ...]
    body: Node


@attrs.frozen
class For:
    """With a `last`, it counts from `source` to that. If it `is_outer`, its body is the next `for` of one list."""

    variable: str
    source: Node
    last: Node | None
    body: Node
    is_outer: bool


@attrs.frozen
class InstanceOf:
    subject: Node
    type: str


@attrs.frozen
class ListOf:
    items: tuple[Node, ...]


@attrs.frozen
class Context:
    entries: tuple[tuple[str, Node], ...]


@attrs.frozen
class Quantified:
    """`some` or `every`."""

    quantifier: str
    variable: str
    collection: Node
    condition: Node


@attrs.frozen
class Comparison:
    """`< 18`, which lacks its left side."""

    operator: str
    operand: Node


@attrs.frozen
class Interval:
    low: Node
    high: Node
    includes_low: bool
    includes_high: bool


@attrs.frozen
class In:
    subject: Node
    tests: tuple[Node, ...]


@attrs.frozen
class Tests:
    """A cell. With no tests it is `-`."""

    tests: tuple[Node, ...]
    negated: bool = False


Node: TypeAlias = (
    Constant
    | Temporal
    | Name
    | Path
    | Filter
    | Negative
    | Operation
    | If
    | Call
    | Function
    | For
    | InstanceOf
    | ListOf
    | Context
    | Quantified
    | Comparison
    | Interval
    | In
)


def names_in(node: object) -> Iterator[str]:
    if isinstance(node, Name):
        yield node.text
    elif attrs.has(type(node)):
        yield from names_in(attrs.astuple(node, recurse=False))  # type: ignore[arg-type]
    elif isinstance(node, tuple | dict):
        for part in node.values() if isinstance(node, dict) else node:
            yield from names_in(part)
