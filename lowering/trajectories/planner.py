"""Chooses a flow's walks: first for its transitions, then for its refusals, its goals and the slips still unnoticed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import attrs

from purecore.analysis.goals import Survey
from purecore.analysis.samples import typical
from purecore.analysis.seeding import Key
from purecore.analysis.solving import names_read
from purecore.analysis.walks.explorer import Explorer, Probe
from purecore.analysis.walks.machine import Machine
from purecore.analysis.walks.passages import expressions_of
from purecore.analysis.walks.tours import Tour
from purecore.lowering.trajectories.accounts import NO_ROOM, with_defaults
from purecore.lowering.trajectories.aims import Aim, GoalAims, pair_aims, taking, transition_aims
from purecore.lowering.trajectories.itinerary import Itinerary
from purecore.lowering.trajectories.paths import SimplePaths, path_id
from purecore.lowering.trajectories.refusals import add_refusals
from purecore.lowering.trajectories.revealing import add_revealing_cases
from purecore.model.artifacts import Artifact
from purecore.model.cases import Case, CaseKind, Generated
from purecore.model.coverage import Reason, Uncovered
from purecore.model.flows import Flow, Transition
from purecore.model.values import Value

_DETAILS = {
    Reason.INFEASIBLE: "No walk to a terminal comes to it on valid inputs.",
    Reason.BOUND: "The search stopped at its limit before it found a walk.",
    Reason.UNDECIDED: "The solver could not decide whether any inputs lead to it.",
}


def flow_cases(flow: Flow, artifacts: Mapping[str, Artifact], seed: int, options: Mapping[str, Value]) -> Generated:
    """`options` are those of the test line. One that is absent has its default."""
    planner = _Planner(flow, artifacts, with_defaults(options))
    uncovered = planner.plan()
    return Generated(tuple(_seeded(planner.itinerary.cases.values(), flow, Key(seed, flow.name))), tuple(uncovered))


class _Planner:
    def __init__(self, flow: Flow, artifacts: Mapping[str, Artifact], options: Mapping[str, Any]) -> None:
        self._flow = flow
        self._survey = Survey(artifacts)
        self._paths: str = options["paths"]
        self._refusals: bool = options["refusals"]
        self._most_steps: int | None = options["max_depth"]
        if self._most_steps and self._paths == "all":
            self._most_steps = min(self._most_steps, len(flow.outgoing))
        self._unbounded = self._new_explorer()
        self._explorer = self._new_explorer(most_steps=self._most_steps) if self._most_steps else self._unbounded
        self._chart = self._explorer.machine.chart
        self.itinerary = Itinerary(self._explorer, options["max_paths"], may_repeat=self._paths != "all")

    def _new_explorer(self, **options: Any) -> Explorer:
        # The seed stays out of the search, so that it cannot change which cases there are.
        return Explorer(Machine(self._flow, self._survey.artifacts, Key(0, self._flow.name), **options))

    def plan(self) -> list[Uncovered]:
        itinerary = self.itinerary
        uncovered: list[Uncovered] = []
        if self._paths == "all":
            uncovered += self._take_all_paths()
        else:
            self._pursue(transition_aims(self._chart).values())
        if not itinerary.cases and not isinstance(witness := self._explorer.any_walk(), Reason):
            itinerary.add_witness("path.start", "the flow ends where it starts", CaseKind.VALID, witness)
        if self._paths == "pairs":
            uncovered += self._unmet(pair_aims(self._chart))
        if self._refusals:
            uncovered += add_refusals(self._explorer, itinerary)
        if itinerary.cases:
            uncovered += self._unmet(GoalAims(self._survey).of(self._chart, refusals=self._refusals))
            keeping_all = partial(self._new_explorer, observed=None, most_steps=self._most_steps)
            if not add_revealing_cases(itinerary, self._survey, keeping_all, refusals=self._refusals):
                uncovered.append(
                    Uncovered("reveal", Reason.BOUND, "Not every likely slip was tried against the cases.")
                )
        return [*(self._why_not(each) for each in self._flow.transitions if each not in itinerary.taken), *uncovered]

    def _take_all_paths(self) -> Iterator[Uncovered]:
        assert self._most_steps is not None
        paths = SimplePaths(self._unbounded.machine, self._most_steps)
        for witness in paths.walks():
            if self.itinerary.is_full:
                yield Uncovered("path", Reason.BOUND, "There are more walks than `max_paths`.")
                return
            inputs, sends = self._unbounded.inputs(witness), self._unbounded.sends(witness)
            end = witness.moves[-1].target.state if witness.moves else self._flow.start
            self.itinerary.add(path_id(witness.moves), f"a walk to `{end}`", CaseKind.VALID, inputs, sends)
        if paths.shortfall is Reason.BOUND:
            yield Uncovered("path", Reason.BOUND, "Some walks are longer than `max_depth`, or too many to search.")
        elif paths.shortfall:
            yield Uncovered("path", paths.shortfall, "The solver could not decide whether some walks are possible.")

    def _unmet(self, aims: Iterable[Aim]) -> Iterator[Uncovered]:
        for aim, reason in self._pursue(aims).items():
            if reason is Reason.BOUND and self.itinerary.is_full:
                yield Uncovered(aim.id, reason, NO_ROOM)
            elif reason is not Reason.INFEASIBLE or aim.listed:
                yield Uncovered(aim.id, reason, _DETAILS[reason])

    def _pursue(self, aims: Iterable[Aim]) -> dict[Aim, Reason]:
        """Adds a walk for each aim that no case meets, and gives the reason for each that none can."""
        aims = list(aims)
        pending: dict[str, dict[Aim, None]] = {state: {} for state in self._flow.outgoing}
        for aim in aims:
            pending[aim.state][aim] = None
        failures = {}
        for aim in aims:
            if aim in pending[aim.state]:
                del pending[aim.state][aim]
                if (reason := self._meet(aim, pending)) is not None:
                    failures[aim] = reason
        return failures

    def _meet(self, aim: Aim, pending: Mapping[str, dict[Aim, None]]) -> Reason | None:
        def wanted(state: str) -> Iterator[tuple[Aim, Probe]]:
            for other in list(pending[state]):
                if self.itinerary.meets(probe := other.probes[0]()):
                    del pending[state][other]
                else:
                    yield other, probe

        reason = Reason.INFEASIBLE
        for make_probe in aim.probes:
            if self.itinerary.meets(probe := make_probe()):
                return None
            found = Reason.BOUND if self.itinerary.is_full else self._explorer.route(probe, finish=True)
            if isinstance(found, Reason):
                if found is Reason.INFEASIBLE and self._explorer is not self._unbounded:
                    found = found if self._unbounded.reach(probe, finish=True) is found else Reason.BOUND
                reason = found if reason is Reason.INFEASIBLE else reason
                continue
            walks = [(found.witness, list[Aim]())]
            way = found.way if probe.takes and self._paths != "all" else None
            if way and (longer := Tour(self._explorer, *way, wanted).lengthened()):
                walks.insert(0, longer)
            for witness, others in walks:
                if self.itinerary.add_witness(aim.id, aim.name, aim.kind, witness):
                    for other in others:
                        pending[other.state].pop(other, None)
                    return None
            reason = Reason.BOUND
        return reason

    def _why_not(self, transition: Transition) -> Uncovered:
        return Uncovered(transition.id, *self._reason(transition))

    def _reason(self, transition: Transition) -> tuple[Reason, str]:
        if transition.source not in self._chart.depths:
            return Reason.UNREACHABLE, f"No transitions lead from the start to `{transition.source}`."
        if transition.target not in self._chart.remaining:
            return Reason.DEAD_END, f"No transitions lead from `{transition.target}` to a terminal."
        found = self._unbounded.reach(taking(transition), finish=True)
        if found is Reason.INFEASIBLE:
            if isinstance(self._unbounded.reach(taking(transition), finish=False), Reason):
                return found, _DETAILS[found]
            return Reason.DEAD_END, "No walk that takes it can go on to a terminal."
        if isinstance(found, Reason):
            return found, _DETAILS[found]
        if self.itinerary.is_full:
            return Reason.BOUND, NO_ROOM
        if self._paths == "all":
            return Reason.BOUND, "No walk was found that takes it within `max_depth` and repeats no state."
        return Reason.BOUND, "No walk takes it within `max_depth`." if self._most_steps else _DETAILS[Reason.BOUND]


def _seeded(cases: Iterable[Case], flow: Flow, key: Key) -> Iterable[Case]:
    """The inputs that the flow never reads take their values from the seed."""
    expressions = [
        *(variable.initial for variable in flow.variables),
        *(each for transition in flow.transitions for each in expressions_of(transition)),
    ]
    read: set[str] = set().union(*map(names_read, expressions))
    unread = (each for each in flow.parameters if each.name not in read)
    values = {each.name: typical(each.type, key.child(each.name), each.name) for each in unread}
    fresh = {name: value for name, value in values.items() if not isinstance(value, Reason)}
    return (attrs.evolve(case, inputs={**case.inputs, **fresh}) for case in cases) if fresh else cases
