"""Questions about one block's inputs, and their answers in words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from purecore.analysis.domains import typical_inputs
from purecore.analysis.mutation import Attempt, outcome_of
from purecore.analysis.mutation.analysis import MutationAnalysis
from purecore.analysis.mutation.goal import Part
from purecore.analysis.mutation.mutants import reachable_parts
from purecore.analysis.seeding import Key
from purecore.analysis.solver import Point, Solver
from purecore.analysis.solver.budget import Budget
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact, DecisionTable
from purecore.model.plan.coverage import Reason
from purecore.model.source.diagnostics import Code
from purecore.model.source.spans import Span
from purecore.model.types.masking import masked_fields
from purecore.model.types.printing import name_text
from purecore.model.values import Value, value_text

_LONGEST_VALUE = 200


class BlockCode(Code):
    GAP = "W4101"
    FORBIDDEN_OVERLAP = "E4102"
    DEAD_ROW = "W4103"
    DEAD_BRANCH = "W4104"
    POSSIBLE_FAULT = "W4105"
    OUTPUT_MAY_NOT_FIT = "W4106"
    NEVER_PASSES = "W4107"


class BlockQueries:
    """`near` is None if the block has no valid inputs."""

    def __init__(self, block: Artifact, span: Span, artifacts: Mapping[str, Artifact]) -> None:
        self.block, self.span, self.artifacts = block, span, artifacts
        self.subject = outcome_of(block)
        near = typical_inputs(block.parameters, Key(0, block.name))
        self.near = None if isinstance(near, Reason) else near

    @cached_property
    def _analysis(self) -> MutationAnalysis:
        return MutationAnalysis(self.artifacts)

    @cached_property
    def solver(self) -> Solver:
        table = self.block if isinstance(self.block, DecisionTable) else None
        # `check` must stay quick.
        return Solver(self.block.parameters, self._analysis.artifacts, Budget(undecided=6), table=table)

    @cached_property
    def own_parts(self) -> dict[Part, None]:
        """The block's parts, in order, without those of the blocks that it calls."""
        callees: set[Part] = {each for each in self.artifacts.values() if each is not self.block}
        return dict.fromkeys(reachable_parts(self.block, self.artifacts, callees))

    def find(self, conditions: Sequence[e.Expression]) -> dict[str, Value] | Reason:
        return self.solver.find(conditions, self.near or {})

    def is_impossible(self, conditions: Sequence[e.Expression]) -> bool:
        return self.solver.exists(conditions) is False

    def reaching(self, target: e.Expression, attempt: Attempt) -> list[e.Expression]:
        return self._analysis.conditions_at(self.subject, target, attempt)

    def holds(self, condition: e.Expression, inputs: Mapping[str, Value]) -> bool:
        return Point(self.artifacts, inputs).satisfies(condition)

    def when(self, inputs: Mapping[str, Value], word: str = "when") -> str:
        """The end of a sentence that gives an example, with secrets masked. It is empty if there are no inputs."""
        shown = masked_fields(self.block.parameters, inputs)
        pairs = (f"{name_text(each.name)} = {_clipped(shown.get(each.name))}" for each in self.block.parameters)
        return f" {word} `{', '.join(pairs)}`" if self.block.parameters else ""


def _clipped(value: Value) -> str:
    text = value_text(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
