"""The one evaluator of expressions. Each node is compiled to a closure once, when it is first evaluated."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, TypeAlias, assert_never, cast

from purecore.model.logic import expressions as e
from purecore.model.logic.budget import FREE_STEPS, charge
from purecore.model.logic.functions import ENV, FIRST_FUNCTIONS, FUNCTIONS
from purecore.model.logic.operators import (
    OPERATORS,
    EvaluationError,
    add,
    item_at,
    items_of,
    number,
    subtract,
    truth,
    wrong_operand,
)
from purecore.model.types.validation import fits
from purecore.model.values import Value

Names: TypeAlias = Mapping[str, Value]
Code: TypeAlias = Callable[["Evaluator", Names], Value]

# Nested comprehensions and calls multiply, so ending is not enough: one evaluation must end soon.
MOST_STEPS = 1_000_000

_COMPARISONS: Mapping[str, Any] = dict(
    zip(e.COMPARISONS, (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge), strict=True)
)


class Evaluator:
    """Evaluates expressions over typed values: a date is a `date`, as `validation.typed` makes it.

    An expression with no value, such as a division by zero, raises `EvaluationError`.
    """

    steps_left = MOST_STEPS
    # With fewer steps left than this, the evaluation is a long one.
    long_below = MOST_STEPS - FREE_STEPS

    def evaluate(self, expression: e.Expression, names: Names) -> Value:
        try:
            return (getattr(expression, "direct", None) or _direct(expression))(self, names)
        except (ArithmeticError, RecursionError):
            raise _too_large() from None

    # These two do without `evaluate`, since a call of Python costs as much as a small expression does.
    def holds(self, condition: e.Expression, names: Names) -> bool:
        try:
            verdict = (getattr(condition, "direct", None) or _direct(condition))(self, names)
        except (ArithmeticError, RecursionError):
            raise _too_large() from None
        return verdict is True or (verdict is not False and truth(verdict))

    def evaluate_each(self, expressions: Mapping[str, e.Expression], names: Names) -> dict[str, Value]:
        values = {}
        try:
            for name, expression in expressions.items():
                values[name] = (getattr(expression, "direct", None) or _direct(expression))(self, names)
        except (ArithmeticError, RecursionError):
            raise _too_large() from None
        return values

    def call_artifact(self, name: str, arguments: dict[str, Value]) -> Value:
        raise EvaluationError("unknown_artifact", f"`{name}` cannot be called here")

    def read_environment(self, name: str) -> Value:
        raise EvaluationError("unknown_artifact", "`env` cannot be read here")

    def scopes(self, loop: Hashable, variable: str, items: list[Value], names: Names) -> Iterator[Names]:
        """The names under which a comprehension reads each item. `loop` tells comprehensions apart."""
        for item in items:
            yield {**names, variable: item}

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < self.long_below:
            if self.steps_left < 0:
                raise EvaluationError("too_many_steps", f"the evaluation takes more than {MOST_STEPS:,} steps")
            charge(steps)


class Observer(Evaluator):
    """An evaluator whose `evaluate` is called for every part of an expression, so that a subclass can step in."""

    def evaluate(self, expression: e.Expression, names: Names) -> Value:
        try:
            if (code := getattr(expression, "observed", None)) is None:
                object.__setattr__(expression, "observed", code := _compile(expression, _through_evaluate))
            return code(self, names)
        except (ArithmeticError, RecursionError):
            raise _too_large() from None

    def holds(self, condition: e.Expression, names: Names) -> bool:
        return truth(self.evaluate(condition, names))

    def evaluate_each(self, expressions: Mapping[str, e.Expression], names: Names) -> dict[str, Value]:
        return {name: self.evaluate(expression, names) for name, expression in expressions.items()}


def _too_large() -> EvaluationError:
    return EvaluationError("too_large", "a value or a chain of calls is too large to work with")


def _direct(node: e.Expression) -> Code:
    if (code := getattr(node, "direct", None)) is None:
        object.__setattr__(node, "direct", code := _of_names(node) or _compile(node, _direct))
    return code


def _through_evaluate(node: e.Expression) -> Code:
    return lambda run, names: run.evaluate(node, names)


def _of_names(node: e.Expression) -> Code | None:
    """Most conditions compare a name with a constant, and most arguments are names. Neither needs further calls."""
    match node:
        case e.ArtifactCall(callee, arguments) if all(isinstance(each, e.Name) for each in arguments.values()):
            return _passing(callee, [(name, cast("e.Name", each).name) for name, each in arguments.items()])
        case e.Binary(sign, e.Name(left), e.Name(right)):
            operate = OPERATORS[sign]
            return None if sign == "+" else lambda run, names: operate(names.get(left), names.get(right))
        case e.Binary(sign, e.Name(name), e.Literal(limit)) if sign in _COMPARISONS and type(limit) in (
            int,
            Decimal,
            str,
        ):
            alike = (str,) if isinstance(limit, str) else (int, Decimal)
            plainly, fully = _COMPARISONS[sign], OPERATORS[sign]
            return lambda run, names: (plainly if type(value := names.get(name)) in alike else fully)(value, limit)
    return None


def _passing(callee: str, given: Sequence[tuple[str, str]]) -> Code:
    def call(run: Evaluator, names: Names) -> Value:
        arguments = {}
        for parameter, name in given:
            arguments[parameter] = names.get(name)
        return run.call_artifact(callee, arguments)

    return call


def _compile(expression: e.Expression, link: Callable[[e.Expression], Code]) -> Code:
    """`link` gives the code of each part."""
    node = cast("e.Node", expression)
    parts: list[Any] = list(map(link, e.children(node)))
    first, second, third = cast("Sequence[Any]", (*parts, None, None, None)[:3])
    match node:
        case e.Literal(value):
            return lambda run, names: value
        case e.Name(name):
            return lambda run, names: names.get(name)
        case e.Binary("+"):
            return _sum(first, second)
        case e.Binary():
            operate = OPERATORS[node.operator]
            return lambda run, names: operate(first(run, names), second(run, names))
        case e.And() | e.Or():
            return _connective(parts, decisive=isinstance(node, e.Or))
        case e.Not():
            return lambda run, names: not truth(first(run, names))
        case e.Conditional():
            return lambda run, names: (second if truth(first(run, names)) else third)(run, names)
        case e.Negate():
            return lambda run, names: subtract(0, first(run, names))
        case e.Member(name=name):
            return lambda run, names: _member(first(run, names), name)
        case e.Index():
            return lambda run, names: item_at(first(run, names), second(run, names))
        case e.ListOf():
            return lambda run, names: [part(run, names) for part in parts]
        case e.RecordOf():
            fields = list(zip(node.fields, parts, strict=True))
            return lambda run, names: {name: part(run, names) for name, part in fields}
        case e.Call() if node.function == ENV:
            return lambda run, names: run.read_environment(first(run, names))
        case e.Call() if node.function not in FIRST_FUNCTIONS:
            return _charged(FUNCTIONS[node.function].apply, parts)
        case e.Call():
            apply = FUNCTIONS[node.function].apply
            return lambda run, names: apply(*[part(run, names) for part in parts])
        case e.ArtifactCall(callee):
            given = list(zip(node.arguments, parts, strict=True))
            return lambda run, names: run.call_artifact(callee, {name: part(run, names) for name, part in given})
        case e.Aggregate():
            return _aggregate(node.function, node.variable, first, second if third else None, parts[-1])
        case e.Fails():
            return partial(_fails, first, node.code)
        case e.Fits(wanted=wanted):
            return lambda run, names: fits(wanted, first(run, names))
    assert_never(node)


def _connective(operands: Sequence[Code], *, decisive: bool) -> Code:
    neutral = not decisive

    def connective(run: Evaluator, names: Names) -> bool:
        for operand in operands:
            if (verdict := operand(run, names)) is not neutral:
                return verdict is True or (verdict is not False and truth(verdict))
        return neutral

    return connective


def _member(record: Value, name: str) -> Value:
    if not isinstance(record, dict):
        raise wrong_operand(f"a record with the field `{name}`", record)
    return record.get(name)


def _charged(apply: Callable[..., Value], parts: Sequence[Code]) -> Code:
    """Long lists and strings cost steps, or a comprehension could copy them a million times."""

    def charged(run: Evaluator, names: Names) -> Value:
        arguments = [part(run, names) for part in parts]
        value = apply(*arguments)
        run.spend(max(_bulk(arguments[0]), _bulk(value)))
        return value

    return charged


def _bulk(value: Value) -> int:
    return len(value) // 10 if isinstance(value, list | dict) else len(value) // 100 if isinstance(value, str) else 0


def _sum(left: Code, right: Code) -> Code:
    def added(run: Evaluator, names: Names) -> Value:
        if type(value := add(left(run, names), right(run, names))) is list:
            run.spend(_bulk(value))
        return value

    return added


def _aggregate(function: str, variable: str, source: Code, condition: Code | None, element: Code) -> Code:
    def aggregate(run: Evaluator, names: Names) -> Value:
        items = items_of(source(run, names))
        run.spend(len(items))
        if function == "list":
            scopes = run.scopes(source, variable, items, names)
            return [element(run, inner) for inner in scopes if condition is None or truth(condition(run, inner))]
        total: Value = 0
        for inner in run.scopes(source, variable, items, names):
            if condition is not None and not truth(condition(run, inner)):
                continue
            if function in ("sum", "count"):
                total = add(total, 1 if function == "count" else number(element(run, inner)))
            elif truth(element(run, inner)) == (function == "any"):
                return function == "any"
        return total if function in ("sum", "count") else function == "all"

    return aggregate


def _fails(operand: Code, code: str | None, run: Evaluator, names: Names) -> bool:
    try:
        operand(run, names)
    except EvaluationError as error:
        return code in (None, error.code)
    except (ArithmeticError, RecursionError):
        return code in (None, "too_large")
    return False
