"""Each fault, as a way to deliver a call that goes wrong and is then put right."""

from __future__ import annotations

import asyncio
import signal
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import attrs

from purecore.model.source.casing import snake_case
from purecore.runtime.calls import CONCURRENTLY, Answer, Call, CallOptions, Reply
from purecore.runtime.capabilities import Capability
from purecore.runtime.checks.evidence import words
from purecore.runtime.checks.replies import not_accepted
from purecore.runtime.engine.context import TestContext
from purecore.runtime.engine.executor import Executor, Sender
from purecore.runtime.kinds.chaos.baseline import CLOCK_TICK_SECONDS, Baseline, this_minute
from purecore.runtime.kinds.sending import send, spread, unlike_first
from purecore.runtime.results import Interrupted, Mark, Stopped, Unrunnable, failed, unchecked
from purecore.runtime.targets.children import Child
from purecore.runtime.transcript import Script

# All of these mean: bring the process back, and send the call again under its key.
_USUAL_RECOVERIES = ("", "resume_then_replay", "restart", "resume", "replay", "retry")
# The faults that deliver a call twice.
_REPEATS = ("replay", "duplicate", "timeout")
_MOST_CRASH_LINES = 32
# Where lines cannot be counted, the process is killed at these shares of a call's usual time.
_KILL_SHARES = (0.1, 0.4, 0.7)
_PAUSE_SECONDS = 0.05
# A server may tell the second of two copies to come back later.
_BUSY = (409, 425, 429)


class Injection(NamedTuple):
    where: str
    script: Script
    sender: Sender


