"""What a flow's walks are meant to meet: its transitions, their pairs, and the goals of its guards and effects."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain, zip_longest

import attrs

from purecore.analysis.flows.explorer import Explorer
from purecore.analysis.flows.narrowing import variable_grids
from purecore.analysis.flows.queries import WalkQuery
from purecore.analysis.flows.summaries import Summary
from purecore.analysis.flows.symbolic.machine import Machine
from purecore.analysis.flows.symbolic.terms import Bindings, Conditions
from purecore.analysis.flows.symbolic.transitions import ControlFlowGraph, TransitionRelation
from purecore.analysis.mutation import Attempt, Goal, Need
from purecore.analysis.mutation.analysis import MutationAnalysis
from purecore.analysis.mutation.measures import Grid
from purecore.analysis.mutation.traces import FAULT, Approach, Trace
from purecore.analysis.mutation.ways import Ways
from purecore.analysis.search import Obstacle
from purecore.analysis.seeding import Key
from purecore.model.logic import expressions as e
from purecore.model.logic.evaluator import Names
from purecore.model.logic.flows import REPLY, Flow, Transition, values_of
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.substitution import names_read, substitute
from purecore.model.plan.cases import CaseKind
from purecore.model.plan.naming import word


@attrs.frozen(eq=False)
class WalkGoal:
    """Any of the `queries` meets it, and the first is the best. They are made on demand, since most are never needed.

    A `listed` walk goal is reported when no walk can meet it, and any other only when that could not be decided.
    """

    id: str
    name: str
    state: str
    queries: Sequence[Callable[[], WalkQuery]]
    kind: CaseKind = CaseKind.BOUNDARY
    listed: bool = False
    in_callee: bool = False


def transition_word(transition: Transition) -> str:
    if transition.everywhere:
        return word(transition.label)
    return ".".join(map(word, (transition.source, transition.label, transition.target)))


def _in_order(flow_graph: ControlFlowGraph) -> Iterator[Transition]:
    """The transitions whose arrows lie on a way from the start to a terminal, those nearest the start first."""
    return (
        each
        for state in flow_graph.depths
        for each in flow_graph.flow.outgoing[state]
        if each.target in flow_graph.remaining
    )


def taking(transition: Transition) -> WalkQuery:
    return WalkQuery(transition.source, (), transition.event, (transition,))


def transition_walk_goals(flow_graph: ControlFlowGraph) -> dict[Transition, WalkGoal]:
    walk_goals = {}
    for each in _in_order(flow_graph):
        name = f"takes `{each.label}`" + ("" if each.everywhere else f" from `{each.source}` to `{each.target}`")
        queries = [partial(taking, each)]
        walk_goals[each] = WalkGoal(f"transition.{transition_word(each)}", name, each.source, queries, CaseKind.VALID)
    return walk_goals


def pair_walk_goals(flow_graph: ControlFlowGraph) -> Iterator[WalkGoal]:
    for first in _in_order(flow_graph):
        for second in flow_graph.flow.outgoing[first.target]:
            if second.target in flow_graph.remaining:
                id = f"pair.{transition_word(first)}.{word(second.label)}.{word(second.target)}"
                name = f"takes `{first.label}` from `{first.source}`, then `{second.label}` to `{second.target}`"
                yield WalkGoal(id, name, first.source, [partial(taking(first)._replace, then=second)], CaseKind.VALID)


class WalkGoals:
    """The goals of each guard and value, and of the blocks and flows that they call."""

    def __init__(self, analysis: MutationAnalysis, *, is_scouted: bool) -> None:
        self._analysis, self._is_scouted = analysis, is_scouted
        self._grids: dict[Flow, Mapping[str, Grid | None]] = {}
        self._inner: dict[str, tuple[Summary, list[WalkGoal]]] = {}

    def of(self, flow_graph: ControlFlowGraph, *, refusals: bool) -> list[WalkGoal]:
        """With `refusals`, a guard's goal may be met by an event that is refused."""
        self._grids[flow_graph.flow] = variable_grids(flow_graph.flow, self._analysis.artifacts)
        found = list(
            self._of_effects(flow_graph, flow_graph.opening(flow_graph.flow), WalkQuery(flow_graph.flow.start), "start")
        )
        for state in flow_graph.depths:
            for relation in flow_graph.relations(state):
                transition = relation.transition
                found += self._of_guard(flow_graph, relation, refusals)
                if transition.effects and transition.target in flow_graph.remaining:
                    found += self._of_effects(flow_graph, relation, taking(transition), transition_word(transition))
        return _merged(found)

    def _of_guard(
        self, flow_graph: ControlFlowGraph, relation: TransitionRelation, refusals: bool
    ) -> Iterator[WalkGoal]:
        transition = relation.transition
        state, event = transition.source, transition.event
        if transition.guard is None or state not in flow_graph.remaining:
            return
        rivals = [each for each in flow_graph.flow.outgoing[state] if each.event == event]
        places = [WalkQuery(state, relation.asked, event, tuple(rivals[rivals.index(transition) :]))]
        if refusals and event is not None and all(each.guard is not None for each in rivals):
            places.append(WalkQuery(state, flow_graph.refusal(state, event), event))
        yield from self._of_subject(transition.guard, transition_word(transition), places, {}, flow_graph.flow)

    def _of_effects(
        self, flow_graph: ControlFlowGraph, relation: TransitionRelation, place: WalkQuery, scope: str
    ) -> Iterator[WalkGoal]:
        for effect, _, earlier in relation.stages:
            for name, value in values_of(effect).items():
                if flow_graph.flow.holds_data and REPLY in names_read(substitute(value, earlier)):
                    continue
                inner_scope = f"{scope}.{word(name)}"
                yield from self._of_subject(value, inner_scope, [place], earlier, flow_graph.flow)
                for call, evaluated in _calls_in(value, ()):
                    if isinstance(callee := self._analysis.artifacts[call.artifact], Flow):
                        yield from self._of_sub_flow(callee, call, partial(_narrowed, place, earlier), evaluated)

    def _of_subject(
        self,
        subject: e.Expression,
        scope: str,
        places: Sequence[WalkQuery],
        earlier: Bindings,
        flow: Flow,
    ) -> Iterator[WalkGoal]:
        def query(goal: Goal, attempt: Attempt, place: WalkQuery) -> WalkQuery:
            if goal.target is subject and _always_decides(attempt, subject):
                # Most guards are one comparison, and then the solver need not see a mutant.
                found = _narrowed(place, earlier, (e.Not(e.Fails(subject)), attempt.when))
            else:
                found = _narrowed(place, earlier, self._analysis.conditions(subject, goal, attempt))
            return _guided(found, ways(), earlier, goal, attempt) if self._is_scouted else found

        ways = cache(partial(Ways, subject, self._analysis.artifacts))

        if isinstance(subject, e.Literal):
            return
        for goal in self._analysis.goals(subject, scope, self._grids[flow]):
            # Such a goal matters only if it shows at the end of the walk, which mutants of the whole flow see to.
            if goal.callee is None and goal.need is Need.MUTATION:
                continue
            queries = [cache(partial(query, goal, attempt, place)) for attempt in goal.attempts for place in places]
            yield WalkGoal(
                goal.id,
                goal.name,
                places[0].state,
                queries,
                listed=goal.listed and goal.callee is None,
                in_callee=goal.callee is not None,
            )

    def _of_sub_flow(
        self, callee: Flow, call: e.ArtifactCall, place: Callable[[Conditions], WalkQuery], evaluated: Conditions
    ) -> Iterator[WalkGoal]:
        if callee.name not in self._inner:
            machine = Machine(callee, self._analysis.artifacts, Key(0, callee.name))
            walk_goals = [
                *transition_walk_goals(machine.flow_graph).values(),
                *self.of(machine.flow_graph, refusals=False),
            ]
            self._inner[callee.name] = Summary(Explorer(machine)), walk_goals
        summary, walk_goals = self._inner[callee.name]
        arguments = {each.name: call.arguments.get(each.name, e.NOTHING) for each in callee.parameters}

        def query(inner: Callable[[], WalkQuery]) -> WalkQuery:
            return place((*evaluated, substitute(summary.meeting(inner()), arguments)))

        for walk_goal in walk_goals:
            id = walk_goal.id if walk_goal.in_callee else f"call.{word(callee.name)}.{walk_goal.id}"
            queries = [cache(partial(query, inner)) for inner in walk_goal.queries]
            yield WalkGoal(
                id, f"in `{callee.name}`, {walk_goal.name}", place(()).state, queries, walk_goal.kind, in_callee=True
            )


