"""`unevaluatedProperties` over a choice is not translated, and still no case has the wrong label."""

import pytest
from jsonschema import Draft202012Validator

from purecore.model.types.validation import fits, surely_fits
from purecore.model.values.json_values import decode_value
from tests.support import compile_text
from tests.support.openapi import imported, root_type, with_body

CLOSED = {"type": "object", "unevaluatedProperties": False}
EITHER = [{"properties": {name: {"type": "integer"}}, "required": [name]} for name in "ab"]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (CLOSED | {"anyOf": EITHER, "required": ["c"]}, {"a": 1, "c": 1}),
        ({"allOf": [CLOSED | {"anyOf": EITHER}], "properties": {"c": {}}}, {"a": 1, "c": 1}),
        (CLOSED | {"patternProperties": {"^a": {}}, "required": ["c"]}, {"c": 1}),
        (CLOSED | {"const": {"c": None}}, {"c": None}),
    ],
)
def test_a_field_that_no_branch_evaluates_is_not_taken_for_valid(schema, value):
    assert not surely_fits(root_type(imported(schema)[0]), value)
    assert fits(root_type(imported({"not": schema})[0]), value)


def test_the_fields_of_the_branch_that_is_taken_still_get_cases():
    schema = CLOSED | {"oneOf": EITHER}
    cases = compile_text(imported(with_body(schema, version="3.1.0"))[0])["tests"][0]["cases"]

    valid = [decode_value(case["inputs"])["body"] for case in cases if case["kind"] != "invalid"]
    assert all(map(Draft202012Validator(schema).is_valid, valid))
    assert {name for body in valid for name in body} == {"a", "b"}


def test_a_null_with_a_rule_that_is_not_translated_is_not_taken_for_valid():
    assert not surely_fits(root_type(imported({"const": None, "$dynamicRef": "#other"})[0]), None)
