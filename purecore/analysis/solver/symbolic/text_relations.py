"""Relations between concatenations, reduced to tests of one unknown string where one side is known.

What cannot be reduced is left open, so it proves nothing and a witness stands only if the interpreter agrees.
"""

from __future__ import annotations

from typing import cast

from purecore.analysis.solver.arithmetic.linear import Linear, amount, exactly, total
from purecore.analysis.solver.arithmetic.terms import (
    FALSE,
    TRUE,
    Term,
    Variable,
    conjunction,
    constant_truth,
    disjunction,
    negation,
)
from purecore.analysis.solver.symbolic.texts import TextCondition, UnknownText
from purecore.analysis.solver.symbolic.values import Scalar, Text, constant, scalar, text_of
from purecore.model.intervals.sets import INFINITY
from purecore.model.types import STRING, UNBOUNDED, TemporalType
from purecore.model.types.base import Shape

# The temporal kinds for which the solver can spell an unknown string.
SPELT_KINDS = (Shape.DATE, Shape.INSTANT)
# A known string is shared out among unknown ones in every way only while there are about this few ways.
_MOST_SPLITS = 2000


def length_of(text: Text) -> Linear:
    return total(exactly(len(piece)) if isinstance(piece, str) else amount(piece.length) for piece in text.pieces)


def passes(text: Text, test: TextCondition) -> Term:
    if (known := text.known) is not None:
        return constant_truth(test.passes(known))
    if not test.operand and test.name in ("starts_with", "ends_with", "contains", "below"):
        return constant_truth(test.name != "below")
    if len(text.pieces) == 1:
        return _unknowns(text)[0].passes(test)
    if (len(test.operand) + 1) ** (len(_unknowns(text)) - 1) <= _MOST_SPLITS:
        if test.name in ("equals", "starts_with", "contains"):
            return _shared_out(text_of(text.pieces[0]), Text(text.pieces[1:]), test)
        if test.name == "ends_with":
            return _shared_out(Text(text.pieces[:-1]), text_of(text.pieces[-1]), test)
    return _left_open(test, text)


def texts_equal(left: Text, right: Text) -> Term:
    if left == right:
        return TRUE
    for text, other in ((left, right), (right, left)):
        if (known := other.known) is not None:
            return passes(text, TextCondition("equals", known))
    if left.pieces[0] == right.pieces[0]:
        return texts_equal(Text(left.pieces[1:]), Text(right.pieces[1:]))
    if left.pieces[-1] == right.pieces[-1]:
        return texts_equal(Text(left.pieces[:-1]), Text(right.pieces[:-1]))
    if len(left.pieces) == len(right.pieces) == 1:
        return _unknowns(left)[0].equals(_unknowns(right)[0])
    return _unknowns(left)[0].store.flag("equals", frozenset((left, right)))


def has_piece(name: str, whole: Text, piece: Text) -> Term:
    """`starts_with`, `ends_with` or `contains`."""
    if (known := piece.known) is not None:
        return passes(whole, TextCondition(name, known))
    if (known := whole.known) is not None:
        starts = (0,) if name == "starts_with" else range(len(known) + 1)
        ends = (len(known),) if name == "ends_with" else range(len(known) + 1)
        if len(starts) * len(ends) <= _MOST_SPLITS:
            pieces = dict.fromkeys(known[start:end] for start in starts for end in ends if start <= end)
            return disjunction(*(passes(piece, TextCondition("equals", each)) for each in pieces))
    return disjunction(texts_equal(whole, piece), _left_open(name, whole, piece))


def text_below(left: Text, right: Text) -> Term:
    if (known := right.known) is not None:
        return passes(left, TextCondition("below", known))
    differs = negation(texts_equal(left, right))
    if (known := left.known) is not None:
        return conjunction(differs, negation(passes(right, TextCondition("below", known))))
    if differs is FALSE:
        return FALSE
    # One flag serves both directions, since of two different strings exactly one comes first.
    is_turned = _order(left) > _order(right)
    ascends = _left_open("below", *((right, left) if is_turned else (left, right)))
    return conjunction(differs, negation(ascends) if is_turned else ascends)


def moment_in(text: Text, kind: Shape) -> tuple[Term, Scalar]:
    """Whether the text spells a value of this temporal kind, and which."""
    if (known := text.known) is not None:
        return scalar(constant(cast(TemporalType, UNBOUNDED[kind]).parse(known)), kind)
    first = _unknowns(text)[0]
    if kind not in SPELT_KINDS:
        # No string can be spelt for it, so both are left open.
        value = Variable(first.store, -INFINITY, INFINITY, real=True)
        return first.store.flag("spells", text, kind), Scalar(kind, amount(value))
    if len(text.pieces) == 1:
        return first.moment(kind)
    if text not in first.stand_ins:
        first.stand_ins[text] = UnknownText(first.store, STRING, "", None)
    return first.stand_ins[text].moment(kind)


def _shared_out(head: Text, rest: Text, test: TextCondition) -> Term:
    """The test of `head + rest`: the operand lies within one of them, or across the join."""
    operand, name = test.operand, test.name
    first = TextCondition("ends_with" if name in ("ends_with", "contains") else "equals")
    second = TextCondition("starts_with" if name in ("starts_with", "contains") else "equals")
    ways = []
    if name in ("starts_with", "contains"):
        ways.append(passes(head, test))
    if name in ("ends_with", "contains"):
        ways.append(passes(rest, test))
    for cut in range(first.name != "equals", len(operand) + (second.name == "equals")):
        halves = [(head, first._replace(operand=operand[:cut])), (rest, second._replace(operand=operand[cut:]))]
        if all(half.known is None or each.passes(half.known) for half, each in halves):
            ways.append(conjunction(*(passes(half, each) for half, each in halves)))
    return disjunction(*ways)


def _unknowns(*texts: Text) -> list[UnknownText]:
    return [piece for text in texts for piece in text.pieces if not isinstance(piece, str)]


def _order(text: Text) -> list[tuple[int, str]]:
    return [(0, piece) if isinstance(piece, str) else (piece.length.serial, "") for piece in text.pieces]


def _left_open(relation: str | TextCondition, *texts: Text) -> Term:
    return _unknowns(*texts)[0].store.flag(relation, *texts)
