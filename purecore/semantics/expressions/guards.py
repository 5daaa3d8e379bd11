"""What a condition shows not to be null, when it holds and when it does not."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple, TypeAlias

from purecore.grammar.nodes import expressions as nodes

# Equal for two expressions that read the same thing.
Place: TypeAlias = tuple[Hashable, ...]


class Shown(NamedTuple):
    if_true: frozenset[Place] = frozenset()
    if_false: frozenset[Place] = frozenset()


def place_of(node: nodes.Expression) -> Place:
    match node:
        case nodes.Name():
            return ("name", node.name.text)
        case nodes.Literal():
            return ("literal", node.value)
        case nodes.Member():
            return ("in", place_of(node.target), ("literal", node.name.text))
        case nodes.Index():
            return ("in", place_of(node.target), place_of(node.key))
        case nodes.Call():
            named = ((binding.name.text, place_of(binding.value)) for binding in node.named)
            return ("call", node.function.text, *map(place_of, node.positional), *named)
        case nodes.Binary():
            return ("operator", node.operator.text, place_of(node.left), place_of(node.right))
    return ("other", node.span.relative_start, node.span.relative_end)


def reads(place: Hashable, name: str) -> bool:
    if not isinstance(place, tuple):
        return False
    return place == ("name", name) or place[0] == "other" or any(reads(part, name) for part in place)


def shown_by(node: nodes.Expression) -> Shown:
    if isinstance(node, nodes.Unary) and node.operator.text == "not":
        return _opposite(shown_by(node.operand))
    if not isinstance(node, nodes.Binary):
        return Shown()
    match node.operator.text:
        case "and":
            left, right = shown_by(node.left), shown_by(node.right)
            return Shown(left.if_true | right.if_true, left.if_false & right.if_false)
        case "or":
            left, right = shown_by(node.left), shown_by(node.right)
            return Shown(left.if_true & right.if_true, left.if_false | right.if_false)
        case "==":
            return _shown_by_equality(node)
        case "!=":
            return _opposite(_shown_by_equality(node))
        case "in":
            return _shown_by_membership(node)
        case "not in":
            return _opposite(_shown_by_membership(node))
    return Shown()


def _opposite(shown: Shown) -> Shown:
    return Shown(shown.if_false, shown.if_true)


def _shown_by_equality(node: nodes.Binary) -> Shown:
    for literal, other in ((node.right, node.left), (node.left, node.right)):
        if isinstance(literal, nodes.Literal):
            places = frozenset({place_of(other)})
            return Shown(if_false=places) if literal.value is None else Shown(if_true=places)
    return Shown()


def _shown_by_membership(node: nodes.Binary) -> Shown:
    if not isinstance(node.right, nodes.ListDisplay):
        return Shown(if_true=frozenset({("key", place_of(node.right), place_of(node.left))}))
    if all(isinstance(item, nodes.Literal) and item.value is not None for item in node.right.items):
        return Shown(if_true=frozenset({place_of(node.left)}))
    return Shown()
