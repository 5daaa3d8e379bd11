"""A flow's cases, on flows written for each point."""

import json

import pytest

from purecore.analysis.flows import explorer
from purecore.analysis.flows.completion import Completer
from purecore.analysis.flows.symbolic.machine import Machine
from purecore.analysis.seeding import Key
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.outcomes import Rejection
from tests.support import EXAMPLES, HEADER, compile_text, run_purecore
from tests.support.generating import flow_cases
from tests.support.small_flows import diamonds, program_of

LENDING = (EXAMPLES / "lending.pcore").read_text(encoding="utf-8")
TRANSITIONS_OF_DISBURSE = [each.id for each in program_of(LENDING).artifacts["Disburse"].transitions]
WALLET = """
flow F(price: Decimal(min=1, max=5000, scale=2), note: String(max=20)) -> (change: Decimal) {
  start Open
  terminal Sold
  var paid: Decimal(min=0, max=100000, scale=2) = 0
  Open -> Open on pay(amount: Decimal(min=0.01, max=100, scale=2)) { set paid = paid + amount }
  Open -> Sold on take when paid >= price { set change = paid - price }
}
"""


def generate(text, name="F", seed=0, **options):
    artifacts = program_of(text).artifacts
    return flow_cases(artifacts[name], artifacts, seed, options)


def labels(case):
    return [step.label for step in case.steps]


def reasons(generated):
    return {each.target: each.reason for each in generated.uncovered}


def taken(generated):
    return {step.transition_id for case in generated.cases for step in case.steps if not step.refused}


def test_a_third_retry_is_refused():
    generated = generate(LENDING, "Disburse", refusals=True)

    cases = {case.id: case for case in generated.cases}
    third = cases["refused.Failed.retry"]
    assert labels(third) == ["send", "bounce", "retry", "bounce", "retry", "bounce", "retry", "give_up"]
    assert [step.refused for step in third.steps] == [False] * 6 + [True, False]
    assert (third.kind, third.steps[-2].target) == ("invalid", "Failed")
    assert third.expect.rejected == Rejection("retry", "refused")
    assert cases[third.base].kind == "valid"
    assert cases[third.base].steps[:6] == third.steps[:6]
    assert {"refused.Queued.confirm", "refused.Paid.send"} <= set(cases)
    assert "Failed.retry.Sent" in taken(generated)
    assert generated.uncovered == ()


def test_guards_are_tried_at_their_edges_and_called_blocks_are_exercised():
    program = program_of(LENDING)
    flow = program.artifacts["ApproveLoan"]
    cases = generate(LENDING, "ApproveLoan").cases

    scored = [case.inputs for case in cases if "within_limit" in labels(case) and case.inputs["tier"] != "gold"]
    assert {449, 450, 451} <= {inputs["score"] for inputs in scored}
    assert {-1, 0, 1} <= {(case.inputs["amount"] - case.inputs["limit"]) * 100 for case in cases}
    reached = {pair for case in cases for pair in Interpreter(program.artifacts).run(flow, case.inputs).reached}
    assert len({label for name, label in reached if name == "Rate"}) == 4
    assert len({label for name, label in reached if name == "Band"}) == 4


def test_a_loop_is_taken_as_often_as_its_exit_needs():
    generated = generate("""
        flow F() {
          start A
          terminal Z
          var a: Int(min=0, max=30) = 0
          var b: Int(min=0, max=30) = 0
          var c: Int(min=0, max=30) = 0
          A -> A on one when a < 30 { set a = a + 1 }
          A -> A on two when b < 30 { set b = b + 1 }
          A -> A on three when c < 30 { set c = c + 1 }
          A -> Z on leave when a >= 25
        }""")

    assert len(taken(generated)) == 4
    assert min(labels(case).count("one") for case in generated.cases) == 25


def test_an_automatic_loop_runs_as_long_as_an_input_says():
    generated = generate("""
        flow F(n: Int(min=0, max=1000000)) {
          start A
          terminal Few, Many
          var left: Int(min=0, max=1000000) = n
          var rounds: Int = 0
          A -> A: again when left > 0 {
            set left = left - 1
            set rounds = rounds + 1
          }
          A -> Many: many when rounds == 30
          A -> Few: few otherwise
        }""")

    assert {case.inputs["n"] for case in generated.cases if case.expect.terminal == "Many"} == {30}


