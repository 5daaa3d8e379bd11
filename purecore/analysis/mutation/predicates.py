"""Conditions that have no edge: each is tried true and false, and each member of a list is tried alone."""

from __future__ import annotations

from collections.abc import Iterator

import attrs

from purecore.analysis.mutation.goal import Attempt, Goal, Need, phrase
from purecore.analysis.mutation.measures import sort_of
from purecore.analysis.mutation.place import Place
from purecore.model.logic import expressions as e
from purecore.model.types.base import Shape


def truth_goals(node: e.Expression, place: Place, settles: bool | None) -> Iterator[Goal]:
    """`settles` is the value with which the node alone settles the `and` or `or` around it."""
    text, flipped = phrase(node), e.Not(node)
    has_members = isinstance(node, e.Binary) and node.operator == "in" and isinstance(node.right, e.ListOf)
    listed = not place.cell and place.callee is None
    for value, word, when in ((True, "true", node), (False, "false", flipped)):
        need = Need.SIDE if settles in (None, value) and not (value and has_members) else Need.SHARED
        attempts = [Attempt(when, flipped), Attempt(when)]
        yield place.goal(f"{word}.{text.label}", f"{text.quoted} is {word}", need, node, attempts, listed=listed)


def member_goals(node: e.Binary, members: e.ListOf, place: Place) -> Iterator[Goal]:
    item = phrase(node.left)
    for member in members.items:
        text, when = phrase(member), e.Binary("==", node.left, member)
        attempts = [Attempt(when, e.FALSE), Attempt(when)]
        label, name = f"member.{item.label}.{text.label}", f"{item.quoted} is the member {text.quoted}"
        yield place.goal(label, name, Need.SIDE, node, attempts, listed=place.callee is None)


def branch_goals(node: e.Conditional, place: Place) -> Iterator[Goal]:
    condition = phrase(node.condition)
    for word, taken, other in (("then", node.then, node.otherwise), ("else", node.otherwise, node.then)):
        when = node.condition if taken is node.then else e.Not(node.condition)
        label, name = f"{word}.{condition.label}", f"the `{word}` of `if {condition.text}` is taken"
        attempts = [Attempt(when, other), Attempt(when)]
        yield place.goal(label, name, Need.SHARED, node, attempts, listed=place.callee is None)


def list_goals(node: e.Aggregate | e.Call, source: e.Expression, place: Place) -> Iterator[Goal]:
    """What works through a list is tried on no items, and on several, so that stopping at the first one shows."""
    text, items, size = phrase(node), phrase(source), e.Call("len", (source,))
    wrong: e.Expression | None = e.Not(node) if sort_of(node) is Shape.BOOL else None
    if sort_of(node) is Shape.DECIMAL:
        wrong = e.Binary("+", node, e.Literal(1))
    empty = e.Binary("==", size, e.Literal(0))
    attempts = [Attempt(empty, wrong), Attempt(empty)]
    yield place.goal(f"empty.{text.label}", f"{text.quoted} has no item to read", Need.SHARED, node, attempts)
    several = e.Binary(">", size, e.Literal(1))
    for word, index in (("first", e.Literal(0)), ("last", e.Binary("-", size, e.Literal(1)))):
        alone = e.ListOf((e.Index(source, index),))
        only = (
            attrs.evolve(node, source=alone)
            if isinstance(node, e.Aggregate)
            else attrs.evolve(node, arguments=(alone,))
        )
        name = f"{text.quoted} needs more than the {word} item of {items.quoted}"
        yield place.goal(f"beyond_{word}.{text.label}", name, Need.SHARED, node, [Attempt(several, only)])
