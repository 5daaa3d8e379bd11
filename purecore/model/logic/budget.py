"""A limit on what the long evaluations of one search may cost together. Each alone has `evaluator.MOST_STEPS`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

_T = TypeVar("_T")

# An evaluation's first steps are free, so that no ordinary logic ever meets the limit.
FREE_STEPS = 20_000
MOST_STEPS_OF_A_SEARCH = 2_000_000

_left: ContextVar[list[int] | None] = ContextVar("steps left to the search", default=None)


class Overworked(Exception):
    """The search gives up. This is no `EvaluationError`, which would say something about the logic."""


@contextmanager
def limited_effort() -> Iterator[None]:
    token = _left.set([MOST_STEPS_OF_A_SEARCH])
    try:
        yield
    finally:
        _left.reset(token)


def within_effort(search: Iterable[_T]) -> tuple[list[_T], bool]:
    """What a lazy search finds before it ends or gives up, and whether it ended."""
    found: list[_T] = []
    with limited_effort(), suppress(Overworked):
        found.extend(search)
        return found, True
    return found, False


def charge(steps: int) -> None:
    if (left := _left.get()) is not None:
        left[0] -= steps
        if left[0] < 0:
            raise Overworked
