"""Operations: their names, the requests that their cases make, their statuses and their credentials."""

import email.parser
import json

import pytest

from purecore.model.http.requests import request_for
from purecore.model.plan.serialization import read_plan
from tests.support import compile_text
from tests.support.openapi import document, imported, judge, judged_cases, load, with_body

STRING = {"type": "string"}
LIST = {"type": "array", "items": STRING}
COLOUR = {"type": "object", "properties": {"R": {"type": "integer"}, "G": {"type": "integer"}}}


def sent(original, **inputs):
    return request_for(read_plan(compile_text(imported(original)[0])).program.artifacts["send"], inputs)


def parameter(location, schema=STRING, name="color", **rest):
    return {"name": name, "in": location, "required": True, "schema": schema, **rest}


# The examples of the OpenAPI specification's table of styles.
@pytest.mark.parametrize(
    ("schema", "how", "query"),
    [
        (LIST, {}, "color=blue&color=black"),
        (LIST, {"explode": False}, "color=blue,black"),
        (LIST, {"style": "spaceDelimited"}, "color=blue%20black"),
        (LIST, {"style": "pipeDelimited"}, "color=blue%7Cblack"),
        (COLOUR, {}, "R=100&G=200"),
        (COLOUR, {"explode": False}, "color=R,100,G,200"),
        (COLOUR, {"style": "deepObject", "explode": True}, "color%5BR%5D=100&color%5BG%5D=200"),
    ],
)
def test_a_query_has_its_style(schema, how, query):
    original = document(parameters=[parameter("query", schema, **how)])

    assert (
        sent(original, color=["blue", "black"] if schema is LIST else {"R": 100, "G": 200}).target == f"/things?{query}"
    )
    assert judged_cases(original)


@pytest.mark.parametrize(
    ("style", "path"), [("simple", "/a%2Fb,c"), ("label", "/.a%2Fb,c"), ("matrix", "/;color=a%2Fb,c")]
)
def test_a_path_has_its_style(style, path):
    operation = {"operationId": "send", "parameters": [parameter("path", LIST, style=style)]}

    assert sent(document(paths={"/{color}": {"get": operation}}), color=["a/b", "c"]).target == path


def test_headers_cookies_and_json_parameters_go_in_their_places():
    as_json = {"name": "filter", "in": "query", "content": {"application/json": {"schema": COLOUR}}}
    own = [
        parameter("header", LIST, "X-Tags"),
        parameter("header", name="Accept"),
        parameter("cookie", name="id"),
        as_json,
    ]

    request = sent(document(parameters=own), **{"X-Tags": ["a", "b"], "id": "x; y=@", "filter": {"R": 1}})

    assert request.headers == {"X-Tags": "a,b", "Cookie": "id=x%3B%20y=@"}
    assert request.target == "/things?filter=%7B%22R%22%3A1%7D"


def test_a_form_is_a_parameter_for_each_field():
    original = with_body(COLOUR, media="application/x-www-form-urlencoded")

    request = sent(original, R=1, G=2)

    assert (request.headers["Content-Type"], request.body) == ("application/x-www-form-urlencoded", b"R=1&G=2")
    assert "invalid.R.wrong_type" in judged_cases(original)


def test_a_multipart_form_has_files_and_json_parts():
    fields = {"scan": STRING | {"format": "binary"}, "tint": COLOUR, "note": STRING}
    original = with_body({"type": "object", "properties": fields}, media="multipart/form-data")

    request = sent(original, scan="--\r\n", tint={"R": 1}, note="hello")
    message = email.parser.BytesParser().parsebytes(
        f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode() + request.body
    )

    assert [(each.get_filename(), each.get_content_type(), each.get_payload()) for each in message.get_payload()] == [
        ("scan", "application/octet-stream", "--\r\n"),
        (None, "application/json", '{"R":1}'),
        (None, "text/plain", "hello"),
    ]


@pytest.mark.parametrize(
    ("offered", "chosen", "body"),
    [
        ("application/merge-patch+json", "application/merge-patch+json", b'"x"'),
        ("*/*", "application/json", b'"x"'),
        ("text/csv; charset=utf-8", "text/csv; charset=utf-8", b"x"),
    ],
)
def test_a_body_has_its_media_type(offered, chosen, body):
    request = sent(with_body(STRING, media=offered), body="x")

    assert (request.headers["Content-Type"], request.body) == (chosen, body)


def test_a_record_that_must_be_xml_gets_no_cases():
    original = with_body(COLOUR, media="application/xml")

    assert imported(original)[1] == ["W5007"]
    assert judged_cases(original) == {}


def test_a_paths_parameter_gives_way_to_one_whose_name_is_sent():
    operation = with_body(STRING)["paths"]["/things"]["post"] | {"parameters": [parameter("query", name="id")]}
    item = {"parameters": [parameter("path", name="id"), parameter("path", name="body")], "post": operation}

    request = sent(document(paths={"/{id}/{body}": item}), id="q", id_in_path="a", body_in_path="b", body="c")

    assert (request.target, request.body) == ("/a/b?id=q", b'"c"')


def test_actions_are_named_after_operation_ids_or_else_routes():
    paths = {
        "/pets": {"get": {"operationId": "pets.list"}, "post": {"operationId": "Add a pet"}},
        "/pets/{id}": {"get": {}, "put": {"operationId": "pets.list"}},
    }

    source, warnings = imported(document(paths=paths))

    assert [test["name"] for test in compile_text(source)["tests"]] == [
        "pets.list",
        "AddAPet",
        "getPetsById",
        "pets.list_2",
    ]
    assert set(warnings) == {"W5004"}
    assert list(compile_text(imported(document(paths=paths), "--only", "add*")[0])["artifacts"]) == ["AddAPet"]


