"""Repair, through the Python API and the command."""

import json
import os
import textwrap
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import Phase, assume, given, note, settings
from hypothesis import strategies as st

import purecore
from tests.support import EXAMPLES, invoke, run_purecore, write_files
from tests.support.contracts import contracts, differences, fault_readings
from tests.support.engines import recorder
from tests.support.payloads import SIGNALLING, as_json, contract_of
from tests.support.running import header

SCALE = int(os.environ.get("PURECORE_EXAMPLES_SCALE", "1"))
LEAVES = st.sampled_from([None, True, "", "x", "12", " 2024-02-30", "é" * 90, 0, -1, 7, 10**9, Decimal("0.337")])
JUNK = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.just("k"), inner))


@st.composite
def spoilt(draw, value, is_top=False):
    if isinstance(value, dict) and (is_top or draw(st.integers(0, 4))):
        return {name: draw(spoilt(member)) for name, member in value.items() if draw(st.integers(0, 7))}
    if isinstance(value, list) and draw(st.integers(0, 4)):
        return [draw(spoilt(item)) for item in value] + value[: draw(st.integers(0, 2))]
    return draw(st.just(value) | JUNK)


@settings(max_examples=80 * SCALE, phases=[Phase.generate])
@given(contracts() | contracts(with_rules=True), st.data())
def test_a_resolved_repair_is_valid_touches_only_faults_and_leaves_a_valid_payload_alone(tmp_path_factory, model, data):
    source = header("unit") + model.source()
    note(source)
    assume(purecore.compile_source(source).ok)
    contract = contract_of(tmp_path_factory.mktemp("repair"), source)
    assume(not contract.valid_inputs().is_empty)
    valid = as_json(data.draw(contract.valid_inputs()))
    assert fault_readings(model, valid) == [[]]
    untouched = contract.repair(valid)
    assert (untouched.repaired, untouched.steps, untouched.diagnostics) == (valid, (), ())

    broken = data.draw(spoilt(valid, is_top=True))
    repair = contract.repair(broken)

    assert repair.original == broken
    assert contract.repair(broken) == repair
    if not repair.resolved:
        assert repair.reason and all(fault_readings(model, broken))
        return
    assert fault_readings(model, as_json(repair.repaired)) == [[]]
    faults = [path for reading in fault_readings(model, broken) for keyword, path in reading if keyword != "require"]
    tied = [(name,) for rule in model.rules for name in rule.reads] if repair.diagnostics else []
    # A value that fits no branch as a whole is the union's fault, wherever inside it the judge points.
    whole = [path[:1] for path in faults] if "OneOf" in source or "Except" in source else []
    # An item of a unique list that has no free value to become is dropped, which changes the list.
    whole += [path[:size] for path in faults for size in range(1, len(path)) if "unique" in source]
    for path in differences(broken, as_json(repair.repaired)):
        assert any(path[: len(fault)] == fault for fault in faults + tied + whole), path


@pytest.mark.parametrize(
    ("type", "given", "action", "expected"),
    [
        ("Int(min=18, max=120)", 17, "clamp", 18),
        ("Int(step=5)", 13, "round", 15),
        ("Int", " 42", "convert", 42),
        ("Int", 2.5, "round", 3),
        ("Decimal(above=0, scale=2)", -3, "clamp", Decimal("0.01")),
        ("Decimal(max=1, step=0.3)", 0.8, "round", Decimal("0.9")),
        ("String(max=3)", "Maria", "cut", "Mar"),
        ("String(min=4)", "Al", "pad", "Alll"),
        ("String(pattern='^[A-Z]{2}$')", "sp ", "tidy", "SP"),
        ("String(format=cpf)", "1234567890", "pad", "01234567890"),
        ("String(format=cpf)", "529.982.247-00", "check_digits", "529.982.247-25"),
        ("String(format=iban)", "DE00370400440532013000", "check_digits", "DE89370400440532013000"),
        ("Enum(bronze, silver, gold)", "Silvr", "nearest", "silver"),
        ("Enum(1, 5, 10)", 8, "nearest", 10),
        ("Bool", "yes", "convert", True),
        ("Int | Null", "7", "convert", 7),
        ("Date(max=2024-01-31)", "2030-01-01", "clamp", date(2024, 1, 31)),
        ("List(Int, max=2)", [1, 2, 3], "cut", [1, 2]),
        ("List(Int, unique=true)", [1, 2, 1], "remove", [1, 2]),
        ("List(Int(min=1, max=2), unique=true)", [1, 0], "remove", [1]),
        ("List(Enum(a, b), unique=true)", ["a", "A", "b"], "remove", ["a", "b"]),
        ("Decimal(scale=2)", "12,50", "convert", Decimal("12.50")),
        ("Decimal(scale=2)", "1.200,50", "convert", Decimal("1200.50")),
        ("Decimal | Null", "1,200.50", "convert", Decimal("1200.50")),
        ("Int", "1 200", "convert", 1200),
        ("Bool", "FALSO", "convert", False),
        ("Date", "31/01/2024", "convert", date(2024, 1, 31)),
        ("Date", "Jan 31, 2024", "convert", date(2024, 1, 31)),
        ("List(Date)", ["1/31/2024"], "convert", [date(2024, 1, 31)]),
        ("{ fee: Decimal }", {"fee": "12,50"}, "convert", {"fee": Decimal("12.50")}),
    ],
)
def test_each_fault_gets_the_gentlest_repair(tmp_path, type, given, action, expected):
    repair = contract_of(tmp_path, f"action Act(x: {type}, y: Decimal)").repair({"x": given, "y": 0.1})

    assert [step.action for step in repair.steps] == [action]
    assert repair.repaired == {"x": expected, "y": 0.1}


