"""A correct target passes, and each faulty mutant fails for its own reason."""

import shlex
import shutil

import pytest

import purecore
from tests.support import EXAMPLES, skip_unless, write_files
from tests.support.running import header, mutant, run_suite

LENDING = (EXAMPLES / "lending.py").read_text()
USERS = header("unit") + (
    "action CreateUser(name: String(min=1, max=80), age: Int(min=18, max=120)) -> (age: Int(min=0)) {\n"
    "  ensure kept: result.age == age\n}\nunit CreateUser\n"
)
CREATE_USER = """
from purecore import Rejected

def create_user(name, age):
    if not isinstance(name, str) or not 1 <= len(name) <= 80:
        raise Rejected("name")
    if type(age) is not int:
        raise TypeError("age")
    if age < 18:
        raise Rejected("age", "below_min")
    if age > 120:
        raise ValueError("too old")
    return {"age": age}
"""


def lending(folder, code, test):
    return run_suite(folder, EXAMPLES / "lending.pcore", code, patterns=(f"{test}::",))


@pytest.mark.parametrize("name", ["signup", "lending"])
def test_an_example_passes_against_its_functions(tmp_path, name):
    tests = ("CreateUser::", "OpenAccount::", "Eligible", "Interest", "Rate", "Band", "ApproveLoan", "Disburse")
    ran = run_suite(tmp_path, EXAMPLES / f"{name}.pcore", target=f"python:{EXAMPLES / name}.py", patterns=tests)
    unit = [result for result in ran.results if result.kind == "unit"]
    assert len(unit) > 80
    assert [result for result in unit if result.verdict != "passed"] == []


def test_the_node_example_passes_and_its_mutant_fails(tmp_path):
    skip_unless(shutil.which("node"), "Node.js is not installed")
    folder = shutil.copytree(EXAMPLES / "node", tmp_path / "node")
    target = "exec:" + shlex.join(["node", str(folder / "adapter.mjs"), str(folder / "tickets.mjs")])
    ran = run_suite(tmp_path, folder / "tickets.pcore", target=target)
    assert ran.unpassed == {}
    assert {result.kind for result in ran.results} == {"unit", "load", "stress", "chaos", "security"}
    (folder / "tickets.mjs").write_text(mutant((folder / "tickets.mjs").read_text(), "* seats", "+ seats"))
    ran = run_suite(tmp_path, folder / "tickets.pcore", target=target, patterns=("Booking::",))
    assert "wrong_saves" in ran.unpassed.values()


TOO_YOUNG = ("invalid.age.below_min", "invalid.age.far.below_min")
TOO_OLD = ("invalid.age.above_max", "invalid.age.far.above_max")


@pytest.mark.parametrize(
    ("right", "wrong", "expected"),
    [
        ("age < 18", "age < 17", {"invalid.age.below_min": "accepted"}),
        ("age < 18", "age == 17", {"invalid.age.far.below_min": "accepted"}),
        ("age > 120", "age >= 120", {"boundary.age.max": "rejected"}),
        ('"below_min"', '"above_max"', dict.fromkeys(TOO_YOUNG, "wrong_rejection")),
        ('ValueError("too old")', 'KeyError("too old")', dict.fromkeys(TOO_OLD, "crashed")),
        ('ValueError("too old")', 'TypeError("too old")', dict.fromkeys(TOO_OLD, "crashed")),
        ('"age": age', '"age": min(age, 119)', {"boundary.age.max": "ensure"}),
        ('"age": age', '"age": str(age) if age == 18 else age', {"boundary.age.min": "result_type"}),
    ],
)
def test_a_mistake_in_a_contract_fails_just_its_case(tmp_path, right, wrong, expected):
    assert run_suite(tmp_path, USERS, mutant(CREATE_USER, right, wrong)).unpassed == expected


def test_a_target_that_rejects_everything_passes_nothing(tmp_path):
    ran = run_suite(tmp_path, USERS, "def create_user(**inputs):\n    raise ValueError")
    assert {result.verdict for result in ran.results} == {"failed", "unchecked"}
    assert "`valid.default`, did not pass" in ran["invalid.age.below_min"].message


