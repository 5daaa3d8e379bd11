"""Proves a query impossible from the flow's counters and flags alone, with all else free within its type."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from purecore.analysis.flows.queries import WalkQuery
from purecore.analysis.flows.symbolic.transitions import ControlFlowGraph
from purecore.analysis.solver import Budget, Solver
from purecore.analysis.solver.budget import Z3_STEPS_IN_HASTE
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.evaluator import Names
from purecore.model.logic.flows import SetEffect, Transition
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.substitution import names_read, substitute
from purecore.model.types.validation import fits
from purecore.model.values import Value, identity

_MOST_PLACES = 5000
_MOST_QUESTIONS = 16


class Counters:
    """A counter is a variable that is worked out from constants and other counters only."""

    def __init__(self, flow_graph: ControlFlowGraph, artifacts: Mapping[str, Artifact]) -> None:
        self._flow_graph, self._flow, self._artifacts = flow_graph, flow_graph.flow, artifacts
        self._spans: dict[str, int] = {}
        self._solvers: dict[str | None, Solver] = {}
        self._answers: dict[tuple[str | None, frozenset[e.Expression]], bool] = {}

    def rules_out(self, query: WalkQuery) -> bool:
        chosen = [each.chosen for each in self._flow_graph.relations(query.state) if (each.transition,) == query.takes]
        conditions = [*(chosen[0] if chosen else ()), *query.plainly, *query.conditions]
        tests = [each for condition in conditions for each in e.conjuncts(condition)]
        counters, places = self._reachable
        read = sorted(counters.intersection(frozenset().union(*map(names_read, tests))))
        known = [each for each in tests if names_read(each) <= counters]
        alike = {identity([*map(each.get, read)]): each for each in places.get(query.state, ())}
        left = [each for each in alike.values() if self._may_hold(known, each)]
        others = [each for each in tests if each not in known]
        if not left or not others:
            return not left
        if self._is_impossible(query.event, [*tests, *self._invariants(tests)]):
            return True
        if not read or len(left) > _MOST_QUESTIONS:
            return False
        others += self._invariants(tests)
        literal = self._flow_graph.terms.literal
        pinned = ({name: literal(each[name]) for name in read} for each in left)
        return all(self._is_impossible(query.event, [substitute(it, each) for it in others]) for each in pinned)

    def always_holds(self, claim: e.Expression) -> bool:
        """Whether it is true at the start, and no transition can make it false or leave it with no value."""
        flow_graph, terms = self._flow_graph, self._flow_graph.terms
        opening, holds = flow_graph.opening(self._flow), terms.holding([claim])
        first = {each.name: e.NOTHING for each in self._flow.outputs} | dict(opening.updates)
        if not self._is_impossible(None, [*opening.taken, e.Not(substitute(holds, first))]):
            return False
        for relation in (each for state in flow_graph.depths for each in flow_graph.relations(state)):
            tests = [claim, *relation.taken, e.Not(substitute(holds, relation.updates))]
            is_touched = not names_read(claim).isdisjoint(relation.updates)
            if is_touched and not self._is_impossible(relation.transition.event, [*tests, *self._invariants(tests)]):
                return False
        return True

    def _invariants(self, tests: Sequence[e.Expression]) -> list[e.Expression]:
        read = frozenset().union(*map(names_read, tests))
        return [each for name, each in self._signs.items() if name in read]

    @cached_property
    def _signs(self) -> dict[str, e.Expression]:
        """For each number that no transition makes negative, though its type allows it, the test that says so."""
        flow_graph, found = self._flow_graph, dict[str, e.Expression]()
        relations = [it for at in flow_graph.depths for it in flow_graph.relations(at)]
        opening = flow_graph.opening(self._flow)
        for name, declared in self._flow.variable_types.items():
            plain = t.resolved(declared)
            if isinstance(plain, t.IntType | t.DecimalType) and plain.min is None:
                holds = e.Binary(">=", e.Name(name), e.Literal(0))
                breaks = ((it, e.Not(substitute(holds, it.updates))) for it in relations if name in it.updates)
                starts_so = self._is_impossible(None, [*opening.taken, e.Not(substitute(holds, opening.updates))])
                if starts_so and all(
                    self._is_impossible(it.transition.event, [holds, *it.taken, test]) for it, test in breaks
                ):
                    found[name] = holds
        return found

    def _is_impossible(self, event: str | None, tests: Sequence[e.Expression]) -> bool:
        if event not in self._solvers:
            flow = self._flow
            fields = [*flow.parameters, *(t.Field(each.name, each.type) for each in flow.variables)]
            fields += (t.Field(each.name, t.or_null(t.without_bounds(each.type))) for each in flow.outputs)
            fields += flow.events[event] if event is not None else ()
            self._solvers[event] = Solver(fields, self._artifacts, Budget(steps=Z3_STEPS_IN_HASTE[0]))
        # A reply or a fixture may be anything, so a test that reads one is left out. That only allows more.
        known = {*self._flow.variable_types, *(it.name for it in (*self._flow.parameters, *self._flow.outputs))}
        known.update(each.name for each in self._flow.events.get(event or "", ()))
        tests = [each for each in tests if names_read(each) <= known]
        terms = frozenset(map(self._flow_graph.terms.of, tests))
        if (event, terms) not in self._answers:
            self._answers[event, terms] = bool(
                self._solvers[event].rules_out(list(map(self._flow_graph.terms.of, tests)))
            )
        return self._answers[event, terms]

    def _may_hold(self, tests: Sequence[e.Expression], names: Names) -> bool:
        try:
            return all(Interpreter(self._artifacts).holds(each, names) for each in tests)
        except EvaluationError:
            return False

    @cached_property
    def _reachable(self) -> tuple[frozenset[str], Mapping[str, list[Names]]]:
        """The counters, and for each state all the values that they can have there."""
        flow = self._flow
        writes = [(each.name, each.initial) for each in flow.variables]
        writes += ((it.name, it.value) for each in flow.transitions for it in each.effects if isinstance(it, SetEffect))
        counters = frozenset(flow.variable_types)
        while mixed := {name for name, value in writes if name in counters and not names_read(value) <= counters}:
            counters -= mixed
        # One that runs far is left to the solver, and so is each that depends on it.
        while (places := self._places(counters)) is None:
            counters -= {max(sorted(counters), key=self._spans.__getitem__)}
            while mixed := {name for name, value in writes if name in counters and not names_read(value) <= counters}:
                counters -= mixed
        return counters, places

    def _places(self, counters: frozenset[str]) -> Mapping[str, list[Names]] | None:
        flow = self._flow
        opening = [SetEffect(each.name, each.initial) for each in flow.variables]
        queue = [(flow.start, each) for each in self._after(opening, {}, counters)]
        seen: dict[object, tuple[str, dict[str, Value]]] = {}
        for state, names in queue:
            if seen.setdefault((state, identity(list(names.values()))), (state, names))[1] is not names:
                continue
            if len(seen) > _MOST_PLACES and counters:
                self._spans = {name: len({identity(each[name]) for _, each in seen.values()}) for name in counters}
                return None
            for transition in self._open(state, names, counters):
                queue += ((transition.target, each) for each in self._after(transition.effects, names, counters))
        places: dict[str, list[Names]] = {}
        for state, names in seen.values():
            places.setdefault(state, []).append(names)
        return places

    def _open(self, state: str, names: Names, counters: frozenset[str]) -> Iterator[Transition]:
        for relation in self._flow_graph.relations(state):
            tests = [each for condition in relation.chosen for each in e.conjuncts(condition)]
            if self._may_hold([each for each in tests if names_read(each) <= counters], names):
                yield relation.transition

    def _after(self, effects: Sequence[object], before: Names, counters: frozenset[str]) -> list[dict[str, Value]]:
        """Nothing, if an effect faults."""
        names = dict(before)
        with suppress(EvaluationError):
            for effect in effects:
                if isinstance(effect, SetEffect) and effect.name in counters:
                    names[effect.name] = Interpreter(self._artifacts).evaluate(effect.value, names)
                    if not fits(self._flow.variable_types[effect.name], names[effect.name]):
                        return []
            return [names]
        return []
