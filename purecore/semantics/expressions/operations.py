"""Type-checks the operators."""

from __future__ import annotations

from typing import TYPE_CHECKING

from purecore.grammar.nodes import expressions as nodes
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.source.spans import Span
from purecore.model.types import shapes
from purecore.model.types.base import Shape
from purecore.model.values import same
from purecore.semantics.expressions.context import BROKEN, Context, Typed
from purecore.semantics.expressions.guards import shown_by
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.types.shapes import NUMBERS, ORDERED, LiteralType, can_be_equal, describe, members_of, plain

if TYPE_CHECKING:
    from purecore.semantics.expressions.checker import Checker

# A whole number stands for the key that spells it.
KEYS = frozenset({Shape.STRING, Shape.INT})


def number_type(*operands: Typed) -> t.Type:
    found = frozenset().union(*(shapes(operand.type) for operand in operands))
    return t.DECIMAL if Shape.DECIMAL in found else t.ANY if Shape.ANY in found else t.INT


def unary(checker: Checker, node: nodes.Unary, context: Context) -> Typed:
    if node.operator.text == "not":
        return Typed(e.Not(checker.condition(node.operand, context), span=node.span), t.BOOL)
    operand = checker.infer(node.operand, context, t.DECIMAL)
    if not checker.has_shape(operand, NUMBERS, "`-`", node.operand.span):
        return BROKEN
    return Typed(e.Negate(operand.expression, span=node.span), number_type(operand))


def binary(checker: Checker, node: nodes.Binary, context: Context, hint: t.Type | None) -> Typed:
    operator = node.operator.text
    if operator in ("and", "or"):
        return _connective(checker, node, context)
    if operator in e.ARITHMETIC:
        return _arithmetic(checker, node, context, hint)
    if operator in ("in", "not in"):
        found = _membership(checker, node, context)
        return Typed(found if operator == "in" else e.Not(found, span=node.span), t.BOOL)
    if _takes_hints(node.left, context) and not _is_unknown(node.right, context):
        right = checker.infer(node.right, context)
        left = checker.infer(node.left, context, _hint_from(right))
    else:
        left = checker.infer(node.left, context)
        right = checker.infer(node.right, context, _hint_from(left))
    return Typed(compare(checker, operator, (left, node.left.span), (right, node.right.span), node.span), t.BOOL)


def _is_unknown(node: nodes.Expression, context: Context) -> bool:
    return isinstance(node, nodes.Name) and node.name.text not in context.names


def _takes_hints(node: nodes.Expression, context: Context) -> bool:
    return isinstance(node, nodes.Literal | nodes.ListDisplay | nodes.RecordDisplay) or _is_unknown(node, context)


def _hint_from(other: Typed) -> t.Type:
    # A column that is compared with `100` may well hold 99.5.
    return t.DECIMAL if isinstance(other.type, LiteralType) and shapes(other.type) <= NUMBERS else other.type


def compare(
    checker: Checker, operator: str, left: tuple[Typed, Span], right: tuple[Typed, Span], span: Span
) -> e.Binary:
    (first, first_span), (second, second_span) = left, right
    comparison = e.Binary(operator, first.expression, second.expression, span=span, type=t.BOOL)
    if operator in e.ORDERINGS:
        user = f"`{operator}`"
        if not (
            checker.has_shape(first, ORDERED, user, first_span)
            and checker.has_shape(second, ORDERED, user, second_span)
        ):
            return comparison
        for each, place in (left, right):
            if len(found := shapes(each.type) - {Shape.ANY}) > 1 and found != NUMBERS:
                message = f"{user} needs values of one type, but this is {describe(found)}."
                checker.work.error(DeclarationCode.TYPE_MISMATCH, message, place)
                return comparison
        if any(isinstance(member, str) for each in (first, second) for member in members_of(each.type)):
            hint = 'List the members instead, as in `tier in ["silver", "gold"]`.'
            checker.work.error(DeclarationCode.TYPE_MISMATCH, "The members of an enum have no order.", span, hint)
            return comparison
    if checker.is_member(second, first.type, second_span) and checker.is_member(first, second.type, first_span):
        _check_comparable(checker, first.type, second.type, span)
    return comparison


def check_ordered(checker: Checker, items: Typed, user: str, span: Span) -> None:
    found = shapes(items.type) - {Shape.ANY}
    if checker.has_shape(items, ORDERED, user, span) and len(found) > 1 and found != NUMBERS:
        message = f"{user} needs values of one type, but this is {describe(found)}."
        checker.work.error(DeclarationCode.TYPE_MISMATCH, message, span)


