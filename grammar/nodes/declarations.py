"""Nodes for named types, entities, signatures, actions and what a stateful service needs.

A body holds its lines in source order. Whether a line is missing or repeated is for the semantic passes to say.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

from purecore.grammar.nodes.expressions import Binding, Call, Expression, Literal
from purecore.grammar.nodes.lines import Word
from purecore.grammar.nodes.types import Field, TypeExpression
from purecore.model.source.spans import Span


class TypeDeclaration(NamedTuple):
    name: Word
    type: TypeExpression
    span: Span


class Constant(NamedTuple):
    name: Word
    value: Expression
    span: Span


class Entity(NamedTuple):
    name: Word
    fields: tuple[Field, ...]
    span: Span


class Store(NamedTuple):
    """`store entity in sql("table", url = env("VARIABLE"))`."""

    entity: Word
    place: Call
    span: Span


class Parameter(NamedTuple):
    """`name?: T in query style=comma from user.id`. `origin` is the fixture's name and then its fields, or empty."""

    name: Word
    optional: bool
    type: TypeExpression
    location: Word | None
    origin: tuple[Word, ...]
    span: Span
    style: Word | None = None


class Outputs(NamedTuple):
    """`-> (a: T, b: T)`."""

    fields: tuple[Field, ...]
    span: Span


class Signature(NamedTuple):
    """`(parameters) -> result`. Any artifact may have a result or none, as far as the grammar goes."""

    parameters: tuple[Parameter, ...]
    result: TypeExpression | Outputs | None
    span: Span


class Rule(NamedTuple):
    """`name: condition` in a validation set."""

    name: Word
    condition: Expression
    span: Span


class Require(NamedTuple):
    name: Word
    condition: Expression
    span: Span


class Ensure(NamedTuple):
    name: Word
    condition: Expression
    span: Span


class Http(NamedTuple):
    """`http POST "/users" ok=201 rejects=400,422`. The method is any word, and the statuses are any numbers."""

    method: Word
    path: Word
    ok: tuple[Literal, ...]
    rejects: tuple[Literal, ...]
    span: Span
    content: Word | None = None


class NoAuth(NamedTuple):
    """`auth none`."""

    span: Span


class Cleanup(NamedTuple):
    call: Call
    span: Span


class Reply(NamedTuple):
    """`reply 400,422 "application/json" headers { ETag: String } -> Problem`. Any word may stand for the statuses."""

    statuses: Word
    media: tuple[Word, ...]
    headers: tuple[Field, ...]
    body: TypeExpression | None
    span: Span


class Example(NamedTuple):
    bindings: tuple[Binding, ...]
    span: Span


class Take(NamedTuple):
    """`take body.owner from user.id`."""

    path: tuple[Word, ...]
    origin: tuple[Word, ...]
    span: Span


class Needs(NamedTuple):
    """`needs the_pet`."""

    name: Word
    span: Span


class Adds(NamedTuple):
    """`adds id from location`."""

    name: Word
    origin: tuple[Word, ...]
    span: Span


class Hold(NamedTuple):
    reason: Word
    span: Span


OperationLine: TypeAlias = Reply | Example | Take | Needs | Adds | Hold
ActionLine: TypeAlias = Require | Ensure | Http | NoAuth | Cleanup | OperationLine


class Action(NamedTuple):
    name: Word
    signature: Signature
    body: tuple[ActionLine, ...]
    span: Span

    def lines(self, sort: type[Any]) -> list[Any]:
        return [line for line in self.body if isinstance(line, sort)]


class Route(NamedTuple):
    """A top-level `http ... for Artifact`."""

    http: Http
    artifact: Word
    span: Span


class Fixture(NamedTuple):
    """`fixture name = Call() per run cleanup Call()`. The scope is `run` or `case`."""

    name: Word
    call: Call
    scope: Word | None
    cleanup: Call | None
    span: Span


class Auth(NamedTuple):
    """A top-level `auth` line.

    The schemes `header`, `query` and `cookie` have a name, one value and perhaps a prefix. `basic` has two values,
    and `bearer` has one.
    """

    scheme: Word
    name: Word | None
    values: tuple[Expression, ...]
    prefix: Word | None
    span: Span
    user: Word | None = None
