"""Runs a flow beside a faulty twin, to find a walk on which a test could tell them apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, islice
from typing import NamedTuple, TypeAlias

from purecore.analysis.flows.explorer import Explorer, Witness
from purecore.analysis.flows.routes import Route
from purecore.analysis.flows.symbolic.state_graph import Edge, Node
from purecore.analysis.flows.symbolic.terms import Bindings, Conditions
from purecore.analysis.flows.symbolic.transitions import ControlFlowGraph, TransitionRelation, values_of, verdict_of
from purecore.analysis.solver import Point
from purecore.model.logic import expressions as e
from purecore.model.logic.flows import Flow, SaveEffect
from purecore.model.plan.coverage import Reason

# Saves or calls, each as its name with the names of its values, and then their terms.
_Log: TypeAlias = tuple[tuple[tuple[str, ...], tuple[e.Expression, ...]], ...]


class _Side(NamedTuple):
    """Where one of the two flows is, and what it has saved and called since they parted."""

    state: str
    store: tuple[e.Expression | None, ...]
    saves: _Log = ()
    calls: _Log = ()


class _Pair(NamedTuple):
    """`edges` are the original's, from where the two parted. The twin has since been `alone` in these places."""

    node: Node
    original: _Side
    twin: _Side
    edges: tuple[Edge, ...]
    conditions: Conditions
    point: Point
    alone: tuple[object, ...] = ()


