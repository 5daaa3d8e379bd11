"""Repairs a payload, with the contract or with a real validator as the judge."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from purecore.analysis.repair import Change, Refusal, Steering, applied, obstacle_in, repairs_for
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.contracts import validate_inputs
from purecore.model.types.validation import Violation, typed
from purecore.model.values import Path, Value, same
from purecore.model.values.paths import ABSENT, Inputs
from purecore.runtime.bundles import Bundle
from purecore.runtime.calls import Answer, Reply
from purecore.runtime.checks.replies import not_accepted, sentence
from purecore.runtime.engine.executor import Executor
from purecore.runtime.engine.lifecycle import open_session
from purecore.runtime.engine.session import Session
from purecore.runtime.options import Options
from purecore.runtime.results import Interrupted, Stopped, Unrunnable
from purecore.runtime.runner import stopping_on_signals
from purecore.runtime.transcript import Step

_LONGEST_SAID = 400
_NEVER_REACHED = ("missing", "not_started")
_INTERRUPTED = "The repair was interrupted."


class Complaint(NamedTuple):
    """A fault in the payload, as the contract or the validator saw it. `path` is None if it names no place there."""

    code: str
    parameter: str
    expected: str
    actual: Value
    path: Path | None


class Repaired(NamedTuple):
    """`obstacle` says why `repaired` is still not valid, and is empty if it is."""

    original: Inputs
    complaints: Sequence[Complaint]
    changes: Sequence[Change]
    repaired: Inputs
    obstacle: str = ""


class Judged(NamedTuple):
    """A repair with a target as the judge. `failed_cleanup` says what could not be cleaned up after it."""

    outcome: Repaired
    interrupted: bool = False
    failed_cleanup: str = ""


def repair_by_contract(artifact: Artifact, inputs: Inputs, artifacts: Mapping[str, Artifact]) -> Repaired:
    changes = repairs_for(artifact, inputs, artifacts)
    repaired = applied(inputs, changes)
    left = validate_inputs(artifact, repaired, artifacts)
    obstacle = obstacle_in(artifact, repaired)
    if left and not obstacle:
        obstacle = f"No value near the given one was found for `{left[0].parameter}` that is {left[0].expected}."
    return Repaired(inputs, complaints_about(artifact, inputs, artifacts), changes, repaired, obstacle)


def complaints_about(artifact: Artifact, inputs: Inputs, artifacts: Mapping[str, Artifact]) -> list[Complaint]:
    def complaint(found: Violation) -> Complaint:
        return Complaint(found.code.value, found.parameter, found.expected, found.actual, found.path)

    return list(map(complaint, validate_inputs(artifact, inputs, artifacts)))


class _Hearing:
    """The contract's complaints, and then each new one that the validator makes."""

    def __init__(
        self, artifact: Artifact, inputs: Inputs, artifacts: Mapping[str, Artifact], supplied: Inputs | None = None
    ) -> None:
        """What is `supplied` is sent along with the payload, and is no part of it."""
        self._original, self._supplied = inputs, supplied or {}
        self.steering = Steering(artifact, inputs | self._supplied, artifacts)
        self._complaints = complaints_about(artifact, self.steering.candidate, artifacts)
        self._artifact, self._artifacts = artifact, artifacts

    def note(self, refusal: Refusal) -> None:
        slot = self.steering.blamed(refusal)
        known = {(each.code, each.parameter) for each in self._complaints}
        faults = validate_inputs(self._artifact, self.steering.candidate, self._artifacts)
        explained = any(slot is None or slot.path == each.path for each in faults)
        said = refusal.code or "rejected", refusal.parameter or ""
        if said not in known and not explained:
            actual = None if slot is None or slot.content is ABSENT else slot.content
            expected = "accepted by the target" + (f" ({refusal.message})" if refusal.message else "")
            self._complaints.append(Complaint(*said, expected, actual, slot and slot.path))

    def outcome(self) -> Repaired:
        steering = self.steering
        lent = {name for name, value in self._supplied.items() if same(value, steering.candidate.get(name))}
        repaired = {name: value for name, value in steering.candidate.items() if name not in lent}
        return Repaired(self._original, self._complaints, steering.changes, repaired, steering.obstacle)


