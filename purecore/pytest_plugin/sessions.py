"""The running target that a file's items share: in pytest's own process, or in one of its own."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any, TypeVar

import attrs

from purecore.model.plan.plan import Test
from purecore.runtime.bundles import Bundle
from purecore.runtime.checks.security import SECRETS_LOG
from purecore.runtime.engine.lifecycle import open_session
from purecore.runtime.listeners import Listener, Summary
from purecore.runtime.options import Options, Selection
from purecore.runtime.results import Interrupted, Result, Unrunnable
from purecore.runtime.runner import run_test, stopping_on_signals

_Outcome = TypeVar("_Outcome")


class _Loop:
    """It is never the current loop, and it stands still while the team's code runs, which may start one of its own."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._work: deque[tuple[Callable[[], Any], asyncio.Future[None]]] = deque()

    def do(self, work: Callable[[], Any]) -> asyncio.Future[None]:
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


class _Collected(Listener):
    def __init__(self) -> None:
        self.results: list[Result] = []

    def result(self, result: Result) -> None:
        self.results.append(result)


class Running:
    """Making one raises `Unrunnable` if the target does not start."""

    def __init__(self, bundle: Bundle, options: Options, *, in_process: bool) -> None:
        self.options, self.in_process, self._loop, self._stack = options, in_process, _Loop(), AsyncExitStack()
        if in_process:
            options = attrs.evolve(options, python=options.python._replace(in_process=self._loop.do))
        try:
            self.session = self._loop.run(self._stack.enter_async_context(open_session(bundle, options)))
        except Unrunnable:
            self._loop.close()
            raise

    def run(self, test: Test, selection: Selection, whole: Test) -> tuple[list[Result], Summary]:
        """`test` may have only some cases of the `whole`, whose bases it then shares."""
        session, collected = self.session, _Collected()
        summary = Summary(self.options.seed, has_fresh_values=bool(session.with_fresh))
        bases = session.bases[id(test)] = session.bases.setdefault(id(whole), {})
        work = run_test(session, test, selection, [collected], summary)
        try:
            if self.in_process:
                self._loop.run(work)
            else:
                # Ctrl-C lets the calls in flight finish, so that what they make is cleaned up.
                with stopping_on_signals(session.stop), suppress(Interrupted):
                    self._loop.run(session.until_stopped(work))
        finally:
            del session.bases[id(test)]
            session.bases[id(whole)] = bases
        if session.stop.is_set():
            raise KeyboardInterrupt
        return collected.results, summary

    def close(self) -> str | None:
        """Says what went wrong, if anything did."""
        try:
            self._loop.run(self._stack.aclose())
        finally:
            self._loop.close()
        if self.session.late_leak is not None:
            return f"{SECRETS_LOG}: {self.session.late_leak.message}"
        return self.session.failed_cleanup and self.session.secrets.mask(self.session.failed_cleanup[0].message)
