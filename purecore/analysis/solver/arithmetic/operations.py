"""Comparing, rounding and dividing.

A quotient keeps 34 digits, so it is not quite the ratio. Looking for a witness, we take the ratio, and the interpreter
has the last word. In a proof the quotient is anything close enough, unless the rounding is shown to change nothing.
"""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from purecore.analysis.solver.arithmetic.linear import (
    ZERO,
    Linear,
    amount,
    choices_of,
    either,
    exactly,
    finite_choices,
    is_shallow_choice,
    product,
    rounded_down,
    sign_test,
    spread,
)
from purecore.analysis.solver.arithmetic.terms import (
    Bound,
    Store,
    Term,
    Variable,
    conjunction,
    disjunction,
    implication,
    negation,
)
from purecore.model.intervals.sets import INFINITY
from purecore.model.logic.operators import QUOTIENT_DIGITS, divide, number
from purecore.model.values import EXACT

_DIGITS = 10**QUOTIENT_DIGITS
# Rounding moves a quotient by less than this share of itself.
_ERROR = Fraction(10, _DIGITS)
_HALF = exactly(Fraction(1, 2))


class _Ratio(NamedTuple):
    """What a quotient's variable stands for. The divisor is positive wherever the quotient has a value."""

    dividend: Linear
    divisor: Linear
    ideal: bool


def is_zero(value: Linear) -> Term:
    return _compare(value, equal=True)


def at_most(left: Linear, right: Linear) -> Term:
    return _compare(left - right, equal=False)


def below(left: Linear, right: Linear) -> Term:
    return negation(at_most(right, left))


def between(low: int, value: Linear, high: int) -> Term:
    return conjunction(at_most(exactly(low), value), at_most(value, exactly(high)))


def absolute(value: Linear) -> Linear:
    return either(at_most(ZERO, value), value, -value)


def is_multiple(value: Linear, step: Fraction) -> Term:
    steps = value * (1 / step)
    return is_zero(steps - floor(steps))


def places_of(value: Fraction) -> int | None:
    """How many decimal places it takes to write a number, if it ever ends."""
    return next(
        (places for places in range(value.denominator.bit_length()) if 10**places % value.denominator == 0), None
    )


def decimal_of(value: Fraction) -> Decimal:
    """A number that ends."""
    places = places_of(value)
    assert places is not None
    return Decimal(int(value * 10**places)).scaleb(-places, EXACT)


def floor(value: Linear) -> Linear:
    if (term := _lone_real(value)) is not None:
        if is_shallow_choice(term):
            return spread(choices_of(value, term), floor)
        if isinstance(ratio := term.data, _Ratio):
            weight, rest = _split(value, term)
            if ratio.ideal or _rounds_harmlessly(ratio, weight, rest, Fraction(1)):
                return _floor_of_ratio(ratio.dividend * weight + product(rest, ratio.divisor), ratio.divisor)
    return rounded_down(value)


def rounded(value: Linear, places: int) -> Linear:
    """Halves go away from zero."""
    scale = Fraction(10) ** places
    scaled = value * scale
    if scaled.denominator == 1 and not scaled.real:
        return value
    return either(at_most(ZERO, value), floor(scaled + _HALF), -floor(_HALF - scaled)) * (1 / scale)


def remainder(dividend: Linear, divisor: Linear) -> Linear:
    if choices := finite_choices(divisor):
        return spread(choices, lambda each: remainder(dividend, each))
    if not divisor.terms:
        return dividend - floor(dividend * (1 / divisor.value)) * divisor.value if divisor.constant else ZERO
    sign = either(below(divisor, ZERO), exactly(-1), exactly(1))
    return dividend - product(_floor_of_ratio(product(sign, dividend), absolute(divisor)), divisor)


def whole_quotient(dividend: Linear, divisor: Linear) -> Linear:
    """Rounded down. Its value does not matter where the divisor is zero."""
    if choices := finite_choices(divisor):
        return spread(choices, lambda each: whole_quotient(dividend, each))
    if not divisor.terms:
        return floor(dividend * (1 / divisor.value)) if divisor.constant else ZERO
    sign = either(below(divisor, ZERO), exactly(-1), exactly(1))
    return _floor_of_ratio(product(sign, dividend), absolute(divisor))


