"""Each operation is compared with the same one on plain sets of the values that lie within reach."""

import operator
from decimal import Decimal
from fractions import Fraction
from random import Random

import pytest

from purecore.model.intervals import arithmetic
from purecore.model.intervals.cuts import Cuts
from purecore.model.intervals.sets import (
    INFINITY,
    End,
    compared,
    complement,
    contains,
    intersection,
    multiples,
    union,
)

COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
WHOLE = range(-12, 13)
HALVES = [Decimal(each) / 2 for each in range(-24, 25)]


class Whole:
    values, least, greatest = WHOLE, -INFINITY, INFINITY

    @staticmethod
    def interval(random):
        low = random.randint(-9, 6)
        return random.choice([low] * 5 + [-INFINITY]), random.choice([*range(low, low + 4), INFINITY])

    place = staticmethod(int)


class Dense:
    values, (least, greatest) = [End(each) for each in HALVES], arithmetic.ALL[0]

    @staticmethod
    def interval(random):
        low = Decimal(random.randint(-9, 6))
        if random.random() < 0.3:
            return End(low), End(low)
        return End(low, random.randint(0, 1)), End(low + random.randint(1, 3), random.randint(-1, 0))

    place = staticmethod(End)


def members(line, intervals):
    return {value for value in line.values if any(low <= value <= high for low, high in intervals)}


def some(line, random):
    return [line.interval(random) for _ in range(random.randint(0, 3))]


@pytest.mark.parametrize("line", [Whole, Dense])
def test_sets_of_intervals_behave_as_sets_of_their_values(line):
    random = Random(0)
    for _ in range(300):
        parts, second = some(line, random), union(some(line, random))
        first = union(parts)
        mine, theirs = members(line, parts), members(line, second)
        rest = complement(first, line.least, line.greatest)

        assert {value for value in line.values if contains(first, value)} == mine
        assert members(line, intersection(first, second)) == mine & theirs
        assert members(line, rest) == set(line.values) - mine
        assert union(first + rest) == ((line.least, line.greatest),)
        for sign, holds in COMPARE.items():
            limit = line.place(random.randint(-10, 10))
            assert members(line, compared(first, sign, limit)) == {value for value in mine if holds(value, limit)}


@pytest.mark.parametrize("line", [Whole, Dense])
def test_a_comparison_with_a_cut_holds_in_just_the_pieces_that_are_given_for_it(line):
    random = Random(0)
    for _ in range(100):
        points = [line.place(each) for each in random.sample(range(-9, 10), random.randint(1, 5))]
        cuts = Cuts(points)
        for sign, holds in COMPARE.items():
            pieces = cuts.where(sign, limit := random.choice(points))
            assert all(holds(value, limit) == bool(pieces >> cuts.piece_of(value) & 1) for value in line.values)


def test_a_line_has_no_piece_beyond_its_ends():
    cuts = Cuts([-5, 0, 3, 4, 20], (0, 9))

    assert [cuts.ends(piece) for piece in range(cuts.size)] == [(0, 0), (1, 2), (3, 3), (4, 4), (5, 9)]
    assert (cuts.where("<=", -5), cuts.where("==", 20), cuts.where("<", 20)) == (0, 0, cuts.all)


def test_no_whole_number_lies_between_two_neighbours():
    cuts = Cuts(map(End, (1, 2, Decimal("2.5"), 4)), arithmetic.ALL[0])

    assert cuts.with_multiples(1) == sum(1 << cuts.piece_of(End(each)) for each in range(6))


@pytest.mark.parametrize("unit", [1, 3, Decimal("0.5"), Fraction(3, 2)])
def test_multiples_are_counted_within_open_and_closed_ends(unit):
    random = Random(0)
    for _ in range(200):
        low, high = Dense.interval(random)
        first, last = multiples(low, high, unit)

        assert list(range(first, last + 1)) == [k for k in range(-30, 30) if low <= End(k * unit) <= high]


def test_arithmetic_leaves_out_no_result():
    random = Random(0)
    for _ in range(100):
        left, right = union(some(Dense, random)), union(some(Dense, random))
        total, product = arithmetic.added(left, arithmetic.negated(right)), arithmetic.multiplied(left, right)
        for a, _ in members(Dense, left):
            for b, _ in members(Dense, right):
                assert contains(total, End(a - b))
                assert contains(product, End(a * b))
