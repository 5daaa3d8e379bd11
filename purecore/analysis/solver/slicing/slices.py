"""Some parts of a block, and where they do the same as the whole."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import attrs

from purecore.analysis.mutation import Attempt, Goal
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e

Parts: TypeAlias = tuple[a.Row | a.Branch | a.Rule, ...]

_HOLDERS: dict[type, str] = {a.DecisionTable: "rows", a.DecisionTree: "branches", a.ValidationSet: "rules"}


class Slice(NamedTuple):
    """The whole block meets the goal where all of the `region` holds and a block of these `parts` meets it."""

    parts: Parts
    region: Sequence[e.Expression] = ()

    def of(self, block: a.Artifact) -> a.Artifact:
        changes: dict[str, Any] = {_HOLDERS[type(block)]: self.parts}
        return attrs.evolve(block, **changes)


OUT_OF_REACH = Slice((), (e.FALSE,))


class Slicer(Protocol):
    def narrow(self, goal: Goal, attempt: Attempt) -> Slice | None:
        """None if the goal needs the whole block."""
