"""Expressions and result types in the small forms that a script can read."""

from __future__ import annotations

from collections.abc import Mapping

from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.functions import ENV
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.values import Value

_FUNCTIONS = (ENV, "len", "starts_with", "ends_with")
_OPERATORS = (*e.COMPARISONS, "in", "+", "-", "*")
_SORTS: Mapping[str | None, str] = {"array": "list", "object": "record"}
_DEEPEST_SHAPE = 3


class Unsupported(Exception):
    """The text names what a script cannot evaluate."""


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
        case e.Binary(name) | e.Call(name) | e.Aggregate(name) | e.ArtifactCall(name):
            raise Unsupported(f"`{name}`")
    names = {e.ListOf: "list", e.Not: "not", e.And: "and", e.Or: "or", e.Conditional: "if"}
    return node(names[type(expression)], *e.children(expression))


def shape_of(type: t.Type, depth: int = 0) -> Value:
    """The alternatives that a value may have, or null for any. Bounds, patterns and formats are left out."""
    branches = t.alternatives(type)
    if depth > _DEEPEST_SHAPE or any(each.loose or isinstance(each, t.AnyType) for each in branches):
        return None
    return [_alternative(each, depth) for each in branches]


def _alternative(type: t.Type, depth: int) -> Value:
    if isinstance(type, t.EnumType):
        return {"members": list(type.members)}
    shape: dict[str, Value] = {"sort": _SORTS.get(type.json_type, type.json_type)}
    if isinstance(type, t.CollectionType):
        shape["item"] = shape_of(type.item, depth + 1)
    elif isinstance(type, t.RecordType):
        shape["fields"] = {each.name: shape_of(each.type, depth + 1) for each in type.fields}
        shape["required"] = [each.name for each in type.fields if not (each.optional or t.is_nullable(each.type))]
    return shape
