"""Sends several cases of an operation at once, where a server is so slow that one at a time would take minutes."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from purecore.model.http.operations import Operation, example_of
from purecore.model.http.requests import filled_path, path_parts
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import Flow
from purecore.model.values import is_number
from purecore.runtime.calls import GONE, Call
from purecore.runtime.capabilities import Capability
from purecore.runtime.checks.responses import BROKEN_REPLY
from purecore.runtime.engine.context import Attempt, TestContext
from purecore.runtime.engine.executor import Executor, Sender
from purecore.runtime.engine.scope import Scope
from purecore.runtime.engine.supplies import BUSY
from purecore.runtime.results import Finding
from purecore.runtime.transcript import Script

_USUAL_WORKERS = 4
_SLOW_SECONDS, _ENOUGH_TO_TELL = 0.015, 10
_CUT_OFF = ("timeout", "disconnected", "fixture")
_REFUSED = (400, 422)
# These are about one operation's records. Any other hindrance is about the whole server.
_CONFLICTS = (409, 423)


def workers_for(context: TestContext) -> int:
    session, chosen = context.session, context.test.settings.get("at_once")
    if not session.can(Capability.STATUS) or context.artifact is None or context.evidence.wants_replay:
        return 1
    if is_number(chosen):
        return max(int(chosen), 1)
    is_slow = session.responses >= _ENOUGH_TO_TELL and session.waited / session.responses > _SLOW_SECONDS
    # A store would show one case the rows of another.
    may_overlap = session.may_overlap and context.may_overlap and session.stores is None
    return _USUAL_WORKERS if is_slow and may_overlap and _has_separate_cases(context) else 1


def _has_separate_cases(context: TestContext) -> bool:
    """An operation of a document has, and so has a flow of those that begins by making a record of its own."""
    if not isinstance(flow := context.artifact, Flow):
        return flow is not None and example_of(flow) is not None
    called = {event: context.artifacts[each.action] for event, each in flow.calls.items()}
    first = [called.get(each.event or "") for each in flow.transitions if each.source == flow.start]
    makes_its_own = bool(first) and all(isinstance(each, Operation) and each.cleanup for each in first)
    is_documented = all(isinstance(each, Operation) for each in called.values())
    return makes_its_own and is_documented and not flow.parameters and called.keys() == flow.events.keys()


async def perform_together(context: TestContext, scripts: Sequence[Script], sender: Sender) -> list[Attempt]:
    """A case that others may have hindered is tried again alone. Any other server error than 503 stands."""
    session, turns = context.session, asyncio.Semaphore(workers_for(context))

    spares = _Spares(context, sender)

    async def perform(script: Script) -> Attempt:
        async with turns:
            return await spares.perform(script)

    # Each must clean up, whatever stops another.
    session.is_overlapping = True
    try:
        outcomes = await asyncio.gather(*map(perform, scripts), return_exceptions=True)
    finally:
        session.is_overlapping = False
        await spares.close()
    attempts, batch = [], [each for each in outcomes if isinstance(each, Attempt)]
    for script, outcome in zip(scripts, outcomes, strict=True):
        if isinstance(outcome, BaseException):
            raise outcome
        if _may_be_hindered(outcome) and not _lost_its_own(context, outcome, batch):
            is_local = any(reply.status in _CONFLICTS for _, reply in outcome.transcript.exchanges)
            is_local |= isinstance(context.artifact, Flow)
            outcome = await context.perform(script, sender)
            if not _may_be_hindered(outcome):
                context.may_overlap, session.may_overlap = False, session.may_overlap and is_local
                session.hints.observe_hindrance(context.test.name)
        attempts.append(outcome)
    return attempts


class _Spares:
    """The fixtures of cases that were refused. They are as good as new, so each serves a later case."""

    def __init__(self, context: TestContext, sender: Sender) -> None:
        self._context, self._sender = context, sender
        self._scopes: list[Scope] = []

    async def perform(self, script: Script) -> Attempt:
        context = self._context
        if context.artifact is None or example_of(context.artifact) is None or context.session.stores:
            return await context.perform(script, self._sender)
        is_reused, is_spare = bool(self._scopes), False
        scope = self._scopes.pop() if is_reused else Scope()
        executor = context.executor(script.id, scope)
        try:
            attempt = await context.attempt_with(executor, lambda it: it.perform(script, self._sender))
            statuses = [reply.status for _, reply in attempt.transcript.exchanges]
            is_spare = bool(scope.fixtures) and len(statuses) == 1 and statuses[0] in _REFUSED
        finally:
            if is_spare:
                self._scopes.append(scope)
            else:
                await executor.close()
        # The earlier call may have changed the record after all, and this refusal would then show nothing.
        return await context.perform(script, self._sender) if is_reused and {*statuses} & {*GONE} else attempt

    async def close(self) -> None:
        await asyncio.gather(*(Executor(self._context.session, (), each).close() for each in self._scopes))


def _may_be_hindered(attempt: Attempt) -> bool:
    finding, transcript = attempt
    if any(reply.status in BUSY for _, reply in transcript.exchanges):
        return True
    return finding is not None and (finding.code in _CUT_OFF or _is_astray(finding))


def _is_astray(finding: Finding) -> bool:
    """A walk may have met another's record."""
    return finding.code != BROKEN_REPLY and "walk" in dict(finding.details)


def _lost_its_own(context: TestContext, attempt: Attempt, batch: Sequence[Attempt]) -> bool:
    """Whether a walk found its record changed or gone, though no other walk named it, as where ids are used again."""
    finding, transcript = attempt
    if finding is None or not _is_astray(finding) or not transcript.exchanges:
        return False
    (made, _), (call, reply) = transcript.exchanges[0], transcript.exchanges[-1]
    cleanup = made.artifact.cleanup if isinstance(made.artifact, Operation) else None
    if cleanup is None or _route(context.artifacts[cleanup.artifact]) != _route(call.artifact):
        return False
    others = (it for each in batch if each is not attempt for it, _ in each.transcript.exchanges)
    is_lost = finding.code == "wrong_reply" or (finding.code == "rejected" and reply.status in GONE)
    return is_lost and _address(call) not in map(_address, others)


def _route(artifact: Artifact | None) -> list[str]:
    """Whatever its parameters are called."""
    return path_parts(artifact.http.path)[::2] if artifact and artifact.http else []


def _address(call: Call) -> str:
    return filled_path(call.artifact.http.path, call.inputs) if call.artifact and call.artifact.http else ""
