"""What each name in a source stands for, which is what an editor needs to find, explain and rename it."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from purecore.model.source.spans import Span
from purecore.model.types.base import Type


class Sort(StrEnum):
    IDENTITY = "identity"
    TYPE = "type"
    CONSTANT = "constant"
    ENTITY = "entity"
    ARTIFACT = "artifact"
    FIXTURE = "fixture"
    DATASET = "dataset"
    POLICY = "policy"
    TEST = "test"
    ROUTE = "route"
    STEPS = "steps"
    PARAMETER = "parameter"
    OUTPUT = "output"
    FIELD = "field"
    VARIABLE = "variable"
    RULE = "rule"
    STATE = "state"
    EVENT = "event"
    LABEL = "label"


class Reference(NamedTuple):
    """One appearance of a name. All appearances of one thing have the same `definition`, itself among them."""

    span: Span
    definition: Span
    sort: Sort
    type: Type | None = None
