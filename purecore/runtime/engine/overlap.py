"""Sends several cases of an operation at once, where a server is so slow that one at a time would take minutes."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from purecore.model.http.operations import example_of
from purecore.model.values import is_number
from purecore.runtime.capabilities import Capability
from purecore.runtime.engine.context import Attempt, TestContext
from purecore.runtime.engine.executor import Sender
from purecore.runtime.engine.supplies import BUSY
from purecore.runtime.transcript import Script

_USUAL_WORKERS = 3
_SLOW_SECONDS, _ENOUGH_TO_TELL = 0.015, 10
_CUT_OFF = ("timeout", "disconnected", "fixture")


def workers_for(context: TestContext) -> int:
    session, chosen = context.session, context.test.settings.get("at_once")
    if not session.can(Capability.STATUS) or context.artifact is None or context.evidence.wants_replay:
        return 1
    if is_number(chosen):
        return max(int(chosen), 1)
    is_slow = session.responses >= _ENOUGH_TO_TELL and session.waited / session.responses > _SLOW_SECONDS
    return _USUAL_WORKERS if is_slow and session.may_overlap and example_of(context.artifact) is not None else 1


async def perform_together(context: TestContext, scripts: Sequence[Script], sender: Sender) -> list[Attempt]:
    """A case that others may have hindered is tried again alone. Any other server error than 503 stands."""
    session, turns = context.session, asyncio.Semaphore(workers_for(context))

    async def perform(script: Script) -> Attempt:
        async with turns:
            return await context.perform(script, sender)

    # Each must clean up, whatever stops another.
    session.is_overlapping = True
    try:
        outcomes = await asyncio.gather(*map(perform, scripts), return_exceptions=True)
    finally:
        session.is_overlapping = False
    attempts = []
    for script, outcome in zip(scripts, outcomes, strict=True):
        if isinstance(outcome, BaseException):
            raise outcome
        if _may_be_hindered(outcome):
            outcome = await context.perform(script, sender)
            if not _may_be_hindered(outcome):
                session.may_overlap = False
                session.hints.observe_hindrance(context.test.name)
        attempts.append(outcome)
    return attempts


def _may_be_hindered(attempt: Attempt) -> bool:
    finding, transcript = attempt
    if any(reply.status in BUSY for _, reply in transcript.exchanges):
        return True
    return finding is not None and finding.code in _CUT_OFF
