"""Chooses the next payload to try from the way in which a real validator refused the last."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import attrs

from purecore.analysis.domains.base import Remedy
from purecore.analysis.repair.changes import Change, applied
from purecore.analysis.repair.inputs import obstacle_in, repairs_for
from purecore.analysis.repair.values import changes_in, made_up, mend
from purecore.model import types as t
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.contracts import overlap
from purecore.model.plan.coverage import Reason
from purecore.model.types.base import ViolationCode
from purecore.model.types.ranges import line_of, moved, position, times
from purecore.model.types.slots import Slot, slots_of
from purecore.model.types.validation import typed
from purecore.model.values import Path, Value, identity, path_text
from purecore.model.values.paths import ABSENT, Content, Inputs, get

MOST_TRIES = 64
_DIRECTIONS: Mapping[str, int] = {
    ViolationCode.BELOW_MIN: 1,
    ViolationCode.TOO_SHORT: 1,
    ViolationCode.ABOVE_MAX: -1,
    ViolationCode.TOO_LONG: -1,
}


class Refusal(NamedTuple):
    """What a validator said. It need not name a parameter or a code."""

    parameter: str | None
    code: str | None
    message: str = ""


@attrs.define
class _Bracket:
    """How many steps from `origin` a value is known to be too low, and too high."""

    origin: Any
    offset: int = 0
    low: int | None = None
    high: int | None = None

    def narrow(self, direction: int) -> int:
        """The stride doubles until it overshoots, and then halves."""
        self.low, self.high = (self.offset, self.high) if direction > 0 else (self.low, self.offset)
        if self.low is None or self.high is None:
            self.offset = 2 * self.offset + direction
        else:
            self.offset = (self.low + self.high) // 2
        return self.offset


class Steering:
    """Send `candidate`, and `answer` each refusal until that returns False. `obstacle` then says why."""

    def __init__(self, artifact: Artifact, inputs: Mapping[str, Value], artifacts: Mapping[str, Artifact]) -> None:
        self.candidate: Inputs = dict(inputs)
        self.changes: list[Change] = []
        self.obstacle = ""
        self._artifact, self._artifacts = artifact, artifacts
        self._sent: set[Hashable] = {identity(self.candidate)}
        self._brackets: dict[Path, _Bracket] = {}

    def blamed(self, refusal: Refusal) -> Slot | None:
        """The part of the candidate that a refusal names, which may be a field that is absent."""
        slots = slots_of(self._artifact.input_type, self.candidate)
        return next((slot for slot in slots if path_text(slot.path) == refusal.parameter), None)

    def answer(self, refusal: Refusal) -> bool:
        slot = self.blamed(refusal)
        by_contract = repairs_for(self._artifact, self.candidate, self._artifacts)
        changes = [each for each in by_contract if slot is not None and overlap(each.path, slot.path)]
        if not changes and slot is not None and (unread := obstacle_in(self._artifact, self.candidate, slot.path)):
            self.obstacle = unread
            return False
        if not changes and slot is not None and refusal.code is not None:
            changes = self._beyond_the_contract(slot, refusal.code)
        if changes or by_contract:
            return self._take(changes or by_contract)
        self.obstacle = (
            obstacle_in(self._artifact, self.candidate)
            or "The rejection does not say what to change, and the contract has no repair to offer."
        )
        return False

    def impose(self, refusal: Refusal, value: Value) -> bool:
        """Take the validator's own repair: a value for the part that it blamed, or else a whole payload."""
        path = slot.path if (slot := self.blamed(refusal)) else ()
        if not path and not isinstance(value, dict):
            self.obstacle = "Its own repair names no parameter, so it must return the whole payload."
            return False
        return self._take([Change(path, refusal.code or "", Remedy.CUSTOM, get(self.candidate, path), value)])

    def _take(self, changes: list[Change]) -> bool:
        following = applied(self.candidate, changes)
        if identity(following) in self._sent:
            self.obstacle = "The next repair leads back to a payload that has been rejected already."
        elif len(self._sent) == MOST_TRIES:
            self.obstacle = f"{MOST_TRIES} payloads were rejected, which is as many as are tried."
        else:
            self._sent.add(identity(following))
            self.candidate = following
            self.changes += changes
        return not self.obstacle

    def _beyond_the_contract(self, slot: Slot, code: str) -> list[Change]:
        """The validator is stricter than the contract, and its code says in which way."""
        value, type = slot.content, slot.branch
        new: Content | Reason = Reason.UNDECIDED
        action = Remedy.NUDGE
        if value is ABSENT:
            action, new = Remedy.ADD, made_up(slot.type, slot.path) if code == ViolationCode.MISSING else new
        elif code in (ViolationCode.BELOW_MIN, ViolationCode.ABOVE_MAX) and isinstance(type, t.OrderedType):
            new = self._nudged(slot.path, type, typed(type, value), _DIRECTIONS[code])
        elif code in (ViolationCode.TOO_SHORT, ViolationCode.TOO_LONG) and isinstance(
            type, t.StringType | t.ListType | t.MapType
        ):
            return self._resized(slot.path, type, value, code)
        elif code == ViolationCode.UNKNOWN_FIELD and slot.optional:
            action, new = Remedy.REMOVE, ABSENT
        return [] if isinstance(new, Reason) else [Change(slot.path, code, action, value, new)]

    def _nudged(self, path: Path, type: t.OrderedType, value: Any, direction: int) -> Value | Reason:
        bracket = self._brackets.setdefault(path, _Bracket(value))
        step = line_of(type).step
        if isinstance(type, t.DecimalType) and type.grid is None:
            # With any number of digits allowed, the value's own last place is the step.
            step = Decimal(1).scaleb(min(0, bracket.origin.as_tuple().exponent))
        bracket.offset = int((position(value) - position(bracket.origin)) / position(step))
        new = moved(bracket.origin, times(step, bracket.narrow(direction)))
        return Reason.BOUND if new is None else line_of(type).clamped(new)

    def _resized(self, path: Path, type: t.StringType | t.ListType | t.MapType, value: Any, code: str) -> list[Change]:
        bracket = self._brackets.setdefault(path, _Bracket(value))
        bracket.offset = len(value) - len(bracket.origin)
        size = max(len(bracket.origin) + bracket.narrow(_DIRECTIONS[code]), type.min or 0)
        size = size if type.max is None else min(size, type.max)
        # Starting from the first value again brings back what an overshoot cut off.
        changes = changes_in(mend(attrs.evolve(type, min=size, max=size), bracket.origin, ("",)))
        new: Any = applied({"": bracket.origin}, changes)[""]
        return [Change(path, code, Remedy.PAD if len(new) > len(value) else Remedy.CUT, value, new)]