def test_arguments_add_up_across_events():
    generated = generate(WALLET)

    assert taken(generated) == {"Open.pay.Open", "Open.take.Sold"}
    for case in generated.cases:
        paid = sum(step.arguments.get("amount", 0) for step in case.steps)
        assert case.expect.outputs == {"change": paid - case.inputs["price"]}
    assert 0 in {case.expect.outputs["change"] for case in generated.cases}


def test_each_transition_left_out_has_its_reason():
    generated = generate("""
        flow F(x: Int(min=0, max=9)) {
          start A
          terminal Z
          A -> B: low when x < 3
          A -> Spin: spin when x == 9
          A -> Z: high otherwise
          B -> Z: never when x > 5
          B -> Z: usual otherwise
          Spin -> Spin: round
          Island -> Z: swim
        }""")

    assert {target: reason for target, reason in reasons(generated).items() if target[0].isupper()} == {
        "A.spin.Spin": "dead_end",
        "Spin.round.Spin": "dead_end",
        "B.never.Z": "infeasible",
        "Island.swim.Z": "unreachable",
    }


def test_a_sub_flow_has_its_transitions_and_edges_tried_through_the_caller():
    generated = generate("""
        entity fee { cents: Int }
        flow Charge(cents: Int) {
          start A
          terminal Z
          A -> Z: free when cents == 1207
          A -> Z: paid otherwise { save fee(cents = cents) }
        }
        flow F(a: Int(min=0, max=1000), b: Int(min=0, max=2)) {
          start A
          terminal Z
          A -> Z: charge { call Charge(a * 3 + b) }
        }""")

    by_total = {case.inputs["a"] * 3 + case.inputs["b"]: case.expect for case in generated.cases}
    assert by_total[1207].saves == ()
    assert [by_total[total].saves[0].fields for total in (1206, 1208)] == [{"cents": 1206}, {"cents": 1208}]
    assert by_total[1207].called_artifacts == ("Charge",)


def test_forty_choices_in_a_row_need_few_walks():
    generated = generate(diamonds(40, ending="E -> Done: odd when x0 and not x0\nE -> Done: finish otherwise"))

    assert len(taken(generated)) == 161
    assert len(generated.cases) <= 4
    assert reasons(generated)["E.odd.Done"] == "infeasible"


def test_all_of_two_to_the_forty_paths_is_bound():
    too_deep = generate(diamonds(40), paths="all")
    too_many = generate(diamonds(40), paths="all", max_depth=100, max_paths=20)

    assert (too_deep.cases, set(reasons(too_deep).values())) == ((), {"bound"})
    assert len({tuple(labels(case)) for case in too_many.cases}) == 20
    assert reasons(too_many)["path"] == "bound"


def test_what_lies_beyond_the_budget_is_never_called_infeasible(monkeypatch):
    monkeypatch.setattr(explorer, "BUDGETS", explorer.BUDGETS[:1])
    text = diamonds(
        11,
        declarations="var sum: Int = 0",
        effect="{ set sum = sum + WEIGHT }",
        ending="E -> Done: needle when sum == 1366\nE -> Done: finish otherwise",
    )

    generated = generate(text)

    assert reasons(generated)["E.needle.Done"] == "bound"
    assert len(taken(generated)) == 45


def test_a_hard_guard_is_undecided_and_the_rest_is_covered():
    generated = generate("""
        flow F(a: Int, b: Int, c: Int) {
          start A
          terminal Y, Z
          A -> Y: cubes when a * a * a + b * b * b + c * c * c == 33
          A -> Z: other otherwise
        }""")

    assert reasons(generated)["A.cubes.Y"] == "undecided"
    assert taken(generated) == {"A.other.Z"}


def test_limits_are_kept_and_named():
    short = generate(LENDING, "Disburse", max_depth=3)
    few = generate(LENDING, "Disburse", max_paths=3, refusals=True)

    assert max(len(case.steps) for case in short.cases) == 3
    assert reasons(short)["Failed.retry.Sent"] == "bound"
    assert len(few.cases) == 3
    assert reasons(few)["refused"] == "bound"
    assert len(taken(few)) == 5


