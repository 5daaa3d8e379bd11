"""What OpenAPI 3.1 says of dialects, encoded text, forms, parameters and replies."""

import base64
import email.parser

import pytest

from purecore.model.http.requests import request_for
from purecore.model.plan.serialization import read_plan
from tests.support import compile_text
from tests.support.openapi import document, imported, judged_cases, ref, with_body

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
POINT = {"type": "object", "properties": {"x": INTEGER}, "required": ["x"]}
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def api(schemas=None, **rest):
    return document(schemas, version="3.1.0", **rest)


def body(schema, schemas=None, **options):
    return with_body(schema, schemas, version="3.1.0", **options)


def form(media, field, **encoding):
    schema = {"type": "object", "properties": {"it": field}, "required": ["it"]}
    return api(requestBody={"required": True, "content": {media: {"schema": schema, "encoding": {"it": encoding}}}})


def cases_of(original):
    return compile_text(imported(original)[0])["tests"][0]["cases"]


def valid_bodies(original):
    found = [case["inputs"]["body"] for case in cases_of(original) if case["kind"] != "invalid"]
    assert found
    return found


def sent(original, **inputs):
    return request_for(read_plan(compile_text(imported(original)[0])).program.artifacts["send"], inputs)


def parts(original, **inputs):
    request = sent(original, **inputs)
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    message = email.parser.BytesParser().parsebytes(head + request.body)
    return [(each.get_content_type(), each.get_payload()) for each in message.get_payload()]


@pytest.mark.parametrize(
    ("of_document", "of_schema", "is_rule"),
    [
        ({}, {}, True),
        ({"jsonSchemaDialect": DRAFT_7}, {}, False),
        ({}, {"$schema": DRAFT_7}, False),
        ({"jsonSchemaDialect": DRAFT_7}, {"$schema": "https://json-schema.org/draft/2020-12/schema"}, True),
    ],
)
def test_the_nearest_dialect_decides_whether_a_rule_beside_a_reference_counts(of_document, of_schema, is_rule):
    schemas = {"Name": STRING, "Pet": {"properties": {"name": ref("Name") | {"maxLength": 3}}, **of_schema}}

    ids = [case["id"] for case in cases_of(body(ref("Pet"), schemas) | of_document)]

    assert ("invalid.body.name.too_long" in ids) == is_rule


def test_no_invalid_case_rests_on_the_dependencies_of_older_drafts():
    assert judged_cases(body({"type": "object", "properties": {"a": INTEGER}, "dependencies": {"a": ["b"]}}))


def test_a_type_of_null_may_lack_its_quotes():
    assert "body: String | Null in body" in imported(body({"oneOf": [STRING, {"type": None}]}))[0]


@pytest.mark.parametrize(
    ("encoding", "decode"),
    [
        ("base64", lambda text: base64.b64decode(text, validate=True)),
        ("base64url", lambda text: base64.b64decode(text, b"-_", validate=True)),
        ("base32", base64.b32decode),
        ("base16", base64.b16decode),
    ],
)
def test_valid_text_is_in_its_content_encoding(encoding, decode):
    original = body(STRING | {"contentEncoding": encoding})

    assert any(list(map(decode, valid_bodies(original))))
    assert judged_cases(original)


def test_text_with_a_content_schema_is_not_made_up():
    source, warnings = imported(body(STRING | {"contentMediaType": "application/json", "contentSchema": POINT}))

    assert "body: String(untested=true)" in source and warnings == ["W5002"]


def test_text_that_may_be_null_keeps_the_format_of_a_number():
    texts = valid_bodies(body({"type": ["string", "null"], "format": "int64"}))

    assert all(each is None or each.isdigit() for each in texts)


def test_the_length_of_raw_data_is_in_bytes():
    texts = valid_bodies(body({"contentMediaType": "image/png", "maxLength": 4}, media="image/png"))

    assert max(len(each.encode()) for each in texts) == 4


@pytest.mark.parametrize(
    ("field", "encoding", "value", "expected"),
    [
        ({}, {}, "a", [("application/octet-stream", "a")]),
        ({}, {"contentType": "text/plain"}, "a", [("text/plain", "a")]),
        (STRING | {"format": "binary", "maxLength": 9}, {}, "a", [("application/octet-stream", "a")]),
        ({"type": "array", "items": {}}, {}, ["a", "b"], [("application/octet-stream", it) for it in "ab"]),
        ({"type": "array", "items": POINT}, {}, [{"x": 1}, {"x": 1}], [("application/json", '{"x":1}')] * 2),
    ],
)
def test_a_part_has_the_media_type_of_its_schema(field, encoding, value, expected):
    assert parts(form(MULTIPART, field, **encoding), it=value) == expected


