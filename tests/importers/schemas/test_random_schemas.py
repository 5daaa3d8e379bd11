"""Random schemas, in which keywords meet as they do in no published example, against the jsonschema library."""

import random
from decimal import Decimal

import pytest
from jsonschema import Draft202012Validator

from purecore.model.types.validation import fits, surely_fits
from purecore.model.values.json_values import decode_value
from tests.support import compile_text
from tests.support.openapi import imported, root_type, with_body

NAMES = ("a", "b", "c")
SCALARS = (None, True, False, -1, 0, 1, 2, 3, 6, Decimal("1.5"), "", "a", "ab", "abc", "b")
KINDS = ("null", "boolean", "integer", "number", "string", "array", "object")


def random_schema(rng, depth, root="#", inside=False):
    def same_value():
        return random_schema(rng, depth - 1, root, inside)

    def part():
        return random_schema(rng, depth - 1, root, inside=True)

    if rng.random() < 0.05:
        return rng.choice([True, False, *[{"$ref": root}] * 4 * inside])
    simple = [
        *[lambda: {"type": rng.choice(KINDS)}] * 3,
        lambda: {"type": rng.sample(KINDS, 3)},
        lambda: {"enum": rng.sample([each for each in SCALARS if not isinstance(each, Decimal)], 4)},
        lambda: {rng.choice(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]): rng.randint(0, 3)},
        lambda: {"multipleOf": rng.randint(2, 3)},
        lambda: {rng.choice(["min", "max"]) + rng.choice(["Length", "Items", "Properties"]): rng.randint(0, 2)},
        lambda: {"pattern": rng.choice(["^a", "b", "c"])},
        lambda: {"uniqueItems": True},
        lambda: {"required": rng.sample(NAMES, rng.randint(1, 2))},
        lambda: {"dependentRequired": {"a": ["b"]}},
        lambda: {rng.choice(["additionalProperties", "unevaluatedProperties"]): False},
    ]
    nested = [
        *[lambda: {"properties": {name: part() for name in rng.sample(NAMES, 2)}}] * 3,
        lambda: {rng.choice(["items", "contains", "additionalProperties"]): part()},
        *[lambda: {rng.choice(["allOf", "anyOf", "oneOf"]): [same_value() for _ in range(rng.randint(1, 3))]}] * 4,
        lambda: {"not": same_value()},
        lambda: {"if": same_value(), rng.choice(["then", "else"]): same_value()},
        lambda: {"patternProperties": {"^[ab]": part()}},
    ]
    makers = rng.sample(simple + nested * (depth > 0), rng.randint(1, 3))
    return {keyword: value for make in makers for keyword, value in make().items()}


def random_value(rng, depth):
    sort = rng.random() if depth else 1
    if sort < 0.35:
        return {name: random_value(rng, depth - 1) for name in rng.sample(NAMES, rng.randint(0, 3))}
    return [random_value(rng, depth - 1) for _ in range(rng.randint(0, 3))] if sort < 0.5 else rng.choice(SCALARS)


@pytest.mark.parametrize("seed", range(4))
def test_a_type_holds_the_values_of_its_schema(seed):
    rng = random.Random(seed)
    for _ in range(40):
        schema = random_schema(rng, 2)
        source, warnings = imported(schema)
        type, oracle = root_type(source), Draft202012Validator(schema)
        for value in [*SCALARS, *(random_value(rng, 2) for _ in range(40))]:
            sure, valid, possible = surely_fits(type, value), oracle.is_valid(value), fits(type, value)

            assert sure <= valid <= possible, (schema, value, source)
            assert warnings or sure == possible, (schema, value, source)


@pytest.mark.parametrize("seed", range(4))
def test_no_case_has_the_wrong_label(seed):
    rng = random.Random(seed)
    for _ in range(20):
        schema = random_schema(rng, 2, root="#/components/schemas/Root")
        original = with_body({"$ref": "#/components/schemas/Root"}, {"Root": schema}, version="3.1.0")
        oracle = Draft202012Validator(original | {"$ref": "#/components/schemas/Root"})
        source, _ = imported(original)
        for case in compile_text(source)["tests"][0]["cases"]:
            inputs = decode_value(case["inputs"])
            is_valid = "body" in inputs and oracle.is_valid(inputs["body"])

            assert is_valid == (case["kind"] != "invalid"), (schema, case["id"], inputs, source)
