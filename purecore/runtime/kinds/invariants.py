"""Gives each invariant and denial of a test its verdict, from the evidence or from the target's own check."""

from __future__ import annotations

from purecore.model.source.casing import snake_case
from purecore.model.source.suggestions import nearest_word
from purecore.model.values import same, value_text
from purecore.runtime.calls import Answer, Reply
from purecore.runtime.checks import evidence as known
from purecore.runtime.checks.replies import sentence, transport_failure
from purecore.runtime.engine.context import TestContext
from purecore.runtime.results import Finding, Verdict, failed, unchecked

_NO_REPLAY = "No call was accepted, so none could be sent again."
# What each built-in invariant needs, where it has not been put to the test.
_NEEDS = {
    known.IDEMPOTENT: _NO_REPLAY,
    known.REPLAY_STABLE: _NO_REPLAY,
    known.RESTART_SAFE: "It needs a chaos test whose run without faults passes.",
    known.RESUME_SAFE: "It needs a chaos test whose run without faults passes.",
    known.BOUNDED_MEMORY: "It needs a whole stress test, of a process that the runtime started.",
    known.FAIR_SCHEDULING: "It needs a stress test whose calls are answered.",
    known.NO_LOST_UPDATES: "It needs a stress test, of a target that has a `probe`.",
    known.LINEARIZABLE: "It needs a stress test of a flow that holds data.",
    known.DURABLE: "It needs a chaos test of a flow with `on call`.",
    known.EPHEMERAL: "It needs a target that has a `probe`.",
}


async def report_invariants(context: TestContext, first_probe: Reply | None) -> None:
    """`first_probe` is from before the test, if it is to be `ephemeral`."""
    evidence = context.evidence
    if first_probe is not None and (last_probe := await context.session.probe()) is not None:
        shown = {"before": value_text(first_probe.result), "after": value_text(last_probe.result)}
        left = failed("left_behind", "The test left something behind.", **shown)
        idle = None if evidence.answers[Answer.ACCEPTED] else unchecked("No call was accepted, so nothing was made.")
        evidence.note(known.EPHEMERAL, idle if same(first_probe.result, last_probe.result) else left)
    for name in evidence.invariants:
        context.report(f"invariant.{name}", await _with_own(context, name, _built_in(context, name)))


async def denial_finding(context: TestContext, denial: str) -> Finding | None:
    return await _with_own(context, f"no_{denial}", _of_denial(context, denial))


def _built_in(context: TestContext, name: str) -> Finding | None:
    tried = context.evidence.tried
    if name in known.DENIAL_INVARIANTS:
        return tried.get(name) or _of_denial(context, known.DENIAL_INVARIANTS[name])
    if name == known.IDEMPOTENT and tried.get(name, True) is None and not context.evidence.shows_effects:
        return unchecked(known.NO_EFFECTS)
    if name in tried:
        return tried[name]
    if name in _NEEDS:
        return unchecked(_NEEDS[name])
    nearest = nearest_word(name, (*_NEEDS, *known.DENIAL_INVARIANTS))
    message = f"`{name}` is no invariant that the runtime knows, and the target has no `invariant_{snake_case(name)}`."
    return unchecked(message + (f" Did you mean `{nearest}`?" if nearest else ""))


def _of_denial(context: TestContext, denial: str) -> Finding | None:
    evidence = context.evidence
    if denial in evidence.denied:
        return failed("denied", f"The test denies `{denial}`, but {evidence.denied[denial]}.")
    if denial not in context.target.watches:
        return unchecked(f"The runtime cannot watch this target for `{denial}`.")
    if not evidence.answers[Answer.ACCEPTED]:
        return unchecked("No call was accepted, so there was little to watch.")
    return None


async def _with_own(context: TestContext, name: str, built_in: Finding | None) -> Finding | None:
    """The target's own check adds to the runtime's, or stands in where the runtime has none."""
    # A target may have had a check of one of these names before the runtime did.
    is_own_first = name in (known.LINEARIZABLE, known.DURABLE)
    if built_in is not None and built_in.verdict is not Verdict.UNCHECKED and not is_own_first:
        return built_in
    reply = await context.target.hook("invariant", name, context.evidence.account())
    if reply.answer is Answer.UNKNOWN:
        return built_in
    if not reply.accepted:
        broken = failed("invariant", f"`{name}` does not hold: {sentence(reply.message)}")
        return transport_failure(reply) or (broken.showing(traceback=reply.traceback) if reply.traceback else broken)
    if reply.result is None or reply.result is True:
        return None
    reason = "" if reply.result is False else f": {reply.result}"
    return failed("invariant", sentence(f"`{name}` does not hold{reason}"))
