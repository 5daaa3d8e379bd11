"""The cases found so far, and what they cover."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import attrs

from purecore.analysis.solving import Point
from purecore.analysis.walks.explorer import Explorer, Probe, Witness
from purecore.analysis.walks.machine import Move
from purecore.analysis.walks.replay import play
from purecore.lowering.contracts.naming import digest
from purecore.model.cases import REFUSED, Case, CaseKind, Expectation, Origin, Rejection, Step
from purecore.model.flows import Transition
from purecore.model.values import Value, identity

# A goal is looked for among only this many of the latest visits to its state, so that the cost stays linear.
_VISITS_KEPT = 32
_STATES_DESCRIBED = 12


class Itinerary:
    def __init__(self, explorer: Explorer, most_cases: int, *, may_repeat: bool) -> None:
        """Unless `may_repeat`, a walk that comes to any state twice is turned down."""
        self.flow = explorer.machine.flow
        self.artifacts = explorer.machine.artifacts
        self.cases: dict[str, Case] = {}
        self.by_state: dict[str, list[Case]] = {state: [] for state in self.flow.outgoing}
        self.taken: set[Transition | None] = set()
        self._explorer = explorer
        self._most_cases = most_cases
        self._may_repeat = may_repeat
        self._pairs: set[tuple[Transition | None, Transition | None]] = set()
        self._steps: dict[Transition, Step] = {}
        self._by_content: dict[Hashable, Case] = {}
        self._visits: dict[str, deque[tuple[Move, Point]]] = {
            state: deque(maxlen=_VISITS_KEPT) for state in self.flow.outgoing
        }

    @property
    def is_full(self) -> bool:
        return len(self.cases) >= self._most_cases

    def meets(self, probe: Probe) -> bool:
        """Whether some case is known to meet the probe."""
        if probe.then is not None:
            return (probe.takes[0], probe.then) in self._pairs
        if probe.takes and not probe.conditions:
            return not self.taken.isdisjoint(probe.takes)
        under = self._explorer.machine.terms.under
        for move, point in self._visits[probe.state]:
            is_alike = move.transition in probe.takes if probe.takes else move.event == probe.event
            if is_alike and all(point.holds(under(each, move.bindings)) for each in reversed(probe.conditions)):
                return True
        return False

    def add_witness(self, id: str, name: str, kind: CaseKind, witness: Witness) -> Case | None:
        """The case for a walk of the itinerary's own explorer."""
        explorer = self._explorer
        if (case := self.add(id, name, kind, explorer.inputs(witness), explorer.sends(witness))) is not None:
            state = self.flow.start
            for move in witness.moves:
                self._visits[state].append((move, witness.point))
                state = move.target.state
        return case

    def add(
        self, id: str, name: str, kind: CaseKind, inputs: Mapping[str, Value], sends: Sequence[Step]
    ) -> Case | None:
        """The case that sends these events, if there is room and the interpreter takes it to a terminal.

        If one is refused, the case ends there, and its base is the walk without it.
        """
        if (refused := next((place for place, step in enumerate(sends) if step.refused), None)) is not None:
            base = self.add(f"{id}.base", f"the walk on which {name}", CaseKind.VALID, inputs, _accepted(sends))
            return base and self.add_refusal(id, name, base, inputs, sends[: refused + 1])
        if (content := _content(inputs, sends)) in self._by_content:
            return self._by_content[content]
        outcome = None if self.is_full else play(self.flow, self.artifacts, inputs, sends)
        if outcome is None or outcome.state not in self.flow.terminal_set or not self._is_allowed(outcome.steps):
            return None
        taken = [self._transitions[step.source, step.label, step.target] for step in outcome.steps]
        # Thousands of long walks have few distinct steps between them.
        paired = zip(taken, outcome.steps, strict=True)
        steps = tuple(step if step.arguments else self._steps.setdefault(each, step) for each, step in paired)
        case = Case(
            id, name, self._described(steps), kind, Origin.GENERATED, inputs, outcome.expectation(), None, steps
        )
        self.taken.update(taken)
        self._pairs.update(pairwise(taken))
        return self._kept(case, content)

    def add_refusal(
        self, id: str, name: str, base: Case, inputs: Mapping[str, Value], sends: Sequence[Step]
    ) -> Case | None:
        if (content := _content(inputs, sends)) in self._by_content:
            return self._by_content[content]
        outcome = None if self.is_full else play(self.flow, self.artifacts, inputs, sends)
        if outcome is None:
            return None
        last = sends[-1]
        description = f"{self._described(outcome.steps)} There `{last.label}` is refused, and nothing changes."
        expect = Expectation(rejected=Rejection(last.label, REFUSED))
        steps = (*outcome.steps, last)
        case = Case(id, name, description, CaseKind.INVALID, Origin.GENERATED, inputs, expect, base.id, steps)
        return self._kept(case, content)

    @cached_property
    def _transitions(self) -> Mapping[tuple[str, str, str], Transition]:
        return {(each.source, each.label, each.target): each for each in self.flow.transitions}

    def _is_allowed(self, steps: Sequence[Step]) -> bool:
        return self._may_repeat or len({self.flow.start, *(step.target for step in steps)}) > len(steps)

    def _kept(self, case: Case, content: Hashable) -> Case:
        id = case.id
        while id in self.cases:
            id = f"{case.id}~{digest(id + case.name)}"
        case = self.cases[id] = self._by_content[content] = attrs.evolve(case, id=id)
        for state in {self.flow.start, *(step.target for step in case.steps or ())}:
            self.by_state[state].append(case)
        return case

    def _described(self, steps: Sequence[Step]) -> str:
        if not steps:
            return f"The flow starts in {self.flow.start}."
        if len(steps) < _STATES_DESCRIBED:
            return f"The flow goes {' -> '.join([self.flow.start, *(step.target for step in steps)])}."
        return f"The flow goes from {self.flow.start} to {steps[-1].target} in {len(steps):,} steps."


def _accepted(sends: Sequence[Step]) -> list[Step]:
    return [step for step in sends if not step.refused]


def _content(inputs: Mapping[str, Value], sends: Sequence[Step]) -> Hashable:
    events = ((step.event, identity(dict(step.arguments)) if step.arguments else None) for step in sends)
    return identity(dict(inputs)), *events
