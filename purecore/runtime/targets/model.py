"""The declared logic, as a target."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from purecore.model.artifacts import RESULT, Action, Artifact, ValidationSet
from purecore.model.cases import REFUSED
from purecore.model.contracts import validate_inputs
from purecore.model.evaluator import Names
from purecore.model.flows import Flow
from purecore.model.interpreter import Interpreter, Outcome, Walk
from purecore.model.operators import Fault
from purecore.model.plan import Plan
from purecore.model.screening import screen
from purecore.model.shortcuts import SETBACKS, Shortcuts
from purecore.model.types import RecordType
from purecore.model.validation import validate
from purecore.runtime.calls import NO_RESULT, Answer, Call, Reply
from purecore.runtime.targets.base import Target


class ModelTarget(Target):
    is_model = True

    def __init__(self, plan: Plan) -> None:
        self._artifacts = plan.program.artifacts if plan.program else {}
        self._quick: dict[Artifact, Callable[[Names], Reply | None]] = {}

    async def call_each(self, calls: Sequence[Call]) -> list[Reply]:
        replies = []
        for call in calls:
            reply = None
            if (artifact := call.artifact) is not None and call.events is None:
                if artifact not in self._quick:
                    self._quick[artifact] = _quickly(artifact, self._artifacts)
                reply = self._quick[artifact](call.inputs)
            replies.append(reply or await self.call(call))
        return replies

    async def call(self, call: Call) -> Reply:
        artifact = call.artifact
        if artifact is None:
            return Reply(Answer.UNKNOWN, message=f"`{call.name}` is not declared, so only real code can run it.")
        if violations := validate_inputs(artifact, call.inputs, self._artifacts):
            first = violations[0]
            message = f"`{first.parameter}` must be {first.expected}"
            return Reply(Answer.REJECTED, message=message, parameter=first.parameter, code=first.code.value)
        if isinstance(artifact, Action):
            return Reply(Answer.ACCEPTED)
        interpreter = Interpreter(self._artifacts)
        try:
            if isinstance(artifact, Flow) and call.events is not None:
                return _walk(artifact, call, interpreter)
            return _reply(artifact, interpreter.run(artifact, call.inputs))
        except Fault as fault:
            return Reply(Answer.CRASHED, code=NO_RESULT, message=f"The declared logic has no result: {fault}")


def _quickly(artifact: Artifact, artifacts: Mapping[str, Artifact]) -> Callable[[Names], Reply | None]:
    """What gives the reply to valid inputs that have a result, and None for any others."""
    if isinstance(artifact, Action):
        return lambda inputs: None
    shortcuts = Shortcuts(artifacts)
    screens = [(each.name, each.optional, screen(each.type)) for each in artifact.parameters]
    is_flow, is_set, is_named = isinstance(artifact, Flow), isinstance(artifact, ValidationSet), artifact.named_outputs
    try:
        if isinstance(artifact, ValidationSet):
            logic = shortcuts.failed_rules(artifact)
        else:
            logic = shortcuts.walk(artifact) if isinstance(artifact, Flow) else shortcuts.outputs(artifact)
    except RecursionError:
        return lambda inputs: None

    def reply(inputs: Names) -> Reply | None:
        for name, optional, fits in screens:
            if not (fits(inputs[name]) if name in inputs else optional):
                return None
        run = Interpreter(artifacts)
        try:
            found = logic(run, inputs)
        except SETBACKS:
            return None
        state, outputs = found if is_flow else (None, {RESULT: not found} if is_set else found)
        made = Reply(Answer.ACCEPTED, outputs if is_named else outputs.get(RESULT))
        made.outputs, made.state, made.failed_rules = outputs, state, found if is_set else None
        made.saves, made.calls = tuple(run.saves), tuple(run.calls)
        return made

    return reply


def _walk(flow: Flow, call: Call, interpreter: Interpreter) -> Reply:
    walk = Walk(flow, call.inputs, interpreter)
    states = [walk.state]
    for step in call.events or ():
        assert step.event is not None
        unfit = validate(RecordType(flow.events.get(step.event, ())), dict(step.arguments))
        if unfit or not walk.send(step.event, step.arguments):
            reply = _reply(flow, walk.outcome())
            reply.answer, reply.parameter, reply.code, reply.states = Answer.REJECTED, step.event, REFUSED, states
            return reply
        states.append(walk.state)
    reply = _reply(flow, walk.outcome())
    reply.states = states
    return reply


def _reply(artifact: Artifact, outcome: Outcome) -> Reply:
    return Reply(
        Answer.ACCEPTED,
        outcome.result,
        outputs=outcome.outputs,
        failed_rules=outcome.failed_rules if isinstance(artifact, ValidationSet) else None,
        state=outcome.state,
        saves=outcome.saves,
        calls=outcome.calls,
    )
