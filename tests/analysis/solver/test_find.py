"""Brute force judges the search on strings, dates, lists and quotients. PURECORE_BLOCK_SEEDS=2000 asks more of it."""

import os
import random
from datetime import date, timedelta
from decimal import Decimal
from itertools import product

import pytest

from purecore.analysis.solver import Solver
from purecore.analysis.solver.symbolic import spelling
from purecore.model.logic.expressions import Not
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.plan.coverage import Reason
from tests.support.small_blocks import program_of

SEEDS = range(int(os.environ.get("PURECORE_BLOCK_SEEDS", "100")))
WORDS = ["".join(letters) for size in range(4) for letters in product("ab", repeat=size)]
DAYS = [date(2024, 2, 20) + timedelta(days) for days in range(16)]
LISTS = [list(items) for size in range(3) for items in product(range(4), repeat=size)]

# A type for `x` and `y`, all its values, and conditions with a sign, a number or a word to be filled in.
WORLDS = [
    (
        "String(max=3, pattern='^[ab]*$')",
        WORDS,
        "starts_with(x, {word}); ends_with(x, {word}); contains(x, {word}); x {sign} {word}; len(x) {sign} {number}; "
        "len(x) + len(y) {sign} {number}; x == y; starts_with(y, {word}); matches(x, '^a+b'); x + y == {word}; "
        'x in [{word}, "b"]; starts_with(x, y)',
    ),
    (
        "Date(min=2024-02-20, max=2024-03-06)",
        DAYS,
        "x {sign} y; days_between(x, y) {sign} {number}; weekday(x) {sign} {number}; month(y) {sign} {number}; "
        "day(x) {sign} {number}; add_days(x, {number}) {sign} 2024-02-29; day(x) {sign} weekday(y); year(x) == 2024",
    ),
    (
        "List(Int(min=0, max=3), max=2)",
        LISTS,
        "sum(x) {sign} {number}; max(x) {sign} {number}; {number} in y; x == y; x[1] {sign} {number}; "
        "len(x) {sign} len(y); all(i in y for i in x); count(i for i in x if i > 1) {sign} min(y)",
    ),
    (
        "Decimal(min=-0.5, max=1.5, scale=1)",
        [Decimal(tenths) / 10 for tenths in range(-5, 16)],
        "x / y {sign} {number}; round(x * y, 1) {sign} 0.{number}; x / 3 * 3 {sign} x; x * x {sign} y; "
        "floor({number} / x) {sign} {number}; x % y {sign} 0.{number}; round(x / 3, 2) {sign} y; x {sign} y",
    ),
]


def random_condition(dice, templates):
    signs = ("<", "<=", ">", ">=", "==", "==", "!=")
    text = dice.choice(templates).format(
        sign=dice.choice(signs), number=dice.randrange(6), word=f'"{dice.choice(WORDS)}"'
    )
    return f"not ({text})" if dice.random() < 0.3 else text


def holds(condition, inputs):
    try:
        return Interpreter({}).holds(condition, inputs)
    except EvaluationError:
        return False


@pytest.mark.parametrize("seed", SEEDS)
def test_an_input_is_found_if_there_is_one(seed):
    dice = random.Random(seed)
    type, values, templates = WORLDS[seed % len(WORLDS)]
    text = " and ".join(random_condition(dice, templates.split("; ")) for _ in range(3))
    block = program_of(f"validation B(x: {type}, y: {type}) = {text}\n").artifacts["B"]
    near = {"x": dice.choice(values), "y": dice.choice(values)}

    found = Solver(block.parameters, {}).find([block.condition], near)

    solutions = [inputs for x, y in product(values, values) if holds(block.condition, inputs := {"x": x, "y": y})]
    if not isinstance(found, Reason):
        assert found in solutions, text
        assert found == near or near not in solutions, text
    elif found is Reason.INFEASIBLE:
        assert solutions == [], text
    else:
        # What turns on a quotient's last digit is not always settled, nor disproved a tie between two unknown strings.
        assert "/ 3 * 3" in text or (not solutions and any(hard in text for hard in ("/", "(x, y)", "x + y"))), text


@pytest.mark.parametrize("target", range(0, 60, 7))
def test_the_nearest_input_is_taken_and_the_greater_of_two(target):
    text = "validation B(x: Int(min=0, max=60), y: Int(min=0, max=9)) = x == y * 6 + 1 and y != 4\n"
    block = program_of(text).artifacts["B"]

    found = Solver(block.parameters, {}).find([block.condition], {"x": target, "y": 0})

    feasible = [y * 6 + 1 for y in range(10) if y != 4]
    assert found["x"] == min(feasible, key=lambda x: (abs(x - target), -x))


@pytest.mark.parametrize("test", ["starts_with", "ends_with"])
def test_which_of_several_prefixes_go_together_is_known_without_spelling_them(test, monkeypatch):
    monkeypatch.setattr(spelling._Speller, "_refutation", lambda self: pytest.fail("Strings had to clash."))
    pieces = ["a", "b", "ab", "ba", "aba"]
    parts = [f'{test}(x, "{piece}")' for piece in pieces]
    block = program_of(f"validation V(x: String) = {' and '.join(parts)}").artifacts["V"]
    has = str.startswith if test == "starts_with" else str.endswith
    possible = {tuple(has(word, piece) for piece in pieces) for word in WORDS}

    for truths in product((False, True), repeat=len(pieces)):
        conditions = [
            part if holds else Not(part) for part, holds in zip(block.condition.operands, truths, strict=True)
        ]
        assert Solver(block.parameters, {}).exists(conditions) == (truths in possible), truths
