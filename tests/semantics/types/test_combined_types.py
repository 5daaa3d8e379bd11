"""`OneOf`, `Except`, closed records, the marks `untested` and `loose`, styles and media types."""

import pytest

from purecore.model.types.validation import fits, surely_fits, validate
from tests.support import HEADER, codes_of, compile_text
from tests.support.openapi import root_type
from tests.support.schemas import validator


@pytest.mark.parametrize(
    ("type", "value", "broken"),
    [
        ("OneOf(Int(min=0), Int(max=5))", 9, []),
        ("OneOf(Int(min=0), Int(max=5))", 3, [("", "ambiguous")]),
        ("Except(Int, Enum(3))", 3, [("", "excluded")]),
        ("Except(Int, String)", "3", [("", "wrong_type")]),
        ("{ a?: Int }(closed=true)", {"b": 1}, [("b", "unknown_field")]),
        ("{ a?: Int }(others=String)", {"a": 1, "b": 1}, [("b", "wrong_type")]),
        ("Int(min=1, loose=true)", "0", []),
        ("Int(min=1, loose=true)", 0, [("", "below_min")]),
        ("{ a: Int } | Null(loose=true)", {}, []),
        ("Enum(ab) | String(max=2, untested=true)", "abc", [("", "not_in_enum")]),
    ],
)
def test_a_value_breaks_the_rules_that_it_should(type, value, broken):
    found = validate(root_type(f"type T = {type}"), value)

    assert [(each.parameter, each.code) for each in found] == broken


@pytest.mark.parametrize(
    "type", ["Int(untested=true)", "Except(Int, Int(untested=true))", "OneOf(Int, Int(untested=true))"]
)
def test_a_value_that_rests_on_an_untested_type_is_accepted_but_not_surely(type):
    declared = root_type(f"type T = {type}")

    assert fits(declared, 1) and not surely_fits(declared, 1)


@pytest.mark.parametrize(
    "declaration",
    [
        "type T = OneOf(Int)",
        "type T = Except(Int, Int, Int)",
        "type T = OneOf(T, Int)",
        "type T = {}(closed=true, others=Int)",
        "type T = Enum(abc, max=2)",
        "type T = Decimal(format=half)",
        'action A(a: List(Int) in header style=pipe) {\n  http GET "/"\n}',
        'action A(a: String in form style=file) {\n  http POST "/"\n}',
        'action A(a: Int) {\n  http POST "/" content="text/plain"\n}',
        'action A(a: Int in body) {\n  http POST "/" content="text/plain\\r\\nX: y"\n}',
    ],
)
def test_a_misuse_is_one_error(declaration):
    assert [code[:2] for code in codes_of(declaration)] == ["E3"]


def test_the_bundles_schema_knows_them_all():
    source = """
action A(
  a: OneOf({ x: Int }(closed=true), { y: Int }(others=String, loose=true)) in query style=json,
  b?: Except(Decimal(min=0, format=float), Enum(1, 2, max=5)) | Null(untested=true) in cookie,
  c: String in form style=file,
) {
  http POST "/" content="multipart/form-data"
}
unit A
"""
    assert [error.message for error in validator("bundle").iter_errors(compile_text(HEADER + source))] == []
