"""What a transition says of its reply, and a reply to assume where there is no target to give one."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.flows import ANSWER, REPLY, ExpectEffect, Flow, SaveEffect, SetEffect, Transition
from purecore.model.logic.substitution import names_read
from purecore.model.values import Value

# No input is likely to be this large, so a number that stands for a chosen one is known by its value.
_FIRST_CHOSEN_NUMBER = 7_340_000_000


class Claim(NamedTuple):
    """That something `observed` in the answer equals a value that the flow works out."""

    observed: e.Expression
    value: e.Expression


@lru_cache(maxsize=4096)
def claims_of(effect: ExpectEffect) -> tuple[Claim, ...]:
    """The parts of an `expect` that show the flow's state. Others may fail too, but do not say what was stored."""
    found = []
    for test in e.conjuncts(effect.condition):
        sides: tuple[e.Expression, ...] = (test.operand, e.FALSE) if isinstance(test, e.Not) else (test, e.TRUE)
        if isinstance(test, e.Binary) and test.operator == "==":
            sides = (test.left, test.right)
        for observed, value in (sides, sides[::-1]):
            read = names_read(observed)
            is_telling = value not in (e.TRUE, e.FALSE) or read.issubset(ANSWER) or isinstance(test, e.Binary)
            if is_telling and not read.isdisjoint(ANSWER) and names_read(value).isdisjoint(ANSWER):
                found.append(Claim(observed, value))
    return tuple(found)


@lru_cache(maxsize=4096)
def taken_from_reply(transition: Transition) -> tuple[tuple[tuple[str, ...], t.Type], ...]:
    """The path and type of each part of the reply that the effects keep."""
    values = [each.value for each in transition.effects if isinstance(each, SetEffect)]
    values += (value for each in transition.effects if isinstance(each, SaveEffect) for value in each.fields.values())
    return tuple({path[1:]: type for value in values for path, type in _paths(value) if path[0] == REPLY}.items())


@lru_cache(maxsize=64)
def taken_from_fixtures(flow: Flow) -> tuple[tuple[tuple[str, ...], t.Type], ...]:
    """The path and type of each part of a fixture that the flow reads."""
    found: dict[tuple[str, ...], t.Type] = {}
    own = {*ANSWER, *flow.variable_types, *(each.name for each in (*flow.parameters, *flow.outputs))}
    for transition in flow.transitions if flow.calls else ():
        for whole in transition.expressions():
            outer = names_read(whole) - own - {each.name for each in transition.parameters}
            found.update((path, type) for path, type in _paths(whole) if path[0] in outer)
    return tuple(found.items())


def _paths(node: e.Expression) -> Iterator[tuple[tuple[str, ...], t.Type]]:
    if (path := e.path_of(node)) is None:
        yield from (found for part in e.children(node) for found in _paths(part))
    else:
        yield path, node.type


def stand_in(type: t.Type, number: int) -> Value:
    """What stands for the value that a target chooses at this turn. No two are equal."""
    shapes = t.alternatives(t.without_null(type))
    if all(isinstance(each, t.IntType | t.DecimalType) for each in shapes):
        return _FIRST_CHOSEN_NUMBER + number
    return f"<chosen {number}>"


def is_stand_in(value: Value) -> bool:
    """Whether it is one, or holds one."""
    if isinstance(value, dict | list):
        return any(map(is_stand_in, [*value, *value.values()] if isinstance(value, dict) else value))
    if isinstance(value, str):
        return value.startswith("<chosen ") or (value.isdecimal() and len(value) < 20 and is_stand_in(int(value)))
    return type(value) is int and 0 < value - _FIRST_CHOSEN_NUMBER < 10_000


def with_part(whole: Any, path: tuple[str, ...], value: Value) -> Value:
    if not path:
        return value
    record = whole if isinstance(whole, dict) else {}
    return {**record, path[0]: with_part(record.get(path[0]), path[1:], value)}
