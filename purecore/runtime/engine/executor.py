"""Runs steps: those of a case, a flow or a scenario, and the fixtures and clean-up that they bring."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Container, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import attrs

from purecore.model.http.operations import Operation, links_of, overlaid, places_at
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT, Action, Artifact
from purecore.model.logic.contracts import overlap, read_paths, typed_inputs
from purecore.model.logic.evaluator import Names
from purecore.model.logic.flows import Flow
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.printing import expression_text
from purecore.model.plan.services import Fixture, Lifetime
from purecore.model.plan.settings import Kind
from purecore.model.values import Value, identity, path_text, value_text
from purecore.model.values.paths import get, put
from purecore.runtime.calls import Answer, Call, Credential, Reply, broken
from purecore.runtime.capabilities import Capability
from purecore.runtime.checks.answers import refused_a_marker
from purecore.runtime.checks.order import judge
from purecore.runtime.checks.predicates import allows_refusal, own_predicates
from purecore.runtime.checks.reading import ReplyInterpreter
from purecore.runtime.checks.replies import not_accepted, transport_failure
from purecore.runtime.checks.responses import BROKEN_REPLY, faults_of
from purecore.runtime.checks.walks import departure, step_marks
from purecore.runtime.engine.credentials import EnvironmentReader, credential_for, forged
from purecore.runtime.engine.named_results import NamedResults
from purecore.runtime.engine.scenarios import narrated
from purecore.runtime.engine.scope import Scope
from purecore.runtime.engine.scripts import declared_step
from purecore.runtime.engine.session import Session
from purecore.runtime.engine.supplies import (
    BUSY,
    HELD,
    absent,
    aim_of,
    has_nothing_to_undo,
    is_lacking,
    verbatim_places,
    with_taken,
)
from purecore.runtime.results import Finding, Mark, Stopped, Verdict, error, failed, unchecked
from purecore.runtime.secrets import secrets_in
from purecore.runtime.traces import marks_of
from purecore.runtime.transcript import Role, Script, Step, Transcript

if TYPE_CHECKING:
    from purecore.runtime.stores.reading import Reading
    from purecore.runtime.stores.tables import Row

# Delivers a call of the thing under test, and returns the reply that is to be judged. Kinds differ in their senders.
Sender: TypeAlias = Callable[["Executor", Call], Awaitable[Reply]]
# The seconds before each new try of a clean-up that other cases may have hindered.
_PAUSES = (0.05, 0.2, 0.5, 2)


class Executor:
    """`label` names what is being run. With the run's seed, it decides the fresh values."""

    def __init__(self, session: Session, label: tuple[str, ...], scope: Scope | None = None) -> None:
        self.session, self.transcript = session, Transcript()
        self._label, self._scope = label, scope or Scope()
        self._results: NamedResults | None = None
        # It is of the next call that is sent.
        self.reading: Reading | None = None
        self._older_rows: dict[str, Sequence[Row]] = {}

    async def perform(self, script: Script, sender: Sender) -> Finding | None:
        """It goes on after a step that is unchecked, unless later steps would lack its reply."""
        self.transcript.names.update(script.names)
        unobserved, done = None, list[tuple[Step, Call, Reply]]()
        for step in script.steps:
            try:
                call = await self.prepare(step)
                reading = self.reading = self._reading_of(step, call)
                reply = await sender(self, call)
            except Stopped as stopped:
                # Any result will do for a marker, even one that later steps cannot use.
                if step.marker and stopped.finding.code == "no_field":
                    break
                raise Stopped(_placed(stopped.finding, script, step, done)) from None
            if step.part is not None:
                await self._take_result(step, call, reply)
            checks = partial(self.judge, step, call, reply)
            finding = reading.judged(reply, checks) if reading else checks()
            finding = finding and _placed(finding, script, step, done)
            if finding is not None and finding.verdict is not Verdict.UNCHECKED:
                return finding
            unobserved = unobserved or finding
            if reply.answer is Answer.UNKNOWN or (step.marker and not reply.accepted):
                break
            done.append((step, call, reply))
        return unobserved

    async def prepare(self, step: Step, known: Names | None = None, purpose: tuple[str, ...] = ()) -> Call:
        """A call with its arguments, its fresh values, what it takes from fixtures, its credentials and a new key."""
        session, artifact = self.session, step.artifact
        if isinstance(artifact, Operation) and session.can(Capability.STATUS) and (why := session.why_held(artifact)):
            raise Stopped(Finding(Verdict.UNCHECKED, HELD, why))
        call = Call(
            step.name,
            artifact,
            step.constant_inputs or {},
            "",
            events=step.events,
            recurs=step.constant_inputs is not None,
        )
        if step.positional is not None:
            await self._fill_in_order(step, step.positional, call)
        elif artifact is not None and not call.recurs:
            values, verbatim, parts = step.values, step.verbatim, {}
            if step.arguments:
                verbatim = given = {name: await self.evaluate(each, known) for name, each in step.arguments.items()}
                if step.role is Role.FIXTURE:
                    parts = {name: given.pop(name) for name in list(given) if isinstance(values.get(name), dict)}
                values = {**values, **given}
            elif session.repeats_inputs(artifact):
                step.constant_inputs = values = typed_inputs(artifact, values)
            call.inputs = step.constant_inputs or await self._completed(artifact, values, verbatim, purpose)
            if parts:
                call.inputs = {name: overlaid(it, parts.get(name, it)) for name, it in call.inputs.items()}
        for name in step.needs if session.runs_code else ():
            await self._make_needed(name)
        call.content = step.content
        call.anonymous = step.anonymous or (isinstance(artifact, Action) and artifact.anonymous)
        if (session.program.auth or step.user) and not call.anonymous:
            call.user, call.credentials = step.user, await self._credentials(step.user)
        if step.forged:
            call.credentials, call.anonymous = (
                list(map(forged, call.credentials)) if step.forged == "wrong" else (),
                True,
            )
            session.secrets.add(each.secret for each in call.credentials)
        if step.marker:
            from purecore.analysis.domains.strings.markers import marker_in

            call.marker = marker_in(value_text([dict(call.inputs), *(call.arguments or ())]))
        call.key = session.new_key()
        return call

    async def send(self, call: Call) -> Reply:
        self.session.check_stop()
        reading, self.reading = self.reading, None
        reply = await (reading.around(call, self._exchange, self._older_rows) if reading else self._exchange(call))
        self.receive(call, reply)
        return reply

    def receive(self, call: Call, reply: Reply, step: Step | None = None) -> None:
        """Take note of a call, however it was sent. Without a step, it is one of the thing under test."""
        self.session.absorb(call, reply)
        if step is None:
            self.transcript.exchanges.append((call, reply))
        else:
            self.transcript.trace.extend(marks_of(step.role, call, reply))
        if step is not None and step.cleanup is not None and step.result_name:
            cleanup: tuple[e.ArtifactCall, Names] = step.cleanup, {step.result_name: reply.result}
        elif isinstance(call.artifact, Action) and call.artifact.cleanup is not None:
            unsent = dict.fromkeys(each.name for each in call.artifact.parameters)
            cleanup = call.artifact.cleanup, {**unsent, **call.inputs, RESULT: reply.result}
        else:
            return
        if reply.took_effect and self.session.runs_code and not (step and step.role is Role.CLEANUP):
            # A replay that gives the same result has made nothing new.
            self._scope.pending.setdefault((call.key, identity(reply.result)), cleanup)

    def judge(self, step: Step, call: Call, reply: Reply) -> Finding | None:
        if step.is_derived and step.constant_inputs is None:
            step = _derived_again(step, call)
        finding = judge(self.transcript, step, call, reply)
        if finding is not None and step.artifact is not None:
            finding = finding.hiding(self.session.call_secrets.expected(step.artifact, step.expect))
        if step.walk and isinstance(step.artifact, Flow) and not refused_a_marker(self.transcript):
            left = departure(step.artifact, step.walk, reply) if finding and not transport_failure(reply) else None
            self.transcript.trace.extend(step_marks(step.walk, left[0] if left else None, passed=finding is None))
        return finding

    async def evaluate(self, expression: e.Expression, known: Names | None = None) -> Value:
        names = dict(known or {})
        for name in e.free_names(expression):
            if name not in names and name in self.session.program.fixtures:
                names[name] = await self.fixture(name)
                self._check_flaws(name, expression)
        try:
            return EnvironmentReader(self.session.artifacts).evaluate(expression, names)
        except EvaluationError as fault:
            raise Stopped(error("fixture", f"`{expression_text(expression)}` has no value: {fault}.")) from None

    async def fixture(self, name: str) -> Value:
        fixture = self.session.program.fixtures[name]
        scope = self.session.lasting() if fixture.per is Lifetime.RUN else self._scope
        if name not in scope.fixtures:
            async with scope.locks.setdefault(name, asyncio.Lock()):
                if name not in scope.fixtures:
                    made = await (self if scope is self._scope else Executor(self.session, (), scope))._make(fixture)
                    scope.times_made += 1
                    # After a restart, the old one may still be there, and be in the way of a second.
                    scope.fixtures[name] = scope.expired.get(name, made) if isinstance(made, Finding) else made
        if isinstance(value := scope.fixtures[name], Finding):
            raise Stopped(value)
        return value

    async def close(self) -> None:
        """Undo each call that succeeded, the last first. An interruption does not cut this short."""
        if self._results is not None:
            self._results.release()
        if self._scope.pending:
            await self.session.see_through(self._clean_up())

    def _reading_of(self, step: Step, call: Call) -> Reading | None:
        if (stores := self.session.stores) is None:
            return None
        is_stale = step.is_derived and step.constant_inputs is None
        return stores.reading(step, (_derived_again(step, call) if is_stale else step).expect)

    def _check_flaws(self, name: str, expression: e.Expression) -> None:
        flaws = self._scope.flaws.get(name) or self.session.lasting().flaws.get(name)
        if flaws and any(overlap((name, *path), read) for path in flaws[0] for read in read_paths(expression)):
            raise Stopped(flaws[1])

    async def _fill_in_order(self, step: Step, positional: Sequence[e.Expression], call: Call) -> None:
        """For a scenario's step or an undeclared test, whose arguments go by position."""
        if step.part is None:
            call.arguments = await self._hook_arguments(step) if step.input_hook else []
            return
        self._results = self._results or NamedResults(
            self.session.target, self.transcript, outlasts_process=self._label[:1] == (Kind.CHAOS,)
        )
        call.objects = self._results.use_for(step.part.objects)
        await self._make_fixtures(step.part.names)
        call.arguments = [await self._argument(each) for each in positional]
        call.inputs = {name: await self._argument(each) for name, each in step.arguments.items()}
        if (artifact := step.artifact) is not None:
            leading = dict(zip((each.name for each in artifact.parameters), call.arguments, strict=False))
            given = {**leading, **call.inputs}
            rest = {each.name: None for each in artifact.parameters if each.source} | dict(step.values)
            values = given | {name: value for name, value in rest.items() if name not in given}
            call.inputs = await self._completed(artifact, values, given, ())
            call.arguments = [call.inputs[name] for name in leading]

    async def _make_fixtures(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.transcript.names and name in self.session.program.fixtures:
                if self.session.can_evaluate(e.Name(name)):
                    self.transcript.names[name] = await self.fixture(name)
                else:
                    self.transcript.unseen.add(name)

    async def _make_needed(self, name: str) -> None:
        """The call can be sent without it, and may show faults of its own. So a failure is a result by itself."""
        try:
            await self.fixture(name)
        except Stopped as stopped:
            if self.session.is_overlapping and self.session.program.fixtures[name].per is Lifetime.CASE:
                # Another case's may be in its way, so this case is to be tried again alone.
                raise
            if stopped.finding.code != HELD:
                self.session.faulty_fixtures.setdefault(name, stopped.finding)

    async def _argument(self, expression: e.Expression) -> Value:
        names, read = self.transcript.names, e.free_names(expression)
        await self._make_fixtures(read)
        if not self.transcript.unseen.isdisjoint(read):
            raise Stopped(unchecked(f"Only real code gives `{expression_text(expression)}` a value."))
        interpreter = ReplyInterpreter(self.session.artifacts, None, ())
        try:
            value: Value = interpreter.evaluate(expression, names)
        except EvaluationError as fault:
            message, parts = f"`{expression_text(expression)}` has no value: {fault}.", interpreter.parts(expression)
            raise Stopped(failed("no_field", message, actual="\n".join(parts))) from None
        return value

    async def _hook_arguments(self, step: Step) -> list[Value]:
        if step.hook_arguments is None:
            reply = await self.session.target.hook("input", step.input_hook)
            if reply.answer is not Answer.UNKNOWN and (finding := not_accepted(reply)) is not None:
                finding = finding.saying(f"The input `{step.input_hook}` could not be made.")
                raise Stopped(finding._replace(verdict=Verdict.ERROR))
            step.hook_arguments = [reply.result] if reply.accepted else []
        return step.hook_arguments

    async def _take_result(self, step: Step, call: Call, reply: Reply) -> None:
        assert self._results is not None
        self._results.take(step, call, reply)
        if transport_failure(reply) is None and (reply.accepted or allows_refusal(step, reply)):
            for line, arguments in own_predicates(step, self.transcript.names, reply):
                answer = await self.session.target.hook("predicate", line.name, reply.result, *arguments)
                self.transcript.answers[line.predicate] = answer

    async def _credentials(self, user: str | None) -> list[Credential]:
        program, credentials = self.session.program, []
        schemes = [each for each in (*program.auth, *program.users) if each.user == user]
        for scheme in schemes if self.session.runs_code else ():
            credentials.append(credential_for(scheme, [await self.evaluate(value) for value in scheme.values]))
            self.session.keep_credential(credentials[-1].secret)
        return credentials

    async def _completed(
        self, artifact: Artifact, inputs: Names, verbatim: Container[str], purpose: tuple[str, ...]
    ) -> dict[str, Value]:
        session, inputs = self.session, dict(inputs)
        for parameter in artifact.parameters:
            if parameter.source is None or parameter.name not in inputs or parameter.name in verbatim:
                continue
            if session.can_evaluate(parameter.source):
                inputs[parameter.name] = value = await self.evaluate(parameter.source)
                if is_lacking(parameter, value):
                    raise absent(parameter.name, parameter.source)
        is_operation = isinstance(artifact, Operation)
        kept = (
            {path: get(inputs, path) for path in verbatim_places(inputs, verbatim)} if is_operation and verbatim else {}
        )
        if artifact.name in session.with_fresh:
            inputs = session.refreshed(artifact, inputs, verbatim, (*self._label, *purpose))
        for link in links_of(artifact):
            places = [] if link.path[0] in verbatim else [it for it in places_at(inputs, link.path) if it not in kept]
            if places and session.can_evaluate(link.source):
                if (value := await self.evaluate(link.source)) is None:
                    raise absent(path_text(link.path), link.source)
                inputs = with_taken(inputs, places, value)
        for path, content in kept.items():
            inputs = put(inputs, path, content)
        return typed_inputs(artifact, inputs)

    async def _exchange(self, call: Call) -> Reply:
        """A 401 to credentials that have expired says nothing about the call."""
        session = self.session
        reply = await session.target.call(call)
        if call.anonymous or not call.credentials or reply.status is None:
            return reply
        if reply.status != 401:
            session.note_credentials_work(call, reply)
        elif session.renewable:
            # Another caller may have logged in again already.
            if await self._credentials(call.user) == call.credentials:
                for scope in (self._scope, session.lasting()):
                    scope.expire(session.renewable)
            call.credentials = await self._credentials(call.user)
            self.transcript.trace.append(Mark("renewal", call.name, note="401"))
            session.hints.observe_renewal()
            return await session.target.call(call)
        elif await session.have_credentials_expired():
            return broken("expired", "The credentials have expired: a call that they got through now gets 401 too.")
        return reply

    async def _run(self, step: Step, call: Call) -> tuple[Reply, Finding | None]:
        """A fixture or a clean-up, which no kind of test interferes with."""
        reply = await self._exchange(call)
        self.receive(call, reply, step)
        finding = self.judge(step, call, reply)
        return reply, finding and finding.hiding(reply.secrets)

    async def _make(self, fixture: Fixture) -> Value | Finding:
        session = self.session
        step = declared_step(session.settings, fixture.call, Role.FIXTURE, fixture.generated)
        step.result_name, step.cleanup, step.anonymous = (
            fixture.name,
            fixture.cleanup,
            fixture.name in session.login_fixtures,
        )
        try:
            call = await self.prepare(step, purpose=(fixture.name,))
        except Stopped as stopped:
            return stopped.finding
        for secret in secrets_in(call.artifact.parameters, call.inputs) if step.anonymous and call.artifact else ():
            session.keep_credential(secret)
        reply, finding = await self._run(step, call)
        self._scope.flaws.pop(fixture.name, None)
        if finding is None:
            return reply.result
        session.hints.observe(call, reply, finding)
        if command := session.target.repeat_command(call, session.environment):
            finding = finding.showing(curl=command)
        verdict = Verdict.UNCHECKED if finding.verdict is Verdict.UNCHECKED else Verdict.ERROR
        failure = finding.saying(f"The fixture `{fixture.name}` failed.")._replace(verdict=verdict, code="fixture")
        if finding.code != BROKEN_REPLY or not reply.took_effect:
            return failure
        flawed = [each.path for each in faults_of(step, reply) if each.path is not None]
        self._scope.flaws[fixture.name] = flawed, failure
        session.note_faulty_fixture(fixture, finding)
        return failure if () in flawed else reply.result

    async def _clean_up(self) -> None:
        # What the case itself undid, as a test of `DeleteUser` does, is not undone again.
        undone = [aim_of(call) for call, reply in self.transcript.exchanges if reply.accepted]
        while self._scope.pending:
            _, (cleanup, names) = self._scope.pending.popitem()
            step = declared_step(self.session.settings, cleanup, Role.CLEANUP, {})
            try:
                call = await self.prepare(step, names, ("",))
                if has_nothing_to_undo(cleanup, call, names.keys() - {RESULT, *self.session.program.fixtures}):
                    continue
                if (done := aim_of(call)) in undone:
                    undone.remove(done)
                    continue
                reply, finding = await self._run(step, call)
                for pause in _PAUSES if self.session.is_overlapping else ():
                    if finding is not None and reply.status in BUSY:
                        await asyncio.sleep(pause)
                        call.key = self.session.new_key()
                        reply, finding = await self._run(step, call)
            except Stopped as stopped:
                finding = stopped.finding
            if finding is not None:
                self.session.note_failed_cleanup(finding.saying(f"The clean-up `{step.name}` failed."))


def _placed(finding: Finding, script: Script, step: Step, done: Sequence[tuple[Step, Call, Reply]]) -> Finding:
    return narrated(finding, step.part, done).hiding(script.secrets) if step.part else finding


def _derived_again(step: Step, call: Call) -> Step:
    """Fresh values and fixtures change the inputs, so the logic is asked again what they give."""
    assert step.artifact is not None
    try:
        outcome = Interpreter(step.settings.artifacts).run(step.artifact, call.inputs, call.events or ())
    except EvaluationError as fault:
        message = f"With its fresh values and fixtures, the declared logic gives this case no result: {fault}."
        raise Stopped(error("fixture", message)) from None
    walk = step.walk if step.walk is None or call.goes_on else outcome.steps
    return attrs.evolve(step, expect=attrs.evolve(outcome.expectation(), rejected=step.expect.rejected), walk=walk)