class Divider:
    def __init__(self, store: Store, *, ideal: bool) -> None:
        self._store = store
        self._ideal = ideal
        # Whether some quotient was taken to be its ratio although it may not be.
        self.has_idealised = False

    def quotient(self, dividend: Linear, divisor: Linear) -> Linear:
        """Its value does not matter where the divisor is zero."""
        if choices := finite_choices(divisor):
            return spread(choices, lambda each: self.quotient(dividend, each))
        if not divisor.terms:
            if not divisor.constant:
                return ZERO
            if choices := finite_choices(dividend):
                return spread(choices, lambda each: self.quotient(each, divisor))
            if not dividend.terms and places_of(dividend.value) is not None and places_of(divisor.value) is not None:
                return exactly(Fraction(number(divide(decimal_of(dividend.value), decimal_of(divisor.value)))))
            exact = dividend * (1 / divisor.value)
            if _magnitude(exact) < _short_limit(exact.grid):
                return exact
            if self._ideal:
                self.has_idealised = True
                return exact
        self.has_idealised |= self._ideal
        sign = either(below(divisor, ZERO), exactly(-1), exactly(1))
        return amount(self._variable(_Ratio(product(sign, dividend), absolute(divisor), self._ideal)))

    def _variable(self, ratio: _Ratio) -> Term:
        if ratio not in self._store.terms:
            dividend, divisor = ratio.dividend, ratio.divisor
            variable = self._store.terms[ratio] = Variable(self._store, *_ratio_bounds(dividend, divisor), real=True)
            variable.data = ratio
            error = product(amount(variable), divisor) - dividend
            close = exact = sign_test(error, equal=True)
            if not ratio.ideal:
                margin = absolute(dividend) * _ERROR
                close = conjunction(sign_test(error - margin, equal=False), sign_test(-error - margin, equal=False))
                if not divisor.terms and (limit := _short_limit((ideal := dividend * (1 / divisor.value)).grid)):
                    close = conjunction(close, implication(below(absolute(ideal), exactly(limit)), exact))
            variable.definition = implication(below(ZERO, divisor), close)
        return self._store.terms[ratio]


def _compare(value: Linear, *, equal: bool) -> Term:
    if (term := _lone_real(value)) is not None:
        if is_shallow_choice(term):
            choices = choices_of(value, term)
            return disjunction(*(conjunction(guard, _compare(each, equal=equal)) for guard, each in choices))
        if isinstance(ratio := term.data, _Ratio):
            # Multiplying out keeps `debt / income > 0.4` linear.
            weight, rest = _split(value, term)
            cleared = ratio.dividend * weight + product(rest, ratio.divisor)
            if ratio.ideal or rest == ZERO or _rounds_harmlessly(ratio, weight, rest, Fraction(0)):
                return _compare(cleared, equal=equal)
            if not rest.terms and abs(edge := rest.value / weight) < _short_limit(edge):
                # Rounding cannot carry a quotient past a short constant, but it may carry it onto one.
                is_close = at_most(absolute(cleared), ratio.divisor * (abs(rest.value) * _ERROR))
                onto = conjunction(is_close, term.store.flag("rounds onto", term, edge))
                return disjunction(_compare(cleared, equal=equal), onto)
    return sign_test(value, equal=equal)


def _lone_real(value: Linear) -> Term | None:
    reals = [term for term, _ in value.terms if term.real]
    return reals[0] if len(reals) == 1 else None


def _split(value: Linear, term: Term) -> tuple[Fraction, Linear]:
    weight = Fraction(dict(value.terms)[term], value.denominator)
    return weight, value - amount(term) * weight


def _magnitude(value: Linear) -> Bound:
    return max(map(abs, value.bounds))


def _short_limit(grid: Fraction | None) -> Fraction:
    """Multiples of the grid that are smaller than this fit in a quotient's digits."""
    places = None if grid is None else places_of(grid)
    return Fraction(0) if places is None else Fraction(_DIGITS, 10**places)


def _common_grid(first: Fraction, second: Fraction) -> Fraction:
    whole = math.gcd(first.numerator * second.denominator, second.numerator * first.denominator)
    return Fraction(whole, first.denominator * second.denominator)


def _ratio_bounds(dividend: Linear, divisor: Linear) -> tuple[Bound, Bound]:
    """Whole numbers, which rounding does not cross, around a ratio whose divisor is positive."""
    least = max(divisor.bounds[0], divisor.grid or 0)
    low, high = dividend.bounds
    return (
        0 if low >= 0 else math.floor(low / least) if least and -low < least * _DIGITS else -INFINITY,
        0 if high <= 0 else math.ceil(high / least) if least and high < least * _DIGITS else INFINITY,
    )


def _rounds_harmlessly(ratio: _Ratio, weight: Fraction, rest: Linear, step: Fraction) -> bool:
    """Whether `weight * quotient + rest` reaches each multiple of the step exactly when it would with the ratio.

    That is so when the edges are short numbers, and the ratio is on an edge or further from it than rounding moves.
    """
    grids = ratio.dividend.grid, ratio.divisor.grid, rest.grid
    if grids[0] is None or grids[1] is None or grids[2] is None:
        return False
    edges = _common_grid(grids[2], step) / abs(weight)
    largest = max(map(abs, _ratio_bounds(ratio.dividend, ratio.divisor)))
    is_far = _magnitude(ratio.dividend) < _common_grid(grids[0], edges * grids[1]) / _ERROR
    return bool(is_far and largest < _short_limit(edges))


def _floor_of_ratio(dividend: Linear, divisor: Linear) -> Linear:
    """Its value matters only where the divisor is positive."""
    if not divisor.terms:
        return floor(dividend * (1 / divisor.value))
    store, key = divisor.terms[0][0].store, ("floor", dividend, divisor)
    if key not in store.terms:
        variable = store.terms[key] = Variable(store, *_ratio_bounds(dividend, divisor))
        rest = dividend - product(amount(variable), divisor)
        fits = conjunction(sign_test(-rest, equal=False), negation(sign_test(divisor - rest, equal=False)))
        variable.definition = implication(below(ZERO, divisor), fits)
    return amount(store.terms[key])
