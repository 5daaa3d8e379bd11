import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from purecore.backends.canonical_json import canonical_json
from purecore.model.values import same
from purecore.model.values.json_values import decode_value, encode_value

NUMBERS = st.integers() | st.decimals(allow_nan=False, allow_infinity=False)
KEYS = st.sampled_from(["$number", "$$number", "$", "a$", "a"])
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.text("12.$", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (2**53 - 1, "9007199254740991"),
        (2**53, '{"$number":"9007199254740992"}'),
        (-(2**63), '{"$number":"-9223372036854775808"}'),
        (Decimal("1E+21"), '{"$number":"1000000000000000000000"}'),
        (Decimal("1200.50"), "1200.5"),
        (Decimal("5.00"), "5"),
        (Decimal("-0.0"), "0"),
        (Decimal("0.0000001"), "1e-7"),
        (Decimal("0.10000000000000001"), '{"$number":"0.10000000000000001"}'),
        ({"$number": "1"}, '{"$$number":"1"}'),
        (date(2024, 2, 29), '"2024-02-29"'),
        (datetime(2024, 2, 29, 8, tzinfo=UTC), '"2024-02-29T08:00:00Z"'),
    ],
)
def test_spelling(value, written):
    assert canonical_json(encode_value(value)).decode() == written


@given(VALUES)
def test_a_value_survives_a_reader_that_uses_doubles(value):
    read = json.loads(canonical_json(encode_value(value)), parse_int=float)

    assert same(decode_value(read), value)


def test_a_number_may_have_more_digits_than_python_will_print():
    assert decode_value(encode_value(10**5000)) == 10**5000
