"""Unknowns that stand for results which the solver cannot work out, and the text of a number.

A stand-in may take the true result among others, so a proof that uses one holds. The evaluator confirms each witness.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from typing import TypeVar, cast

from purecore.analysis.solver.arithmetic.linear import ZERO, Linear, amount, finite_choices
from purecore.analysis.solver.arithmetic.operations import decimal_of, is_zero, places_of
from purecore.analysis.solver.arithmetic.terms import (
    FALSE,
    TRUE,
    Store,
    Term,
    Variable,
    conjunction,
    disjunction,
    negation,
)
from purecore.analysis.solver.symbolic.text_relations import texts_equal
from purecore.analysis.solver.symbolic.texts import UnknownText
from purecore.analysis.solver.symbolic.values import Members, Symbolic, Text, merged, options, scalar, surely, text_of
from purecore.model.intervals.sets import INFINITY
from purecore.model.types import STRING
from purecore.model.types.base import Shape
from purecore.model.values import Number, number_text

MOST_LISTED = 64
_T = TypeVar("_T")


def once(store: Store, key: Hashable, make: Callable[[], _T]) -> _T:
    """Equal calls have one result."""
    kept = store.results
    if key not in kept:
        kept[key] = make()
    return cast("_T", kept[key])


def some_text(store: Store, key: Hashable) -> Text:
    return once(store, ("text", key), lambda: text_of(UnknownText(store, STRING, "", None)))


def some_number(store: Store, key: Hashable, *, least: float = -INFINITY, real: bool = False) -> Linear:
    return once(store, ("number", key), lambda: amount(Variable(store, cast("int", least), INFINITY, real=real)))


def likely(store: Store, key: Hashable) -> Term:
    """A truth that a witness takes for granted, and a proof leaves open."""

    def make() -> Term:
        variable = Variable(store, 0, 1)
        variable.cap = variable.is_set
        return variable.is_set

    return once(store, ("likely", key), make)


def listed(number: Linear) -> list[tuple[Term, Number]] | None:
    """The values of a number that has few."""
    choices = [(TRUE, number)] if not number.terms else finite_choices(number)
    if choices:
        ends = all(not each.terms and places_of(each.value) is not None for _, each in choices)
        return [(guard, decimal_of(each.value)) for guard, each in choices] if ends else None
    low, high = number.bounds
    if number.real or number.denominator != 1 or high - low >= MOST_LISTED:
        return None
    return [(is_zero(number - each), each) for each in range(math.ceil(low), math.floor(high) + 1)]


def spelt(store: Store, number: Linear) -> Symbolic:
    if (values := listed(number)) is not None:
        return merged([(guard, surely(text_of(number_text(each)))) for guard, each in values])
    text = some_text(store, number)
    store.results["spells", text] = number
    return surely(text)


def number_spelt_by(store: Store, text: Text) -> Linear | None:
    return cast("Linear | None", store.results.get(("spells", text)))


def key_texts(store: Store, key: Symbolic) -> list[tuple[Term, Text]]:
    """A whole number stands for the key that spells it."""
    is_number, number = scalar(key, Shape.DECIMAL)
    numbered = [] if is_number is FALSE else options(spelt(store, number.amount), Text)
    return [*options(key, Text), *((conjunction(is_number, guard), text) for guard, text in numbered)]


def same_key(store: Store, left: Symbolic, right: Symbolic) -> Term:
    (is_number, number), (is_other, other) = scalar(left, Shape.DECIMAL), scalar(right, Shape.DECIMAL)
    both = conjunction(is_number, is_other)
    by_number = conjunction(both, is_zero(number.amount - other.amount))
    if both is TRUE:
        return by_number
    pairs = (
        conjunction(a, b, texts_equal(x, y)) for a, x in key_texts(store, left) for b, y in key_texts(store, right)
    )
    return disjunction(by_number, conjunction(negation(both), disjunction(*pairs)))


def look_up(store: Store, members: Members, key: Symbolic) -> tuple[Term, Symbolic]:
    """Whether a map has the key, and what reading it gives."""
    if scalar(key, Shape.DECIMAL)[0] is TRUE:
        if (found := members.numbered(key)) is not None:
            return found
        if members.keys() == () and members.further() == ZERO:
            return members.member("")
    hits = [(guard, *members.look_up(text, texts_equal)) for guard, text in key_texts(store, key)]
    has = disjunction(*(conjunction(guard, present) for guard, present, _ in hits))
    return has, merged([(guard, value) for guard, _, value in hits])
