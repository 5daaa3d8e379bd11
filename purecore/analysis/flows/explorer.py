"""Answers one question: is there a walk on which this happens?"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from purecore.analysis.flows.concrete.counters import Counters
from purecore.analysis.flows.concrete.dependencies import Dependencies
from purecore.analysis.flows.concrete.scout import suits
from purecore.analysis.flows.queries import WalkQuery
from purecore.analysis.flows.routes import Route, Router
from purecore.analysis.flows.symbolic.machine import Machine, Move
from purecore.analysis.flows.symbolic.state_graph import BUDGETS, Edge, Node, StateGraph
from purecore.analysis.solver import Point
from purecore.model.logic.flows import WalkStep
from purecore.model.plan.coverage import Reason
from purecore.model.values import Value

# How many questions the solver may be asked for one query in one state graph.
_MOST_QUESTIONS = 400
_MOST_RETRACED = 4
_MOST_TRANSITIONS_UNFOLDED = 24
# How many configurations may be made, over all queries, to end walks that no shared state graph ends.
_MOST_RESUMED = 20_000


class Witness(NamedTuple):
    """The moves of a real walk from the start, and values under which it happens."""

    moves: tuple[Move, ...]
    point: Point


class SearchResult(NamedTuple):
    """A witness, with its route and that route's router if it lies within one state graph."""

    witness: Witness
    way: tuple[Router, Route] | None = None


