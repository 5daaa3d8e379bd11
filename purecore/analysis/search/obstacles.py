"""What keeps a run from its goal, down to the single tests that would have to turn."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from purecore.model.logic import expressions as e
from purecore.model.logic.evaluator import Evaluator, Names


class Scope(NamedTuple):
    """What some names stand for: the `lets` among them, and the inputs that each depends on, where that is known."""

    lets: Mapping[str, e.Expression] = MappingProxyType({})
    sources: Mapping[str, frozenset[str]] = MappingProxyType({})


class Obstacle(NamedTuple):
    """The first condition that fails, if one is to blame. A greater `rank` is nearer to the goal."""

    rank: tuple[int, ...]
    condition: e.Expression | None = None
    names: Names = MappingProxyType({})
    scope: Scope = Scope()


class Blocker(NamedTuple):
    """A test that would help if it had the `wanted` value. `progress` counts the tests that hold before it."""

    test: e.Expression
    wanted: bool
    progress: int


def blockers(obstacle: Obstacle, evaluator: Evaluator) -> list[Blocker]:
    """The most promising first. Raises `EvaluationError` if the condition has no value."""
    names, lets = obstacle.names, obstacle.scope.lets

    def within(node: e.Expression, wanted: bool, progress: int) -> Iterator[Blocker]:
        if isinstance(node, e.Not):
            yield from within(node.operand, not wanted, progress)
        elif isinstance(node, e.Name) and node.name in lets:
            yield from within(lets[node.name], wanted, progress)
        elif isinstance(node, e.And | e.Or) and isinstance(node, e.And) is wanted:
            failing = (at for at, each in enumerate(node.operands) if evaluator.holds(each, names) is not wanted)
            at = next(failing, 0)
            yield from within(node.operands[at], wanted, progress + at)
        elif isinstance(node, e.And | e.Or):
            for operand in node.operands:
                yield from within(operand, wanted, progress)
        elif isinstance(node, e.Binary) and node.operator == "in" and wanted and isinstance(node.right, e.ListOf):
            yield from (Blocker(e.Binary("==", node.left, item), True, progress) for item in node.right.items[:4])
        else:
            yield Blocker(node, wanted, progress)

    found = within(obstacle.condition, True, 0) if obstacle.condition else ()
    return sorted(found, key=lambda each: -each.progress)
