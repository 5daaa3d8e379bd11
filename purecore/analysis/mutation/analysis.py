"""The goals of an expression or a block, and the conditions under which each is met."""

from __future__ import annotations

from collections.abc import Mapping

from purecore.analysis.mutation.collector import Collector
from purecore.analysis.mutation.goal import Attempt, Goal, Part
from purecore.analysis.mutation.margins import apart
from purecore.analysis.mutation.measures import Grid, Measures
from purecore.analysis.mutation.mutants import Mutants
from purecore.analysis.mutation.place import Place
from purecore.model import types as t
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e
from purecore.model.values import Number


def outcome_of(block: a.Artifact, key: str | None = None) -> e.Expression:
    """All that a test of a block observes, in terms of its parameters. A block that is `registered` has a `key`."""
    if isinstance(block, a.Validation):
        return block.condition
    if isinstance(block, a.ValidationSet):
        return e.ListOf(tuple(rule.condition for rule in block.rules))
    return e.ArtifactCall(key or block.name, {each.name: e.Name(each.name) for each in block.parameters})


class MutationAnalysis:
    """A subject is an expression whose value a test observes. Only `artifacts` has the called mutants."""

    def __init__(self, artifacts: Mapping[str, a.Artifact], margin: Number | None = None) -> None:
        """With a `margin`, numbers in a block's result that are no further apart count as the same."""
        self.margin = margin
        self.artifacts = dict(artifacts)
        self._mutants = Mutants(self.artifacts)
        self._made: dict[tuple[e.Expression, Part, Attempt], e.Expression] = {}
        self._has_value: dict[e.Expression, e.Expression] = {}

    def goals(
        self, subject: e.Expression, scope: str = "", grids: Mapping[str, Grid | None] | None = None
    ) -> list[Goal]:
        """`scope` ends the ids of the subject's own goals, but not of those within the blocks that it calls.

        `grids` are those of names whose types have none.
        """
        collector = Collector(self.artifacts)
        collector.expression(subject, Place(Measures(self.artifacts, grids), scope))
        return collector.finish()

    def block_goals(self, block: a.Artifact) -> list[Goal]:
        """Their subject is `outcome_of(block)`."""
        collector = Collector(self.artifacts)
        collector.block(block)
        return collector.finish()

    def conditions(self, subject: e.Expression, goal: Goal, attempt: Attempt) -> list[e.Expression]:
        """They read the names that the subject reads, and hold only where it has a value."""
        return self.conditions_at(subject, goal.target, attempt)

    def conditions_at(self, subject: e.Expression, target: Part, attempt: Attempt) -> list[e.Expression]:
        if subject not in self._has_value:
            self._has_value[subject] = e.Not(e.Fails(subject))
        mutant = self.mutant_at(subject, target, attempt)
        pairs = [(subject, mutant)]
        if isinstance(subject, e.ListOf) and isinstance(mutant, e.ListOf) and target is not subject:
            # Comparing the two lists whole would cost the square of their length, for items that are the same.
            pairs = [pair for pair in zip(subject.items, mutant.items, strict=True) if pair[0] is not pair[1]]
        met = (e.Or((e.Fails(new), self._apart(old, new))) if attempt.decides else e.Fails(new) for old, new in pairs)
        return [self._has_value[subject], e.any_of(met)]

    def mutant(self, subject: e.Expression, goal: Goal, attempt: Attempt) -> e.Expression:
        """Where the attempt is met, this has another value than the subject, or none."""
        return self.mutant_at(subject, goal.target, attempt)

    def _apart(self, old: e.Expression, new: e.Expression) -> e.Expression:
        type = self.artifacts[old.artifact].result_type if isinstance(old, e.ArtifactCall) else t.ANY
        return apart(old, new, type, self.margin)

    def mutant_at(self, subject: e.Expression, target: Part, attempt: Attempt) -> e.Expression:
        key = subject, target, attempt
        if key not in self._made:
            self._made[key] = self._mutants.of(*key)
        return self._made[key]
