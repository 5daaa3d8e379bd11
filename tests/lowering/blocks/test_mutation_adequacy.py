"""One change to the text of a realistic block must fail one of the original's cases.

These inputs are too many for brute force, which judges the mutants of random blocks in `test_block_oracles.py`.
A mutant that survives here must agree with the original on a grid of every constant and its neighbours.
"""

import re
from decimal import Decimal
from itertools import product

import pytest

from purecore.lowering.generated import unit_cases
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from tests.support.small_blocks import program_of

TIERS = ("bronze", "silver", "gold")
ORDERINGS = ("<", "<=", ">", ">=", "==", "!=")
NUMBER = r"(?<![\w.])\d+(?:\.\d+)?|(?<=\.\.)\d+"
TYPES = {
    "score": ("Int(min=0, max=1000)", 1, 1000),
    "months": ("Int(min=0, max=360)", 1, 360),
    "amount": ("Decimal(min=0, max=1000000, scale=2)", Decimal("0.01"), 1000000),
}
BLOCKS = [
    ("validation", "", '= amount <= 5000 and (score >= 450 or tier == "gold") and not (months > 60)'),
    ("validationset", "", "{\nlong: months >= 18\nsolvent: amount >= 1500 or score == 0\n}"),
    ("formula", "-> Decimal", "= amount * 0.01 * (if months > 24 then 24 else months) + max(score - 700, 0)"),
    (
        "tree",
        "-> Int",
        "{\nwhen score >= 700 {\nwhen amount > 250000 then 2\notherwise 1\n}\nwhen score >= 400 then 2\notherwise 3\n}",
    ),
    *(
        (
            "table",
            f"-> (rate: Decimal) hit={hit}",
            "{\n| tier | score | rate |\n| gold | >= 700 | 0.035 |\n| silver, gold | [500..750) | 0.06 |\n"
            "| not(gold) | < 300 | 0.19 |\n| - | <= 600 | 0.11 |\n}",
        )
        for hit in ("first", "collect", "sum", "min", "max", "count")
    ),
]


def neighbours(number):
    step = Decimal(1).scaleb(Decimal(number).as_tuple().exponent)
    return [str(Decimal(number) + change) for change in (-step, step)]


def mutants(body):
    rules = {
        NUMBER: neighbours,
        r"[<>]=?|(?<!tier )==": lambda sign: [other for other in ORDERINGS if other != sign],
        r"\b(and|or)\b": lambda word: ["or" if word == "and" else "and"],
        r"\bnot (?=\()": lambda _: [""],
        r"\bmax\b": lambda _: ["min"],
        "|".join(TIERS): lambda tier: [other for other in TIERS if other != tier],
        r"\[": lambda _: ["("],
        r"(?<=\d)\)(?= \|)": lambda _: ["]"],
        r"(?m)^\|.*\d \|\n": lambda _: [""],
        r"(?m)^\|.*\d \|\n\|.*\d \|\n": lambda rows: ["".join(reversed(rows.splitlines(keepends=True)))],
    }
    for pattern, changes in rules.items():
        for found in re.finditer(pattern, body):
            yield from (body[: found.start()] + change + body[found.end() :] for change in changes(found[0]))


def grid(names, body):
    constants = {0, *map(int, filter(str.isdigit, re.findall(NUMBER, body)))}
    columns = []
    for name in names:
        if name == "tier":
            columns.append(TIERS)
            continue
        _, step, most = TYPES[name]
        values = {each + offset for each in (*constants, most) for offset in (-1, -step, 0, step, 1)}
        columns.append([value for value in values if 0 <= value <= most])
    return [dict(zip(names, values, strict=True)) for values in product(*columns)]


def outcome(artifacts, inputs):
    try:
        return Interpreter(artifacts).run(artifacts["B"], inputs).expectation()
    except EvaluationError:
        return None


@pytest.mark.parametrize(("sort", "result", "body"), BLOCKS, ids=[f"{sort} {result}" for sort, result, _ in BLOCKS])
def test_the_cases_catch_every_mutant_that_differs(sort, result, body):
    names = [name for name in (*TYPES, "tier") if name in body]
    types = {"tier": f"Enum({', '.join(TIERS)})"} | {name: type for name, (type, *_) in TYPES.items()}
    head = f"{sort} B({', '.join(f'{name}: {types[name]}' for name in names)}) {result} "
    original = program_of(f"{head}{body}\n").artifacts

    cases = unit_cases(original["B"], original, 0, spread=0).cases

    caught = 0
    for text in mutants(body):
        mutant = program_of(f"{head}{text}\n").artifacts
        if any(outcome(mutant, case.inputs) != case.expect for case in cases):
            caught += 1
            continue
        for inputs in grid(names, body):
            assert outcome(mutant, inputs) == outcome(original, inputs), f"{text}\nsurvives, but differs on {inputs}"
    assert caught >= 10
    # Three edges for each comparison, and a case for each leaf, of which there may be one more.
    comparisons = len(re.findall(rf"[<>]=?|==|\bmax\b|\[|\.\.|(?<!\")(?:{'|'.join(TIERS)})", body))
    assert sum(not case.id.startswith(("valid.", "boundary.")) for case in cases) <= 4 * comparisons + 1
