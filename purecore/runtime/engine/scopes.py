"""What lasts for one case, or for the run: its fixtures, its trace, and the clean-up that it owes."""

from __future__ import annotations

import asyncio
from collections.abc import Container, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT, Action, Artifact
from purecore.model.logic.contracts import typed_inputs
from purecore.model.logic.evaluator import Names
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.printing import expression_text
from purecore.model.plan.services import Fixture, Lifetime
from purecore.model.values import Value, identity
from purecore.runtime.calls import Call, Credential, Reply
from purecore.runtime.checks.judging import not_accepted
from purecore.runtime.engine.credentials import EnvironmentReader, pass_for
from purecore.runtime.engine.traces import marks_of
from purecore.runtime.results import Finding, Mark, Stopped, Verdict, error
from purecore.runtime.secrets import secrets_in

if TYPE_CHECKING:
    from purecore.runtime.engine.session import Session

_GONE = (404, 410)


class _Debt(NamedTuple):
    call: e.ArtifactCall
    names: Names


class FixtureScope:
    """`label` names what is being run. With the run's seed, it decides the fresh values."""

    def __init__(self, session: Session, label: tuple[str, ...]) -> None:
        self.session = session
        # The calls of the thing under test, as opposed to fixtures and clean-up.
        self.exchanges: list[tuple[Call, Reply]] = []
        self._label = label
        self._trace: list[Mark] = []
        # How many of the exchanges are in the trace.
        self._traced = 0
        self._fixtures: dict[str, Value | Finding] = {}
        self._stale: dict[str, Value | Finding] = {}
        self._locks: dict[str, asyncio.Lock] = {}
        self._debts: list[_Debt] = []
        self._owed_for: set[Hashable] = set()

    @property
    def trace(self) -> list[Mark]:
        """Exchanges are traced only on demand, since a load test shows one trace of all its thousands."""
        for call, reply in self.exchanges[self._traced :]:
            self._trace += marks_of("send", call, reply)
        self._traced = len(self.exchanges)
        return self._trace

    async def prepare(
        self, artifact: Artifact, inputs: Names, verbatim: Container[str] = (), *, anonymous: bool = False
    ) -> Call:
        """A call with its fresh values, what it takes from fixtures, and its credentials."""
        inputs = await self._completed(artifact, inputs, verbatim, self._label)
        return await self.call_with(artifact, inputs, anonymous=anonymous)

    async def call_with(self, artifact: Artifact, inputs: Names, *, anonymous: bool) -> Call:
        """A call of inputs that are complete and typed, with its credentials and a new key."""
        anonymous = anonymous or (isinstance(artifact, Action) and artifact.anonymous)
        passes = await self.passes() if self.session.program.auth and not anonymous else ()
        return Call(artifact.name, artifact, inputs, self.session.new_key(), passes=passes, anonymous=anonymous)

    async def send(self, call: Call) -> Reply:
        self.session.check_stop()
        reply = await self._exchange(call)
        self.receive(call, reply)
        return reply

    def receive(self, call: Call, reply: Reply) -> None:
        """Take note of a call of the thing under test, however it was sent."""
        self.session.absorb(call, reply)
        self.exchanges.append((call, reply))
        self._owe(call, reply, None)

    async def passes(self) -> list[Credential]:
        passes = []
        for credential in () if self.session.target.is_model else self.session.program.auth:
            passes.append(pass_for(credential, [await self.evaluate(value) for value in credential.values]))
            self.session.keep_credential(passes[-1].secret)
        return passes

    async def evaluate(self, expression: e.Expression, known: Names | None = None) -> Value:
        names = dict(known or {})
        for name in e.free_names(expression):
            if name not in names and name in self.session.program.fixtures:
                names[name] = await self.fixture(name)
        try:
            return EnvironmentReader(self.session.artifacts).evaluate(expression, names)
        except EvaluationError as fault:
            raise Stopped(error("fixture", f"`{expression_text(expression)}` has no value: {fault}.")) from None

    async def fixture(self, name: str) -> Value:
        fixture = self.session.program.fixtures[name]
        owner = self.session.lasting() if fixture.per is Lifetime.RUN else self
        if name not in owner._fixtures:
            async with owner._locks.setdefault(name, asyncio.Lock()):
                if name not in owner._fixtures:
                    made = await owner._make(fixture)
                    # After a restart, the old one may still be there, and be in the way of a second.
                    owner._fixtures[name] = owner._stale.get(name, made) if isinstance(made, Finding) else made
        if isinstance(value := owner._fixtures[name], Finding):
            raise Stopped(value)
        return value

    def expire(self, names: Iterable[str]) -> None:
        """These fixtures are made again when they are next needed."""
        self._stale |= {name: self._fixtures.pop(name) for name in names if name in self._fixtures}

    async def close(self) -> None:
        """Undo each call that succeeded, the last first. An interruption does not cut this short."""
        if self._debts:
            await self.session.see_through(self._settle())

    async def _completed(
        self, artifact: Artifact, inputs: Names, verbatim: Container[str], label: tuple[str, ...]
    ) -> dict[str, Value]:
        session = self.session
        inputs = dict(inputs)
        for parameter in artifact.parameters:
            if parameter.source is None or parameter.name not in inputs or parameter.name in verbatim:
                continue
            if session.can_evaluate(parameter.source):
                inputs[parameter.name] = value = await self.evaluate(parameter.source)
                if value is None:
                    source = expression_text(parameter.source)
                    raise Stopped(error("fixture", f"`{parameter.name}` comes from `{source}`, which is absent."))
        if artifact.name in session.with_fresh:
            inputs = session.refreshed(artifact, inputs, verbatim, label)
        return typed_inputs(artifact, inputs)

    async def _call_of(self, call: e.ArtifactCall, known: Names, generated: Names, purpose: str) -> Call:
        artifact = self.session.artifacts[call.artifact]
        given = {name: await self.evaluate(argument, known) for name, argument in call.arguments.items()}
        supplied = dict.fromkeys(each.name for each in artifact.parameters if each.source and not each.optional)
        inputs = await self._completed(artifact, {**supplied, **generated, **given}, given, (*self._label, purpose))
        return await self.call_with(artifact, inputs, anonymous=purpose in self.session.login_fixtures)

    async def _make(self, fixture: Fixture) -> Value | Finding:
        try:
            call = await self._call_of(fixture.call, {}, fixture.generated, fixture.name)
        except Stopped as stopped:
            return stopped.finding
        reply = await self._exchange(call)
        self.session.absorb(call, reply)
        if fixture.name in self.session.login_fixtures:
            assert call.artifact is not None
            for secret in secrets_in(call.artifact.parameters, call.inputs):
                self.session.keep_credential(secret)
        self.trace.extend(marks_of("fixture", call, reply))
        self._owe(call, reply, fixture)
        if (finding := self.session.judge.judge(call, reply)) is None:
            return reply.result
        self.session.hints.observe(call, reply, finding)
        if command := self.session.target.repeat_command(call, self.session.environment):
            finding = finding.showing(curl=command)
        verdict = Verdict.UNCHECKED if finding.verdict is Verdict.UNCHECKED else Verdict.ERROR
        finding = finding.saying(f"The fixture `{fixture.name}` failed.").hiding(reply.secrets)
        return finding._replace(verdict=verdict, code="fixture")

    async def _exchange(self, call: Call) -> Reply:
        reply = await self.session.target.call(call)
        if reply.status == 401 and self.session.renews(call.passes):
            call.passes = await self.passes()
            reply = await self.session.target.call(call)
        return reply

    def _owe(self, call: Call, reply: Reply, fixture: Fixture | None) -> None:
        if fixture is not None and fixture.cleanup is not None:
            debt = _Debt(fixture.cleanup, {fixture.name: reply.result})
        elif isinstance(call.artifact, Action) and call.artifact.cleanup is not None:
            debt = _Debt(call.artifact.cleanup, {**call.inputs, RESULT: reply.result})
        else:
            return
        # A replay that gives the same result has made nothing new.
        made = (call.key, identity(reply.result))
        if reply.took_effect and made not in self._owed_for and not self.session.target.is_model:
            self._owed_for.add(made)
            self._debts.append(debt)

    async def _settle(self) -> None:
        # What the case itself undid, as a test of `DeleteUser` does, is not undone again.
        undone = [(call.name, identity(dict(call.inputs))) for call, reply in self.exchanges if reply.accepted]
        while self._debts:
            debt = self._debts.pop()
            if (finding := await self._pay(debt, undone)) is not None:
                finding = finding.saying(f"The clean-up `{debt.call.artifact}` failed.")
                self.session.note_untidy(finding._replace(verdict=Verdict.ERROR, code="cleanup"))

    async def _pay(self, debt: _Debt, undone: list[tuple[str, Hashable]]) -> Finding | None:
        try:
            call = await self._call_of(debt.call, debt.names, {}, "")
            if (done := (call.name, identity(dict(call.inputs)))) in undone:
                undone.remove(done)
                return None
            reply = await self._exchange(call)
        except Stopped as stopped:
            return stopped.finding
        self.session.absorb(call, reply)
        self.trace.extend(marks_of("cleanup", call, reply))
        finding = None if reply.status in _GONE else not_accepted(reply)
        return finding and finding.hiding(reply.secrets)


def by_position(artifact: Artifact, arguments: Iterable[Value]) -> Mapping[str, Value]:
    return dict(zip((parameter.name for parameter in artifact.parameters), arguments, strict=False))
