"""The interpreter at one point: fixed values for the names, and any number of questions about them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TypeAlias, cast

from purecore.analysis.solving.questions import Fails, Fits
from purecore.analysis.solving.scopes import Bindings, Descent
from purecore.model import expressions as e
from purecore.model.artifacts import Artifact
from purecore.model.evaluator import MOST_STEPS, Names
from purecore.model.functions import items_of
from purecore.model.interpreter import Interpreter
from purecore.model.operators import Fault, add, number
from purecore.model.validation import fits
from purecore.model.values import Value

_Scope: TypeAlias = Bindings[Value, Value | Fault]


class Point:
    """Evaluates expressions, `Fails` and `Fits` included, remembering each node's value for these `values`."""

    def __init__(self, artifacts: Mapping[str, Artifact], values: Names) -> None:
        self.values = values
        self._scope: _Scope = Bindings(values)
        self._interpreter = _SharingInterpreter(artifacts)

    def value(self, expression: e.Expression) -> Value:
        """Raises `Fault` if there is none."""
        self._interpreter.steps_left = MOST_STEPS
        return self._interpreter.evaluate(expression, cast(Names, self._scope))

    def holds(self, condition: e.Expression) -> bool:
        """Whether it is true. A fault is not."""
        if condition in self._scope.results:
            return self._scope.results[condition] is True
        try:
            return self.value(condition) is True
        except Fault:
            return False


class _SharingInterpreter(Interpreter):
    """The evaluator hands `names` on without looking, so here a scope travels in their place."""

    def __init__(self, artifacts: Mapping[str, Artifact]) -> None:
        super().__init__(artifacts)
        self._descent: Descent[Value, Value | Fault] = Descent(self._attempt)

    def evaluate(self, expression: e.Expression, names: Names) -> Value:
        if isinstance(expression, e.Literal):
            return expression.value
        result = self._descent.result(expression, cast(_Scope, names))
        if isinstance(result, Fault):
            raise result.with_traceback(None)
        return result

    def call_artifact(self, name: str, arguments: Names) -> Value:
        return Interpreter(self.artifacts).call_artifact(name, arguments)

    def _attempt(self, node: e.Expression, scope: _Scope) -> Value | Fault:
        names = cast(Names, scope)
        try:
            if isinstance(node, e.Name):
                return scope.names.get(node.name)
            if isinstance(node, Fails):
                result = self._descent.result(node.operand, scope)
                return isinstance(result, Fault) and node.code in (None, result.code)
            if isinstance(node, Fits):
                return fits(node.type, self.evaluate(node.operand, names))
            if isinstance(node, e.Aggregate):
                return self._gather(node, scope)
            return super().evaluate(node, names)
        except Fault as fault:
            return fault

    def _gather(self, node: e.Aggregate, scope: _Scope) -> Value:
        passed = self._passed(node, scope)
        if node.function in ("any", "all"):
            verdicts = (self.holds(node.element, names) for names in passed)
            return any(verdicts) if node.function == "any" else all(verdicts)
        total: Value = 0
        for names in passed:
            total = add(total, 1 if node.function == "count" else number(self.evaluate(node.element, names)))
        return total

    def _passed(self, node: e.Aggregate, scope: _Scope) -> Iterator[Names]:
        items = items_of(self.evaluate(node.source, cast(Names, scope)))
        self.spend(len(items))
        for place, item in enumerate(items):
            names = cast(Names, scope.within((node, place), node.variable, item))
            if node.condition is None or self.holds(node.condition, names):
                yield names
