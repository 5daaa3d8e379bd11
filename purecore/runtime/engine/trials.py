"""What a test tries once, or many times over: a case, a scenario, or a call that the suite does not describe."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING

import attrs

from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Expectation
from purecore.model.plan.cases import Case, CaseKind, Origin
from purecore.model.source.casing import snake_case
from purecore.model.types.composite import RecordType
from purecore.model.types.validation import typed
from purecore.model.values import Value
from purecore.runtime.calls import Answer, Call, Reply
from purecore.runtime.checks.judging import ACCEPTANCE, not_accepted, transport_failure
from purecore.runtime.checks.walks import departure, step_marks
from purecore.runtime.engine.scopes import FixtureScope
from purecore.runtime.results import Finding, Stopped, Verdict, error

if TYPE_CHECKING:
    from purecore.runtime.engine.context import TestContext

# Delivers a call of the thing under test, and returns the reply that is to be judged. Kinds differ in their couriers.
Sender = Callable[[FixtureScope, Call], Awaitable[Reply]]


class Trial(ABC):
    id: str
    title = ""

    @abstractmethod
    async def perform(self, scope: FixtureScope, courier: Sender) -> Finding | None: ...


class CaseTrial(Trial):
    def __init__(self, context: TestContext, artifact: Artifact, case: Case) -> None:
        self.id, self.title, self.case, self.artifact = case.id, case.name, case, artifact
        self._context = context
        self._expect = _typed_expectation(case.expect, context.session.program.entities)
        self._repeats_inputs = context.session.repeats_inputs(artifact)
        self._last_inputs: Mapping[str, Value] | None = None

    async def perform(self, scope: FixtureScope, courier: Sender) -> Finding | None:
        call = await self.prepare(scope)
        return self.judge(scope, call, await courier(scope, call))

    async def prepare(self, scope: FixtureScope) -> Call:
        case, artifact = self.case, self.artifact
        if self._repeats_inputs and self._last_inputs is not None:
            call = await scope.call_with(artifact, self._last_inputs, anonymous=case.anonymous)
            call.recurs = True
        else:
            call = await scope.prepare(artifact, case.inputs, case.verbatim, anonymous=case.anonymous)
            self._last_inputs = call.inputs
        if isinstance(artifact, Flow) and artifact.events:
            call.events = [_typed_step(artifact, step) for step in case.steps or () if step.event is not None]
        return call

    def judge(self, scope: FixtureScope, call: Call, reply: Reply) -> Finding | None:
        expect, steps = self._foreseen(call)
        left = None
        if isinstance(self.artifact, Flow) and steps is not None and transport_failure(reply) is None:
            left = departure(self.artifact, steps, reply)
        finding = left[1] if left else self._context.judge.judge(call, reply, expect)
        if finding is not None:
            finding = finding.hiding(self._context.session.call_secrets.expected(self.artifact, expect))
        if steps:
            passed = finding is None
            scope.trace.extend(step_marks(steps, left[0] if left else None, passed=passed))
        return finding

    def _foreseen(self, call: Call) -> tuple[Expectation, tuple[WalkStep, ...] | None]:
        """Fresh values and fixtures change the inputs, so the logic is asked again what they give."""
        case, artifact = self.case, self.artifact
        if self._repeats_inputs or isinstance(artifact, Action):
            return self._expect, case.steps
        if case.origin is not Origin.GENERATED or case.kind is CaseKind.INVALID:
            return self._expect, case.steps
        try:
            outcome = Interpreter(self._context.artifacts).run(artifact, call.inputs, call.events or ())
        except EvaluationError as fault:
            message = f"With its fresh values and fixtures, the declared logic gives this case no result: {fault}."
            raise Stopped(error("fixture", message)) from None
        return outcome.expectation(), outcome.steps if case.steps is not None else None


class OpaqueTrial(Trial):
    """The function of the test's name is called with the target's own data for its `input`, and must accept."""

    id = "call"

    def __init__(self, context: TestContext) -> None:
        self._context = context
        self._input = str(context.test.settings.get("input") or "")
        self._arguments: list[Value] | None = None if self._input else []

    async def perform(self, scope: FixtureScope, courier: Sender) -> Finding | None:
        context = self._context
        if self._arguments is None:
            reply = await context.target.hook("input", self._input)
            if reply.answer is not Answer.UNKNOWN and (finding := not_accepted(reply)) is not None:
                return finding.saying(f"The input `{self._input}` could not be made.")._replace(verdict=Verdict.ERROR)
            self._arguments = [reply.result] if reply.accepted else []
        key, passes = context.session.new_key(), await scope.passes()
        call = Call(context.test.name, None, {}, key, self._arguments, passes=passes)
        reply = await courier(scope, call)
        if reply.type_error and self._input and not self._arguments:
            message = f"The target has no function `input_{snake_case(self._input)}` to give this test its input."
            return error("missing", message, actual=reply.message)
        return context.judge.judge(call, reply)


def _typed_step(flow: Flow, step: WalkStep) -> WalkStep:
    if not step.arguments:
        return step
    arguments = typed(RecordType(flow.events.get(step.event or "", ())), dict(step.arguments))
    assert isinstance(arguments, dict)
    return attrs.evolve(step, arguments=arguments)


def _typed_expectation(expect: Expectation, entities: Mapping[str, RecordType]) -> Expectation:
    """A bundle spells an instant as text, and two spellings may be one instant."""
    if not expect.saves:
        # The judge knows this one by its identity, and is quicker with it.
        return ACCEPTANCE if expect == ACCEPTANCE else expect
    saves = []
    for save in expect.saves:
        fields = typed(entities.get(save.entity, RecordType(())), dict(save.fields))
        assert isinstance(fields, dict)
        saves.append(attrs.evolve(save, fields=fields))
    return attrs.evolve(expect, saves=tuple(saves))
