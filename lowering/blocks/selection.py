"""Chooses a block's cases, goal by goal."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache

from purecore.analysis.boxes import BoxSeeker, outline_of, space_of
from purecore.analysis.goals import Goal, Need, Survey
from purecore.analysis.samples import typical_inputs
from purecore.analysis.seeding import Key
from purecore.lowering.blocks.boxed import BoxedGoals, NeedsSolver
from purecore.lowering.blocks.excerpts import Narrower, RuleNarrower, TableNarrower, TreeNarrower
from purecore.lowering.blocks.ledger import Inputs, Ledger
from purecore.lowering.blocks.solved import SolvedGoals
from purecore.model.artifacts import Artifact, DecisionTable, DecisionTree, ValidationSet
from purecore.model.cases import Case, Generated
from purecore.model.coverage import Reason, Uncovered

# Each goal starts from one of this many typical inputs, so that the inputs which it leaves free vary between cases.
_STARTS = 16
# A block of up to this many rows, branches or rules is shown whole to the solver. That includes a plain table whose
# outputs are worked out, since the solver can compare them.
_MOST_SHOWN_WHOLE = 24
# Of the lesser goals that were given up, this many are listed one by one.
_MOST_NAMED = 100

_DETAILS = {
    Reason.INFEASIBLE: "There is no valid input on which the block has a result and {}.",
    Reason.BOUND: "A limit on size or work was reached before an input was found on which {}.",
    Reason.UNDECIDED: "The solver could not tell whether there is an input on which {}.",
}


def block_cases(
    block: Artifact, artifacts: Mapping[str, Artifact], seed: int, existing: Sequence[Case] = ()
) -> Generated:
    """The cases that the logic needs besides the `existing` ones."""
    key = Key(seed, block.name, "logic")
    if isinstance(typical_inputs(block.parameters, key), Reason):
        # The signature's cases already say why there are no inputs.
        return Generated()
    near = _starts(block, key)
    survey, ledger = Survey(artifacts), Ledger(existing, one_input=len(block.parameters) == 1)
    goals = sorted(survey.block_goals(block), key=lambda goal: goal.need)
    seeker = _box_seeker(block)
    narrower = _narrower(block, goals, seeker)
    solved, boxed = SolvedGoals(block, survey, ledger, near, narrower), None
    if seeker is not None:
        boxed = BoxedGoals(seeker, artifacts, ledger, near, existing)
        boxed.meet_corners(goals)

    def meet(goal: Goal) -> Reason | None:
        if boxed is not None:
            with suppress(NeedsSolver):
                return boxed.meet(goal)
        return solved.meet(goal, nearby=boxed is not None or narrower is not None)

    unmet = [(goal, reason) for goal in goals if (reason := meet(goal)) is not None]
    # Rows and leaves read best first, though they are chosen after the edges so as to keep clear of them.
    places = {goal.id for goal in goals if goal.need is Need.PLACE}
    return Generated(tuple(sorted(ledger.cases, key=lambda case: case.id not in places)), _worth_listing(unmet))


def _starts(block: Artifact, key: Key) -> Callable[[Goal], Inputs]:
    @cache
    def start(number: int) -> Inputs:
        inputs = typical_inputs(block.parameters, key.child(number))
        assert not isinstance(inputs, Reason)
        return inputs

    return lambda goal: start(key.child(goal.shared_id or goal.id).below(_STARTS))


def _box_seeker(block: Artifact) -> BoxSeeker | None:
    if not isinstance(block, DecisionTable) or (space := space_of(block)) is None:
        return None
    seeker = BoxSeeker(space)
    return seeker if seeker.is_exact or len(block.rows) > _MOST_SHOWN_WHOLE else None


def _narrower(block: Artifact, goals: Sequence[Goal], seeker: BoxSeeker | None) -> Narrower | None:
    match block:
        case DecisionTable() if len(block.rows) > _MOST_SHOWN_WHOLE:
            outline = seeker.space if seeker else outline_of(block)
            return None if outline is None else TableNarrower(block, outline)
        case DecisionTree() if len(block.every_branch()) > _MOST_SHOWN_WHOLE:
            return TreeNarrower(block, goals)
        case ValidationSet() if len(block.rules) > _MOST_SHOWN_WHOLE:
            return RuleNarrower()
    return None


def _worth_listing(unmet: Sequence[tuple[Goal, Reason]]) -> tuple[Uncovered, ...]:
    """What lies within a row or a leaf that is itself listed goes without saying. A long tail is only counted."""
    lost = {goal.site for goal, _ in unmet if goal.need is Need.PLACE and goal.listed}
    found: list[Uncovered] = []
    given_up = 0
    for goal, reason in unmet:
        is_notable = goal.listed or (reason is not Reason.INFEASIBLE and goal.need < Need.SHARED)
        if is_notable and (goal.need is Need.PLACE or goal.site not in lost):
            given_up += not goal.listed
            if goal.listed or given_up <= _MOST_NAMED:
                found.append(Uncovered(goal.id, reason, _DETAILS[reason].format(goal.name)))
    if given_up > _MOST_NAMED:
        detail = f"The search also ended without a case for {given_up - _MOST_NAMED:,} more edges and conditions."
        found.append(Uncovered("more", Reason.BOUND, detail))
    return tuple(found)
