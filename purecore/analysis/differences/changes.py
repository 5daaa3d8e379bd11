"""What a comparison finds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import WalkStep
from purecore.model.logic.outcomes import Outcome
from purecore.model.source.spans import Span
from purecore.model.values import Value


class Sort(StrEnum):
    # The two versions give different results for some valid inputs.
    DIFFERS = "differs"
    NARROWER = "narrower"
    WIDER = "wider"
    ADDED = "added"
    REMOVED = "removed"
    # Something that has no result to compare, such as a route or a scenario.
    CHANGED = "changed"
    UNDECIDED = "undecided"


class Ending(NamedTuple):
    """What one version did. It has no `outcome` if it faulted or refused an event, and `fault` is then the code."""

    artifact: Artifact
    outcome: Outcome | None
    fault: str = ""


class Change(NamedTuple):
    """`part` is the row, the rule or the parameter of the `subject`. `inputs` show the change, if any can."""

    subject: str
    sort: Sort
    part: str = ""
    span: Span | None = None
    note: str = ""
    inputs: Mapping[str, Value] | None = None
    events: Sequence[WalkStep] = ()
    endings: tuple[Ending, Ending] | None = None
    # Both versions of the subject, for the marks of their secrets.
    artifacts: Sequence[Artifact] = ()