@pytest.mark.parametrize(
    ("type", "given", "cause"),
    [
        ("Decimal(scale=2)", "1.250", "is ambiguous"),
        ("Int | Null", "1,250", "is ambiguous"),
        ("Decimal", "R$ 12,50", "is not a number"),
        ("Int", None, "is null"),
        ("Date", "03/02/2024", "is ambiguous"),
        ("Date", "31/01/24", "two digits"),
        ("Date", "2024-02-30", "is not a date"),
        ("DateTime", "2024-01-31 09:30", "has no offset"),
        ("Bool", "maybe", "is not true or false"),
        ("Enum(plan_a, plan_b)", "plan_c", "must be one of"),
        ("String(format=email)", "nobody", "must be"),
        ("String(format=uuid)", "12,50", "must be"),
        ("String(format=cpf)", "unknown", "must be"),
        ("String(pattern='^[0-9]+$')", "12,50", "must be"),
        ("List(Int)", "1,2", "is not a list"),
        ("String(min=12, secret=true)", "hunter2", "must be"),
        ("String(max=5)", "12345678.90", "must be"),
        ("List(Enum(a, b), unique=true)", ["a", None], "is null"),
    ],
)
def test_a_value_with_no_reading_or_two_stays_as_given_and_is_unresolved(tmp_path, type, given, cause):
    repair = contract_of(tmp_path, f"action Act(x: {type}, y: Int(min=1))").repair({"x": given, "y": 0})

    assert (repair.resolved, repair.repaired) == (False, {"x": given, "y": 1})
    assert repair.reason.startswith("`x") and cause in repair.reason


def test_a_require_is_not_met_by_swapping_a_given_text(tmp_path):
    contract = contract_of(tmp_path, 'action Act(country: String) {\n  require served: country == "BR"\n}')

    repair = contract.repair({"country": "Peru"})

    assert (repair.resolved, repair.repaired) == (False, {"country": "Peru"})


def test_a_member_that_a_validator_refuses_is_not_swapped_for_another(tmp_path):
    def validator(plan):
        if plan != "team":
            raise purecore.Rejected("plan", "not_in_enum")

    contract = contract_of(tmp_path, "action Act(plan: Enum(free, team))")
    repair = contract.repair({"plan": "free"}, validator=validator)

    assert (repair.resolved, repair.repaired) == (False, {"plan": "free"})


def test_a_require_moves_one_input_as_little_as_it_can(tmp_path):
    source = "action Act(a: Int(min=0), b: Int(min=0, max=50), c: Int) {\n  require within: a + b <= 100\n}"
    contract = contract_of(tmp_path, source)

    assert contract.repair({"a": 80, "b": 30, "c": 1}).repaired == {"a": 70, "b": 30, "c": 1}
    assert contract.repair({"a": 80, "b": 99, "c": 1}).repaired == {"a": 80, "b": 20, "c": 1}


