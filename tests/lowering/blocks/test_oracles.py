"""Brute force judges the cases of random small blocks. PURECORE_BLOCK_SEEDS=2000 tries more of them."""

import os
from decimal import Decimal
from fractions import Fraction

import pytest

from purecore.analysis.solver import goals
from purecore.lowering.generated import unit_cases
from purecore.model.plan.coverage import Reason
from tests.support.generating import block_cases
from tests.support.small_blocks import POLICIES, SORTS, long_tree, program_of, random_specification

SEEDS = range(int(os.environ.get("PURECORE_BLOCK_SEEDS", "77")))


def plain_inputs(specification, case):
    values = {name: case.inputs.get(name) for name in specification.inputs}
    return {name: Fraction(value) if isinstance(value, Decimal) else value for name, value in values.items()}


def is_from_logic(id):
    return not id.startswith(("valid.", "boundary."))


def expected_by(case):
    expect = case.expect
    if expect.failed_rules is not None:
        assert expect.bool_result == (not expect.failed_rules)
        return list(expect.failed_rules)
    return expect.bool_result if expect.outputs is None else next(iter(expect.outputs.values()))


def leaves_of(branches, labelled):
    """Each leaf of the specification, with the compiler's label for it."""
    for branch, mutant in zip(branches[1:], labelled, strict=True):
        yield from leaves_of(branch[2], mutant.branches) if mutant.branches else [(branch, mutant.label)]


def places_by_brute_force(specification, block, inputs):
    """For the id of each row, leaf and rule, whether each of these inputs reaches it."""
    top = specification.blocks[-1]
    if top[0] == "table":
        hits = [specification.matching(top, each) for each in inputs]
        return {f"row.{row.label}": [index in hit for hit in hits] for index, row in enumerate(block.rows)}
    if top[0] == "tree":
        ways = [specification.way(top[3], each) for each in inputs]
        leaves = leaves_of(top[3], block.branches)
        return {f"leaf.{label}": [bool(way) and way[-1] is leaf for way in ways] for leaf, label in leaves}
    if top[0] == "validation":
        verdicts = [specification.run(top, each) for each in inputs]
        return {"validation.passes": verdicts, "validation.fails": [not each for each in verdicts]}
    if top[0] == "validationset":
        failed = [specification.run(top, each) for each in inputs]
        verbs = (("passes", False), ("fails", True))
        return {
            f"rule.{rule}.{verb}": [(rule in f) == v for f in failed] for rule in ("one", "two") for verb, v in verbs
        }
    return {}


def test_the_seeds_reach_every_block_and_hit_policy():
    tops = [random_specification(seed).blocks[-1] for seed in SEEDS]
    assert {top[0] for top in tops} == set(SORTS)
    assert {top[2] for top in tops if top[0] == "table"} == set(POLICIES)


@pytest.mark.parametrize("seed", SEEDS)
def test_cases_are_right_complete_and_catch_every_mutant(seed):
    judge(random_specification(seed), seed)


@pytest.mark.parametrize("seed", [seed for seed in SEEDS[::3] if random_specification(seed).blocks[-1][0] == "table"])
def test_cases_of_a_sliced_table_agree_with_brute_force(seed, monkeypatch):
    """That is how a large table is treated when it is not plain."""
    monkeypatch.setattr(goals, "_MOST_SHOWN_WHOLE", 0)
    monkeypatch.setattr(goals, "_box_seeker", lambda block: None)

    judge(random_specification(seed), seed)


@pytest.mark.parametrize("seed", [seed for seed in SEEDS if SORTS[min(seed % 7, 4)] in ("tree", "validationset")])
def test_cases_of_a_sliced_tree_or_set_agree_with_brute_force(seed, monkeypatch):
    monkeypatch.setattr(goals, "_MOST_SHOWN_WHOLE", 0)

    judge(random_specification(seed), seed)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 4])
def test_cases_of_a_long_tree_of_plain_conditions_agree_with_brute_force(seed, monkeypatch):
    monkeypatch.setattr(goals, "_MOST_SHOWN_WHOLE", 0)

    judge(long_tree(seed), seed)


def judge(specification, seed):
    artifacts = program_of(specification.text).artifacts
    block = artifacts[specification.name]

    # The signature's cases can stand in for some of the logic's, so every other seed has them too.
    generated = unit_cases(block, artifacts, seed, spread=0) if seed % 2 else block_cases(block, artifacts, seed)

    every = specification.every_input()
    tried = [(plain_inputs(specification, case), (expected_by(case),)) for case in generated.cases]
    for inputs, expected in tried:
        assert inputs in every
        assert specification.outcome(inputs) == expected, (specification.text, inputs)
    assert len({case.id for case in generated.cases}) == len(tried)

    defined = [(inputs, outcome) for inputs in every if (outcome := specification.outcome(inputs))]
    possible = places_by_brute_force(specification, block, [inputs for inputs, _ in defined])
    reached = places_by_brute_force(specification, block, [inputs for inputs, _ in tried])
    reasons = {each.target: each.reason for each in generated.uncovered if is_from_logic(each.target)}
    assert set(reasons.values()) <= {Reason.INFEASIBLE}, (specification.text, generated.uncovered)
    for id, hits in possible.items():
        assert any(reached[id]) == any(hits), (specification.text, id)
        assert (id in reasons) != any(hits), (specification.text, id)

    for mutant in specification.mutants():
        if all(mutant.outcome(inputs) == expected for inputs, expected in tried):
            missed = next((inputs for inputs, outcome in defined if mutant.outcome(inputs) != outcome), None)
            assert missed is None, f"{specification.text}\nis not told from\n{mutant.text}\nthough it is on {missed}"
    # A block with no comparison still needs a case or two for its arithmetic.
    assert sum(is_from_logic(case.id) for case in generated.cases) <= 4 * specification.comparisons() + 3, (
        specification.text
    )
