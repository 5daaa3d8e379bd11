"""A test sees the verdict of each rule of a set, so no other rule bears on a goal."""

from __future__ import annotations

from purecore.analysis.mutation import Attempt, Goal
from purecore.analysis.solver.slicing.slices import Slice
from purecore.model.logic.artifacts import Rule


class RuleSlicer:
    def narrow(self, goal: Goal, attempt: Attempt) -> Slice | None:
        return Slice((goal.site,)) if goal.callee is None and isinstance(goal.site, Rule) else None
