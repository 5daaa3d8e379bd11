"""Finds where a flow can wait with no events left that would bring it to a terminal, though its arrows lead to one."""

from __future__ import annotations

from purecore.analysis.flows.explorer import Explorer, Witness
from purecore.analysis.flows.routes import Route, Router, conditions_of
from purecore.analysis.flows.symbolic.state_graph import Edge, Node
from purecore.model.logic.expressions import Expression, Not
from purecore.model.logic.substitution import names_read
from purecore.model.plan.coverage import Reason

_MOST_NODES = 200
_MOST_WAYS_OUT = 8


def trap(explorer: Explorer) -> Witness | None:
    """A walk into such a place. Each one found is real, but a large flow's may be missed."""
    machine = explorer.machine
    router, exact_router = next(explorer.routers())
    nodes = (node for node in router.state_graph.nodes.values() if not node.configuration.blurred)
    if not any(edge.move.conditions for node in router.state_graph.nodes.values() for edge in node.outgoing):
        nodes = (node for node in nodes if node not in router.state_graph.remaining)
    waiting = [node for node in nodes if not node.ends and machine.flow_graph.waits(node.configuration.state)]
    for place, node in enumerate(waiting):
        if node not in router.state_graph.remaining:
            found = exact_router.through([Edge(node, machine.pause(node.configuration, None), node)], finish=False)
            witness = explorer.witness(found) if isinstance(found, Route) else None
        else:
            witness = _inputs_that_strand(explorer, router, node) if place < _MOST_NODES else None
        if witness is not None:
            return witness
    return None


def _inputs_that_strand(explorer: Explorer, router: Router, node: Node) -> Witness | None:
    """Bars each way out in turn, by the conditions that it puts on the inputs, until none is left."""
    machine = explorer.machine
    inputs = {parameter.name for parameter in machine.flow.parameters}
    barred: list[Expression] = []
    for _ in range(_MOST_WAYS_OUT):
        pause = Edge(node, machine.pause(node.configuration, None)._replace(conditions=tuple(barred)), node)
        found = router.through([pause], finish=True)
        if found is Reason.INFEASIBLE:
            found = router.through([pause], finish=False)
            return explorer.witness(found) if isinstance(found, Route) else None
        if isinstance(found, Reason):
            return None
        needed = [each for each in conditions_of(found.edges[found.required :]) if names_read(each) <= inputs]
        if not needed:
            return None
        barred.append(machine.terms.of(Not(machine.terms.holding(needed))))
    return None
