"""Covering arrays, judged by brute force."""

import os
import random
import subprocess
import sys
from collections import Counter
from itertools import combinations, product
from math import prod

import pytest

from purecore.analysis.covering import Constraint, array, covering_array, solver


def tuples_in(rows, strength):
    return {cells for row in rows for cells in combinations(enumerate(row), min(strength, len(row)))}


def is_allowed(row, constraints):
    return all(each.allows(tuple(row[factor] for factor in each.factors)) for each in constraints)


def allowed_rows(levels, constraints):
    return [row for row in product(*map(range, levels)) if is_allowed(row, constraints)]


def assert_covers(levels, strength, constraints, allowed=None):
    allowed = allowed_rows(levels, constraints) if allowed is None else allowed
    covering = covering_array(levels, strength, constraints)
    assert set(covering.rows) <= set(allowed)
    assert len(set(covering.rows)) == len(covering.rows)
    assert tuples_in(covering.rows, strength) == tuples_in(allowed, strength)
    assert covering.complete
    return covering.rows


def assert_covers_freely(levels, strength):
    covering = covering_array(levels, strength)
    columns = list(zip(*covering.rows, strict=True))
    assert [set(column) for column in columns] == [set(range(count)) for count in levels]
    for factors in combinations(range(len(levels)), strength):
        seen = set(zip(*(columns[factor] for factor in factors), strict=True))
        assert len(seen) == prod(levels[factor] for factor in factors)
    assert covering.complete
    return covering.rows


def random_problem(seed):
    chance = random.Random(seed)
    levels = [chance.choice([1, 2, 2, 3, 3, 4, 5]) for _ in range(chance.randint(1, 7))]
    constraints = []
    for _ in range(chance.randint(0, 5)):
        # Factors are drawn with replacement, so some constraints name one twice.
        factors = tuple(chance.choices(range(len(levels)), k=chance.choice([1, 2, 2, 2, 3, 3, 6])))
        share = chance.choice([0.4, 0.7, 0.9])
        table = {each for each in product(*(range(levels[factor]) for factor in factors)) if chance.random() < share}
        constraints.append(Constraint(factors, table.__contains__))
    return levels, constraints


@pytest.mark.parametrize("strength", [1, 2, 3])
@pytest.mark.parametrize("tables", [True, False])
def test_random_problems_agree_with_brute_force(strength, tables, monkeypatch):
    if not tables:
        monkeypatch.setattr(solver, "SMALL_TABLE", 0)
        monkeypatch.setattr(solver, "LARGE_TABLE", 0)
    heights = [len(assert_covers(levels, strength, rules)) for levels, rules in map(random_problem, range(150))]
    assert min(heights) == 0 < max(heights)


def test_running_out_of_steps_for_fitting_loses_no_tuple(monkeypatch):
    monkeypatch.setattr(solver, "FITTING_STEPS", 0)
    for seed in range(150, 250):
        levels, constraints = random_problem(seed)
        assert_covers(levels, 2 + seed % 2, constraints)


@pytest.mark.parametrize("steps", [0, 10, 100])
def test_a_spent_budget_never_gives_a_forbidden_row_or_a_false_claim(steps, monkeypatch):
    monkeypatch.setattr(solver, "TOTAL_STEPS", steps)
    claims = set()
    for seed in range(120):
        levels, constraints = random_problem(seed)
        strength = 2 + seed % 2
        allowed = allowed_rows(levels, constraints)
        covering = covering_array(levels, strength, constraints)
        assert set(covering.rows) <= set(allowed)
        if covering.complete:
            assert tuples_in(covering.rows, strength) == tuples_in(allowed, strength)
        claims.add(covering.complete)
    assert claims == {True, False}


@pytest.mark.parametrize(
    ("levels", "most"),
    [
        ([3] * 4, 9),
        ([3] * 13, 18),
        ([4] * 15 + [3] * 17 + [2] * 29, 37),
        ([4] + [3] * 39 + [2] * 35, 27),
        ([2] * 100, 15),
        ([10] * 20, 210),
    ],
)
def test_pairwise_arrays_are_no_larger_than_picts(levels, most):
    assert len(assert_covers_freely(levels, 2)) <= most


@pytest.mark.parametrize(
    ("order", "strength"),
    [(order, 2) for order in (2, 3, 4, 5, 7, 8, 9, 16, 25, 27)] + [(3, 3), (4, 3), (8, 3), (9, 3)],
)
def test_prime_powers_give_orthogonal_arrays(order, strength):
    assert len(assert_covers_freely([order] * (order + 1), strength)) == order**strength


@pytest.mark.parametrize(
    ("count", "width", "strength"),
    [
        *[(2, width, 2) for width in (4, 5, 11, 16, 36)],
        *[(3, width, 2) for width in (5, 15, 16, 54)],
        *[(4, 24, 2), (5, 35, 2), (6, 5, 2)],
        *[(2, 4, 3), (2, 12, 3), (3, 8, 3), (3, 14, 3), (4, 6, 3), (4, 12, 3), (4, 20, 3), (5, 10, 3), (6, 5, 3)],
    ],
)
def test_uniform_shapes_are_covered(count, width, strength):
    assert_covers_freely([count] * width, strength)


