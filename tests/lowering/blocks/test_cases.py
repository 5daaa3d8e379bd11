"""The cases of logic blocks, from source to bundle. Each needle is judged by the same rule written in Python."""

import json
from datetime import date
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from functools import cache

import pytest

import purecore
from purecore.lowering.generated import unit_cases
from tests.support import EXAMPLES, HEADER
from tests.support.small_blocks import program_of

CENT = Decimal("0.01")


def exact(result):
    assert result.bundle is not None, "\n".join(map(str, result.diagnostics))
    return json.loads(result.bundle, parse_float=Decimal)


def unit_of(text, **options):
    (test,) = exact(purecore.compile_source(f"{HEADER}unit B\n{text}\n", **options))["tests"]
    return test


def by_id(test):
    return {case["id"]: case for case in test["cases"]}


def left_out(test):
    return {each["target"]: each["reason"] for each in test.get("uncovered", [])}


@cache
def example(file):
    return exact(purecore.compile_file(EXAMPLES / file))


def needle(name, rule):
    """The inputs of its cases, after checking that each expects what the rule gives."""
    test = next(each for each in example("needles.pcore")["tests"] if each["name"] == name)
    for case in test["cases"]:
        expect = case["expect"]
        assert (expect["outputs"]["result"] if "outputs" in expect else expect["bool_result"]) == rule(**case["inputs"])
    assert left_out(test) == {}
    return [case["inputs"] for case in test["cases"]]


def test_an_equation_behind_two_guards():
    def guards(tier, a, b):
        return tier == "gold" and a > 2 * b + 50

    inputs = needle("Jackpot", lambda tier, a, b: guards(tier, a, b) and a * 3 + b == 1207)

    assert {each["a"] * 3 + each["b"] for each in inputs if guards(**each)} >= {1206, 1207, 1208}
    solutions = [each for each in inputs if each["a"] * 3 + each["b"] == 1207]
    assert any(each["tier"] != "gold" and guards("gold", each["a"], each["b"]) for each in solutions)
    assert any(each["tier"] == "gold" and not guards(**each) for each in solutions)


def test_a_date_window():
    def days(bought, claimed):
        return (date.fromisoformat(claimed) - date.fromisoformat(bought)).days

    def month(bought, claimed):
        return date.fromisoformat(claimed).month

    inputs = needle("InClaimWindow", lambda **each: 30 <= days(**each) < 33 and month(**each) == 2)

    assert {days(**each) for each in inputs if month(**each) == 2} >= {29, 30, 31, 32, 33, 34}
    assert {month(**each) for each in inputs if 30 <= days(**each) < 33} >= {1, 2, 3}


def test_a_string_prefix():
    inputs = needle("IsPartnerCode", lambda code: code[:4] == "VIP-" and code[4] != "X" and len(code) == 11)

    codes = [each["code"] for each in inputs]
    assert {len(code) for code in codes if code[:4] == "VIP-" and code[4] != "X"} >= {10, 11, 12}
    assert any(len(code) == 11 and code.startswith("VIP-X") for code in codes)
    assert any(len(code) == 11 and code.find("VIP-") > 0 for code in codes)


def test_a_rounding_step():
    rate = Decimal("1.175")

    inputs = needle("Gross", lambda net: (net * rate).quantize(CENT, ROUND_HALF_UP))

    grosses = [each["net"] * rate for each in inputs]
    assert {gross % CENT for gross in grosses} >= {Decimal("0.00475"), Decimal("0.005"), Decimal("0.00525")}
    assert any(gross.quantize(CENT, ROUND_HALF_UP) != gross.quantize(CENT, ROUND_HALF_EVEN) for gross in grosses)


def test_a_sum_over_a_bounded_list():
    def weight(parcels):
        return sum(each["kg"] * each["qty"] for each in parcels if each["fragile"])

    inputs = needle("NeedsCrane", lambda parcels: weight(parcels) > Decimal("1234.5"))

    assert {weight(**each) for each in inputs} >= {0, Decimal("1234.4"), Decimal("1234.5"), Decimal("1234.6")}


def test_a_sum_that_needs_a_long_list():
    test = unit_of("validation B(xs: List(Int(min=0, max=100), max=20)) = sum(xs) == 1907")

    assert sum(by_id(test)["edge.sum(xs).at.1907"]["inputs"]["xs"]) == 1907


def test_an_edge_inside_a_callee_is_tried_through_the_call():
    test = unit_of("validation Big(n: Int) = n >= 1000\nvalidation B(a: Int(min=0), on: Bool) = on and Big(a * 7 + 6)")

    deciding = {case["inputs"]["a"]: case["expect"]["bool_result"] for case in test["cases"] if case["inputs"]["on"]}
    assert (deciding[141], deciding[142]) == (False, True)


