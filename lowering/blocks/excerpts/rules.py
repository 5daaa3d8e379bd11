"""A test sees the verdict of each rule of a set, so no other rule bears on a goal."""

from __future__ import annotations

from purecore.analysis.goals import Attempt, Goal
from purecore.lowering.blocks.excerpts.excerpt import Excerpt
from purecore.lowering.blocks.ledger import Inputs
from purecore.model.artifacts import Rule


class RuleNarrower:
    def narrow(self, goal: Goal, attempt: Attempt, at: Inputs | None = None) -> Excerpt | None:
        return Excerpt((goal.site,)) if goal.callee is None and isinstance(goal.site, Rule) else None
