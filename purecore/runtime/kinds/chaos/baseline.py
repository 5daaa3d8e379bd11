"""What the cases do without faults. Only what is the same from run to run is held against a run with them."""

from __future__ import annotations

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from purecore.analysis.domains import varied
from purecore.analysis.seeding import Key
from purecore.model.logic.artifacts import RESULT, Action
from purecore.model.logic.contracts import overlap, validate_inputs, value_at
from purecore.model.types.comparing import differences
from purecore.model.values import Path, Value, number_text, path_text, same, value_text
from purecore.runtime.calls import Call, CallOptions, Reply
from purecore.runtime.capabilities import Capability
from purecore.runtime.engine.context import Attempt, TestContext
from purecore.runtime.engine.executor import Executor, Sender
from purecore.runtime.kinds.counters import Counters, alike, moved, read_counters, summed
from purecore.runtime.kinds.sending import send
from purecore.runtime.results import Finding, failed, unchecked
from purecore.runtime.transcript import Script

# A target that knows a request by its inputs does nothing the second time, and a fault would then hit nothing.
# So inputs are sent as they are, else with other strings, else with other values throughout.
_AS_THEY_ARE, _OTHER_STRINGS, _OTHER_VALUES = range(3)


# A result that holds the time has changed after this long, unless it shows no more than the minute.
CLOCK_TICK_SECONDS = 1.1