def test_one_level_factors_add_no_rows():
    assert len(assert_covers_freely([1, 3, 1, 3, 3, 1], 2)) == 9
    assert covering_array([1, 1, 1], 3) == ([(0, 0, 0)], True)


def test_fewer_factors_than_the_strength_gives_every_allowed_row():
    assert covering_array([], 2) == ([()], True)
    assert covering_array([3], 2) == ([(0,), (1,), (2,)], True)
    assert covering_array([2, 2], 3, [Constraint((1, 0), lambda pair: pair != (1, 0))]).rows == [(0, 0), (1, 0), (1, 1)]


def test_unsatisfiable_problems_have_no_rows():
    triangle = [Constraint(pair, lambda pair: pair[0] != pair[1]) for pair in combinations(range(3), 2)]
    assert covering_array([2, 2, 2, 5], 2, triangle) == ([], True)
    assert covering_array([2, 2], 2, [Constraint((), lambda _: False)]) == ([], True)
    assert covering_array([2, 0, 2], 2) == ([], True)


def test_a_long_chain_implies_which_pairs_are_impossible():
    chain = [Constraint((factor, factor + 1), lambda pair: pair[0] <= pair[1]) for factor in range(24)]
    allowed = [(0,) * zeros + (1,) * (25 - zeros) for zeros in range(26)]
    assert_covers([2] * 25, 2, chain, allowed)


@pytest.mark.parametrize("strength", [2, 3])
@pytest.mark.parametrize("as_one", [False, True])
def test_seven_fields_are_not_applicable_exactly_when_the_first_is_zero(strength, as_one):
    def agree(row):
        return all((level == 0) == (row[0] == 0) for level in row)

    scopes = [tuple(range(8))] if as_one else [(0, field) for field in range(1, 8)]
    allowed = [(0,) * 8, *product((1, 2), *[(1, 2, 3)] * 7)]
    assert_covers([3] + [4] * 7, strength, [Constraint(scope, agree) for scope in scopes], allowed)


def test_a_needle_in_a_wide_constraint_is_found():
    needles = [(2, 0, 1, 1, 2, 0, 2, 1, 0), (1, 2, 2, 0, 1, 1, 0, 2, 1)]
    assert_covers([3] * 9, 2, [Constraint(tuple(range(9)), needles.__contains__)], needles)


@pytest.mark.parametrize(
    "allows", [any, lambda row: sum(map(bool, row)) <= 2, lambda row: sum(row) % 5 == 3, lambda row: sum(row) >= 44]
)
def test_a_constraint_too_wide_to_list_loses_no_pair(allows):
    covering = covering_array([3] * 24, 2, [Constraint(tuple(range(24)), allows)])
    assert all(map(allows, covering.rows))
    assert len(tuples_in(covering.rows, 2)) == 276 * 9
    assert covering.complete


def test_what_cannot_be_proved_impossible_is_admitted(monkeypatch):
    monkeypatch.setattr(solver, "TOTAL_STEPS", 5_000)
    allowed = [tuple(int(factor == chosen) for factor in range(30)) for chosen in range(-1, 30)]
    covering = covering_array([2] * 30, 2, [Constraint(tuple(range(30)), lambda row: sum(row) <= 1)])
    assert set(covering.rows) <= set(allowed)
    assert tuples_in(covering.rows, 2) == tuples_in(allowed, 2)
    assert not covering.complete


def test_no_question_is_asked_twice_and_an_easy_constraint_is_not_listed():
    asked = Counter()

    def allows(row):
        asked[row] += 1
        return sum(row) > 3

    assert covering_array([4] * 8, 2, [Constraint(tuple(range(8)), allows)]).complete
    assert max(asked.values()) == 1
    assert len(asked) < 4**8 // 10


@pytest.mark.parametrize("limit", ["MOST_TUPLES", "MOST_TUPLES_OF_ONE_FACTOR_SET"])
def test_too_large_a_problem_falls_back_to_pairs(limit, monkeypatch):
    monkeypatch.setattr(array, limit, 200)
    covering = covering_array([7, 6, 5, 4], 3)
    assert tuples_in(covering.rows, 2) == tuples_in(allowed_rows([7, 6, 5, 4], []), 2)
    assert not covering.complete


def test_rows_do_not_depend_on_the_process():
    program = (
        "from purecore.analysis.covering import *;"
        "print(covering_array([4, 3, 5, 2, 3, 3], 3, [Constraint((0, 2, 4), lambda row: sum(row) % 3 > 0)]))"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", program], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second
    assert b"complete=True" in first


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([2, 2], 4), "strength must be"),
        (([2, -1], 2), "Factor 1 cannot"),
        (([2, 2], 2, [Constraint((2,), any)]), "names factor 2"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        covering_array(*arguments)
