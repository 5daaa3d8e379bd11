"""A case: inputs, and what is expected of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import StrEnum

import attrs

from purecore.model.coverage import Uncovered
from purecore.model.expressions import Expression
from purecore.model.values import Value

# The code of a flow's refusal of an event. The rejection's parameter is then the event.
REFUSED = "refused"
# In a written case, this name is the status of the HTTP response.
STATUS = "status"


class CaseKind(StrEnum):
    VALID = "valid"
    BOUNDARY = "boundary"
    INVALID = "invalid"


class Origin(StrEnum):
    GENERATED = "generated"
    WRITTEN = "written"


@attrs.frozen
class Rejection:
    parameter: str
    code: str


@attrs.frozen
class Save:
    entity: str
    fields: Mapping[str, Value]


def saves_value(saves: Iterable[Save]) -> Value:
    """The saves as one value, so that they compare as values do."""
    return [[save.entity, dict(save.fields)] for save in saves]


@attrs.frozen
class Step:
    """One transition of a walk. A test sends `event`, if there is one. A `refused` step leaves the state as it was."""

    source: str
    label: str
    target: str
    event: str | None = None
    arguments: Mapping[str, Value] = attrs.Factory(dict)
    refused: bool = False

    @property
    def transition_id(self) -> str:
        return f"{self.source}.{self.label}.{self.target}"


@attrs.frozen
class Expectation:
    """Whatever is None is not checked. Without `rejected`, the call must be accepted.

    `outputs` may name only some of the outputs. `conditions` are a written case's other `expect` lines.
    """

    rejected: Rejection | None = None
    bool_result: bool | None = None
    failed_rules: tuple[str, ...] | None = None
    outputs: Mapping[str, Value] | None = None
    terminal: str | None = None
    saves: tuple[Save, ...] | None = None
    called_artifacts: tuple[str, ...] | None = None
    conditions: tuple[Expression, ...] = ()


@attrs.frozen
class Case:
    id: str
    name: str
    description: str
    kind: CaseKind
    origin: Origin
    inputs: Mapping[str, Value]
    expect: Expectation
    base: str | None = None
    steps: tuple[Step, ...] | None = None
    # A security case carries the marker string of this shape: sql, shell, path, template or markup.
    marker: str | None = None
    # The case is sent without credentials.
    anonymous: bool = False
    # The author gave these inputs, so they are sent as they are in spite of `fresh` or `from`.
    verbatim: tuple[str, ...] = ()


@attrs.frozen
class Generated:
    """What a generator gives for one artifact."""

    cases: tuple[Case, ...] = ()
    uncovered: tuple[Uncovered, ...] = ()