def test_a_base_is_run_for_a_case_that_is_picked_alone(tmp_path):
    code = "def create_user(**inputs):\n    raise ValueError"
    ran = run_suite(tmp_path, USERS, code, patterns=("CreateUser::invalid.age.below_min",))
    assert [result.verdict for result in ran.results] == ["unchecked"]


def test_a_target_that_accepts_everything_fails_every_invalid_case(tmp_path):
    ran = run_suite(tmp_path, USERS, "def create_user(name=0, age=0):\n    return {'age': age}")
    assert ran.unpassed == {result.case: "accepted" for result in ran.results if result.case.startswith("invalid.")}


@pytest.mark.parametrize(
    ("test", "right", "wrong", "code"),
    [
        ("WithinLimit", "amount <= limit", "amount < limit", "wrong_result"),
        ("Eligible", '{"adult"', '{"grown"', "wrong_rules"),
        ("Rate", "score < 300", "score <= 300", "wrong_output"),
        ("ApproveLoan", "principal=amount", "principal=limit", "wrong_saves"),
        ("ApproveLoan", "    notify_customer(amount)\n", "", "missing_call"),
        (
            "ApproveLoan",
            '        return {"status": "rej',
            '        notify_customer(0)\n        return {"status": "rej',
            "extra_call",
        ),
        ("Disburse", "self.retries >= 2", "self.retries > 2", "accepted"),
        ("Disburse", '"Failed", "Abandoned"', '"Failed", "Paid"', "wrong_state"),
        ("Disburse", '"Sent", "Paid"', '"Failed", "Paid"', "refused"),
    ],
)
def test_a_mistake_in_logic_fails_for_its_reason(tmp_path, test, right, wrong, code):
    assert code in lending(tmp_path, mutant(LENDING, right, wrong), test).unpassed.values()


def test_transitions_are_told_apart(tmp_path):
    ran = lending(tmp_path, mutant(LENDING, '"Sent", "Failed"', '"Sent", "Sent"'), "Disburse")
    assert ran.transitions == {
        "Queued.send.Sent": "passed",
        "Sent.confirm.Paid": "passed",
        "Sent.bounce.Failed": "failed",
        "Failed.retry.Sent": "untried",
        "Failed.give_up.Abandoned": "untried",
    }
    ran = lending(tmp_path, mutant(LENDING, "principal=amount", "principal=-1"), "ApproveLoan")
    assert ran.transitions["Scored.accept.Approved"] == "attempted"


def test_a_failure_shows_what_was_expected_beside_what_happened(tmp_path):
    ran = lending(tmp_path, mutant(LENDING, "principal=amount", "principal=1"), "ApproveLoan")
    assert dict(ran["exactly_at_limit"].details) == {
        "inputs": 'amount = 5000, limit = 5000, score = 720, tier = "gold"',
        "expected": 'loan(band = "low", principal = 5000, rate = 0.035)',
        "actual": 'loan(band = "low", principal = 1, rate = 0.035)',
        "printed": "A loan of 5000 is approved.",
    }


@pytest.mark.parametrize(("setting", "passes"), [("", False), ("tolerance=0.005", True)])
def test_numbers_compare_exactly_unless_there_is_a_tolerance(tmp_path, setting, passes):
    suite = header("unit") + f"formula Third(n: Int(min=1, max=2)) -> Decimal = n / 3\nunit Third {setting}\n"
    assert (run_suite(tmp_path, suite, "def third(n):\n    return n / 3").unpassed == {}) is passes


def test_values_arrive_with_their_types_and_async_functions_are_awaited(tmp_path):
    suite = header("unit") + (
        "action Book(day: Date, at: DateTime, price: Decimal, `Gift Note`: String) -> (day: Date) {\n"
        "  ensure same: result.day == day\n}\ncase plain on Book {\n  given price = 3\n}\n"
    )
    code = """
    import dataclasses, datetime, decimal

    @dataclasses.dataclass
    class Booked:
        day: datetime.date

    async def book(day, at, price, gift_note):
        assert (type(day), type(at), type(price)) == (datetime.date, datetime.datetime, decimal.Decimal)
        return Booked(day)
    """
    assert run_suite(tmp_path, suite, code).unpassed == {}


