"""Repairs a payload, with the contract or with a real validator as the judge."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from purecore.analysis.repairs import Change, Refusal, Steering, applied, changes_for
from purecore.model.artifacts import Artifact
from purecore.model.contracts import validate_inputs
from purecore.model.paths import ABSENT, Inputs
from purecore.model.validation import Violation, typed
from purecore.model.values import Path, Value
from purecore.runtime.bundles import Bundle
from purecore.runtime.calls import Answer, Reply
from purecore.runtime.judging import not_accepted
from purecore.runtime.options import Options
from purecore.runtime.results import Stopped, Unrunnable
from purecore.runtime.scopes import Scope
from purecore.runtime.session import Session, open_session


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


def repair_by_contract(artifact: Artifact, inputs: Inputs, artifacts: Mapping[str, Artifact]) -> Repaired:
    changes = changes_for(artifact, inputs, artifacts)
    repaired = applied(inputs, changes)
    left = validate_inputs(artifact, repaired, artifacts)
    obstacle = f"No value was found for `{left[0].parameter}` that is {left[0].expected}." if left else ""
    return Repaired(inputs, complaints_about(artifact, inputs, artifacts), changes, repaired, obstacle)


def complaints_about(artifact: Artifact, inputs: Inputs, artifacts: Mapping[str, Artifact]) -> list[Complaint]:
    def complaint(found: Violation) -> Complaint:
        return Complaint(found.code.value, found.parameter, found.expected, found.actual, found.path)

    return list(map(complaint, validate_inputs(artifact, inputs, artifacts)))


class _Hearing:
    """The contract's complaints, and then each new one that the validator makes."""

    def __init__(self, artifact: Artifact, inputs: Inputs, artifacts: Mapping[str, Artifact]) -> None:
        self.steering = Steering(artifact, inputs, artifacts)
        self._original, self._complaints = inputs, complaints_about(artifact, inputs, artifacts)
        self._artifact, self._artifacts = artifact, artifacts

    def note(self, refusal: Refusal) -> None:
        slot = self.steering.blamed(refusal)
        known = {(each.code, each.parameter) for each in self._complaints}
        faults = validate_inputs(self._artifact, self.steering.candidate, self._artifacts)
        explained = any(slot is None or slot.path == each.path for each in faults)
        said = refusal.code or "rejected", refusal.parameter or ""
        if said not in known and not explained:
            actual = None if slot is None or slot.content is ABSENT else slot.content
            expected = refusal.message or "accepted by the target"
            self._complaints.append(Complaint(*said, expected, actual, slot and slot.path))

    def outcome(self) -> Repaired:
        steering = self.steering
        return Repaired(self._original, self._complaints, steering.changes, steering.candidate, steering.obstacle)


def repair_by_function(
    artifact: Artifact, inputs: Inputs, artifacts: Mapping[str, Artifact], judge: Callable[[Inputs], Refusal | None]
) -> Repaired:
    hearing = _Hearing(artifact, inputs, artifacts)
    while (refusal := judge(hearing.steering.candidate)) is not None:
        hearing.note(refusal)
        if not hearing.steering.answer(refusal):
            break
    return hearing.outcome()


def repair_on_target(bundle: Bundle, artifact: Artifact, inputs: Inputs, options: Options) -> Repaired:
    """The first call that is accepted is the last, so a payload takes effect at most once. Raises `Unrunnable`."""

    async def work() -> Repaired:
        async with open_session(bundle, options) as session:
            outcome = await _steer(session, artifact, inputs)
        if session.untidy is not None:
            raise Unrunnable(session.secrets.mask(session.untidy[0].message))
        return outcome

    return asyncio.run(work())


async def _steer(session: Session, artifact: Artifact, inputs: Inputs) -> Repaired:
    hearing = _Hearing(artifact, inputs, session.artifacts)
    steering, mask = hearing.steering, session.secrets.mask
    while not (reply := await _send(session, artifact, steering.candidate)).accepted:
        if reply.answer is not Answer.REJECTED:
            finding = not_accepted(reply)
            assert finding is not None
            # Careless code may crash on a fault that it should reject, but one that took effect must not go again.
            may_go_on = reply.code == "unsendable" or (reply.answer is Answer.CRASHED and not reply.took_effect)
            if not (may_go_on and validate_inputs(artifact, steering.candidate, session.artifacts)):
                raise Unrunnable(finding.message)
        refusal = Refusal(reply.parameter, reply.code, mask(reply.message or reply.text))
        hearing.note(refusal)
        own = await _own_repair(session, steering, refusal)
        if not (steering.answer(refusal) if own is None else steering.impose(refusal, own.result)):
            break
    return hearing.outcome()


async def _send(session: Session, artifact: Artifact, inputs: Inputs) -> Reply:
    scope = Scope(session, ("repair", artifact.name))
    try:
        return await scope.send(await scope.prepare(artifact, inputs, inputs))
    except Stopped as stopped:
        raise Unrunnable(stopped.finding.message) from None
    finally:
        await scope.close()


async def _own_repair(session: Session, steering: Steering, refusal: Refusal) -> Reply | None:
    """What the target's `repair_CODE` gives, if it has one."""
    if not refusal.code:
        return None
    value: Value = steering.candidate
    if (slot := steering.blamed(refusal)) is not None:
        value = None if slot.content is ABSENT else typed(slot.type, slot.content)
    reply = await session.target.hook("repair", refusal.code, value, steering.candidate)
    if reply.answer is Answer.UNKNOWN:
        return None
    if (finding := not_accepted(reply)) is not None:
        raise Unrunnable(finding.saying(f"The target's repair for `{refusal.code}` failed.").message)
    return reply
