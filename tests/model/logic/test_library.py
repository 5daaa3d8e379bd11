"""The functions of lists, maps, strings, numbers and instants: their values, faults, types and versions."""

from datetime import date
from decimal import Decimal

import orjson
import pytest

from purecore.grammar.parsing.parser import parse
from purecore.model.logic.operators import EvaluationError
from purecore.model.source.spans import Source
from purecore.model.values import same
from purecore.semantics.pipeline import check_document
from tests.model.logic.test_meaning import artifacts_of, run, value_of
from tests.support import invoke
from tests.support.running import header


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[1] + [] + [2, 3]", [1, 2, 3]),
        ("without([1, 2, 1.0, 3], 1)", [2, 3]),
        ('without({a: 1, b: 2}, "a")', {"b": 2}),
        ('without({a: 1}, "z")', {"a": 1}),
        ("put({}, 7, true)", {"7": True}),
        ("7 in put({}, 7, true) and 7 not in without(put({}, 7, true), 7)", True),
        ("put([1, 2], 1, 5)", [1, 5]),
        ("keys({b: 1, a: 2})", ["a", "b"]),
        ("values({b: 1, a: 2})", [2, 1]),
        ("sorted([3, 1.5, 2])", [Decimal("1.5"), 2, 3]),
        ('sorted(["a", "b", "c"], [2, 1, 2])', ["b", "a", "c"]),
        ("range(3) + range(5, 7) + range(3, 0, -2)", [0, 1, 2, 5, 6, 3, 1]),
        ("slice([1, 2, 3], 1, null) + slice([1, 2, 3], -9, -2) + slice([1], 1, 0)", [2, 3, 1]),
        ('slice("héllo", null, 2) + "abc"[2]', "héc"),
        ('upper("aß") + lower("AB") + trim(" \\t c \\n")', "ASSabc"),
        ('split("a,,b", ",") + split("xy", "")', ["a", "", "b", "x", "y"]),
        ('join(["a", "b"], "-") + replace("a.a", ".", "+")', "a-ba+a"),
        ("flatten([[1], [], [2, 3]]) + [product([2, 1.5]), product([])]", [1, 2, 3, 3, 1]),
        ("leaves([1, [[2], []], [3]])", [1, 2, 3]),
        ("pieces('a12b3', '[0-9]+') + pieces('', 'x*')", ["a", "12", "b", "3", "", ""]),
        ("[round(log(exp(2)), 20), decimal128(2 / 3 * 3)]", [2, 2]),
        ('[read_date("2023-02-29"), read_date("2024-02-29"), read_datetime("noon")]', [None, date(2024, 2, 29), None]),
        ("text(1.50) + text(true) + text(2024-01-31)", "1.5true2024-01-31"),
        ('number("-012.50")', Decimal("-12.5")),
        ("[div(7, 2), div(-7, 2), div(7.5, -2.5)]", [3, -4, -3]),
        ("[pow(2, 200), pow(2, -2), pow(0, 0), pow(9, 0.5)]", [2**200, Decimal("0.25"), 1, 3]),
        ("pow(2, 0.5)", Decimal("1.414213562373095048801688724209698")),
        ("[round_even(2.5), round_even(3.5), round_even(-0.125, 2)]", [2, 4, Decimal("-0.12")]),
        ("[round_up(-1.01), round_down(-1.99), round_up(101, -2)]", [-2, -1, 200]),
        ("add_months(2024-01-31, 1)", date(2024, 2, 29)),
        ("add_months(2024-01-31, -14)", date(2022, 11, 30)),
        ("text(add_months(2024-03-31T23:30:00-05:00, 1))", "2024-04-30T23:30:00-05:00"),
        ("text(add_seconds(2024-12-31T23:59:59Z, 1.5))", "2025-01-01T00:00:00.500000Z"),
        ("seconds_between(2024-01-01T01:00:00+01:00, 2024-01-01T00:01:00Z)", 60),
        ("[day(2024-01-01T00:30:09+02:00), minute(2024-01-01T00:30:09+02:00)]", [1, 30]),
        ("offset_minutes(2024-01-01T00:30:09-02:30)", -150),
    ],
)
def test_an_expression_has_the_value_worked_out_by_hand(expression, expected):
    assert same(value_of(expression), expected)


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        ('"ab"[2]', "bad_index"),
        ("put([1], -1, 2)", "bad_index"),
        ('number("1e3")', "bad_number"),
        ("range(1, 5, 0)", "bad_number"),
        ("pow(-8, 0.5)", "bad_number"),
        ("log(0)", "bad_number"),
        ("pow(0, -1)", "division_by_zero"),
        ("div(1, 0)", "division_by_zero"),
        ("add_months(9999-12-01, 1)", "bad_date"),
        ("add_seconds(2024-01-01T00:00:00Z, pow(10, 30))", "bad_date"),
        ("pow(7, pow(10, 30))", "too_large"),
        ("pow(1.5, pow(10, 30))", "too_large"),
        ("range(pow(10, 30))", "too_large"),
        ("range(100000) + [1]", "too_large"),
        ("count(len(range(100000)) > 0 for i in range(100000))", "too_many_steps"),
    ],
)
def test_an_expression_with_no_value_or_a_vast_one_is_a_fault(expression, code):
    with pytest.raises(EvaluationError) as fault:
        value_of(expression)
    assert fault.value.code == code


