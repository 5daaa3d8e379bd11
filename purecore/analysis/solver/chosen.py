"""What the solver needs of the cases that have been chosen for a block."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from purecore.analysis.mutation import Attempt, Goal
from purecore.model.logic.outcomes import Outcome
from purecore.model.values import Value

Inputs: TypeAlias = Mapping[str, Value]


class Known(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def inputs(self) -> Inputs: ...


class Chosen(Protocol):
    """The solver looks among these cases before it searches, and adds what it finds."""

    def stand_ins(self, goal: Goal, *, nearby: bool = False) -> Iterable[Known]: ...
    def latest(self, goal: Goal, count: int) -> Iterable[Known]: ...
    def credit(self, goal: Goal, case: Any) -> None: ...
    def repeats(self, inputs: Inputs) -> bool: ...
    def is_needless(self, goal: Goal, inputs: Inputs) -> bool: ...
    def add(
        self, goals: Sequence[Goal], attempt: Attempt, inputs: Inputs, outcome: Outcome, *, is_best: bool = True
    ) -> Known: ...
