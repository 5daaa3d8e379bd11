"""Starts a target for a bundle, and cleans up after it."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from purecore.runtime.bundles import Bundle
from purecore.runtime.calls import Answer
from purecore.runtime.checks.replies import not_accepted
from purecore.runtime.checks.security import printed_secret
from purecore.runtime.engine.credentials import check_environment
from purecore.runtime.engine.executor import Executor
from purecore.runtime.engine.session import Session
from purecore.runtime.options import Options
from purecore.runtime.results import Unrunnable
from purecore.runtime.targets import make_target
from purecore.runtime.targets.base import Target


@asynccontextmanager
async def open_session(bundle: Bundle, options: Options, stop: threading.Event | None = None) -> AsyncIterator[Session]:
    """On leaving, everything is cleaned up, and `failed_cleanup` says what could not be."""
    with TemporaryDirectory(prefix="purecore-", ignore_cleanup_errors=True) as scratch:
        target = make_target(options, bundle.plan, Path(scratch))
        session = Session(bundle, options, target, stop or threading.Event())
        check_environment(session.environment)
        try:
            await session.until_stopped(_set_up(target))
            try:
                yield session
            finally:
                await _tear_down(session)
        except Unrunnable as reason:
            raise Unrunnable(session.secrets.mask(str(reason))) from None
        finally:
            await target.close()
            if session.stores is not None:
                await session.stores.close()
            session.late_leak = printed_secret(target.printed(), session.unprinted)


async def _set_up(target: Target) -> None:
    await target.start()
    reply = await target.hook("setup")
    if reply.answer is not Answer.UNKNOWN and not reply.accepted:
        raise Unrunnable(f"The target's `setup` failed. {reply.message}\n{reply.traceback}".strip())


async def _tear_down(session: Session) -> None:
    await asyncio.gather(*session.unfinished)
    await Executor(session, (), session.lasting()).close()
    reply = await session.target.hook("teardown")
    if reply.answer is not Answer.UNKNOWN and (finding := not_accepted(reply)) is not None:
        session.note_failed_cleanup(finding.saying("The target's `teardown` failed."))
