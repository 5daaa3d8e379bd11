"""Policies: proved only when brute force finds no exception, and refuted only with a real one."""

import os
import random

import pytest

from purecore.analysis.proofs import prove
from tests.support import EXAMPLES
from tests.support.small_flows import INPUTS, TERMINALS, diamonds, program_of, random_condition, random_flow, value

SEEDS = range(int(os.environ.get("PURECORE_FLOW_SEEDS", "10")))
LENDING = (EXAMPLES / "lending.pcore").read_text(encoding="utf-8")


def proofs(text):
    program = program_of(text)
    return [prove(policy, program) for policy in program.policies]


def proof_of(text, artifact, claim):
    program = program_of(f"{text}\npolicy P on {artifact} {{\n{claim}\n}}\n")
    return prove(program.policies[-1], program)


def test_the_lending_policies():
    never_over_limit, no_high_risk = proofs(LENDING)

    assert (never_over_limit.verdict, never_over_limit.idle) == ("proved", ())
    assert no_high_risk.verdict == "refuted"
    assert no_high_risk.inputs["score"] < 400
    assert no_high_risk.inputs["tier"] == "gold"
    assert no_high_risk.outcome.outputs == {"status": "approved"}
    assert [step.label for step in no_high_risk.steps] == ["within_limit", "accept"]
    assert no_high_risk.claim is no_high_risk.policy.claims[0]


@pytest.mark.parametrize(
    ("artifact", "claim", "verdict"),
    [
        ("WithinLimit", "when amount == 0 expect result", "proved"),
        ("WithinLimit", "when amount >= limit expect not result", "refuted"),
        ("Eligible", 'when age < 18 expect "adult" in failed_rules', "proved"),
        ("Eligible", "expect result == (len(failed_rules) == 0)", "proved"),
        ("Eligible", 'when age < 18 expect failed_rules == ["adult"]', "refuted"),
        ("Eligible", 'expect failed_rules != ["solvent", "adult"]', "proved"),
        ("Interest", "when months == 24 expect result <= 240000", "proved"),
        ("Interest", "expect result < 240000", "refuted"),
        ("Rate", 'when tier == "gold" and score >= 500 expect result.rate <= 0.06', "proved"),
        ("Rate", 'when tier == "gold" expect result.rate <= 0.11', "refuted"),
        ("Band", 'when result == "low" expect score >= 700', "proved"),
        ("Band", 'when score >= 700 expect result == "low"', "refuted"),
        ("ApproveLoan", 'expect (terminal == "Approved") == (result.status == "approved")', "proved"),
        ("Disburse", 'expect terminal == "Paid"', "refuted"),
    ],
)
def test_every_sort_of_artifact(artifact, claim, verdict):
    assert proof_of(LENDING, artifact, claim).verdict == verdict


@pytest.mark.parametrize("seed", SEEDS)
def test_verdicts_on_random_flows_agree_with_brute_force(seed):
    flow, rng = random_flow(seed), random.Random(seed)
    expectations = ['terminal == "Good"', "out != 2", "out == null or out <= a + 2", "out == null or out >= 0"]
    claims = [(random_condition(rng, ["a", "b"]), expected) for expected in expectations]
    policies = "".join(
        f"policy P{index} on F {{ when {when} expect {expected.replace('out', 'result.out')} }}\n"
        for index, (when, expected) in enumerate(claims)
    )
    graphs = [(inputs, *flow.graph(inputs)) for inputs in INPUTS]

    for (when, expected), proof in zip(claims, proofs(flow.text + policies), strict=True):
        admitted = [(inputs, graph, fails) for inputs, graph, fails in graphs if value(when, inputs)]
        ends = [(inputs, place) for inputs, graph, _ in admitted for place in graph if place.state in TERMINALS]
        broken = [
            (inputs, place.state, place.out)
            for inputs, place in ends
            if not value(expected, {**inputs, "terminal": place.state, "out": place.out})
        ]
        if broken:
            assert proof.verdict == "refuted"
            assert (proof.inputs, proof.outcome.state, proof.outcome.outputs["out"]) in broken
        else:
            assert proof.verdict == ("undecided" if any(fails for *_, fails in admitted) else "proved")
        assert bool(proof.idle) == (not ends)


def test_a_fault_is_not_a_proof():
    share = "formula Share(n: Int(min=0, max=9)) -> Decimal = 10 / n"

    everywhere = proof_of(share, "Share", "expect result > 0")

    assert (everywhere.verdict, everywhere.inputs) == ("undecided", {"n": 0})
    assert "division by zero" in everywhere.reason
    assert proof_of(share, "Share", "when n > 0 expect result > 0").verdict == "proved"
    assert proof_of(share, "Share", "when n > 0 expect 1 / (n - 1) > 0").verdict == "undecided"


@pytest.mark.parametrize(
    ("ending", "claim"),
    [
        ("B -> Z: go { set n = n + 1 }", "result.n == 2"),
        ("B -> Z: go", "result.n > 0"),
        ("B -> Z: yes when ok\nB -> Z: no otherwise", 'terminal == "Z"'),
    ],
)
def test_an_output_that_is_read_unset_is_not_a_proof(ending, claim):
    text = f"""
        flow F(x: Bool) -> (n: Int, ok: Bool) {{
          start A
          terminal Z
          A -> B: some when x {{
            set n = 1
            set ok = true
          }}
          A -> B: none otherwise
          {ending}
        }}"""

    proof = proof_of(text, "F", f"expect {claim}")

    assert (proof.verdict, proof.inputs) == ("undecided", {"x": False})
    assert proof_of(text, "F", f"when x expect {claim}").verdict == "proved"


def test_a_claim_that_never_applies_is_named():
    proof = proof_of(LENDING, "Band", 'when score > 1000 expect result == "high"\nexpect score >= 0')

    assert (proof.verdict, proof.idle) == ("proved", proof.policy.claims[:1])


def test_a_claim_about_two_to_the_forty_paths():
    text = diamonds(
        40,
        outputs=" -> Int",
        declarations="var n: Int = 0",
        effect="{ set n = n + 1 }",
        ending="E -> Done: finish { set result = n }",
    )

    assert proof_of(text, "F", "expect result <= 40").verdict == "proved"
    assert all(proof_of(text, "F", "expect result < 40").inputs.values())


def test_a_walk_beyond_the_budget_is_not_a_proof():
    text = """
        flow F() -> Int {
          start A
          terminal Z
          var n: Int(min=0, max=1000000) = 0
          A -> A on more when n < 1000000 { set n = n + 1 }
          A -> Z on stop { set result = n }
        }"""

    assert proof_of(text, "F", "expect result != 999999").verdict == "undecided"
    assert proof_of(text, "F", "expect result != 70").verdict == "refuted"


def test_a_hard_claim_is_undecided():
    cubes = "formula Cubes(a: Int, b: Int, c: Int) -> Int = a * a * a + b * b * b + c * c * c"

    proof = proof_of(cubes, "Cubes", "expect result != 33")

    assert proof.verdict == "undecided"
    assert "solver" in proof.reason
