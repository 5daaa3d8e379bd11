"""The running target that a file's items share: in pytest's own process, or in one of its own."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any, TypeVar

import attrs

from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.runtime.bundles import Bundle
from purecore.runtime.checks.security import SECRETS_LOG
from purecore.runtime.engine.context import TestContext
from purecore.runtime.engine.lifecycle import open_session
from purecore.runtime.engine.session import Session
from purecore.runtime.kinds.examples import scenario_scripts
from purecore.runtime.kinds.sending import sender_for
from purecore.runtime.kinds.unit import attempts_in_one_go, run_wanted, runnable_cases
from purecore.runtime.listeners import Collected, Listener, Summary
from purecore.runtime.options import SEPARATOR, Options, Selection
from purecore.runtime.results import Interrupted, Result, Stopped, Unrunnable
from purecore.runtime.runner import run_test, stopping_on_signals
from purecore.runtime.transcript import Script

_Outcome = TypeVar("_Outcome")


class _Loop:
    """It is never the current loop, and it stands still while the team's code runs, which may start one of its own."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._work: deque[tuple[Callable[[], Any], asyncio.Future[None]]] = deque()

    def do(self, work: Callable[[], Any]) -> asyncio.Future[None] | None:
        """Returns what to wait for, unless the work is done already."""
        if not self._loop.is_running():
            work()
            return None
        self._work.append((work, done := self._loop.create_future()))
        self._loop.stop()
        return done

    def run(self, coroutine: Coroutine[Any, Any, _Outcome]) -> _Outcome:
        async def then_stop() -> _Outcome:
            try:
                return await coroutine
            finally:
                self._loop.stop()

        task = self._loop.create_task(then_stop())
        while not task.done():
            self._loop.run_forever()
            while self._work:
                work, done = self._work.popleft()
                work()
                if not done.done():
                    done.set_result(None)
        return task.result()

    def close(self) -> None:
        self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        self._loop.close()


def _without_loop(coroutine: Coroutine[Any, Any, None]) -> None:
    """For work that never has to wait. Starting and stopping a loop would cost more than a small case does."""
    with suppress(StopIteration):
        while True:
            awaited = coroutine.send(None)
            assert awaited is None, "Only a loop can wait for a future."


class _Parts:
    """The cases or example rows of a unit test, which are looked up once and then run one at a time."""

    def __init__(self, session: Session, test: Test, listener: Listener) -> None:
        # It selects no part, so that none is taken for the whole test.
        selection = Selection(patterns=(SEPARATOR,))
        self._context = context = TestContext(session, test, selection, [listener], Summary(session.options.seed))
        self._cases = {case.id: case for case in runnable_cases(test, session.options)}
        scripts = scenario_scripts(context, test.scenario) if test.scenario and test.scenario.examples else ()
        self._rows = {each.id: each for each in scripts if isinstance(each, Script)}
        self.never_wait = context.artifact is not None and session.is_stateless(context.artifact)
        self._is_one_call = self.never_wait and not context.evidence.wants_replay

    def has(self, id: str) -> bool:
        return id in self._cases or id in self._rows

    async def run(self, id: str) -> None:
        context = self._context
        try:
            if context.artifact is None:
                context.report_attempt(id, await context.perform(self._rows[id], sender_for(context)))
            elif (case := self._cases[id]).base is None and self._is_one_call:
                (attempt,) = await attempts_in_one_go(context, [context.script_for(case)])
                # pytest shows nothing of a case that has passed, so its trace is not made.
                if attempt.finding is None:
                    context.report(id, None)
                else:
                    context.report_attempt(id, attempt, case.name)
            else:
                base = self._cases.get(case.base or "")
                cases = (base, case) if base else (case,)
                await run_wanted(context, context.artifact, cases, (id,), context.script_for)
        except Stopped as stopped:
            context.report("test", stopped.finding)
        finally:
            context.report_failed_cleanup()


class Running:
    """Making one raises `Unrunnable` if the target does not start."""

    def __init__(self, bundle: Bundle, options: Options, *, in_process: bool) -> None:
        self.options, self.in_process, self._loop, self._stack = options, in_process, _Loop(), AsyncExitStack()
        self._collected, self._parts = Collected(), dict[int, _Parts]()
        if in_process:
            options = attrs.evolve(options, python=options.python._replace(in_process=self._loop.do))
        try:
            self.session = self._loop.run(self._stack.enter_async_context(open_session(bundle, options)))
        except Unrunnable:
            self._loop.close()
            raise

    def run(self, test: Test, part: str) -> list[Result]:
        """With no `part`, the whole test runs."""
        session, parts = self.session, None
        results = self._collected.results = list[Result]()
        if part and test.kind is Kind.UNIT and (parts := self._parts.get(id(test))) is None:
            parts = self._parts[id(test)] = _Parts(session, test, self._collected)
        if parts is not None and parts.has(part):
            work, never_waits = parts.run(part), parts.never_wait
        else:
            selection = Selection(patterns=(test.name + SEPARATOR + part,))
            work, never_waits = run_test(session, test, selection, [self._collected], Summary(self.options.seed)), False
        if self.in_process:
            (_without_loop if never_waits else self._loop.run)(work)
            return results
        # Ctrl-C lets the calls in flight finish, so that what they make is cleaned up.
        with stopping_on_signals(session.stop), suppress(Interrupted):
            self._loop.run(session.until_stopped(work))
        if session.stop.is_set():
            raise KeyboardInterrupt
        return results

    def close(self) -> str | None:
        """Says what went wrong, if anything did."""
        try:
            self._loop.run(self._stack.aclose())
        finally:
            self._loop.close()
        if self.session.late_leak is not None:
            return f"{SECRETS_LOG}: {self.session.late_leak.message}"
        return self.session.failed_cleanup and self.session.secrets.mask(self.session.failed_cleanup[0].message)
