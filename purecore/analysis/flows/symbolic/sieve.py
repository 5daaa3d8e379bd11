"""Searches a state graph by its comparisons of inputs with constants alone, which takes no solver.

Other conditions are taken to hold. So where it finds no path there is none, and a path that it finds is a guess.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from purecore.analysis.flows.symbolic.cells import Box, Cells
from purecore.analysis.flows.symbolic.graphs import reachable
from purecore.analysis.flows.symbolic.state_graph import Edge, Node, StateGraph
from purecore.model.logic.expressions import Expression
from purecore.model.plan.coverage import Reason

_MOST_STEPS = 20_000
_MOST_COMPARED = 64


class _Link(NamedTuple):
    """An edge, the node that it brings a search to, and a box outside which no walk takes it."""

    edge: Edge
    node: Node
    box: Box


# Where a search is, its box, whether it is still going backwards, the edge that it came by and the trail before that.
_Trail: TypeAlias = "tuple[Node, Box, bool, Edge | None, _Trail | None]"


class Sieve:
    def __init__(self, state_graph: StateGraph, *, exact: bool) -> None:
        """With `exact`, it keeps away from blurred nodes."""
        self._start = state_graph.start
        nodes = [node for node in state_graph.nodes.values() if not (exact and node.configuration.blurred)]
        conditions = (each for node in nodes for edge in node.outgoing for each in edge.move.conditions)
        self._cells = cells = Cells(state_graph.machine.flow.parameters, conditions)
        self._onward: dict[Node, list[_Link]] = {node: [] for node in nodes}
        for node, links in self._onward.items():
            edges = (edge for edge in node.outgoing if edge.target in self._onward)
            links += (_Link(edge, edge.target, box) for edge in edges for box in cells.of(edge.move.conditions))
        hulls = self._hulls()
        depths = reachable([self._start], lambda node: (link.node for link in self._onward[node]))
        # The last link is tried first, so it is the one that is nearest to the goal.
        self._back: dict[Node, list[_Link]] = {node: [] for node in nodes}
        for node in reversed(depths):
            for edge, target, box in self._onward[node]:
                if node in hulls and cells.is_inhabited(narrowed := box & hulls[node]):
                    self._back[target].append(_Link(edge, node, narrowed))
        for links in self._onward.values():
            ending = (link for link in reversed(links) if link.node in state_graph.remaining)
            links[:] = sorted(ending, key=lambda link: -state_graph.remaining[link.node])

    def _hulls(self) -> dict[Node, Box]:
        """For each node that a walk may come to, a box that holds the inputs of all that do."""
        hulls = {self._start: self._cells.valid}
        pending = {self._start: None}
        while pending:
            del pending[node := next(iter(pending))]
            for _, target, box in self._onward[node]:
                box &= hulls[node]
                if self._cells.is_inhabited(box) and (target not in hulls or box & ~hulls[target]):
                    hulls[target] = hulls.get(target, 0) | box
                    pending[target] = None
        return hulls

    def around(
        self, first: Node, last: Node | None, needed: Iterable[Expression]
    ) -> tuple[Sequence[Edge], Sequence[Edge]] | Reason:
        """A way from the start to `first` and one from `last` to a terminal, on inputs that meet what is needed."""
        cells, is_inhabited = self._cells, self._cells.is_inhabited
        boxes = filter(is_inhabited, (box & cells.valid for box in reversed(cells.of(needed))))
        pending: list[_Trail] = [(first, box, True, None, None) for box in boxes]
        tried: tuple[dict[Node, list[Box]], ...] = ({}, {})
        for _ in range(_MOST_STEPS):
            if not pending:
                return Reason.INFEASIBLE
            node, box, backwards, _edge, _earlier = trail = pending.pop()
            others = tried[backwards].setdefault(node, [])
            if others and any(box | other == other for other in others[-_MOST_COMPARED:]):
                continue
            others.append(box)
            if backwards and node is self._start and last is not None:
                pending.append((last, box, False, None, trail))
            elif node is self._start if backwards else node.ends:
                return _ways(trail)
            else:
                for edge, other, allowed in (self._back if backwards else self._onward).get(node, ()):
                    narrowed = box & allowed
                    if narrowed == box or is_inhabited(narrowed):
                        pending.append((other, narrowed, backwards, edge, trail))
        return Reason.BOUND


def _ways(trail: _Trail | None) -> tuple[Sequence[Edge], Sequence[Edge]]:
    before: list[Edge] = []
    after: list[Edge] = []
    while trail is not None:
        _, _, backwards, edge, trail = trail
        if edge is not None:
            (before if backwards else after).append(edge)
    return before, after[::-1]