INPUTS = "xs: List(Enum(a, b)), m: Map(Int), r: { n: Int }, s: String, n: Int, k: Int(min=0), late?: List(Int)"


@pytest.mark.parametrize(
    ("result", "expression", "message"),
    [
        ("List(Enum(a, b))", 'without(xs, "a") + ["b"] + slice(xs, 1, null)', None),
        ("Map(Int)", 'put(without(m, 3), s, put(r, "n", 2).n)', None),
        ("Int", "pow(n, k) + div(1.5, n) + sorted(values(m))[0]", None),
        ("Int", "pow(k, n)", "a whole number is needed"),
        ("List(Enum(a, b))", 'xs + ["c"]', "no member `c`"),
        ("Any", "xs + 1", "needs a list"),
        ("Any", "[1] + late", "may be null"),
        ("Any", 'without(xs, "c")', "no member `c`"),
        ("Any", 'put(m, "a", "b")', "does not fit"),
        ("Any", 'put(r, "z", 1)', "no field `z`"),
        ("Any", 'put(xs, "a", "a")', "needs a whole number"),
        ("Any", 'sorted([1, "a"])', "values of one type"),
        ("Any", "keys(xs)", "needs a"),
        ("Any", "slice(s, 0.5, null)", "does not fit"),
        ("Any", 'join(values(m), "")', "needs a string"),
    ],
)
def test_the_checker_knows_what_each_function_takes_and_gives(result, expression, message):
    found = check_document(parse(Source("a.pcore", f"formula F({INPUTS}) -> {result} = {expression}"))).diagnostics
    assert [message in each.message for each in found] == ([True] if message else []), found


def test_a_declared_block_hides_a_function():
    assert run(artifacts_of("formula range(n: Int) -> Int = n + 1\nformula F() -> Int = range(1)")).result == 2


@pytest.mark.parametrize(
    ("expression", "version"),
    [("len(s) + xs[0]", 1), ("upper(s)", 2), ("xs + xs", 2), ("s[0]", 2), ("1 in m", 2), ("year(at)", 2)],
)
def test_a_bundle_with_a_later_function_has_a_version_that_the_first_runtime_refuses(tmp_path, expression, version):
    inputs = "s: String(min=1), xs: List(Int, min=1), m: Map(Int), at: DateTime"
    (path := tmp_path / "s.pcore").write_text(f"{header('unit')}formula F({inputs}) -> Any = {expression}\nunit F\n")
    assert invoke("compile", path, "-o", tmp_path).exit_code == 0
    assert orjson.loads((tmp_path / "s.json").read_bytes())["tests"][0]["schema"] == f"pcore.test.unit.v{version}"
