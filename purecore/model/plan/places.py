"""Where in the source a result belongs. A bundle holds no lines, so only a plan that was just compiled can tell."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from purecore.model.plan.plan import Test

# A scenario's run or expectation, by its index.
Anchor: TypeAlias = tuple[Literal["run", "expect"], int]


class Place(NamedTuple):
    file: str
    line: int


def place_of(test: Test, anchor: Anchor | None) -> Place | None:
    if (scenario := test.scenario) is None:
        return None
    span = scenario.span
    if anchor is not None:
        span = (scenario.runs if anchor[0] == "run" else scenario.expectations)[anchor[1]].span
    return span and Place(span.source.path, span.source.position(span.start).line)
