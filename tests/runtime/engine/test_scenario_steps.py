"""Arguments, objects, refusals and examples, each on a sound target and on one with a mistake."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support import run_purecore
from tests.support.running import mutant, run_suite

SHOP = """
import dataclasses, datetime, sqlite3, uuid
from purecore import Rejected

orders = {}
connect = sqlite3.connect

class Gone(KeyError):
    pass

@dataclasses.dataclass
class Order:
    id: uuid.UUID
    cents: int
    due: datetime.date
    made: datetime.datetime

def create(kg, tier="basic"):
    if kg > 30:
        raise Rejected("kg", "too_heavy", "at most 30 kg")
    made = datetime.datetime(2025, 1, 1, 9, tzinfo=datetime.timezone(datetime.timedelta(hours=-3)))
    cents = (490 if kg < 3 else 790) - (90 if tier == "gold" else 0)
    order = Order(uuid.uuid4(), cents, datetime.date(2025, 1, 15), made)
    orders[order.id] = order
    return order

def cancel(id):
    del orders[id]

def get(id):
    if id not in orders:
        raise Gone(id)
    return orders[id]

class Cart:
    def __init__(self):
        self._items, self.owner = [], self

    def add(self, name, cents):
        if cents < 0:
            raise ValueError("a price is not negative")
        self._items.append(cents)

    @property
    def total(self):
        return sum(self._items)

def merged(carts):
    return sum(cart.total for cart in carts)

def echo(value):
    return value
"""
CART = 'Run Cart() as cart\nRun cart.add("tea", 250)\n'
# The lines of a scenario, a piece of the target, and a mistake in it that they must catch.
STORIES = {
    "named argument": ('Run create(1, tier = "gold")\nExpect result.cents == 400', "90 if tier", "9 if tier"),
    "expression": ("Run create(1) as a\nRun create(a.cents / 100)\nExpect result.cents == 790", "kg < 3", "kg < 5"),
    "last result": ("Run create(1)\nRun get(result.id)\nExpect result.cents == 490", "(490", "(491"),
    "exception class": (
        "Run create(1) as order\nRun cancel(order.id)\nRun get(order.id)\nExpect isRejected(KeyError)",
        "del orders[id]",
        "pass",
    ),
    "another class": ("Run get(0)\nExpect isRejected(Gone)", "raise Gone", "raise KeyError"),
    "code": ('Run create(31)\nExpect isRejected("too_heavy")', '"too_heavy"', '"too_light"'),
    "message": (CART + 'Run cart.add("x", -1)\nExpect "negative" in error.message', "not negative", "wrong"),
    "goes on": (
        CART + 'Run cart.add("x", -1)\nExpect isRejected\nExpect cart.total == 250',
        "if cents < 0:",
        "if cents < 0 and not self._items.append(cents):",
    ),
    "objects in a list": (CART + "Run merged([cart, cart])\nExpect equals(500)", "append(cents)", "append(1)"),
    "date": ("Run create(1)\nExpect result.due == 2025-01-15 and result.due > 2025-01-14", "1, 15)", "1, 16)"),
    "instant": ("Run create(1)\nExpect result.made == 2025-01-01T12:00:00Z", "hours=-3", "hours=-2"),
    "absent field": ("Run create(1)\nExpect result.cents != 0", "cents: int", "price: int"),
    "spanning lines": (
        "Run echo({\n  a: [1,\n 2],  # two\n})\nExpect result == {\n a: [1, 2] }",
        "return value",
        "return 1",
    ),
    "cursor": (
        'Run connect(":memory:") as db\nRun db.execute("select 1") as rows\nRun rows.fetchall()\nExpect equals([[1]])',
        "sqlite3.connect",
        "lambda _: None",
    ),
}


def scenario(lines, kinds="unit"):
    return f"Entity: Order\nKinds {kinds}\n{lines}\n"


@pytest.mark.parametrize("story", STORIES)
def test_a_scenario_passes_sound_code_and_catches_its_mistake(tmp_path, story):
    lines, right, wrong = STORIES[story]
    assert run_suite(tmp_path, scenario(lines), SHOP).unpassed == {}
    assert run_suite(tmp_path, scenario(lines), mutant(SHOP, right, wrong))["scenario"].verdict in ("failed", "error")


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        ("Run create(31)\nExpect isNull", "failed"),
        ("Run get(0)\nExpect isRejected", "failed"),
        ("Run get(0)\nExpect error != null", "failed"),
        ("Run create(1, 2, 3)\nExpect isRejected", "error"),
        ("Run create(31)\nExpect status == 422", "unchecked"),
        ("Run create(1)\nExpect result.cnts == null", "failed"),
        ("Run create(1)\nExpect result.note == null", "passed"),
        ("Run Cart() as a\nRun Cart() as b\nExpect a == b", "failed"),
    ],
)
def test_nothing_passes_for_a_reason_that_the_scenario_did_not_give(tmp_path, lines, verdict):
    assert run_suite(tmp_path, scenario(lines), SHOP)["scenario"].verdict == verdict


OBJECTS = """
import colorsys, datetime, decimal, fractions, json, math, pathlib, time, uuid
date, timedelta, Fraction, Path = datetime.date, datetime.timedelta, fractions.Fraction, pathlib.PurePosixPath
log, sleep, dumps, uuid4, rgb_to_hsv = math.log, time.sleep, json.dumps, uuid.uuid4, colorsys.rgb_to_hsv

