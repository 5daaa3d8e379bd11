"""Claims under a tolerance."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.evaluator import Names, Observer
from purecore.model.logic.interpreter import Interpreter
from purecore.model.types.comparing import close
from purecore.model.values import Number, Value


class TolerantInterpreter(Observer, Interpreter):
    """In a claim, `==` allows the test's tolerance. The blocks that it calls stay exact."""

    def __init__(self, artifacts: Mapping[str, Artifact], tolerance: Number) -> None:
        super().__init__(artifacts)
        self._tolerance = tolerance

    def evaluate(self, expression: e.Expression, names: Names) -> Any:
        if isinstance(expression, e.Binary) and expression.operator in ("==", "!="):
            left, right = self.evaluate(expression.left, names), self.evaluate(expression.right, names)
            return close(left, right, self._tolerance) == (expression.operator == "==")
        return super().evaluate(expression, names)

    def call_artifact(self, name: str, arguments: Names) -> Value:
        return Interpreter(self.artifacts).call_artifact(name, arguments)
