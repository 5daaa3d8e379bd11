"""What a transition needs and does, as expressions over the names as they stand before it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from purecore.analysis.flows.symbolic.graphs import components, reachable
from purecore.analysis.flows.symbolic.terms import Bindings, Conditions, Terms
from purecore.model.logic import expressions as e
from purecore.model.logic.flows import Effect, Flow, SetEffect, Transition, values_of
from purecore.model.logic.substitution import names_read


class Stage(NamedTuple):
    """One effect. It happens when `reached` holds, and sees the `earlier` effects of its transition."""

    effect: Effect
    reached: Conditions
    earlier: Bindings


class TransitionRelation(NamedTuple):
    """The guard is read when `asked` holds, and wins when `chosen` does. With `taken`, no effect faults either."""

    transition: Transition
    asked: Conditions
    chosen: Conditions
    taken: Conditions
    stages: tuple[Stage, ...]
    updates: Bindings


def verdict_of(guard: e.Expression) -> e.Expression:
    """This faults where the guard does, and also where it is null, as an output that was never set is."""
    return e.Conditional(guard, e.TRUE, e.FALSE)


def states_without(flow: Flow, output: str) -> list[str]:
    """The states that arrows lead to without setting the output."""

    def onward(state: str) -> Iterator[str]:
        for transition in flow.outgoing[state]:
            if not any(isinstance(effect, SetEffect) and effect.name == output for effect in transition.effects):
                yield transition.target

    return list(reachable([flow.start], onward))


def may_read_unset(flow: Flow) -> bool:
    """Whether arrows lead to where an output is read, or to an end, before it is set."""
    for output in flow.outputs:
        states = states_without(flow, output.name)
        readers = [each for state in states for arrow in flow.outgoing[state] for each in arrow.expressions()]
        if any(state in flow.terminal_set for state in states) or any(
            output.name in names_read(each) for each in readers
        ):
            return True
    return False


class ControlFlowGraph:
    """A flow's relations, and what can be seen from its arrows alone."""

    def __init__(self, flow: Flow, terms: Terms) -> None:
        self.flow = flow
        self.terms = terms
        self.variable_types = {variable.name: variable.type for variable in flow.variables}
        # The variables and the outputs.
        self.stored_types = {output.name: output.type for output in flow.outputs} | self.variable_types
        self._relations: dict[str, tuple[TransitionRelation, ...]] = {}

    def relations(self, state: str) -> tuple[TransitionRelation, ...]:
        if state not in self._relations:
            self._relations[state] = tuple(self.relations_of(self.flow.outgoing[state]))
        return self._relations[state]

    def relations_of(self, transitions: Iterable[Transition]) -> Iterator[TransitionRelation]:
        failed: dict[str | None, Conditions] = {}
        for transition in transitions:
            asked = failed.get(transition.event, ())
            guard = self.terms.of(transition.guard or e.TRUE)
            failed[transition.event] = (*asked, self.terms.of(e.Not(guard)))
            yield self._relation(transition, asked, (*asked, guard), transition.effects)

    def opening(self, flow: Flow) -> TransitionRelation:
        """The way into the start state, which gives the variables their first values."""
        effects = tuple(SetEffect(each.name, each.initial, span=each.span) for each in flow.variables)
        return self._relation(Transition(flow.start, "", flow.start), (), (), effects)

    def _relation(
        self, transition: Transition, asked: Conditions, chosen: Conditions, effects: Iterable[Effect]
    ) -> TransitionRelation:
        taken, stages = chosen, []
        updates: Bindings = {}
        for effect in effects:
            stages.append(Stage(effect, taken, updates))
            values = [self.terms.under(value, updates) for value in values_of(effect).values()]
            if isinstance(effect, SetEffect):
                updates = {**updates, effect.name: values[0]}
            if isinstance(effect, SetEffect) and effect.name in self.variable_types:
                taken += (self.terms.of(e.Fits(values[0], self.variable_types[effect.name])),)
            else:
                taken += tuple(self.terms.of(e.Not(e.Fails(value))) for value in values)
        return TransitionRelation(transition, asked, chosen, taken, tuple(stages), updates)

    def refusal(self, state: str, event: str | None) -> Conditions:
        """When no transition of the state answers the event, or with no event, when the flow is stuck there."""
        rivals = [each for each in self.flow.outgoing[state] if each.event == event]
        return tuple(self.terms.of(e.Not(each.guard or e.TRUE)) for each in rivals)

    def waits(self, state: str) -> bool:
        """Whether the flow stays in the state until it is sent an event, as it does in a terminal."""
        choices = self.flow.outgoing[state]
        return choices[0].event is not None if choices else self.flow.may_stop(state)

    def targets(self, state: str) -> Iterator[str]:
        return (transition.target for transition in self.flow.outgoing[state])

    @cached_property
    def sources(self) -> Mapping[str, list[str]]:
        found: dict[str, list[str]] = {state: [] for state in self.flow.outgoing}
        for transition in self.flow.transitions:
            found[transition.target].append(transition.source)
        return found

    @cached_property
    def depths(self) -> Mapping[str, int]:
        """The states that arrows lead to from the start, nearest first."""
        return reachable([self.flow.start], self.targets)

    @cached_property
    def remaining(self) -> Mapping[str, int]:
        """For each state whose arrows lead to a terminal, how few of them do."""
        return reachable(self.flow.terminals or filter(self.waits, self.flow.outgoing), self.sources.__getitem__)

    @cached_property
    def loops(self) -> Mapping[str, str]:
        return components(self.flow.outgoing, self.targets)

    def repeats(self, transition: Transition) -> bool:
        return self.loops[transition.source] == self.loops[transition.target]

    def live_names(self, observed: Iterable[str]) -> Mapping[str, tuple[str, ...]]:
        """For each state, the stored names whose values may yet be read. Terminals read the `observed` ones."""
        live: dict[str, set[str]] = {state: set() for state in self.flow.outgoing}
        for terminal in self.flow.terminals:
            live[terminal].update(observed)
        pending = dict.fromkeys(self.depths) if self.stored_types else {}
        while pending:
            state, _ = pending.popitem()
            size = len(live[state])
            for relation in self.relations(state):
                live[state] |= self._read_by(relation) | (live[relation.transition.target] - set(relation.updates))
            if len(live[state]) > size:
                pending.update(dict.fromkeys(self.sources[state]))
        return {state: tuple(name for name in self.stored_types if name in names) for state, names in live.items()}

    def _read_by(self, relation: TransitionRelation) -> set[str]:
        read = set(names_read(relation.transition.guard or e.TRUE))
        for stage in relation.stages:
            for value in values_of(stage.effect).values():
                read |= names_read(value).difference(stage.earlier)
        return read.intersection(self.stored_types)
