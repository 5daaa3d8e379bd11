"""Brute force judges what is said of chains of tables, and of flows that call them. PURECORE_CHAIN_SEEDS tries more."""

import os
import random
import re
from collections import Counter

import pytest

from purecore.analysis.lints import find
from purecore.analysis.proofs import prove
from purecore.lowering.generated import unit_cases
from purecore.model.plan.coverage import Reason
from tests.support.chains import BEFORE, CUTS, GREATEST, Chain, ChainFlow
from tests.support.small_flows import INPUTS, PRELUDE, program_of, random_condition, value

SEEDS = range(int(os.environ.get("PURECORE_CHAIN_SEEDS", "8")))


def example_in(text):
    return {name: int(number) for name, number in re.findall(r"\b([xy]) = (\d+)", text)}


def policies_on(name, claims):
    return "".join(f"policy P{n} on {name} {{ when {when} expect {then} }}\n" for n, (when, then) in enumerate(claims))


def random_claims(seed, output, values):
    chance = random.Random(seed)
    return [(f"x >= {chance.choice([0, *CUTS])} and y <= {chance.randint(0, 3)}", f"{output} != {it}") for it in values]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_chains_cases_reach_every_row_that_can_be_reached(seed):
    chain = Chain(seed)
    artifacts, top = program_of(chain.text).artifacts, len(chain.tables) - 1
    possible, reached = set(), set()
    for inputs in chain.inputs:
        chain.run(top, **inputs, taken=possible)

    generated = unit_cases(artifacts[chain.name], artifacts, seed)

    for case in generated.cases:
        assert case.expect.outputs == {"out": chain.run(top, **case.inputs, taken=reached)}, chain.text
    assert reached == possible, chain.text
    reasons = {each.target: each.reason for each in generated.uncovered}
    assert set(reasons.values()) <= {Reason.INFEASIBLE}, chain.text
    for level in range(top + 1):
        for index, row in enumerate(artifacts[f"R{level}"].rows):
            is_listed = any(f"R{level}.row.{row.label}" == each.split("call.")[-1].split("@")[0] for each in reasons)
            assert not (is_listed and (level, index) in possible), (chain.text, reasons)


@pytest.mark.parametrize("seed", SEEDS)
def test_findings_about_a_chain_are_true_and_none_is_missed(seed):
    chain = Chain(seed)
    program = program_of(chain.text)

    found = find(program, strict=True)

    expected = Counter()
    for level in range(len(chain.tables)):
        table = program.artifacts[f"R{level}"]
        taken = {chain.row_for(level, *inputs.values(), before) for inputs in chain.inputs for before in BEFORE}
        results = [chain.run(level, **inputs) for inputs in chain.inputs]
        expected.update(("W4103", row.span.start) for n, row in enumerate(table.rows) if n not in taken)
        expected.update([("W4106", level)] * (max(results) > GREATEST))
    told = Counter()
    for each in found:
        if each.code == "W4106":
            level = int(re.search(r"of `T(\d)`", each.message)[1])
            assert chain.run(level, **example_in(each.message)) > GREATEST, chain.text
            told[each.code, level] += 1
        elif each.code == "W4108":
            assert each.span.text == "y + 1" and example_in(each.help)["y"] == 3, chain.text
        else:
            told[each.code, each.span.start] += 1
    assert told == expected, chain.text
    assert any(each.code == "W4108" for each in found) == ("y + 1)" in chain.text), chain.text


@pytest.mark.parametrize("seed", SEEDS)
def test_a_claim_about_a_chain_is_proved_exactly_if_it_holds(seed):
    chain, claims = Chain(seed), random_claims(seed, "result.out", range(7))
    program = program_of(chain.text + policies_on(chain.name, claims))

    def result(inputs):
        return chain.run(len(chain.tables) - 1, **inputs)

    for banned, ((when, _), policy) in enumerate(zip(claims, program.policies, strict=True)):
        proof = prove(policy, program)
        if any(value(when, inputs) and result(inputs) == banned for inputs in chain.inputs):
            assert proof.verdict == "refuted" and value(when, proof.inputs), chain.text
            assert result(proof.inputs) == banned, chain.text
        else:
            assert proof.verdict == "proved", (chain.text, when, banned)


def ending_places(moves):
    ending = {after for _, _, after in moves if after[0] == "End"}
    while more := {place for place, _, after in moves if after in ending} - ending:
        ending |= more
    return ending


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_cases_findings_and_proofs_of_a_flow_over_a_chain_agree_with_brute_force(seed):
    flow, claims = ChainFlow(seed), random_claims(seed, "result.last", range(4))
    program = program_of(flow.text + policies_on("F", claims))
    graphs = [(inputs, flow.moves(inputs)) for inputs in flow.chain.inputs]
    moves = [move for _, some in graphs for move in some]
    coverable = {it.label for _, some in graphs for _, it, after in some if after in ending_places(some)}

    generated = unit_cases(program.artifacts["F"], program.artifacts, seed)

    walked = set()
    for case in generated.cases:
        place = ("A", 0)
        for step in case.steps:
            arrow, place = flow.send(case.inputs, place, step.event, step.arguments)
            assert (arrow is None) if step.refused else (arrow.label == step.label), flow.text
            walked |= {arrow.label} if arrow else set()
        assert place[0] != "End" or case.expect.outputs == {"last": place[1]}, flow.text
    assert walked == coverable, flow.text
    reasons = {each.target: each.reason for each in generated.uncovered}
    for arrow in flow.arrows:
        proofs = (None,) if arrow.label in coverable else (Reason.INFEASIBLE, Reason.UNREACHABLE, Reason.DEAD_END)
        assert reasons.get(f"{arrow.source}.{arrow.label}.{arrow.target}") in proofs, flow.text

    found = find(program, strict=True)
    visited = {"A", *(after[0] for _, _, after in moves if after[1] <= 3)}
    never = {it.label for it in flow.arrows if it.source in visited} - {it.label for _, it, _ in moves}
    assert {each.message.split("`")[1] for each in found if each.code == "W4201"} == never, flow.text
    codes = {each.code for each in found}
    assert ("W4206" in codes) == any(after[1] > 3 for _, _, after in moves), flow.text
    assert "W4109" not in codes, flow.text

    for banned, ((when, _), policy) in enumerate(zip(claims, program.policies, strict=True)):
        afters = {after for inputs, some in graphs if value(when, inputs) for _, _, after in some}
        proof = prove(policy, program)
        if ("End", banned) in afters:
            assert proof.verdict == "refuted" and value(when, proof.inputs), flow.text
            assert ("End", banned) in [after for _, _, after in flow.moves(proof.inputs)], flow.text
        elif any(n > 3 for _, n in afters):
            assert proof.verdict == "undecided", flow.text
        else:
            assert proof.verdict == ("proved" if any(state == "End" for state, _ in afters) else "vacuous"), flow.text


@pytest.mark.parametrize("seed", SEEDS)
def test_preconditions_are_called_unsatisfiable_exactly_if_they_are(seed):
    chance = random.Random(seed)
    rules = [random_condition(chance, ["a", "b"]) for _ in range(3)]
    lines = "".join(f"require r{n}: {rule}\n" for n, rule in enumerate(rules))

    found = find(program_of(f"{PRELUDE}action A(a: Int(min=0, max=5), b: Int(min=0, max=3), f: Bool) {{\n{lines}}}"))

    is_satisfiable = any(all(value(rule, inputs) for rule in rules) for inputs in INPUTS)
    assert [each.code for each in found] == ([] if is_satisfiable else ["E4002"]), rules
