"""Chooses a block's cases, goal by goal."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from purecore.analysis.domains import typical_inputs
from purecore.analysis.mutation import Goal, Need
from purecore.analysis.mutation.analysis import MutationAnalysis
from purecore.analysis.mutation.margins import margins
from purecore.analysis.seeding import Key
from purecore.analysis.solver.chosen import Inputs
from purecore.analysis.solver.goals import GoalSolver
from purecore.lowering.blocks.chosen import BlockCases
from purecore.lowering.blocks.spread import USUAL_COUNT, spread_cases
from purecore.lowering.case_set import CaseSet
from purecore.model import types as t
from purecore.model.logic.artifacts import Artifact
from purecore.model.plan.coverage import Reason

# Each goal starts from one of this many typical inputs, so that the inputs which it leaves free vary between cases.
_STARTS = 16
# Of the lesser goals that were given up, this many are listed one by one.
_MOST_NAMED = 100

_DETAILS = {
    Reason.INFEASIBLE: "There is no valid input on which the block has a result and {}.",
    Reason.BOUND: "A limit on size or work was reached before an input was found on which {}.",
    Reason.UNDECIDED: "The solver could not tell whether there is an input on which {}.",
}


def add_block_cases(
    block: Artifact, artifacts: Mapping[str, Artifact], seed: int, options: Mapping[str, Any], cases: CaseSet
) -> None:
    """Add those that the logic needs besides the ones that are there. `options` are those of the test line."""
    key = Key(seed, block.name, "logic")
    if isinstance(typical_inputs(block.parameters, key), Reason):
        # The signature's cases already say why there are no inputs.
        return
    analysis, chosen = MutationAnalysis(artifacts), BlockCases(cases, one_input=len(block.parameters) == 1)
    goals = sorted(analysis.block_goals(block), key=lambda goal: goal.need)
    solver = GoalSolver(block, analysis, goals, _starts(block, key), chosen.existing, chosen)
    unmet = [(goal, reason) for goal in goals if (reason := solver.find(goal)) is not None]
    hidden = list(_as_mutants(goals, {goal.id for goal, _ in unmet})) if _gives_numbers(block) else []
    for margin in margins(options["tolerance"]):
        solver = GoalSolver(
            block, MutationAnalysis(artifacts, margin), hidden, _starts(block, key), chosen.existing, chosen
        )
        hidden = [goal for goal in hidden if solver.find(goal) is not None]
    # Rows and leaves read best first, though they are chosen after the edges so as to keep clear of them.
    places = {goal.id for goal in goals if goal.need is Need.PLACE}
    cases.add(sorted(chosen.entries, key=lambda entry: entry.draft.id not in places))
    count = USUAL_COUNT if options["spread"] is None else options["spread"]
    cases.add(spread_cases(block, artifacts, key.child("spread"), count, chosen, cases))
    _list_unmet(unmet, cases)


def _gives_numbers(block: Artifact) -> bool:
    return any(isinstance(each, t.IntType | t.DecimalType) for each in t.walk(block.result_type))


def _as_mutants(goals: Iterable[Goal], unmet: Container[str]) -> Iterator[Goal]:
    """The case for each of these goals may be so near to the mistake's result that a tolerance hides it."""
    for goal in goals:
        if goal.id not in unmet and (attempts := tuple(each for each in goal.attempts if each.decides)):
            name = f"{goal.name}, by more than the tolerance"
            yield goal._replace(id=f"apart.{goal.id}", name=name, need=Need.MUTATION, attempts=attempts, shared_id=None)


def _starts(block: Artifact, key: Key) -> Callable[[Goal], Inputs]:
    @cache
    def start(number: int) -> Inputs:
        inputs = typical_inputs(block.parameters, key.child(number))
        assert not isinstance(inputs, Reason)
        return inputs

    return lambda goal: start(key.child(goal.shared_id or goal.id).below(_STARTS))


def _list_unmet(unmet: Sequence[tuple[Goal, Reason]], cases: CaseSet) -> None:
    """What lies within a row or a leaf that is itself listed goes without saying. A long tail is only counted."""
    lost = {goal.site for goal, _ in unmet if goal.need is Need.PLACE and goal.listed}
    given_up = 0
    for goal, reason in unmet:
        is_notable = goal.listed or (reason is not Reason.INFEASIBLE and goal.need < Need.SHARED)
        if is_notable and (goal.need is Need.PLACE or goal.site not in lost):
            given_up += not goal.listed
            if goal.listed or given_up <= _MOST_NAMED:
                cases.omit(goal.id, reason, _DETAILS[reason].format(goal.name))
    if given_up > _MOST_NAMED:
        detail = f"The search also ended without a case for {given_up - _MOST_NAMED:,} more edges and conditions."
        cases.omit("more", Reason.BOUND, detail)
