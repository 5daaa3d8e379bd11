"""A load test sends its cases in turn, `repetitions` times in all: one after another, or at a fixed rate."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from itertools import cycle, islice
from time import perf_counter

from purecore.model.plan.settings import enough_for_rate, shows_rate
from purecore.model.values import is_number, number_text
from purecore.runtime.calls import CONCURRENTLY
from purecore.runtime.checks.evidence import whole
from purecore.runtime.engine.context import TestContext
from purecore.runtime.kinds.measures import Measures
from purecore.runtime.kinds.saves import counting_saves
from purecore.runtime.kinds.sending import replay_alone, sender_for, valid_scripts
from purecore.runtime.results import Finding, Interrupted, failed, unchecked
from purecore.runtime.transcript import Script

# A call that has to wait for one of these places is late, and that counts in its latency.
_MOST_IN_FLIGHT = 1000
_LEAST_SHARE_OF_RATE = 0.9
# What a scheduler may cost a short test.
_SLACK_SECONDS = 0.1
# A target that has stopped answering would otherwise cost a timeout for every repetition.
_MOST_SILENCES = 3


async def run(context: TestContext) -> None:
    scripts = valid_scripts(context)
    await context.make_lasting_fixtures()
    async with counting_saves(context):
        await _measure(context, scripts)


async def _measure(context: TestContext, scripts: Sequence[Script]) -> None:
    measures = Measures()
    repetitions, rate = whole(context.test, "repetitions"), context.test.settings.get("rate")
    if is_number(rate):
        await replay_alone(context, scripts)
    began = perf_counter()
    with measures.watched(context, budget=0):
        if is_number(rate):
            span = await _at_rate(context, scripts, measures, repetitions, float(rate))
        else:
            await _in_turn(context, scripts, measures, repetitions)
    measures.report(context, perf_counter() - began, budget=0)
    if measures.first_unchecked is not None and not measures.samples:
        return
    doubt = unchecked("Some calls failed, and a failure may be quicker than the work.") if measures.failures else None
    if is_number(rate):
        context.report(
            "rate", _missed_rate(measures.calls, span, float(rate)) or doubt, title=f"{number_text(rate)} a second"
        )
    if is_number(limit := context.test.settings.get("p95_ms")):
        title = f"95 calls in 100 take at most {number_text(limit)} ms"
        context.report("p95_ms", _too_slow(measures, float(limit)) or doubt, title=title)


async def _in_turn(context: TestContext, scripts: Sequence[Script], measures: Measures, repetitions: int) -> None:
    sender, silences = sender_for(context), 0
    for script in islice(cycle(scripts), repetitions):
        attempt = await context.perform(script, sender)
        measures.add(attempt)
        silences = silences + 1 if attempt.is_silence else 0
        if silences >= _MOST_SILENCES or not attempt.reached_target:
            return


async def _at_rate(
    context: TestContext, scripts: Sequence[Script], measures: Measures, repetitions: int, rate: float
) -> float:
    """Each call starts on time, however slow the last one is. Returns the time from the first reply to the last."""
    sender, places = sender_for(context, CONCURRENTLY), asyncio.Semaphore(_MOST_IN_FLIGHT)
    first_reply = last_reply = 0.0
    hopeless = False

    async def one(script: Script, planned: float) -> None:
        nonlocal first_reply, last_reply, hopeless
        late = max(perf_counter() - planned, 0)
        try:
            attempt = await context.perform(script, sender)
        except Interrupted:
            return
        finally:
            places.release()
        last_reply = perf_counter()
        first_reply = first_reply or last_reply
        hopeless |= not attempt.reached_target
        measures.add(attempt, late)

    began = perf_counter()
    async with asyncio.TaskGroup() as group:
        for number, script in enumerate(islice(cycle(scripts), repetitions)):
            planned = began + number / rate
            await asyncio.sleep(planned - perf_counter())
            await places.acquire()
            if hopeless or context.session.stop.is_set():
                break
            group.create_task(one(script, planned))
    context.session.check_stop()
    return last_reply - first_reply


def _missed_rate(calls: int, span: float, rate: float) -> Finding | None:
    planned = (calls - 1) / rate
    if (late := span - planned / _LEAST_SHARE_OF_RATE) > _SLACK_SECONDS:
        shown = {"expected": f"{rate:g} a second", "actual": f"{(calls - 1) / span:.1f} a second"}
        return failed("rate", "The replies fell behind the rate.", **shown)
    if shows_rate(calls, rate) and late <= planned * _SLACK_SECONDS:
        return None
    return unchecked(f"{calls:,} calls are too few to show this rate. Give `repetitions={enough_for_rate(rate)}`.")


def _too_slow(measures: Measures, limit: float) -> Finding | None:
    if not measures.samples:
        return failed("no_samples", "No call was answered, so there is no latency to hold against `p95_ms`.")
    if (actual := measures.milliseconds(95)) <= limit:
        return None
    return failed(
        "latency", "The 95th percentile is too slow.", expected=f"at most {limit:g} ms", actual=f"{actual:g} ms"
    )
