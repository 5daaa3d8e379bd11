"""A stress test has its workers call one instance of the target at once, for the duration."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from statistics import median
from time import perf_counter

from purecore.runtime.calls import CONCURRENTLY
from purecore.runtime.checks.evidence import BOUNDED_MEMORY, FAIR_SCHEDULING, LINEARIZABLE, NO_LOST_UPDATES, whole
from purecore.runtime.engine.context import TestContext
from purecore.runtime.kinds.measures import Measures
from purecore.runtime.kinds.memory import MemoryWatch
from purecore.runtime.kinds.saves import counting_saves
from purecore.runtime.kinds.sending import replay_alone, sender_for, valid_scripts
from purecore.runtime.kinds.updates import Tally
from purecore.runtime.results import Finding, Interrupted, failed, unchecked
from purecore.runtime.transcript import Script

_LEAST_FAIR_SHARE = 0.1
# The verdict is settled long before this many failures beyond the budget.
_ENOUGH_FAILURES = 100


async def run(context: TestContext) -> None:
    if context.evidence.holds_data and LINEARIZABLE in context.evidence.invariants:
        from purecore.runtime.kinds.flows import linearizable

        await linearizable.run(context)
        return
    scripts = valid_scripts(context)
    await context.make_lasting_fixtures()
    async with counting_saves(context):
        await _measure(context, scripts)


async def _measure(context: TestContext, scripts: Sequence[Script]) -> None:
    test, evidence, measures = context.test, context.evidence, Measures()
    duration, budget = whole(test, "duration_ms") / 1000, whole(test, "max_failures")
    await replay_alone(context, scripts)
    tally = await Tally.open(context, scripts) if NO_LOST_UPDATES in evidence.invariants else None
    memory = MemoryWatch(context.target, measures, counts_objects=BOUNDED_MEMORY in evidence.invariants)
    done: Counter[str] = Counter()
    began = perf_counter()
    with measures.watched(context, budget):
        async with asyncio.TaskGroup() as group:
            watcher = group.create_task(memory.watch(duration))
            workers = (
                _work(context, scripts, number, measures, done, began + duration)
                for number in range(whole(test, "workers"))
            )
            counts = await asyncio.gather(*map(group.create_task, workers))
            watcher.cancel()
        context.session.check_stop()
    seconds = perf_counter() - began
    further = {"fewest_calls": min(counts), "most_calls": max(counts)}
    measures.report(context, seconds, budget, None, **further, **await memory.finish())
    if measures.samples:
        evidence.note(FAIR_SCHEDULING, _starvation(counts))
    if context.target.child is not None:
        evidence.note(BOUNDED_MEMORY, memory.verdict())
    if tally is not None:
        evidence.note(NO_LOST_UPDATES, await tally.check(done, measures.failures))


async def _work(
    context: TestContext,
    scripts: Sequence[Script],
    number: int,
    measures: Measures,
    done: Counter[str],
    deadline: float,
) -> int:
    sender, count = sender_for(context, CONCURRENTLY), 0
    most_failures = whole(context.test, "max_failures") + _ENOUGH_FAILURES
    start = number % len(scripts)
    for script in cycle([*scripts[start:], *scripts[:start]]):
        try:
            attempt = await context.perform(script, sender)
        except Interrupted:
            break
        measures.add(attempt)
        done[script.id] += 1
        count += 1
        if perf_counter() >= deadline or measures.failures > most_failures or not attempt.reached_target:
            break
    return count


def _starvation(counts: Sequence[int]) -> Finding | None:
    usual = median(counts) if len(counts) > 2 else max(counts)
    if len(counts) < 2 or usual * _LEAST_FAIR_SHARE <= 1:
        return unchecked(
            "It needs two or more workers that each make over ten calls. Raise `workers` or `duration_ms`."
        )
    if min(counts) >= usual * _LEAST_FAIR_SHARE:
        return None
    return failed("starved", f"One worker finished {min(counts):,} calls while others finished {usual:,.0f}.")
