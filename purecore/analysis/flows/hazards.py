"""The ways in which a walk can fail: an expression faults, a variable overflows, no guard holds, or it never ends."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from purecore.analysis.flows.explorer import Explorer, Witness
from purecore.analysis.flows.queries import WalkQuery
from purecore.analysis.flows.routes import Route, Router, conditions_of
from purecore.analysis.flows.symbolic.graphs import components
from purecore.analysis.flows.symbolic.state_graph import Edge, Node
from purecore.analysis.flows.symbolic.terms import Conditions
from purecore.analysis.flows.symbolic.transitions import ControlFlowGraph, TransitionRelation, verdict_of
from purecore.analysis.solver import Point
from purecore.model.logic import expressions as e
from purecore.model.logic.expressions import Expression, Not
from purecore.model.logic.flows import SetEffect, values_of
from purecore.model.plan.coverage import Reason

_MOST_CYCLE_STEPS = 2000


class Danger(Enum):
    FAULT = auto()
    OUT_OF_RANGE = auto()
    STUCK = auto()


class Hazard(NamedTuple):
    """`subject` is the term that faults or overflows. A hazard in the `opening` comes before the start state."""

    danger: Danger
    query: WalkQuery
    subject: Expression | None = None
    written: Expression | SetEffect | None = None
    opening: bool = False


def hazards(flow_graph: ControlFlowGraph) -> Iterator[Hazard]:
    """Every hazard but those that plainly cannot happen. Each is the first thing to go wrong on its walk."""
    found = [hazard._replace(opening=True) for hazard in _of_relation(flow_graph, flow_graph.opening(flow_graph.flow))]
    for state in flow_graph.depths:
        for relation in flow_graph.relations(state):
            found += _of_relation(flow_graph, relation)
        if not flow_graph.waits(state):
            found.append(Hazard(Danger.STUCK, WalkQuery(state, flow_graph.refusal(state, None))))
    return (hazard for hazard in found if flow_graph.terms.conditions(hazard.query.conditions, {}) is not None)


def _of_relation(flow_graph: ControlFlowGraph, relation: TransitionRelation) -> Iterator[Hazard]:
    transition = relation.transition

    def when(*conditions: Expression) -> WalkQuery:
        return WalkQuery(transition.source, conditions, transition.event)

    if transition.guard is not None:
        verdict = verdict_of(transition.guard)
        yield Hazard(Danger.FAULT, when(*relation.asked, e.Fails(verdict)), verdict, transition.guard)
    for effect, reached, earlier in relation.stages:
        for value in values_of(effect).values():
            term = flow_graph.terms.under(value, earlier)
            yield Hazard(Danger.FAULT, when(*reached, e.Fails(term)), term, value)
            if isinstance(effect, SetEffect) and effect.name in flow_graph.variable_types:
                overflows = Not(e.Fits(term, flow_graph.variable_types[effect.name]))
                yield Hazard(Danger.OUT_OF_RANGE, when(*reached, overflows), term, effect)


def provoke(explorer: Explorer, hazard: Hazard, also: Conditions = ()) -> Witness | Reason:
    """A walk that meets the hazard, while the conditions `also` hold."""
    conditions = (*also, *hazard.query.conditions)
    if not hazard.opening:
        return explorer.reach(hazard.query._replace(conditions=conditions), finish=False)
    unknowns = explorer.machine.unknowns
    point = unknowns.solve(unknowns.origin, conditions)
    return point if isinstance(point, Reason) else Witness((), point)


def endless_walk(explorer: Explorer, also: Conditions = ()) -> Witness | Reason:
    """A walk whose last automatic transitions bring it back to where it was, so that it goes round them for ever."""
    flow_graph = explorer.machine.flow_graph
    if not any(each.event is None and flow_graph.repeats(each) for each in flow_graph.flow.transitions):
        return Reason.INFEASIBLE
    for _, router in explorer.routers():
        if (found := _Cycles(explorer, router, also).first()) is not Reason.BOUND:
            return found
    return Reason.BOUND


def _automatic(node: Node) -> list[Edge]:
    return [edge for edge in node.outgoing if edge.move.event is None]


class _Cycles:
    def __init__(self, explorer: Explorer, router: Router, also: Conditions) -> None:
        self._machine = explorer.machine
        self._router = router
        self._also = also
        self._nodes = list(router.state_graph.nodes.values())
        self._leaders = components(self._nodes, lambda node: (edge.target for edge in _automatic(node)))
        self._steps_left = _MOST_CYCLE_STEPS
        self._verdict = Reason.INFEASIBLE

    def first(self) -> Witness | Reason:
        done: set[Node] = set()
        for node in self._nodes:
            if node.configuration.blurred:
                self._verdict = Reason.BOUND if self._within(node) else self._verdict
                continue
            for cycle, point in self._from(node, done):
                pause = self._machine.demand(self._machine.pause(node.configuration, None), self._also)
                if pause is None:
                    break
                found = self._router.through((Edge(node, pause, node), *cycle), finish=False, near=point)
                if isinstance(found, Route):
                    return Witness(tuple(edge.move for edge in found.edges), found.point)
                self._note(found)
            done.add(node)
        return self._verdict

    def _within(self, node: Node) -> list[Edge]:
        return [edge for edge in _automatic(node) if self._leaders[edge.target] is self._leaders[node]]

    def _from(self, first: Node, done: set[Node]) -> Iterator[tuple[tuple[Edge, ...], Point]]:
        """The cycles through `first` that pass no node twice, and none that is `done`."""
        pending: list[tuple[tuple[Edge, ...], Point]] = [((), self._machine.unknowns.origin)]
        while pending:
            edges, point = pending.pop()
            passed = {edge.target for edge in edges}
            for edge in self._within(edges[-1].target if edges else first):
                if edge.target in done or edge.target in passed:
                    continue
                self._steps_left -= 1
                if self._steps_left < 0:
                    self._note(Reason.BOUND)
                    return
                solved = self._machine.unknowns.solve(point, edge.move.conditions, conditions_of(edges))
                if isinstance(solved, Reason):
                    self._note(solved)
                elif edge.target is first:
                    yield (*edges, edge), solved
                else:
                    pending.append(((*edges, edge), solved))

    def _note(self, reason: Reason) -> None:
        if reason is not Reason.INFEASIBLE:
            self._verdict = reason
