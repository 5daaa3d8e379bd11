"""What a test has to work with while it runs, and the one way in which its results leave."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from purecore.model.http.operations import Operation, example_of, needs_of, only_reads, sources_of
from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.logic.evaluator import Names
from purecore.model.logic.flows import Flow
from purecore.model.plan.cases import Case, CaseKind, Origin
from purecore.model.plan.plan import Test
from purecore.model.plan.program import fixtures_behind
from purecore.model.plan.services import Lifetime
from purecore.model.plan.settings import Kind
from purecore.model.types.masking import masked_fields
from purecore.model.values import is_number, value_text
from purecore.runtime.calls import Answer, Call, Reply
from purecore.runtime.checks.answers import UNLESS_STATE_FORBIDS
from purecore.runtime.checks.evidence import Evidence
from purecore.runtime.checks.holding import UNHELD
from purecore.runtime.checks.order import judge
from purecore.runtime.checks.responses import BROKEN_REPLY, faults_of
from purecore.runtime.checks.walks import UNTRIED, tally
from purecore.runtime.engine.executor import Executor, Sender
from purecore.runtime.engine.scope import Scope
from purecore.runtime.engine.scripts import case_script, given_step, is_data_walk
from purecore.runtime.engine.session import Session
from purecore.runtime.engine.supplies import HELD
from purecore.runtime.listeners import Listener, Summary
from purecore.runtime.options import Selection
from purecore.runtime.results import Finding, Mark, Result, Stopped, Verdict
from purecore.runtime.traces import marks_of
from purecore.runtime.transcript import Script, Step, Transcript

_LONGEST_DETAIL = 2000


class Attempt(NamedTuple):
    """What came of something that was tried by an executor of its own, which has been cleaned up."""

    finding: Finding | None
    transcript: Transcript

    @property
    def reached_target(self) -> bool:
        """If not, as when a route is missing or a fixture of the run has failed, trying again is of no use."""
        if self.finding is None or (not self.transcript.exchanges and self.transcript.trace):
            return True
        last = self.transcript.exchanges[-1][1] if self.transcript.exchanges else Reply(Answer.UNKNOWN)
        return last.answer is not Answer.UNKNOWN and self.finding.code not in ("missing", "not_started", "unsendable")

    @property
    def serves_as_base(self) -> bool:
        """A fault in the reply does not change that the inputs were accepted."""
        return self.finding is None or (self.finding.code == BROKEN_REPLY and self.transcript.reply.took_effect)

    @property
    def is_silence(self) -> bool:
        return self.finding is not None and self.finding.code == "timeout"


class Exchange(NamedTuple):
    """`reply` is None if a fixture failed. `finding` is what is wrong by the artifact's contract alone."""

    call: Call
    reply: Reply | None
    finding: Finding | None


