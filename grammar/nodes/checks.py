"""Nodes for written cases, datasets and their tests, policies and templates.

A body holds its lines in source order. Whether a line is missing or repeated is for the semantic passes to say.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from purecore.grammar.nodes.declarations import NoAuth
from purecore.grammar.nodes.expressions import Binding, Expression
from purecore.grammar.nodes.lines import Word
from purecore.grammar.nodes.logic import Record
from purecore.grammar.nodes.types import Option
from purecore.model.source.spans import Span


class Title(NamedTuple):
    """`name "..."`."""

    text: Word
    span: Span


class Description(NamedTuple):
    text: Word
    span: Span


class Given(NamedTuple):
    bindings: tuple[Binding, ...]
    span: Span


class Step(NamedTuple):
    """A transition's label, or an event with its arguments."""

    name: Word
    arguments: tuple[Binding, ...]
    span: Span


class Steps(NamedTuple):
    steps: tuple[Step, ...]
    span: Span


class Expectation(NamedTuple):
    """`when condition expect claim`. In a case it has no condition."""

    condition: Expression | None
    claim: Expression
    span: Span


class Rejects(NamedTuple):
    path: Word
    code: Word
    span: Span


class Saves(NamedTuple):
    """With no records, it says that nothing is saved."""

    records: tuple[Record, ...]
    span: Span


class Calls(NamedTuple):
    """With no artifacts, it says that nothing is called."""

    artifacts: tuple[Word, ...]
    span: Span


class Snapshot(NamedTuple):
    path: Word
    span: Span


CaseLine: TypeAlias = Title | Description | Given | Steps | Expectation | Rejects | Saves | Calls | NoAuth
ClaimLine: TypeAlias = Title | Description | Expectation
TemplateLine: TypeAlias = Title | Description | Given | Expectation | Snapshot


class Case(NamedTuple):
    id: Word
    artifact: Word
    body: tuple[CaseLine, ...]
    span: Span


class Skip(NamedTuple):
    id: Word
    artifact: Word
    reason: Word
    span: Span


class Dataset(NamedTuple):
    name: Word
    path: Word
    options: tuple[Option, ...]
    span: Span


class DatasetTest(NamedTuple):
    """`test name on artifact over dataset { ... }`."""

    name: Word
    artifact: Word
    dataset: Word
    body: tuple[ClaimLine, ...]
    span: Span


class Policy(NamedTuple):
    name: Word
    artifact: Word
    body: tuple[ClaimLine, ...]
    span: Span


class Template(NamedTuple):
    name: Word
    path: Word
    artifact: Word | None
    dataset: Word | None
    body: tuple[TemplateLine, ...]
    span: Span
