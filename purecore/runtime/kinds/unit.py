"""A unit test tries each case once."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from purecore.model.logic.artifacts import Artifact
from purecore.model.plan.cases import Case, CaseKind, Origin
from purecore.model.plan.plan import Test
from purecore.runtime.engine.context import Attempt, TestContext
from purecore.runtime.engine.trials import CaseTrial
from purecore.runtime.kinds.sending import courier_for, valid_trials
from purecore.runtime.results import Stopped, unchecked

# How many calls are on their way at once to a target that takes them in turn.
_BATCH = 256

MakeTrial = Callable[[TestContext, Artifact, Case], CaseTrial]


async def run(context: TestContext) -> None:
    if context.artifact is not None:
        await run_cases(context, context.artifact, CaseTrial)
        return
    for trial in valid_trials(context):
        attempt = await context.attempt(trial.id, partial(trial.perform, courier=courier_for(context)))
        context.report_attempt(trial.id, attempt)


def runnable_cases(test: Test, *, on_model: bool) -> list[Case]:
    """FinishedCases cases come from the model's own logic, so it would pass them whatever they said."""
    return [case for case in test.cases or () if not on_model or case.origin is Origin.WRITTEN]


async def run_cases(context: TestContext, artifact: Artifact, make_trial: MakeTrial) -> None:
    """A base runs before the cases that depend on it, unreported if it was not asked for."""
    test, passed = context.test, context.session.bases.setdefault(id(context.test), {})
    cases = runnable_cases(test, on_model=context.target.is_model)
    if not cases and not context.target.is_model:
        raise Stopped(unchecked(f"`{test.name}` has no case. `purecore coverage` says why."))
    wanted = {case.id for case in cases if context.wants(case.id)}
    bases = {case.base for case in cases if case.id in wanted} - passed.keys()
    chosen = [case for case in cases if case.id in wanted or case.id in bases]
    for batch in _batches(context, artifact, sorted(chosen, key=lambda case: case.base is not None)):
        trials = [make_trial(context, artifact, case) for case in batch]
        for case, attempt in zip(batch, await _attempts(context, trials), strict=True):
            if case.id in bases or case.id in passed:
                passed[case.id] = attempt.finding is None
            needs_base = case.kind is CaseKind.INVALID or case.marker is not None
            if attempt.finding is None and needs_base and not passed.get(case.base or "", True):
                message = f"Its base, `{case.base}`, did not pass, so this reply shows nothing."
                attempt = attempt._replace(finding=unchecked(message))
            if case.id in wanted:
                context.report_attempt(case.id, attempt, case.name)


def _batches(context: TestContext, artifact: Artifact, cases: Sequence[Case]) -> Iterator[Sequence[Case]]:
    at_once = context.target.takes_batches and context.session.is_stateless(artifact)
    size = _BATCH if at_once and not context.evidence.wants_replay else 1
    return (cases[start : start + size] for start in range(0, len(cases), size))


async def _attempts(context: TestContext, trials: Sequence[CaseTrial]) -> list[Attempt]:
    if len(trials) == 1:
        await asyncio.sleep(0)
        return [await context.attempt(trials[0].id, partial(trials[0].perform, courier=courier_for(context)))]
    context.session.check_stop()
    scopes = [context.scope(trial.id) for trial in trials]
    calls = [await trial.prepare(scope) for trial, scope in zip(trials, scopes, strict=True)]
    for call in calls:
        call.denials = context.evidence.denials
    attempts = []
    for trial, scope, call, reply in zip(trials, scopes, calls, await context.target.call_each(calls), strict=True):
        scope.receive(call, reply)
        context.evidence.observe(call, reply)
        try:
            attempts.append(Attempt(trial.judge(scope, call, reply), scope))
        except Stopped as stopped:
            attempts.append(Attempt(stopped.finding, scope))
    return attempts
