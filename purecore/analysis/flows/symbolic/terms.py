"""Expressions over unknowns, folded where their values are known, with one object for each distinct expression."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeAlias

from purecore.analysis.solver import Point
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.logic.operators import OPERATORS, EvaluationError
from purecore.model.logic.substitution import bottom_up, names_read, substitute
from purecore.model.values import Value, is_number, value_text

Bindings: TypeAlias = Mapping[str, e.Expression]
# All of these hold. One that faults does not hold.
Conditions: TypeAlias = tuple[e.Expression, ...]


class Terms:
    """Makes terms. Two configurations that hold the same terms are equal, which is what lets walks merge.

    With `well_typed`, no name can hold a value of the wrong sort, so only some operations can fault.
    """

    def __init__(self, artifacts: Mapping[str, Artifact], *, well_typed: bool) -> None:
        self._artifacts = artifacts
        self._well_typed = well_typed
        self._by_shape: dict[Hashable, e.Expression] = {"true": e.TRUE, "false": e.FALSE, "null": e.NOTHING}
        self._terms: dict[e.Expression, e.Expression] = {}
        self._instances: dict[tuple[e.Expression | None, ...], e.Expression] = {}
        self._faulty: dict[e.Expression, bool] = {}

    def literal(self, value: Value) -> e.Expression:
        shape = value_text(value)
        if shape not in self._by_shape:
            self._by_shape[shape] = e.Literal(value)
        return self._by_shape[shape]

    def of(self, expression: e.Expression) -> e.Expression:
        if expression not in self._terms:
            for node in bottom_up(expression, self._terms):
                term = self._fold(e.map_children(node, self._terms.__getitem__))
                self._terms[node] = self._terms[term] = term
        return self._terms[expression]

    def under(self, expression: e.Expression, bindings: Bindings) -> e.Expression:
        """The term for an expression whose names stand for other terms."""
        names = names_read(expression)
        if not bindings or names.isdisjoint(bindings):
            return self.of(expression)
        key = (expression, *map(bindings.get, names))
        if key not in self._instances:
            known = {name: term.value for name in names if isinstance(term := bindings.get(name), e.Literal)}
            term = self._value(expression, known) if len(known) == len(names) else None
            self._instances[key] = term or self.of(substitute(expression, bindings))
        return self._instances[key]

    def conditions(self, expressions: Iterable[e.Expression], bindings: Bindings) -> Conditions | None:
        """The smallest separate conditions that say the same, or None if they plainly cannot hold."""
        found: dict[e.Expression, None] = {}
        for expression in expressions:
            for term in self._conjuncts(self.under(expression, bindings)):
                if names_read(term):
                    found[term] = None
                elif term is not e.TRUE:
                    return None
        if any(isinstance(term, e.Not) and term.operand in found for term in found):
            return None
        return tuple(found)

    def holding(self, conditions: Iterable[e.Expression]) -> e.Expression:
        """One term that is true when all the conditions hold, and false otherwise, even if one faults."""
        whole = e.all_of(conditions)
        return self.of(e.And((e.Not(e.Fails(whole)), whole)))

    def _conjuncts(self, term: e.Expression) -> Iterator[e.Expression]:
        if isinstance(term, e.And):
            for operand in term.operands:
                yield from self._conjuncts(operand)
        elif isinstance(term, e.Not) and isinstance(term.operand, e.Or):
            for operand in term.operand.operands:
                yield from self._conjuncts(self.of(e.Not(operand)))
        else:
            yield term

    def _value(self, expression: e.Expression, values: Mapping[str, Value]) -> e.Expression | None:
        try:
            return self.literal(Point(self._artifacts, values).value(expression))
        except EvaluationError:
            return None

    def _fold(self, node: e.Expression) -> e.Expression:
        if isinstance(node, e.Literal):
            return self.literal(node.value)
        if not names_read(node) and (constant := self._value(node, {})):
            return constant
        match node:
            case e.Not(operand=e.Not(operand=inner)):
                return inner
            case e.Conditional(condition=e.Literal(value=bool(chosen))):
                return node.then if chosen else node.otherwise
            case e.Fails() if not self._may_fault(node.operand):
                return e.FALSE
            case e.And() | e.Or():
                node = self._without_constants(node)
            case e.Binary(operator="+" | "-", right=e.Literal(value=amount)) if is_number(amount):
                node = self._with_one_offset(node, amount)
        if isinstance(node, e.Literal):
            return node
        return self._by_shape.setdefault((type(node), _own_detail(node), *e.children(node)), node)

    def _without_constants(self, node: e.And | e.Or) -> e.Expression:
        neutral, final = (e.TRUE, e.FALSE) if isinstance(node, e.And) else (e.FALSE, e.TRUE)
        kept = tuple(operand for operand in node.operands if operand is not neutral)
        if final in kept:
            kept = kept[: kept.index(final) + 1]
            if not any(map(self._may_fault, kept)):
                return final
        if len(kept) == len(node.operands):
            return node
        return e.all_of(kept) if isinstance(node, e.And) else e.any_of(kept)

    def _with_one_offset(self, node: e.Binary, amount: Value) -> e.Expression:
        """A counter that starts at an unknown stays `n + k`, however often it moves."""
        match node.left:
            case e.Binary(operator="+" | "-" as first, left=base, right=e.Literal(value=before)) if is_number(before):
                offset = OPERATORS[node.operator](OPERATORS[first](0, before), amount)
                return e.Binary("+", base, self.literal(offset)) if offset or not self._well_typed else base
        return node

    def _may_fault(self, term: e.Expression) -> bool:
        for node in bottom_up(term, self._faulty):
            if isinstance(node, e.Literal | e.Name | e.Fails):
                self._faulty[node] = False
            else:
                risky = not self._well_typed or not names_read(node) or _is_partial(node)
                self._faulty[node] = risky or any(map(self._faulty.__getitem__, e.children(node)))
        return self._faulty[term]


def _is_partial(node: e.Expression) -> bool:
    match node:
        case e.Binary(operator="/" | "%", right=divisor):
            return not (isinstance(divisor, e.Literal) and divisor.value and node.left is not e.NOTHING)
        case e.Call() if not FUNCTIONS[node.function].is_total:
            return True
    # An output that has not been set yet is null.
    return isinstance(node, e.Index | e.ArtifactCall) or e.NOTHING in e.children(node)


def _own_detail(node: e.Expression) -> Hashable:
    """What tells apart two nodes of one class that have the same parts."""
    match node:
        case e.Name() | e.Member():
            return node.name
        case e.Binary():
            return node.operator
        case e.Call():
            return node.function
        case e.RecordOf():
            return tuple(node.fields)
        case e.ArtifactCall():
            return node.artifact, *node.arguments
        case e.Aggregate():
            return node.function, node.variable
        case e.Fails():
            return node.code
        case e.Fits():
            return node.wanted
    return None
