"""Runs declared logic: the meaning of each block and flow, against which every expectation is made."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from purecore.model.logic import artifacts as a
from purecore.model.logic.evaluator import Evaluator, Names
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Outcome, Save
from purecore.model.logic.shortlist import Shortlist
from purecore.model.logic.tables import matching_rows, table_outputs
from purecore.model.logic.walks import Walk
from purecore.model.values import Value


class Interpreter(Evaluator):
    """An evaluator that can call artifacts, and notes what they do. Use one for each run.

    Inputs are typed and are taken to be valid. Arguments of inner calls are not checked against their bounds.
    """

    def __init__(self, artifacts: Mapping[str, a.Artifact]) -> None:
        self.artifacts = artifacts
        self.saves: list[Save] = []
        self.calls: dict[str, None] = {}
        self.reached: dict[tuple[str, str], None] = {}

    def run(self, artifact: a.Artifact, inputs: Names, steps: Iterable[WalkStep] = ()) -> Outcome:
        """A flow is sent the events among `steps`, and runs until it ends or waits."""
        if isinstance(artifact, Flow):
            walk = Walk(artifact, inputs, self)
            for step in steps:
                if step.event is None or (step.refused and not artifact.holds_data):
                    continue
                if not walk.send(step.event, step.arguments) and not step.refused:
                    raise EvaluationError("refused", f"`{step.event}` is not allowed in the state `{walk.state}`")
            return walk.outcome()
        if isinstance(artifact, a.ValidationSet):
            failed = self._failed_rules(artifact, inputs)
            return self.outcome(artifact, {a.RESULT: not failed}, failed)
        return self.outcome(artifact, self._outputs(artifact, dict(inputs)))

    def outcome(
        self, artifact: a.Artifact, outputs: Names, failed_rules: tuple[str, ...] = (), walk: Walk | None = None
    ) -> Outcome:
        state, steps = (walk.state, tuple(walk.steps)) if walk else (None, ())
        saves, calls, reached = tuple(self.saves), tuple(self.calls), tuple(self.reached)
        return Outcome(artifact, outputs, failed_rules, state, steps, saves, calls, reached)

    def call_artifact(self, name: str, arguments: dict[str, Value]) -> Value:
        self.spend(1)
        artifact = self.artifacts[name]
        self.calls[artifact.name] = None
        if isinstance(artifact, a.Validation):
            return self.holds(artifact.condition, arguments)
        outputs = self._outputs(artifact, arguments)
        return outputs if artifact.named_outputs else outputs.get(a.RESULT)

    def assign(self, formula: a.Formula, names: dict[str, Value]) -> None:
        for assignment in formula.assignments:
            names[assignment.name] = self.evaluate(assignment.value, names)

    def places(self, shortlist: Shortlist, names: Names) -> Iterable[int]:
        """The rows or branches that are worth reading."""
        return shortlist.places(names)

    def _outputs(self, artifact: a.Artifact, names: dict[str, Value]) -> dict[str, Value]:
        # Every call comes here, and `match` is slower.
        if isinstance(artifact, a.DecisionTable):
            rows = matching_rows(artifact, self.places(artifact.shortlist, names), names, self)
            for row in rows:
                self.reached[artifact.name, row.label] = None
            return table_outputs(artifact, rows, names, self)
        if isinstance(artifact, a.DecisionTree):
            return self._leaf_outputs(artifact, names)
        if isinstance(artifact, a.Formula):
            self.assign(artifact, names)
            return {output.name: names[output.name] for output in artifact.outputs}
        if isinstance(artifact, a.Validation):
            return {a.RESULT: self.holds(artifact.condition, names)}
        if isinstance(artifact, a.ValidationSet):
            return {a.RESULT: not self._failed_rules(artifact, names)}
        if isinstance(artifact, Flow):
            return Walk(artifact, names, self).outputs
        # An action has no declared logic.
        return {}

    def _failed_rules(self, block: a.ValidationSet, inputs: Names) -> tuple[str, ...]:
        rules = map(block.rules.__getitem__, self.places(block.shortlist, inputs))
        return tuple(rule.name for rule in rules if not self.holds(rule.condition, inputs))

    def _leaf_outputs(self, tree: a.DecisionTree, inputs: Names) -> dict[str, Value]:
        fork: a.DecisionTree | a.Branch = tree
        while (place := self.first_holding(fork, inputs)) is not None:
            fork = fork.branches[place]
            if not fork.branches:
                self.reached[tree.name, fork.label] = None
                return self.evaluate_each(fork.outputs, inputs)
        return dict.fromkeys(output.name for output in tree.outputs)

    def first_holding(self, fork: a.DecisionTree | a.Branch, names: Names) -> int | None:
        for place in self.places(fork.shortlist, names):
            if (condition := fork.branches[place].condition) is None or self.holds(condition, names):
                return place
        return None
