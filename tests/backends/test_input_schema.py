"""The published schema and the validator agree."""

from decimal import Decimal

import pytest

from purecore.backends.input_schema import input_schema
from purecore.model.types.validation import fits
from tests.support.contract_suites import artifacts_of
from tests.support.contracts import Judge

VALUES = [None, True, 0, 1, 5, Decimal("0.5"), Decimal("1.5"), "", "a", "abc", [], [1], [0], {}, {"a": 1}, {"b": 0}]


@pytest.mark.parametrize(
    "type",
    [
        "String(min=2, loose=true)",
        "Int(min=1, loose=true)",
        "Decimal(min=1, loose=true)",
        "Enum(a, 1, loose=true)",
        "Rank(loose=true)",
        "{ a: Int }(loose=true)",
        "{ a?: Int }(closed=true)",
        "{}(others=Rank)",
        "OneOf(Int, Decimal(min=1))",
        "Except(Any, Rank | List(Rank))",
    ],
)
def test_both_take_the_same_values(type):
    action = artifacts_of(f"type Rank = Int(min=1)\naction Act(v: {type})")["Act"]
    Judge.check_schema(schema := input_schema(action))

    verdicts = [Judge(schema).is_valid({"v": value}) for value in VALUES]

    assert verdicts == [fits(action.input_type, {"v": value}) for value in VALUES]
    assert set(verdicts) == {True, False}


def test_a_bound_that_no_plain_number_holds_is_text():
    schema = input_schema(artifacts_of("action Act(id: Int(min=1, max=9223372036854775807))")["Act"])

    assert schema["properties"]["id"] == {"type": "integer", "minimum": 1, "x-exact-maximum": "9223372036854775807"}
