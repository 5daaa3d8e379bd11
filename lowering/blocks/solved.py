"""Meets a block's goals with the solver."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cached_property

from purecore.analysis.goals import Attempt, Goal, Need, Survey, Trial, outcome_of
from purecore.analysis.goals.goal import Part
from purecore.analysis.goals.twins import size_of
from purecore.analysis.solving import Point, Search
from purecore.lowering.blocks.ledger import Inputs, Ledger
from purecore.lowering.blocks.narrowed import Narrower
from purecore.model import expressions as e
from purecore.model.artifacts import Artifact
from purecore.model.cases import Case
from purecore.model.coverage import Reason
from purecore.model.interpreter import Interpreter
from purecore.model.operators import Fault

# A question costs about as much as the logic is large, and there are about as many questions. This many nodes may be
# put to the solver for each `Need`, so that the edges of a huge block do not leave its rows with nothing.
MOST_WORK = 400_000
# Trying a case on a twin takes this many times less work than a question does.
_TRIALS_TO_A_QUESTION = 20
# Setting up the solver anew, in nodes; and a question that uses up its budget, in questions.
_COST_OF_A_VIEW = 400
_COST_OF_UNDECIDED = 10
# How many questions may stay undecided: about one part of the logic, and for each `Need`. The first limit keeps a hard
# comparison from using up the tries of the easy ones beside it.
_MOST_UNDECIDED_AT_A_PART = 10
_MOST_UNDECIDED = 30
_MOST_REPEATS = 4


class _View:
    """The logic as the solver is shown it: all of it, or a table with only some of its rows."""

    def __init__(self, block: Artifact, survey: Survey) -> None:
        self.block, self.survey, self.subject = block, survey, outcome_of(block)
        self.size = size_of(self.subject, survey.artifacts)
        self.trials: dict[str, Trial] = {}

    @cached_property
    def search(self) -> Search:
        return Search(self.block.parameters, self.survey.artifacts, narrow_first=True)


class SolvedGoals:
    def __init__(
        self, block: Artifact, survey: Survey, ledger: Ledger, near: Callable[[Goal], Inputs], narrower: Narrower | None
    ) -> None:
        self._block, self._survey, self._ledger, self._near, self._narrower = block, survey, ledger, near, narrower
        self._work_left = dict.fromkeys(Need, MOST_WORK * _TRIALS_TO_A_QUESTION)
        self._undecided: Counter[Need | Part] = Counter()
        self._narrowed: _View | None = None

    @cached_property
    def _whole(self) -> _View:
        return _View(self._block, self._survey)

    def meet(self, goal: Goal, *, nearby: bool = False) -> Reason | None:
        """See that some case meets the goal, or say why none does."""
        reason = Reason.INFEASIBLE
        for attempt in goal.attempts:
            if self._work_left[goal.need] <= 0:
                return Reason.BOUND
            view, region = self._view(goal, attempt)
            for case in self._ledger.stand_ins(goal, nearby=nearby):
                if self._work_left[goal.need] > 0 and self._is_met(view, region, goal, attempt, case):
                    self._ledger.credit(goal, case)
                    return None
            conditions = [*region, *view.survey.conditions(view.subject, goal, attempt)]
            if not isinstance(found := self._find(view, goal, conditions), Reason):
                inputs = self._unlike_others(view, goal, conditions, found)
                return self._add(goal, attempt, inputs, is_best=reason is Reason.INFEASIBLE)
            if found is not Reason.INFEASIBLE:
                reason = found
        return reason

    def _view(self, goal: Goal, attempt: Attempt) -> tuple[_View, list[e.Expression]]:
        """What to show the solver, and the conditions under which that is as good as the whole."""
        if self._narrower is None or (narrowed := self._narrower.narrow(goal, attempt)) is None:
            return self._whole, []
        table, region = narrowed
        if self._narrowed is None or getattr(self._narrowed.block, "rows", ()) != table.rows:
            self._narrowed = _View(table, Survey({**self._survey.artifacts, table.name: table}))
            self._work_left[goal.need] -= _COST_OF_A_VIEW * _TRIALS_TO_A_QUESTION
        return self._narrowed, region

    def _is_met(self, view: _View, region: list[e.Expression], goal: Goal, attempt: Attempt, case: Case) -> bool:
        if region and not all(map(Point(view.survey.artifacts, case.inputs).holds, region)):
            return False
        if case.id not in view.trials:
            view.trials[case.id] = Trial(view.survey.artifacts, view.subject, case.inputs)
            self._work_left[goal.need] -= view.size
        if not (trial := view.trials[case.id]).may_meet(goal.target, attempt):
            return False
        self._work_left[goal.need] -= view.size
        return view.survey.meets(view.subject, goal, attempt, trial)

    def _find(self, view: _View, goal: Goal, conditions: list[e.Expression]) -> Inputs | Reason:
        if self._work_left[goal.need] <= 0:
            return Reason.BOUND
        if self._undecided[goal.need] >= _MOST_UNDECIDED or self._undecided[goal.target] >= _MOST_UNDECIDED_AT_A_PART:
            return Reason.UNDECIDED
        found = view.search.find(conditions, self._near(goal))
        questions = _COST_OF_UNDECIDED if found is Reason.UNDECIDED else 1
        self._work_left[goal.need] -= view.size * questions * _TRIALS_TO_A_QUESTION
        if found is Reason.UNDECIDED:
            self._undecided.update((goal.need, goal.target))
        return found

    def _unlike_others(self, view: _View, goal: Goal, conditions: list[e.Expression], inputs: Inputs) -> Inputs:
        """Inputs that another case has are used only if there are no others."""
        for _ in range(_MOST_REPEATS):
            if not self._ledger.repeats(inputs):
                break
            names = (each.name for each in self._block.parameters)
            conditions.append(e.any_of(e.Binary("!=", e.Name(name), e.Literal(inputs.get(name))) for name in names))
            if isinstance(other := self._find(view, goal, conditions), Reason):
                break
            inputs = other
        return inputs

    def _add(self, goal: Goal, attempt: Attempt, inputs: Inputs, *, is_best: bool) -> Reason | None:
        if self._ledger.repeats(inputs) and self._ledger.may_drop(goal, inputs):
            return None
        try:
            outcome = Interpreter(self._survey.artifacts).run(self._block, inputs)
        except Fault:
            # A cell of a row that the solver was not shown has no value here.
            return Reason.UNDECIDED
        self._ledger.add([goal], attempt, inputs, outcome, is_best=is_best)
        return None
