"""Sends a flow that holds data one event at a time, with the flow's own state kept beside the target's."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

import attrs

from purecore.model.http.operations import Operation
from purecore.model.logic.contracts import value_at
from purecore.model.logic.evaluator import Names
from purecore.model.logic.flows import NOBODY, UNNAMED, Flow, Transition, WalkStep
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Expectation, Save, result_of
from purecore.model.logic.replies import taken_from_fixtures, taken_from_reply
from purecore.model.logic.walks import Choice, Walk
from purecore.model.source.casing import snake_case
from purecore.model.types.masking import masked_fields
from purecore.model.values import Path, Value, identity
from purecore.model.values.paths import ABSENT, differences, get, put
from purecore.runtime.calls import Answer, Call, ObjectUse, Reply
from purecore.runtime.checks.replies import not_accepted
from purecore.runtime.checks.responses import BROKEN_REPLY, unlike_declaration
from purecore.runtime.checks.steps import Answered, Position, call_text, explain, position_text, step_text, wrong_state
from purecore.runtime.checks.walks import FAILED, PASSED
from purecore.runtime.engine.executor import Executor, Sender
from purecore.runtime.engine.supplies import is_lacking
from purecore.runtime.results import Finding, Mark, Stopped, Verdict, error, unchecked
from purecore.runtime.secrets import secrets_in
from purecore.runtime.transcript import Settings, Step

if TYPE_CHECKING:
    from purecore.runtime.stores.reading import Reading

_OBJECT, _STATE = "flow", "state"
# Scenarios count their scopes up from 1.
_SCOPES = count(-1, -1)


class Driver:
    """`at` is where the flow stands after the steps so far, and `chosen` is what the target chose on them."""

    def __init__(self, executor: Executor, settings: Settings, flow: Flow, *, shared: bool = False) -> None:
        self.executor, self.settings, self.flow = executor, settings, flow
        self.at = Position(flow.start, {})
        self.chosen: list[Choice] = []
        self.done: list[tuple[Answered, Position | None]] = []
        self.unobserved: Finding | None = None
        # Whoever sets the first must report the second, which is the first reply that was not as declared.
        self.goes_past_faults = False
        self.faulty: Finding | None = None
        self._session = executor.session
        self._shown: Value = None
        self._reading: Reading | None = None
        shown = (_STATE,) * (flow.start != UNNAMED) + tuple(each.name for each in flow.outputs)
        self._use = ObjectUse(next(_SCOPES), show=(_OBJECT,) * bool(shown), properties=shown, shared=shared)
        self._made_fresh: dict[Hashable, Value] = {}

    async def begin(self, values: Names, verbatim: Sequence[str] = ()) -> None:
        session, flow = self._session, self.flow
        call = await self.executor.prepare(Step(self.settings, flow.name, flow, values=values, verbatim=verbatim))
        names = dict(call.inputs)
        if session.runs_code:
            await self._before_walk()
            for name in dict.fromkeys(path[0] for path, _ in taken_from_fixtures(flow)):
                names[name] = await self.executor.fixture(name)
            self.chosen += (Choice(value_at(names, path), None, None, path) for path, _ in taken_from_fixtures(flow))
            if not flow.calls:
                await self._make_object(call)
        try:
            walk = Walk(flow, names, Interpreter(self.settings.artifacts))
        except EvaluationError as fault:
            raise Stopped(error("no_result", f"The flow cannot start on these inputs: {fault}.")) from None
        self.at = Position(walk.state, walk.names)

    def release(self) -> None:
        self._session.target.release(self._use.scope)

    async def prepare(self, event: str, arguments: Names, kept: Sequence[Path] = ()) -> Answered:
        """The event with no reply yet. The values at the `kept` paths are sent as they stand."""
        session, called = self._session, self.flow.calls.get(event)
        if called is None:
            use = self._use._replace(on=(_OBJECT,))
            call = Call(f"{self.flow.name}.{event}", None, arguments, session.new_key(), (), objects=use)
            session.secrets.add(secrets_in(self.flow.events[event], arguments))
            return Answered(event, arguments, call, None)
        action = self.settings.artifacts[called.action]
        supplied = dict.fromkeys(each.name for each in action.parameters if each.source and not each.optional)
        given = [each.name for each in action.parameters if each.source and each.name in arguments]
        step = Step(self.settings, action.name, action, values={**supplied, **arguments}, verbatim=given)
        step.anonymous, step.user = called.user == NOBODY, None if called.user == NOBODY else called.user
        call = await self.executor.prepare(step)
        call.inputs, call.recurs = self._made_once(event, arguments, call.inputs, kept), False
        for parameter in action.parameters:
            if (value := call.inputs.get(parameter.name)) is not None and is_lacking(parameter, value):
                raise Stopped(unchecked(f"An empty `{parameter.name}` would send `{action.name}` to another address."))
        return Answered(event, call.inputs, call, None)

    async def send(self, prepared: Answered, sender: Sender) -> Answered:
        if not self._session.runs_code:
            return prepared
        if self.flow.calls and prepared.event not in self.flow.calls:
            reply = await self._session.target.hook("event", prepared.event, *prepared.arguments.values())
            if reply.answer is Answer.UNKNOWN:
                reply.message = f"The target has no hook `event_{snake_case(prepared.event)}`."
            return prepared._replace(reply=reply)
        if (stores := self._session.stores) is None or self._use.shared:
            return prepared._replace(reply=await sender(self.executor, prepared.call))
        step = Step(self.settings, self.flow.name, self.flow)
        self._reading = self.executor.reading = stores.event_reading(step, partial(self._saves_for, prepared))
        self._reading.show_saves(reply := await sender(self.executor, prepared.call))
        return prepared._replace(reply=reply)

    def follow(self, sent: Answered) -> WalkStep:
        """Moves the flow on by one answer, and gives the step that it took. Raises `Stopped` if it cannot."""
        after, steps, finding, transition, _ = explain(self.flow, self.settings, self.at, sent)
        if self._reading is not None:
            finding, self._reading = self._reading.beside(finding), None
        reply = sent.reply
        if steps and reply is not None and (finding is None or finding.verdict is Verdict.UNCHECKED):
            broken = self._breaks_contract(sent.call, reply)
            goes_on = self.goes_past_faults and isinstance(sent.call.artifact, Operation)
            if broken is not None and broken.code == BROKEN_REPLY and goes_on:
                # The walk goes on, or one faulty field would hide a write that is lost.
                self.faulty, broken = self.faulty or broken, None
            self._shown = (reply.shown or {}).get(_OBJECT, self._shown)
            state = self._shown.get(_STATE) if isinstance(self._shown, dict) else None
            finding = broken or wrong_state(self.flow, after, state) or finding
        is_stuck = finding is not None and (not steps or finding.verdict is not Verdict.UNCHECKED)
        taken = steps or ([transition.step] if transition else [])
        for step in taken if not (finding and is_stuck and finding.verdict is Verdict.UNCHECKED) else ():
            what = "refusal" if transition is None else "step"
            name = step.label if step.source == UNNAMED else step.transition_id
            self.executor.transcript.trace.append(Mark(what, name, note=FAILED if is_stuck else PASSED))
        self.done.append((sent, None if is_stuck else after))
        if finding is not None and is_stuck:
            raise Stopped(self.narrated(finding.saying(f"Step {len(self.done)}, `{sent.event}`:")))
        self.at, self.unobserved = after, self.unobserved or finding
        self.note_choices(sent, transition)
        return steps[0]

    def note_choices(self, sent: Answered, transition: Transition | None) -> None:
        for path, _ in taken_from_reply(transition) if transition and sent.reply else ():
            assert sent.reply is not None
            if (value := value_at(sent.reply.result, path)) is not None:
                self.chosen.append(Choice(value, sent.event, len(self.done) - 1, path))

    def narrated(self, finding: Finding) -> Finding:
        """The finding, with each step so far and the flow's state beside it."""
        lines = []
        for number, (sent, after) in enumerate(self.done, 1):
            state = after and position_text(self.flow, after)
            lines.append(f"{number}. {self.text_of(sent)}" + (f"  [{state}]" if state else ""))
        if self.flow.parameters and lines:
            given = {each.name: self.at.names.get(each.name) for each in self.flow.parameters}
            lines.insert(0, f"0. {call_text(self.flow.name, masked_fields(self.flow.parameters, given))}")
        return finding.showing(walk="\n".join(lines)) if lines else finding

    def text_of(self, sent: Answered) -> str:
        fields = sent.call.artifact.parameters if sent.call.artifact else self.flow.events[sent.event]
        return step_text(sent._replace(arguments=masked_fields(fields, sent.arguments)))

    def last_reply(self) -> Reply:
        """The walk as a whole, for the checks of a case. Only an object shows outputs of its own."""
        source = self._shown if isinstance(self._shown, dict) else self.at.names
        outputs = {each.name: source.get(each.name) for each in self.flow.outputs}
        return Reply(Answer.ACCEPTED, result_of(self.flow, outputs), outputs=outputs, state=self.at.state)

    def _saves_for(self, prepared: Answered, reply: Reply) -> tuple[Save, ...] | None:
        """A flow that never speaks of saves leaves them to the actions' own tests."""
        found = explain(self.flow, self.settings, self.at, prepared._replace(reply=reply))
        return found.saves if self.flow.saves and found.steps else None

    async def _before_walk(self) -> None:
        reply = await self._session.target.hook("before_walk")
        if reply.answer is not Answer.UNKNOWN and (finding := not_accepted(reply)):
            raise Stopped(finding.saying("The hook `before_walk` failed.")._replace(verdict=Verdict.ERROR))

    async def _make_object(self, call: Call) -> None:
        target = self._session.target
        await target.start()
        if not target.keeps_objects:
            message = f"This target cannot keep an object to send `{self.flow.name}` its events. See `on call`."
            raise Stopped(unchecked(message))
        use = self._use._replace(keep=(_OBJECT,), unread=True)
        reply = await self.executor.send(attrs.evolve(call, artifact=None, objects=use, recurs=False))
        # The object itself need not be readable as data.
        if reply.code != "garbage" and (finding := not_accepted(reply)):
            raise Stopped(finding.saying(f"`{self.flow.name}` could not be made."))
        self._shown = (reply.shown or {}).get(_OBJECT)

    def _made_once(self, event: str, planned: Names, drawn: Names, kept: Sequence[Path]) -> Names:
        """A value that was made fresh stands for the planned one in all later steps, as does one that came back."""
        calls = [each.call for each in self.flow.transitions if each.call and each.event == event]
        fixed = [tuple(path.split(".")) for each in calls for path in each.fixed]
        named = [tuple(path.split(".")) for each in calls for path in each.named]
        for path in dict.fromkeys([*kept, *named]):
            if (value := get(planned, path)) is ABSENT or get(drawn, path[:-1]) is ABSENT:
                continue
            if path not in kept and path not in fixed and all(each.value != value for each in self.chosen):
                if differences(value, new := get(drawn, path)) and new is not ABSENT:
                    self._made_fresh.setdefault(identity(value), new)
                    self._made_fresh.setdefault(identity(new), new)
                value = self._made_fresh.get(identity(value), value)
            drawn = put(dict(drawn), path, value)
        return drawn

    def _breaks_contract(self, call: Call, reply: Reply) -> Finding | None:
        if call.artifact is None:
            return None
        step = Step(self.settings, call.name, call.artifact)
        # The flow has judged a refusal, but for what the action declares of its form.
        return self.executor.judge(step, call, reply) if reply.accepted else unlike_declaration(step, reply)


