"""Runs declared logic: the meaning of each block and flow, against which every expectation is made."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import attrs

from purecore.model import artifacts as a
from purecore.model.cases import Expectation, Save, Step
from purecore.model.evaluator import Evaluator, Names
from purecore.model.flows import CallEffect, Flow, SaveEffect, SetEffect, Transition
from purecore.model.operators import Fault
from purecore.model.tables import matching_rows, table_outputs
from purecore.model.validation import validate
from purecore.model.values import Value, value_text

STEPS_PER_TRANSITION = 10


@attrs.frozen
class Outcome:
    """All that one run of an artifact did.

    `calls` names each artifact that was called, at any depth, once, in order. `reached` pairs an artifact's name
    with the label of each row that matched, the leaf that was taken, and the id of each transition.
    """

    artifact: a.Artifact
    outputs: Mapping[str, Value]
    failed_rules: tuple[str, ...] = ()
    state: str | None = None
    steps: tuple[Step, ...] = ()
    saves: tuple[Save, ...] = ()
    calls: tuple[str, ...] = ()
    reached: tuple[tuple[str, str], ...] = ()

    @property
    def result(self) -> Value:
        return _result(self.artifact, self.outputs)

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


def _result(artifact: a.Artifact, outputs: Mapping[str, Value]) -> Value:
    return dict(outputs) if artifact.named_outputs else outputs.get(a.RESULT)


class Interpreter(Evaluator):
    """An evaluator that can call artifacts, and notes what they do. Use one for each run.

    Inputs are typed and are taken to be valid. Arguments of inner calls are not checked against their bounds.
    """

    def __init__(self, artifacts: Mapping[str, a.Artifact]) -> None:
        super().__init__()
        self.artifacts = artifacts
        self.saves: list[Save] = []
        self.calls: dict[str, None] = {}
        self.reached: dict[tuple[str, str], None] = {}

    def run(self, artifact: a.Artifact, inputs: Names, steps: Iterable[Step] = ()) -> Outcome:
        """A flow is sent the events among `steps`, but for the refused ones, and runs until it ends or waits."""
        if isinstance(artifact, Flow):
            walk = Walk(artifact, inputs, self)
            for step in steps:
                if step.event is not None and not step.refused and not walk.send(step.event, step.arguments):
                    raise Fault("refused", f"`{step.event}` is not allowed in the state `{walk.state}`")
            return walk.outcome()
        if isinstance(artifact, a.ValidationSet):
            failed = self._failed_rules(artifact, inputs)
            return self.noted(Outcome(artifact, {a.RESULT: not failed}, failed))
        return self.noted(Outcome(artifact, self._outputs(artifact, inputs)))

    def noted(self, outcome: Outcome) -> Outcome:
        return attrs.evolve(outcome, saves=tuple(self.saves), calls=tuple(self.calls), reached=tuple(self.reached))

    def call_artifact(self, name: str, arguments: Names) -> Value:
        self.spend(1)
        self.calls[name] = None
        artifact = self.artifacts[name]
        return _result(artifact, self._outputs(artifact, arguments))

    def _outputs(self, artifact: a.Artifact, inputs: Names) -> Mapping[str, Value]:
        match artifact:
            case a.Validation():
                return {a.RESULT: self.holds(artifact.condition, inputs)}
            case a.ValidationSet():
                return {a.RESULT: not self._failed_rules(artifact, inputs)}
            case a.Formula():
                names = dict(inputs)
                for assignment in artifact.assignments:
                    names[assignment.name] = self.evaluate(assignment.value, names)
                return {output.name: names[output.name] for output in artifact.outputs}
            case a.DecisionTable():
                rows = matching_rows(artifact, inputs, self)
                self.reached.update(((artifact.name, row.label), None) for row in rows)
                return table_outputs(artifact, rows, inputs, self)
            case a.DecisionTree():
                return self._leaf_outputs(artifact, inputs)
            case Flow():
                return Walk(artifact, inputs, self).outputs
        # An action has no declared logic.
        return {}

    def _failed_rules(self, block: a.ValidationSet, inputs: Names) -> tuple[str, ...]:
        return tuple(rule.name for rule in block.rules if not self.holds(rule.condition, inputs))

    def _leaf_outputs(self, tree: a.DecisionTree, inputs: Names) -> Mapping[str, Value]:
        branches: Sequence[a.Branch] = tree.branches
        while True:
            taken = next((b for b in branches if b.condition is None or self.holds(b.condition, inputs)), None)
            if taken is None:
                return dict.fromkeys(output.name for output in tree.outputs)
            if not taken.branches:
                self.reached[tree.name, taken.label] = None
                return self.evaluate_each(taken.outputs, inputs)
            branches = taken.branches


class Walk:
    """A flow in progress. After it starts and after each event, it takes automatic transitions until it must wait."""

    def __init__(self, flow: Flow, inputs: Names, interpreter: Interpreter) -> None:
        self.flow = flow
        self.state = flow.start
        self.steps: list[Step] = []
        # The inputs, the variables, and the outputs that have been set.
        self.names = dict(inputs)
        self._interpreter = interpreter
        self._variable_types = {variable.name: variable.type for variable in flow.variables}
        for variable in flow.variables:
            self._set(variable.name, interpreter.evaluate(variable.initial, self.names), variable)
        self._settle()

    @property
    def outputs(self) -> dict[str, Value]:
        """An output that was never set is null."""
        return {output.name: self.names.get(output.name) for output in self.flow.outputs}

    def outcome(self) -> Outcome:
        return self._interpreter.noted(Outcome(self.flow, self.outputs, state=self.state, steps=tuple(self.steps)))

    def send(self, event: str, arguments: Names) -> bool:
        """Whether the event was allowed. If not, the state and the variables stay as they were."""
        transition = self._choose(event, arguments)
        if transition is not None:
            self._take(transition, arguments)
            self._settle()
        return transition is not None

    def _settle(self) -> None:
        while self.state not in self.flow.terminal_set:
            choices = self.flow.outgoing[self.state]
            if choices and choices[0].event is not None:
                return
            if (transition := self._choose(None, {})) is None:
                raise Fault("stuck", f"no transition can be taken from the state `{self.state}`")
            self._take(transition, {})

    def _choose(self, event: str | None, arguments: Names) -> Transition | None:
        names = {**self.names, **arguments} if arguments else self.names
        for each in self.flow.outgoing[self.state]:
            if each.event == event and (each.guard is None or self._interpreter.holds(each.guard, names)):
                return each
        return None

    def _take(self, transition: Transition, arguments: Names) -> None:
        interpreter = self._interpreter
        interpreter.spend(STEPS_PER_TRANSITION)
        for effect in transition.effects:
            names = {**self.names, **arguments} if arguments else self.names
            match effect:
                case SetEffect():
                    self._set(effect.name, interpreter.evaluate(effect.value, names), effect)
                case SaveEffect():
                    fields = interpreter.evaluate_each(effect.fields, names)
                    interpreter.saves.append(Save(effect.entity, fields))
                case CallEffect():
                    interpreter.evaluate(effect.call, names)
        interpreter.reached[self.flow.name, transition.id] = None
        self.steps.append(Step(self.state, transition.label, transition.target, transition.event, arguments))
        self.state = transition.target

    def _set(self, name: str, value: Value, culprit: object) -> None:
        if name in self._variable_types and validate(self._variable_types[name], value):
            fault = Fault("out_of_range", f"the variable `{name}` cannot hold {value_text(value)}")
            fault.culprit = culprit
            raise fault
        self.names[name] = value
