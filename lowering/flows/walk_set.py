"""The cases found so far, and what they cover."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise, takewhile

import attrs

from purecore.analysis.flows.concrete.divergence import Visit
from purecore.analysis.flows.concrete.scout import Scout
from purecore.analysis.flows.concrete.seeking import meets
from purecore.analysis.flows.concrete.stepper import Decision, Node, with_references
from purecore.analysis.flows.explorer import Explorer, Witness
from purecore.analysis.flows.queries import WalkQuery
from purecore.analysis.flows.replay import play
from purecore.analysis.flows.symbolic.machine import Move
from purecore.analysis.solver import Point
from purecore.lowering.case_set import CaseSet, Draft, Entry
from purecore.model.logic.flows import UNNAMED, Transition, WalkStep
from purecore.model.logic.outcomes import REFUSED, Expectation, Rejection
from purecore.model.plan.cases import CaseKind
from purecore.model.plan.naming import digest
from purecore.model.values import Value, identity

# A goal is looked for among only this many of the latest visits to its state, so that the cost stays linear.
_VISITS_KEPT = 32
_STATES_DESCRIBED = 12


class WalkSet:
    def __init__(
        self,
        explorer: Explorer,
        scout: Scout | None,
        ids: CaseSet,
        unread: Mapping[str, Value],
        most_cases: int,
        *,
        may_repeat: bool,
    ) -> None:
        """Every walk has the `unread` inputs. Unless `may_repeat`, one that comes to any state twice is turned down."""
        self._ids, self._unread, self.scout = ids, unread, scout
        # With a scout, each case's walk, by the states that it comes to, and all that was decided on the way.
        self.visits: dict[str, list[Visit]] = defaultdict(list)
        self._decisions: dict[tuple[str, str | None], list[Decision]] = defaultdict(list)
        self.flow = explorer.machine.flow
        self.artifacts = explorer.machine.artifacts
        self.cases: list[Entry] = []
        self.by_state: dict[str, list[Entry]] = {state: [] for state in self.flow.outgoing}
        self.taken: set[Transition | None] = set()
        self._explorer = explorer
        self._most_cases = most_cases
        self._may_repeat = may_repeat
        self._pairs: set[tuple[Transition | None, Transition | None]] = set()
        self._by_content: dict[Hashable, Entry] = {}
        self._moves: dict[str, deque[tuple[Move, Point]]] = {
            state: deque(maxlen=_VISITS_KEPT) for state in self.flow.outgoing
        }

    @property
    def is_full(self) -> bool:
        return len(self.cases) >= self._most_cases

    def meets(self, query: WalkQuery) -> bool:
        """Whether some case is known to meet the query."""
        if query.then is not None:
            return (query.takes[0], query.then) in self._pairs
        if query.takes and not query.conditions:
            return not self.taken.isdisjoint(query.takes)
        if self.scout is not None:
            latest = self._decisions[query.state, query.event][: -4 * _VISITS_KEPT : -1]
            return any(meets(query, each, self.artifacts) for each in latest)
        under = self._explorer.machine.terms.under
        for move, point in self._moves[query.state]:
            is_alike = move.transition in query.takes if query.takes else move.event == query.event
            if is_alike and all(point.satisfies(under(each, move.bindings)) for each in reversed(query.conditions)):
                return True
        return False

    def add_witness(self, id: str, name: str, kind: CaseKind, witness: Witness) -> Entry | None:
        """The case for a walk of the walk set's own explorer."""
        explorer = self._explorer
        if (case := self.add(id, name, kind, explorer.inputs(witness), explorer.sends(witness))) is not None:
            state = self.flow.start
            for move in witness.moves:
                self._moves[state].append((move, witness.point))
                state = move.target.state
        return case

    def add_walk(self, id: str, name: str, kind: CaseKind, node: Node) -> Entry | None:
        """The case for a walk of the scout's, once it is made whole."""
        assert self.scout is not None
        end = None if self.is_full else self.scout.ending(node)
        return None if end is None else self.add(id, name, kind, end.inputs, end.sends())

    def add(
        self, id: str, name: str, kind: CaseKind, inputs: Mapping[str, Value], sends: Sequence[WalkStep]
    ) -> Entry | None:
        """The case that sends these events, if there is room and the interpreter takes it to a terminal.

        If one is refused, the walk goes on after it, and its base is the walk without it.
        """
        if any(step.refused for step in sends) and not self.flow.holds_data:
            base = self.add(f"{id}.base", f"the walk on which {name}", CaseKind.VALID, inputs, _accepted(sends))
            return base and self.add_refusal(id, name, base, inputs, sends)
        inputs = {**inputs, **self._unread}
        if (content := _content(inputs, sends)) in self._by_content:
            return self._by_content[content]
        outcome = None if self.is_full else play(self.flow, self.artifacts, inputs, sends)
        if outcome is None or not self.flow.may_stop(outcome.state or "") or not self._is_allowed(outcome.steps):
            return None
        taken = [self._transitions.get((it.source, it.label, it.target, it.refused)) for it in outcome.steps]
        self.taken.update(taken)
        self._pairs.update(pairwise(taken))
        draft = Draft(self._new_id(id, name), name, self._described(outcome.steps), kind, inputs)
        return self._kept(Entry(draft, outcome.expectation(), outcome.steps), content)

    def add_refusal(
        self, id: str, name: str, base: Entry, inputs: Mapping[str, Value], sends: Sequence[WalkStep]
    ) -> Entry | None:
        inputs = {**inputs, **self._unread}
        if (content := _content(inputs, sends)) in self._by_content:
            return self._by_content[content]
        outcome = None if self.is_full else play(self.flow, self.artifacts, inputs, sends)
        if outcome is None:
            return None
        refused = next(step for step in sends if step.refused)
        ending = f"In {refused.source}, `{refused.label}` is refused, and nothing changes."
        description = f"{self._described(outcome.steps)} {ending}"
        expect = attrs.evolve(outcome.expectation(), rejected=Rejection(refused.label, REFUSED))
        if outcome.state not in self.flow.terminal_set:
            expect = Expectation(rejected=expect.rejected)
        draft = Draft(self._new_id(id, name), name, description, CaseKind.INVALID, inputs, base.draft.id)
        return self._kept(Entry(draft, expect, _merged(outcome.steps, sends)), content)

    @cached_property
    def _transitions(self) -> Mapping[tuple[str, str, str, bool], Transition]:
        return {(each.source, each.label, each.target, each.step.refused): each for each in self.flow.transitions}

    def _is_allowed(self, steps: Sequence[WalkStep]) -> bool:
        return (
            self._may_repeat
            or self.flow.holds_data
            or len({self.flow.start, *(step.target for step in steps)}) > len(steps)
        )

    def _new_id(self, id: str, name: str) -> str:
        return self._ids.claim(id, lambda taken: f"{id}~{digest(taken + name)}")

    def _kept(self, case: Entry, content: Hashable) -> Entry:
        if self.scout is not None and (end := self.scout.stepper.replay(case.draft.inputs, case.steps or ())):
            case = case._replace(steps=with_references(case.steps or (), end.chosen))
            chain = end.chain()
            places: dict[str, list[int]] = {self.flow.start: [0]}
            for place, node in enumerate(chain):
                for each in node.decisions:
                    places.setdefault(each.state, []).append(place)
                    self._decisions[each.state, each.event].append(each)
            for state, at in places.items():
                self.visits[state].append((chain, at))
        self.cases.append(case)
        self._by_content[content] = case
        for state in {self.flow.start, *(step.target for step in case.steps or ())}:
            self.by_state[state].append(case)
        return case

    def _described(self, steps: Sequence[WalkStep]) -> str:
        if self.flow.start == UNNAMED:
            labels = ", ".join(step.label for step in steps[:_STATES_DESCRIBED]) or "no step"
            return f"The walk takes {labels}{' and more' * (len(steps) > _STATES_DESCRIBED)}."
        if not steps:
            return f"The flow starts in {self.flow.start}."
        if len(steps) < _STATES_DESCRIBED:
            return f"The flow goes {' -> '.join([self.flow.start, *(step.target for step in steps)])}."
        return f"The flow goes from {self.flow.start} to {steps[-1].target} in {len(steps):,} steps."


def _accepted(sends: Sequence[WalkStep]) -> list[WalkStep]:
    return [step for step in sends if not step.refused]


def _merged(taken: Sequence[WalkStep], sends: Sequence[WalkStep]) -> tuple[WalkStep, ...]:
    """The steps that were taken, with each refused event where it was sent."""
    steps: list[WalkStep] = []
    events = (step for step in sends if step.event is not None)
    for step in taken:
        steps += takewhile(lambda each: each.refused, events) if step.event is not None else ()
        steps.append(step)
    return (*steps, *events)


def _content(inputs: Mapping[str, Value], sends: Sequence[WalkStep]) -> Hashable:
    events = ((step.event, identity(dict(step.arguments)) if step.arguments else None) for step in sends)
    return identity(dict(inputs)), *events
