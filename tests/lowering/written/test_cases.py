"""Written cases, `skip`, typed scenarios, and the tests that declarations imply."""

import pytest

from tests.support import EXAMPLES, HEADER, codes_of, compile_text

ACTION = HEADER + "action Join(name: String(min=1), age: Int(min=18, max=120))\nunit Join\n"
LENDING = (EXAMPLES / "lending.pcore").read_text()
DOOR = (
    HEADER
    + """
flow Door(key: Bool) {
  start Outside
  terminal Gone
  Outside -> Shut: has_key when key
  Outside -> Gone: no_key otherwise
  Shut -> Open on push(force: Int(min=0, max=9)) when force > 3
  Open -> Gone on leave
}
"""
)


def cases_of(text, name=None):
    tests = [test for test in compile_text(text)["tests"] if name in (None, test["name"])]
    return {case["id"]: case for case in tests[0]["cases"]}


def test_stated_values_become_typed_expectations():
    case = cases_of(LENDING, "ApproveLoan")["exactly_at_limit"]

    assert case["origin"] == "written"
    assert case["expect"] == {
        "outputs": {"status": "approved"},
        "saves": [{"entity": "loan", "fields": {"principal": 5000, "rate": 0.035, "band": "low"}}],
        "called_artifacts": ["WithinLimit", "Rate", "Band", "NotifyCustomer"],
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('expect result.status == "approved"\n  saves', 'expect result.status == "rejected"\n  saves'),
        ("rate = 0.035, band", "rate = 0.036, band"),
        ("Band, NotifyCustomer", "Band"),
    ],
)
def test_a_contradiction_is_a_warning(old, new):
    source = LENDING.partition("unit WithinLimit")[0]

    assert codes_of(source.replace(old, new)) == ["W4301"]


def test_a_replaced_base_stays_for_the_cases_built_on_it():
    before = cases_of(ACTION)
    after = cases_of(ACTION + 'case valid.default on Join {\n given name = "Ana", age = 30\n}')

    assert after["valid.default"]["inputs"] == {"name": "Ana", "age": 30}
    assert after["valid.default.generated"]["inputs"] == before["valid.default"]["inputs"]
    assert after["invalid.age.below_min"]["base"] == "valid.default.generated"


def test_inputs_left_out_are_filled_unless_their_absence_is_the_point():
    cases = cases_of(ACTION + "case young on Join {\n given age = 18\n}\ncase none on Join {\n rejects age missing\n}")

    assert cases["young"]["inputs"] == {**cases["valid.default"]["inputs"], "age": 18}
    assert list(cases["none"]["inputs"]) == ["name"]
    assert cases["none"]["base"] == "valid.default"


def test_a_skipped_case_is_listed_with_its_reason():
    [test] = compile_text(ACTION + 'skip boundary.age.max on Join "Too old."')["tests"]

    assert "boundary.age.max" not in [case["id"] for case in test["cases"]]
    assert {"target": "boundary.age.max", "reason": "skipped", "detail": "Too old."} in test["uncovered"]


def test_steps_gain_the_automatic_transitions_and_the_logic_s_result():
    case = cases_of(DOOR + "case out on Door {\n given key = true\n steps push(force = 4), leave\n}")["out"]

    assert [step["label"] for step in case["steps"]] == ["has_key", "push", "leave"]
    assert case["expect"]["terminal"] == "Gone"


@pytest.mark.parametrize(
    ("lines", "codes"),
    [
        ("given key = true\nsteps push(force = 3)\nrejects push refused", []),
        ("given key = true\nsteps push(force = 4)\nrejects push refused", ["W4301"]),
        ("given key = true\nsteps push(force = 3), leave", ["W4301"]),
        ("given key = false\nsteps has_key", ["W4301"]),
        ("given key = true\nsteps leave, leave", ["E4303"]),
    ],
)
def test_steps_are_checked_against_the_flow(lines, codes):
    assert codes_of(DOOR + f"case c on Door {{\n{lines}\n}}") == codes


def test_a_parameter_s_type_decides_what_an_input_is():
    source = (
        "action Pay(card: String, cents: Int, note: String | Null, on: Date)\n"
        "Entity: Order\nInput card = 4111\nInput cents = 0099\nInput note = null\nInput on = 2024-01-31\n"
        "Run Pay(card, cents, note, on)\nExpect result == null or cents > 0\n"
    )

    scenario = compile_text(source)["tests"][0]["scenario"]

    assert scenario["inputs"] == {"card": "4111", "cents": 99, "note": None, "on": "2024-01-31"}
    assert scenario["expectations"][0]["expression"]["node"] == "or"
    assert codes_of(source.replace(", on)", ")").replace("Input on = 2024-01-31\n", "")) == ["E3025"]


@pytest.mark.parametrize("predicate", ["isValidCpf", "is-valid", "total-matches-lines", "should be fine", "hasTax(5)"])
def test_a_target_s_own_predicate_is_kept_without_complaint(predicate):
    assert codes_of(f"Entity: Order\nInput total = 1\nRun price(total)\nExpect {predicate}\n") == []


def test_a_column_takes_the_type_of_what_it_is_compared_with():
    tests = compile_text(LENDING.partition("unit WithinLimit")[0])["tests"]

    [columns] = [test["dataset_test"]["columns"] for test in tests if "dataset_test" in test]
    assert columns[-1] == {"name": "decided", "type": {"type": "Enum", "members": ["approved", "rejected"]}}
