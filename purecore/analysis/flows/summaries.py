"""For an automatic flow, the inputs on which something happens, as one condition that a caller can use."""

from __future__ import annotations

from purecore.analysis.flows.explorer import Explorer
from purecore.analysis.flows.queries import WalkQuery
from purecore.analysis.flows.routes import conditions_of
from purecore.analysis.flows.symbolic.graphs import components
from purecore.analysis.flows.symbolic.state_graph import Node
from purecore.model.logic import expressions as e


class Summary:
    """Its conditions suffice, but leave out walks that lie beyond the first budget."""

    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        self._terms = terms = explorer.machine.terms
        self._state_graph = state_graph = next(explorer.routers())[0].state_graph
        leaders = components([state_graph.start], lambda node: (edge.target for edge in node.outgoing))
        # A loop's leader comes after all that the loop leads to.
        ranks = {node: -place for place, node in enumerate(leaders)}
        self._reached: dict[Node, e.Expression] = {state_graph.start: e.TRUE}
        for node in sorted(state_graph.nodes.values(), key=lambda node: ranks[leaders[node]]):
            if node is not state_graph.start and not node.configuration.blurred:
                ways = (
                    e.And((self._reached[edge.source], terms.holding(edge.move.conditions)))
                    for edge in node.incoming
                    if edge.source in self._reached
                )
                self._reached[node] = terms.of(e.any_of(ways))

    def meeting(self, query: WalkQuery) -> e.Expression:
        ways = (
            e.And((self._reached[node], self._terms.holding(conditions_of(site))))
            for node in self._state_graph.by_state[query.state]
            if node in self._reached
            for site in self._explorer.sites(node, query)
        )
        return self._terms.of(e.any_of(ways))