class Explorer:
    """Unfolds the flow further only when a question needs it."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._routers: list[tuple[Router, Router]] = []
        self._resumed = 0
        # The larger graphs of such a flow take minutes to search, and seldom hold what running it does not find.
        self.is_vast = (
            suits(machine.flow) and len(machine.flow.transitions) > _MOST_TRANSITIONS_UNFOLDED and _mixes(machine)
        )
        self.counters = Counters(machine.flow_graph, machine.artifacts) if suits(machine.flow) else None

    def routers(self) -> Iterator[tuple[Router, Router]]:
        """For ever larger state graphs, a router over all their nodes and one over their exact nodes."""
        for level, budget in enumerate(BUDGETS[: 1 if self.is_vast else None]):
            if level == len(self._routers):
                state_graph = StateGraph(self.machine, budget)
                self._routers.append((Router(state_graph), Router(state_graph, exact=True)))
            yield self._routers[level]
            if self._routers[level][0].state_graph.is_exact:
                return

    def reach(self, query: WalkQuery, *, finish: bool) -> Witness | Reason:
        """With `finish`, the walk goes on to a terminal. `infeasible` is a proof that there is no such walk."""
        found = self.route(query, finish=finish)
        return found if isinstance(found, Reason) else found.witness

    def route(self, query: WalkQuery, *, finish: bool) -> SearchResult | Reason:
        if self.machine.terms.conditions(query.conditions, {}) is None:
            return Reason.INFEASIBLE
        if self.counters is not None and self.counters.rules_out(query):
            return Reason.INFEASIBLE
        for routers in self.routers():
            found = self._route_within(routers, query, finish)
            if found is not Reason.BOUND:
                return found
            if finish and not self.is_vast and (witness := self._resume(routers, query)) is not None:
                return SearchResult(witness)
        return Reason.BOUND

    def _resume(self, routers: tuple[Router, Router], query: WalkQuery) -> Witness | None:
        """Meets the query, then unfolds anew from there: one counter may have to run far after another has moved."""
        if self._resumed > _MOST_RESUMED or isinstance(found := self._route_within(routers, query, False), Reason):
            return None
        moves, point = found.witness
        state_graph = StateGraph(self.machine, BUDGETS[0], moves[-1].target)
        self._resumed += state_graph.cost
        kept = tuple(condition for move in moves for condition in move.conditions)
        pause = self.machine.pause(moves[-1].target, None)._replace(conditions=kept)
        middle = [Edge(state_graph.start, pause, state_graph.start)]
        rest = Router(state_graph, exact=True).through(middle, finish=True, near=point)
        if isinstance(rest, Reason):
            return None
        return Witness((*moves, *(edge.move for edge in rest.edges[rest.required :])), rest.point)

    def _route_within(self, routers: tuple[Router, Router], query: WalkQuery, finish: bool) -> SearchResult | Reason:
        router, exact_router = routers
        unknowns = self.machine.unknowns
        last_question = unknowns.questions + _MOST_QUESTIONS
        doubts: list[Reason] = []
        for node in router.state_graph.by_state[query.state]:
            for middle in self.sites(node, query):
                if unknowns.questions > last_question or len(doubts) >= _MOST_RETRACED:
                    return Reason.UNDECIDED if Reason.UNDECIDED in doubts else Reason.BOUND
                found = router.through(middle, finish=finish)
                if isinstance(found, Reason):
                    doubts += () if found is Reason.INFEASIBLE else (found,)
                    continue
                if (witness := self.witness(found)) is not None:
                    return SearchResult(witness, (router, found))
                if not middle[-1].target.configuration.blurred:
                    found = exact_router.through(middle, finish=finish)
                    if isinstance(found, Route) and (witness := self.witness(found)) is not None:
                        return SearchResult(witness, (exact_router, found))
                doubts.append(Reason.BOUND)
        return Reason.UNDECIDED if Reason.UNDECIDED in doubts else Reason.BOUND if doubts else Reason.INFEASIBLE

    def sites(self, node: Node, query: WalkQuery) -> Iterator[tuple[Edge, ...]]:
        """Each run of edges from the node that would meet the query."""
        if query.takes:
            edges = [edge for edge in node.outgoing if edge.move.transition in query.takes]
        else:
            edges = [Edge(node, self.machine.pause(node.configuration, query.event), node)]
        for edge in edges:
            if (move := self.machine.demand(edge.move, query.conditions)) is None:
                continue
            first = edge._replace(move=move)
            if query.then is None:
                yield (first,)
            else:
                yield from ((first, second) for second in edge.target.outgoing if second.move.transition is query.then)

    def witness(self, route: Route) -> Witness | None:
        """A route through blurred nodes is only a guess, so its transitions are followed again, exactly."""
        moves = tuple(edge.move for edge in route.edges)
        if not route.edges[-1].target.configuration.blurred:
            return Witness(moves, route.point)
        return self._retrace(moves, route.point)

    def _retrace(self, guesses: Sequence[Move], point: Point) -> Witness | None:
        machine = self.machine
        here, kept, moves = machine.start, list(machine.opening), []
        for guess in guesses:
            options: Iterable[Move] = (
                [machine.pause(here, guess.event)]
                if guess.transition is None
                else [move for move in machine.moves(here) if move.transition is guess.transition]
            )
            for move in filter(None, (machine.demand(option, guess.demands) for option in options)):
                if not isinstance(solved := machine.unknowns.solve(point, move.conditions, kept), Reason):
                    break
            else:
                return None
            here, point = move.target, solved
            kept += move.conditions
            moves.append(move)
        return Witness(tuple(moves), point)

    def any_walk(self) -> Witness | Reason:
        """A walk from the start to a terminal."""
        return self.reach(WalkQuery(self.machine.flow.start), finish=True)

    def inputs(self, witness: Witness) -> dict[str, Value]:
        return self.machine.unknowns.given((each.name for each in self.machine.flow.parameters), witness.point)

    def sends(self, witness: Witness) -> list[WalkStep]:
        """The walk's events. One that is sent without moving the flow is a refused step."""
        steps = []
        for move in witness.moves:
            if move.event is not None:
                taken, state = move.transition, move.target.state
                source, label = (taken.source, taken.label) if taken else (state, move.event)
                steps.append(WalkStep(source, label, state, move.event, self._arguments(move, witness), taken is None))
        return steps

    def _arguments(self, move: Move, witness: Witness) -> Mapping[str, Value]:
        if not move.arguments:
            return {}
        given = self.machine.unknowns.given(move.arguments.values(), witness.point)
        return {name: given[unknown] for name, unknown in move.arguments.items() if unknown in given}


def _mixes(machine: Machine) -> bool:
    """Whether a variable takes in the arguments of events, as a balance does."""
    dependencies = Dependencies(machine.flow)
    return any(each.event for each in dependencies.origins(machine.flow.variable_types, None))