def unit_test_of(options, more=""):
    flow = LENDING[LENDING.index("flow Disburse") : LENDING.index("# The first policy")]
    flow = flow.replace("Disburse()", "Disburse(cents: Int(min=1, max=99))")
    (test,) = compile_text(f"{HEADER}{flow}unit Disburse {options}\n{more}")["tests"]
    return test


@pytest.mark.parametrize(
    ("options", "more", "most_cases", "most_steps"),
    [
        ("max_depth=1", "", 0, 1),
        ("max_paths=1", "", 1, 99),
        ("max_depth=2", "case long on Disburse { steps send, bounce, give_up }", 9, 3),
        ("paths=all", "", 9, 3),
    ],
)
def test_limits_and_the_report_hold_for_cases_from_any_source(options, more, most_cases, most_steps):
    test = unit_test_of(options, more)

    walks = [["{from}.{label}.{to}".format(**step) for step in case["steps"]] for case in test["cases"]]
    listed = {each["target"]: each["reason"] for each in test["uncovered"] if each["target"][0].isupper()}
    assert len(walks) <= most_cases
    assert all(len(walk) <= most_steps for walk in walks)
    assert sorted([*listed, *{id for walk in walks for id in walk}]) == sorted(TRANSITIONS_OF_DISBURSE)
    assert set(listed.values()) == {"bound"}


def test_a_transition_whose_cases_are_all_skipped_is_listed():
    cases = unit_test_of("")["cases"]
    ids = [case["id"] for case in cases if case["steps"][-1]["label"] == "give_up"]

    test = unit_test_of("", "".join(f'skip {id} on Disburse "Not built yet."\n' for id in ids))

    assert {each["target"]: each["reason"] for each in test["uncovered"]}["Failed.give_up.Abandoned"] == "skipped"


@pytest.mark.parametrize("paths", ["edges", "all", "pairs"])
def test_ids_are_unique_blank_free_and_the_same_for_every_seed(paths):
    text = WALLET.replace("Open", "`Till open`").replace("scale=2) = 0", "scale=2) = 5")
    first, second = (generate(text, seed=seed, paths=paths, refusals=True).cases for seed in (1, 2))

    ids = [case.id for case in first]
    assert ids == [case.id for case in second]
    assert len(set(ids)) == len(ids)
    assert not any(character.isspace() for character in "".join(ids))
    assert first[0].inputs["note"] != second[0].inputs["note"]


def test_a_flow_that_starts_in_a_terminal_has_its_empty_walk():
    (case,) = generate("flow F() {\nstart A\nterminal A\n}").cases

    assert (case.steps, case.expect.terminal) == ((), "A")


def test_given_inputs_are_taken_to_a_terminal_if_they_can_be():
    artifacts = program_of(WALLET.replace("paid >= price", "paid >= price and price != 7")).artifacts

    def complete(price):
        return Completer(artifacts["F"], artifacts, Key(0))({"price": price, "note": ""})

    outcome = complete(250)
    assert outcome.state == "Sold"
    assert sum(step.arguments.get("amount", 0) for step in outcome.steps) >= 250
    assert complete(7) == "infeasible"


def test_the_bundle_is_the_same_under_any_hash_seed(tmp_path):
    text = f"{HEADER}{WALLET}\nunit F refusals=true paths=pairs\n"
    (tmp_path / "till.pcore").write_text(text)

    printed = run_purecore("compile", tmp_path / "till.pcore", env={"PYTHONHASHSEED": "7"}).stdout

    assert json.loads(printed) == compile_text(text)
    assert "refused.Open.take" in printed


@pytest.mark.parametrize(("turn", "deepest"), [("round(t * 1.5)", 12), ("round(t * 1.5 + m)", 4), ("(t * m)", 12)])
def test_the_solver_is_not_asked_about_a_balance_that_a_loop_has_rounded_many_times(turn, deepest):
    def solved(turns):
        value = "m"
        for _ in range(turns):
            value = turn.replace("t ", f"{value} ")
        text = (
            f"flow F(m: Int(min=0, max=3)) {{\nstart A\nterminal Z\nA -> A on wait\nA -> Z on end when {value} > 0\n}}"
        )
        flow = program_of(text).artifacts["F"]
        unknowns = Machine(flow, {}, Key(0)).unknowns
        return unknowns.solve(unknowns.point({"m": 0}), [flow.transitions[1].guard])

    assert solved(deepest).values["m"] == 1
    assert solved(deepest + 1) == "bound"
