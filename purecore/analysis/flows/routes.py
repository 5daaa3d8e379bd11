"""Finds a path through a state graph, and values under which all its conditions hold, without listing paths.

The sieve settles most searches. In the rest, at a point, the search follows the edges that hold there. Where it is
blocked, some blocking edge must hold on any path at all, so the solver is asked for a point at which one does. When
there is none, there is no path.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from purecore.analysis.flows.symbolic.sieve import Sieve
from purecore.analysis.flows.symbolic.state_graph import Edge, Node, StateGraph
from purecore.analysis.solver import Point
from purecore.model.logic.expressions import Expression, any_of
from purecore.model.plan.coverage import Reason

_MOST_ROUNDS = 48
_MOST_SIFTED = 3000


class Route(NamedTuple):
    """A path from the start. Its first `required` edges lead through what was asked for, and the rest to a terminal."""

    edges: tuple[Edge, ...]
    required: int
    point: Point


class _Way(NamedTuple):
    """A path with the fewest edges that do not hold. Every path has an edge from each of the `barriers`."""

    edges: Sequence[Edge]
    barriers: Sequence[Sequence[Edge]] = ()


def conditions_of(edges: Iterable[Edge]) -> list[Expression]:
    return [condition for edge in edges for condition in edge.move.conditions]


class Router:
    def __init__(self, state_graph: StateGraph, *, exact: bool = False) -> None:
        """With `exact`, routes keep away from blurred nodes, so a failure proves nothing."""
        self.state_graph = state_graph
        self._exact = exact
        self._machine = state_graph.machine
        self._unknowns = state_graph.machine.unknowns
        # For each node, the fewest edges after which a route has passed it, and that route.
        self._passed: dict[Node, tuple[int, Sequence[Edge], Point]] = {}
        self._skipped_hard = False

    def through(self, middle: Sequence[Edge], *, finish: bool, near: Point | None = None) -> Route | Reason:
        """A route that takes these edges in a row and, with `finish`, goes on to a terminal."""
        if finish and middle[-1].target not in self.state_graph.remaining:
            return Reason.INFEASIBLE
        self._skipped_hard = False
        found = self._search(middle, finish, near)
        if isinstance(found, Route):
            self._remember(found)
        return Reason.UNDECIDED if found is Reason.INFEASIBLE and self._skipped_hard else found

    @cached_property
    def _sieve(self) -> Sieve | None:
        """A state graph that is so much larger than its flow owes that to variables, which a sieve does not see."""
        is_vast = len(self.state_graph.nodes) > _MOST_SIFTED + 4 * len(self._machine.flow.transitions)
        return None if is_vast else Sieve(self.state_graph, exact=self._exact)

    def _remember(self, route: Route) -> None:
        moving = (edge for edge in route.edges if edge.move.transition is not None)
        edges = [edge._replace(move=edge.move.plain) if edge.move.plain else edge for edge in moving]
        for place, edge in enumerate(edges, 1):
            if edge.target not in self._passed or place < self._passed[edge.target][0]:
                self._passed[edge.target] = place, edges, route.point

    def _search(self, middle: Sequence[Edge], finish: bool, near: Point | None) -> Route | Reason:
        solve = self._unknowns.solve
        needed = self._unknowns.tightest([*self._machine.opening, *conditions_of(middle)])
        last = middle[-1].target if finish else None
        guess = self._sieve.around(middle[0].source, last, needed) if self._sieve else Reason.BOUND
        if guess is Reason.INFEASIBLE:
            return guess
        if not isinstance(guess, Reason):
            edges = (*guess[0], *middle, *guess[1])
            # Among blurred nodes almost any edge can be made to hold, so those that hold already are likelier.
            if not edges[-1].target.configuration.blurred:
                solved = solve(near or self._unknowns.origin, [*self._machine.opening, *conditions_of(edges)])
                if not isinstance(solved, Reason):
                    return Route(edges, len(guess[0]) + len(middle), solved)
        lead_in, point = self._first_try(middle[0].source, needed, near)
        for _ in range(_MOST_ROUNDS):
            before = _Way(lead_in) if lead_in is not None else None
            if before is None:
                if isinstance(solved := solve(point, needed), Reason):
                    return solved
                point = solved
                before = self._way(middle[0].source, point, backwards=True)
            after = self._way(middle[-1].target, point, backwards=False) if finish else _Way(())
            if before is None or after is None:
                return Reason.INFEASIBLE
            solved, hard_before = point, len(self._unknowns.hard)
            if before.barriers or after.barriers:
                solved = solve(point, conditions_of([*before.edges, *after.edges]), needed)
            if not isinstance(solved, Reason):
                return Route((*before.edges, *middle, *after.edges), len(before.edges) + len(middle), solved)
            # A condition just found to be too hard would make its barrier too hard, so first look for a way round it.
            if len(self._unknowns.hard) == hard_before:
                needed += map(self._crossed, (*before.barriers, *after.barriers))
            lead_in = None
        return Reason.UNDECIDED

    def _first_try(
        self, node: Node, needed: Sequence[Expression], near: Point | None
    ) -> tuple[Sequence[Edge] | None, Point]:
        """A way in that has served before usually serves again, and saves a search."""
        point = near or self._unknowns.origin
        if node is self.state_graph.start or node not in self._passed:
            return None, point
        place, edges, known = self._passed[node]
        if not (kept := conditions_of(edges[:place])):
            return None, point
        solved = self._unknowns.solve(known, needed, kept)
        return (None, point) if isinstance(solved, Reason) else (edges[:place], solved)

    def _crossed(self, barrier: Sequence[Edge]) -> Expression:
        terms = self._machine.terms
        return terms.of(any_of(dict.fromkeys(terms.holding(edge.move.conditions) for edge in barrier)))

    def _way(self, origin: Node, point: Point, *, backwards: bool) -> _Way | None:
        """From the node back to the start, or on to a terminal."""
        start, remaining = self.state_graph.start, self.state_graph.remaining
        is_goal: Callable[[Node], bool] = (lambda node: node is start) if backwards else (lambda node: node.ends)
        came_by: dict[Node, Edge | None] = {origin: None}
        layer, barriers = [origin], list[Sequence[Edge]]()
        while layer:
            blocked = []
            for node in layer:
                if is_goal(node):
                    return _Way(traced(node, came_by, backwards=backwards), barriers)
                for edge in node.incoming if backwards else node.outgoing:
                    other = edge.source if backwards else edge.target
                    if other in came_by or not (backwards or other in remaining):
                        continue
                    if self._exact and other.configuration.blurred:
                        continue
                    if all(map(point.satisfies, edge.move.conditions)):
                        came_by[other] = edge
                        layer.append(other)
                    else:
                        blocked.append((other, edge))
            barrier = [(other, edge) for other, edge in blocked if other not in came_by and self._may_hold(edge, point)]
            barriers.append([edge for _, edge in barrier])
            layer = []
            for other, edge in barrier:
                if came_by.setdefault(other, edge) is edge:
                    layer.append(other)
        return None

    def _may_hold(self, edge: Edge, point: Point) -> bool:
        hard = self._unknowns.hard
        if hard and any(condition in hard and not point.satisfies(condition) for condition in edge.move.conditions):
            self._skipped_hard = True
            return False
        return True


def traced(node: Node, came_by: dict[Node, Edge | None], *, backwards: bool) -> list[Edge]:
    """The path, in the order walked, between a node and where a search that ran forwards or `backwards` began."""
    edges = []
    while (edge := came_by[node]) is not None:
        edges.append(edge)
        node = edge.target if backwards else edge.source
    return edges if backwards else edges[::-1]
