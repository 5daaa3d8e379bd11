"""Lengthens a route to take in more of what is still wanted, so that few walks cover much."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from purecore.analysis.flows.explorer import Explorer, Witness
from purecore.analysis.flows.queries import WalkQuery
from purecore.analysis.flows.routes import Route, Router, conditions_of, traced
from purecore.analysis.flows.symbolic.state_graph import Edge, Node
from purecore.analysis.solver import Point
from purecore.model.plan.coverage import Reason

Wish = TypeVar("Wish")

# A failing walk should be short enough to read, so one stops growing this far beyond the direct way.
_LONGEST_DETOUR = 64
_MOST_MISSES = 4


class _Stop(NamedTuple):
    length: int
    point: Point


class Tour(Generic[Wish]):
    """`wanted` gives what is still wanted in a state, each with a query that meets it."""

    def __init__(
        self,
        explorer: Explorer,
        router: Router,
        route: Route,
        wanted: Callable[[str], Iterable[tuple[Wish, WalkQuery]]],
    ) -> None:
        self._explorer = explorer
        self._router = router
        self._wanted = wanted
        self._edges = list(route.edges[: route.required])
        self._kept = [*explorer.machine.opening, *conditions_of(self._edges)]
        self._stops = [_Stop(route.required, route.point)]
        self._met: dict[Wish, None] = {}
        self._missed: set[Wish] = set()
        self._taken: set[tuple[object, ...]] = set()
        self._note_taken(0)

    def lengthened(self) -> tuple[Witness, list[Wish]] | None:
        """A longer walk to a terminal and what it meets besides, or None if nothing could be added."""
        depths = self._explorer.machine.flow_graph.depths
        while len(self._edges) < _LONGEST_DETOUR + depths[self._edges[-1].target.configuration.state]:
            if not self._extend():
                break
        count = len(self._met)
        while count:
            length, point = self._stops[count]
            route = self._router.through(self._edges[:length], finish=True, near=point)
            if isinstance(route, Route) and (witness := self._explorer.witness(route)):
                return witness, list(self._met)[:count]
            count //= 2
        return None

    def _extend(self) -> bool:
        point, misses = self._stops[-1].point, 0
        came_by: dict[Node, Edge | None] = {self._edges[-1].target: None}
        for node in _nearby(came_by, point):
            for wish, query in self._wanted(node.configuration.state):
                if wish in self._met or wish in self._missed or not query.takes or self._has_taken(query):
                    continue
                for site in self._explorer.sites(node, query):
                    if site[-1].target in self._router.state_graph.remaining:
                        if self._add([*traced(node, came_by, backwards=False), *site], point):
                            self._met[wish] = None
                            return True
                        self._missed.add(wish)
                misses += wish in self._missed
                if misses == _MOST_MISSES:
                    return False
        return False

    def _add(self, edges: Sequence[Edge], point: Point) -> bool:
        conditions = conditions_of(edges)
        if isinstance(solved := self._explorer.machine.unknowns.solve(point, conditions, self._kept), Reason):
            return False
        self._edges += edges
        self._kept = self._explorer.machine.unknowns.tightest([*self._kept, *conditions])
        self._note_taken(self._stops[-1].length)
        self._stops.append(_Stop(len(self._edges), solved))
        return True

    def _note_taken(self, since: int) -> None:
        for place in range(since, len(self._edges)):
            transition = self._edges[place].move.transition
            self._taken.add((transition, None))
            if place:
                self._taken.add((self._edges[place - 1].move.transition, transition))

    def _has_taken(self, query: WalkQuery) -> bool:
        return not query.conditions and (*query.takes, query.then) in self._taken


def _nearby(came_by: dict[Node, Edge | None], point: Point) -> Iterator[Node]:
    """The nodes that the walk can go on to as things stand, nearest first. The way to each is noted in `came_by`."""
    queue = list(came_by)
    for node in queue:
        yield node
        for edge in node.outgoing:
            if edge.target not in came_by and all(map(point.satisfies, edge.move.conditions)):
                came_by[edge.target] = edge
                queue.append(edge.target)
