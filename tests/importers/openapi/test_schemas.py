"""What a schema in an OpenAPI document means for the cases. `judged_cases` has every label confirmed independently."""

import struct
from decimal import Decimal

import pytest

from purecore.model.types.validation import fits
from tests.support import compile_text
from tests.support.openapi import document, imported, judged_cases, ref, root_type, with_body


def bodies(schema, schemas=None, **options):
    """The valid bodies and the invalid ones, by id."""
    cases = judged_cases(with_body(schema, schemas, **options))
    given = {id: inputs["body"] for id, inputs in cases.items() if "body" in inputs}
    invalid = {id: body for id, body in given.items() if id.startswith("invalid.")}
    return {id: body for id, body in given.items() if id not in invalid}, invalid


def record(required=(), **properties):
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {})}


STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def test_an_exclusive_flag_of_version_3_0_moves_the_edge():
    valid, invalid = bodies(INTEGER | {"minimum": 1, "maximum": 100, "exclusiveMaximum": True})

    assert (valid["boundary.body.min"], valid["boundary.body.max"]) == (1, 99)
    assert (invalid["invalid.body.below_min"], invalid["invalid.body.above_max"]) == (0, 100)


@pytest.mark.parametrize("edge", [0, 1000])
def test_the_smallest_valid_float_is_above_its_edge_in_32_bits(edge):
    valid, _ = bodies({"type": "number", "format": "float", "exclusiveMinimum": edge}, version="3.1.0")

    assert struct.unpack("f", struct.pack("f", min(valid.values())))[0] > edge


def test_a_final_line_break_and_other_scripts_digits_break_a_pattern():
    _, invalid = bodies(STRING | {"pattern": "^[0-9]{2,4}$"})
    texts = [body for body in invalid.values() if isinstance(body, str)]

    assert any(text.endswith("\n") and text[:-1].isdigit() for text in texts)
    assert any(text.isdigit() and not text.isascii() for text in texts)


@pytest.mark.parametrize(
    ("pattern", "spelling"),
    [
        ("^[ -\uffff]+$", r"^[ -\uFFFF]+$"),
        ("^[^\\\ufdd0\\\\\U0010ffff]\ufffd", "^[^\\uFDD0\\\\\\u{10FFFF}]\ufffd"),
    ],
)
def test_a_noncharacter_in_a_pattern_is_escaped_to_keep_the_bundle_i_json(pattern, spelling):
    source, _ = imported({"title": "Name", **STRING, "pattern": pattern})

    assert f"pattern='{spelling}'" in source


def test_a_length_that_the_pattern_forbids_is_listed_as_infeasible():
    test = compile_text(imported(with_body(STRING | {"pattern": "^[a-z]$", "maxLength": 5}))[0])["tests"][0]

    assert {len(case["inputs"]["body"]) for case in test["cases"] if case["kind"] != "invalid"} == {1}
    assert ("boundary.body.max", "infeasible") in [(each["target"], each["reason"]) for each in test["uncovered"]]


def test_multiples_are_exact():
    tenths, _ = bodies({"type": "number", "multipleOf": 0.1, "minimum": 0.3, "maximum": 0.3})
    whole, _ = bodies(INTEGER | {"multipleOf": 1.5, "minimum": 1, "maximum": 20})

    assert set(tenths.values()) == {Decimal("0.3")}
    assert {3, 18} <= set(whole.values()) <= set(range(3, 20, 3))


def test_a_length_counts_code_points():
    valid, _ = bodies(STRING | {"maxLength": 3})

    assert any(len(text) == 3 and max(text) > "\uffff" for text in valid.values())
    assert fits(root_type(imported(STRING | {"maxLength": 3})[0]), "😀😀😀")


@pytest.mark.parametrize(
    ("schema", "version", "warnings"),
    [
        (STRING | {"nullable": True, "enum": ["a"]}, "3.0.3", []),
        ({"nullable": True, "allOf": [STRING]}, "3.0.3", []),
        (STRING | {"nullable": True}, "3.1.0", ["W5006"]),
    ],
)
def test_no_case_sends_a_null_that_readers_disagree_about(schema, version, warnings):
    valid, invalid = bodies(schema, version=version)

    assert valid and None not in [*valid.values(), *invalid.values()]
    assert imported(with_body(schema, version=version))[1] == warnings