async def perform_walk(executor: Executor, step: Step, sender: Sender, *, as_planned: bool = True) -> Finding | None:
    """Unless `as_planned`, the events may take other transitions than their steps name."""
    flow = step.artifact
    assert isinstance(flow, Flow)
    driver = Driver(executor, step.settings, flow)
    driver.goes_past_faults = True
    try:
        await driver.begin(step.values, list(step.verbatim) if isinstance(step.verbatim, Sequence) else ())
        for planned in step.events or ():
            assert planned.event is not None
            arguments = _with_chosen(planned, driver) if executor.session.runs_code else planned.arguments
            prepared = await driver.prepare(planned.event, arguments, [each.path for each in planned.references])
            taken = driver.follow(await driver.send(prepared, sender))
            if as_planned and taken.transition_id != planned.transition_id:
                message = f"With the values that the target chose, step {len(driver.done)} is not `{planned.label}`."
                driver.unobserved = driver.unobserved or unchecked(message)
        return _at_end(driver, step) or driver.faulty or driver.unobserved
    finally:
        driver.release()


def _with_chosen(planned: WalkStep, driver: Driver) -> Names:
    arguments = dict(planned.arguments)
    for each in planned.references:
        found = [it.value for it in driver.chosen if (it.step, it.path) == (each.step, each.reply)]
        if not found:
            raise Stopped(driver.narrated(unchecked(f"`{planned.event}` needs a value that the target did not give.")))
        arguments = put(arguments, each.path, found[0])
    return arguments


def _at_end(driver: Driver, step: Step) -> Finding | None:
    flow = driver.flow
    if flow.calls and step.is_derived:
        return None
    outputs = {each.name: driver.at.names.get(each.name) for each in flow.outputs}
    expect = Expectation(outputs=outputs if step.is_derived else step.expect.outputs, conditions=step.expect.conditions)
    last = Step(step.settings, flow.name, flow, expect=expect)
    finding = driver.executor.judge(last, Call(flow.name, flow, driver.at.names, ""), driver.last_reply())
    return finding and driver.narrated(finding)
