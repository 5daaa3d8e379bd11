"""A security test sends marker strings, and watches for their effects, for leaked secrets and for what is denied."""

from __future__ import annotations

import asyncio
from functools import partial

import attrs

from purecore.analysis.domains.strings import security_markers
from purecore.analysis.domains.strings.markers import lone_quotes
from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.plan.cases import Case
from purecore.runtime.calls import Reply
from purecore.runtime.capabilities import Capability
from purecore.runtime.checks.evidence import words
from purecore.runtime.checks.replies import answer_text
from purecore.runtime.checks.security import SECRETS_LOG, printed_secret, printed_sign
from purecore.runtime.engine.context import TestContext
from purecore.runtime.engine.scripts import scenario_script
from purecore.runtime.kinds.invariants import denial_finding
from purecore.runtime.kinds.sending import send, sender_for, valid_scripts
from purecore.runtime.kinds.unit import run_cases
from purecore.runtime.results import Finding, failed, unchecked
from purecore.runtime.transcript import ACCEPTANCE, Script

# Standard error is read apart from the replies, and may lag behind them.
_LOG_DELAY_SECONDS = 0.05


async def run(context: TestContext) -> None:
    context.evidence.denials.append("marker")

    def watched(case: Case) -> Script:
        (step,) = (script := context.script_for(case)).steps
        step.marker, step.is_watched = case.marker, True
        return script

    if context.artifact is not None:
        await run_cases(
            context, context.artifact, watched, None if context.session.can(Capability.COMMANDS) else _Quotes()
        )
        await _try_credentials(context, context.artifact)
    else:
        await _run_undeclared(context)
    if not context.is_whole:
        return
    if context.target.child is not None:
        await asyncio.sleep(_LOG_DELAY_SECONDS)
        if sign := printed_sign(context.target.printed()):
            context.report("markers.log", sign)
        if secrets := context.evidence.secrets_sent | context.session.credentials:
            finding = printed_secret(context.target.printed(), secrets)
            context.session.unprinted |= set() if finding else secrets
            context.report(SECRETS_LOG, finding, title="no secret is printed")
    for denial in words(context.test, "denials"):
        context.report(f"denial.{denial}", await denial_finding(context, denial))


class _Quotes:
    """Where SQL cannot be seen: a target that takes two quotes, but not one, reads them as syntax."""

    def __init__(self) -> None:
        self._accepted: set[str] = set()

    def __call__(self, case: Case, reply: Reply) -> Finding | None:
        place, _, shape = case.id.rpartition(".")
        if shape == "sql" and reply.accepted:
            self._accepted.add(place)
        if shape == "quote" and place in self._accepted and not (reply.accepted or case.expect.rejected):
            message = "A pair of quotes is accepted here and a lone one is not, as when input is pasted into SQL."
            return failed("marker", message, actual=answer_text(reply))
        return None


async def _try_credentials(context: TestContext, artifact: Artifact) -> None:
    session = context.session
    if not (session.can(Capability.STATUS) and session.program.auth and artifact.http):
        return
    logs_in = any(session.program.fixtures[name].call.artifact == artifact.name for name in session.login_fixtures)
    if logs_in or (isinstance(artifact, Action) and artifact.anonymous):
        return
    script = valid_scripts(context)[0]

    (step,) = script.steps
    for case, title in (("credentials.none", "no credentials"), ("credentials.wrong", "wrong credentials")):
        if context.wants(case):
            forged = attrs.evolve(step, expect=ACCEPTANCE, walk=None, is_derived=False, forged=case.partition(".")[2])
            attempt = await context.perform(Script(case, (forged,)), partial(send, context))
            if attempt.finding is None and not session.bases[id(context.test)].get(script.id, True):
                attempt = attempt._replace(
                    finding=unchecked(f"`{script.id}` did not pass, so a refusal shows nothing.")
                )
            context.report_attempt(case, attempt, title)


async def _run_undeclared(context: TestContext) -> None:
    (script,) = valid_scripts(context)
    attempt = await context.perform(script, sender_for(context))
    if context.wants(script.id):
        context.report_attempt(script.id, attempt)
    if context.test.scenario is None or attempt.finding is not None:
        return
    scenario = context.test.scenario
    for name, value in scenario.inputs.items():
        for shape, marker in (
            {**security_markers(), "quote": lone_quotes()[0]}.items() if isinstance(value, str) else ()
        ):
            if context.wants(case := f"marker.{name}.{shape}"):
                steps = scenario_script(context.settings, scenario, "sql" if shape == "quote" else shape).steps
                marked = Script(case, steps, {**scenario.inputs, name: marker})
                context.report_attempt(case, await context.perform(marked, sender_for(context)))
