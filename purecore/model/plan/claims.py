"""What authors claim about their artifacts: written cases, policies, and dataset and template tests."""

from __future__ import annotations

from collections.abc import Mapping

import attrs

from purecore.model.logic.expressions import Expression
from purecore.model.logic.outcomes import Rejection, Save
from purecore.model.source.spans import Span
from purecore.model.types.composite import Field
from purecore.model.values import Value


@attrs.frozen(eq=False)
class Claim:
    """`[when CONDITION] expect EXPECTED`."""

    expected: Expression
    when: Expression | None = None
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)


@attrs.frozen(eq=False)
class WrittenStep:
    """`label` names a transition or an event."""

    label: str
    arguments: Mapping[str, Value]
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)


@attrs.frozen(eq=False, kw_only=True)
class WrittenCase:
    """A `case` block. What it does not mention is None. `given` may be invalid, and may leave inputs out."""

    id: str
    artifact: str
    name: str
    description: str
    given: Mapping[str, Value]
    steps: tuple[WrittenStep, ...] | None
    conditions: tuple[Expression, ...]
    rejected: Rejection | None
    saves: tuple[Save, ...] | None
    calls: tuple[str, ...] | None
    anonymous: bool
    span: Span


@attrs.frozen(eq=False)
class Skip:
    id: str
    artifact: str
    reason: str
    span: Span


@attrs.frozen(eq=False)
class Policy:
    name: str
    artifact: str
    claims: tuple[Claim, ...]
    span: Span
    title: str = ""
    description: str = ""
    # It stands for a flow's `always` line, whose claim reads the flow's own names after every step.
    is_always: bool = False


@attrs.frozen(eq=False)
class Dataset:
    """`file` is relative to the suite, with forward slashes. The last three options settle what cells leave open."""

    name: str
    file: str
    key: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    dates: str | None = None
    offset: str | None = None
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)


@attrs.frozen(eq=False, kw_only=True)
class DatasetTest:
    """`columns` are the artifact's parameters, then the other columns that the claims read."""

    name: str
    title: str = ""
    description: str = ""
    artifact: str
    dataset: Dataset
    columns: tuple[Field, ...]
    claims: tuple[Claim, ...]
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)


@attrs.frozen(eq=False, kw_only=True)
class TemplateTest:
    """`file` and `snapshots` are relative to the suite. `given` keeps the digits that decimals were written with."""

    name: str
    title: str = ""
    description: str = ""
    file: str
    artifact: str | None = None
    dataset: Dataset | None = None
    columns: tuple[Field, ...] = ()
    given: Mapping[str, Expression] = attrs.Factory(dict)
    claims: tuple[Claim, ...] = ()
    snapshots: tuple[str, ...] = ()
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)
