"""The calendar in arithmetic. A date is its ordinal, and an instant its seconds since the midnight before day 1."""

from __future__ import annotations

from datetime import date, datetime, timedelta
from fractions import Fraction
from itertools import accumulate

from purecore.analysis.solver.arithmetic.linear import (
    ONE,
    ZERO,
    Linear,
    amount,
    choice,
    either,
    exactly,
    finite_choices,
    total,
)
from purecore.analysis.solver.arithmetic.operations import at_most, below, between, floor, is_multiple, is_zero
from purecore.analysis.solver.arithmetic.terms import Term, Variable, conjunction, disjunction, implication, negation
from purecore.model.types.temporal import LAST_DAY

MICROSECOND = Fraction(1, 10**6)

_MONTH_DAYS = (0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_DAYS_BEFORE = tuple(accumulate(_MONTH_DAYS))


def offset_of(instant: datetime) -> int:
    """In minutes."""
    return (instant.utcoffset() or timedelta()) // timedelta(minutes=1)


def weekday(ordinal: Linear) -> Linear:
    return ordinal - floor((ordinal - 1) * Fraction(1, 7)) * 7


def ordinal_of(year: Linear, month: Linear, day: Linear) -> tuple[Linear, Term]:
    """A date, and whether there is such a one."""
    years = year - 1
    leap_days = (floor(years * Fraction(1, every)) * sign for every, sign in ((4, 1), (100, -1), (400, 1)))
    fourth, hundredth, four_hundredth = (is_multiple(year, Fraction(every)) for every in (4, 100, 400))
    is_leap = conjunction(fourth, disjunction(negation(hundredth), four_hundredth))
    days, exists = _day_of_year(month, day, is_leap)
    return total((years * 365, *leap_days, days)), conjunction(between(1, year, 9999), exists)


def parts_of(ordinal: Linear) -> tuple[Linear, ...]:
    """The year, the month and the day. They matter only for an ordinal that is a date's."""
    first, last = (date.fromordinal(int(max(1, min(end, LAST_DAY)))) for end in ordinal.bounds)
    if first == last:
        return exactly(first.year), exactly(first.month), exactly(first.day)
    if choices := finite_choices(ordinal):
        known = [(guard, parts_of(each)) for guard, each in choices]
        return tuple(choice([(guard, parts[place]) for guard, parts in known]) for place in range(3))
    store = ordinal.terms[0][0].store
    limits = {"era": (0, 24), "century": (0, 3), "olympiad": (0, 24), "rest": (0, 3)}
    limits |= {"year": (first.year, last.year), "month": (1, 12), "day": (1, 31)}
    is_new = ("year", ordinal) not in store.terms
    if is_new:
        store.terms.update(((name, ordinal), Variable(store, *limit)) for name, limit in limits.items())
    era, century, olympiad, rest, year, month, day = (amount(store.terms[name, ordinal]) for name in limits)
    if is_new:
        # Counting in the calendar's own cycles needs no division.
        is_leap = conjunction(is_zero(rest - 3), disjunction(below(olympiad, exactly(24)), is_zero(century - 3)))
        days, exists = _day_of_year(month, day, is_leap)
        agrees = conjunction(
            exists,
            is_zero(total((era * 400, century * 100, olympiad * 4, rest, ONE, -year))),
            is_zero(total((era * 146_097, century * 36_524, olympiad * 1461, rest * 365, days, -ordinal))),
        )
        for name in ("year", "month", "day"):
            variable = store.terms[name, ordinal]
            assert isinstance(variable, Variable)
            variable.definition = implication(between(1, ordinal, LAST_DAY), agrees)
    return year, month, day


def _day_of_year(month: Linear, day: Linear, is_leap: Term) -> tuple[Linear, Term]:
    months = [(is_zero(month - number), number) for number in range(1, 13)]
    before = choice([(guard, exactly(_DAYS_BEFORE[number - 1])) for guard, number in months])
    leap_day = either(conjunction(is_leap, below(exactly(2), month)), ONE, ZERO)
    fits = [conjunction(guard, at_most(day, exactly(_MONTH_DAYS[number]))) for guard, number in months]
    fits.append(conjunction(is_leap, is_zero(month - 2), is_zero(day - 29)))
    return total((before, leap_day, day)), conjunction(at_most(ONE, day), disjunction(*fits))