def test_a_validator_steers_past_what_the_contract_knows(tmp_path):
    contract = contract_of(tmp_path, "action Act(age: Int(min=0), name: String, plan: Enum(free, team, firm))")

    def validator(age, name, plan):
        if not 37 <= age <= 38:
            raise purecore.Rejected("age", "below_min" if age < 37 else "above_max")
        if len(name) != 5:
            raise purecore.Rejected("name", "too_long" if len(name) > 5 else "too_short")
        if plan != "team":
            raise purecore.Rejected("plan", "not_in_enum")

    repair = contract.repair({"age": -4, "name": "Bartholomew", "plan": "Team"}, validator=validator)

    assert repair.resolved
    assert (repair.repaired["name"], repair.repaired["plan"]) == ("Barth", "team")
    assert [each.code for each in repair.diagnostics if each.parameter == "age"][:2] == ["below_min", "above_max"]


@pytest.mark.parametrize(("type", "reason"), [("Int(max=9)", "leads back"), ("Int", "64 payloads")])
def test_a_validator_that_is_never_content_ends_unresolved(tmp_path, type, reason):
    def validator(n):
        raise purecore.Rejected("n", "below_min")

    repair = contract_of(tmp_path, f"action Act(n: {type})").repair({"n": 1}, validator=validator)

    assert not repair.resolved and reason in repair.reason
    assert repair.original == {"n": 1} and repair.steps


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    suite = "action Join(age: Int(min=18), email: String, pin: String(min=6, max=6, secret=true), fee?: Decimal)"
    suite += "\nunit Join\n"
    payload = '\ufeff{"age": 3, "email": "ana@example.com", "pin": "zq81ab ", "fee": 0.100000000000000000010}\r\n'
    return write_files(tmp_path, {"shop.pcore": header("unit") + suite, "in.json": payload})


def test_the_command_keeps_digits_masks_secrets_and_never_changes_its_input(shop):
    before = (shop / "in.json").read_bytes()

    text = invoke("repair", "shop.pcore", "Join", "in.json", "-o", "out.json")
    report = json.loads(invoke("repair", "shop.pcore", "Join", "in.json", "--format", "json").stdout)

    assert text.exit_code == 0 and "zq81" not in text.output
    assert "0.100000000000000000010" in (shop / "out.json").read_text()
    assert report["diagnostics"] == [
        {"code": "below_min", "parameter": "age", "expected": "at least 18", "actual": 3},
        {"code": "too_long", "parameter": "pin", "expected": "at most 6 characters long", "actual": "***"},
    ]
    assert (report["original"]["age"], report["repaired"]["age"], report["resolved"]) == (3, 18, True)
    assert invoke("repair", "shop.pcore", "Join", "in.json", "-o", "./in.json").exit_code == 2
    assert (shop / "in.json").read_bytes() == before


TARGET = """
    from purecore import Rejected

    def join(age, email, pin, fee=None):
        if age < 21:
            raise Rejected("age", "below_min")
        if len(pin) != 6:
            raise ValueError("short")
        if email == "ana@example.com":
            raise Rejected("email", "taken")
        print("joined", file=open("calls.log", "a"))
"""


def test_a_target_is_the_judge_and_may_bring_its_own_repair(shop):
    arguments = ["repair", "shop.pcore", "Join", "in.json", "--target", "python:shop.py", "--format", "json"]
    write_files(shop, {"shop.py": textwrap.dedent(TARGET)})
    stuck = invoke(*arguments, "-o", "out.json")
    write_files(shop, {"shop.py": textwrap.dedent(TARGET) + "\ndef repair_taken(value):\n    return 'x' + value\n"})
    mended = json.loads(invoke(*arguments).stdout)

    assert (stuck.exit_code, json.loads(stuck.stdout)["resolved"], (shop / "out.json").exists()) == (1, False, False)
    assert (mended["repaired"]["age"], mended["repaired"]["email"]) == (21, "xana@example.com")
    assert mended["diagnostics"][-1]["code"] == "taken"
    assert (shop / "calls.log").read_text() == "joined\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "in.json:1:1"),
        (b"[1]", "is an object"),
        (b'{"age": 1, "age": 2}', "`age` is given twice"),
        (b'{"age": NaN}', "not a number"),
        (b'{"age": 1e999999999}', "digits"),
        (b'{"age": ' + b"9" * 5000 + b"}", "digits"),
        (b'{"age": "\\ud800"}', "surrogate"),
        (b'{"age": ' + b"[" * 100_000, "nested"),
        ('{"email": "é"}'.encode("cp1252"), "UTF-8"),
        ('{"age": 1}'.encode("utf-16"), "UTF-8"),
    ],
    ids=range(10),
)
def test_a_bad_payload_is_refused_with_its_cause(shop, content, cause):
    (shop / "in.json").write_bytes(content)

    result = invoke("repair", "shop.pcore", "Join", "in.json")

    assert result.exit_code == 2 and cause in result.stderr


