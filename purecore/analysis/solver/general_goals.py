"""Meets a block's goals with the solver."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from purecore.analysis.mutation import Attempt, Goal, Need, outcome_of
from purecore.analysis.mutation.analysis import MutationAnalysis
from purecore.analysis.mutation.goal import Part
from purecore.analysis.mutation.mutants import registered, size_of
from purecore.analysis.mutation.traces import Trace
from purecore.analysis.solver import Point, Solver
from purecore.analysis.solver.budget import GOAL_WORK, RUNS_TO_A_QUESTION, Budget
from purecore.analysis.solver.chosen import Chosen, Inputs
from purecore.analysis.solver.slicing import OUT_OF_REACH, Parts, Slice, Slicer
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Outcome
from purecore.model.plan.coverage import Reason

# This keeps a hard comparison from using up the tries of the easy ones beside it.
_MOST_UNDECIDED_AT_A_PART = 10
_MOST_REPEATS = 4


class _View:
    """The logic as the solver is shown it: all of it, or a block slice."""

    def __init__(self, block: Artifact, analysis: MutationAnalysis, key: str | None = None) -> None:
        self.subject = outcome_of(block, key)
        self.size = size_of(self.subject, analysis.artifacts)
        self.trials: dict[str, Trace] = {}


class SolvedGoals:
    def __init__(
        self,
        block: Artifact,
        analysis: MutationAnalysis,
        chosen: Chosen,
        near: Callable[[Goal], Inputs],
        slicer: Slicer | None,
    ) -> None:
        self._block, self._analysis, self._chosen, self._near, self._slicer = block, analysis, chosen, near, slicer
        # Each need has a budget, so that the edges of a huge block do not leave its rows with nothing.
        self._budgets = {need: Budget(GOAL_WORK * RUNS_TO_A_QUESTION, undecided=30) for need in Need}
        self._undecided: Counter[Part] = Counter()
        self._views: dict[Parts, _View] = {}
        self._solver = Solver(block.parameters, analysis.artifacts, narrow_first=True)

    @cached_property
    def _whole(self) -> _View:
        return _View(self._block, self._analysis)

    def meet(self, goal: Goal, *, nearby: bool = False) -> Reason | None:
        """See that some case meets the goal, or say why none does."""
        reason = Reason.INFEASIBLE
        for attempt in goal.attempts:
            if self._budgets[goal.need].work <= 0:
                return Reason.BOUND
            for case in self._chosen.stand_ins(goal, nearby=nearby):
                if self._budgets[goal.need].work > 0 and self._is_met(goal, attempt, case.inputs, case.id):
                    self._chosen.credit(goal, case)
                    return None
            if not isinstance(found := self._solve(goal, attempt), Reason):
                inputs, outcome = found
                if not self._chosen.is_needless(goal, inputs):
                    self._chosen.add([goal], attempt, inputs, outcome, is_best=reason is Reason.INFEASIBLE)
                return None
            if found is not Reason.INFEASIBLE:
                reason = found
        return reason

    def _block_slice(self, goal: Goal, attempt: Attempt, at: Inputs | None = None) -> Slice | None:
        return None if self._slicer is None else self._slicer.narrow(goal, attempt, at)

    def _view(self, block_slice: Slice | None) -> _View:
        if block_slice is None:
            return self._whole
        if block_slice.parts not in self._views:
            block = block_slice.of(self._block)
            self._views[block_slice.parts] = _View(block, self._analysis, registered(block, self._analysis.artifacts))
        return self._views[block_slice.parts]

    def _is_met(self, goal: Goal, attempt: Attempt, inputs: Inputs, id: str | None = None) -> bool:
        """Inputs with an `id` are run once for all the goals that ask."""
        block_slice, artifacts = self._block_slice(goal, attempt, inputs), self._analysis.artifacts
        if block_slice and block_slice.region and not all(map(Point(artifacts, inputs).satisfies, block_slice.region)):
            return False
        view = self._view(block_slice)
        if id is None or (trace := view.trials.get(id)) is None:
            trace = Trace(artifacts, view.subject, inputs)
            self._budgets[goal.need].work -= view.size
            if id is not None:
                view.trials[id] = trace
        if not trace.may_meet(goal.target, attempt):
            return False
        self._budgets[goal.need].work -= view.size
        return self._analysis.meets(view.subject, goal, attempt, trace)

    def _solve(self, goal: Goal, attempt: Attempt) -> tuple[Inputs, Outcome] | Reason:
        if (block_slice := self._block_slice(goal, attempt)) is not None:
            if isinstance(found := self._solve_in(block_slice, goal, attempt), Reason):
                return found
            # What the block slice leaves out may fault on these inputs.
            with suppress(EvaluationError):
                outcome = Interpreter(self._analysis.artifacts).run(self._block, found)
                if self._is_met(goal, attempt, found):
                    return found, outcome
        if isinstance(found := self._solve_in(None, goal, attempt), Reason):
            return found
        try:
            return found, Interpreter(self._analysis.artifacts).run(self._block, found)
        except EvaluationError:
            # The solver sees that a rule has a value, but one of the type `Any` may be neither true nor false.
            return Reason.UNDECIDED

    def _solve_in(self, block_slice: Slice | None, goal: Goal, attempt: Attempt) -> Inputs | Reason:
        if block_slice is OUT_OF_REACH:
            return Reason.INFEASIBLE
        view = self._view(block_slice)
        conditions = [
            *(block_slice.region if block_slice else ()),
            *self._analysis.conditions(view.subject, goal, attempt),
        ]
        found = self._find(view, goal, conditions)
        return found if isinstance(found, Reason) else self._unlike_others(view, goal, conditions, found)

    def _find(self, view: _View, goal: Goal, conditions: list[e.Expression]) -> Inputs | Reason:
        self._solver.budget = budget = self._budgets[goal.need]
        if self._undecided[goal.target] >= _MOST_UNDECIDED_AT_A_PART:
            return budget.refusal or Reason.UNDECIDED
        found = self._solver.find(conditions, self._near(goal), size=view.size)
        self._undecided[goal.target] += found is Reason.UNDECIDED
        return found

    def _unlike_others(self, view: _View, goal: Goal, conditions: list[e.Expression], inputs: Inputs) -> Inputs:
        """Inputs that another case has are used only if there are no others."""
        for _ in range(_MOST_REPEATS):
            if not self._chosen.repeats(inputs):
                break
            names = (each.name for each in self._block.parameters)
            conditions.append(e.any_of(e.Binary("!=", e.Name(name), e.Literal(inputs.get(name))) for name in names))
            if isinstance(other := self._find(view, goal, conditions), Reason):
                break
            inputs = other
        return inputs