def test_max_events_counts_events_and_saves(tmp_path):
    code = "import purecore\ndef ping():\n    for n in range(3):\n        purecore.record_event('tick')"
    assert run_suite(tmp_path, header("unit") + "unit Ping max_events=3\n", code).unpassed == {}
    assert run_suite(tmp_path, header("unit") + "unit Ping max_events=2\n", code).unpassed == {"call": "max_events"}


def test_an_undeclared_test_takes_its_input_and_invariants_from_the_target(tmp_path):
    suite = header("unit") + "unit Orders.Total input=cart invariants=adds-up,is-cheap,never-defined\n"
    code = """
    seen = []
    def input_cart():
        return [1, 2]
    def total(cart):
        seen.append(sum(cart))
    def invariant_adds_up(account):
        assert seen == [3] and account["accepted"] == 1
    def invariant_is_cheap():
        return "it costs 3"
    """
    ran = run_suite(tmp_path, suite, code)
    assert ran.unpassed == {"invariant.is-cheap": "invariant", "invariant.never-defined": "unobservable"}
    assert "it costs 3" in ran["invariant.is-cheap"].message


def test_the_model_runs_only_what_was_written(tmp_path):
    ran = run_suite(tmp_path, EXAMPLES / "lending.pcore", patterns=("ApproveLoan",))
    assert [(result.case, result.verdict) for result in ran.results] == [("exactly_at_limit", "passed")]
    assert ran.summary.left_out_cases > 5


def test_a_flow_may_be_a_dataclass(tmp_path):
    suite = header("unit") + (
        "flow Parcel(kg: Int(min=1, max=9)) {\n  start New\n  terminal Done\n  New -> Done on deliver\n}\nunit Parcel\n"
    )
    code = """
    from dataclasses import dataclass

    @dataclass
    class Parcel:
        kg: int
        state: str = "New"

        def deliver(self):
            self.state = "Done"
    """
    assert run_suite(tmp_path, suite, code).unpassed == {}


LESS = header("unit") + "formula Less(a: Int(min=0, max=9), b: Int(min=0, max=9)) -> Int = a - b\nunit Less\n"


def test_a_function_may_take_its_inputs_only_by_position(tmp_path):
    assert run_suite(tmp_path, LESS, "def less(b, a, /):\n    return a - b").unpassed == {}


@pytest.mark.parametrize("file", ["shop/sums/api.py", "shop/sums/__init__.py"])
def test_a_file_in_a_package_may_use_relative_imports(tmp_path, file):
    files = {"shop/__init__.py": "", "shop/sums/__init__.py": "", "shop/core.py": "def less(a, b): return a - b"}
    write_files(tmp_path, files | {file: "from ..core import less"})
    assert run_suite(tmp_path, LESS, target=f"python:{tmp_path / file}").unpassed == {}


def test_an_exception_with_a_note_keeps_its_type(tmp_path):
    code = "def less(a, b):\n    error = KeyError('gone')\n    error.add_note('while adding')\n    raise error"
    assert "KeyError: 'gone'\nwhile adding" in run_suite(tmp_path, LESS, code)["valid.default"].message


SPLIT = header("unit") + "action Pick(n: Int(min=1, max=5) | Int(min=10, max=20))\nunit Pick\n"
PICK = """
from purecore import Rejected

def pick(n):
    if type(n) is not int:
        raise ValueError
    if not (1 <= n <= 5 or 10 <= n <= 20):
        raise Rejected("n", "below_min" if n < 10 else "above_max")
"""


@pytest.mark.parametrize(("right", "wrong"), [("n <= 5", "n <= 6"), ("10 <= n", "9 <= n")])
def test_both_edges_of_the_gap_in_a_union_are_tried(tmp_path, right, wrong):
    assert list(run_suite(tmp_path, SPLIT, mutant(PICK, right, wrong)).unpassed.values()) == ["accepted"]


def test_a_value_in_the_gap_may_be_rejected_for_either_branch_and_for_nothing_else(tmp_path):
    written = "case nine on Pick {\ngiven n = 9\nrejects n below_min\n}\n"

    assert not purecore.compile_source(SPLIT + written).diagnostics
    assert run_suite(tmp_path, SPLIT + written, PICK).unpassed == {}
    assert run_suite(tmp_path, SPLIT + written, mutant(PICK, "n < 10", "n < 1")).unpassed == {}
    assert (
        run_suite(tmp_path, SPLIT + written, mutant(PICK, '"below_min"', '"bad_step"'))["nine"].code
        == "wrong_rejection"
    )


