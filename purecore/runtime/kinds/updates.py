"""`no-lost-updates`: calls made at once must move the probe's counters as far as the same calls made in turn."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from purecore.model.values import number_text
from purecore.runtime.engine.context import TestContext
from purecore.runtime.kinds.counters import Counters, alike, moved, read_counters, summed
from purecore.runtime.kinds.sending import sender_for
from purecore.runtime.results import Finding, failed, unchecked
from purecore.runtime.transcript import Script


class Tally:
    """Only a counter that each case moves by the same amount every time can be foreseen."""

    def __init__(self, context: TestContext, start: Counters, steps: Mapping[str, Counters], steady: list[str]) -> None:
        self._context, self._start, self._steps, self._steady = context, start, steps, steady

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
        return cls(context, now, third, steady)

    async def check(self, done: Mapping[str, int], failures: int) -> Finding | None:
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
