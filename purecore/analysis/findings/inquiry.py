"""Questions about one block's inputs, and their answers in words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from purecore.analysis.goals import Attempt, Survey, outcome_of
from purecore.analysis.goals.goal import Part
from purecore.analysis.goals.twins import reachable_parts
from purecore.analysis.samples import typical_inputs
from purecore.analysis.seeding import Key
from purecore.analysis.solving import Point, Search
from purecore.model import expressions as e
from purecore.model.artifacts import Artifact
from purecore.model.coverage import Reason
from purecore.model.diagnostics import Code
from purecore.model.masking import masked_fields
from purecore.model.source import Span
from purecore.model.values import Value, value_text
from purecore.model.wording import name_text

_LONGEST_VALUE = 200
# Hard arithmetic tends to make every question about a block hard, and `check` must stay quick.
_MOST_UNDECIDED = 6


class BlockCode(Code):
    GAP = "W4101"
    FORBIDDEN_OVERLAP = "E4102"
    DEAD_ROW = "W4103"
    DEAD_BRANCH = "W4104"
    POSSIBLE_FAULT = "W4105"
    OUTPUT_MAY_NOT_FIT = "W4106"
    NEVER_PASSES = "W4107"


class Inquiry:
    """`near` is None if the block has no valid inputs."""

    def __init__(self, block: Artifact, span: Span, artifacts: Mapping[str, Artifact]) -> None:
        self.block, self.span, self.artifacts = block, span, artifacts
        self.subject = outcome_of(block)
        near = typical_inputs(block.parameters, Key(0, block.name))
        self.near = None if isinstance(near, Reason) else near
        self._undecided = 0

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self.artifacts)

    @cached_property
    def _search(self) -> Search:
        return Search(self.block.parameters, self._survey.artifacts)

    @cached_property
    def own_parts(self) -> dict[Part, None]:
        """The block's parts, in order, without those of the blocks that it calls."""
        callees: set[Part] = {each for each in self.artifacts.values() if each is not self.block}
        return dict.fromkeys(reachable_parts(self.block, self.artifacts, callees))

    def find(self, conditions: Sequence[e.Expression]) -> dict[str, Value] | Reason:
        if self._undecided >= _MOST_UNDECIDED:
            return Reason.UNDECIDED
        found = self._search.find(conditions, self.near or {})
        self._undecided += found is Reason.UNDECIDED
        return found

    def is_impossible(self, conditions: Sequence[e.Expression]) -> bool:
        if self._undecided >= _MOST_UNDECIDED:
            return False
        exists = self._search.exists(conditions)
        self._undecided += exists is None
        return exists is False

    def reaching(self, target: e.Expression, attempt: Attempt) -> list[e.Expression]:
        return self._survey.conditions_at(self.subject, target, attempt)

    def holds(self, condition: e.Expression, inputs: Mapping[str, Value]) -> bool:
        return Point(self.artifacts, inputs).holds(condition)

    def when(self, inputs: Mapping[str, Value], word: str = "when") -> str:
        """The end of a sentence that gives an example, with secrets masked. It is empty if there are no inputs."""
        shown = masked_fields(self.block.parameters, inputs)
        pairs = (f"{name_text(each.name)} = {_clipped(shown.get(each.name))}" for each in self.block.parameters)
        return f" {word} `{', '.join(pairs)}`" if self.block.parameters else ""


def _clipped(value: Value) -> str:
    text = value_text(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