@pytest.mark.parametrize(
    ("schema", "version"),
    [
        (STRING | {"nullable": True}, "3.0.3"),
        (STRING | {"nullable": True, "enum": ["a", None]}, "3.0.3"),
        ({"anyOf": [STRING, {"nullable": True}]}, "3.0.3"),
        ({"type": ["string", "null"]}, "3.1.0"),
    ],
)
def test_null_is_valid_where_it_is_allowed(schema, version):
    assert None in bodies(schema, version=version)[0].values()


def test_all_of_an_integer_and_a_number_is_an_integer():
    assert "body: Int in body" in imported(with_body({"allOf": [INTEGER, {"type": "number"}]}))[0]


def test_a_fault_in_one_part_of_all_of_keeps_what_another_requires():
    schema = {"allOf": [ref("Base"), {"properties": {"b": INTEGER | {"minimum": 1}}}]}

    _, invalid = bodies(schema, {"Base": record(["a"], a=STRING)})

    assert invalid["invalid.body.b.below_min"].keys() == {"a", "b"}
    assert invalid["invalid.body.b.below_min"]["b"] == 0


def test_a_node_with_a_list_of_nodes_has_finite_cases():
    valid, invalid = bodies(
        ref("Node"), {"Node": record(["id"], id=INTEGER, nodes={"type": "array", "items": ref("Node")})}
    )

    assert valid["valid.default"]["nodes"] and "invalid.body.id.missing" in invalid


def test_a_type_with_no_finite_value_is_cut_with_a_warning():
    original = with_body(record(a=ref("Node"), b=STRING), {"Node": record(["next"], next=ref("Node"))})

    assert imported(original)[1] == ["W5005"]
    assert judged_cases(original)["valid.default"]["body"].keys() == {"b"}


def test_int32_and_int64_have_their_edges():
    valid, invalid = bodies(record(a=INTEGER | {"format": "int32", "minimum": 1}, b=INTEGER | {"format": "int64"}))

    assert (valid["boundary.body.a.min"]["a"], valid["extreme.body.a.max"]["a"]) == (1, 2**31 - 1)
    assert (valid["extreme.body.b.min"]["b"], invalid["invalid.body.b.above_max"]["b"]) == (-(2**63), 2**63)


def test_a_closed_object_gets_an_unknown_field():
    _, invalid = bodies(record(a=STRING) | {"additionalProperties": False})

    assert any(id.endswith(".unknown_field") for id in invalid)


def test_the_outsider_of_an_enum_keeps_its_other_rules():
    _, invalid = bodies(STRING | {"enum": ["AB", "CD"], "pattern": "^[A-Z]+$", "maxLength": 2})

    assert "invalid.body.not_in_enum" in invalid


def test_a_type_has_a_form_for_requests_and_one_for_replies():
    user = record(["id", "pin"], id=STRING | {"readOnly": True}, pin=STRING | {"writeOnly": True})
    content = {"content": {"application/json": {"schema": ref("Team")}}}
    schemas = {"Team": record(["lead"], lead=ref("User")), "User": user}
    original = document(schemas, requestBody=content, responses={"200": content})

    source, _ = imported(original)

    assert "action send(body?: TeamInput in body) -> Team {" in source
    assert "type User = {\n  id: String\n}" in source
    assert judged_cases(original)["valid.default"]["body"]["lead"].keys() == {"pin"}


def test_one_of_required_fields_sends_exactly_one():
    valid, _ = bodies(record(a=STRING, b=STRING) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]})

    assert {tuple(body) for body in valid.values()} == {("a",), ("b",)}


PETS = {
    "Cat": {"allOf": [ref("Pet"), record(["lives"], lives=INTEGER)]},
    "Dog": {"allOf": [ref("Pet"), record(["tricks"], tricks=INTEGER)]},
}
TAGGED = record(["kind"], kind=STRING) | {"discriminator": {"propertyName": "kind", "mapping": {"cat": "Cat"}}}


@pytest.mark.parametrize("body", [ref("Pet"), {"oneOf": [ref("Cat"), ref("Dog")]}])
def test_each_heir_of_a_discriminator_carries_its_tag(body):
    valid, _ = bodies(body, PETS | {"Pet": TAGGED})

    assert {(each["kind"], *each.keys() - {"kind"}) for each in valid.values()} == {("cat", "lives"), ("Dog", "tricks")}


