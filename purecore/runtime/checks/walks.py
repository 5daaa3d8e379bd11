"""Follows a flow's reply along the steps of its case."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from purecore.model.logic.flows import Flow, WalkStep
from purecore.runtime.calls import Answer, Reply
from purecore.runtime.checks.claims import missing_result
from purecore.runtime.checks.replies import crash, rejection_details
from purecore.runtime.results import Finding, Mark, failed
from purecore.runtime.transcript import Transcript

PASSED, FAILED, ATTEMPTED, UNTRIED = "passed", "failed", "attempted", "untried"
# Of the notes that several cases give one transition, the later here stands.
_RANKS = (UNTRIED, ATTEMPTED, PASSED, FAILED)


def walk(transcript: Transcript) -> Finding | None:
    flow = transcript.step.artifact
    assert isinstance(flow, Flow)
    left = departure(flow, transcript.step.walk or (), transcript.reply)
    return left[1] if left else None


def went_on(transcript: Transcript) -> Finding | None:
    """Only the rest of the walk can show that a refusal changed nothing."""
    return None if transcript.reply.refused else missing_result(transcript.step)


def departure(flow: Flow, steps: Sequence[WalkStep], reply: Reply) -> tuple[int, Finding] | None:
    """The first leg at which the target left the walk. Leg 0 is the start, and each event begins another."""
    if not reply.states:
        return None
    legs = _legs(steps)
    state = flow.start
    for number, leg in enumerate(legs):
        event = leg[0].event if number else None
        after = f"After `{event}` in `{state}`" if number else "At the start"
        refused = bool(number) and leg[0].refused
        has_stopped = number >= len(reply.states)
        if has_stopped and (reply.answer is Answer.CRASHED or reply.type_error):
            return number, crash(reply).saying(f"`{event}` failed in `{state}`.")
        if has_stopped or number - 1 in reply.refused:
            if not refused:
                shown = rejection_details(reply) if number - 1 == min(reply.refused, default=number - 1) else {}
                return number, failed("refused", f"`{event}` was refused in `{state}`.", **shown)
            if (actual := reply.state if has_stopped else reply.states[number]) != state:
                message = f"`{event}` was refused in `{state}`, but the state changed."
                return number, failed("wrong_state", message, expected=state, actual=actual or "")
            if has_stopped:
                return None
            continue
        if refused:
            message = f"`{event}` was allowed in `{state}`."
            return number, failed("accepted", message, expected="refused", actual=reply.states[number])
        state = leg[-1].target if leg else state
        if reply.states[number] != state:
            shown = {"expected": state, "actual": reply.states[number]}
            return number, failed("wrong_state", f"{after}, the state is wrong.", **shown)
    return None


def step_marks(steps: Sequence[WalkStep], left_at: int | None, *, passed: bool) -> list[Mark]:
    """Where a case failed but no state shows at which step, all its steps were only attempted."""
    marks = []
    for number, leg in enumerate(_legs(steps)):
        if left_at is None:
            note = PASSED if passed else ATTEMPTED
        else:
            note = PASSED if number < left_at else FAILED if number == left_at else UNTRIED
        marks += [Mark("refusal" if step.refused else "step", step.transition_id, note=note) for step in leg]
    return marks


def tally(transitions: dict[str, str], trace: Iterable[Mark]) -> None:
    for mark in trace:
        if mark.what == "step" and mark.name in transitions:
            transitions[mark.name] = max(transitions[mark.name], mark.note, key=_RANKS.index)


def _legs(steps: Sequence[WalkStep]) -> list[list[WalkStep]]:
    legs: list[list[WalkStep]] = [[]]
    for step in steps:
        if step.event is not None:
            legs.append([])
        legs[-1].append(step)
    return legs