def this_minute() -> int:
    return int(time.time() // 60)


class _Outcome(NamedTuple):
    attempt: Attempt
    results: list[Value]
    # How far the probe's counters moved, if there is a probe.
    movement: Counters | None
    saves: Counter[str]

    @property
    def has_effect(self) -> bool:
        return bool(self.saves) if self.movement is None else any(self.movement.values())


class Baseline:
    def __init__(self, context: TestContext, scripts: Sequence[Script]) -> None:
        self.scripts = scripts
        # The most lines that a call ran, and the longest that one took.
        self.lines, self.seconds = 0, 0.0
        # The most steps at which a call could be held. Lines and steps are counted in turns.
        self.steps, self._counts_steps = 0, False
        self.compared = "replies"
        self._context = context
        self._variation = _AS_THEY_ARE
        self._outcomes: dict[str, list[_Outcome]] = {}
        self._unsteady: list[Path] = []

    async def establish(self) -> Attempt:
        ran_dry = await self._choose_variation()
        if (last := await self._measure()).attempt.finding is not None:
            return last.attempt
        if last.movement is not None:
            outcomes = (each for outcomes in self._outcomes.values() for each in outcomes)
            self._context.evidence.is_probed = any(each.has_effect for each in outcomes)
            self.compared = "replies and the probe"
        elif any(reply.saves for _, reply in last.attempt.transcript.exchanges):
            self.compared = "replies and saves"
        if ran_dry:
            message = "These inputs have an effect only once, so a fault would hit nothing. Mark an id `fresh=true`."
            return last.attempt._replace(finding=unchecked(message))
        return last.attempt

    async def try_with(self, script: Script, sender: Sender, *, may_start_again: bool = True) -> Attempt:
        outcome = await self._run(script, sender)
        finding = outcome.attempt.finding or self._other_effect(script, outcome)
        if finding is None and self._other_result(script, outcome) is not None:
            if self._minute != this_minute() and may_start_again:
                await self._measure()
                return await self.try_with(script, sender, may_start_again=False)
            # A result that holds the time can look steady over two quick runs. These two have no fault between them.
            earlier = await self._run(script, self._plainly)
            await asyncio.sleep(CLOCK_TICK_SECONDS)
            self._unsteady += differences(earlier.results, (await self._run(script, self._plainly)).results)
            finding = self._other_result(script, outcome)
        return outcome.attempt._replace(finding=finding)

    @property
    def has_steady_result(self) -> bool:
        """Whether a result could show what a restart has lost. One that changes from run to run is not compared."""
        runs = [[outcome.results for outcome in outcomes] for outcomes in self._outcomes.values()]
        is_steady = all(same(results, first) for first, *others in filter(None, runs) for results in others)
        is_compared = self._variation == _AS_THEY_ARE and self._context.session.repeats_inputs(self._context.artifact)
        return is_steady and is_compared and any(each is not None for it in runs for results in it for each in results)

    async def _measure(self) -> _Outcome:
        self._minute, self._outcomes = this_minute(), {script.id: [] for script in self.scripts}
        self._counts_steps = self._context.session.can(Capability.RACES)
        first, self._counts_steps = await self._add_round(), False
        return first if first.attempt.finding is not None else await self._add_round()

    async def _choose_variation(self) -> bool:
        """Returns whether the target had an effect once, and no variation gives it one every time."""
        script = self.scripts[0]
        step = script.steps[0]
        can_vary = isinstance(step.artifact, Action) and step.positional is None and not step.expect.conditions
        passing, had_effect = [], False
        for self._variation in (_AS_THEY_ARE, _OTHER_STRINGS, _OTHER_VALUES) if can_vary else (_AS_THEY_ARE,):
            outcomes = [await self._run(script, self._plainly) for _ in range(2)]
            had_effect |= outcomes[0].has_effect
            if all(outcome.attempt.finding is None for outcome in outcomes):
                if all(outcome.has_effect for outcome in outcomes):
                    return False
                passing.append(self._variation)
            elif any(outcome.attempt.is_silence for outcome in outcomes):
                break
        self._variation = passing[0] if passing else _AS_THEY_ARE
        return had_effect

    async def _add_round(self) -> _Outcome:
        for script in self.scripts:
            outcome = await self._run(script, self._plainly)
            if outcome.attempt.finding is not None:
                break
            self._outcomes[script.id].append(outcome)
        return outcome

    async def _plainly(self, executor: Executor, call: Call) -> Reply:
        counts_lines = self._context.session.can(Capability.LINES) and not self._counts_steps
        reply = await send(
            self._context, executor, call, CallOptions(count_lines=counts_lines, count_steps=self._counts_steps)
        )
        if self._counts_steps:
            self.steps = max(self.steps, reply.lines)
        else:
            self.lines, self.seconds = max(self.lines, reply.lines), max(self.seconds, reply.seconds)
        return reply

    async def _run(self, script: Script, sender: Sender) -> _Outcome:
        """Effects are measured around the calls alone, apart from fixtures and clean-up."""
        session = self._context.session
        results: list[Value] = []
        movement: Counters | None = None

        async def measured(executor: Executor, call: Call) -> Reply:
            nonlocal movement
            self._vary(call)
            before = await read_counters(session)
            reply = await sender(executor, call)
            results.append(reply.result)
            if before is not None:
                movement = summed(movement or {}, moved(before, await read_counters(session) or {}))
            return reply

        attempt = await self._context.perform(script, measured)
        saves = Counter(save.entity for _, reply in attempt.transcript.exchanges for save in reply.saves or ())
        return _Outcome(attempt, results, movement, saves)

    def _vary(self, call: Call) -> None:
        if self._variation == _AS_THEY_ARE or call.artifact is None:
            return
        session, label = self._context.session, ("chaos", self._context.test.name)
        key = Key(session.options.seed, session.bundle.plan.suite, *label, session.count(label))
        for each in call.artifact.parameters:
            value = call.inputs.get(each.name)
            if (
                each.source is None
                and value is not None
                and (isinstance(value, str) or self._variation == _OTHER_VALUES)
            ):
                inputs = {**call.inputs, each.name: varied(each.type, key.child(each.name), like=value, hint=each.name)}
                if not validate_inputs(call.artifact, inputs, session.artifacts):
                    call.inputs, call.recurs = inputs, False

    def _other_effect(self, script: Script, outcome: _Outcome) -> Finding | None:
        if not (usual := self._outcomes[script.id]):
            return unchecked("The run without faults no longer passes.")
        if outcome.movement is None:
            # Fewer saves are no fault: the process may have died between a write and its report.
            for entity, count in outcome.saves.items():
                if count > (most := max(each.saves[entity] for each in usual)):
                    shown = {"expected": f"{most} as without faults", "actual": str(count)}
                    return failed("extra_effect", f"`{entity}` was saved too many times.", **shown)
            return None
        first, *others = (each.movement or {} for each in usual)
        for name, amount in first.items():
            is_steady = all(name in other and alike(amount, other[name]) for other in others)
            if is_steady and not alike(amount, actual := outcome.movement.get(name, 0)):
                shown = {"expected": f"{number_text(amount)} as without faults", "actual": number_text(actual)}
                return failed("other_effect", f"{name[0].upper()}{name[1:]} moved by another amount.", **shown)
        return None

    def _other_result(self, script: Script, outcome: _Outcome) -> Finding | None:
        if self._variation != _AS_THEY_ARE or not self._context.session.repeats_inputs(self._context.artifact):
            return None
        first, *others = (each.results for each in self._outcomes[script.id])
        unsteady = [*self._unsteady, *(path for other in others for path in differences(first, other))]
        for path in differences(first, outcome.results):
            if not any(overlap(path, each) for each in unsteady):
                expected, actual = (value_text(value_at(results, path)) for results in (first, outcome.results))
                message = f"`{path_text((RESULT, *path[1:]))}` is not what it is without faults."
                return failed("other_result", message, expected=expected, actual=actual)
        return None
