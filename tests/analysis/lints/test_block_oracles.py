"""Brute force judges the findings about random small blocks. PURECORE_BLOCK_SEEDS=2000 tries more of them."""

import os
import re
from decimal import Decimal
from fractions import Fraction
from json import loads

import pytest

from purecore.analysis.lints.queries import BlockCode
from tests.support import small_blocks
from tests.support.findings import findings_in
from tests.support.small_blocks import (
    GRADES,
    SINGLE_HIT,
    NoResult,
    long_tree,
    nodes_of,
    program_of,
    random_specification,
)

SEEDS = range(0, 3 * int(os.environ.get("PURECORE_BLOCK_SEEDS", "77")), 3)


def example_in(message):
    (text,) = re.findall(r"`(a = [^`]*)`", message)
    values = loads("{" + re.sub(r"(\w+) = ", r'"\1": ', text) + "}", parse_float=Decimal)
    return {name: Fraction(value) if isinstance(value, Decimal) else value for name, value in values.items()}


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except NoResult as failure:
        return failure


def table_truths(specification, table, every):
    """For each code, what shows it on an input, and the lines that must have it."""
    policy, rows = table[2], table[4:]

    def clashing(inputs):
        hits = specification.matching(table, inputs) if policy in ("unique", "any") else []
        values = {row: attempt(specification.value, rows[row][1], inputs) if policy == "any" else row for row in hits}
        known = [row for row in hits if not isinstance(values[row], NoResult)]
        return {row for row in known for other in known if other < row and values[other] != values[row]}

    def taken(inputs):
        hits = specification.matching(table, inputs)
        return sorted(hits, key=lambda row: GRADES.index(rows[row][1][1]))[:1] if policy == "priority" else hits

    def is_gap(inputs):
        return policy in SINGLE_HIT and not specification.matching(table, inputs)

    dead = set(range(len(rows))).difference(*map(taken, every))
    return {
        BlockCode.GAP: (is_gap, any(map(is_gap, every))),
        BlockCode.FORBIDDEN_OVERLAP: (clashing, len(set().union(*map(clashing, every)))),
        BlockCode.DEAD_ROW: (None, len(dead)),
    }


def tree_truths(specification, tree, every):
    def stranded_in(inputs):
        way = attempt(specification.way, tree[3], inputs)
        if isinstance(way, NoResult) or (way and way[-1][2][0] != "branches"):
            return None
        return id(way[-1] if way else tree)

    def dead_among(branches, inputs):
        count = 0
        for branch in branches[1:]:
            level = ("branches", *((*each[:2], ("null",), each) for each in branches[1:]))
            ways = ((each, attempt(specification.way, level, each)) for each in inputs)
            taking = [each for each, way in ways if isinstance(way, list) and way and way[0][3] is branch]
            count += not taking or (branch[2][0] == "branches" and dead_among(branch[2], taking))
        return count

    gaps = set(map(stranded_in, every)) - {None}
    return {BlockCode.GAP: (stranded_in, len(gaps)), BlockCode.DEAD_BRANCH: (None, dead_among(tree[3], every))}


def never_passing(specification, rules, every):
    """How many rules fail somewhere and pass nowhere; or else whether they do so together."""

    def never(rule):
        verdicts = [attempt(specification.value, rule, inputs) for inputs in every]
        return False in verdicts and True not in verdicts

    return sum(map(never, rules)) or never(("and", *rules))


@pytest.mark.parametrize(
    ("make", "seed"), [*((random_specification, seed) for seed in SEEDS), *((long_tree, seed) for seed in SEEDS[::3])]
)
def test_findings_are_true_and_none_is_missed(make, seed, monkeypatch):
    monkeypatch.setattr("purecore.analysis.lints.blocks.MOST_OF_A_SORT", 100)
    specification = make(seed)
    (block,) = specification.blocks
    every = specification.every_input()

    def divides_by_zero(inputs):
        result = attempt(specification.run, block, inputs)
        return isinstance(result, NoResult) and result.args == ("zero",)

    def misfits(inputs):
        outcome = specification.outcome(inputs) if block[0] == "formula" else None
        return outcome and not small_blocks.LEAST_RESULT <= outcome[0] <= small_blocks.GREATEST_RESULT

    truths = dict.fromkeys(BlockCode, (None, 0))
    truths[BlockCode.POSSIBLE_FAULT] = divides_by_zero, any(map(divides_by_zero, every))
    truths[BlockCode.OUTPUT_MAY_NOT_FIT] = misfits, any(map(misfits, every))
    if block[0].startswith("validation"):
        truths[BlockCode.NEVER_PASSES] = None, never_passing(specification, block[2:], every)
    if block[0] in ("table", "tree"):
        truths |= (table_truths if block[0] == "table" else tree_truths)(specification, block, every)

    found = findings_in(program_of(specification.text), "W41", "E41")

    one_sided = [each for each in found if each.message.startswith(("This `then`", "This `else`"))]
    assert len(one_sided) == one_sided_conditionals(specification, block, every), specification.text
    for code, (shows, count) in truths.items():
        messages = [each.message for each in found if each.code is code and each not in one_sided]
        assert len(messages) == count, (specification.text, code, messages)
        for message in messages if shows else ():
            assert example_in(message) in every
            assert shows(example_in(message)), (specification.text, message)


def one_sided_conditionals(specification, block, every):
    """How many `if`s go only one way, in the runs that have a result."""
    ways = {id(node): set() for node in nodes_of(block) if node[0] == "if"}

    class Watched(small_blocks.Specification):
        def value(self, node, names):
            if node[0] == "if":
                seen.append((id(node), super().value(node[1], names)))
            return super().value(node, names)

    for inputs in every if ways else ():
        seen = []
        if Watched(specification.inputs, specification.blocks).outcome(inputs):
            for node, way in seen:
                ways[node].add(way)
    return sum(len(taken) == 1 for taken in ways.values())
