"""A security test sends marker strings, and watches for their effects, for leaked secrets and for what is denied."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from functools import partial

import attrs

from purecore.analysis.domains.strings import security_markers
from purecore.analysis.domains.strings.markers import lone_quotes
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.logic.evaluator import Names
from purecore.model.plan.cases import Case
from purecore.model.plan.scenarios import Scenario
from purecore.runtime.calls import Reply
from purecore.runtime.capabilities import Capability
from purecore.runtime.checks.evidence import words
from purecore.runtime.checks.replies import answer_text
from purecore.runtime.checks.security import SECRETS_LOG, printed_secret, printed_sign
from purecore.runtime.engine.context import TestContext
from purecore.runtime.engine.scenarios import scenario_steps
from purecore.runtime.kinds.invariants import denial_finding
from purecore.runtime.kinds.sending import send, sender_for, valid_scripts
from purecore.runtime.kinds.unit import run_cases
from purecore.runtime.results import Finding, unchecked
from purecore.runtime.transcript import ACCEPTANCE, Script

# Standard error is read apart from the replies, and may lag behind them.
_LOG_DELAY_SECONDS = 0.05
_UNREAD_LOG = "The server's log was not searched for secrets. Start the server with `--serve`, so that it can be."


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
    elif (context.evidence.secrets_sent or context.session.credentials) and _UNREAD_LOG not in context.summary.hints:
        context.summary.hints.append(_UNREAD_LOG)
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
            return unchecked(f"{message} If it is meant, rule quotes out in the type.").showing(
                actual=answer_text(reply)
            )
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
    """Of a scenario's examples, the first row is the one that takes the markers."""
    is_whole, context.is_whole = context.is_whole, True
    script, context.is_whole = valid_scripts(context)[0], is_whole
    attempt = await context.perform(script, sender_for(context))
    if context.wants(script.id):
        context.report_attempt(script.id, attempt)
    if (scenario := context.test.scenario) is None or attempt.finding is not None:
        return
    markers = {**security_markers(), "quote": lone_quotes()[0]}
    for variants in zip(*(_marked(scenario, script.names, marker) for marker in markers.values()), strict=True):
        for shape, (place, marked, names) in zip(markers, variants, strict=True):
            if context.wants(case := f"marker.{place}.{shape}"):
                steps = scenario_steps(context.settings, marked, "sql" if shape == "quote" else shape)
                context.report_attempt(
                    case, await context.perform(Script(case, steps, names, script.secrets), sender_for(context))
                )


def _marked(scenario: Scenario, names: Names, marker: str) -> Iterator[tuple[str, Scenario, Names]]:
    """The scenario with the marker in place of each text that it sends: an input, a cell or a literal."""
    sent = {name for run in scenario.runs for each in scenario.operands(run) for name in e.free_names(each)}
    for name, value in names.items():
        if isinstance(value, str) and name in sent:
            yield name, scenario, {**names, name: marker}
    for at, run in enumerate(scenario.runs):
        for place, argument in (*enumerate(run.values or (), 1), *run.named.items()):
            for number, text in enumerate(_texts(argument)):
                changed = partial(e.replaced, old=text, new=e.Literal(marker))
                values, named = (
                    run.values and tuple(map(changed, run.values)),
                    {n: changed(it) for n, it in run.named.items()},
                )
                runs = (*scenario.runs[:at], attrs.evolve(run, values=values, named=named), *scenario.runs[at + 1 :])
                yield (
                    f"step{at + 1}.{place}{f'.{number + 1}' if number else ''}",
                    attrs.evolve(scenario, runs=runs),
                    names,
                )


def _texts(argument: e.Expression) -> Iterator[e.Expression]:
    if isinstance(argument, e.Literal) and isinstance(argument.value, str):
        yield argument
    elif isinstance(argument, e.ListOf | e.RecordOf):
        yield from (text for part in e.children(argument) for text in _texts(part))