@pytest.mark.parametrize(
    ("field", "encoding", "value", "text"),
    [
        (POINT, {"allowReserved": False}, {"x": 1}, b"x=1"),
        (STRING, {"style": "form", "contentType": "application/json"}, "a", b"it=a"),
        (STRING, {"contentType": "application/json"}, "a", b"it=%22a%22"),
    ],
)
def test_a_style_takes_the_place_of_a_fields_media_type(field, encoding, value, text):
    assert sent(form(FORM, field, **encoding), it=value).body == text


@pytest.mark.parametrize(
    ("field", "encoding", "has_cases"),
    [
        (POINT, {"contentType": "application/xml"}, False),
        (STRING, {"contentType": "text/csv"}, True),
        (STRING, {"headers": {"X-Sum": {"required": True, "schema": STRING}}}, True),
    ],
)
def test_an_encoding_that_is_not_followed_draws_a_warning(field, encoding, has_cases):
    original = form(MULTIPART, field, **encoding)

    assert (imported(original)[1], bool(cases_of(original))) == (["W5007"], has_cases)


@pytest.mark.parametrize(
    ("location", "media", "schema"), [("path", "application/json", STRING), ("query", "application/xml", POINT)]
)
def test_a_parameter_that_cannot_be_sent_in_its_media_type_gets_no_cases(location, media, schema):
    parameter = {"name": "it", "in": location, "required": True, "content": {media: {"schema": schema}}}
    original = api(paths={"/{it}" if location == "path" else "/": {"get": {"parameters": [parameter]}}})

    assert (imported(original)[1], cases_of(original)) == (["W5007"], [])


@pytest.mark.parametrize("is_allowed", [True, False])
def test_an_empty_value_that_is_allowed_is_not_invalid(is_allowed):
    parameter = {"name": "it", "in": "query", "allowEmptyValue": is_allowed, "schema": STRING | {"minLength": 1}}

    assert ({"it": ""} in [case["inputs"] for case in cases_of(api(parameters=[parameter]))]) != is_allowed


def test_a_list_within_two_choices_has_its_style():
    schemas = {"Ids": {"oneOf": [{"type": "array", "items": INTEGER}, {"const": "all"}]}}
    parameter = {"name": "it", "in": "query", "explode": False, "schema": {"anyOf": [ref("Ids"), {"type": "null"}]}}

    assert sent(api(schemas, parameters=[parameter]), it=[1, 2]).target == "/things?it=1,2"


def test_a_path_has_the_members_of_each_item_that_it_leads_through():
    original = api(paths={"/things": {"$ref": "#/components/pathItems/Paged"}})
    page = {"name": "page", "in": "query", "schema": INTEGER}
    original["components"]["pathItems"] = {
        "Paged": {"$ref": "#/components/pathItems/Plain", "parameters": [page]},
        "Plain": {"get": {"operationId": "send"}},
    }

    assert "action send(page?: Int in query)" in imported(original)[0]


@pytest.mark.parametrize(
    ("header", "type"),
    [
        ({"schema": {"const": "on"}}, "Enum(on)"),
        ({"schema": {"anyOf": [INTEGER, {"type": "null"}]}}, "Int | Null"),
        ({"content": {"text/plain": {"schema": STRING | {"minLength": 2}}}}, "String(min=2)"),
    ],
)
def test_a_replys_header_has_its_rules(header, type):
    assert f"headers {{ Mode?: {type} }}" in imported(api(responses={"200": {"headers": {"Mode": header}}}))[0]


def test_a_reply_in_text_may_be_a_constant():
    responses = {"200": {"content": {"text/plain": {"schema": {"const": "pong"}}}}}

    assert 'reply 200 "text/plain" -> Enum(pong)' in imported(api(responses=responses))[0]


@pytest.mark.parametrize("status", ["200", "400"])
def test_media_types_that_differ_only_in_a_parameter_share_their_bodies(status):
    content = {"application/json; v=1": {"schema": STRING}, "application/json; v=2": {"schema": INTEGER}}

    source, _ = imported(api(responses={status: {"content": content}}))

    assert source.count("->") == source.count("-> String | Int") == 1
