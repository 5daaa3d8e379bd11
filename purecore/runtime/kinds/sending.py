"""What the kinds share: which trials a test has, and the ordinary way to deliver a call."""

from __future__ import annotations

from purecore.model.plan.cases import CaseKind
from purecore.model.values import same, value_text
from purecore.runtime.calls import PLAINLY, Call, CallOptions, Reply
from purecore.runtime.checks.comparing import close
from purecore.runtime.checks.evidence import IDEMPOTENT, REPLAY_STABLE
from purecore.runtime.checks.judging import answer_text, saves_text, transport_failure
from purecore.runtime.engine.context import TestContext
from purecore.runtime.engine.scenarios import ScenarioTrial
from purecore.runtime.engine.scopes import FixtureScope
from purecore.runtime.engine.trials import CaseTrial, OpaqueTrial, Sender, Trial
from purecore.runtime.results import Finding, Stopped, failed, unchecked


def valid_trials(context: TestContext) -> list[Trial]:
    """What a test sends over and over."""
    test = context.test
    if test.scenario is not None:
        return [ScenarioTrial(context, test.scenario)]
    if context.artifact is None:
        return [OpaqueTrial(context)]
    cases = [case for case in test.cases or () if case.kind is not CaseKind.INVALID]
    if not cases:
        raise Stopped(unchecked(f"`{test.name}` has no valid case to send."))
    return [CaseTrial(context, context.artifact, case) for case in cases]


async def send(
    context: TestContext, scope: FixtureScope, call: Call, manner: CallOptions = PLAINLY, *, again: bool = False
) -> Reply:
    call.denials, call.manner = context.evidence.denials, manner
    reply = await scope.send(call)
    context.evidence.observe(call, reply, again=again)
    return reply


def courier_for(context: TestContext, manner: CallOptions = PLAINLY) -> Sender:
    """It sends each accepted call a second time, if an invariant asks for that."""
    wants_replay = context.evidence.wants_replay

    async def deliver(scope: FixtureScope, call: Call) -> Reply:
        reply = await send(context, scope, call, manner)
        if wants_replay and reply.accepted:
            await _replay(context, scope, call, reply)
        return reply

    return deliver


async def _replay(context: TestContext, scope: FixtureScope, call: Call, first: Reply) -> None:
    evidence, session = context.evidence, context.session
    # Among other calls, a probe could not tell whose effect it saw.
    probes = IDEMPOTENT in evidence.invariants and not call.manner.concurrent
    before = await session.probe() if probes else None
    second = await send(context, scope, call, call.manner, again=True)
    # A replay is no part of the call's latency.
    second.seconds = 0.0
    finding = unlike_first(first, second)
    secrets = (*first.secrets, *second.secrets)
    evidence.note(REPLAY_STABLE, finding and finding.hiding(secrets))
    if before is not None and (after := await session.probe()) is not None:
        if not same(before.result, after.result):
            shown = {"before": value_text(before.result), "after": value_text(after.result)}
            finding = finding or failed("replay", "Sent again under the same key, the call changed the probe.", **shown)
    elif second.saves:
        message = "Sent again under the same key, the call saved again."
        finding = finding or failed("replay", message, actual=saves_text(second.saves))
    evidence.note(IDEMPOTENT, finding and finding.hiding(secrets))


def unlike_first(first: Reply, second: Reply) -> Finding | None:
    if (finding := transport_failure(second)) is not None:
        return finding
    if first.answer is second.answer and close(first.result, second.result):
        return None
    message = "Sent again under the same key, the call gave another reply."
    return failed("replay", message, first=answer_text(first), second=answer_text(second))
