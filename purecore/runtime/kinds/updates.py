"""`no-lost-updates`: calls made at once must move the probe's counters as far as the same calls made in turn."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from functools import partial
from typing import Any

from purecore.model.values import number_text
from purecore.runtime.calls import CallOptions
from purecore.runtime.capabilities import Capability
from purecore.runtime.checks.replies import first_failure
from purecore.runtime.engine.context import TestContext
from purecore.runtime.engine.executor import Sender
from purecore.runtime.kinds.counters import Counters, alike, moved, read_counters, summed
from purecore.runtime.kinds.sending import send, sender_for, spread
from purecore.runtime.results import Finding, failed, unchecked
from purecore.runtime.transcript import Script

# A stress test has no more generated cases than this.
_MOST_SCRIPTS, _MOST_STEPS = 8, 200
# A target that cannot be stepped through is sent this many bursts, each of so many calls at the same moment.
_BURSTS, _BURST = 10, 16


class Tally:
    """Only a counter that each case moves by the same amount every time can be foreseen."""

    def __init__(self, context: TestContext, start: Counters, steps: Mapping[str, Counters], steady: list[str]) -> None:
        self._context, self._start, self._steps, self._steady = context, start, steps, steady
        self._forced: Finding | None = None

    @classmethod
    async def open(cls, context: TestContext, scripts: Sequence[Script]) -> Tally | None:
        if (now := await read_counters(context.session)) is None:
            return None
        rounds: list[dict[str, Counters]] = [{}, {}, {}]
        for steps in rounds:
            for script in scripts:
                await context.perform(script, sender_for(context))
                before, now = now, await read_counters(context.session) or {}
                steps[script.id] = moved(before, now)
        # The first round may create what the later ones only change.
        _, second, third = rounds
        steady = [name for name in now if all(alike(second[id].get(name, 0), third[id].get(name, 0)) for id in third)]
        tally = cls(context, now, third, steady)
        tally._forced = await tally._force_races(scripts)
        tally._start = await read_counters(context.session) or {}
        return tally

    async def check(self, done: Mapping[str, int], failures: int) -> Finding | None:
        """`done` counts the calls that the workers have made since."""
        return first_failure(iter((self._forced, await self._compare(done, failures))))

    async def _force_races(self, scripts: Sequence[Script]) -> Finding | None:
        """Chance seldom puts one call between another's read and its write."""
        moving = [each for each in scripts if any(self._steps[each.id].get(name) for name in self._steady)]
        for script in moving[:_MOST_SCRIPTS]:
            async for racers in self._races(script):
                attempts = await asyncio.gather(*(self._context.perform(script, sender) for sender in racers))
                failures = sum(attempt.finding is not None for attempt in attempts)
                if finding := await self._compare({script.id: len(racers)}, failures):
                    return finding
                self._start = await read_counters(self._context.session) or {}
        return None

    async def _races(self, script: Script) -> AsyncIterator[Sequence[Sender]]:
        context = self._context

        def sender(**options: Any) -> Sender:
            return partial(send, context, options=CallOptions(concurrent=True, **options))

        if not context.session.can(Capability.RACES):
            for _ in range(_BURSTS):
                yield [sender()] * _BURST
            return
        counted = await context.perform(script, sender(count_steps=True))
        self._start = await read_counters(context.session) or {}
        steps = max((reply.lines for _, reply in counted.transcript.exchanges), default=0)
        for step in spread(steps, _MOST_STEPS):
            yield sender(pause_at=step), sender(overtakes=True)

    async def _compare(self, done: Mapping[str, int], failures: int) -> Finding | None:
        if failures:
            return unchecked("Some calls failed, so how far the probe should have moved is not known.")
        if not any(step.get(name) for step in self._steps.values() for name in self._steady):
            return unchecked("No number in the probe moves by the same amount each time that a case is sent.")
        expected: Counters = {}
        for id, count in done.items():
            expected = summed(expected, self._steps[id], count)
        actual = moved(self._start, await read_counters(self._context.session) or {})
        for name in self._steady:
            if not alike(expected.get(name, 0), actual[name]):
                message = f"Over {sum(done.values()):,} calls made at once, {name} moved by the wrong amount."
                shown = {"expected": number_text(expected.get(name, 0)), "actual": number_text(actual[name])}
                return failed("lost_update", message, **shown)
        return None