class Injector:
    def __init__(self, context: TestContext, baseline: Baseline) -> None:
        self.baseline = baseline
        self.recovery = str(context.test.settings.get("recovery") or "")
        self.is_recovery_unknown = False
        self._context = context
        self._send = partial(send, context)
        self._expects_replays = context.evidence.wants_replay or not {*_REPEATS}.isdisjoint(
            words(context.test, "faults")
        )

    def injections(self, name: str) -> Iterator[Injection]:
        scripts = self.baseline.scripts
        if name == "interrupt":
            yield from self._interruptions(scripts[0])
        elif name == "restart":
            yield Injection("After a restart", scripts[0], self._restart)
            yield Injection("In the first call after a restart", scripts[-1], self._send)
            if self._expects_replays:
                yield Injection("Sent again after a restart", scripts[0], self._replay_over_restart)
        elif name == "reorder":
            sender = self._send if len(scripts) > 1 else self._nothing_to_reorder
            yield from (Injection("In the reverse order", script, sender) for script in reversed(scripts))
        else:
            where, sender = {
                "resume": ("Paused in mid-call", self._pause),
                "replay": ("On a replay", self._replay),
                "duplicate": ("With two copies sent at once", self._duplicate),
                "timeout": ("Sent again after a timeout", self._time_out),
            }.get(name, (f"Under `{name}`", partial(self._own, name)))
            yield from (Injection(where, script, sender) for script in scripts)
            for step in spread(self.baseline.steps, _MOST_CRASH_LINES) if name == "duplicate" else ():
                yield Injection(f"With a copy that overtakes at step {step}", scripts[0], partial(self._overtake, step))

    def _interruptions(self, script: Script) -> Iterator[Injection]:
        if self._context.session.can(Capability.LINES):
            lines = self.baseline.lines
            for line in spread(lines, _MOST_CRASH_LINES):
                yield Injection(f"Killed at step {line} of {lines}", script, partial(self._crash_at, line))
        else:
            for share in _KILL_SHARES:
                yield Injection("Killed in mid-call", script, partial(self._kill_after, share * self.baseline.seconds))
        yield Injection("Killed before its reply arrived", script, self._lose_reply)
        yield Injection("Sent again after a restart", script, self._replay_over_restart)

    async def _crash_at(self, line: int, executor: Executor, call: Call) -> Reply:
        await self._send(executor, attrs.evolve(call), CallOptions(crash_at=line))
        return await self._recover(executor, call, "interrupt")

    async def _kill_after(self, seconds: float, executor: Executor, call: Call) -> Reply:
        child = self._child()
        timer = asyncio.get_running_loop().call_later(seconds, child.signal, signal.SIGKILL)
        try:
            await self._send(executor, attrs.evolve(call), CallOptions(doomed=True))
        finally:
            timer.cancel()
        return await self._recover(executor, call, "interrupt")

    async def _lose_reply(self, executor: Executor, call: Call) -> Reply:
        self._child()
        await self._send(executor, call)
        return await self._recover(executor, call, "interrupt")

    async def _restart(self, executor: Executor, call: Call) -> Reply:
        self._child()
        reply = await self._send(executor, call)
        await self._bring_back(executor, "restart")
        return reply

    async def _replay_over_restart(self, executor: Executor, call: Call) -> Reply:
        """A key that the target honours must still be honoured by its next process."""
        self._child()
        minute, first = this_minute(), await self._send(executor, call)
        if not self._expects_replays and unlike_first(first, await self._send(executor, call, again=True)):
            return first
        after = await self._recover(executor, call, "restart")
        if (finding := unlike_first(first, after)) and not self._expects_replays:
            # Nothing promises the same reply, so it may just hold the time.
            await asyncio.sleep(CLOCK_TICK_SECONDS)
            if unlike_first(after, await self._send(executor, call, again=True)) or this_minute() != minute:
                return first
        if finding:
            raise Stopped(finding)
        return first

    async def _pause(self, executor: Executor, call: Call) -> Reply:
        child, loop = self._child(), asyncio.get_running_loop()
        executor.transcript.trace.append(Mark("fault", "resume"))
        stop = loop.call_later(self.baseline.seconds / 4, child.signal, signal.SIGSTOP)
        try:
            async with asyncio.TaskGroup() as group:
                sending = group.create_task(self._settled(executor, call, CallOptions()))
                await asyncio.sleep(self.baseline.seconds / 4 + _PAUSE_SECONDS)
                child.signal(signal.SIGCONT)
        finally:
            stop.cancel()
            child.signal(signal.SIGCONT)
        return self._or_stop(sending.result())

    async def _replay(self, executor: Executor, call: Call) -> Reply:
        first = await self._send(executor, call)
        executor.transcript.trace.append(Mark("fault", "replay"))
        if finding := unlike_first(first, await self._send(executor, call, again=True)):
            raise Stopped(finding)
        return first

    async def _duplicate(self, executor: Executor, call: Call) -> Reply:
        executor.transcript.trace.append(Mark("fault", "duplicate"))
        copies = (self._settled(executor, call, CONCURRENTLY, again=again) for again in (False, True))
        return self._either(*await asyncio.gather(*copies))

    async def _overtake(self, step: int, executor: Executor, call: Call) -> Reply:
        """Chance seldom puts one copy between the other's look at its key and its record of it."""
        executor.transcript.trace.append(Mark("fault", "duplicate"))
        held = self._settled(executor, attrs.evolve(call), CallOptions(concurrent=True, pause_at=step))
        second = self._settled(executor, call, CallOptions(concurrent=True, overtakes=True), again=True)
        return self._either(*await asyncio.gather(held, second))

    async def _time_out(self, executor: Executor, call: Call) -> Reply:
        """The caller gives up and sends the call again, while the first copy is still on its way."""
        executor.transcript.trace.append(Mark("fault", "timeout"))
        child = self._context.target.child
        try:
            if child is not None:
                child.signal(signal.SIGSTOP)
            async with asyncio.TaskGroup() as group:
                first = group.create_task(self._settled(executor, call, CONCURRENTLY))
                await asyncio.sleep(self.baseline.seconds / 2 if child is None else _PAUSE_SECONDS)
                second = group.create_task(self._settled(executor, call, CONCURRENTLY, again=True))
                await asyncio.sleep(0)
                if child is not None:
                    child.signal(signal.SIGCONT)
        finally:
            if child is not None:
                child.signal(signal.SIGCONT)
        return self._either(first.result(), second.result())

    async def _own(self, name: str, executor: Executor, call: Call) -> Reply:
        injected = await self._context.target.hook("fault", name)
        if injected.answer is Answer.UNKNOWN:
            message = f"`{name}` is no fault that the runtime knows, and the target has no `fault_{snake_case(name)}`."
            raise Stopped(unchecked(message))
        executor.transcript.trace.append(Mark("fault", name))
        try:
            if finding := not_accepted(injected):
                raise Stopped(finding.saying("The fault could not be injected."))
            reply = await self._send(executor, call)
        finally:
            await self._hook_recovery(name)
        await self._own_recovery()
        return reply if reply.accepted else await self._send(executor, call, again=True)

    async def _nothing_to_reorder(self, executor: Executor, call: Call) -> Reply:
        raise Stopped(unchecked("This test has only one call to send, so there is no other order."))

    async def _recover(self, executor: Executor, call: Call, fault: str) -> Reply:
        await self._bring_back(executor, fault)
        return await self._send(executor, call, again=True)

    async def _bring_back(self, executor: Executor, fault: str) -> None:
        executor.transcript.trace.append(Mark("fault", fault))
        try:
            await self._context.session.restart()
        except Unrunnable as reason:
            raise Stopped(failed("recovery", f"The recovery failed. {reason}")) from None
        await self._own_recovery()

    async def _own_recovery(self) -> None:
        if self.recovery and not await self._hook_recovery(self.recovery):
            self.is_recovery_unknown = self.recovery not in _USUAL_RECOVERIES

    async def _hook_recovery(self, name: str) -> bool:
        """Whether the target has a recovery of that name."""
        reply = await self._context.target.hook("recover", name)
        if reply.answer is not Answer.UNKNOWN and (finding := not_accepted(reply)):
            raise Stopped(finding.saying("The recovery failed.")._replace(code="recovery"))
        return reply.answer is not Answer.UNKNOWN

    def _child(self) -> Child:
        if self._context.target.child is None:
            raise Stopped(unchecked("This fault needs a process that the runtime started. Give `--serve COMMAND`."))
        return self._context.target.child

    async def _settled(
        self, executor: Executor, call: Call, options: CallOptions, *, again: bool = False
    ) -> Reply | Exception:
        """A task gives its exception back as a value, so that its sibling is never abandoned in mid-call."""
        try:
            return await self._send(executor, call, options, again=again)
        except (Interrupted, Stopped) as reason:
            return reason

    def _or_stop(self, outcome: Reply | Exception) -> Reply:
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _either(self, *outcomes: Reply | Exception) -> Reply:
        first, second = sorted(map(self._or_stop, outcomes), key=lambda reply: not reply.accepted)
        if first.accepted and second.status not in _BUSY and (finding := unlike_first(first, second)):
            raise Stopped(finding)
        return first