def test_a_misspelt_artifact_gets_the_nearest_name():
    with pytest.raises(ValueError, match="Did you mean `CreateUser`"):
        purecore.load_contract(EXAMPLES / "signup.pcore", "CreateUsr")


@pytest.mark.parametrize(("type", "given"), [("List(Nest)", 5), ("Int | List(Nest)", {})])
def test_a_type_that_holds_itself_is_not_wrapped_for_ever(tmp_path, type, given):
    repair = contract_of(tmp_path, f"type Nest = {type}\naction Act(x: Nest)").repair({"x": given})

    assert (repair.resolved, repair.repaired) == (False, {"x": given})


def test_a_missing_field_takes_what_was_given_under_another_spelling(tmp_path):
    contract = contract_of(tmp_path, "action Act(first_name: String(max=3), age: Int)")

    assert contract.repair({"FirstName": "Maria", "age": 1}).repaired["first_name"] == "Mar"


def test_a_validator_may_be_async_and_its_own_bugs_are_not_rejections(tmp_path):
    contract = contract_of(tmp_path, "action Act(name: String)")

    async def careless(name):
        if len(name.strip()) < 3:
            raise purecore.Rejected("name", "too_short")

    assert contract.repair({"name": 12}, validator=careless).repaired == {"name": "012"}
    with pytest.raises(TypeError, match="unexpected keyword"):
        contract.repair({"name": "Ana"}, validator=lambda nmae: None)


NOTES = """
fixture book = OpenBook() per case cleanup CloseBook(id = book.id)
action OpenBook() -> (id: String) {
  http POST "/books"
}
action CloseBook(id: String) {
  http DELETE "/books/{id}"
}
action Note(id: String from book.id, stars: Int(min=1, max=5)) {
  http POST "/books/{id}/notes"
}
unit Note
"""


@pytest.mark.parametrize(
    ("answer", "closing", "status", "ending"),
    [
        (200, 200, 0, "Resolved."),
        (422, 200, 1, 'accepted by the target (status 422 {"why": "closed"})'),
        (503, 200, 1, 'neither accepted nor rejected it: status 503 {"why": "closed"}'),
        (200, 500, 2, "Resolved."),
    ],
)
def test_over_http_a_fixture_fills_its_gap_and_the_steps_are_shown_come_what_may(shop, answer, closing, status, ending):
    def respond(seen):
        if seen.path == "/books/b7/notes":
            return answer if json.loads(seen.body)["stars"] == 5 else 422, {"why": "closed"}
        return {"/books": (200, {"id": "b7"}), "/books/b7": (closing, {})}.get(seen.path, (404, {}))

    write_files(shop, {"notes.pcore": header("unit") + NOTES})
    with recorder(respond) as (address, requests):
        result = invoke("repair", "notes.pcore", "Note", "-", "--target", address, stdin='{"stars": 9}')

    assert result.exit_code == status
    assert ending in result.stdout and 'repaired  {"stars": 5}' in result.stdout
    assert [each.path for each in requests] == ["/books", "/books/b7/notes", "/books/b7/notes", "/books/b7"]


def test_a_signal_lets_the_accepted_call_be_cleaned_up(shop):
    suite = "action Make(n: Int) {\n  cleanup Drop()\n}\naction Drop()\nunit Make\n"
    code = SIGNALLING + "def make(n):\n    signal_the_runner()\ndef drop():\n    open('dropped', 'w')\n"
    write_files(shop, {"make.pcore": header("unit") + suite, "make.py": code})

    finished = run_purecore("repair", "make.pcore", "Make", "-", "--target", "python:make.py", stdin='{"n": 1}')

    assert (finished.returncode, finished.stdout.splitlines()[-1]) == (130, "Valid as it is.")
    assert (shop / "dropped").exists()


def test_a_payloads_own_passwords_and_those_of_the_environment_are_not_printed(tmp_path, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "zq-inherited")
    payload = '{"n": 0, "db": "postgres://app:zq-store@db.invalid", "note": "zq-inherited", "password": "zq-stray"}'
    write_files(tmp_path, {"a.pcore": "action Act(n: Int(min=1), note: String)", "p.json": payload})

    printed = invoke("repair", tmp_path / "a.pcore", "Act", tmp_path / "p.json").output

    assert "Resolved." in printed and "zq" not in printed
