"""Nodes for what ends with its line: headers, tests and scenarios."""

from __future__ import annotations

from typing import NamedTuple

from purecore.model.source.spans import Span
from purecore.model.values import Value


class Word(NamedTuple):
    """A name or a bare value. `text` has no backticks; `span` covers them."""

    text: str
    span: Span


class Header(NamedTuple):
    """`suite NAME`, `agent NAME` or `intent NAME`."""

    keyword: Word
    name: Word
    span: Span


class KindsLine(NamedTuple):
    """`kinds unit,load` in a suite, or `Kinds unit,load` in a scenario."""

    kinds: tuple[Word, ...]
    span: Span


class Attribute(NamedTuple):
    """`key=value` on a test line. A list is one value, with its commas and any spaces after them."""

    key: Word
    value: Word


class TestLine(NamedTuple):
    kind: Word
    name: Word
    attributes: tuple[Attribute, ...]
    span: Span


class Use(NamedTuple):
    path: Word
    span: Span


class InputLine(NamedTuple):
    """`Input name = value`. `written` is the value's text as typed, and `value` its reading when no type decides."""

    name: Word
    written: Word
    value: Value
    span: Span


class RunLine(NamedTuple):
    """`Run action(a, user.id) as name`. An argument is a name, then any fields."""

    action: Word
    arguments: tuple[tuple[Word, ...], ...]
    result_name: Word | None
    span: Span


class ExpectLine(NamedTuple):
    predicate: Word
    span: Span


class Scenario(NamedTuple):
    """An `Entity:` line and the lines under it, in order. It is `damaged` if one of them could not be read."""

    entity: Word
    lines: tuple[InputLine | RunLine | ExpectLine | KindsLine, ...]
    damaged: bool
    span: Span
