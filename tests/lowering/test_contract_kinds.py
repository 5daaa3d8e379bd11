"""The cases of load, stress, chaos and security tests, and fresh values for them."""

import pytest

from purecore.analysis.samples import refreshed
from purecore.analysis.seeding import Key
from purecore.analysis.strings import marker_in
from purecore.lowering.contracts import cases_for_kind
from purecore.model.contracts import validate_inputs
from purecore.model.settings import Kind
from tests.support.contract_suites import Suite, artifacts_of, exact_bundle, suite_of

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
        *(f"marker.{at}.{shape}" for at in ("note.text", "code") for shape in SHAPES),
    ]
    for shape in SHAPES:
        assert marker_in(cases[f"marker.note.text.{shape}"]["note"]["text"])
        assert "rejected" not in cases.case(f"marker.note.text.{shape}")["expect"]
        assert cases.case(f"marker.code.{shape}")["expect"]["rejected"]["code"] == "pattern_mismatch"


def test_only_a_route_that_needs_credentials_is_called_without_them():
    bundle = exact_bundle(
        """
action LogIn(user: String) -> (token: String) { http POST "/login" }
action Read(id: Int) { http GET "/notes/{id}" }
action Ping() {
  http GET "/ping"
  auth none
}
fixture login = LogIn() per run
auth header Authorization = login.token prefix="Bearer "
security LogIn
security Read
security Ping
""",
        header="suite S\nagent A\nintent I\nkinds security\n",
    )
    tests = {test["name"]: Suite(test) for test in bundle["tests"]}

    assert [name for name, cases in tests.items() if "invalid.anonymous" in cases] == ["Read"]
    assert tests["Read"].case("invalid.anonymous")["anonymous"] is True
    assert tests["Read"]["invalid.anonymous"] == tests["Read"]["valid.default"]


@pytest.mark.parametrize("kind", [Kind.UNIT, Kind.SECURITY])
def test_a_refreshed_case_tests_what_it_tested(kind):
    artifacts = artifacts_of(
        "action Act(user: { name: String(min=6, max=40, fresh=true) }, mail: String(format=email, fresh=true), n: Int)"
    )
    action = artifacts["Act"]

    def faults(inputs):
        return [(each.code, each.path) for each in validate_inputs(action, inputs, artifacts)]

    for case in cases_for_kind(kind, action, artifacts, 0).cases:
        first, second = (refreshed(action, artifacts, case.inputs, Key(send)) for send in (1, 2))
        assert faults(first) == faults(case.inputs)
        assert first.get("n") == case.inputs.get("n")
        if not faults(first):
            name = case.inputs["user"]["name"]
            assert (len(first["user"]["name"]), marker_in(first["user"]["name"])) == (len(name), marker_in(name))
            assert first["user"] != second["user"], case.id
            assert first["mail"] != second["mail"] or marker_in(first["mail"]), case.id
