"""What the kinds share: which scripts a test has, and the ordinary way to deliver a call."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from purecore.model.plan.cases import CaseKind
from purecore.model.types.comparing import close
from purecore.model.values import same, value_text
from purecore.runtime.calls import PLAINLY, Call, CallOptions, Reply
from purecore.runtime.checks.evidence import IDEMPOTENT, REPLAY_STABLE
from purecore.runtime.checks.replies import answer_text, saves_text, transport_failure
from purecore.runtime.engine.context import TestContext
from purecore.runtime.engine.executor import Executor, Sender
from purecore.runtime.engine.scripts import opaque_script
from purecore.runtime.kinds.examples import scenario_scripts
from purecore.runtime.results import Finding, Stopped, failed, unchecked
from purecore.runtime.transcript import Script

# Of a scenario's dataset, only a unit test takes every record.
_MOST_ROWS = 1000


def valid_scripts(context: TestContext) -> list[Script]:
    """What a test sends over and over."""
    test = context.test
    if test.scenario is not None:
        rows = list(islice(scenario_scripts(context, test.scenario), _MOST_ROWS))
        if problem := next((row[1] for row in rows if not isinstance(row, Script)), None):
            raise Stopped(problem)
        return [row for row in rows if isinstance(row, Script)]
    if context.artifact is None:
        return [opaque_script(context.settings, test)]
    cases = [case for case in test.cases or () if case.kind is not CaseKind.INVALID]
    if not cases:
        raise Stopped(unchecked(f"`{test.name}` has no valid case to send."))
    return list(map(context.script_for, cases))


async def send(
    context: TestContext, executor: Executor, call: Call, options: CallOptions = PLAINLY, *, again: bool = False
) -> Reply:
    call.denials, call.options = context.evidence.denials, options
    reply = await executor.send(call)
    context.evidence.observe(call, reply, again=again)
    return reply


def sender_for(context: TestContext, options: CallOptions = PLAINLY) -> Sender:
    """It sends each accepted call a second time, if an invariant asks for that."""
    wants_replay = context.evidence.wants_replay
    # Among other calls, a probe could not tell whose effect it saw.
    probes = IDEMPOTENT in context.evidence.invariants and not options.concurrent

    async def deliver(executor: Executor, call: Call) -> Reply:
        untouched = await context.session.probe() if probes and not context.evidence.is_probed else None
        reply = await send(context, executor, call, options)
        if wants_replay and reply.accepted:
            before = await context.session.probe() if probes else None
            context.evidence.is_probed |= bool(untouched and before and not same(untouched.result, before.result))
            await _replay(context, executor, call, reply, before)
        return reply

    return deliver


async def replay_alone(context: TestContext, scripts: Sequence[Script]) -> None:
    """Before calls are made at once, when a probe or a store can still tell whose effect it sees."""
    session = context.session
    if session.stores or (IDEMPOTENT in context.evidence.invariants and await session.probe() is not None):
        for script in scripts:
            await context.perform(script, sender_for(context))


async def _replay(context: TestContext, executor: Executor, call: Call, first: Reply, before: Reply | None) -> None:
    evidence, session = context.evidence, context.session
    second = await send(context, executor, call, call.options, again=True)
    # A replay is no part of the call's latency.
    second.seconds = 0.0
    finding = unlike_first(first, second)
    secrets = (*first.secrets, *second.secrets)
    evidence.note(REPLAY_STABLE, finding and finding.hiding(secrets))
    after = before and await session.probe()
    if before and after and not same(before.result, after.result):
        shown = {"before": value_text(before.result), "after": value_text(after.result)}
        finding = finding or failed("replay", "Sent again under the same key, the call changed the probe.", **shown)
    if second.saves and not (before and evidence.is_probed):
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


def spread(last: int, most: int) -> list[int]:
    """The numbers from 1 to `last`, or `most` of them at even distances."""
    count = min(last, most)
    return [1 + index * (last - 1) // max(count - 1, 1) for index in range(count)]
