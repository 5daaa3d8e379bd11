"""The cases of load, stress, chaos and security tests, and fresh values for them."""

import pytest

from purecore.analysis.domains import refreshed
from purecore.analysis.domains.strings import marker_in
from purecore.analysis.seeding import Key
from purecore.lowering.generated import generate
from purecore.model.logic.contracts import validate_inputs
from purecore.model.plan.settings import Kind
from tests.support.contract_suites import artifacts_of, suite_of

SHAPES = ["sql", "shell", "path", "template", "markup"]


@pytest.mark.parametrize(("kind", "count"), [("load", 8), ("stress", 8), ("chaos", 4)])
def test_traffic_takes_turns_with_several_valid_inputs(kind, count):
    cases = suite_of("id: String(format=uuid), low: Int, high: Int", "require order: low < high", kind=kind)

    assert len(cases) == len({inputs["id"] for inputs in cases.accepted}) == count
    assert all(inputs["low"] < inputs["high"] for inputs in cases.accepted)


def test_each_string_gets_each_marker_and_keeps_a_right_label():
    cases = suite_of("note: { text: String(max=99) }, code: String(pattern='^[A-Z]+$'), n: Int", kind="security")

    assert list(cases) == [
        "valid.default",
        *(f"marker.{at}.{shape}" for at in ("note.text", "code") for shape in (*SHAPES, "quote")),
    ]
    for shape in SHAPES:
        assert marker_in(cases[f"marker.note.text.{shape}"]["note"]["text"])
        assert "rejected" not in cases.case(f"marker.note.text.{shape}")["expect"]
        assert cases.case(f"marker.code.{shape}")["expect"]["rejected"]["code"] == "pattern_mismatch"


def test_a_security_test_sends_secrets_that_draw_a_rejection():
    cases = suite_of("user: String(max=50), password: String(min=12, max=64, secret=true)", kind="security")

    assert [id for id in cases if id.startswith("invalid.")] == [
        "invalid.password.too_short",
        "invalid.password.too_long",
    ]


def test_a_fault_in_a_value_from_a_fixture_is_sent_as_it_is():
    before = "action Make() -> (id: String(min=1, max=8))\nfixture made = Make() per run"
    cases = suite_of("id: String(min=1, max=8) from made.id, n: Int(min=1)", before=before)

    assert cases.case("invalid.id.too_long")["verbatim"] == ["id"]
    assert "verbatim" not in cases.case("invalid.n.below_min")
    assert not any(id.startswith("boundary.id.") for id in cases)


@pytest.mark.parametrize("kind", [Kind.UNIT, Kind.SECURITY])
def test_a_refreshed_case_tests_what_it_tested(kind):
    artifacts = artifacts_of(
        "action Act(user: { name: String(min=6, max=40, fresh=true) }, mail: String(format=email, fresh=true), n: Int)"
    )
    action = artifacts["Act"]

    def faults(inputs):
        return [(each.code, each.path) for each in validate_inputs(action, inputs, artifacts)]

    for case in generate(kind, action, artifacts, 0, {}).finish(action, kind).cases:
        first, second = (refreshed(action, artifacts, case.inputs, Key(send)) for send in (1, 2))
        assert faults(first) == faults(case.inputs)
        assert first.get("n") == case.inputs.get("n")
        if not faults(first):
            name = case.inputs["user"]["name"]
            assert (len(first["user"]["name"]), marker_in(first["user"]["name"])) == (len(name), marker_in(name))
            assert first["user"] != second["user"], case.id
            assert first["mail"] != second["mail"] or marker_in(first["mail"]), case.id


def test_a_refreshed_case_stays_as_near_to_each_branch_as_it_was():
    artifacts = artifacts_of(
        "action Act(r: { id: Int(min=1, max=1000, fresh=true), n: Int(max=5) } | { id: Int(max=600), n: Int(min=10) })"
    )

    sent = [refreshed(artifacts["Act"], artifacts, {"r": {"id": 300, "n": 9}}, Key(send)) for send in range(40)]

    assert len(ids := {inputs["r"]["id"] for inputs in sent}) > 30
    assert max(ids) <= 600
