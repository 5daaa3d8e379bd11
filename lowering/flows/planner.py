"""Chooses a flow's walks: for its transitions, then its refusals, its goals and the mutants that survive."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

from purecore.analysis.domains import typical
from purecore.analysis.flows.concrete.roaming import long_walk
from purecore.analysis.flows.concrete.scout import Scout, suits
from purecore.analysis.flows.concrete.seeking import Seeker
from purecore.analysis.flows.concrete.stepper import Node
from purecore.analysis.flows.explorer import Explorer
from purecore.analysis.flows.queries import WalkQuery
from purecore.analysis.flows.symbolic.machine import Machine
from purecore.analysis.flows.tours import Tour
from purecore.analysis.mutation.analysis import MutationAnalysis
from purecore.analysis.seeding import Key
from purecore.lowering.case_set import CaseSet
from purecore.lowering.flows.goals import WalkGoal, WalkGoals, pair_walk_goals, taking, transition_walk_goals
from purecore.lowering.flows.kill_mutants import add_revealing_cases
from purecore.lowering.flows.paths import SimplePaths, path_id
from purecore.lowering.flows.refusals import add_refusals
from purecore.lowering.flows.walk_set import WalkSet
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import Flow, Transition
from purecore.model.logic.substitution import names_read
from purecore.model.plan.cases import CaseKind
from purecore.model.plan.coverage import Reason, Uncovered
from purecore.model.values import Number, Value

_DETAILS = {
    Reason.INFEASIBLE: "No walk to a terminal comes to it on valid inputs.",
    Reason.BOUND: "The search stopped at its limit before it found a walk.",
    Reason.UNDECIDED: "The solver could not decide whether any inputs lead to it.",
}


_USUAL_LONG_WALKS = 6
# So many walks that meet a goal are tried for one that can be made whole.
_MOST_TRIED = 4
_LONGEST_DETOUR = 64
_LONGEST_DETOUR_WITH_DATA = 10
_NO_ROOM = "`max_paths` leaves no room for a walk."


def add_flow_cases(
    flow: Flow, artifacts: Mapping[str, Artifact], seed: int, options: Mapping[str, Any], cases: CaseSet
) -> None:
    """`options` are those of the test line, with their defaults."""
    planner = _Planner(flow, artifacts, options, cases, _unread_inputs(flow, Key(seed, flow.name)))
    uncovered, walks = planner.plan(), planner.walk_set.cases
    if (scout := planner.walk_set.scout) and any(map(scout.flow_graph.repeats, flow.transitions)):
        for number in range(1, 1 + (_USUAL_LONG_WALKS if options["spread"] is None else options["spread"])):
            if (end := long_walk(scout, Key(seed, flow.name, "spread", number), number)) is not None:
                name = f"long walk {number}, which repeats its events"
                planner.walk_set.add(f"spread.{number}", name, CaseKind.VALID, end.inputs, end.sends())
    # The signature's cases are walks too, so they get only the room that the others leave.
    walking = [id for id, entry in cases.entries.items() if entry.steps is not None]
    crowded = dict.fromkeys(walking[max(0, options["max_paths"] - len(walks)) :], _NO_ROOM)
    cases.drop(crowded, Reason.BOUND, crowded.__getitem__)
    cases.add(walks)
    for each in uncovered:
        cases.omit(each.target, each.reason, each.detail)


def _unread_inputs(flow: Flow, key: Key) -> dict[str, Value]:
    """The inputs that the flow never reads take their values from the seed."""
    initial = (variable.initial for variable in flow.variables)
    expressions = [*initial, *(each for transition in flow.transitions for each in transition.expressions())]
    read: set[str] = set().union(*map(names_read, expressions))
    unread = (each for each in flow.parameters if each.name not in read)
    values = {each.name: typical(each.type, key.child(each.name), each.name) for each in unread}
    return {name: value for name, value in values.items() if not isinstance(value, Reason)}


class _Planner:
    def __init__(
        self,
        flow: Flow,
        artifacts: Mapping[str, Artifact],
        options: Mapping[str, Any],
        cases: CaseSet,
        unread: Mapping[str, Value],
    ) -> None:
        self._flow = flow
        self._analysis = MutationAnalysis(artifacts)
        self._paths: str = options["paths"]
        # Unless the line says, events are sent only where a guard must refuse them.
        self._refusals: bool = options["refusals"] is not False
        self._refusals_everywhere: bool = options["refusals"] is True
        self._tolerance: Number | None = options["tolerance"]
        self._most_steps: int | None = options["max_depth"]
        if self._most_steps and self._paths == "all":
            self._most_steps = min(self._most_steps, len(flow.outgoing))
        self._unbounded = self._new_explorer()
        self._explorer = self._new_explorer(most_steps=self._most_steps) if self._most_steps else self._unbounded
        self._flow_graph = self._explorer.machine.flow_graph
        scout = Scout(self._flow_graph, self._analysis.artifacts, self._most_steps) if suits(flow) else None
        self._seeker = None if scout is None else Seeker(scout)
        self.walk_set = WalkSet(
            self._explorer, scout, cases, unread, options["max_paths"], may_repeat=self._paths != "all"
        )

    def _new_explorer(self, **options: Any) -> Explorer:
        # The seed stays out of the search, so that it cannot change which cases there are.
        return Explorer(Machine(self._flow, self._analysis.artifacts, Key(0, self._flow.name), **options))

    def plan(self) -> list[Uncovered]:
        walk_set = self.walk_set
        uncovered: list[Uncovered] = []
        if walk_set.scout is not None:
            walk_set.scout.begin()
        if self._paths == "all" and not self._flow.holds_data:
            uncovered += self._take_all_paths()
        else:
            self._pursue(transition_walk_goals(self._flow_graph).values())
        if not (walk_set.cases or self._flow.holds_data) and not isinstance(
            witness := self._explorer.any_walk(), Reason
        ):
            walk_set.add_witness("path.start", "the flow ends where it starts", CaseKind.VALID, witness)
        if self._paths == "pairs" or (self._paths == "all" and self._flow.holds_data):
            uncovered += self._unmet(pair_walk_goals(self._flow_graph))
        if self._refusals:
            uncovered += add_refusals(self._explorer, walk_set, everywhere=self._refusals_everywhere)
        if walk_set.cases:
            uncovered += self._unmet(
                WalkGoals(self._analysis, is_scouted=walk_set.scout is not None).of(
                    self._flow_graph, refusals=self._refusals
                )
            )
            keeping_all = partial(self._new_explorer, observed=None, most_steps=self._most_steps)
            if not add_revealing_cases(walk_set, self._analysis, keeping_all, self._tolerance, refusals=self._refusals):
                uncovered.append(
                    Uncovered("reveal", Reason.BOUND, "Not every likely slip was tried against the cases.")
                )
        taken = {each.id for each in walk_set.taken if each is not None}
        untaken = {each.id: each for each in self._flow.transitions if each.id not in taken}
        return [*map(self._why_not, untaken.values()), *uncovered]

    def _take_all_paths(self) -> Iterator[Uncovered]:
        assert self._most_steps is not None
        paths = SimplePaths(self._unbounded.machine, self._most_steps)
        for witness in paths.walks():
            if self.walk_set.is_full:
                yield Uncovered("path", Reason.BOUND, "There are more walks than `max_paths`.")
                return
            inputs, sends = self._unbounded.inputs(witness), self._unbounded.sends(witness)
            end = witness.moves[-1].target.state if witness.moves else self._flow.start
            self.walk_set.add(path_id(witness.moves), f"a walk to `{end}`", CaseKind.VALID, inputs, sends)
        if paths.shortfall is Reason.BOUND:
            yield Uncovered("path", Reason.BOUND, "Some walks are longer than `max_depth`, or too many to search.")
        elif paths.shortfall:
            yield Uncovered("path", paths.shortfall, "The solver could not decide whether some walks are possible.")

    def _unmet(self, walk_goals: Iterable[WalkGoal]) -> Iterator[Uncovered]:
        for walk_goal, reason in self._pursue(walk_goals).items():
            if reason is Reason.BOUND and self.walk_set.is_full:
                yield Uncovered(walk_goal.id, reason, _NO_ROOM)
            elif reason is not Reason.INFEASIBLE or walk_goal.listed:
                yield Uncovered(walk_goal.id, reason, _DETAILS[reason])

    def _pursue(self, walk_goals: Iterable[WalkGoal]) -> dict[WalkGoal, Reason]:
        """Adds a walk for each walk goal that no case meets, and gives the reason for each that none can."""
        walk_goals = list(walk_goals)
        pending: dict[str, dict[WalkGoal, None]] = {state: {} for state in self._flow.outgoing}
        for walk_goal in walk_goals:
            pending[walk_goal.state][walk_goal] = None
        failures = {}
        for walk_goal in walk_goals:
            if walk_goal in pending[walk_goal.state]:
                del pending[walk_goal.state][walk_goal]
                if (reason := self._meet(walk_goal, pending)) is not None:
                    failures[walk_goal] = reason
        return failures

    def _meet(self, walk_goal: WalkGoal, pending: Mapping[str, dict[WalkGoal, None]]) -> Reason | None:
        def wanted(state: str) -> Iterator[tuple[WalkGoal, WalkQuery]]:
            for other in list(pending[state]):
                if self.walk_set.meets(query := other.queries[0]()):
                    del pending[state][other]
                else:
                    yield other, query

        reason = Reason.INFEASIBLE
        for make_query in walk_goal.queries:
            if self.walk_set.meets(query := make_query()):
                return None
            if (scouted := Reason.BOUND if self.walk_set.is_full else self._scouted(walk_goal, query)) is None:
                return None
            found = self._explorer.route(query, finish=True) if scouted is Reason.UNDECIDED else scouted
            if isinstance(found, Reason):
                if found is Reason.INFEASIBLE and self._explorer is not self._unbounded and not self._flow.holds_data:
                    found = found if self._unbounded.reach(query, finish=True) is found else Reason.BOUND
                reason = found if reason is Reason.INFEASIBLE else reason
                continue
            walks = [(found.witness, list[WalkGoal]())]
            way = found.way if query.takes and self._paths != "all" else None
            if way and (longer := Tour(self._explorer, *way, wanted).lengthened()):
                walks.insert(0, longer)
            for witness, others in walks:
                if self.walk_set.add_witness(walk_goal.id, walk_goal.name, walk_goal.kind, witness):
                    for other in others:
                        pending[other.state].pop(other, None)
                    return None
            reason = Reason.BOUND
        return reason

    def _scouted(self, walk_goal: WalkGoal, query: WalkQuery) -> Reason | None:
        """None if a case is added. `undecided` leaves the query to the solver."""
        walk_set, seeker, counters = self.walk_set, self._seeker, self._explorer.counters
        if seeker is None or counters is None or walk_set.scout is None:
            return Reason.UNDECIDED

        def is_added(nodes: Iterable[Node]) -> bool:
            for node in islice(nodes, _MOST_TRIED):
                ways = [self._toured(node), node] if walk_goal.kind is CaseKind.VALID and not query.then else [node]
                if any(walk_set.add_walk(walk_goal.id, walk_goal.name, walk_goal.kind, each) for each in ways):
                    return True
            return False

        if is_added(seeker.seen(query)):
            return None
        if counters.rules_out(query):
            return Reason.INFEASIBLE
        for node in seeker.moved(query):
            # What lies beyond a transition that needs these values is not yet known.
            walk_set.scout.explore(node.chain() if walk_goal.kind is CaseKind.VALID else [node])
            if is_added([node]):
                return None
        while walk_set.scout.widen():
            if is_added(seeker.seen(query)):
                return None
        is_hopeless = self._flow.holds_data or (self._explorer.is_vast and walk_goal.kind is not CaseKind.VALID)
        return Reason.BOUND if is_hopeless else Reason.UNDECIDED

    def _toured(self, node: Node) -> Node:
        """Goes on to other transitions that no case takes, so that few walks cover them all."""
        scout, flow = self.walk_set.scout, self._flow
        assert scout is not None
        taken = {None, *self.walk_set.taken, *(it.transition for each in node.chain() for it in each.decisions)}
        last = node.length + (_LONGEST_DETOUR_WITH_DATA if flow.holds_data else _LONGEST_DETOUR)
        while node.length < last and len(taken) <= len(flow.transitions):
            new = (each for each in scout.nearby(node) if any(it.transition not in taken for it in each.decisions))
            # One that ends the walk comes last.
            nearest = sorted(islice(new, _MOST_TRIED), key=lambda each: each.state in flow.terminal_set)
            if not nearest or nearest[0].state not in self._flow_graph.remaining:
                break
            node = nearest[0]
            taken.update(it.transition for each in node.chain() for it in each.decisions)
        return node

    def _why_not(self, transition: Transition) -> Uncovered:
        return Uncovered(transition.id, *self._reason(transition))

    def _reason(self, transition: Transition) -> tuple[Reason, str]:
        if transition.source not in self._flow_graph.depths:
            return Reason.UNREACHABLE, f"No transitions lead from the start to `{transition.source}`."
        if transition.target not in self._flow_graph.remaining:
            return Reason.DEAD_END, f"No transitions lead from `{transition.target}` to a terminal."
        if self._flow.holds_data:
            counters = self._unbounded.counters
            reason = Reason.INFEASIBLE if counters and counters.rules_out(taking(transition)) else Reason.BOUND
            return reason, _DETAILS[reason]
        found = self._unbounded.reach(taking(transition), finish=True)
        if found is Reason.INFEASIBLE:
            if isinstance(self._unbounded.reach(taking(transition), finish=False), Reason):
                return found, _DETAILS[found]
            return Reason.DEAD_END, "No walk that takes it can go on to a terminal."
        if isinstance(found, Reason):
            return found, _DETAILS[found]
        if self.walk_set.is_full:
            return Reason.BOUND, _NO_ROOM
        if self._paths == "all":
            return Reason.BOUND, "No walk was found that takes it within `max_depth` and repeats no state."
        return Reason.BOUND, "No walk takes it within `max_depth`." if self._most_steps else _DETAILS[Reason.BOUND]
