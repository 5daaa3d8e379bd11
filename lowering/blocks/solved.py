"""Meets a block's goals with the solver."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cached_property

from purecore.analysis.goals import Attempt, Goal, Need, Survey, Trial, outcome_of
from purecore.analysis.goals.goal import Part
from purecore.analysis.goals.twins import size_of
from purecore.analysis.solving import Search
from purecore.lowering.blocks.ledger import Inputs, Ledger
from purecore.model import expressions as e
from purecore.model.artifacts import Artifact
from purecore.model.cases import Case
from purecore.model.coverage import Reason
from purecore.model.interpreter import Interpreter

# A question costs about as much as the logic is large, and there are about as many questions. This many nodes may be
# put to the solver for each `Need`, so that the edges of a huge block do not leave its rows with nothing.
MOST_WORK = 400_000
# Trying a case on a twin takes this many times less work than a question does.
_TRIALS_TO_A_QUESTION = 20
# How many questions may stay undecided: about one part of the logic, and for each `Need`. The first limit keeps a hard
# comparison from using up the tries of the easy ones beside it.
_MOST_UNDECIDED_AT_A_PART = 10
_MOST_UNDECIDED = 30
_MOST_REPEATS = 4


class SolvedGoals:
    def __init__(self, block: Artifact, survey: Survey, ledger: Ledger, near: Callable[[Goal], Inputs]) -> None:
        self._block, self._survey, self._ledger, self._near = block, survey, ledger, near
        self._subject = outcome_of(block)
        self._work_left = dict.fromkeys(Need, MOST_WORK * _TRIALS_TO_A_QUESTION)
        self._undecided: Counter[Need | Part] = Counter()
        self._trials: dict[str, Trial] = {}

    @cached_property
    def _search(self) -> Search:
        return Search(self._block.parameters, self._survey.artifacts, narrow_first=True)

    @cached_property
    def _size(self) -> int:
        return size_of(self._subject, self._survey.artifacts)

    def meet(self, goal: Goal, *, nearby: bool = False) -> Reason | None:
        """See that some case meets the goal, or say why none does."""
        reason = Reason.INFEASIBLE
        for attempt in goal.attempts:
            for case in self._ledger.stand_ins(goal, nearby=nearby):
                if self._work_left[goal.need] > 0 and self._is_met(goal, attempt, case):
                    self._ledger.credit(goal, case)
                    return None
            found = self._find(goal, self._survey.conditions(self._subject, goal, attempt))
            if not isinstance(found, Reason):
                self._add(goal, attempt, found, is_best=reason is Reason.INFEASIBLE)
                return None
            if found is not Reason.INFEASIBLE:
                reason = found
            if self._work_left[goal.need] <= 0:
                return Reason.BOUND
        return reason

    def _is_met(self, goal: Goal, attempt: Attempt, case: Case) -> bool:
        if case.id not in self._trials:
            self._trials[case.id] = Trial(self._survey.artifacts, self._subject, case.inputs)
            self._work_left[goal.need] -= self._size
        if not (trial := self._trials[case.id]).may_meet(goal.target, attempt):
            return False
        self._work_left[goal.need] -= self._size
        return self._survey.meets(self._subject, goal, attempt, trial)

    def _find(self, goal: Goal, conditions: list[e.Expression]) -> Inputs | Reason:
        if self._work_left[goal.need] <= 0:
            return Reason.BOUND
        if self._undecided[goal.need] >= _MOST_UNDECIDED or self._undecided[goal.target] >= _MOST_UNDECIDED_AT_A_PART:
            return Reason.UNDECIDED
        self._work_left[goal.need] -= self._size * _TRIALS_TO_A_QUESTION
        found = self._search.find(conditions, self._near(goal))
        if found is Reason.UNDECIDED:
            self._undecided.update((goal.need, goal.target))
        return found

    def _add(self, goal: Goal, attempt: Attempt, inputs: Inputs, *, is_best: bool) -> None:
        """Inputs that another case has are used only if there are no others."""
        conditions = self._survey.conditions(self._subject, goal, attempt)
        for _ in range(_MOST_REPEATS):
            if not self._ledger.repeats(inputs):
                break
            names = (each.name for each in self._block.parameters)
            conditions.append(e.any_of(e.Binary("!=", e.Name(name), e.Literal(inputs.get(name))) for name in names))
            if isinstance(other := self._find(goal, conditions), Reason):
                break
            inputs = other
        if not (self._ledger.repeats(inputs) and self._ledger.may_drop(goal, inputs)):
            outcome = Interpreter(self._survey.artifacts).run(self._block, inputs)
            self._ledger.add([goal], attempt, inputs, outcome, is_best=is_best)
