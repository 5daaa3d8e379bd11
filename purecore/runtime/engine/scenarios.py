"""Runs an Entity Driven Testing scenario."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT, Action
from purecore.model.logic.contracts import value_at
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import STATUS
from purecore.model.plan.scenarios import PREDICATES, Expect, Run, Scenario
from purecore.model.values import Value, value_text
from purecore.runtime.calls import Answer, Call, Reply
from purecore.runtime.checks.judging import answer_text, crash, first_failure, transport_failure
from purecore.runtime.checks.predicates import holds
from purecore.runtime.engine.scopes import FixtureScope, by_position
from purecore.runtime.engine.trials import Sender, Trial
from purecore.runtime.results import Finding, Stopped, failed, unchecked

if TYPE_CHECKING:
    from purecore.runtime.engine.context import TestContext

_IS_REJECTED = "isRejected"


class ScenarioTrial(Trial):
    id = "scenario"

    def __init__(self, context: TestContext, scenario: Scenario) -> None:
        self._context, self.scenario = context, scenario

    async def perform(self, scope: FixtureScope, courier: Sender) -> Finding | None:
        names = dict(self.scenario.inputs)
        findings: list[Finding | None] = []
        for index, run in enumerate(self.scenario.runs):
            call = await self.prepare(scope, run, names)
            reply = await courier(scope, call)
            expectations = [each for each in self.scenario.expectations if each.run == index]
            if (finding := self._unusable(call, reply, expectations)) is not None:
                return first_failure(iter([*findings, finding]))
            if run.result_name is not None:
                names[run.result_name] = reply.result
            findings += [await self._check(each, call, reply, names) for each in expectations]
            if any(each is not None and each.code != "unobservable" for each in findings):
                break
        return first_failure(iter(findings))

    async def prepare(self, scope: FixtureScope, run: Run, names: Mapping[str, Value]) -> Call:
        session = self._context.session
        arguments = [self._argument(each, names) for each in run.arguments]
        if (artifact := session.artifacts.get(run.action)) is None:
            return Call(run.action, None, {}, session.new_key(), arguments, passes=await scope.passes())
        given = by_position(artifact, arguments)
        supplied = dict.fromkeys(each.name for each in artifact.parameters if each.source)
        call = await scope.prepare(artifact, {**given, **(supplied | dict(given))}, given)
        call.arguments = [call.inputs[name] for name in given]
        return call

    def _argument(self, argument: str, names: Mapping[str, Value]) -> Value:
        if argument in names:
            return names[argument]
        name, *fields = argument.split(".")
        owner = value_at(names.get(name), tuple(fields[:-1]))
        if isinstance(owner, dict) and fields and fields[-1] in owner:
            return owner[fields[-1]]
        if self._context.target.is_model and owner is None:
            raise Stopped(unchecked(f"Only real code gives `{argument}` a value."))
        raise Stopped(failed("no_field", f"There is no `{argument}`.", actual=value_text(names.get(name))))

    def _unusable(self, call: Call, reply: Reply, expectations: list[Expect]) -> Finding | None:
        """A run must be accepted, unless an `Expect` is about its rejection or its status."""
        if not reply.accepted and transport_failure(reply) is None:
            if any(_predicate_name(each) == _IS_REJECTED for each in expectations):
                return crash(reply) if reply.answer is Answer.CRASHED else None
            trees = (each.expression for each in expectations if each.expression is not None)
            if reply.status is not None and any(STATUS in e.free_names(tree) for tree in trees):
                return None
        return self._context.judge.judge(call, reply)

    async def _check(self, expect: Expect, call: Call, reply: Reply, known: Mapping[str, Value]) -> Finding | None:
        judge, name = self._context.judge, _predicate_name(expect)
        wrong = failed("predicate", f"`{expect.predicate}` does not hold.", expected=expect.predicate)
        if name == _IS_REJECTED:
            return wrong.showing(actual=answer_text(reply)) if reply.accepted else None
        if self._context.target.is_model and isinstance(call.artifact, Action):
            return unchecked(f"`{call.name}` is an action, so only real code gives it a result.")
        names = {STATUS: reply.status, **known, RESULT: reply.result}
        wrong = wrong.showing(actual=value_text(reply.result))
        try:
            arguments = [judge.interpreter().evaluate(each, names) for each in expect.arguments or ()]
            if PREDICATES.get(name) == len(arguments) and (expect.arguments is not None or name == expect.predicate):
                return None if holds(name, reply.result, arguments, judge.tolerance) else wrong
        except EvaluationError as fault:
            return wrong._replace(message=f"`{expect.predicate}` has no value: {fault}.")
        if expect.expression is not None:
            return judge.claim(expect.expression, names)
        answer = await self._context.target.hook("predicate", name, reply.result, *arguments)
        if answer.answer is Answer.UNKNOWN:
            return unchecked(f"`{expect.predicate}` is no predicate that the runtime or the target knows.")
        if not answer.accepted:
            return transport_failure(answer) or crash(answer).saying(f"`{expect.predicate}` failed.")
        return None if answer.result else wrong


def _predicate_name(expect: Expect) -> str:
    is_call = expect.arguments is not None
    return expect.predicate.partition("(")[0].strip() if is_call else expect.predicate