def repair_by_function(
    artifact: Artifact, inputs: Inputs, artifacts: Mapping[str, Artifact], judge: Callable[[Inputs], Refusal | None]
) -> Repaired:
    hearing = _Hearing(artifact, inputs, artifacts)
    while (refusal := judge(hearing.steering.candidate)) is not None:
        hearing.note(refusal)
        if not hearing.steering.answer(refusal):
            break
    return hearing.outcome()


def repair_on_target(bundle: Bundle, artifact: Artifact, inputs: Inputs, options: Options) -> Judged:
    """The first call that is accepted is the last, so a payload takes effect at most once. Raises `Unrunnable`."""
    stop = threading.Event()
    hearing = _Hearing(artifact, inputs, bundle.plan.program.artifacts if bundle.plan.program else {})
    hearing.steering.obstacle = _INTERRUPTED
    failed_cleanup = ""

    async def hear(session: Session) -> None:
        nonlocal hearing
        executor = Executor(session, ("repair", artifact.name))
        try:
            hearing = _Hearing(artifact, inputs, session.artifacts, await _from_fixtures(executor, artifact, inputs))
            await _steer(executor, artifact, hearing)
        except Stopped as stopped:
            raise Unrunnable(stopped.finding.message) from None
        except (Interrupted, asyncio.CancelledError):
            hearing.steering.obstacle = _INTERRUPTED
            raise
        finally:
            await executor.close()

    async def work() -> None:
        nonlocal failed_cleanup
        async with open_session(bundle, options, stop) as session:
            with suppress(Interrupted):
                await session.until_stopped(hear(session))
        failed_cleanup = session.secrets.mask(session.failed_cleanup[0].message) if session.failed_cleanup else ""

    with stopping_on_signals(stop), suppress(Interrupted):
        asyncio.run(work())
    return Judged(hearing.outcome(), stop.is_set(), failed_cleanup)


async def _from_fixtures(executor: Executor, artifact: Artifact, inputs: Inputs) -> Inputs:
    """No value that is made up could stand for what only a fixture knows."""
    wanted = [each.name for each in artifact.parameters if each.source and not (each.optional or each.name in inputs)]
    step = Step(executor.session.settings, artifact.name, artifact, values=dict.fromkeys(wanted))
    return dict((await executor.prepare(step)).inputs) if wanted else {}


async def _steer(executor: Executor, artifact: Artifact, hearing: _Hearing) -> None:
    session, steering = executor.session, hearing.steering
    while True:
        step = Step(session.settings, artifact.name, artifact, values=steering.candidate, verbatim=steering.candidate)
        reply = await executor.send(await executor.prepare(step))
        if (finding := not_accepted(reply)) is None:
            return
        said = session.secrets.mask(reply.message if reply.status is None else f"status {reply.status} {reply.text}")
        said = said.strip() if len(said) <= _LONGEST_SAID else f"{said[:_LONGEST_SAID]}..."
        if reply.answer is Answer.UNKNOWN or (reply.answer is Answer.BROKEN and reply.code in _NEVER_REACHED):
            raise Unrunnable(finding.message)
        # Careless code may crash on a fault that it should reject, but one that took effect must not go again.
        may_go_on = reply.code == "unsendable" or (reply.answer is Answer.CRASHED and not reply.took_effect)
        is_explained = may_go_on and validate_inputs(artifact, steering.candidate, session.artifacts)
        if reply.answer is not Answer.REJECTED and not is_explained:
            steering.obstacle = f"The target neither accepted nor rejected it: {sentence(said)}"
            return
        refusal = Refusal(reply.parameter, reply.code, said)
        hearing.note(refusal)
        own = await _own_repair(session, steering, refusal)
        if own is not None and (finding := not_accepted(own)) is not None:
            failure = finding.saying(f"The target's repair for `{refusal.code}` failed.")
            steering.obstacle = session.secrets.mask(failure.message)
            return
        if not (steering.answer(refusal) if own is None else steering.impose(refusal, own.result)):
            return


async def _own_repair(session: Session, steering: Steering, refusal: Refusal) -> Reply | None:
    """What the target's `repair_CODE` gives, if it has one."""
    if not refusal.code:
        return None
    value: Value = steering.candidate
    if (slot := steering.blamed(refusal)) is not None:
        value = None if slot.content is ABSENT else typed(slot.type, slot.content)
    reply = await session.target.hook("repair", refusal.code, value, steering.candidate)
    return None if reply.answer is Answer.UNKNOWN else reply
