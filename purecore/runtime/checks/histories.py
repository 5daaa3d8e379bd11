"""Looks for an order of overlapping calls that explains all their answers: the search of Wing, Gong and Lowe."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from math import inf
from typing import Generic, NamedTuple, TypeAlias, TypeVar

State = TypeVar("State")

# An order so far, last call first, which shares its tail with other orders.
_Chain: TypeAlias = "tuple[int, _Chain] | None"
# The calls that are left, the state's number, and the order that led there.
_Entry: TypeAlias = tuple[tuple[int, ...], int, _Chain]

MOST_STEPS = 200_000


class Span(NamedTuple):
    """When a call began, and by when it had taken effect. One that is `optional` may never have."""

    start: float
    end: float = inf
    optional: bool = False


class Order(NamedTuple, Generic[State]):
    """The calls in the order found, and the state after them. If some are `stuck`, this is as far as any order goes."""

    calls: tuple[int, ...]
    state: State
    stuck: tuple[int, ...] = ()


def linearize(
    spans: Sequence[Span],
    first: State,
    step: Callable[[State, int], State | None],
    key: Callable[[State], Hashable],
    most_steps: int = MOST_STEPS,
) -> Order[State] | None:
    """`step` gives the state after a call, or None if its answer is wrong there. None means that the budget ran out."""
    by_start = sorted(range(len(spans)), key=lambda call: spans[call].start)
    states, numbers = [first], {key(first): 0}
    moves: dict[tuple[int, int], int | None] = {}
    pending: list[_Entry] = [(tuple(by_start), 0, None)]
    seen: set[tuple[tuple[int, ...], int]] = set()
    furthest = pending[0]
    for _ in range(most_steps):
        if not pending:
            return Order(_unwound(furthest[2]), states[furthest[1]], tuple(_ready(spans, furthest[0])))
        left, number, order = entry = pending.pop()
        if all(spans[call].optional for call in left):
            return Order(_unwound(order), states[number])
        if len(left) < len(furthest[0]):
            furthest = entry
        options: list[tuple[float, _Entry]] = []
        for place, call in enumerate(_ready(spans, left)):
            if (number, call) not in moves:
                after = step(states[number], call)
                moves[number, call] = None if after is None else numbers.setdefault(key(after), len(states))
                states += [after] if after is not None and moves[number, call] == len(states) else []
            rest = left[:place] + left[place + 1 :]
            if (to := moves[number, call]) is not None:
                options.append((spans[call].end, (rest, to, (call, order))))
            if spans[call].optional and spans[call].end < inf:
                options.append((spans[call].end, (rest, number, order)))
        # The call that ended first is likeliest to have come first.
        for _, option in sorted(options, key=lambda each: -each[0]):
            if option[:2] not in seen:
                seen.add(option[:2])
                pending.append(option)
    return None


def _ready(spans: Sequence[Span], left: Sequence[int]) -> Sequence[int]:
    """Those of the calls, in order of their starts, that began before any of them ended."""
    deadline = inf
    for place, call in enumerate(left):
        if spans[call].start > deadline:
            return left[:place]
        deadline = min(deadline, spans[call].end)
    return left


def _unwound(order: _Chain) -> tuple[int, ...]:
    calls = []
    while order:
        call, order = order
        calls.append(call)
    return tuple(calls[::-1])
