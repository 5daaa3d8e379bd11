"""What Swagger 2 says differently from OpenAPI 3."""

import json

import pytest

from tests.support import compile_text, invoke
from tests.support.openapi import imported

STRING = {"type": "string"}
SCAN = {"name": "scan", "in": "formData", "type": "file", "required": True}
TAGS = {"name": "tags", "in": "query", "type": "array", "items": STRING}


def swagger(*parameters, **root):
    send = {"operationId": "send", "responses": {}, "parameters": parameters}
    return {"swagger": "2.0", "paths": {"/things": {"post": send}}, **root}


def test_it_has_its_forms_files_lists_and_credentials():
    source, warnings = imported(swagger(TAGS, SCAN, securityDefinitions={"it": {"type": "basic"}}))

    assert "tags?: List(String) in query style=comma" in source and "scan: String in form style=file" in source
    assert 'content="multipart/form-data"' in source and "auth basic" in source and not warnings


@pytest.mark.parametrize("unlike", [{"collectionFormat": "tsv"}, {"in": "header", "items": {"type": "array"}}])
def test_a_list_that_cannot_be_joined_as_declared_is_not_sent(unlike):
    source, warnings = imported(swagger(TAGS | unlike))

    assert "tags?: Any(untested=true)" in source and warnings == ["W5007"]


def test_a_file_parameter_may_be_declared_in_another_file(tmp_path):
    (tmp_path / "parts.json").write_text(json.dumps({"scan": SCAN}))
    (tmp_path / "api.json").write_text(json.dumps(swagger({"$ref": "parts.json#/scan"})))

    assert "scan: String in form style=file" in invoke("import", str(tmp_path / "api.json")).stdout


def test_an_extension_among_the_paths_is_not_read():
    original = swagger()
    original["paths"]["x-notes"] = {"$ref": "nowhere"}

    assert imported(original)[1] == []


def test_a_required_authorization_header_carries_the_credentials():
    source, warnings = imported(swagger({"name": "Authorization", "in": "header", "required": True, **STRING}))

    assert 'auth header Authorization = env("API_KEY")' in source and not warnings


@pytest.mark.parametrize("place", ["query", "formData"])
def test_a_parameter_has_its_example(place):
    colour = {"name": "colour", "in": place, "required": True, "x-example": "teal", **STRING}

    assert 'example (colour = "teal")' in imported(swagger(colour))[0]


def test_a_body_is_labelled_with_the_charset_that_it_is_sent_in():
    original = swagger({"name": "it", "in": "body", "schema": STRING}, consumes=['text/plain; Charset="ISO-8859-1"'])

    assert 'content="text/plain; Charset=utf-8"' in imported(original)[0]


@pytest.mark.parametrize(("sent", "tags"), [("Pet", {"Cat", "Dog"}), ("Cat", {"Cat"})])
def test_a_discriminator_holds_the_name_of_a_definition(sent, tags):
    pet = {"type": "object", "discriminator": "kind", "required": ["kind"], "properties": {"kind": STRING}}
    heir = {"allOf": [{"$ref": "#/definitions/Pet"}]}
    body = {"name": "it", "in": "body", "required": True, "schema": {"$ref": f"#/definitions/{sent}"}}

    source, warnings = imported(swagger(body, definitions={"Pet": pet, "Cat": heir, "Dog": heir}))

    cases = compile_text(source)["tests"][0]["cases"]
    assert {it["inputs"]["body"]["kind"] for it in cases if it["kind"] != "invalid"} == tags and not warnings


def test_an_authorization_header_is_sent_only_where_it_is_asked_for():
    original = swagger({"name": "Authorization", "in": "header", "required": True, **STRING})
    original["paths"]["/open"] = {"get": {"responses": {"200": {"description": ""}}}}

    assert imported(original)[0].count("auth none") == 1
