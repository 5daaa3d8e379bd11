"""Finds a moment that meets a query: among those that the scout has seen, or by moving the values of a walk to one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import attrs

from purecore.analysis.flows.concrete.dependencies import Origin
from purecore.analysis.flows.concrete.scout import Scout
from purecore.analysis.flows.concrete.stepper import Decision, Node
from purecore.analysis.flows.queries import WalkQuery
from purecore.analysis.search import Obstacle, Scope, climb
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.evaluator import Names
from purecore.model.logic.flows import Transition
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.substitution import names_read
from purecore.model.values import Value

_TRIES = 40
# Of a long walk, only the arguments of the last events are moved.
_MOST_MOVED = 4


def meets(query: WalkQuery, decision: Decision, artifacts: Mapping[str, Artifact]) -> bool:
    if decision.transition not in (query.takes or (None,)):
        return False
    return all(_holds(each, decision.names, artifacts) for each in (*query.plainly, *reversed(query.conditions)))


def _holds(condition: e.Expression, names: Names, artifacts: Mapping[str, Artifact]) -> bool:
    try:
        return Interpreter(artifacts).evaluate(condition, names) is True
    except EvaluationError:
        return False


class Seeker:
    def __init__(self, scout: Scout) -> None:
        self._scout, self._artifacts = scout, scout.stepper.artifacts

    def seen(self, query: WalkQuery) -> Iterator[Node]:
        """The walks that the scout knows to meet it in their last step."""
        read = frozenset().union(*map(names_read, query.conditions))
        scout = self._scout
        pairs = (
            scout.decisions[query.state, query.event] if query.then else scout.distinct(query.state, query.event, read)
        )
        for node, decision in list(pairs):
            if meets(query, decision, self._artifacts):
                yield from [node] if query.then is None else self._then(node, decision, query.then)

    def moved(self, query: WalkQuery) -> Iterator[Node]:
        """Walks that meet it, made from those that come closest."""
        if query.then is not None:
            return
        scout = self._scout
        tests = [*(self._chosen(query.takes[0]) if query.takes else ()), *query.plainly, *query.conditions]
        read = frozenset().union(*map(names_read, tests))
        origins = scout.dependencies.origins(read, query.event)
        if not origins:
            return
        near = list(scout.distinct(query.state, query.event, read))
        ranks = [(self.obstacle(query, decision) or Obstacle((9,))).rank for _, decision in near]
        top = max(ranks, default=())
        best = [pair for pair, rank in zip(near, ranks, strict=True) if rank == top]
        # The soonest has the fewest steps to go wrong, and the latest has the most to work with.
        for node, _ in [best[at] for at in dict.fromkeys((0, len(best) // 2, len(best) - 1)) if best]:
            if (found := _Script(self, scout, query, node, origins).climbed()) is not None:
                yield found

    def _then(self, node: Node, first: Decision, second: Transition) -> Iterator[Node]:
        at = next(place for place, each in enumerate(node.decisions) if each is first)
        if later := node.decisions[at + 1 :]:
            yield from [node] if later[0].transition is second else ()
        else:
            yield from (child for child in self._scout.children(node) if child.transition is second)

    def _chosen(self, transition: Transition) -> list[e.Expression]:
        relation = next(it for it in self._scout.flow_graph.relations(transition.source) if it.transition is transition)
        return [each for condition in relation.chosen for each in e.conjuncts(condition)]

    def _first_failing(self, stage: int, tests: Sequence[e.Expression], names: Names) -> Obstacle | None:
        failing = (at for at, each in enumerate(tests) if not _holds(each, names, self._artifacts))
        return None if (at := next(failing, None)) is None else Obstacle((stage, at), tests[at], names)

    def obstacle(self, query: WalkQuery, decision: Decision) -> Obstacle | None:
        names = decision.names
        if len(query.takes) == 1 and decision.transition is not query.takes[0] and not query.plainly:
            return self._first_failing(0, self._chosen(query.takes[0]), names) or Obstacle((0, -1))
        if found := self._first_failing(1, query.plainly, names):
            return found
        if query.guide is not None and (found := query.guide(names)):
            return found._replace(rank=(2, *found.rank), scope=Scope(found.scope.lets))
        if query.takes and decision.transition not in query.takes:
            return self._first_failing(3, self._chosen(query.takes[-1]), names) or Obstacle((3, -1))
        tests = [each for condition in query.conditions for each in e.conjuncts(condition)]
        return self._first_failing(4, tests, names) or (
            None if meets(query, decision, self._artifacts) else Obstacle((5,))
        )


class _Script:
    """The events of one walk, with its inputs and some of its arguments free to move."""

    def __init__(self, seeker: Seeker, scout: Scout, query: WalkQuery, node: Node, origins: frozenset[Origin]) -> None:
        self._seeker, self._scout, self._query = seeker, scout, query
        self._chain, self._last = node.chain(), node
        self._fields: list[t.Field] = []
        self._start: dict[str, Value] = {}
        for at, each in reversed(list(enumerate(self._chain))):
            if each.send is None or (event := each.send.event) is None or len(self._fields) >= _MOST_MOVED:
                continue
            kept = {slot.path[0] for slot in scout.arguments.slots(event) if slot.choosers}
            kept.update(
                path.split(".")[0]
                for path in (each.transition and each.transition.call and each.transition.call.fixed) or ()
            )
            for field in scout.flow.events[event]:
                if (
                    Origin(event, field.name) in origins
                    and field.name in each.send.arguments
                    and field.name not in kept
                ):
                    self._fields.append(attrs.evolve(field, name=f"{at} {field.name}"))
                    self._start[self._fields[-1].name] = each.send.arguments[field.name]
        self._inputs = [each for each in scout.flow.parameters if Origin(None, each.name) in origins]
        self._fields += self._inputs
        self._start |= {each.name: node.inputs[each.name] for each in self._inputs if each.name in node.inputs}

    def climbed(self) -> Node | None:
        found = climb(self._fields, self._scout.stepper.artifacts, self._look, self._start, _TRIES)
        return None if found is None or self._look(found) is not None else self._last

    def _look(self, values: Mapping[str, Value]) -> Obstacle | None:
        scout, old, query = self._scout, self._chain[0].inputs, self._query
        free = {each.name for each in self._inputs}
        inputs = {name: value for name, value in old.items() if name not in free}
        inputs |= {name: values[name] for name in values if name in free}
        node = self._chain[0] if _are_identical(inputs, old) else scout.stepper.start(inputs)
        for at, model in enumerate(self._chain[1:], 1):
            assert model.send is not None and model.send.event is not None and model.parent is not None
            if node is None or node.state != model.parent.state:
                return Obstacle((-1, at))
            event, before = model.send.event, model.send.arguments
            own = {name for name in before if f"{at} {name}" in self._start}
            arguments = {name: value for name, value in before.items() if name not in own}
            arguments |= {name: values[key] for name in before if (key := f"{at} {name}") in values}
            if node is model.parent and _are_identical(arguments, before):
                node = model
            elif scout.arguments.are_allowed(node, event, arguments):
                node = scout.stepper.send(node, event, arguments)
            else:
                return Obstacle((-1, at))
            if node and node.send and node.send.refused != model.send.refused and model is not self._chain[-1]:
                return Obstacle((-1, at))
        if node is None:
            return Obstacle((-1, len(self._chain)))
        self._last = node
        here = [each for each in node.decisions if (each.state, each.event) == (query.state, query.event)]
        found = [self._seeker.obstacle(query, each) for each in here]
        obstacles = [each for each in found if each is not None]
        if len(obstacles) < len(found):
            return None
        return max(obstacles, key=lambda each: each.rank, default=Obstacle((-1, len(self._chain))))


def _are_identical(first: Mapping[str, Value], second: Mapping[str, Value]) -> bool:
    return first.keys() == second.keys() and all(value is second[name] for name, value in first.items())
