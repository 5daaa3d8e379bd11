"""The interpreter at one point: fixed values for the names, and any number of questions about them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, TypeAlias

from purecore.analysis.solver.scopes import Bindings, Descent
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.evaluator import MOST_STEPS, Names, Observer
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.values import Value

_Scope: TypeAlias = Bindings[Value, Value | EvaluationError]


class Point(Observer):
    """Remembers each node's value for these `values`. An evaluator hands names on unread, so scopes travel as them."""

    def __init__(self, artifacts: Mapping[str, Artifact], values: Names) -> None:
        self.values, self._artifacts = values, artifacts
        self._scope: _Scope = Bindings(values)
        self._descent: Descent[Value, Value | EvaluationError] = Descent(self._attempt)

    def value(self, expression: e.Expression) -> Value:
        """Raises `EvaluationError` if there is none."""
        self.steps_left = MOST_STEPS
        return self.evaluate(expression, self._scope)

    def satisfies(self, condition: e.Expression) -> bool:
        """Whether it is true. One that has no value is not."""
        if condition in self._scope.results:
            return self._scope.results[condition] is True
        try:
            return self.value(condition) is True
        except EvaluationError:
            return False

    def evaluate(self, expression: e.Expression, names: Any) -> Value:
        if isinstance(expression, e.Literal):
            return expression.value
        if isinstance(result := self._descent.result(expression, names), EvaluationError):
            raise result.with_traceback(None)
        return result

    def call_artifact(self, name: str, arguments: dict[str, Value]) -> Value:
        return Interpreter(self._artifacts).call_artifact(name, arguments)

    def scopes(self, loop: Hashable, variable: str, items: list[Value], names: Any) -> Iterator[Names]:
        return (names.within((loop, place), variable, item) for place, item in enumerate(items))

    def _attempt(self, node: e.Expression, scope: Any) -> Any:
        try:
            return scope.names.get(node.name) if isinstance(node, e.Name) else super().evaluate(node, scope)
        except EvaluationError as error:
            return error
