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


@pytest.mark.parametrize(
    ("parameters", "condition", "strict"),
    [
        ("a: {x: Int}%, b: {x: Int}%", "a.x != b.x or a == b", "(closed=true)"),
        ("a: {x: Int}%", "a.x != 1 or a == {x: 1}", "(closed=true)"),
        ("a: {x: Int}% | {y: Int}%", "a.x == null or a.y == null", "(closed=true)"),
        ("a: List({x: Bool}%, unique=true)", "len(a) <= 2", "(closed=true)"),
        ("a: Int(min=1, loose=%)", "a != null", "false"),
        ("a: Enum(1, 2, loose=%)", "a == 1 or a == 2", "false"),
    ],
)
def test_values_that_a_type_takes_without_declaring_them_stand_in_the_way_of_a_proof(parameters, condition, strict):
    def verdicts(mark):
        signature = parameters.replace("%", mark)
        block = f"validation V({signature}) = {condition}"
        flow = f"flow F({signature}) {{\nstart A\nterminal Y, N\nA -> Y: y when {condition}\nA -> N: n otherwise\n}}"
        return {proof_of(block, "V", "expect result").verdict, proof_of(flow, "F", 'expect terminal == "Y"').verdict}

    assert verdicts(strict) == {"proved"}
    assert verdicts("true" if strict == "false" else "") == {"undecided"}


@pytest.mark.parametrize(
    ("type", "first", "value", "misfit"),
    [
        ("Except(Int(min=0, max=5), Enum(3))", "0", "a", 3),
        ("OneOf(Int(min=0, max=3), Int(min=3, max=5))", "0", "a", 3),
        ("{x: Int}(closed=true)", "{x: 0}", "Padded(a)", 3),
    ],
)
def test_a_variable_that_can_be_set_outside_its_type_spoils_a_proof(type, first, value, misfit):
    text = f"""formula Padded(a: Int) -> Any = if a == 3 then {{x: a, y: 0}} else {{x: a}}
    flow F(a: Int(min=0, max=5)) {{
      start A
      terminal B
      var v: {type} = {first}
      A -> B: go {{ set v = {value} }}
    }}"""

    proof = proof_of(text, "F", 'expect terminal == "B"')

    assert (proof.verdict, proof.inputs) == ("undecided", {"a": misfit})


def test_an_excepted_value_is_known_not_to_come():
    assert proof_of("validation V(a: Except(Int, Enum(3))) = a != 3", "V", "expect result").verdict == "proved"


def test_comparing_values_with_a_billion_fields_ends(monkeypatch):
    monkeypatch.setattr("purecore.analysis.solver.symbolic.space.MOST_PARTS", 200)
    types = "type T0 = Int\n" + "".join(f"type T{n + 1} = {{a?: T{n}, b?: T{n}}}\n" for n in range(30))

    assert proof_of(types + "validation V(a: T30, b: T30) = a == b and a != b", "V", "expect not result").reason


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
            assert proof.verdict == (
                "undecided" if any(fails for *_, fails in admitted) else "proved" if ends else "vacuous"
            )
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

    assert (proof.verdict, proof.idle) == ("vacuous", proof.policy.claims[:1])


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
