"""Kills the target within a step. What was answered must last, and that step happens wholly or not at all."""

from __future__ import annotations

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from time import perf_counter
from typing import TypeAlias

from purecore.analysis.flows.concrete.scout import Scout
from purecore.analysis.flows.concrete.stepper import Node
from purecore.analysis.seeding import Key
from purecore.model.logic.flows import Transition
from purecore.model.source.suggestions import listed
from purecore.model.values.paths import differences
from purecore.runtime.calls import CallOptions
from purecore.runtime.capabilities import Capability
from purecore.runtime.checks.evidence import DURABLE
from purecore.runtime.checks.steps import Answered
from purecore.runtime.engine.context import Attempt, TestContext
from purecore.runtime.engine.executor import Executor
from purecore.runtime.kinds.flows.rounds import NOTHING_READ, Round, scout_for
from purecore.runtime.kinds.sending import spread
from purecore.runtime.results import Finding, Mark, Stopped, Unrunnable, failed, unchecked

# These faults are this module's own. Any other is injected as in every chaos test.
FAULTS = ("interrupt", "restart")
_MOST_CRASH_LINES = 24
_MOST_CRASH_WRITES = 12
# The first moment at which a step has taken effect must be hit this often. On a busy machine many kills come late.
_HITS, _MOST_AIMS, _PROMPT_SECONDS = 3, 40, 0.0004
# With nothing to count, that moment is closed in on by halving the time, this many times.
_HALVINGS = 7
_MOST_SEARCHES = 6
_QUIET_SECONDS = 0.01

Kill: TypeAlias = Callable[[Round, Answered], Awaitable[object]]


async def run(context: TestContext) -> None:
    scout = scout_for(context)
    if not scout.flow.calls:
        lack = unchecked("An object does not outlive its process. `durable` needs a flow with `on call`.")
    elif context.target.child is None:
        lack = unchecked("This fault needs a process that the runtime started. Give `--serve COMMAND`.")
    else:
        await context.make_lasting_fixtures()
        try:
            await _Crashes(context, scout).run()
        finally:
            context.session.expire_fixtures()
        return
    for name in FAULTS:
        context.report(f"fault.{name}", lack)
    context.evidence.note(DURABLE, lack)