@pytest.mark.parametrize(
    ("name", "logic_type", "members"),
    [
        ("WithinLimit", "Validation", {"bool_result"}),
        ("Eligible", "ValidationSet", {"bool_result", "failed_rules"}),
        ("Interest", "Formula", {"outputs"}),
        ("Rate", "DecisionTable", {"outputs"}),
        ("Band", "DecisionTree", {"outputs"}),
    ],
)
def test_each_block_has_its_logic_type_and_expectations(name, logic_type, members):
    bundle = example("lending.pcore")

    test = next(each for each in bundle["tests"] if each["name"] == name)
    assert (bundle["artifacts"][name]["type"], bundle["artifacts"][name]["logic_type"]) == ("block", logic_type)
    assert all(case["expect"].keys() == members for case in test["cases"])
    assert left_out(test) == {}


def test_a_validation_that_cannot_fail_says_so():
    assert left_out(unit_of("validation B(a: Int(min=0, max=10)) = a < 20")) == {"validation.fails": "infeasible"}


@pytest.mark.parametrize(
    "text",
    [
        "validation B(x: Int, y: Int, z: Int) = x * x * x + y * y * y + z * z * z == 33",
        "validation B(p: Int(min=2), q: Int(min=2)) = p * q == 1000000016000000063",
    ],
)
def test_hard_arithmetic_is_undecided_and_never_infeasible(text):
    """Both have solutions, which no small search finds."""
    test = unit_of(text)

    reasons = left_out(test)
    assert set(reasons.values()) == {"undecided"}
    assert "validation.passes" in reasons
    assert all(case["expect"] == {"bool_result": False} for case in test["cases"])


def test_a_hard_branch_leaves_the_others_their_cases():
    test = unit_of(
        "tree B(p: Int(min=2), q: Int(min=2)) -> Int {\n"
        "when p * q == 1000000016000000063 then 1\nwhen p > 500 then 2\notherwise 3\n}"
    )

    assert left_out(test) == {"leaf.p*q==1000000016000000063": "undecided"}
    assert all(any(case["inputs"]["p"] == p for case in test["cases"]) for p in (499, 500, 501))


def test_a_small_solution_of_a_hard_equation_is_found():
    test = unit_of("type N = Int(min=1, max=1000)\nvalidation B(x: N, y: N, z: N) = x * x + y * y == z * z")

    x, y, z = map(by_id(test)["edge.x*x+y*y.at.z*z"]["inputs"].get, "xyz")
    assert x**2 + y**2 == z**2


def test_compound_interest_is_tried_on_a_half():
    test = unit_of(
        "formula B(p: Decimal(min=0, max=1000000, scale=2), r: Decimal(min=0, max=0.3, scale=4)) -> Decimal =\n"
        "round(p * (1 + r) * (1 + r) * (1 + r), 2)"
    )

    assert any(case["inputs"]["p"] * (1 + case["inputs"]["r"]) ** 3 % CENT == CENT / 2 for case in test["cases"])


def fee_table(*rows, column="kg", signature="kg: Int(min=0, max=100), zone: Enum(near, far)"):
    lines = "".join(f"| {row} |\n" for row in (f"{column} | zone | fee", *rows))
    return f"table B({signature}) -> (fee: Int) hit=first {{\n{lines}}}"


ROWS = ("< 10 | near | 1", "[10..50) | near | 2", ">= 50 | far | 3", "- | - | 4")


def test_a_new_row_renames_no_row_or_edge():
    before, after = unit_of(fee_table(*ROWS)), unit_of(fee_table("[20..30] | far | 9", *ROWS))

    kept = {id for id in by_id(before) if id.startswith(("row.", "edge."))}
    assert len(kept) > len(ROWS)
    assert kept < by_id(after).keys()


def test_the_seed_changes_values_but_no_row_or_edge():
    first, second = (by_id(unit_of(fee_table(*ROWS), seed=seed)) for seed in (1, 2))

    assert first != second
    assert [id for id in first if id.startswith(("row.", "edge."))] == [
        id for id in second if id.startswith(("row.", "edge."))
    ]


def test_a_column_may_be_a_field_of_a_record():
    signature = "parcel: {size: {kg: Int(min=0, max=100)}, label: String}, zone: Enum(near, far)"

    nested = unit_of(fee_table(*ROWS, column="parcel.size.kg", signature=signature))

    tried = set()
    for case in nested["cases"]:
        kg, zone = case["inputs"]["parcel"]["size"]["kg"], case["inputs"]["zone"]
        fee = (1 if kg < 10 else 2 if kg < 50 else 4) if zone == "near" else 3 if kg >= 50 else 4
        assert case["expect"] == {"outputs": {"fee": fee}}
        tried.add((zone, kg))
    assert tried >= {("near", 9), ("near", 10), ("near", 49), ("near", 50), ("far", 49), ("far", 50)}


