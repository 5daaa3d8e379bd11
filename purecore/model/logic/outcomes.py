"""What a run of an artifact does, and what is expected of one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import attrs

from purecore.model.logic import artifacts as a
from purecore.model.logic.expressions import Expression
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.values import Value

# The code of a flow's refusal of an event. The rejection's parameter is then the event.
REFUSED = "refused"
# In a written case, this name is the status of the HTTP response.
STATUS = "status"


@attrs.frozen
class Rejection:
    parameter: str
    code: str


@attrs.frozen
class Save:
    entity: str
    fields: Mapping[str, Value]


def saves_value(saves: Iterable[Save]) -> Value:
    """The saves as one value, so that they compare as values do."""
    return [[save.entity, dict(save.fields)] for save in saves]


@attrs.frozen
class Expectation:
    """Whatever is None is not checked. Without `rejected`, the call must be accepted.

    `outputs` may name only some of the outputs. `conditions` are a written case's other `expect` lines.
    """

    rejected: Rejection | None = None
    bool_result: bool | None = None
    failed_rules: tuple[str, ...] | None = None
    outputs: Mapping[str, Value] | None = None
    terminal: str | None = None
    saves: tuple[Save, ...] | None = None
    called_artifacts: tuple[str, ...] | None = None
    conditions: tuple[Expression, ...] = ()


class Outcome(NamedTuple):
    """All that one run of an artifact did.

    `calls` names each artifact that was called, at any depth, once, in order. `reached` pairs an artifact's name
    with the label of each row that matched, the leaf that was taken, and the id of each transition.
    """

    artifact: a.Artifact
    outputs: Mapping[str, Value]
    failed_rules: tuple[str, ...] = ()
    state: str | None = None
    steps: tuple[WalkStep, ...] = ()
    saves: tuple[Save, ...] = ()
    calls: tuple[str, ...] = ()
    reached: tuple[tuple[str, str], ...] = ()

    @property
    def result(self) -> Value:
        return result_of(self.artifact, self.outputs)

    def names(self) -> dict[str, Value]:
        """What a claim sees besides the inputs, which hide any of these but `result`."""
        return {a.RESULT: self.result, "failed_rules": list(self.failed_rules), "terminal": self.state}

    def expectation(self) -> Expectation:
        """What a correct implementation does on the same inputs."""
        match self.artifact:
            case a.Action():
                return Expectation()
            case a.Validation():
                return Expectation(bool_result=bool(self.result))
            case a.ValidationSet():
                return Expectation(bool_result=bool(self.result), failed_rules=self.failed_rules)
            case Flow():
                ended = self.state if self.state in self.artifact.terminal_set else None
                return Expectation(terminal=ended, outputs=self.outputs, saves=self.saves, called_artifacts=self.calls)
        return Expectation(outputs=self.outputs)


def result_of(artifact: a.Artifact, outputs: Mapping[str, Value]) -> Value:
    return dict(outputs) if artifact.named_outputs else outputs.get(a.RESULT)
