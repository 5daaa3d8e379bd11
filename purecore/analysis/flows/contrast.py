"""Runs a flow beside a mutant, to find a walk on which a test could tell them apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, islice
from typing import NamedTuple, TypeAlias

from purecore.analysis.flows.explorer import Explorer, Witness
from purecore.analysis.flows.routes import Route
from purecore.analysis.flows.symbolic.state_graph import Edge, Node
from purecore.analysis.flows.symbolic.terms import Bindings, Conditions
from purecore.analysis.flows.symbolic.transitions import ControlFlowGraph, TransitionRelation, verdict_of
from purecore.analysis.mutation.margins import apart
from purecore.analysis.solver import Point
from purecore.model.logic import expressions as e
from purecore.model.logic.flows import Flow, SaveEffect, values_of
from purecore.model.plan.coverage import Reason
from purecore.model.values import Number

# Saves or calls, each as its name with the names of its values, and then their terms.
_Log: TypeAlias = tuple[tuple[tuple[str, ...], tuple[e.Expression, ...]], ...]


class _Side(NamedTuple):
    """Where one of the two flows is, and what it has saved and called since they parted."""

    state: str
    store: tuple[e.Expression | None, ...]
    saves: _Log = ()
    calls: _Log = ()


class _Pair(NamedTuple):
    """`edges` are the original's, from where the two parted. The mutant has since been `alone` in these places."""

    node: Node
    original: _Side
    mutant: _Side
    edges: tuple[Edge, ...]
    conditions: Conditions
    point: Point
    alone: tuple[object, ...] = ()


