"""Meets a block's goals with the solver."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from purecore.analysis.goals import Attempt, Goal, Need, Survey, Trial, outcome_of
from purecore.analysis.goals.goal import Part
from purecore.analysis.goals.twins import size_of
from purecore.analysis.solving import Point, Search
from purecore.lowering.blocks.excerpts import OUT_OF_REACH, Excerpt, Narrower, Parts
from purecore.lowering.blocks.ledger import Inputs, Ledger
from purecore.model import expressions as e
from purecore.model.artifacts import RESULT, Artifact, ValidationSet
from purecore.model.coverage import Reason
from purecore.model.interpreter import Interpreter, Outcome
from purecore.model.operators import Fault
from purecore.model.shortcuts import SETBACKS, Shortcuts

# A question costs about as much as the logic is large, and there are about as many questions. This many nodes may be
# put to the solver for each `Need`, so that the edges of a huge block do not leave its rows with nothing.
MOST_WORK = 400_000
# Trying a case on a twin takes this many times less work than a question does.
_TRIALS_TO_A_QUESTION = 20
# A question that uses up its budget costs this many questions.
_COST_OF_UNDECIDED = 10
# How many questions may stay undecided: about one part of the logic, and for each `Need`. The first limit keeps a hard
# comparison from using up the tries of the easy ones beside it.
_MOST_UNDECIDED_AT_A_PART = 10
_MOST_UNDECIDED = 30
_MOST_REPEATS = 4


class _View:
    """The logic as the solver is shown it: all of it, or an excerpt."""

    def __init__(self, block: Artifact, survey: Survey) -> None:
        self.subject = outcome_of(block)
        self.size = size_of(self.subject, survey.artifacts)
        self.trials: dict[str, Trial] = {}


class SolvedGoals:
    def __init__(
        self, block: Artifact, survey: Survey, ledger: Ledger, near: Callable[[Goal], Inputs], narrower: Narrower | None
    ) -> None:
        self._block, self._survey, self._ledger, self._near, self._narrower = block, survey, ledger, near, narrower
        self._work_left = dict.fromkeys(Need, MOST_WORK * _TRIALS_TO_A_QUESTION)
        self._undecided: Counter[Need | Part] = Counter()
        self._views: dict[Parts, _View] = {}
        self._search = Search(block.parameters, survey.artifacts, narrow_first=True)

    @cached_property
    def _whole(self) -> _View:
        return _View(self._block, self._survey)

    def meet(self, goal: Goal, *, nearby: bool = False) -> Reason | None:
        """See that some case meets the goal, or say why none does."""
        reason = Reason.INFEASIBLE
        for attempt in goal.attempts:
            if self._work_left[goal.need] <= 0:
                return Reason.BOUND
            for case in self._ledger.stand_ins(goal, nearby=nearby):
                if self._work_left[goal.need] > 0 and self._is_met(goal, attempt, case.inputs, case.id):
                    self._ledger.credit(goal, case)
                    return None
            if not isinstance(found := self._solve(goal, attempt), Reason):
                inputs, outcome = found
                if not (self._ledger.repeats(inputs) and self._ledger.may_drop(goal, inputs)):
                    self._ledger.add([goal], attempt, inputs, outcome, is_best=reason is Reason.INFEASIBLE)
                return None
            if found is not Reason.INFEASIBLE:
                reason = found
        return reason

    def _excerpt(self, goal: Goal, attempt: Attempt, at: Inputs | None = None) -> Excerpt | None:
        return None if self._narrower is None else self._narrower.narrow(goal, attempt, at)

    def _view(self, excerpt: Excerpt | None) -> _View:
        if excerpt is None:
            return self._whole
        if excerpt.parts not in self._views:
            # No source can have such a name.
            block = excerpt.of(self._block, f"{self._block.name}\nexcerpt {len(self._views)}")
            self._survey.artifacts[block.name] = block
            self._views[excerpt.parts] = _View(block, self._survey)
        return self._views[excerpt.parts]

    def _is_met(self, goal: Goal, attempt: Attempt, inputs: Inputs, id: str | None = None) -> bool:
        """Inputs with an `id` are run once for all the goals that ask."""
        excerpt, artifacts = self._excerpt(goal, attempt, inputs), self._survey.artifacts
        if excerpt and excerpt.region and not all(map(Point(artifacts, inputs).holds, excerpt.region)):
            return False
        view = self._view(excerpt)
        if id is None or (trial := view.trials.get(id)) is None:
            trial = Trial(artifacts, view.subject, inputs)
            self._work_left[goal.need] -= view.size
            if id is not None:
                view.trials[id] = trial
        if not trial.may_meet(goal.target, attempt):
            return False
        self._work_left[goal.need] -= view.size
        return self._survey.meets(view.subject, goal, attempt, trial)

    def _solve(self, goal: Goal, attempt: Attempt) -> tuple[Inputs, Outcome] | Reason:
        if (excerpt := self._excerpt(goal, attempt)) is not None:
            if isinstance(found := self._solve_in(excerpt, goal, attempt), Reason):
                return found
            # What the excerpt leaves out may fault on these inputs.
            with suppress(*SETBACKS):
                outcome = self._quick_outcome(Interpreter(self._survey.artifacts), found)
                if self._is_met(goal, attempt, found):
                    return found, outcome
        if isinstance(found := self._solve_in(None, goal, attempt), Reason):
            return found
        try:
            return found, Interpreter(self._survey.artifacts).run(self._block, found)
        except Fault:
            # The solver sees that a rule has a value, but one of the type `Any` may be neither true nor false.
            return Reason.UNDECIDED

    @cached_property
    def _quick_outcome(self) -> Callable[[Interpreter, Inputs], Outcome]:
        """Each case is worked out on the whole block, and a large block has many."""
        block, shortcuts = self._block, Shortcuts(self._survey.artifacts)
        if isinstance(block, ValidationSet):
            failed_rules = shortcuts.failed_rules(block)
            return lambda run, inputs: Outcome(block, {RESULT: not (failed := failed_rules(run, inputs))}, failed)
        outputs = shortcuts.outputs(block)
        return lambda run, inputs: Outcome(block, outputs(run, inputs))

    def _solve_in(self, excerpt: Excerpt | None, goal: Goal, attempt: Attempt) -> Inputs | Reason:
        if excerpt is OUT_OF_REACH:
            return Reason.INFEASIBLE
        view = self._view(excerpt)
        conditions = [*(excerpt.region if excerpt else ()), *self._survey.conditions(view.subject, goal, attempt)]
        found = self._find(view, goal, conditions)
        return found if isinstance(found, Reason) else self._unlike_others(view, goal, conditions, found)

    def _find(self, view: _View, goal: Goal, conditions: list[e.Expression]) -> Inputs | Reason:
        if self._work_left[goal.need] <= 0:
            return Reason.BOUND
        if self._undecided[goal.need] >= _MOST_UNDECIDED or self._undecided[goal.target] >= _MOST_UNDECIDED_AT_A_PART:
            return Reason.UNDECIDED
        found = self._search.find(conditions, self._near(goal))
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
