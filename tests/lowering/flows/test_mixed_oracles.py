"""Flows that call a table and a sub-flow, against the interpreter on every input. PURECORE_FLOW_SEEDS tries more."""

import os
import re

import pytest

from purecore.analysis.proofs import prove
from tests.support.findings import findings_in
from tests.support.generating import flow_cases
from tests.support.mixed_flows import INPUTS, random_text, run, seen
from tests.support.small_flows import program_of

SEEDS = range(int(os.environ.get("PURECORE_FLOW_SEEDS", "2")))
SWAPS = {
    "<": ["<=", ">"],
    "<=": ["<", "=="],
    ">": [">=", "!="],
    ">=": [">", "<"],
    "==": ["!="],
    "!=": ["=="],
    "and": ["or"],
    "or": ["and"],
    '"gold"': ['"tin"'],
    '"high"': ['"low"'],
    "call Tell()": [""],
}
CLAIMS = {
    'when tier == "gold" expect terminal == "Good"': lambda given, end: given["tier"] != "gold" or end.state == "Good",
    "expect result.out != 4": lambda given, end: end.outputs["out"] != 4,
}


def mutants(text):
    """The text with one comparison, connective, constant or call changed, in the flow or in what it calls."""
    for token in re.finditer(r'(?<= )([<>]=?|[=!]=|and|or|\d(\.\d)?|"gold"|"high")(?=\s|\))|call Tell\(\)', text):
        old, line = token[0], text[text.rfind("\n", 0, token.start()) : token.end()]
        # These changes would not compile: they unguard a null.
        if re.search(r"\bo (!=|==)$|o != null and$", line):
            continue
        step = 0.1 if "." in old else 1
        for new in SWAPS.get(old) or [f"{float(old) + step:g}", f"{float(old) - step:g}"]:
            yield f"{line.strip()} -> {new}", text[: token.start()] + new + text[token.end() :]


@pytest.mark.parametrize("seed", SEEDS)
def test_cases_take_all_that_can_be_taken_and_catch_every_mutant(seed):
    text = random_text(seed)
    program = program_of(text)
    ended = [(inputs, outcome) for inputs in INPUTS if (outcome := run(program, inputs)[0])]

    generated = flow_cases(program.artifacts["F"], program.artifacts, 0, {})

    outcomes = [run(program, case.inputs)[0] for case in generated.cases]
    assert all(case.inputs in INPUTS for case in generated.cases)
    assert [case.expect for case in generated.cases] == [outcome.expectation() for outcome in outcomes]
    assert {part for each in outcomes for part in each.reached} == {part for _, each in ended for part in each.reached}
    assert not {each.reason for each in generated.uncovered} & {"bound", "undecided"}
    survivors = []
    for change, changed in mutants(text):
        mutant = program_of(changed)
        passes = (
            seen(run(mutant, case.inputs)[0]) == seen(each)
            for case, each in zip(generated.cases, outcomes, strict=True)
        )
        if all(passes) and any(seen(run(mutant, inputs)[0]) != seen(outcome) for inputs, outcome in ended):
            survivors.append(change)
    assert survivors == []


@pytest.mark.parametrize("seed", range(3 * len(SEEDS)))
def test_proofs_and_findings_agree_with_every_run(seed):
    policies = "".join(f"policy P{index} on F {{ {claim} }}\n" for index, claim in enumerate(CLAIMS))
    program = program_of(random_text(seed) + policies)
    runs = [(inputs, *run(program, inputs)) for inputs in INPUTS]

    for policy, holds in zip(program.policies, CLAIMS.values(), strict=True):
        admitted = [each for each in runs if policy.claims[0].when is None or each[0]["tier"] == "gold"]
        broken = [inputs for inputs, outcome, _ in admitted if outcome and not holds(inputs, outcome)]
        proof = prove(policy, program)
        if broken:
            assert (proof.verdict, proof.inputs in broken) == ("refuted", True)
        else:
            assert proof.verdict == ("proved" if all(outcome for _, outcome, _ in admitted) else "undecided")
    codes = {each.code for each in findings_in(program, "W42")}
    assert bool(codes & {"W4204", "W4208"}) == (not all(outcome for _, outcome, _ in runs))
    assert ("W4205" in codes) == any(outcome and outcome.outputs["out"] is None for _, outcome, _ in runs)
    assert ("W4207" in codes) == any(
        save.fields["v"] is None or save.fields["v"] > 3 for *_, did in runs for save in did.saves
    )
