"""The one evaluator of expressions. The compiler, the solver's confirmations and the runtime all use it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from purecore.model import expressions as e
from purecore.model.effort import FREE_STEPS, charge
from purecore.model.functions import FUNCTIONS, items_of
from purecore.model.operators import OPERATORS, Fault, add, number, subtract, truth, wrong_operand
from purecore.model.values import Value, is_number

Names: TypeAlias = Mapping[str, Value]

# Nested comprehensions and calls multiply, so ending is not enough: one evaluation must end soon.
MOST_STEPS = 1_000_000


class Evaluator:
    """Evaluates expressions over typed values: a date is a `date`, as `validation.typed` makes it.

    An expression with no value, such as a division by zero, raises `Fault`.
    """

    def __init__(self) -> None:
        self.steps_left = MOST_STEPS
        # With fewer steps left than this, the evaluation is a long one.
        self.long_below = MOST_STEPS - FREE_STEPS

    def evaluate(self, expression: e.Expression, names: Names) -> Value:
        try:
            return _BY_NODE[type(expression)](self, expression, names)
        except Fault as fault:
            fault.culprit = fault.culprit or expression
            raise
        except (ArithmeticError, RecursionError):
            too_large = Fault("too_large", "a value or a chain of calls is too large to work with")
            too_large.culprit = expression
            raise too_large from None

    def holds(self, condition: e.Expression, names: Names) -> bool:
        return truth(self.evaluate(condition, names))

    def call_artifact(self, name: str, arguments: Names) -> Value:
        raise Fault("unknown_artifact", f"`{name}` cannot be called here")

    def call_function(self, name: str, arguments: list[Value]) -> Value:
        return FUNCTIONS[name].apply(*arguments)

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < self.long_below:
            if self.steps_left < 0:
                raise Fault("too_many_steps", f"the evaluation takes more than {MOST_STEPS:,} steps")
            charge(steps)

    def evaluate_each(self, expressions: Mapping[str, e.Expression], names: Names) -> dict[str, Value]:
        return {name: self.evaluate(expression, names) for name, expression in expressions.items()}

    def _binary(self, node: e.Binary, names: Names) -> Value:
        return OPERATORS[node.operator](self.evaluate(node.left, names), self.evaluate(node.right, names))

    def _member(self, node: e.Member, names: Names) -> Value:
        record = self.evaluate(node.target, names)
        if not isinstance(record, dict):
            raise wrong_operand(f"a record with the field `{node.name}`", record)
        return record.get(node.name)

    def _index(self, node: e.Index, names: Names) -> Value:
        whole, index = self.evaluate(node.target, names), self.evaluate(node.index, names)
        if isinstance(whole, dict) and isinstance(index, str):
            return whole.get(index)
        items = items_of(whole)
        if not is_number(index) or index != int(index):
            raise wrong_operand("a whole number", index)
        if not 0 <= index < len(items):
            raise Fault("bad_index", f"the list has no item at index {index}")
        return items[int(index)]

    def _aggregate(self, node: e.Aggregate, names: Names) -> Value:
        items = items_of(self.evaluate(node.source, names))
        self.spend(len(items))
        inner = dict(names)
        total: Value = 0
        for item in items:
            inner[node.variable] = item
            if node.condition is not None and not self.holds(node.condition, inner):
                continue
            if node.function == "count":
                total = add(total, 1)
            elif node.function == "sum":
                total = add(total, number(self.evaluate(node.element, inner)))
            elif self.holds(node.element, inner) == (node.function == "any"):
                return node.function == "any"
        return total if node.function in ("sum", "count") else node.function == "all"


_BY_NODE: Mapping[type, Callable[[Evaluator, Any, Names], Value]] = {
    e.Literal: lambda self, node, names: node.value,
    e.Name: lambda self, node, names: names.get(node.name),
    e.ListOf: lambda self, node, names: [self.evaluate(item, names) for item in node.items],
    e.RecordOf: lambda self, node, names: self.evaluate_each(node.fields, names),
    e.Member: Evaluator._member,
    e.Index: Evaluator._index,
    e.Negate: lambda self, node, names: subtract(0, self.evaluate(node.operand, names)),
    e.Not: lambda self, node, names: not self.holds(node.operand, names),
    e.Binary: Evaluator._binary,
    e.And: lambda self, node, names: all(self.holds(operand, names) for operand in node.operands),
    e.Or: lambda self, node, names: any(self.holds(operand, names) for operand in node.operands),
    e.Conditional: lambda self, node, names: self.evaluate(
        node.then if self.holds(node.condition, names) else node.otherwise, names
    ),
    e.Call: lambda self, node, names: self.call_function(
        node.function, [self.evaluate(argument, names) for argument in node.arguments]
    ),
    e.ArtifactCall: lambda self, node, names: self.call_artifact(
        node.artifact, self.evaluate_each(node.arguments, names)
    ),
    e.Aggregate: Evaluator._aggregate,
}
