"""Flows: states, and the guarded transitions between them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import ClassVar

import attrs

from purecore.model.logic.artifacts import Artifact, Rule
from purecore.model.logic.expressions import ArtifactCall, Expression
from purecore.model.source.spans import Span
from purecore.model.types.base import Type
from purecore.model.types.composite import Field
from purecore.model.values import Value

# The one state of a flow that names none.
UNNAMED = ""
# The user whose calls have no credentials.
NOBODY = "none"
# What an `expect` among the effects sees of a step, unless the flow declares the name.
REPLY, STATUS, HEADERS = ANSWER = ("reply", "status", "headers")


@attrs.frozen
class Reference:
    """The argument at a `path` is what the target chose at `reply` for an earlier event. `step` counts those from 0.

    With no `step`, it is a fixture's value, and `reply` starts with the fixture's name.
    """

    path: tuple[str | int, ...]
    reply: tuple[str, ...]
    step: int | None = None


@attrs.frozen
class WalkStep:
    """One transition of a walk. A test sends `event`, if there is one.

    A `refused` step that no transition describes has its event as its label, and changes nothing.
    """

    source: str
    label: str
    target: str
    event: str | None = None
    arguments: Mapping[str, Value] = attrs.Factory(dict)
    refused: bool = False
    everywhere: bool = False
    references: tuple[Reference, ...] = ()

    def sent_with(self, arguments: Mapping[str, Value]) -> WalkStep:
        return WalkStep(self.source, self.label, self.target, self.event, arguments, self.refused, self.everywhere)

    @property
    def transition_id(self) -> str:
        return self.label if self.everywhere else f"{self.source}.{self.label}.{self.target}"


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
class ExpectEffect(Effect):
    condition: Expression


def values_of(effect: Effect) -> Mapping[str, Expression]:
    """What an effect works out, under the name of what it sets, the field that it saves or what it calls."""
    if isinstance(effect, SetEffect):
        return {effect.name: effect.value}
    if isinstance(effect, SaveEffect):
        return effect.fields
    return {effect.call.artifact: effect.call} if isinstance(effect, CallEffect) else {}


@attrs.frozen(eq=False)
class ActionCall:
    """An event that is sent by calling an action, with a `user`'s credentials.

    `named` are the paths among its arguments that the transition reads or fixes, and `fixed` gives some their values.
    """

    action: str
    user: str | None = None
    named: tuple[str, ...] = ()
    fixed: Mapping[str, Expression] = attrs.Factory(dict)


@attrs.frozen(eq=False, slots=False)
class Transition:
    """With no `event` it is automatic. With no `guard` it is taken if no earlier one is.

    Every transition on one event has the same `parameters`. Effects happen in order, each seeing the last.
    One that is written with no states is `everywhere`, and each waiting state has a copy. With `rejects`, the step is
    refused with one of those statuses or codes, or if there are none, in any way.
    """

    source: str
    label: str
    target: str
    event: str | None = None
    parameters: tuple[Field, ...] = ()
    guard: Expression | None = None
    effects: tuple[Effect, ...] = ()
    everywhere: bool = False
    call: ActionCall | None = None
    rejects: tuple[int | str, ...] | None = None
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)

    @property
    def sets(self) -> bool:
        return any(isinstance(effect, SetEffect) for effect in self.effects)

    def expressions(self) -> Iterator[Expression]:
        """The guard, and then all that the effects evaluate."""
        yield from filter(None, [self.guard])
        for effect in self.effects:
            yield from [effect.condition] if isinstance(effect, ExpectEffect) else values_of(effect).values()

    @cached_property
    def id(self) -> str:
        return self.step.transition_id

    @cached_property
    def step(self) -> WalkStep:
        """Thousands of long walks have few distinct steps between them."""
        refused = self.rejects is not None
        return WalkStep(self.source, self.label, self.target, self.event, refused=refused, everywhere=self.everywhere)


@attrs.frozen(eq=False, kw_only=True, slots=False)
class Flow(Artifact):
    """No transition leaves a terminal. A state's transitions are all automatic, or all wait for events."""

    type: ClassVar[str] = "flow"

    start: str
    terminals: tuple[str, ...]
    transitions: tuple[Transition, ...]
    variables: tuple[Variable, ...] = ()
    always: tuple[Rule, ...] = ()

    @cached_property
    def holds_data(self) -> bool:
        """Whether it is judged by what each step answers, and not by the state that the target says it is in."""
        return not self.terminals or any(
            each.call or each.rejects is not None or any(isinstance(it, ExpectEffect) for it in each.effects)
            for each in self.transitions
        )

    def takes(self, step: WalkStep) -> bool:
        """Whether the step is that of a transition. A refused one may be, through `rejects`."""
        return not step.refused or any(
            each.rejects is not None and each.id == step.transition_id for each in self.transitions
        )

    def may_stop(self, state: str) -> bool:
        """Whether a walk that waits in this state is whole."""
        return not self.terminals or state in self.terminal_set

    @cached_property
    def saves(self) -> bool:
        return any(isinstance(effect, SaveEffect) for each in self.transitions for effect in each.effects)

    @cached_property
    def calls(self) -> Mapping[str, ActionCall]:
        """The events that are calls."""
        return {each.event: each.call for each in self.transitions if each.call and each.event}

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
    def passing(self) -> frozenset[str]:
        """The states in which a walk neither ends nor waits."""
        return frozenset(
            state
            for state, ways in self.outgoing.items()
            if state not in self.terminal_set and (ways[0].event is None if ways else self.terminals)
        )

    @cached_property
    def events(self) -> Mapping[str, tuple[Field, ...]]:
        """Each event, with its parameters."""
        return {each.event: each.parameters for each in self.transitions if each.event is not None}
