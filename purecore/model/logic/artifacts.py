"""Artifacts: actions, the five logic blocks, and flows."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from typing import ClassVar

import attrs

from purecore.model.logic.expressions import ArtifactCall, Expression, Not, all_of
from purecore.model.logic.shortlist import Shortlist
from purecore.model.source.spans import Span
from purecore.model.types import ANY, mentions_mark
from purecore.model.types.base import Type
from purecore.model.types.composite import Field, RecordType
from purecore.model.values import Value

RESULT = "result"


class Location(StrEnum):
    """Where a request carries a parameter. One with no location is a field of the JSON body."""

    PATH = "path"
    QUERY = "query"
    HEADER = "header"
    COOKIE = "cookie"
    FORM = "form"
    BODY = "body"


class Style(StrEnum):
    """How a parameter's value is written as text, where that is not its location's usual way."""

    COMMA = "comma"
    SPACE = "space"
    PIPE = "pipe"
    DEEP = "deep"
    JSON = "json"
    FILE = "file"


@attrs.frozen
class Parameter(Field):
    """With `source`, the valid value comes from a fixture at run time."""

    location: Location | None = None
    source: Expression | None = None
    style: Style | None = None

    @property
    def is_fresh(self) -> bool:
        return mentions_mark(self.type, "fresh")


@attrs.frozen
class Route:
    """With no `ok`, any 2xx status accepts. With no `rejects`, 400 and 422 reject. `content` is a media type."""

    method: str
    path: str
    ok: tuple[int, ...] = ()
    rejects: tuple[int, ...] = ()
    content: str | None = None


@attrs.frozen(eq=False)
class Rule:
    name: str
    condition: Expression
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)


@attrs.frozen(eq=False)
class Assignment:
    name: str
    value: Expression
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)


# With both slots and a `cached_property`, attrs adds a `__getattr__`, which slows the reading of every attribute.
@attrs.frozen(eq=False, kw_only=True, slots=False)
class Artifact:
    """`outputs` have the types that a caller sees. Unless they are named, there is at most one, called `result`."""

    type: ClassVar[str] = "block"
    logic_type: ClassVar[str] = ""

    name: str
    parameters: tuple[Parameter, ...]
    outputs: tuple[Field, ...]
    named_outputs: bool = False
    http: Route | None = None
    requires: tuple[Rule, ...] = ()
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)

    @cached_property
    def input_type(self) -> RecordType:
        return RecordType(self.parameters)

    @property
    def preconditions(self) -> list[Expression]:
        return [rule.condition for rule in self.requires]

    @property
    def result_type(self) -> Type:
        if self.named_outputs:
            return RecordType(self.outputs)
        return self.outputs[0].type if self.outputs else ANY


@attrs.frozen(eq=False, kw_only=True, slots=False)
class Action(Artifact):
    type: ClassVar[str] = "action"

    ensures: tuple[Rule, ...] = ()
    cleanup: ArtifactCall | None = None
    anonymous: bool = False


@attrs.frozen(eq=False, kw_only=True, slots=False)
class Validation(Artifact):
    logic_type: ClassVar[str] = "Validation"

    condition: Expression


@attrs.frozen(eq=False, kw_only=True, slots=False)
class ValidationSet(Artifact):
    logic_type: ClassVar[str] = "ValidationSet"

    rules: tuple[Rule, ...]

    @cached_property
    def shortlist(self) -> Shortlist:
        """Of the rules that may fail."""
        return Shortlist([Not(rule.condition) for rule in self.rules])


@attrs.frozen(eq=False, kw_only=True, slots=False)
class Formula(Artifact):
    """Each assignment may read the ones before it. Every output is assigned once; the other names are `let`s."""

    logic_type: ClassVar[str] = "Formula"

    assignments: tuple[Assignment, ...]


class HitPolicy(StrEnum):
    UNIQUE = "unique"
    FIRST = "first"
    ANY = "any"
    PRIORITY = "priority"
    RULE_ORDER = "rule_order"
    OUTPUT_ORDER = "output_order"
    COLLECT = "collect"
    SUM = "sum"
    MIN = "min"
    MAX = "max"
    COUNT = "count"


# Under these, each output is a list with an item for each row that matches.
LISTING_POLICIES = frozenset({HitPolicy.RULE_ORDER, HitPolicy.OUTPUT_ORDER, HitPolicy.COLLECT})


@attrs.frozen(eq=False, slots=False)
class Row:
    """`conditions` has a test for each input column, or None for `-`. `label` comes from them, and is unique."""

    label: str
    conditions: tuple[Expression | None, ...]
    outputs: Mapping[str, Expression]
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)

    @cached_property
    def matches(self) -> Expression:
        return all_of(filter(None, self.conditions))


@attrs.frozen(eq=False, kw_only=True, slots=False)
class DecisionTable(Artifact):
    """`priorities` ranks the values of each enum output, highest first, with the leftmost column deciding first."""

    logic_type: ClassVar[str] = "DecisionTable"

    hit: HitPolicy
    columns: tuple[Expression, ...]
    rows: tuple[Row, ...]
    priorities: tuple[tuple[str, tuple[Value, ...]], ...] = ()
    # `gaps=reached`: a gap is reported only if the table's callers can lead to it.
    only_reached_gaps: bool = False

    @cached_property
    def shortlist(self) -> Shortlist:
        return Shortlist([row.matches for row in self.rows])


@attrs.frozen(eq=False, slots=False)
class Branch:
    """A `when`, or with no condition an `otherwise`. It has further `branches`, or is a leaf with `outputs`.

    `label` comes from the conditions on the way to it, and is unique in the tree.
    """

    label: str
    condition: Expression | None = None
    branches: tuple[Branch, ...] = ()
    outputs: Mapping[str, Expression] = attrs.Factory(dict)
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)

    @cached_property
    def shortlist(self) -> Shortlist:
        return Shortlist([branch.condition for branch in self.branches])


@attrs.frozen(eq=False, kw_only=True, slots=False)
class DecisionTree(Artifact):
    logic_type: ClassVar[str] = "DecisionTree"

    branches: tuple[Branch, ...]

    @cached_property
    def shortlist(self) -> Shortlist:
        return Shortlist([branch.condition for branch in self.branches])

    def every_branch(self) -> list[Branch]:
        """Each comes after its parent."""
        found = list(self.branches)
        for branch in found:
            found += branch.branches
        return found
