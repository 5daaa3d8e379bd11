"""A chaos test injects each fault, lets the target recover, and compares what happened with a run without faults."""

from __future__ import annotations

from purecore.runtime.checks.evidence import (
    DURABLE,
    IDEMPOTENT,
    NO_EFFECTS,
    REPLAY_STABLE,
    RESTART_SAFE,
    RESUME_SAFE,
    words,
)
from purecore.runtime.engine.context import Attempt, TestContext
from purecore.runtime.kinds.chaos.baseline import Baseline
from purecore.runtime.kinds.chaos.faults import Injector
from purecore.runtime.kinds.sending import valid_scripts
from purecore.runtime.results import Verdict, unchecked

# An invariant brings the faults that put it to the test.
_FAULTS_FOR = {
    RESTART_SAFE: ("interrupt", "restart"),
    RESUME_SAFE: ("resume",),
    REPLAY_STABLE: ("replay",),
    IDEMPOTENT: ("replay",),
}
_USUAL_FAULT = "restart"
_MOST_SCRIPTS = 8


async def run(context: TestContext) -> None:
    evidence = context.evidence
    implied = (fault for name in evidence.invariants for fault in _FAULTS_FOR.get(name, ()))
    names = list(dict.fromkeys((*words(context.test, "faults"), *implied))) or [_USUAL_FAULT]
    if evidence.holds_data and DURABLE in evidence.invariants:
        from purecore.runtime.kinds.flows import durable

        await durable.run(context)
        if not (names := [name for name in names if name not in durable.FAULTS]):
            return
    await context.make_lasting_fixtures()
    baseline = Baseline(context, valid_scripts(context)[:_MOST_SCRIPTS])
    attempt = await baseline.establish()
    context.report_attempt("baseline", attempt, f"without faults; compared by {baseline.compared}")
    if attempt.finding is not None:
        for name in names:
            context.report(f"fault.{name}", unchecked("The run without faults did not pass."))
        return
    faults, generation = Injector(context, baseline), context.target.generation
    try:
        for name in names:
            tried, points = await _inject(faults, name)
            context.report_attempt(f"fault.{name}", tried, metrics={"injections": points} if points else None)
            for invariant, its_faults in _FAULTS_FOR.items():
                if name in its_faults:
                    evidence.note(invariant, tried.finding and tried.finding._replace(details=()))
        # A later step of a scenario reads what an earlier one stored.
        reads_back = len(baseline.scripts[0].steps) > 1
        if evidence.has_effects and not (evidence.is_probed or reads_back or baseline.has_steady_result):
            evidence.note(RESTART_SAFE, unchecked(NO_EFFECTS))
    finally:
        if context.target.generation != generation:
            # This test has judged what survives a restart. The next ones should not depend on it.
            context.session.expire_fixtures()
    if faults.is_recovery_unknown:
        message = f"`{faults.recovery}` is no recovery that the runtime or the target knows. Calls were sent again."
        context.report(f"recovery.{faults.recovery}", unchecked(message))


async def _inject(faults: Injector, name: str) -> tuple[Attempt, int]:
    """The first injection that goes wrong, or else the last, and how many there were."""
    count, attempt = 0, None
    for where, script, sender in faults.injections(name):
        attempt = await faults.baseline.try_with(script, sender)
        if (finding := attempt.finding) is not None:
            if finding.verdict is Verdict.UNCHECKED:
                return attempt, count
            return attempt._replace(finding=finding.saying(f"{where}:")), count + 1
        count += 1
    assert attempt is not None
    return attempt, count
