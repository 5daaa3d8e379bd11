"""Expressions in the small form that a script can read."""

from __future__ import annotations

from collections.abc import Mapping

from purecore.lowering.export.shapes import Unsupported, portable_pattern
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.functions import ENV
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.values import Value

_FUNCTIONS = (ENV, "len", "starts_with", "ends_with", "abs", "min", "max", "sum", "count", "any", "all")
_OPERATORS = (*e.COMPARISONS, "in", "+", "-", "*")


def tree_of(expression: e.Expression, artifacts: Mapping[str, Artifact]) -> Value:
    """A list of an operation and its operands. What reads nothing is worked out now."""

    def node(operation: str, *operands: e.Expression) -> Value:
        return [operation, *(tree_of(each, artifacts) for each in operands)]

    reads_environment = any(isinstance(each, e.Call) and each.function == ENV for each in e.walk(expression))
    if not reads_environment and not e.free_names(expression):
        try:
            return ["value", Interpreter(artifacts).evaluate(expression, {})]
        except EvaluationError as fault:
            raise Unsupported(f"a part that has no value ({fault})") from None
    match expression:
        case e.Name(name):
            return ["name", name]
        case e.Member(target, name):
            return node("get", target, e.Literal(name))
        case e.Index(target, index):
            return node("get", target, index)
        case e.RecordOf(fields):
            return node("record", *(part for name, field in fields.items() for part in (e.Literal(name), field)))
        case e.Negate(operand):
            return node("-", e.Literal(0), operand)
        case e.Binary(operator) | e.Call(operator) if operator in (*_OPERATORS, *_FUNCTIONS):
            return node(operator, *e.children(expression))
        case e.Call("contains", (whole, part)):
            return node("in", part, whole)
        case e.Call("matches", (text, e.Literal(str(pattern)))):
            return ["matches", tree_of(text, artifacts), ["value", portable_pattern(pattern)]]
        case e.Aggregate() if expression.function in (*_FUNCTIONS, "list"):
            parts = (expression.source, expression.condition or e.TRUE, expression.element)
            items: Value = ["each", expression.variable, *(tree_of(each, artifacts) for each in parts)]
            return items if expression.function == "list" else [expression.function, items]
        case e.Binary(name) | e.Call(name) | e.Aggregate(name) | e.ArtifactCall(name):
            raise Unsupported(f"`{name}`")
    names = {e.ListOf: "list", e.Not: "not", e.And: "and", e.Or: "or", e.Conditional: "if"}
    return node(names[type(expression)], *e.children(expression))
