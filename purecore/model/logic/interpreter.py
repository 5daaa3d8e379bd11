"""Runs declared logic: the meaning of each block and flow, against which every expectation is made."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import attrs

from purecore.model.logic import artifacts as a
from purecore.model.logic.evaluator import Evaluator, Names
from purecore.model.logic.flows import CallEffect, Flow, SaveEffect, SetEffect, Transition, WalkStep
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Outcome, Save, result_of
from purecore.model.logic.tables import matching_rows, table_outputs
from purecore.model.types.validation import fits
from purecore.model.values import Value, value_text

STEPS_PER_TRANSITION = 10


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
        """A flow is sent the events among `steps`, but for the refused ones, and runs until it ends or waits."""
        if isinstance(artifact, Flow):
            walk = Walk(artifact, inputs, self)
            for step in steps:
                if step.event is not None and not step.refused and not walk.send(step.event, step.arguments):
                    raise EvaluationError("refused", f"`{step.event}` is not allowed in the state `{walk.state}`")
            return walk.outcome()
        if isinstance(artifact, a.ValidationSet):
            failed = self._failed_rules(artifact, inputs)
            return self.outcome(artifact, {a.RESULT: not failed}, failed)
        return self.outcome(artifact, self._outputs(artifact, inputs))

    def outcome(
        self, artifact: a.Artifact, outputs: Names, failed_rules: tuple[str, ...] = (), walk: Walk | None = None
    ) -> Outcome:
        state, steps = (walk.state, tuple(walk.steps)) if walk else (None, ())
        saves, calls, reached = tuple(self.saves), tuple(self.calls), tuple(self.reached)
        return Outcome(artifact, outputs, failed_rules, state, steps, saves, calls, reached)

    def call_artifact(self, name: str, arguments: Names) -> Value:
        self.spend(1)
        artifact = self.artifacts[name]
        self.calls[artifact.name] = None
        return result_of(artifact, self._outputs(artifact, arguments))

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
                for row in rows:
                    self.reached[artifact.name, row.label] = None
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
        self.steps: list[WalkStep] = []
        # The inputs, the variables, and the outputs that have been set.
        self.names = dict(inputs)
        self._interpreter = interpreter
        for variable in flow.variables:
            self._set(variable.name, interpreter.evaluate(variable.initial, self.names))
        self._settle()

    @property
    def outputs(self) -> dict[str, Value]:
        """An output that was never set is null."""
        return {output.name: self.names.get(output.name) for output in self.flow.outputs}

    def outcome(self) -> Outcome:
        return self._interpreter.outcome(self.flow, self.outputs, walk=self)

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
                raise EvaluationError("stuck", f"no transition can be taken from the state `{self.state}`")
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
                    self._set(effect.name, interpreter.evaluate(effect.value, names))
                case SaveEffect():
                    fields = interpreter.evaluate_each(effect.fields, names)
                    interpreter.saves.append(Save(effect.entity, fields))
                case CallEffect():
                    interpreter.evaluate(effect.call, names)
        interpreter.reached[self.flow.name, transition.id] = None
        self.steps.append(attrs.evolve(transition.step, arguments=arguments) if arguments else transition.step)
        self.state = transition.target

    def _set(self, name: str, value: Value) -> None:
        if name in (types := self.flow.variable_types) and not fits(types[name], value):
            raise EvaluationError("out_of_range", f"the variable `{name}` cannot hold {value_text(value)}")
        self.names[name] = value