def _guided(query: WalkQuery, ways: Ways, earlier: Bindings, goal: Goal, attempt: Attempt) -> WalkQuery:
    approach = Approach(ways, goal.target, attempt)
    way = approach.way
    tests = [each for each in way.needs if isinstance(each, e.Expression)]
    if way.holder is None and way.is_only and len(tests) == len(way.needs):
        plainly = tuple(substitute(each, earlier) if earlier else each for each in tests)
        query = query._replace(plainly=plainly)

    def guide(names: Names) -> Obstacle | None:
        try:
            seen = {**names, **Interpreter(ways.artifacts).evaluate_each(earlier, names)}
        except EvaluationError:
            return FAULT
        return approach.obstacle(Trace(ways.artifacts, ways.subject, seen))

    return query._replace(guide=guide)


def _always_decides(attempt: Attempt, subject: e.Expression) -> bool:
    return attempt.instead is None or (isinstance(attempt.instead, e.Not) and attempt.instead.operand is subject)


def _narrowed(place: WalkQuery, earlier: Bindings, conditions: Sequence[e.Expression]) -> WalkQuery:
    more = (substitute(condition, earlier) for condition in conditions) if earlier else conditions
    return place._replace(conditions=(*place.conditions, *more))


def _calls_in(node: e.Expression, evaluated: Conditions) -> Iterator[tuple[e.ArtifactCall, Conditions]]:
    """Each call outside a comprehension, with the conditions under which it is evaluated."""
    if isinstance(node, e.ArtifactCall):
        yield node, evaluated
    parts = (node.source,) if isinstance(node, e.Aggregate) else e.children(node)
    for place, part in enumerate(parts):
        before: Conditions = ()
        if isinstance(node, e.And | e.Or):
            before = parts[:place] if isinstance(node, e.And) else tuple(map(e.Not, parts[:place]))
        elif isinstance(node, e.Conditional) and place:
            before = (node.condition if place == 1 else e.Not(node.condition),)
        yield from _calls_in(part, (*evaluated, *before))


def _merged(walk_goals: Sequence[WalkGoal]) -> list[WalkGoal]:
    """A called artifact's goal needs meeting only once, at whichever call meets it best."""
    by_id: dict[str, list[WalkGoal]] = {}
    for walk_goal in walk_goals:
        by_id.setdefault(walk_goal.id, []).append(walk_goal)
    merged = []
    for alike in by_id.values():
        if not alike[0].in_callee:
            merged += alike
            continue
        queries = chain.from_iterable(zip_longest(*(walk_goal.queries for walk_goal in alike)))
        merged.append(attrs.evolve(alike[0], queries=[query for query in queries if query is not None]))
    return merged
