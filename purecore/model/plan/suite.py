"""The checked model: what a source means, once no pass has found an error in it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import attrs

from purecore.model.plan.settings import Kind
from purecore.model.source.spans import Span
from purecore.model.values import Value

if TYPE_CHECKING:
    from purecore.model.plan.program import Program
    from purecore.model.plan.scenarios import Scenario


@attrs.frozen
class TestRequest:
    """A test line. `settings` holds the run settings that the line gives, and `options` its case options."""

    kind: Kind
    name: str
    settings: Mapping[str, Value]
    options: Mapping[str, Value]
    span: Span


@attrs.frozen
class ScenarioRequest:
    scenario: Scenario
    kinds: tuple[Kind, ...]
    span: Span


@attrs.frozen
class Suite:
    """`defaults` holds each kind's run settings after the config. `program` is None when nothing is declared."""

    name: str
    agent: str
    intent: str
    seed: int
    defaults: Mapping[Kind, Mapping[str, Value]]
    requests: tuple[TestRequest | ScenarioRequest, ...]
    program: Program | None
