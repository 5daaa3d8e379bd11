"""Runs a flow one transition at a time on terms, in place of values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from purecore.analysis.domains import typical_inputs
from purecore.analysis.domains.listing import few_values
from purecore.analysis.flows.symbolic.terms import Bindings, Conditions, Terms
from purecore.analysis.flows.symbolic.transitions import ControlFlowGraph, TransitionRelation, may_read_unset
from purecore.analysis.flows.symbolic.type_facts import is_of_one_sort
from purecore.analysis.flows.symbolic.unknowns import Unknowns
from purecore.analysis.seeding import Key
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import Flow, SetEffect, Transition
from purecore.model.logic.substitution import names_read
from purecore.model.plan.coverage import Reason
from purecore.model.types import or_null, read_type, without_bounds
from purecore.model.types.composite import Field
from purecore.model.values import Value

_MOST_SPLITS = 64


class Configuration(NamedTuple):
    """A state, and a term for each stored name that is live there.

    A blurred configuration stands for many: where it has None, the name may hold any value of its type. `age` keeps
    apart two visits that must not merge.
    """

    state: str
    store: tuple[e.Expression | None, ...]
    age: int = 0
    blurred: bool = False


class Move(NamedTuple):
    """One way on from a configuration. With no `transition` the flow stays where it is, whatever `event` is sent.

    `arguments` names the unknown for each of the event's parameters. `demands` are what a caller added to
    the `plain` move's conditions, before `bindings` gave their names terms.
    """

    transition: Transition | None
    event: str | None
    target: Configuration
    conditions: Conditions
    arguments: Mapping[str, str]
    bindings: Bindings
    demands: Conditions = ()
    plain: Move | None = None


class Machine:
    """Keeps only the stored names that will be read again or are `observed` at the end, or with None, all of them.

    With `most_steps`, no walk is longer than that. With `inputs`, only the events' arguments are unknown.
    """

    def __init__(
        self,
        flow: Flow,
        artifacts: Mapping[str, Artifact],
        key: Key,
        *,
        observed: Iterable[str] | None = (),
        most_steps: int | None = None,
        inputs: Mapping[str, Value] | None = None,
    ) -> None:
        self.flow = flow
        self.artifacts = artifacts
        self.most_steps = most_steps
        fields = [*flow.parameters, *flow.outputs, *(each for event in flow.events.values() for each in event)]
        types = [*map(read_type, fields), *(variable.type for variable in flow.variables)]
        self.terms = Terms(artifacts, well_typed=all(map(is_of_one_sort, types)) and not may_read_unset(flow))
        self.flow_graph = ControlFlowGraph(flow, self.terms)
        loops = any(map(self.flow_graph.repeats, flow.transitions))
        self.unknowns = Unknowns(
            flow.parameters, artifacts, _usual(flow.parameters, key) if inputs is None else inputs, loops=loops
        )
        self._given = (
            {} if inputs is None else {p.name: self.terms.literal(inputs.get(p.name)) for p in flow.parameters}
        )
        self.usual_arguments = {event: _usual(fields, key.child(event)) for event, fields in flow.events.items()}
        everything = tuple(self.flow_graph.stored_types)
        self.live = (
            dict.fromkeys(flow.outgoing, everything) if observed is None else self.flow_graph.live_names(observed)
        )
        self._moves: dict[Configuration, tuple[Move, ...]] = {}
        opening = self.flow_graph.opening(flow)
        # Every walk needs these to hold.
        self.opening = tuple(self.terms.under(condition, self._given) for condition in opening.taken)
        first = dict.fromkeys(everything, e.NOTHING) | dict(opening.updates)
        store = tuple(self.terms.under(first[name], self._given) for name in self.live[flow.start])
        self.start = Configuration(flow.start, store)

    def moves(self, source: Configuration) -> tuple[Move, ...]:
        if source not in self._moves:
            relations = self.flow_graph.relations(source.state)
            self._moves[source] = tuple(move for relation in relations for move in self._follow(source, relation))
        return self._moves[source]

    def pause(self, source: Configuration, event: str | None) -> Move:
        return Move(None, event, source, (), *self._choices(source, event))

    def demand(self, move: Move, demands: Conditions) -> Move | None:
        """The move, made only when these hold too. It is None if they plainly cannot."""
        if not demands:
            return move
        more = self.terms.conditions(demands, move.bindings)
        conditions = None if more is None else self.terms.conditions((*more, *move.conditions), {})
        return None if conditions is None else move._replace(conditions=conditions, demands=demands, plain=move)

    def blur(self, source: Configuration, *, wholly: bool = False) -> Configuration:
        """One of finitely many configurations that stand for this one. Unless `wholly`, it keeps the steady names."""
        kept = () if wholly else self._steady_names
        names = self.live[source.state]
        store = tuple(term if name in kept else None for name, term in zip(names, source.store, strict=True))
        return Configuration(source.state, store, blurred=True)

    @cached_property
    def _steady_names(self) -> frozenset[str]:
        """Those that are only ever given terms over the inputs, and so have finitely many."""
        inputs = {parameter.name for parameter in self.flow.parameters}
        effects = (effect for transition in self.flow.transitions for effect in transition.effects)
        restless = (each.name for each in effects if isinstance(each, SetEffect) and names_read(each.value) - inputs)
        return frozenset(self.flow_graph.stored_types).difference(restless)

    def _choices(self, source: Configuration, event: str | None) -> tuple[Mapping[str, str], Bindings]:
        """New unknowns for the event's arguments, and the term that each name then has."""
        bindings = dict(self._given)
        for name, term in zip(self.live[source.state], source.store, strict=True):
            bindings[name] = term or self._any_value(name)
        arguments: dict[str, str] = {}
        if event is not None:
            for field in self.flow.events[event]:
                arguments[field.name] = self.unknowns.add(field, self.usual_arguments[event].get(field.name)).name
                bindings[field.name] = self.terms.of(e.Name(arguments[field.name]))
        return arguments, bindings

    def _any_value(self, name: str) -> e.Expression:
        return self.terms.of(e.Name(self.unknowns.add(*self._stand_ins[name]).name))

    @cached_property
    def _stand_ins(self) -> Mapping[str, tuple[Field, Value]]:
        # A variable always fits its type, but nothing holds an output to its bounds.
        types = {name: or_null(without_bounds(type)) for name, type in self.flow_graph.stored_types.items()}
        fields = [Field(name, type) for name, type in (types | self.flow_graph.variable_types).items()]
        usual = _usual(fields, Key(0))
        return {field.name: (field, usual.get(field.name)) for field in fields}

    def _follow(self, source: Configuration, relation: TransitionRelation) -> Iterator[Move]:
        transition = relation.transition
        if self.most_steps is not None:
            still_needed = self.flow_graph.remaining.get(transition.target, 0)
            if source.age + 1 + still_needed > self.most_steps:
                return
        arguments, bindings = self._choices(source, transition.event)
        if (conditions := self.terms.conditions(relation.taken, bindings)) is None:
            return
        names = self.live[transition.target]
        changed = {
            name: self.terms.under(relation.updates[name], bindings) for name in names if name in relation.updates
        }
        repeats = bool(changed) and self.flow_graph.repeats(transition)
        for more, settled in self._splits(changed) if repeats else [((), changed)]:
            # An argument that stays in the store must be a new unknown each time round.
            carries = repeats and any(not names_read(term).isdisjoint(arguments.values()) for term in settled.values())
            age = source.age + (carries or self.most_steps is not None)
            store = tuple(settled.get(name) or bindings[name] for name in names)
            target = Configuration(transition.target, store, age)
            yield Move(transition, transition.event, target, conditions + more, arguments, bindings)

    def _splits(self, changed: Bindings) -> list[tuple[Conditions, Bindings]]:
        """A case for each value of a name that has few, so that a loop comes back to a configuration already seen."""
        cases: list[tuple[Conditions, Bindings]] = [((), changed)]
        for name, term in changed.items():
            if isinstance(term, e.Literal):
                continue
            if values := few_values(self.flow_graph.stored_types[name], _MOST_SPLITS // len(cases)):
                literals = list(map(self.terms.literal, values))
                options = [(self.terms.of(e.Binary("==", term, literal)), literal) for literal in literals]
                if name not in self.flow_graph.variable_types:
                    options.append((self.terms.of(e.Not(e.any_of(test for test, _ in options))), term))
                cases = [((*more, test), {**so_far, name: to}) for more, so_far in cases for test, to in options]
        return cases


def _usual(fields: Sequence[Field], key: Key) -> Mapping[str, Value]:
    found = typical_inputs(fields, key)
    return {} if isinstance(found, Reason) else found
