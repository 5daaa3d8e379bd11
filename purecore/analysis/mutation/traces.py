"""One run of a subject on given values, kept so that many goals can be checked against it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from purecore.analysis.mutation.goal import Attempt, Part
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e
from purecore.model.logic.evaluator import Names, Observer
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.types.comparing import close
from purecore.model.values import Number, Value, same


class _Tracer(Observer, Interpreter):
    """Notes the names under which each node is evaluated."""

    def __init__(self, artifacts: Mapping[str, a.Artifact]) -> None:
        super().__init__(artifacts)
        self.visits: dict[e.Expression, list[Names]] = {}

    def evaluate(self, expression: e.Expression, names: Names) -> Any:
        self.visits.setdefault(expression, []).append(names)
        return super().evaluate(expression, names)


class Trace:
    def __init__(self, artifacts: Mapping[str, a.Artifact], subject: e.Expression, values: Names) -> None:
        self._artifacts, self._values = artifacts, values
        tracer = _Tracer(artifacts)
        try:
            self._outcome: Value | EvaluationError = tracer.evaluate(subject, values)
        except EvaluationError as fault:
            self._outcome = fault
        self._visits = tracer.visits

    def may_meet(self, target: Part, attempt: Attempt) -> bool:
        """False if the run shows, with no mutant, that the attempt is not met."""
        if isinstance(self._outcome, EvaluationError):
            return False
        if isinstance(target, a.Row | a.Branch) and not attempt.swaps:
            return all(value in self._visits for value in target.outputs.values())
        if not isinstance(target, e.Expression):
            return True
        try:
            return any(self._changes(target, attempt, names) for names in self._visits.get(target, ()))
        except EvaluationError:
            return True

    def _changes(self, target: e.Expression, attempt: Attempt, names: Names) -> bool:
        interpreter = Interpreter(self._artifacts)
        if not interpreter.holds(attempt.when, names):
            return False
        if not isinstance(attempt.instead, e.Expression):
            return True
        return not same(interpreter.evaluate(target, names), interpreter.evaluate(attempt.instead, names))

    def differs_from(self, mutant: e.Expression, margin: Number | None = None) -> bool:
        """Whether the subject has a value here, and the mutant has another or none."""
        if isinstance(self._outcome, EvaluationError):
            return False
        try:
            other = Interpreter(self._artifacts).evaluate(mutant, self._values)
            return not (same(self._outcome, other) if margin is None else close(self._outcome, other, margin))
        except EvaluationError:
            return True