class Contrast:
    """The explorer's machine must keep every stored name, since a twin may read one that the original does not.

    `level` says which of the explorer's unfoldings to search, and `most_pairs` how far to go for each twin.
    """

    def __init__(self, explorer: Explorer, level: int, most_pairs: int, *, refusals: bool) -> None:
        self.explorer = explorer
        self._machine = explorer.machine
        self._terms = explorer.machine.terms
        self._names = tuple(explorer.machine.chart.stored_types)
        self._router = list(islice(explorer.routers(), level + 1))[-1][1]
        self._most_pairs = most_pairs
        self._refusals = refusals
        self.pairs_seen = 0
        # Whether the last search looked at every way in which the two can go.
        self.was_thorough = False

    def walks(self, twin: Flow, state: str | None) -> Iterator[Witness]:
        """Walks that probably show a twin which differs in one state or, with None, in a variable's first value."""
        chart = ControlFlowGraph(twin, self._terms)
        unfolding, order = self._router.unfolding, count()
        queue: list[tuple[int, int, _Pair]] = []
        seen: dict[tuple[Node, _Side, _Side], list[frozenset[e.Expression]]] = {}

        def add(pair: _Pair) -> None:
            alike, conditions = seen.setdefault((pair.node, pair.original, pair.twin), []), frozenset(pair.conditions)
            if not any(looser <= conditions for looser in alike):
                alike.append(conditions)
                # Most differences show only at the end, so the search leans towards it.
                heappush(queue, (len(pair.edges) + 2 * unfolding.remaining[pair.node], -next(order), pair))

        for pair in reversed(list(self._partings(chart, state))):
            add(pair)
        self.was_thorough = False
        for _ in range(self._most_pairs):
            if not queue:
                self.was_thorough = unfolding.is_exact
                return
            self.pairs_seen += 1
            for found in self._after(heappop(queue)[-1], chart):
                for each in (found,) if isinstance(found, Witness) else self._compared(found):
                    if isinstance(each, Witness):
                        yield each
                    else:
                        add(each)

    def _compared(self, pair: _Pair) -> Iterator[_Pair | Witness]:
        """Looks at the saves that both have made and then forgets them, so that pairs in a loop come to be equal."""
        ours, theirs = pair.original, pair.twin
        both = min(len(ours.saves), len(theirs.saves))
        for difference in _unequal(ours.saves[:both], theirs.saves[:both]):
            yield from self._shown(pair, (difference,))
        ours, theirs = ours._replace(saves=ours.saves[both:]), theirs._replace(saves=theirs.saves[both:])
        if ours.calls == theirs.calls:
            ours, theirs = ours._replace(calls=()), theirs._replace(calls=())
        yield pair._replace(original=ours, twin=theirs)

    def _partings(self, chart: ControlFlowGraph, state: str | None) -> Iterator[_Pair]:
        unfolding, origin = self._router.unfolding, self._machine.unknowns.origin
        for node in [unfolding.start] if state is None else unfolding.by_state[state]:
            if node in unfolding.remaining and not node.configuration.blurred:
                original = twin = _Side(node.configuration.state, node.configuration.store)
                if state is None:
                    first = chart.opening(chart.flow).updates
                    twin = twin._replace(store=tuple(first.get(name, e.NOTHING) for name in self._names))
                yield _Pair(node, original, twin, (), (), origin)

    def _after(self, pair: _Pair, chart: ControlFlowGraph) -> Iterator[_Pair | Witness]:
        original, twin = pair.original, pair.twin
        original_waits, twin_waits = self._machine.chart.waits(original.state), chart.waits(twin.state)
        if original_waits and twin_waits and original.state != twin.state:
            yield from self._shown(pair, ())
        elif (pair.node.ends and twin_waits) or (pair.edges and original[:2] == twin[:2]):
            # From here on they do the same, or part again at a node that has a search of its own.
            for difference in self._differences(pair):
                yield from self._shown(pair, (difference,))
        elif original_waits and not twin_waits:
            for found in self._twin_moves(pair._replace(alone=(*pair.alone, twin[:2])), chart, None, {}):
                if isinstance(found, _Pair) and found.twin[:2] in found.alone:
                    yield from self._shown(found, ())
                else:
                    yield found
        else:
            for edge in pair.node.outgoing:
                if moved := self._original_moves(pair, edge):
                    if twin_waits and not original_waits:
                        yield moved
                    else:
                        arguments = {name: edge.move.bindings[name] for name in edge.move.arguments}
                        yield from self._twin_moves(moved, chart, edge.move.event, arguments)
            if original_waits and self._refusals:
                yield from self._wrongly_accepted(pair, chart)

    def _original_moves(self, pair: _Pair, edge: Edge) -> _Pair | None:
        target = edge.target
        if target.configuration.blurred or target not in self._router.unfolding.remaining:
            return None
        passages = self._machine.chart.passages(pair.original.state)
        passage = next(each for each in passages if each.transition is edge.move.transition)
        side = self._moved(pair.original, passage, edge.move.bindings)._replace(store=target.configuration.store)
        moved = pair._replace(node=target, original=side, edges=(*pair.edges, edge), alone=())
        return self._under(moved, edge.move.conditions)

    def _twin_moves(
        self, pair: _Pair, chart: ControlFlowGraph, event: str | None, arguments: Bindings
    ) -> Iterator[_Pair | Witness]:
        bindings = {**self._bindings(pair.twin), **arguments}
        failures = [chart.refusal(pair.twin.state, event)]
        for passage in chart.passages(pair.twin.state):
            if passage.transition.event != event:
                continue
            failures.append((*passage.asked, self._terms.of(e.Fails(verdict_of(passage.chosen[-1])))))
            if effects := passage.taken[len(passage.chosen) :]:
                failures.append((*passage.chosen, self._terms.of(e.Not(self._terms.holding(effects)))))
            conditions = self._terms.conditions(passage.taken, bindings)
            if conditions is not None and (moved := self._under(pair, conditions)):
                yield moved._replace(twin=self._moved(pair.twin, passage, bindings))
        for failure in failures:
            if e.FALSE not in failure and (conditions := self._terms.conditions(failure, bindings)) is not None:
                yield from self._shown(pair, conditions)

    def _wrongly_accepted(self, pair: _Pair, chart: ControlFlowGraph) -> Iterator[Witness]:
        node, state = pair.node, pair.original.state
        for passage in chart.passages(state):
            event = passage.transition.event
            pause = self._machine.pause(node.configuration, event)
            if refused := self._machine.demand(pause, self._machine.chart.refusal(state, event)):
                bindings = self._bindings(pair.twin) | {name: pause.bindings[name] for name in pause.arguments}
                accepted = [self._terms.under(condition, bindings) for condition in passage.chosen]
                sent = pair._replace(edges=(*pair.edges, Edge(node, refused, node)))
                yield from self._shown(sent, (*refused.conditions, *accepted))

    def _bindings(self, side: _Side) -> dict[str, e.Expression]:
        return {name: term or e.NOTHING for name, term in zip(self._names, side.store, strict=True)}

    def _moved(self, side: _Side, passage: TransitionRelation, bindings: Bindings) -> _Side:
        def terms(expressions: Sequence[e.Expression], earlier: Bindings) -> tuple[e.Expression, ...]:
            return tuple(self._terms.under(self._terms.under(each, earlier), bindings) for each in expressions)

        saves, calls = side.saves, side.calls
        for effect, _, earlier in passage.stages:
            values = values_of(effect)
            if isinstance(effect, SaveEffect):
                saves += (((effect.entity, *values), terms(list(values.values()), earlier)),)
            for node in (node for value in values.values() for node in e.walk(value)):
                if isinstance(node, e.ArtifactCall):
                    # Only a flow does anything with its arguments that shows outside its result.
                    is_flow = isinstance(self._machine.artifacts[node.artifact], Flow)
                    name = self._machine.artifacts[node.artifact].name
                    calls += (((name,), terms(e.children(node) if is_flow else (), earlier)),)
        store = terms([passage.updates.get(name) or e.Name(name) for name in self._names], {})
        return _Side(passage.transition.target, store, saves, calls)

    def _differences(self, pair: _Pair) -> Iterator[e.Expression]:
        yield from _unequal(pair.original.saves, pair.twin.saves)
        yield from _unequal(pair.original.calls, pair.twin.calls)
        expected, actual = self._bindings(pair.original), self._bindings(pair.twin)
        for output in self._machine.flow.outputs:
            if expected[output.name] is not actual[output.name]:
                yield e.Binary("!=", expected[output.name], actual[output.name])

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


def _unequal(ours: _Log, theirs: _Log) -> Iterator[e.Expression]:
    """Conditions, each of which makes the two logs differ."""
    if [shape for shape, _ in ours] != [shape for shape, _ in theirs]:
        yield e.TRUE
        return
    for (_, left), (_, right) in zip(ours, theirs, strict=True):
        yield from (e.Binary("!=", *both) for both in zip(left, right, strict=True) if both[0] is not both[1])
