"""The parts of a `require` or an `ensure` that call for cases of their own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT
from purecore.model.logic.substitution import substitute


class RulePart(NamedTuple):
    """A part of a rule that is true or false, and what makes the rule hang on it.

    Without `before` it is not even evaluated. Without `after`, a later part may still overrule it.
    """

    condition: e.Expression
    before: tuple[e.Expression, ...]
    after: tuple[e.Expression, ...]


def parts_of(
    node: e.Expression, before: tuple[e.Expression, ...], after: tuple[e.Expression, ...]
) -> Iterator[RulePart]:
    match node:
        case e.Not():
            yield from parts_of(node.operand, before, after)
        case e.And() | e.Or():
            neutral = [operand if isinstance(node, e.And) else e.Not(operand) for operand in node.operands]
            # A part with no value overrules nothing: in `n == null or n > 0`, the first is there to guard it.
            harmless = [e.Or((e.Fails(each), each)) for each in neutral]
            for at, operand in enumerate(node.operands):
                yield from parts_of(operand, (*before, *neutral[:at]), (*after, *harmless[at + 1 :]))
        case e.Conditional():
            yield from parts_of(node.condition, before, (*after, e.Binary("!=", node.then, node.otherwise)))
            yield from parts_of(node.then, (*before, node.condition), after)
            yield from parts_of(node.otherwise, (*before, e.Not(node.condition)), after)
        case e.Aggregate(function="all" | "any"):
            first, before = _first_item(node), (*before, _has_items(node))
            before += () if node.condition is None else (substitute(node.condition, first),)
            yield from parts_of(substitute(node.element, first), before, after)
        case e.Literal():
            pass
        case e.Binary(operator=sign) if sign in e.COMPARISONS and (choice := _lifted(node)) is not None:
            # A limit that depends on a choice has an edge for each way that the choice goes.
            yield from parts_of(choice.then, (*before, choice.condition), after)
            yield from parts_of(choice.otherwise, (*before, e.Not(choice.condition)), after)
            yield from parts_of(choice.condition, before, (*after, e.Binary("!=", choice.then, choice.otherwise)))
        case _:
            yield RulePart(node, before, after)


def _lifted(comparison: e.Binary) -> e.Conditional | None:
    """`x <= (if c then a else b)` as `if c then x <= a else x <= b`."""
    sign, left, right = comparison.operator, comparison.left, comparison.right
    if isinstance(right, e.Conditional):
        return e.Conditional(right.condition, e.Binary(sign, left, right.then), e.Binary(sign, left, right.otherwise))
    if isinstance(left, e.Conditional):
        return e.Conditional(left.condition, e.Binary(sign, left.then, right), e.Binary(sign, left.otherwise, right))
    return None


def thresholds_of(node: e.Expression, before: tuple[e.Expression, ...]) -> Iterator[RulePart]:
    """The orderings in an `ensure` that read only inputs. The result is meant to change at each."""

    def is_known(part: e.Expression) -> bool:
        return RESULT not in e.free_names(part)

    if isinstance(node, e.Aggregate):
        if is_known(node.source):
            first, before = _first_item(node), (*before, _has_items(node))
            for part in filter(None, (node.condition, node.element)):
                yield from thresholds_of(substitute(part, first), before)
    elif isinstance(node, e.Conditional) and is_known(node.condition):
        yield from thresholds_of(node.condition, before)
        yield from thresholds_of(node.then, (*before, node.condition))
        yield from thresholds_of(node.otherwise, (*before, e.Not(node.condition)))
    elif isinstance(node, e.Binary) and node.operator in e.ORDERINGS and is_known(node):
        yield RulePart(node, before, ())
    else:
        for child in e.children(node):
            yield from thresholds_of(child, before)


def terms_of(node: e.Expression) -> Iterator[e.Expression]:
    """What is added or subtracted, but for constants."""
    if isinstance(node, e.Binary) and node.operator in "+-":
        for side in (node.left, node.right):
            yield from list(terms_of(side)) or [side] * (not isinstance(side, e.Literal))


def _first_item(node: e.Aggregate) -> dict[str, e.Expression]:
    return {node.variable: e.Index(node.source, e.Literal(0))}


def _has_items(node: e.Aggregate) -> e.Expression:
    return e.Binary(">", e.Call("len", (node.source,)), e.Literal(0))