@pytest.mark.parametrize(
    ("statuses", "route"),
    [
        (["201", "400", "401", "409", "500"], "ok=201 rejects=400,409"),
        (["200", "304", "404"], "ok=200 rejects=400,404,422"),
        (["200", "400", "421", "423", "425", "426", "428"], "ok=200 rejects=400"),
        (["302"], "ok=302"),
        (["2XX", "200", "4XX"], ""),
    ],
)
def test_a_route_has_the_documented_statuses(statuses, route):
    source, _ = imported(document(responses={status: {"description": ""} for status in statuses}))

    assert f'http POST "/things" {route}'.strip() + "\n" in source


def test_the_result_is_whatever_an_accepting_status_gives():
    responses = {"200": {"content": {"application/json": {"schema": LIST}}}, "204": {"description": ""}}

    assert "action send() -> List(String) | Null {" in imported(document(responses=responses))[0]


@pytest.mark.parametrize(
    ("scheme", "line"),
    [
        ({"type": "http", "scheme": "Bearer"}, 'auth bearer env("API_TOKEN")'),
        ({"type": "oauth2", "flows": {}}, 'auth bearer env("API_TOKEN")'),
        ({"type": "http", "scheme": "basic"}, 'auth basic env("API_USER"), env("API_PASSWORD")'),
        ({"type": "apiKey", "in": "header", "name": "X-Key"}, 'auth header X-Key = env("API_KEY")'),
        ({"type": "apiKey", "in": "query", "name": "a key"}, 'auth query `a key` = env("API_KEY")'),
    ],
)
def test_a_security_scheme_gives_an_auth_line_with_a_fixed_variable(scheme, line):
    paths = {"/a": {"get": {"operationId": "closed"}, "put": {"operationId": "open", "security": []}}}
    original = document(paths=paths) | {"security": [{"HOME": []}], "components": {"securitySchemes": {"HOME": scheme}}}

    source, _ = imported(original)

    assert line in source
    assert {name: each.get("anonymous") for name, each in compile_text(source)["artifacts"].items()} == {
        "closed": None,
        "open": True,
    }


@pytest.mark.parametrize("text", ['a"\n}\nuse "x"', "`", "# '\\", "\u2028\x00", "if", "List", "9", ""])
def test_a_documents_text_stays_text(text):
    schema = {"description": text, "type": "object", "properties": {text: {"enum": [text]}}, "required": [text]}
    body = {"required": True, "content": {"application/json": {"schema": {"$ref": "#/components/schemas/" + text}}}}
    own = [{"name": text, "in": "query", "schema": STRING}]
    operation = {"operationId": text, "summary": text, "requestBody": body, "parameters": own}
    original = document({text: schema}, paths={f"/{text}": {"post": operation}}) | {"info": {"title": text}}

    bundle = compile_text(imported(original)[0])

    assert len(bundle["tests"]) == len(bundle["artifacts"]) == 1
    assert bundle["tests"][0]["cases"][0]["inputs"]["body"] == {text: text}


def test_the_judge_sees_a_wrong_label():
    original = with_body({"type": "integer", "minimum": 1, "maximum": 9})
    bundle = compile_text(imported(json.dumps(original).replace('"maximum": 9', '"maximum": 8'))[0])

    assert judge(original, bundle).mislabelled == ["send invalid.body.above_max: []"]


def test_every_operation_of_the_corpus_gets_cases_with_true_labels(corpus):
    paths = sorted(path for path in (corpus / "openapi").iterdir() if path.suffix in (".json", ".yaml"))
    assert paths
    for path in paths:
        original = load(path)
        if path.stat().st_size > 400_000:
            # The benchmark judges the whole of a large document.
            original["paths"] = dict(list(original["paths"].items())[::8])
        text = (
            json.dumps(original, default=float) if path.stat().st_size > 400_000 else path.read_text(encoding="utf-8")
        )

        tally = judge(original, compile_text(imported(text)[0]))

        assert (path.name, tally.mislabelled, tally.without_cases) == (path.name, [], [])
        assert tally.invalid > tally.operations


def required_header(name, **rules):
    return document(parameters=[parameter("header", STRING | rules, name, required=True)])


def test_an_idempotency_key_is_fresh():
    assert "`Idempotency-Key`: String(fresh=true) in header" in imported(required_header("Idempotency-Key"))[0]


@pytest.mark.parametrize("rules", [{"pattern": "^a$"}, {"maxLength": 0}, {"enum": ["a"]}])
def test_an_idempotency_key_with_few_values_still_compiles(rules):
    assert compile_text(imported(required_header("Idempotency-Key", **rules))[0])["tests"]


def test_no_content_encoding_is_made_up():
    assert "Content-Encoding" not in imported(required_header("Content-Encoding"))[0]


def test_an_authorization_parameter_with_no_scheme_draws_a_warning():
    assert imported(required_header("Authorization"))[1] == ["W5007"]


@pytest.mark.parametrize(("listed", "codes"), [("image/png", ["W5007"]), ("image/png, application/octet-stream", [])])
def test_a_file_of_a_type_that_is_not_sent_draws_a_warning(listed, codes):
    schema = {"type": "object", "properties": {"scan": {"type": "string", "format": "binary"}}}
    content = {"multipart/form-data": {"schema": schema, "encoding": {"scan": {"contentType": listed}}}}

    assert imported(document(requestBody={"content": content}))[1] == codes