BOOK_ONCE = """
import purecore

keys = {}

def book(seat):
    key = purecore.current_call().key
    if keys.setdefault(seat, key) != key:
        raise ValueError("taken")
"""


@pytest.mark.parametrize(("calls", "runs_short"), [(600, False), (2000, True)])
def test_a_fresh_value_is_sent_twice_only_when_they_run_short_and_the_run_says_so(tmp_path, calls, runs_short):
    suite = header("load") + f"action Book(seat: Int(min=1, max=1200, fresh=true))\nload Book repetitions={calls}\n"

    ran = run_suite(tmp_path, suite, BOOK_ONCE, seed=1)

    assert bool(ran.unpassed) == runs_short
    assert ["`seat` ran short" in hint for hint in ran.summary.hints] == [True] * runs_short


@pytest.mark.parametrize(("most", "is_hemmed_in"), [(500_000, False), (20, True)])
def test_a_run_says_when_a_require_keeps_a_fresh_value_from_changing(tmp_path, most, is_hemmed_in):
    action = (
        f"action Book(seat: Int(min=1, max=1000000, fresh=true)) {{\nrequire low: seat > 1 and seat <= {most}\n}}\n"
    )

    ran = run_suite(tmp_path, header("load") + action + "load Book repetitions=600\n", BOOK_ONCE, seed=1)

    assert bool(ran.unpassed) == is_hemmed_in
    assert ["If a `require` bounds it" in hint for hint in ran.summary.hints] == [True] * is_hemmed_in


BOTH_WRONG = """
action Pair(a: Int(min=10, step=5), b: Int(min=0))
case both on Pair {
given a = 3
given b = -1
rejects a below_min
}
unit Pair
"""


@pytest.mark.parametrize(
    ("blamed", "code"),
    [('"a", "bad_step"', None), ('"a", "above_max"', "wrong_rejection"), ('"b", "below_min"', "wrong_rejection")],
)
def test_of_two_wrong_values_a_target_may_cite_any_rule_of_the_one_that_the_case_names(tmp_path, blamed, code):
    target = f"from purecore import Rejected\n\ndef pair(a, b):\n    if a == 3:\n        raise Rejected({blamed})"

    assert run_suite(tmp_path, header("unit") + BOTH_WRONG, target).unpassed.get("both") == code


@pytest.mark.parametrize(
    ("named", "code"), [("not_in_enum", None), ("too_short", None), ("too_long", "wrong_rejection")]
)
def test_an_enum_is_as_near_as_any_other_branch(tmp_path, named, code):
    suite = "action Size(s: Enum(auto, none) | String(min=5))\nunit Size\n"
    written = 'case short on Size {\ngiven s = "abc"\nrejects s too_short\n}\n'
    target = f"import purecore\n\ndef size(s):\n    if s == 'abc':\n        raise purecore.Rejected('s', '{named}')"

    assert run_suite(tmp_path, header("unit") + suite + written, target).unpassed.get("short") == code


@pytest.mark.parametrize(
    ("fee", "state", "verdicts"), [(5, "", {"unchecked"}), (5, "state", {"passed"}), (7, "", {"passed"})]
)
def test_outputs_show_where_a_flow_ended_only_if_its_endings_differ_in_them(tmp_path, fee, state, verdicts):
    suite = header("unit") + (
        "flow Review(amount: Int(min=1, max=99)) -> (fee: Int) {\n  start New\n  terminal Small, Large\n"
        "  New -> Small: small when amount < 50 {\n    set fee = 5\n  }\n"
        f"  New -> Large: large otherwise {{\n    set fee = {fee}\n  }}\n}}\nunit Review\n"
    )
    code = (
        "def review(amount):\n    fee, state = (5, 'Small') if amount < 50 "
        f"else ({fee}, 'Large')\n    return {{'fee': fee, {state or 'note'!r}: state}}"
    )

    assert {each.verdict for each in run_suite(tmp_path, suite, code).results} == verdicts
