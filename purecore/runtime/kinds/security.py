"""A security test sends marker strings, and watches for their effects, for leaked secrets and for what is denied."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from functools import partial

from purecore.analysis.domains.strings import security_markers
from purecore.model.logic.artifacts import RESULT, Action, Artifact
from purecore.model.plan.cases import Case, CaseKind
from purecore.model.plan.scenarios import Scenario
from purecore.model.types.masking import masked
from purecore.model.values import value_text
from purecore.runtime.calls import Answer, Call, Reply
from purecore.runtime.checks.evidence import words
from purecore.runtime.checks.invariants import denial_finding
from purecore.runtime.checks.judging import answer_text, crash, transport_failure
from purecore.runtime.engine.context import TestContext
from purecore.runtime.engine.credentials import forged
from purecore.runtime.engine.scenarios import ScenarioTrial
from purecore.runtime.engine.scopes import FixtureScope
from purecore.runtime.engine.trials import CaseTrial
from purecore.runtime.kinds.sending import courier_for, send, valid_trials
from purecore.runtime.kinds.unit import run_cases
from purecore.runtime.results import Finding, failed, unchecked
from purecore.runtime.secrets import leaks, secrets_in

# What a marker turns into where it is interpreted.
_SIGNS = {"sql": "purecore-sql", "shell": "purecore-102947", "template": "purecore-134419"}
_REFUSALS = (401, 403)
# Standard error is read apart from the replies, and may lag behind them.
_LOG_DELAY_SECONDS = 0.05


async def run(context: TestContext) -> None:
    context.evidence.denials.append("marker")
    sent: set[str] = set()
    if context.artifact is not None:
        await run_cases(context, context.artifact, partial(WatchedTrial, sent=sent))
        await _try_credentials(context, context.artifact)
    else:
        await _run_undeclared(context)
    if not context.is_whole:
        return
    if secrets := sent | context.session.credentials:
        await asyncio.sleep(_LOG_DELAY_SECONDS)
        printed = context.target.output()
        lines = [line for line in printed.splitlines() if any(leaks(line, secret) for secret in secrets)]
        finding = failed("leak", "The target printed a secret.", actual=lines[0]) if lines else None
        if context.target.child is not None:
            context.report("secrets.log", finding, title="no secret is printed")
    for denial in words(context.test, "denials"):
        context.report(f"denial.{denial}", await denial_finding(context, denial))


class WatchedTrial(CaseTrial):
    def __init__(self, context: TestContext, artifact: Artifact, case: Case, sent: set[str]) -> None:
        super().__init__(context, artifact, case)
        self._sent = sent

    def judge(self, scope: FixtureScope, call: Call, reply: Reply) -> Finding | None:
        secrets = secrets_in(self.artifact.parameters, call.inputs)
        self._sent.update(secrets)
        if (finding := _leak(call, reply, secrets) or _effect(self.case.marker, reply)) is not None:
            return finding
        # A target is free to refuse what looks like an attack.
        is_refused = reply.answer is Answer.REJECTED and not reply.type_error
        if self.case.marker is not None and self.case.kind is not CaseKind.INVALID and is_refused:
            return transport_failure(reply)
        return super().judge(scope, call, reply)


def _leak(call: Call, reply: Reply, secrets: list[str]) -> Finding | None:
    """An output that is itself declared secret may hold one."""
    assert call.artifact is not None
    result = masked(call.artifact.result_type, reply.result) if reply.accepted else reply.result
    is_body = reply.status is not None
    places = {
        f"its {RESULT}" if reply.accepted else "an error": "" if result is None else value_text(result),
        "an error message": " ".join((reply.message, reply.parameter or "", reply.code or "")),
        "a log": "" if is_body else reply.text,
        "an event": " ".join(reply.events),
    }
    headers = "\n".join(f"{name}: {text}" for name, text in (reply.headers or {}).items())
    # A server may well renew the session cookie that it was sent.
    candidates = [(place, text, [*secrets, *(each.secret for each in call.passes)]) for place, text in places.items()]
    for place, text, watched in (*candidates, ("a header", headers, secrets)):
        if leaked := [secret for secret in watched if leaks(text, secret)]:
            # The other headers may hold secrets that the suite does not know, such as a new session's cookie.
            lines = [line for line in text.splitlines() if leaks(line, leaked[0])] if text is headers else []
            return failed("leak", f"A secret came back in {place}.", actual=lines[0] if lines else text.strip())
    return None


def _effect(shape: str | None, reply: Reply) -> Finding | None:
    if shape is None:
        return None
    seen = " ".join((value_text(reply.result), reply.message, *(value_text(dict(s.fields)) for s in reply.saves or ())))
    marker = security_markers()[shape]
    # A slug of the SQL marker looks like its sign, but the marker itself then comes back too.
    if shape in _SIGNS and _SIGNS[shape] in seen and not (shape == "sql" and marker in seen):
        return failed("marker", f"The marker was interpreted as {shape} text.", sent=marker, actual=_SIGNS[shape])
    if shape == "markup" and marker in reply.text and "html" in (reply.headers or {}).get("Content-Type", ""):
        return failed("marker", "The marker came back unescaped in a page.", actual=reply.text)
    return None


async def _try_credentials(context: TestContext, artifact: Artifact) -> None:
    session = context.session
    if not (context.target.is_http and session.program.auth and artifact.http):
        return
    logs_in = any(session.program.fixtures[name].call.artifact == artifact.name for name in session.login_fixtures)
    if logs_in or (isinstance(artifact, Action) and artifact.anonymous):
        return
    trial = valid_trials(context)[0]
    assert isinstance(trial, CaseTrial)

    async def work(scope: FixtureScope, *, wrong: bool) -> Finding | None:
        call = await trial.prepare(scope)
        call.passes, call.anonymous = [forged(each) for each in call.passes] if wrong else (), True
        session.secrets.add(each.secret for each in call.passes)
        reply = await send(context, scope, call)
        if (finding := transport_failure(reply)) is not None or reply.status in _REFUSALS:
            return finding
        message = f"A call with {'wrong' if wrong else 'no'} credentials was not refused."
        return failed("not_refused", message, expected="status 401 or 403", actual=answer_text(reply))

    for case, title in (("credentials.none", "no credentials"), ("credentials.wrong", "wrong credentials")):
        if context.wants(case):
            attempt = await context.attempt(case, partial(work, wrong=case == "credentials.wrong"))
            if attempt.finding is None and not session.bases[id(context.test)].get(trial.id, True):
                attempt = attempt._replace(finding=unchecked(f"`{trial.id}` did not pass, so a refusal shows nothing."))
            context.report_attempt(case, attempt, title)


async def _run_undeclared(context: TestContext) -> None:
    (trial,) = valid_trials(context)
    attempt = await context.attempt(trial.id, partial(trial.perform, courier=courier_for(context)))
    if context.wants(trial.id):
        context.report_attempt(trial.id, attempt)
    if context.test.scenario is None or attempt.finding is not None:
        return
    for case, shape, scenario in _marked(context.test.scenario):
        if context.wants(case):
            work = partial(_survives, context, ScenarioTrial(context, scenario), shape)
            context.report_attempt(case, await context.attempt(case, work))


def _marked(scenario: Scenario) -> Iterator[tuple[str, str, Scenario]]:
    for name, value in scenario.inputs.items():
        for shape, marker in security_markers().items() if isinstance(value, str) else ():
            yield (
                f"marker.{name}.{shape}",
                shape,
                Scenario(scenario.entity, {**scenario.inputs, name: marker}, scenario.runs, ()),
            )


async def _survives(context: TestContext, trial: ScenarioTrial, shape: str, scope: FixtureScope) -> Finding | None:
    """With a marker for an input, any result or rejection will do."""
    await trial.perform(scope, courier_for(context))
    for _, reply in scope.exchanges:
        crashed = reply.answer is Answer.CRASHED or reply.type_error
        if finding := transport_failure(reply) or _effect(shape, reply) or (crash(reply) if crashed else None):
            return finding
    return None
