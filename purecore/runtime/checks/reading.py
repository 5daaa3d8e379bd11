"""Expressions over replies that no declared type vouches for."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.contracts import path_of
from purecore.model.logic.evaluator import Names, Observer
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import OPERATORS, EvaluationError
from purecore.model.logic.printing import expression_text
from purecore.model.source.similarity import is_misspelling
from purecore.model.source.suggestions import listed, nearest_word
from purecore.model.types.comparing import close
from purecore.model.values import Number, Temporal, Value, same, value_text
from purecore.model.values.datetimes import as_instant
from purecore.runtime.attributes import ATTRIBUTES, Attributes

_MOST_LISTED = 12


class Headers(dict[str, Value]):
    """Its names are the same in any letter case."""

    def __init__(self, given: Iterable[tuple[str, str]]) -> None:
        for name, text in given:
            self[name.lower()] = f"{self.get(name)}, {text}" if name in self else text

    def get(self, name: str, default: Value = None) -> Value:  # type: ignore[override]
        return super().get(name.lower(), default)

    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name).lower())


class _Absent(EvaluationError):
    def __init__(self, node: e.Expression, owner: e.Expression, name: str, present: list[str]) -> None:
        self.node, self.is_misspelling = node, any(is_misspelling(each, name) for each in present)
        message = f"`{expression_text(owner)}` has no `{name}`"
        if nearest := nearest_word(name, present):
            message += f", but it has `{nearest}`"
        elif 0 < len(present) <= _MOST_LISTED:
            message += f", only {listed(present, 'and')}"
        super().__init__("no_field", message)


def declared_fields(artifacts: Iterable[Artifact | None]) -> frozenset[str]:
    types = (
        part for each in artifacts if each for whole in (each.input_type, each.result_type) for part in t.walk(whole)
    )
    return frozenset(
        field.name for each in types if isinstance(each, t.RecordType) for field in each.fields if field.optional
    )


def aligned(left: Value, right: Value) -> tuple[Value, Value]:
    """JSON spells a date as text. Two instants are ordered by their time, whatever their offsets."""
    if isinstance(left, str) and isinstance(right, str):
        return (first, second) if (first := as_instant(left)) and (second := as_instant(right)) else (left, right)
    if isinstance(left, str) and isinstance(right, Temporal):
        return t.TEMPORAL[type(right)].parse(left) or left, right
    return aligned(right, left)[::-1] if isinstance(left, Temporal) and isinstance(right, str) else (left, right)


def has(whole: Value, item: Value) -> bool:
    if isinstance(whole, list) and _holds_dates([whole, item]):
        return any(close(item, member) for member in whole)
    return bool(OPERATORS["in"](item, whole))


def _holds_dates(value: Value) -> bool:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, Temporal) or any(map(_holds_dates, members))


class ReplyInterpreter(Observer, Interpreter):
    """`==` allows the test's tolerance, and a date equals its text. The blocks that it calls stay exact.

    With `optional_fields`, any other field that is absent has no value, unless it is compared with null.
    """

    def __init__(
        self, artifacts: Mapping[str, Artifact], tolerance: Number | None, optional_fields: Container[str] | None = None
    ) -> None:
        super().__init__(artifacts)
        self._tolerance, self._optional = tolerance, optional_fields
        self._seen: dict[e.Expression, Value] = {}

    def evaluate(self, expression: e.Expression, names: Names) -> Any:
        if isinstance(expression, e.Binary) and expression.operator not in e.ARITHMETIC:
            value: Value = self._compare(expression, names)
        elif isinstance(expression, e.Member) and (attribute := self._attribute(expression, names)):
            value = attribute[0]
        else:
            value = super().evaluate(expression, names)
            if value is None and self._optional is not None and isinstance(expression, e.Member | e.Index):
                self._refuse_absent(expression, self._optional)
        self._seen[expression] = value
        return value

    def call_artifact(self, name: str, arguments: dict[str, Value]) -> Value:
        return Interpreter(self.artifacts).call_artifact(name, arguments)

    def read_environment(self, name: str) -> Value:
        return os.environ.get(name)

    def parts(self, expression: e.Expression) -> Iterator[str]:
        """The value that each part had. Of a comprehension, those of the last item that it read."""
        is_path = path_of(expression) is not None and expression in self._seen
        for part in () if is_path else e.children(expression):
            if part in self._seen and e.free_names(part):
                value = self._seen[part]
                yield f"{expression_text(part)} = {value_text(list(value) if isinstance(value, Headers) else value)}"
            yield from self.parts(part)

    def _attribute(self, node: e.Member, names: Names) -> list[Value]:
        """Its value, if it is an attribute that the owner's value does not show."""
        if not isinstance(known := names.get(ATTRIBUTES), Attributes):
            return []
        if (extras := known.by_owner.get(id(self.evaluate(node.target, names)))) is None:
            return []
        if node.name in extras.faults:
            raise EvaluationError("no_field", f"`{expression_text(node)}` {extras.faults[node.name]}")
        return [extras.values[node.name]] if node.name in extras.values else []

    def _refuse_absent(self, node: e.Member | e.Index, optional: Container[str]) -> None:
        owner, name = self._seen[node.target], node.name if isinstance(node, e.Member) else self._seen[node.index]
        if isinstance(owner, dict) and isinstance(name, str) and name not in owner and name not in optional:
            raise _Absent(node, node.target, name, list(owner))

    def _compare(self, node: e.Binary, names: Names) -> bool:
        if node.operator not in ("==", "!="):
            left, right = self.evaluate(node.left, names), self.evaluate(node.right, names)
            return has(right, left) if node.operator == "in" else bool(OPERATORS[node.operator](*aligned(left, right)))
        sides: list[Value] = []
        absent = []
        for side in (node.left, node.right):
            try:
                sides.append(self.evaluate(side, names))
            except _Absent as fault:
                if fault.node is not side or fault.is_misspelling:
                    raise
                absent.append(fault)
        if absent:
            if sides != [None]:
                raise absent[0]
            return node.operator == "=="
        is_loose = self._tolerance is not None or _holds_dates(sides)
        return (close(sides[0], sides[1], self._tolerance) if is_loose else same(*sides)) == (node.operator == "==")
