"""Pares a failing case down by its values, where Hypothesis cannot.

Hypothesis shrinks the choices that made an example. One that began as a generated case is a single choice, however
much it holds.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterator
from typing import Any

from purecore.model import types as t
from purecore.model.types.ranges import line_of, moved, times
from purecore.model.types.slots import Slot, slots_of
from purecore.model.types.validation import surely_fits, typed
from purecore.model.values import identity
from purecore.model.values.paths import ABSENT, Content, Inputs, put

# With a letter gone, a reserved host would be somebody's.
_LIKE_A_HOST = re.compile(r"\w\.\w")


def shrink(type: t.RecordType, inputs: Inputs, fails: Callable[[Inputs], bool], fixed: Container[str] = ()) -> None:
    """Offers plainer inputs to `fails`, going on from each that it confirms, until no one change is confirmed."""
    tried = {identity(inputs)}

    def step(slot: Slot) -> Inputs | None:
        for content in () if slot.path[0] in fixed or slot.content is ABSENT else _plainer(slot):
            if content is ABSENT or surely_fits(slot.type, content):
                candidate: Inputs = put(inputs, slot.path, content if content is ABSENT else typed(slot.type, content))
                if (key := identity(candidate)) not in tried:
                    tried.add(key)
                    if fails(candidate):
                        return candidate
        return None

    at, has_changed = 0, False
    slots = list(slots_of(type, inputs))
    while at < len(slots):
        if (plainer := step(slots[at])) is None:
            at += 1
        else:
            inputs, has_changed = plainer, True
            slots = list(slots_of(type, inputs))
        if at >= len(slots) and has_changed:
            at, has_changed = 0, False


def _plainer(slot: Slot) -> Iterator[Content]:
    type = slot.branch
    value: Any = slot.content
    if slot.optional or (isinstance(slot.path[-1], str) and not slot.is_field):
        yield ABSENT
    if value is not None and any(isinstance(each, t.NullType) for each in t.alternatives(slot.type)):
        yield None
    # A fresh value is made anew anyway, and a secret as plain as `0` would mask half of the report.
    if type.fresh or type.secret:
        return
    if isinstance(type, t.ListType):
        yield from _shorter(value)
    elif isinstance(type, t.StringType) and not (type.format or type.pattern or _LIKE_A_HOST.search(value)):
        yield "0" * min(type.min or 0, len(value))
        yield from _shorter(value)
    elif isinstance(type, t.IntType | t.DecimalType):
        yield (nought := line_of(type).clamped(0))
        yield int(value)
        step = max(line_of(type).step, 1)
        steps = int(abs(value - nought) / step)
        while steps:
            yield moved(value, times(step, -steps if value > nought else steps))
            steps //= 2


def _shorter(whole: Any) -> Iterator[Any]:
    """With a run of its items left out, the longest runs first."""
    size = len(whole)
    while size:
        yield from (whole[:start] + whole[start + size :] for start in range(0, len(whole), size))
        size //= 2