class _Crashes:
    def __init__(self, context: TestContext, scout: Scout) -> None:
        self._context, self._scout = context, scout
        self._number = 0
        # Of the last step that was tried: whether it was reached, took effect, and how long it took.
        self._is_reached = self._has_happened = self._has_read = False
        self._seconds, self._seconds_late, self._lines, self._writes = 0.0, 0.0, 0, 0

    async def run(self) -> None:
        context, flow = self._context, self._scout.flow
        steps = {each.id: each for each in flow.transitions if each.call and each.sets}
        reached = []
        for name, inject in (("restart", self._restarts), ("interrupt", self._interruptions)):
            before, attempt = self._number, None
            for transition in steps.values():
                if name == "restart" or transition in reached:
                    attempt = await inject(transition)
                    reached += [transition] * self._is_reached
                    if attempt.finding is not None:
                        break
            finding = (attempt and attempt.finding) or _lack(list(steps.values()), reached, has_read=self._has_read)
            trace = attempt.transcript.trace if attempt else ()
            context.report(f"fault.{name}", finding, trace=trace, metrics={"injections": self._number - before})
            context.evidence.note(DURABLE, finding and finding._replace(details=()))

    async def _restarts(self, transition: Transition) -> Attempt:
        for _ in range(_MOST_SEARCHES):
            attempt = await self._try(transition, "Killed just after its reply", self._after_reply)
            if self._is_reached or attempt.finding is not None:
                break
        return attempt

    async def _interruptions(self, transition: Transition) -> Attempt:
        attempt = await self._try(transition, "Killed just after its reply", self._after_reply)
        if self._context.session.can(Capability.LINES):
            for line in spread(self._lines, _MOST_CRASH_LINES):
                if attempt.finding is None:
                    attempt = await self._try(transition, f"Killed at step {line}", partial(self._at_line, line))
            return attempt
        # A step that is made of two commits is torn between the last moment with no effect and the first with all.
        writes, aim, hits = self._writes, 1, 0
        for _ in range(_MOST_AIMS):
            if attempt.finding is not None or aim > writes or hits == _HITS:
                break
            attempt = await self._try(transition, f"Killed after write {aim}", partial(self._after_writes, aim))
            if not self._has_happened:
                aim = max(self._writes, aim + writes // _MOST_CRASH_WRITES) + 1
            elif self._seconds_late < _PROMPT_SECONDS:
                # The count may have been off the last time that nothing had happened, so the aim also comes back.
                hits, aim = hits + 1, max(aim - 1 - writes // _MOST_CRASH_WRITES, 1)
        if hits:
            return attempt
        early, late = 0.0, 1.25 * self._seconds
        for _ in range(_HALVINGS):
            if attempt.finding is None:
                middle = (early + late) / 2
                attempt = await self._try(transition, "Killed in mid-call", partial(self._after_seconds, middle))
                early, late = (early, middle) if self._has_happened else (middle, late)
        return attempt

    async def _try(self, transition: Transition, where: str, kill: Kill) -> Attempt:
        self._number += 1
        return await self._context.attempt("durable", partial(self._play, transition, where, kill))

    async def _play(self, transition: Transition, where: str, kill: Kill, executor: Executor) -> Finding | None:
        context = self._context
        round = Round(context, self._scout, executor, Key(context.options.seed, context.test.name, self._number))

        def options() -> list[Node]:
            return [it for it in round.onward() if it.transition and it.transition.id == transition.id and it.has_moved]

        self._is_reached = False
        await round.set_up(lambda: bool(options()))
        if not options():
            return None
        self._is_reached = True
        # One that changes the most can be torn in the most ways.
        most = max(map(_changes, options()))
        await kill(round, await round.prepare(round.pick([each for each in options() if _changes(each) == most])))
        executor.transcript.trace.append(Mark("fault", "restart"))
        try:
            await context.session.restart()
        except Unrunnable as reason:
            raise Stopped(failed("recovery", f"The recovery failed. {reason}")) from None
        round.settle()
        await round.read_back()
        self._has_read |= round.has_read
        message = f"{where}, `{transition.label}` was lost, or left partly done, or an earlier step was lost."
        finding, order = round.judge(DURABLE, message)
        self._has_happened = 0 in order
        return finding

    async def _after_reply(self, round: Round, step: Answered) -> None:
        writes = await self._write_counter()
        began = perf_counter()
        reply = await round.send(step, CallOptions(count_lines=self._context.session.can(Capability.LINES)))
        self._seconds, self._lines, self._writes = perf_counter() - began, reply.lines, writes()
        self._kill()

    async def _at_line(self, line: int, round: Round, step: Answered) -> None:
        await round.send(step, CallOptions(crash_at=line))

    async def _after_writes(self, aim: int, round: Round, step: Answered) -> None:
        writes, is_answered = await self._write_counter(), threading.Event()
        began = perf_counter()

        def watch() -> None:
            earlier = latest = began
            while (count := writes()) < aim and not is_answered.is_set():
                earlier, latest = latest, perf_counter()
            self._kill()
            self._writes, self._seconds_late = count, perf_counter() - earlier

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            await round.send(step, CallOptions(doomed=True))
        finally:
            is_answered.set()
            watcher.join()

    async def _after_seconds(self, seconds: float, round: Round, step: Answered) -> None:
        # The event loop's own timers are no finer than a millisecond.
        timer = threading.Timer(seconds, self._kill)
        timer.start()
        try:
            await round.send(step, CallOptions(doomed=True))
        finally:
            timer.cancel()
            self._kill()

    async def _write_counter(self) -> Callable[[], int]:
        """It starts once the target has fallen quiet, since a step may go on writing after its reply."""
        child = self._context.target.child
        assert child is not None
        for _ in range(_MOST_SEARCHES):
            writes = child.write_counter()
            await asyncio.sleep(_QUIET_SECONDS)
            if not writes():
                break
        return child.write_counter()

    def _kill(self) -> None:
        if (child := self._context.target.child) is not None:
            child.signal(signal.SIGKILL)


def _changes(node: Node) -> int:
    assert node.parent is not None
    return len(differences(dict(node.parent.names), dict(node.names)))


def _lack(steps: Sequence[Transition], reached: Sequence[Transition], *, has_read: bool) -> Finding | None:
    if not steps:
        return unchecked("No call of this flow changes anything.")
    if missed := [each.label for each in steps if each not in reached]:
        return unchecked(f"No round came to {listed(missed)}, so the target was not killed there.")
    return None if has_read else unchecked(NOTHING_READ)
