"""What linear arithmetic can say of a product of two unknown numbers.

Z3 is quick and steady on linear questions, and neither on others. A product is therefore first a number of its own,
tied to its factors more closely at each value that is tried for one of them. At that value the tie is exact.
"""

from __future__ import annotations

from collections.abc import Iterator

from purecore.analysis.solver.arithmetic.linear import amount, sign_test
from purecore.analysis.solver.arithmetic.terms import Bound, Term, Variable, conjunction, disjunction, implication
from purecore.model.intervals.sets import INFINITY


def tie(product: Term, factor: Term, value: int) -> Term:
    """`(factor - value) * other` has the sign that the signs of its two parts give it."""
    other = amount(product.inputs[product.inputs[0] is factor])
    excess, surplus = amount(factor) - value, amount(product) - other * value
    (below, above), (negative, positive), (less, more) = (
        (sign_test(number, equal=False), sign_test(-number, equal=False)) for number in (excess, other, surplus)
    )
    alike = disjunction(conjunction(above, positive), conjunction(below, negative))
    unlike = disjunction(conjunction(above, negative), conjunction(below, positive))
    return conjunction(implication(alike, more), implication(unlike, less))


def outer_ties(product: Term) -> Iterator[Term]:
    for factor in product.inputs:
        yield from (tie(product, factor, end) for end in (factor.low, factor.high) if abs(end) != INFINITY)


def breadth(variable: Variable) -> Bound:
    return variable.high - variable.low


def leading_factor(product: Term) -> Term | None:
    """Of the factors that the inputs give directly, the one with the fewer values to try."""
    choices = {}
    for factor in product.inputs:
        variables = list(product.store.among(factor.mask))
        if not factor.real and all(variable.owner is not None for variable in variables):
            choices[factor] = sorted(map(breadth, variables), reverse=True)
    return min(choices, key=choices.__getitem__, default=None)
