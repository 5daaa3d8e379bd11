"""Flows: states, and the guarded transitions between them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

import attrs

from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.expressions import ArtifactCall, Expression
from purecore.model.source.spans import Span
from purecore.model.types.base import Type
from purecore.model.types.composite import Field
from purecore.model.values import Value


@attrs.frozen
class WalkStep:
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


@attrs.frozen(eq=False)
class Variable:
    name: str
    type: Type
    initial: Expression
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)


@attrs.frozen(eq=False)
class Effect:
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)


@attrs.frozen(eq=False)
class SetEffect(Effect):
    name: str
    value: Expression


@attrs.frozen(eq=False)
class SaveEffect(Effect):
    entity: str
    fields: Mapping[str, Expression]


@attrs.frozen(eq=False)
class CallEffect(Effect):
    call: ArtifactCall


@attrs.frozen(eq=False)
class Transition:
    """With no `event` it is automatic. With no `guard` it is taken if no earlier one is.

    Every transition on one event has the same `parameters`. Effects happen in order, each seeing the last.
    """

    source: str
    label: str
    target: str
    event: str | None = None
    parameters: tuple[Field, ...] = ()
    guard: Expression | None = None
    effects: tuple[Effect, ...] = ()
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)

    @cached_property
    def id(self) -> str:
        return f"{self.source}.{self.label}.{self.target}"

    @cached_property
    def step(self) -> WalkStep:
        """Thousands of long walks have few distinct steps between them."""
        return WalkStep(self.source, self.label, self.target, self.event)


@attrs.frozen(eq=False, kw_only=True, slots=False)
class Flow(Artifact):
    """No transition leaves a terminal. A state's transitions are all automatic, or all wait for events."""

    type: ClassVar[str] = "flow"

    start: str
    terminals: tuple[str, ...]
    transitions: tuple[Transition, ...]
    variables: tuple[Variable, ...] = ()

    @cached_property
    def variable_types(self) -> Mapping[str, Type]:
        return {variable.name: variable.type for variable in self.variables}

    @cached_property
    def terminal_set(self) -> frozenset[str]:
        return frozenset(self.terminals)

    @cached_property
    def outgoing(self) -> Mapping[str, tuple[Transition, ...]]:
        """Every state, the start first, with its transitions in the order written."""
        found: dict[str, list[Transition]] = {self.start: []}
        for transition in self.transitions:
            found.setdefault(transition.source, []).append(transition)
            found.setdefault(transition.target, [])
        for terminal in self.terminals:
            found.setdefault(terminal, [])
        return {state: tuple(transitions) for state, transitions in found.items()}

    @cached_property
    def events(self) -> Mapping[str, tuple[Field, ...]]:
        """Each event, with its parameters."""
        return {each.event: each.parameters for each in self.transitions if each.event is not None}