class Contrast:
    """The explorer's machine must keep every stored name, since a mutant may read one that the original does not.

    `level` says which of the explorer's state graphs to search, and `most_pairs` how far to go for each mutant.
    """

    def __init__(
        self, explorer: Explorer, level: int, most_pairs: int, margin: Number | None, *, refusals: bool
    ) -> None:
        self._margin = margin
        self.explorer = explorer
        self._machine = explorer.machine
        self._terms = explorer.machine.terms
        self._names = tuple(explorer.machine.flow_graph.stored_types)
        self._router = list(islice(explorer.routers(), level + 1))[-1][1]
        self._most_pairs = most_pairs
        self._refusals = refusals
        self.pairs_seen = 0
        # Whether the last search looked at every way in which the two can go.
        self.was_thorough = False

    def walks(self, mutant: Flow, state: str | None) -> Iterator[Witness]:
        """Walks that probably show a mutant which differs in one state or, with None, in a variable's first value."""
        flow_graph = ControlFlowGraph(mutant, self._terms)
        state_graph, order = self._router.state_graph, count()
        queue: list[tuple[int, int, _Pair]] = []
        seen: dict[tuple[Node, _Side, _Side], list[frozenset[e.Expression]]] = {}

        def add(pair: _Pair) -> None:
            alike, conditions = seen.setdefault((pair.node, pair.original, pair.mutant), []), frozenset(pair.conditions)
            if not any(looser <= conditions for looser in alike):
                alike.append(conditions)
                # Most differences show only at the end, so the search leans towards it.
                heappush(queue, (len(pair.edges) + 2 * state_graph.remaining[pair.node], -next(order), pair))

        for pair in reversed(list(self._partings(flow_graph, state))):
            add(pair)
        self.was_thorough = False
        for _ in range(self._most_pairs):
            if not queue:
                self.was_thorough = state_graph.is_exact
                return
            self.pairs_seen += 1
            for found in self._after(heappop(queue)[-1], flow_graph):
                for each in (found,) if isinstance(found, Witness) else self._compared(found):
                    if isinstance(each, Witness):
                        yield each
                    else:
                        add(each)

    def _compared(self, pair: _Pair) -> Iterator[_Pair | Witness]:
        """Looks at the saves that both have made and then forgets them, so that pairs in a loop come to be equal."""
        ours, theirs = pair.original, pair.mutant
        both = min(len(ours.saves), len(theirs.saves))
        for difference in _unequal(ours.saves[:both], theirs.saves[:both]):
            yield from self._shown(pair, (difference,))
        ours, theirs = ours._replace(saves=ours.saves[both:]), theirs._replace(saves=theirs.saves[both:])
        if ours.calls == theirs.calls:
            ours, theirs = ours._replace(calls=()), theirs._replace(calls=())
        yield pair._replace(original=ours, mutant=theirs)

    def _partings(self, flow_graph: ControlFlowGraph, state: str | None) -> Iterator[_Pair]:
        state_graph, origin = self._router.state_graph, self._machine.unknowns.origin
        for node in [state_graph.start] if state is None else state_graph.by_state[state]:
            if node in state_graph.remaining and not node.configuration.blurred:
                original = mutant = _Side(node.configuration.state, node.configuration.store)
                if state is None:
                    first = flow_graph.opening(flow_graph.flow).updates
                    mutant = mutant._replace(store=tuple(first.get(name, e.NOTHING) for name in self._names))
                yield _Pair(node, original, mutant, (), (), origin)

    def _after(self, pair: _Pair, flow_graph: ControlFlowGraph) -> Iterator[_Pair | Witness]:
        original, mutant = pair.original, pair.mutant
        original_waits, mutant_waits = self._machine.flow_graph.waits(original.state), flow_graph.waits(mutant.state)
        if original_waits and mutant_waits and original.state != mutant.state:
            yield from self._shown(pair, ())
        elif (pair.node.ends and mutant_waits) or (pair.edges and original[:2] == mutant[:2]):
            # From here on they do the same, or part again at a node that has a search of its own.
            for difference in self._differences(pair):
                yield from self._shown(pair, (difference,))
        elif original_waits and not mutant_waits:
            for found in self._mutant_moves(pair._replace(alone=(*pair.alone, mutant[:2])), flow_graph, None, {}):
                if isinstance(found, _Pair) and found.mutant[:2] in found.alone:
                    yield from self._shown(found, ())
                else:
                    yield found
        else:
            for edge in pair.node.outgoing:
                if moved := self._original_moves(pair, edge):
                    if mutant_waits and not original_waits:
                        yield moved
                    else:
                        arguments = {name: edge.move.bindings[name] for name in edge.move.arguments}
                        yield from self._mutant_moves(moved, flow_graph, edge.move.event, arguments)
            if original_waits and self._refusals:
                yield from self._wrongly_accepted(pair, flow_graph)

    def _original_moves(self, pair: _Pair, edge: Edge) -> _Pair | None:
        target = edge.target
        if target.configuration.blurred or target not in self._router.state_graph.remaining:
            return None
        relations = self._machine.flow_graph.relations(pair.original.state)
        relation = next(each for each in relations if each.transition is edge.move.transition)
        side = self._moved(pair.original, relation, edge.move.bindings)._replace(store=target.configuration.store)
        moved = pair._replace(node=target, original=side, edges=(*pair.edges, edge), alone=())
        return self._under(moved, edge.move.conditions)

    def _mutant_moves(
        self, pair: _Pair, flow_graph: ControlFlowGraph, event: str | None, arguments: Bindings
    ) -> Iterator[_Pair | Witness]:
        bindings = {**self._bindings(pair.mutant), **arguments}
        failures = [flow_graph.refusal(pair.mutant.state, event)]
        for relation in flow_graph.relations(pair.mutant.state):
            if relation.transition.event != event:
                continue
            failures.append((*relation.asked, self._terms.of(e.Fails(verdict_of(relation.chosen[-1])))))
            if effects := relation.taken[len(relation.chosen) :]:
                failures.append((*relation.chosen, self._terms.of(e.Not(self._terms.holding(effects)))))
            conditions = self._terms.conditions(relation.taken, bindings)
            if conditions is not None and (moved := self._under(pair, conditions)):
                yield moved._replace(mutant=self._moved(pair.mutant, relation, bindings))
        for failure in failures:
            if e.FALSE not in failure and (conditions := self._terms.conditions(failure, bindings)) is not None:
                yield from self._shown(pair, conditions)

    def _wrongly_accepted(self, pair: _Pair, flow_graph: ControlFlowGraph) -> Iterator[Witness]:
        node, state = pair.node, pair.original.state
        for relation in flow_graph.relations(state):
            event = relation.transition.event
            pause = self._machine.pause(node.configuration, event)
            if refused := self._machine.demand(pause, self._machine.flow_graph.refusal(state, event)):
                bindings = self._bindings(pair.mutant) | {name: pause.bindings[name] for name in pause.arguments}
                accepted = [self._terms.under(condition, bindings) for condition in relation.chosen]
                sent = pair._replace(edges=(*pair.edges, Edge(node, refused, node)))
                yield from self._shown(sent, (*refused.conditions, *accepted))

    def _bindings(self, side: _Side) -> dict[str, e.Expression]:
        return {name: term or e.NOTHING for name, term in zip(self._names, side.store, strict=True)}

    def _moved(self, side: _Side, relation: TransitionRelation, bindings: Bindings) -> _Side:
        def terms(expressions: Sequence[e.Expression], earlier: Bindings) -> tuple[e.Expression, ...]:
            return tuple(self._terms.under(self._terms.under(each, earlier), bindings) for each in expressions)

        saves, calls = side.saves, side.calls
        for effect, _, earlier in relation.stages:
            values = values_of(effect)
            if isinstance(effect, SaveEffect):
                saves += (((effect.entity, *values), terms(list(values.values()), earlier)),)
            for node in (node for value in values.values() for node in e.walk(value)):
                if isinstance(node, e.ArtifactCall):
                    # Only a flow does anything with its arguments that shows outside its result.
                    is_flow = isinstance(self._machine.artifacts[node.artifact], Flow)
                    name = self._machine.artifacts[node.artifact].name
                    calls += (((name,), terms(e.children(node) if is_flow else (), earlier)),)
        store = terms([relation.updates.get(name) or e.Name(name) for name in self._names], {})
        return _Side(relation.transition.target, store, saves, calls)

    def _differences(self, pair: _Pair) -> Iterator[e.Expression]:
        yield from _unequal(pair.original.saves, pair.mutant.saves, self._margin)
        yield from _unequal(pair.original.calls, pair.mutant.calls)
        expected, actual = self._bindings(pair.original), self._bindings(pair.mutant)
        for output in self._machine.flow.outputs:
            if expected[output.name] is not actual[output.name]:
                yield apart(expected[output.name], actual[output.name], output.type, self._margin)

    def _under(self, pair: _Pair, conditions: Conditions) -> _Pair | None:
        joined = self._terms.conditions((*pair.conditions, *conditions), {})
        if joined is None:
            return None
        point = self._machine.unknowns.solve(pair.point, conditions, pair.conditions)
        return None if isinstance(point, Reason) else pair._replace(conditions=joined, point=point)

    def _shown(self, pair: _Pair, difference: Sequence[e.Expression]) -> Iterator[Witness]:
        conditions = self._terms.conditions(difference, {})
        if conditions is None or (found := self._under(pair, conditions)) is None:
            return
        mark = self._machine.pause(pair.node.configuration, None)._replace(conditions=found.conditions)
        route = self._router.through((*pair.edges, Edge(pair.node, mark, pair.node)), finish=True, near=found.point)
        if isinstance(route, Route) and (witness := self.explorer.witness(route)):
            yield witness


def _unequal(ours: _Log, theirs: _Log, margin: Number | None = None) -> Iterator[e.Expression]:
    """Conditions, each of which makes the two logs differ."""
    if [shape for shape, _ in ours] != [shape for shape, _ in theirs]:
        yield e.TRUE
        return
    for (_, left), (_, right) in zip(ours, theirs, strict=True):
        yield from (
            apart(both[0], both[1], both[0].type, margin)
            for both in zip(left, right, strict=True)
            if both[0] is not both[1]
        )