def test_a_parent_may_list_the_branches_that_extend_it():
    source, warnings = imported(with_body(ref("Pet"), PETS | {"Pet": TAGGED | {"oneOf": [ref("Cat"), ref("Dog")]}}))

    assert "type Pet = OneOf(Cat, Dog)" in source and warnings == []
    assert compile_text(source)["tests"][0]["cases"][0]["inputs"]["body"]["kind"] == "cat"


CAT_OR_DOG = {"oneOf": [ref("Cat"), ref("Dog")], "discriminator": {"propertyName": "kind"}}


@pytest.mark.parametrize(
    ("cat", "dog", "tags"),
    [
        ({"lives": INTEGER}, {"tricks": INTEGER}, {"Cat", "Dog"}),
        ({"lives": INTEGER}, {"tricks": INTEGER | {"nullable": True}}, {"Cat", "Dog"}),
        ({}, {"tricks": INTEGER}, {"Cat"}),
        ({}, {}, set()),
    ],
)
def test_a_discriminator_excuses_no_value_that_fits_two_branches(cat, dog, tags):
    schemas = {"Cat": record(["kind"], kind=STRING, **cat), "Dog": record(["kind"], kind=STRING, **dog)}

    valid, _ = bodies(CAT_OR_DOG, schemas)

    assert imported(with_body(CAT_OR_DOG, schemas))[1] == ["W5006"]
    assert {each["kind"] for each in valid.values()} == tags


def test_a_reply_may_rely_on_its_discriminator():
    source, _ = imported(document({"Any": CAT_OR_DOG, "Cat": record(kind=STRING), "Dog": record()}) | {"paths": {}})

    assert fits(root_type(source), {"kind": "Cat"})


def test_types_that_clash_draw_a_warning():
    assert imported(with_body({"allOf": [STRING, INTEGER]}))[1] == ["W5005"]


def test_a_schema_with_no_type_gets_no_case_of_another_type():
    valid, invalid = bodies({"properties": {"a": INTEGER}})

    assert all(isinstance(body, dict) for body in [*valid.values(), *invalid.values()])
    assert "invalid.body.a.wrong_type" in invalid


def test_a_date_is_also_a_string_to_one_of():
    valid, _ = bodies({"oneOf": [STRING, STRING | {"format": "date"}]})

    assert valid and not any(fits(root_type("type Day = Date"), text) for text in valid.values())


@pytest.mark.parametrize(
    ("odd", "code"),
    [
        ({"type": "array", "prefixItems": [STRING, INTEGER]}, "W5002"),
        (STRING | {"pattern": r"^(a)\1$"}, "W5002"),
        ({"$ref": "https://example.com/money.json"}, "W5003"),
        (ref("Absent"), "W5003"),
        (STRING | {"maxLength": "3"}, "W5004"),
        ({"type": "file"}, "W5004"),
        (STRING | {"pattern": r"/^\d{11}$/"}, "W5005"),
        (STRING | {"enum": [1, 2]}, "W5005"),
        (INTEGER | {"minimum": 2, "maximum": 1}, "W5005"),
    ],
)
def test_what_cannot_be_translated_is_never_sent(odd, code):
    optional, required = (with_body(record(needed, odd=odd, b=STRING), version="3.1.0") for needed in ([], ["odd"]))

    cases = judged_cases(optional)

    assert imported(optional)[1] == [code]
    assert cases and not any("odd" in inputs.get("body", ()) for inputs in cases.values() if inputs.get("body"))
    assert judged_cases(required) == {}


def test_rules_beside_a_reference_of_version_3_0_are_kept_and_never_broken():
    source, warnings = imported(with_body(ref("Code") | {"maxLength": 3}, {"Code": STRING | {"maxLength": 9}}))
    lengths = {
        (case["kind"] == "invalid", len(body))
        for case in compile_text(source)["tests"][0]["cases"]
        if isinstance(body := case["inputs"].get("body"), str)
    }

    assert warnings == ["W5006"]
    assert (False, 3) in lengths and all(size > 9 if invalid else size <= 3 for invalid, size in lengths)
