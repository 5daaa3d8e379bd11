"""Exact numbers, as sums of whole multiples of terms over one denominator."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import TypeAlias

from purecore.analysis.solver.arithmetic.terms import (
    FALSE,
    TRUE,
    Bound,
    Term,
    TooLarge,
    conjunction,
    constant_truth,
    disjunction,
    negation,
    term_of,
    within,
)
from purecore.model.intervals.arithmetic import corners
from purecore.model.intervals.sets import INFINITY

Weighted: TypeAlias = tuple[tuple[Term, int], ...]

# Weights times bounds must stay within a float, to be added to an infinity.
_HEAVIEST = 10**190
# Choices nested deeper than this are left whole to the solver.
_DEEPEST_SPREAD = 3
_MOST_MONOMIALS = 16


class Linear:
    __slots__ = ("constant", "denominator", "terms")

    def __init__(self, terms: Weighted = (), constant: int = 0, denominator: int = 1) -> None:
        if denominator != 1 and (common := gcd(denominator, constant, *(weight for _, weight in terms))) > 1:
            terms = tuple((term, weight // common) for term, weight in terms)
            constant, denominator = constant // common, denominator // common
        self.terms, self.constant, self.denominator = terms, constant, denominator

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Linear)
            and self.constant == other.constant
            and self.denominator == other.denominator
            and self.terms == other.terms
        )

    def __hash__(self) -> int:
        return hash((self.terms, self.constant, self.denominator))

    def __add__(self, other: Linear | int) -> Linear:
        if isinstance(other, int):
            return Linear(self.terms, self.constant + other * self.denominator, self.denominator)
        return total((self, other))

    def __sub__(self, other: Linear | int) -> Linear:
        return self + -other

    def __neg__(self) -> Linear:
        return self * -1

    def __mul__(self, factor: int | Fraction) -> Linear:
        if not (times := factor.numerator):
            return ZERO
        terms = tuple((term, weight * times) for term, weight in self.terms)
        scaled = Linear(terms, self.constant * times, self.denominator * factor.denominator)
        if max(scaled.denominator, abs(scaled.constant), *(abs(weight) for _, weight in scaled.terms)) > _HEAVIEST:
            raise TooLarge
        return scaled

    @property
    def value(self) -> Fraction:
        """Its constant part."""
        return Fraction(self.constant, self.denominator)

    @property
    def real(self) -> bool:
        return any(term.real for term, _ in self.terms)

    @property
    def grid(self) -> Fraction | None:
        """Every value is a multiple of this."""
        if self.real:
            return None
        return Fraction(gcd(self.constant, *(weight for _, weight in self.terms)) or 1, self.denominator)

    @property
    def numerator_bounds(self) -> tuple[Bound, Bound]:
        low = high = self.constant
        for term, weight in self.terms:
            low += weight * (term.low if weight > 0 else term.high)
            high += weight * (term.high if weight > 0 else term.low)
        return low, high

    @property
    def bounds(self) -> tuple[Bound, Bound]:
        """Fractions, or infinities."""
        low, high = self.numerator_bounds
        return (
            low if low == -INFINITY else Fraction(low, self.denominator),
            high if high == INFINITY else Fraction(high, self.denominator),
        )


ZERO, ONE = Linear(), Linear((), 1)
Choices: TypeAlias = Sequence[tuple[Term, Linear]]


def exactly(value: int | Fraction) -> Linear:
    return ONE * value


def amount(term: Term) -> Linear:
    return Linear(((term, 1),))


def total(parts: Iterable[Linear]) -> Linear:
    parts = tuple(parts)
    denominator = lcm(*(part.denominator for part in parts))
    weights: dict[Term, int] = {}
    constant = 0
    for part in parts:
        factor = denominator // part.denominator
        constant += part.constant * factor
        for term, weight in part.terms:
            weights[term] = weights.get(term, 0) + weight * factor
    terms = sorted((pair for pair in weights.items() if pair[1]), key=lambda pair: pair[0].serial)
    return Linear(tuple(terms), constant, denominator)


def numerator(number: Linear) -> Term:
    """The numerator of a number that is not constant, as one term."""
    if len(number.terms) == 1 and number.terms[0][1] == 1 and not number.constant:
        return number.terms[0][0]
    whole = Linear(number.terms, number.constant)
    term = term_of("sum", tuple(term for term, _ in number.terms), whole)
    term.confine(*whole.numerator_bounds)
    term.real = whole.real
    return term


def choice(choices: Choices) -> Linear:
    """The number whose guard holds. The guards exclude one another, and if none holds the value does not matter."""
    guards: dict[Linear, list[Term]] = {}
    for guard, number in choices:
        if guard is TRUE:
            return number
        if guard is not FALSE:
            guards.setdefault(number, []).append(guard)
    if len(guards) < 2:
        return next(iter(guards), ZERO)
    denominator = lcm(*(number.denominator for number in guards))
    leaves = [number * denominator for number in guards]
    common = gcd(*(whole for leaf in leaves for whole in (leaf.constant, *(weight for _, weight in leaf.terms))))
    leaves = [leaf * Fraction(1, common) for leaf in leaves]
    tests = [disjunction(*each) for each in guards.values()][:-1]
    if TRUE in tests:
        return list(guards)[tests.index(TRUE)]
    inner = [term for leaf in leaves for term, _ in leaf.terms]
    depth = 1 + max((term.data[1] for term in inner if term.operator == "choice"), default=0)
    term = term_of("choice", (*tests, *inner), (tuple(leaves), depth))
    lows, highs = zip(*(leaf.numerator_bounds for leaf in leaves), strict=True)
    term.confine(min(lows), max(highs))
    term.real = any(each.real for each in inner)
    return Linear(((term, common),), 0, denominator)


def either(condition: Term, then: Linear, otherwise: Linear) -> Linear:
    return choice(((condition, then), (negation(condition), otherwise)))


def choices_of(number: Linear, term: Term) -> Choices:
    """The number under each guard of a choice that is one of its terms."""
    leaves = term.data[0]
    tests = term.inputs[: len(leaves) - 1]
    share = Fraction(dict(number.terms)[term], number.denominator)
    rest = number - amount(term) * share
    guards = (*tests, negation(disjunction(*tests)))
    return [(guard, leaf * share + rest) for guard, leaf in zip(guards, leaves, strict=True)]


def is_shallow_choice(term: Term) -> bool:
    return term.operator == "choice" and term.data[1] <= _DEEPEST_SPREAD


def _is_finite(term: Term) -> bool:
    return is_shallow_choice(term) and all(
        not leaf.terms or (len(leaf.terms) == 1 and _is_finite(leaf.terms[0][0])) for leaf in term.data[0]
    )


def finite_choices(number: Linear) -> Choices:
    """The choices of a number that is one of a few constants, such as a rate from a table. Otherwise there are none."""
    if len(number.terms) == 1 and _is_finite(term := number.terms[0][0]):
        return choices_of(number, term)
    return ()


def spread(choices: Choices, operation: Callable[[Linear], Linear]) -> Linear:
    return choice([(guard, operation(number)) for guard, number in choices])


def sign_test(number: Linear, *, equal: bool) -> Term:
    """That the number is zero, or else that it is at most zero."""
    if not number.terms:
        return constant_truth(number.constant == 0 if equal else number.constant <= 0)
    if choices := finite_choices(number):
        return disjunction(*(conjunction(guard, sign_test(each, equal=equal)) for guard, each in choices))
    if number.real:
        low, high = number.numerator_bounds
        if low > 0 or (equal and high < 0):
            return FALSE
        if high <= 0 and not equal:
            return TRUE
        return term_of("zero" if equal else "at_most_zero", (numerator(number),))
    common = gcd(*(weight for _, weight in number.terms)) * (1 if number.terms[0][1] > 0 else -1)
    subject = numerator(Linear(tuple((term, weight // common) for term, weight in number.terms)))
    edge, rest = divmod(-number.constant, common)
    if equal:
        return FALSE if rest else within(subject, ((edge, edge),))
    return within(subject, ((-INFINITY, edge) if common > 0 else (edge + bool(rest), INFINITY),))


def product(left: Linear, right: Linear) -> Linear:
    if not left.terms or not right.terms:
        return left * right.value if left.terms else right * left.value
    if len(left.terms) * len(right.terms) > _MOST_MONOMIALS:
        return _monomial(numerator(left), numerator(right)) * Fraction(1, left.denominator * right.denominator)
    parts = [Linear(left.terms) * right.constant, Linear(right.terms, right.constant) * left.constant]
    parts += (_monomial(a, b) * (first * second) for a, first in left.terms for b, second in right.terms)
    return total(parts) * Fraction(1, left.denominator * right.denominator)


def _monomial(left: Term, right: Term) -> Linear:
    if left.serial > right.serial:
        left, right = right, left
    for factor, other in ((left, right), (right, left)):
        if choices := finite_choices(amount(factor)):
            return choice([(guard, product(each, amount(other))) for guard, each in choices])
    term = term_of("product", (left, right))
    ends = corners((left.low, left.high), (right.low, right.high))
    term.confine(max(0, min(ends)) if left is right else min(ends), max(ends))
    term.real = left.real or right.real
    return amount(term)


def rounded_down(number: Linear) -> Linear:
    if not number.terms:
        return exactly(number.constant // number.denominator)
    if choices := finite_choices(number):
        return spread(choices, rounded_down)
    if not number.real:
        # What the weights cannot reach of the constant changes nothing.
        common = gcd(number.denominator, *(weight for _, weight in number.terms))
        number = Linear(number.terms, number.constant - number.constant % common, number.denominator)
        if number.denominator == 1:
            return number
    whole = numerator(number)
    term = term_of("floor", (whole,), number.denominator)
    term.confine(*(end if abs(end) == INFINITY else end // number.denominator for end in (whole.low, whole.high)))
    return amount(term)
