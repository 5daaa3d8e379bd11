"""Faulty twins of a flow: each has one of the slips that an implementation is likely to make."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

import attrs

from purecore.analysis.walks.domains import inner_types
from purecore.analysis.walks.passages import values_of
from purecore.model import expressions as e
from purecore.model.flows import CallEffect, Effect, Flow, SaveEffect, SetEffect, Transition, Variable
from purecore.model.operators import add, subtract
from purecore.model.types import EnumType, Type, read_type, resolved
from purecore.model.values import EXACT, Value, is_number
from purecore.model.wording import expression_text

_OTHER_OPERATORS = {"+": "-*", "-": "+", "*": "+", "/": "*", "%": "/"}
_OTHER_FUNCTIONS = {"min": "max", "max": "min", "floor": "ceil", "ceil": "floor", "any": "all", "all": "any"}
_MOST_SUBSTITUTES = 4


class Slip(NamedTuple):
    """One transition or variable, and what stands in its place. `wording` completes "the case would notice ..."."""

    original: Transition | Variable
    changed: Transition | Variable
    wording: str

    def twin(self, flow: Flow) -> Flow:
        if isinstance(changed := self.changed, Variable):
            variables = tuple(changed if each is self.original else each for each in flow.variables)
            return attrs.evolve(flow, variables=variables)
        transitions = tuple(changed if each is self.original else each for each in flow.transitions)
        return attrs.evolve(flow, transitions=transitions)


def names_at(flow: Flow, transition: Transition | None) -> dict[str, Type]:
    """The type of each name that the transition's guard and effects may read."""
    fields = (*flow.parameters, *flow.outputs, *(transition.parameters if transition else ()))
    return {each.name: read_type(each) for each in fields} | {each.name: each.type for each in flow.variables}


def slips(flow: Flow) -> Iterator[Slip]:
    for variable in flow.variables:
        for changed, wording in _Changes(names_at(flow, None)).of(variable.initial, is_value=False):
            yield Slip(variable, attrs.evolve(variable, initial=changed), wording)
    for transition in flow.transitions:
        if transition.guard is None and not transition.effects:
            continue
        changes = _Changes(names_at(flow, transition))
        if transition.guard is not None:
            for changed, wording in changes.of(transition.guard, is_value=False):
                yield Slip(transition, attrs.evolve(transition, guard=changed), wording)
        for place, effect in enumerate(transition.effects):
            for instead, wording in changes.of_effect(effect):
                effects = (*transition.effects[:place], *instead, *transition.effects[place + 1 :])
                yield Slip(transition, attrs.evolve(transition, effects=effects), wording)


class _Changes:
    def __init__(self, names: Mapping[str, Type]) -> None:
        self._names = names
        inner = (each for type in names.values() for each in inner_types(type))
        self._enums = [each.members for each in inner if isinstance(each, EnumType)]

    def of_effect(self, effect: Effect) -> Iterator[tuple[tuple[Effect, ...], str]]:
        values = values_of(effect)
        if isinstance(effect, SaveEffect):
            yield (), f"a missing `save {effect.entity}`"
        else:
            yield (), f"a missing `{'set' if isinstance(effect, SetEffect) else 'call'} {next(iter(values))}`"
        for name, value in values.items():
            for changed, wording in self.of(value, is_value=True):
                if isinstance(effect, SetEffect):
                    yield (attrs.evolve(effect, value=changed),), f"{wording} in `{name}`"
                elif isinstance(effect, SaveEffect):
                    fields = {**effect.fields, name: changed}
                    yield (attrs.evolve(effect, fields=fields),), f"{wording} in `{effect.entity}.{name}`"
                elif isinstance(changed, e.ArtifactCall):
                    yield (CallEffect(changed),), f"{wording} in the call of `{name}`"

    def of(self, whole: e.Expression, *, is_value: bool) -> Iterator[tuple[e.Expression, str]]:
        """In a value, one name may also be taken for another."""
        for node in e.walk(whole):
            for other in self._instead_of(node, is_value):
                changed = _replaced(whole, node, other)
                yield changed, f"`{expression_text(changed)}` in place of `{expression_text(whole)}`"

    def _instead_of(self, node: e.Expression, is_value: bool) -> Iterator[e.Expression]:
        match node:
            case e.Binary() if node.operator in e.COMPARISONS:
                ordered = node.operator in e.ORDERINGS or not any(map(self._is_unordered, e.children(node)))
                others = e.COMPARISONS if ordered else ("==", "!=")
                yield from (attrs.evolve(node, operator=other) for other in others if other != node.operator)
            case e.Binary():
                yield from (attrs.evolve(node, operator=other) for other in _OTHER_OPERATORS.get(node.operator, ""))
            case e.And() | e.Or():
                yield from _regrouped(node)
            case e.Not() | e.Negate():
                yield node.operand
            case e.Call() | e.Aggregate() if node.function in _OTHER_FUNCTIONS:
                yield attrs.evolve(node, function=_OTHER_FUNCTIONS[node.function])
            case e.Literal():
                yield from map(e.Literal, self._near(node.value))
            case e.Name() if is_value and node.name in self._names:
                sort = type(resolved(self._names[node.name]))
                alike = [name for name, other in self._names.items() if type(resolved(other)) is sort]
                yield from [e.Name(name) for name in alike if name != node.name][:_MOST_SUBSTITUTES]

    def _is_unordered(self, node: e.Expression) -> bool:
        return isinstance(node, e.Literal) and not (is_number(node.value) or isinstance(node.value, date))

    def _near(self, value: Value) -> Sequence[Value]:
        if isinstance(value, bool):
            return [not value]
        if is_number(value):
            exponent = 0 if isinstance(value, int) else min(int(value.as_tuple().exponent), 0)
            step = Decimal(1).scaleb(exponent, EXACT) if exponent else 1
            return [subtract(value, step), add(value, step)]
        if isinstance(value, date):
            pace = timedelta(seconds=1) if isinstance(value, datetime) else timedelta(days=1)
            return [value - pace, value + pace] if date.min.year < value.year < date.max.year else []
        if isinstance(value, str):
            members = (member for enum in self._enums if value in enum for member in enum if member != value)
            return list(dict.fromkeys(members))[:_MOST_SUBSTITUTES] or [value + "x"]
        return []


def _regrouped(node: e.And | e.Or) -> Iterator[e.Expression]:
    """Each connective of a chain exchanged for the other, and each operand left out."""
    operands = node.operands
    join = e.all_of if isinstance(node, e.And) else e.any_of
    yield (e.Or if isinstance(node, e.And) else e.And)(operands)
    for place in range(1, len(operands)) if len(operands) > 2 else ():
        if isinstance(node, e.And):
            yield e.Or((e.all_of(operands[:place]), e.all_of(operands[place:])))
        else:
            yield e.any_of((*operands[: place - 1], e.And(operands[place - 1 : place + 1]), *operands[place + 1 :]))
    for place in range(len(operands)):
        yield join(operands[:place] + operands[place + 1 :])


def _replaced(whole: e.Expression, old: e.Expression, new: e.Expression) -> e.Expression:
    return new if whole is old else e.map_children(whole, lambda part: _replaced(part, old, new))