class Account:
    def __init__(self):
        self.balance, self.log = 100, []

    def take(self, cents):
        self.balance -= cents

    @property
    def owner(self):
        return self.holder.name

def wrapped(*arguments, **keywords):
    return kind(*arguments, **keywords)

def kind(value): return type(value).__name__
def kind_of_float(value: float): return type(value).__name__
def kind_of_decimal(value: decimal.Decimal): return type(value).__name__
def half(value): return value * 0.5
def take(account, cents): account.take(cents)
def accounts(): return [Account()]
def push(items: list[int]): items.append(1)
def clash(): return {1: "a", "1": "b"}
def picky(value): raise TypeError("missing a required argument")
"""


@pytest.mark.parametrize(
    "lines",
    [
        'Run kind(1.5)\nExpect result == "float"',
        'Run kind(x)\nExpect result == "float"\nExamples\n| x |\n| 1.5 |',
        'Input x = 1.5\nRun kind(x)\nExpect result == "Decimal"',
        'Input x = 1.5\nRun kind_of_float(x)\nExpect result == "float"',
        'Run kind_of_decimal(1.5)\nExpect result == "Decimal"',
        "Input x = 0.001\nRun sleep(x)\nExpect isNull",
        "Run timedelta(days = 1.5)\nExpect result.days == 1",
        "Run rgb_to_hsv(0.2, 0.4, 0.4)\nExpect result[0] == 0.5",
        'Run dumps([1.5])\nExpect result == "[1.5]"',
        "Run Account() as a\nRun take(result, 10)\nExpect a.balance == 90",
        "Run Account() as a\nRun result.take(10)\nExpect a.balance == 90",
        "Run accounts() as all\nRun take(all[0], 10)\nExpect all[0].balance == 90",
        "Run Account() as a\nRun push(a.log)\nExpect a.log == [1]",
        "Run date(2024, 2, 29) as d\nExpect d.year == 2024 and d == 2024-02-29\nRun kind(d.day)\nExpect equals('int')",
        'Run Path("a/b.txt")\nExpect result.suffix == ".txt" and result.parent.name == "a"',
        "Run uuid4()\nExpect result.version == 4",
        "Run Fraction(1, 4)\nExpect result.denominator == 4 and result == 0.25",
        "Run picky(1)\nExpect isRejected",
    ],
)
def test_python_objects_behave_as_in_python(tmp_path, lines):
    assert run_suite(tmp_path, scenario(lines), OBJECTS).unpassed == {}


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("Input x = 1.5\nRun half(x)\nExpect isRejected", "Annotate the parameter"),
        ("Run Account() as a\nExpect a.owner == null", "raised AttributeError"),
        ("Run Account() as a\nExpect a.take == null", "is a method"),
        ("Run date(2024, 2, dya = 30)\nExpect isRejected", "do not fit"),
        ("Run log()\nExpect isRejected", "do not fit"),
        ("Run wrapped(1, 2)\nExpect isRejected", "do not fit"),
        ("Run clash()\nExpect len(result) == 1", "the same as text"),
    ],
)
def test_a_mistake_in_the_step_is_no_refusal_and_no_null(tmp_path, lines, said):
    assert said in run_suite(tmp_path, scenario(lines), OBJECTS)["scenario"].message


def test_a_later_step_does_not_change_what_an_earlier_line_reads(tmp_path):
    code = "state = {'n': 0}\ndef read():\n    return state\ndef bump(*_):\n    state['n'] += 1"
    lines = "Run read() as before\nRun bump(before.n)\nExpect before.n == 0\nRun bump(before)\nExpect before.n == 2"
    assert run_suite(tmp_path, scenario(lines), code).unpassed == {}


def test_a_file_s_column_is_not_passed_over_for_the_result(tmp_path):
    (tmp_path / "rows.csv").write_text('x,result\n"[1, 2]",2\n')
    lines = 'Run echo(x)\nExpect {}\nExamples from "rows.csv"'
    assert run_suite(tmp_path, scenario(lines.format("equals(result)")), SHOP).unpassed == {"test": "hidden_column"}
    assert run_suite(tmp_path, scenario(lines.format("contains(2)")), SHOP).unpassed == {}


@pytest.mark.parametrize(
    ("other", "unpassed"), [("950", {"row 2": "bad_cell"}), ("0.5", {}), ("0,5", {"row 2": "claim"})]
)
def test_a_doubtful_number_in_a_column_with_no_type_is_settled_by_the_other_cells(tmp_path, other, unpassed):
    (tmp_path / "rows.csv").write_text(f"x;note\n1.250;a\n{other};b\n")
    lines = 'Run echo(x)\nExpect result != 1250\nExamples from "rows.csv"'
    assert run_suite(tmp_path, scenario(lines), SHOP).unpassed == unpassed


def test_a_result_that_is_not_passed_on_keeps_its_value(tmp_path):
    code = "state = {'n': 0}\ndef read():\n    return state\ndef bump():\n    state['n'] += 1"
    lines = "Run read() as before\nRun bump()\nRun read()\nExpect result.n == before.n + 1"
    assert run_suite(tmp_path, scenario(lines), code).unpassed == {}


def test_objects_last_through_every_kind(tmp_path):
    suite = scenario(CART + "Expect cart.total == 250", "unit,load,stress,chaos,security")
    ran = run_suite(tmp_path, suite, SHOP)
    assert ran.unpassed == {}
    assert "marker.step2.1.sql" in ran


def test_a_restart_keeps_the_callers_objects_but_not_the_targets_memory(tmp_path):
    lines = "Run create(1) as order\nRun get(order.id)\nExpect result.cents == 490"
    assert run_suite(tmp_path, scenario(lines, "chaos"), SHOP).unpassed == {"fault.restart": "crashed"}


def test_an_object_stays_on_its_thread_under_stress(tmp_path):
    assert run_suite(tmp_path, scenario(STORIES["cursor"][0], "stress"), SHOP).unpassed == {}


ROWS = "Run create(kg)\nExpect result.cents == cents\nExamples"


def test_each_row_is_a_case_named_by_its_content(tmp_path):
    ran = run_suite(tmp_path, scenario(ROWS + "\n| kg | cents |\n| 1 | 490 |\n| 3 | 490 |"), SHOP)
    assert [(each.case, each.verdict) for each in ran.results] == [
        ("kg=1,cents=490", "passed"),
        ("kg=3,cents=490", "failed"),
    ]


def test_a_secret_column_is_in_no_name_and_no_message(tmp_path):
    lines = "Run echo(password)\nExpect isEmpty\nExamples\n| password |\n| hunter2-x |\n| hunter3-x |"
    ran = run_suite(tmp_path, scenario(lines), SHOP)
    assert list(ran.unpassed) == ["password=***", "password=***.2"]
    assert "hunter" not in ran.text


def test_rows_come_from_a_dataset(tmp_path):
    (tmp_path / "rates.csv").write_text("\ufeffkg;cents\r\n1;490\r\n2.5;790\r\n;\r\n4\r\n")
    ran = run_suite(tmp_path, scenario(ROWS + ' from "rates.csv"'), SHOP)
    assert ran["row 2"].verdict == "passed"
    assert ran.unpassed.keys() == {"row 3", "row 5"}


def test_shared_steps_take_the_scenarios_own_input(tmp_path):
    steps = 'Steps: filled\nInput cents = 250\nRun Cart() as cart\nRun cart.add("tea", cents)\n\n'
    suite = (
        steps
        + scenario("Use filled\nExpect cart.total == 250")
        + scenario("Input cents = 9\nUse filled\nExpect cart.total == 9")
    )
    ran = run_suite(tmp_path, suite, SHOP)
    assert (len(ran.results), ran.unpassed) == (2, {})


def run(folder, suite, *flags):
    (folder / "shop.py").write_text(SHOP)
    (folder / "shop.pcore").write_text(suite)
    return run_purecore("run", "shop.pcore", "--target", "python:shop.py", "--format", "json", *flags, cwd=folder)


def test_a_failure_has_its_line_its_step_its_parts_and_what_came_before(tmp_path):
    lines = "Run create(1) as a\nRun create(5)\nExpect isNotNull\nExpect result.cents + 1 < a.cents"
    ran = run(tmp_path, scenario(lines))
    (result,) = json.loads(ran.stdout)["results"]
    assert (result["file"], result["line"], result["details"]["step"]) == ("shop.pcore", 6, "2 of 2: Run create(5)")
    assert result["details"]["actual"].splitlines() == ["result.cents + 1 = 791", "result.cents = 790", "a.cents = 490"]
    assert result["details"]["earlier"].startswith("1. create(1) as a gave {")
    assert "Sending unit tests." in str(ran.stderr)


def priced(kg, cents, more=""):
    return scenario(f"{more}Run create({kg})\nExpect result.cents == {cents}")


def test_tags_select_and_a_misspelt_one_is_refused(tmp_path):
    suite = priced(1, 490, "Tags smoke\n") + priced(5, 790, "Tags slow, smoke\n") + priced(6, 790)

    def names(*flags):
        return [each["test"] for each in json.loads(run(tmp_path, suite, *flags).stdout)["results"]]

    assert names("--tag", "smoke") == ["Order.create", "Order.create.2"]
    assert names("--without-tag", "slow") == ["Order.create", "Order.create.3"]
    assert "Did you mean `smoke`?" in str(run(tmp_path, suite, "--tag", "slow,smok").stderr)


def test_history_follows_a_scenario_that_has_moved(tmp_path):
    run(tmp_path, priced(1, 490) + priced(5, 0))
    run(tmp_path, priced(1, 490) + priced(2, 490) + priced(5, 0))

    def course(name):
        listed = json.loads(run_purecore("history", name, "--format", "json", cwd=tmp_path).stdout)
        return [(each["run"], each["verdict"], each["failing_since"]) for each in listed]

    assert course("Order.create.2") == [(2, "passed", None)]
    assert course("Order.create.3") == [(1, "failed", 1), (2, "failed", 1)]
    with closing(sqlite3.connect(tmp_path / ".purecore" / "history.db")) as database:
        assert database.execute("SELECT count(DISTINCT identity) FROM batches").fetchone() == (3,)


@pytest.mark.parametrize(
    ("amount", "expected", "verdict"),
    [("500", "isRejected", "failed"), ("500", "isRejected(TypeError)", "passed"), ("None", "isRejected", "passed")],
)
def test_a_type_error_refuses_only_arguments_of_another_type_than_is_declared(tmp_path, amount, expected, verdict):
    suite = (
        "kinds unit\naction Withdraw(amount: Int)\naction Amount() -> Any\n"
        f"Entity: Account\nRun Amount() as amount\nRun Withdraw(amount)\nExpect {expected}\n"
    )
    code = f"def amount():\n    return {amount}\ndef withdraw(amount):\n    raise ValueError('' + amount)"

    assert [each.verdict for each in run_suite(tmp_path, suite, code).results] == [verdict]