def _check_comparable(checker: Checker, left: t.Type, right: t.Type, span: Span) -> None:
    if not can_be_equal(left, right):
        message = f"This compares {describe(shapes(left))} with {describe(shapes(right))}."
        checker.work.error(DeclarationCode.TYPE_MISMATCH, message, span)
    elif all(each.__class__ is t.EnumType for type in (left, right) for each in t.alternatives(type)):
        others = members_of(right)
        if not any(same(member, other) for member in members_of(left) for other in others):
            checker.work.error(DeclarationCode.NOT_A_MEMBER, "These two enums have no member in common.", span)


def _connective(checker: Checker, node: nodes.Binary, context: Context) -> Typed:
    sort = e.And if node.operator.text == "and" else e.Or
    left = checker.condition(node.left, context)
    shown = shown_by(node.left)
    right = checker.condition(node.right, context.knowing(shown.if_true if sort is e.And else shown.if_false))
    operands = (part for side in (left, right) for part in (e.children(side) if isinstance(side, sort) else (side,)))
    return Typed(sort(tuple(operands), span=node.span), t.BOOL)


def _arithmetic(checker: Checker, node: nodes.Binary, context: Context, hint: t.Type | None) -> Typed:
    operator = node.operator.text
    joins = operator == "+" and hint is not None and Shape.STRING in shapes(hint)
    as_list = hint if operator == "+" and hint is not None and Shape.LIST in shapes(hint) else None
    left = checker.infer(node.left, context, as_list or (t.STRING if joins else t.DECIMAL))
    joins = operator == "+" and Shape.STRING in shapes(left.type)
    if operator == "+" and Shape.LIST in shapes(left.type):
        return _concatenation(checker, node, left, checker.infer(node.right, context, as_list or plain(left.type)))
    right = checker.infer(node.right, context, t.STRING if joins else t.DECIMAL)
    if operator == "+" and shapes(left.type) == {Shape.ANY} and Shape.LIST in shapes(right.type):
        return _concatenation(checker, node, left, right)
    joins = joins or (operator == "+" and Shape.ANY in shapes(left.type) and Shape.STRING in shapes(right.type))
    if Shape.DATE in shapes(left.type) and operator in "+-":
        hint_text = "Use `add_days(date, days)` or `days_between(first, second)`."
        checker.work.error(DeclarationCode.TYPE_MISMATCH, f"`{operator}` does not work on dates.", node.span, hint_text)
        return BROKEN
    allowed = {Shape.STRING} if joins else NUMBERS
    operands = ((left, node.left.span), (right, node.right.span))
    if not all(checker.has_shape(operand, allowed, f"`{operator}`", span) for operand, span in operands):
        return BROKEN
    type = t.STRING if joins else t.DECIMAL if operator == "/" else number_type(left, right)
    return Typed(e.Binary(operator, left.expression, right.expression, span=node.span), type)


def _concatenation(checker: Checker, node: nodes.Binary, left: Typed, right: Typed) -> Typed:
    operands = ((left, node.left.span), (right, node.right.span))
    if not all(checker.has_shape(operand, {Shape.LIST}, "`+`", span) for operand, span in operands):
        return BROKEN
    # `[]` has no items, and so says nothing of their type.
    filled = [each for each in (left, right) if not isinstance(each.expression, e.ListOf) or each.expression.items]
    for each in filled:
        checker.work.depend_on_bounds(each.type)
    item = t.either(t.item_type(each.type) for each in filled) if filled else t.ANY
    return Typed(e.Binary("+", left.expression, right.expression, span=node.span), t.ListType(item))


def _membership(checker: Checker, node: nodes.Binary, context: Context) -> e.Expression:
    setbacks = checker.work.setbacks
    if isinstance(node.right, nodes.ListDisplay) and not _is_unknown(node.left, context):
        item = checker.infer(node.left, context)
        whole = checker.infer(node.right, context, t.ListType(item.type))
    else:
        whole = checker.infer(node.right, context)
        item = checker.infer(node.left, context, t.item_type(whole.type) if Shape.LIST in shapes(whole.type) else None)
    if checker.work.setbacks == setbacks:
        check_membership(checker, (item, node.left.span), (whole, node.right.span), "`in`")
    return e.Binary("in", item.expression, whole.expression, span=node.span, type=t.BOOL)


def check_membership(checker: Checker, item: tuple[Typed, Span], whole: tuple[Typed, Span], user: str) -> None:
    (needle, needle_span), (haystack, haystack_span) = item, whole
    if not checker.has_shape(haystack, {Shape.LIST, Shape.MAP, Shape.STRING}, user, haystack_span):
        return
    if shapes(haystack.type) & {Shape.MAP, Shape.STRING}:
        checker.has_shape(needle, {Shape.STRING} if Shape.STRING in shapes(haystack.type) else KEYS, user, needle_span)
    elif checker.is_member(needle, t.item_type(haystack.type), needle_span):
        _check_comparable(checker, needle.type, t.item_type(haystack.type), needle_span)