def test_a_value_that_the_type_excludes_is_never_an_edge():
    signature = "kg: Except(Int(min=0, max=100), Enum(10)), zone: Enum(near, far)"

    weights = {case["inputs"]["kg"] for case in unit_of(fee_table(*ROWS, signature=signature))["cases"]}

    assert {9, 11} <= weights
    assert 10 not in weights


def test_a_long_tree_has_every_leaf_and_edge_on_a_budget_that_the_whole_of_it_would_use_up(monkeypatch):
    monkeypatch.setattr("purecore.analysis.solver.general_goals.GOAL_WORK", 6000)
    lines = "".join(f"when kg < {band * 10 + 10} then {band}\n" for band in range(40))

    test = unit_of(f"tree B(kg: Int(min=0, max=999)) -> Int {{\n{lines}otherwise 40\n}}")

    fees = {case["inputs"]["kg"]: case["expect"]["outputs"]["result"] for case in test["cases"]}
    assert fees == {kg: min(kg // 10, 40) for kg in fees}
    assert fees.keys() >= {edge + step for edge in range(10, 401, 10) for step in (-1, 0, 1)}
    assert left_out(test) == {}


def test_a_case_of_a_long_set_avoids_the_fault_of_another_rule():
    lines = "".join(f"r{number}: kg != {number * 10}\n" for number in range(1, 30))
    # At 49 and at 51, only one value of `per` leaves a divisor.
    lines += "ratio: 1 / ((kg - 49 + per * 999) * (kg - 51 + (1 - per) * 999)) != 7\n"

    test = unit_of(f"validationset B(kg: Int(min=0, max=999), per: Int(min=0, max=1)) {{\n{lines}}}")

    tried = {(case["inputs"]["kg"], case["inputs"]["per"]) for case in test["cases"]}
    assert {each for each in tried if each[0] in (49, 51)} == {(49, 1), (51, 0)}


@pytest.mark.parametrize("others", [1, 30])
def test_a_rule_that_may_be_neither_true_nor_false_is_left_undecided(others):
    lines = "".join(f"r{number}: kg != {number}\n" for number in range(others))

    test = unit_of(f"validationset B(flag: Any, kg: Int) {{\nset: flag\n{lines}}}")

    assert left_out(test)["rule.set.passes"] == "undecided"


def banded(rows):
    """The last column compares two inputs, so the table is not plain."""
    lines = "".join(f"| [{row * 10}..{row * 10 + 10}) | <= limit | {row} |\n" for row in range(rows))
    signature = f"kg: Int(min=0, max={rows * 10 - 1}), cost: Int, limit: Int"
    return f"table B({signature}) -> (fee: Int) {{\n| kg | cost | fee |\n{lines}}}"


def test_a_large_table_that_is_not_plain_has_every_row_and_edge(monkeypatch):
    monkeypatch.setattr("purecore.analysis.solver.goals._MOST_SHOWN_WHOLE", 4)

    test = unit_of(banded(8))

    tried = set()
    for case in test["cases"]:
        kg, excess = case["inputs"]["kg"], case["inputs"]["cost"] - case["inputs"]["limit"]
        assert case["expect"] == {"outputs": {"fee": kg // 10 if excess <= 0 else None}}
        tried |= {("kg", kg)} if excess <= 0 else set()
        tried.add((kg // 10, excess))
    assert tried >= {("kg", kg) for kg in range(80) if kg % 10 in (0, 9)}
    assert tried >= {(row, excess) for row in range(8) for excess in (-1, 0, 1)}
    assert left_out(test) == {}


def test_what_a_limit_cuts_off_is_named_or_counted(monkeypatch):
    monkeypatch.setattr("purecore.analysis.solver.general_goals.GOAL_WORK", 1000)
    monkeypatch.setattr("purecore.analysis.solver.general_goals.SEARCH_WORK", 1000)
    monkeypatch.setattr("purecore.lowering.blocks.selection._MOST_NAMED", 5)

    test = unit_of(banded(8))

    reasons = left_out(test)
    assert set(reasons.values()) == {"bound"}
    assert "more" in reasons
    assert sum(id.startswith("edge.") for id in reasons) == 5
    assert sum(id.startswith("row.") for id in (*by_id(test), *reasons)) == 8


@pytest.mark.parametrize(
    "inputs",
    [
        "x: Decimal(above=1, below=1.0000001), y: Int",
        "x: DateTime(min=2024-01-01T00:00:00.1Z, max=2024-01-01T00:00:00.2Z), y: DateTime",
    ],
)
def test_a_range_that_is_narrower_than_a_step_gets_both_results(inputs):
    artifacts = program_of(f"formula F({inputs}) -> Int = if x < y then 2 else 3").artifacts

    assert {case.expect.outputs["result"] for case in unit_cases(artifacts["F"], artifacts, 0).cases} == {2, 3}
