"""Takes steps out of a failing walk for as long as it fails in the same way."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from purecore.model.logic.flows import WalkStep
from purecore.runtime.engine.context import Attempt, TestContext
from purecore.runtime.engine.walks import perform_walk
from purecore.runtime.kinds.sending import sender_for
from purecore.runtime.results import Verdict
from purecore.runtime.transcript import Step

_MOST_TRIES = 120


async def shortened(context: TestContext, case: str, step: Step, attempt: Attempt) -> tuple[Step, Attempt]:
    if attempt.finding is None or attempt.finding.verdict is not Verdict.FAILED:
        return step, attempt
    sent = sum(mark.what in ("step", "refusal") for mark in attempt.transcript.trace)
    finding, events = attempt.finding, list(step.events or ())[:sent]
    width, tries = max(len(events) // 2, 1), _MOST_TRIES
    while width and tries > 0:
        before, start = len(events), 0
        while start < len(events) - 1 and tries > 0:
            fewer = attrs.evolve(step, events=without(events, range(start, min(start + width, len(events) - 1))))
            tries -= 1
            again = await _attempt(context, case, fewer)
            if again.finding and (again.finding.verdict, again.finding.code) == (finding.verdict, finding.code):
                attempt, events = again, list(fewer.events or ())
            else:
                start += width
        width = width // 2 or int(len(events) < before)
    return attrs.evolve(step, events=events), attempt


async def _attempt(context: TestContext, case: str, step: Step) -> Attempt:
    sender = sender_for(context)
    return await context.attempt(case, lambda executor: perform_walk(executor, step, sender, as_planned=False))


def without(events: Sequence[WalkStep], dropped: range) -> list[WalkStep]:
    """A step goes too if it needs the reply to one that has gone."""
    places: dict[int | None, int | None] = {None: None}
    kept: list[WalkStep] = []
    for place, step in enumerate(events):
        if place not in dropped and all(each.step in places for each in step.references):
            places[place] = len(kept)
            references = tuple(attrs.evolve(each, step=places[each.step]) for each in step.references)
            kept.append(attrs.evolve(step, references=references))
    return kept
