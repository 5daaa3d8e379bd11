"""Finds inputs for the goals of one block, by whichever method suits the block and the goal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from purecore.analysis.mutation import Goal
from purecore.analysis.mutation.analysis import MutationAnalysis
from purecore.analysis.mutation.mutants import choices_of
from purecore.analysis.solver.boxes.axes import NotPlain
from purecore.analysis.solver.boxes.goals import BoxedGoals
from purecore.analysis.solver.boxes.seeking import BoxSeeker
from purecore.analysis.solver.boxes.space import outline_of, space_of
from purecore.analysis.solver.chosen import Chosen, Inputs, Known
from purecore.analysis.solver.general_goals import SolvedGoals
from purecore.analysis.solver.slicing import RuleSlicer, Slicer, TableSlicer, TreeSlicer
from purecore.model.logic.artifacts import Artifact, DecisionTable, DecisionTree, ValidationSet
from purecore.model.plan.coverage import Reason

# A block of up to this many rows, branches or rules is shown whole to the solver. That includes a plain table whose
# outputs are worked out, since the solver can compare them.
_MOST_SHOWN_WHOLE = 24


class GoalSolver:
    """`near` gives the inputs from which the search for a goal starts. `existing` are the block's other valid cases."""

    def __init__(
        self,
        block: Artifact,
        analysis: MutationAnalysis,
        goals: Sequence[Goal],
        near: Callable[[Goal], Inputs],
        existing: Sequence[Known],
        chosen: Chosen,
    ) -> None:
        seeker = _box_seeker(block)
        self._is_local = seeker is not None or _is_large(block)
        self._general = SolvedGoals(block, analysis, chosen, near, cache(lambda: _slicer(block, goals, seeker)), seeker)
        # Boxes know whether two outputs differ, but not by how much.
        self._boxes = (
            None
            if seeker is None or analysis.margin
            else BoxedGoals(seeker, analysis.artifacts, chosen, near, existing)
        )
        if self._boxes is not None:
            self._boxes.meet_corners(goals)

    def find(self, goal: Goal) -> Reason | None:
        """See that some chosen case meets the goal, or say why none does."""
        if self._boxes is not None:
            with suppress(NotPlain):
                return self._boxes.meet(goal)
        return self._general.meet(goal, nearby=self._is_local)


def _box_seeker(block: Artifact) -> BoxSeeker | None:
    if not isinstance(block, DecisionTable) or block.requires or (space := space_of(block)) is None:
        return None
    seeker = BoxSeeker(space)
    return seeker if seeker.is_exact or len(block.rows) > _MOST_SHOWN_WHOLE else None


def _is_large(block: Artifact) -> bool:
    if isinstance(block, DecisionTree):
        return len(block.every_branch()) > _MOST_SHOWN_WHOLE
    return len(block.rules if isinstance(block, ValidationSet) else choices_of(block)) > _MOST_SHOWN_WHOLE


def _slicer(block: Artifact, goals: Sequence[Goal], seeker: BoxSeeker | None) -> Slicer | None:
    match block if _is_large(block) else None:
        case DecisionTable() as block:
            outline = seeker.space if seeker else outline_of(block)
            return None if outline is None else TableSlicer(block, outline)
        case DecisionTree() as block:
            return TreeSlicer(block, goals)
        case ValidationSet():
            return RuleSlicer()
    return None
