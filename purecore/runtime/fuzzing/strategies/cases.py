"""Strategies for whole cases: inputs, any events, and what the contract and the declared logic expect of them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
from hypothesis import strategies as st

from purecore.analysis.flows.concrete.scout import Scout
from purecore.analysis.flows.concrete.stepper import Node, with_references
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import REFUSED, Expectation, Outcome, Rejection
from purecore.model.logic.walks import Walk
from purecore.model.plan.cases import Case, CaseKind, Origin
from purecore.model.types.composite import RecordType
from purecore.model.types.validation import Violation, typed
from purecore.model.values.paths import Inputs
from purecore.runtime.fuzzing.strategies.inputs import InputStrategies

# The id of a case for which the declared logic has no result, so that nothing can be expected of a target.
UNDEFINED = "undefined"
MOST_EVENTS = 40
# Of ten draws in a waiting state, one ends the walk and one may send an event that is out of place.
_STOP, _STRAY, _CHOICES = 0, 9, 10


class Cases:
    def __init__(self, artifact: Artifact, artifacts: Mapping[str, Artifact], known: Sequence[Case] = ()) -> None:
        self.inputs = InputStrategies(artifact, artifacts, known)
        self._artifact, self._artifacts = artifact, artifacts
        self._known_events = [step for case in known for step in case.steps or () if step.event and step.arguments]

    def valid(self, *, refusals: bool = False) -> st.SearchStrategy[Case]:
        """With `refusals`, a walk may end with an event that the flow must refuse."""
        if isinstance(flow := self._artifact, Flow) and flow.events and not self.inputs.valid.is_empty:
            return st.composite(self._data_walk)(flow) if flow.holds_data else st.composite(self._walk)(flow, refusals)
        return self.inputs.valid.map(self.expecting)

    @cached_property
    def invalid(self) -> st.SearchStrategy[Case]:
        return self.inputs.invalid.map(_rejected)

    def tangled(self) -> Iterator[Case]:
        return map(_rejected, self.inputs.tangled())

    def expecting(self, inputs: Inputs, events: Sequence[WalkStep] = ()) -> Case:
        try:
            return _following(inputs, Interpreter(self._artifacts).run(self._artifact, inputs, events))
        except EvaluationError:
            return attrs.evolve(_case(CaseKind.VALID, inputs, Expectation(), tuple(events) or None), id=UNDEFINED)

    def _walk(self, draw: st.DrawFn, flow: Flow, refusals: bool) -> Case:
        inputs: Inputs = draw(self.inputs.valid)
        sent: list[WalkStep] = []
        try:
            walk = Walk(flow, inputs, Interpreter(self._artifacts))
            for _ in range(MOST_EVENTS):
                state, choice = walk.state, draw(st.integers(0, _CHOICES - 1))
                usual = list(dict.fromkeys(each.event for each in flow.outgoing[state] if each.event))
                events = list(flow.events) if refusals and choice == _STRAY else usual
                if choice == _STOP or not events:
                    break
                event = draw(st.sampled_from(events))
                step = WalkStep(state, event, state, event, draw(self._arguments(flow, event)))
                sent.append(step)
                if walk.send(event, step.arguments):
                    continue
                if refusals:
                    steps = (*walk.steps, attrs.evolve(step, refused=True))
                    return _case(CaseKind.INVALID, inputs, Expectation(rejected=Rejection(event, REFUSED)), steps)
                sent.pop()
        except EvaluationError:
            return self.expecting(inputs, sent)
        return _following(inputs, walk.outcome())

    def _data_walk(self, draw: st.DrawFn, flow: Flow) -> Case:
        """Keys come from what is stored, and the other arguments from anywhere in their types."""
        scout, inputs = self._scout, draw(self.inputs.valid)
        if (node := scout.stepper.start(inputs)) is None:
            return self.expecting(inputs)
        while node.sent < MOST_EVENTS and (options := scout.children(node)) and draw(st.integers(0, 2 * _CHOICES)):
            child = draw(st.sampled_from(options))
            assert child.send is not None and child.send.event is not None
            event, arguments = child.send.event, dict(child.send.arguments)
            slots = scout.arguments.slots(event)
            kept = {each.path[0] for each in slots if each.stores or each.choosers or len(each.path) > 1}
            kept.update(path.split(".")[0] for each in flow.transitions if each.call for path in each.call.fixed)
            free = [it for it in flow.events[event] if it.name in arguments and it.name not in kept]
            if len(free) > 0 and draw(st.booleans()):
                field = draw(st.sampled_from(free))
                arguments[field.name] = draw(self.inputs.values.of(field.type))
            is_allowed = scout.arguments.are_allowed(node, event, arguments)
            node = (is_allowed and scout.stepper.send(node, event, arguments)) or child
        return self._ending_at(scout.read_back(node))

    def replayed(self, case: Case) -> Case:
        """A walk of a flow that holds data, with the transitions that its events now take."""
        end = self._scout.stepper.replay(case.inputs, case.steps or ())
        return attrs.evolve(case, id=UNDEFINED) if end is None else self._ending_at(end)

    def _ending_at(self, end: Node) -> Case:
        case = self.expecting(dict(end.inputs), end.sends())
        return attrs.evolve(case, steps=with_references(case.steps or (), end.chosen))

    @cached_property
    def _scout(self) -> Scout:
        assert isinstance(self._artifact, Flow)
        return Scout.of(self._artifact, self._artifacts)

    def _arguments(self, flow: Flow, event: str) -> st.SearchStrategy[Inputs]:
        record = RecordType(flow.events[event])
        known: list[Any] = [typed(record, dict(step.arguments)) for step in self._known_events if step.event == event]
        drawn = self.inputs.values.of(record)
        return drawn | st.sampled_from(known) if known else drawn


def _rejected(drawn: tuple[Inputs, Violation]) -> Case:
    inputs, found = drawn
    return _case(CaseKind.INVALID, inputs, Expectation(rejected=Rejection(found.parameter, found.code.value)))


def _following(inputs: Inputs, outcome: Outcome) -> Case:
    expect = outcome.expectation()
    if not isinstance(outcome.artifact, Flow):
        return _case(CaseKind.VALID, inputs, expect)
    # A flow that still waits has yet to set its outputs.
    return _case(
        CaseKind.VALID, inputs, expect if expect.terminal else attrs.evolve(expect, outputs=None), outcome.steps
    )


def _case(kind: CaseKind, inputs: Inputs, expect: Expectation, steps: tuple[WalkStep, ...] | None = None) -> Case:
    return Case("fuzz", "", "", kind, Origin.GENERATED, inputs, expect, steps=steps)