class TestContext:
    __test__ = False

    def __init__(
        self, session: Session, test: Test, selection: Selection, listeners: Sequence[Listener], summary: Summary
    ) -> None:
        self.session, self.test, self.summary = session, test, summary
        self.bundle, self.options, self.target = session.bundle, session.options, session.target
        self.artifacts = session.artifacts
        self.artifact = session.artifacts[test.name] if test.cases is not None else None
        tolerance, most = test.settings.get("tolerance"), test.settings.get("max_events")
        self.settings = session.settings._replace(
            tolerance=tolerance if is_number(tolerance) else None, max_events=most if isinstance(most, int) else None
        )
        self.evidence = Evidence(test, self.artifact)
        self.is_whole = selection.wants_whole(test)
        transitions = self.artifact.transitions if isinstance(self.artifact, Flow) else ()
        self.transitions = {transition.id: UNTRIED for transition in transitions}
        # It is cleared once its cases, sent at once, have got in each other's way.
        self.may_overlap = True
        self._selection, self._listeners = selection, listeners
        # A test that repeats a read must not turn into one of writes.
        needs = needs_of(self.artifact) if test.kind in (Kind.UNIT, Kind.SECURITY) else ()
        self._needs = list(filter(session.is_harmless, needs))
        lister = self.artifact if test.kind is Kind.UNIT and isinstance(self.artifact, Operation) else None
        self._lists_records = bool(lister and lister.outputs and (lister.needs or only_reads(lister)))

    def wants(self, case: str) -> bool:
        return self.is_whole or self._selection.wants(self.test, case)

    def executor(self, case: str, scope: Scope | None = None) -> Executor:
        return Executor(self.session, (self.test.kind.value, self.test.name, case), scope)

    async def attempt(self, case: str, work: Callable[[Executor], Awaitable[Finding | None]]) -> Attempt:
        executor = self.executor(case)
        try:
            return await self.attempt_with(executor, work)
        finally:
            await executor.close()

    async def attempt_with(self, executor: Executor, work: Callable[[Executor], Awaitable[Finding | None]]) -> Attempt:
        """The caller must close the executor."""
        try:
            finding = await work(executor)
        except Stopped as stopped:
            finding = stopped.finding
        if finding is not None and executor.transcript.exchanges:
            self.session.hints.observe(*executor.transcript.exchanges[-1], finding)
            finding = finding.hiding(secret for _, reply in executor.transcript.exchanges for secret in reply.secrets)
        return Attempt(finding, executor.transcript)

    async def perform(self, script: Script, sender: Sender) -> Attempt:
        return await self.attempt(script.id, lambda executor: perform(executor, script, sender))

    def script_for(self, case: Case) -> Script:
        assert self.artifact is not None
        script = case_script(self.settings, self.session.program, self.artifact, case)
        script.steps[0].needs = self._needs
        if example_of(self.artifact) is not None and self._is_variation(case):
            script.steps[0].expect = UNLESS_STATE_FORBIDS
        return script

    def _is_variation(self, case: Case) -> bool:
        """Whether it is a valid case that adds made-up values to the example."""
        if case.origin is not Origin.GENERATED or case.is_extreme:
            return False
        if case.id != "valid.default":
            return case.kind is CaseKind.BOUNDARY
        others = self.test.cases or ()
        has_rival = any(each.id in ("valid.example", "valid.minimal") for each in others)
        return has_rival and not any(each.base == case.id for each in others)

    async def make_lasting_fixtures(self) -> None:
        """Make those that this test needs now, so that they are no part of what it measures."""
        program = self.session.program
        called = [run.action for run in self.test.scenario.runs] if self.test.scenario else [self.test.name]
        called += (each.action for each in self.artifact.calls.values()) if isinstance(self.artifact, Flow) else ()
        artifacts = [self.artifacts[name] for name in called if name in self.artifacts]
        roots = [source for artifact in artifacts for source in sources_of(artifact)]
        roots += (each.cleanup for each in artifacts if isinstance(each, Action) and each.cleanup)
        roots += self.test.scenario.expressions() if self.test.scenario else ()
        for name in fixtures_behind(program, [*roots, *(value for each in program.auth for value in each.values)]):
            if program.fixtures[name].per is Lifetime.RUN and self.session.runs_code:
                # The cases that need it will say that it failed.
                with suppress(Stopped):
                    await Executor(self.session, ()).fixture(name)

    async def call_each(self, artifact: Artifact, records: Sequence[Names]) -> list[Exchange]:
        """Send valid, typed inputs as they are, with credentials and clean-up. Give at most a few hundred."""
        await asyncio.sleep(0)
        session = self.session
        session.check_stop()
        if session.runs_code and not session.is_stateless(artifact):
            return [await self._call_alone(artifact, inputs) for inputs in records]
        # The declared logic stores nothing, so it has no use for keys.
        calls = [
            Call(artifact.name, artifact, each, session.new_key() if session.runs_code else "", is_valid=True)
            for each in records
        ]
        step, transcript, exchanges = Step(self.settings, artifact.name, artifact), Transcript(), []
        for call, reply in zip(calls, await self.target.call_each(calls), strict=True):
            session.absorb(call, reply)
            exchanges.append(Exchange(call, reply, judge(transcript, step, call, reply)))
        return exchanges

    async def _call_alone(self, artifact: Artifact, inputs: Names) -> Exchange:
        finding, transcript = await self.perform(
            Script("", (given_step(self.settings, artifact, inputs),)), Executor.send
        )
        if transcript.exchanges:
            return Exchange(*transcript.exchanges[-1], finding)
        return Exchange(Call(artifact.name, artifact, inputs, ""), None, finding)

    def record_file(self, name: str, digest: str) -> None:
        for listener in self._listeners:
            listener.file_read(name, digest)

    def record_sample(self, figures: Mapping[str, float]) -> None:
        for listener in self._listeners:
            listener.sampled(figures)

    def report_exchange(self, case: str, finding: Finding | None, exchange: Exchange) -> None:
        call, reply, _ = exchange
        finding = finding and self._with_output(finding, [] if reply is None else [(call, reply)])
        if reply is None:
            self.report(case, finding)
        else:
            self.report(case, finding, trace=marks_of("send", call, reply), seconds=reply.seconds, call=call)

    def report_attempt(
        self, case: str, attempt: Attempt, title: str = "", metrics: Mapping[str, float] | None = None
    ) -> None:
        finding, transcript = attempt
        finding = finding and self._with_output(finding, transcript.exchanges)
        seconds = sum([reply.seconds for _, reply in transcript.exchanges])
        call = transcript.exchanges[-1][0] if transcript.exchanges else None
        if self._lists_records and transcript.exchanges and (reply := transcript.exchanges[-1][1]).accepted:
            self.session.hints.observe_lists(self.test.name, reply.result)
        is_data_flow = isinstance(self.artifact, Flow) and self.artifact.holds_data
        if (
            finding is not None
            and finding.code == BROKEN_REPLY
            and is_data_flow
            and "walk" not in dict(finding.details)
        ):
            # A walk goes on past a faulty reply, so the call to show may not be its last.
            faulty = (it for it, reply in transcript.exchanges if self._has_faults(it, reply))
            call = next(faulty, call)
        if finding is not None and finding.code in ("no_field", "fixture") and finding.anchor:
            # The step that failed made no call.
            call = None
        self.report(case, finding, title=title, trace=transcript.trace, seconds=seconds, call=call, metrics=metrics)

    def report(
        self,
        case: str,
        finding: Finding | None,
        *,
        title: str = "",
        trace: Sequence[Mark] = (),
        seconds: float = 0.0,
        call: Call | None = None,
        metrics: Mapping[str, float] | None = None,
    ) -> None:
        """With no finding, the case has passed. `call` is the one to show beside a failure."""
        if finding is not None and finding.code == UNHELD:
            self.session.hints.observe_unheld()
            return
        details: tuple[tuple[str, str], ...] = ()
        verdict, code, message = Verdict.PASSED, "", ""
        if finding is not None:
            self.session.secrets.add(finding.secrets)
            verdict, code, message = finding.verdict, finding.code, self._shown(finding.message)
        if call is not None and (finding is not None or self.options.keep_values):
            details = self._about(call, finding)
        elif finding is not None:
            details = finding.details
        if details:
            # Cut short, a command would be useless.
            details = tuple(
                (name, self._shown(text, whole=name in ("curl", "walk", "calls"))) for name, text in details
            )
        if self.transitions:
            tally(self.transitions, trace)
        name, kind = self.test.name, self.test.kind
        place = finding and self.bundle.place_of(self.test, finding.anchor)
        result = Result(name, kind, case, verdict, message, code, title, seconds, tuple(trace), details, metrics, place)
        if code == HELD and not isinstance(self.artifact, Operation):
            # Only an operation's own cases are excused. Any other test was meant to be sent.
            result = result._replace(code="unobservable")
        if result.code != HELD:
            self.summary.counts[verdict] += 1
        for listener in self._listeners:
            listener.result(result)

    def report_failed_cleanup(self) -> None:
        """And the faulty fixtures that stopped no case, since no case has told of either."""
        for name, faulty in self.session.faulty_fixtures.items():
            if faulty is not None:
                self.session.faulty_fixtures[name] = None
                self.report(f"fixture.{name}", faulty)
        if self.session.failed_cleanup is not None:
            finding, times = self.session.failed_cleanup
            self.session.failed_cleanup = None
            self.report("cleanup", finding if times == 1 else finding.saying(f"{times:,} clean-ups failed."))

    def _has_faults(self, call: Call, reply: Reply) -> bool:
        return any(faults_of(Step(self.settings, call.name, call.artifact), reply))

    def _with_output(self, finding: Finding, exchanges: Sequence[tuple[Call, Reply]]) -> Finding:
        said = self.target.said_during(call for call, _ in exchanges)
        return finding.showing(**said).hiding(secret for _, reply in exchanges for secret in reply.secrets)

    def _about(self, call: Call, finding: Finding | None) -> tuple[tuple[str, str], ...]:
        if call.artifact is not None:
            inputs = masked_fields(call.artifact.parameters, call.inputs)
            names = dict.fromkeys((*(each.name for each in call.artifact.parameters), *inputs))
            text = ", ".join(f"{name} = {value_text(inputs[name])}" for name in names if name in inputs)
        else:
            named = (f"{name} = {value_text(value)}" for name, value in call.inputs.items())
            text = ", ".join([*map(value_text, call.arguments or ()), *named])
        details = [("inputs", text)] if text else []
        if call.events:
            details.append(("events", ", ".join(step.event or "" for step in call.events)))
        if finding is not None:
            # A scenario's step comes before its inputs.
            details = sorted([*details, *finding.details], key=lambda detail: detail[0] != "step")
            is_repeatable = finding.verdict is not Verdict.UNCHECKED and finding.code != "fixture"
            if is_repeatable and (command := self.target.repeat_command(call, self.session.environment)):
                details.append(("curl", command))
        return tuple(details)

    def _shown(self, text: str, *, whole: bool = False) -> str:
        """Masking comes first, since half a secret could not be masked."""
        text = self.session.secrets.mask(text)
        if whole or len(text) <= _LONGEST_DETAIL:
            return text
        return f"{text[:_LONGEST_DETAIL]}... ({len(text):,} characters)"


def perform(executor: Executor, script: Script, sender: Sender) -> Awaitable[Finding | None]:
    if is_data_walk(step := script.steps[0]):
        from purecore.runtime.engine.walks import perform_walk

        return perform_walk(executor, step, sender)
    return executor.perform(script, sender)
