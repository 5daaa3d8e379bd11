"""Which operation makes what another needs, what is held back, and the base case."""

import pytest

from tests.support import compile_text, invoke
from tests.support.openapi import document, imported, judged_cases, with_body

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def source_of(*operations):
    """Each is `METHOD path`, perhaps with a map of its `body`, `reply`, `status` and other parts of the response."""
    paths = {}
    for line, parts in (each if isinstance(each, tuple) else (each, {}) for each in operations):
        (method, path), parts = line.split(), dict(parts)
        names = [each[1:-1] for each in path.split("/") if each.startswith("{")]
        operation = {"parameters": [{"name": name, "in": "path", "required": True, "schema": STRING} for name in names]}
        if body := parts.pop("body", None):
            operation["requestBody"] = {"required": True, "content": {"application/json": {"schema": body}}}
        if reply := parts.pop("reply", None):
            parts["content"] = {"application/json": {"schema": reply}}
        paths.setdefault(path, {})[method.lower()] = operation | {"responses": {parts.pop("status", "200"): parts}}
    source = imported(document(paths=paths))[0]
    compile_text(source)
    return " ".join(source.split())


def test_a_link_names_the_field_that_no_name_suggests():
    link = {"read": {"operationRef": "#/paths/~1parcels~1{code}/get", "parameters": {"code": "$response.body#/a/b"}}}
    source = source_of(("POST /ship", {"reply": record(a=record(b=STRING)), "links": link}), "GET /parcels/{code}")

    assert "fixture the_ship = postShip() per run" in source and "code: String from the_ship.a.b" in source


def test_a_location_header_gives_the_id():
    source = source_of(("POST /pets", {"status": "201", "headers": {"Location": {}}}), "DELETE /pets/{petId}")

    assert "adds id from location" in source and "cleanup deletePetsByPetId(petId = result.id)" in source


def test_a_wrapped_reply_gives_the_id():
    assert "from the_pet.data.id" in source_of(
        ("POST /pets", {"reply": record(data=record(id=INTEGER))}), "GET /pets/{id}"
    )


def test_a_put_makes_a_record_under_a_fresh_name():
    source = source_of("PUT /buckets/{name}", "DELETE /buckets/{name}")

    assert "putBucketsByName(name: String(fresh=true))" in source and "from new_bucket.name" in source
    assert "hold" not in source


def test_a_record_that_is_renamed_is_cleaned_up_under_its_new_name():
    named = {"body": record("name", name=STRING), "reply": record(name=STRING)}

    source = source_of(("POST /tags", named), ("PATCH /tags/{name}", named), "DELETE /tags/{name}")

    assert "cleanup deleteTagsByName(name = body.name)" in source


@pytest.mark.parametrize(
    "operation",
    [
        "DELETE /pets",
        "PUT /settings",
        "PUT /config/{key}",
        "POST /pets/{id}/feed",
        "POST /user/emails",
        "POST /cache/flush",
        "GET /reset-db",
        ("POST /db/rebuild", {"status": "201"}),
        ("POST /pets/archive", {"body": record("days", days=INTEGER)}),
        ("POST /pets/_delete_by_query", {"body": record("text", text=STRING)}),
        ("POST /transfer", {"status": "201", "body": record("account_id", account_id=INTEGER)}),
        ("POST /transfer", {"body": record("account_id", account_id=INTEGER)}),
    ],
)
def test_what_may_change_a_strangers_record_is_held(operation):
    assert "hold " in source_of(operation)


@pytest.mark.parametrize(
    "operation",
    [
        "GET /pets/{id}",
        ("POST /pets", {"status": "201"}),
        "POST /user/pets/search",
        ("GET /drop-zones", {"reply": {"type": "array", "items": STRING}}),
    ],
)
def test_what_reads_or_only_adds_is_sent(operation):
    assert "hold " not in source_of(operation)


@pytest.mark.parametrize("name", ["toy_id", "source", "plaything"])
def test_a_call_on_our_record_names_no_strangers_in_its_body(name):
    maker = ("POST /pets", {"reply": record(id=INTEGER)})

    required = source_of(maker, ("POST /pets/{id}/take", {"body": record(name, **{name: INTEGER})}))
    optional = source_of(maker, ("POST /pets/{id}/take", {"body": record(**{name: INTEGER})}))

    assert f'hold "No operation is known to make the record that `{name}` names' in required
    assert "hold " not in optional and f"{name}?: Int(untested=true)" in optional


@pytest.mark.parametrize(("id", "is_held"), [(INTEGER, True), (STRING, False)])
def test_a_maker_is_held_if_it_must_be_given_an_id_that_cannot_be_fresh(id, is_held):
    maker = ("POST /pets", {"body": record("id", id=id), "reply": record(id=id)})

    assert ("hold " in source_of(maker, "DELETE /pets/{id}")) is is_held


def test_a_maker_is_held_if_it_must_be_given_the_number_that_its_record_is_found_by():
    part = record("nr", nr=INTEGER)

    assert "chooses the `nr`" in source_of(("POST /parts", {"body": part, "reply": part}), "DELETE /parts/{nr}")


def test_a_maker_that_may_answer_with_an_old_record_is_sent_only_new_text():
    maker = ("POST /pets", {"body": record("nick", nick=STRING | {"example": "Rex"}), "reply": record(id=INTEGER)})

    source = source_of(maker, "DELETE /pets/{id}")

    assert "nick: String(fresh=true)" in source and "Rex" not in source


@pytest.mark.parametrize("path", ["/pets/tidy", "/tidy"])
def test_a_post_with_no_input_is_held(path):
    assert "It takes no input" in source_of("GET /health", f"POST {path}")


@pytest.mark.parametrize(
    "body",
    [
        record("payer", payer=INTEGER),
        record("payers", payers={"type": "array", "items": INTEGER}),
        record("a", a=record("b", b=record("c", c=record("d", d=record("e", e=INTEGER))))),
        record("by", by={"oneOf": [record("left", left=INTEGER), record("right", right=INTEGER)]}),
        record("seat", seat=STRING | {"maxLength": 3}),
        {"type": "array", "items": INTEGER},
    ],
)
def test_a_value_that_may_be_in_use_as_a_key_holds_its_call_whatever_its_name(body):
    assert "may be anybody's" in source_of("GET /pets/{id}", ("POST /gifts", {"status": "201", "body": body}))


def test_text_that_may_name_a_record_is_new_and_a_measure_is_left_alone():
    body = record("payer", "amount", "stars", payer=STRING | {"example": "ann"}, amount=INTEGER)
    body["properties"]["stars"] = INTEGER | {"maximum": 5}

    source = source_of("GET /pets/{id}", ("POST /gifts", {"status": "201", "body": body}))

    assert "payer: String(fresh=true)" in source and '"ann"' not in source and "hold " not in source


def test_a_lone_post_is_held_only_where_there_are_records_for_it_to_change():
    lone = ("POST /crunch", {"body": record("a", a={"type": "boolean"})})
    rendering = ("POST /crunch", lone[1] | {"content": {"text/html": {}}})

    assert "hold " in source_of("GET /pets/{id}", lone)
    assert "hold " not in source_of("GET /health", lone) + source_of("GET /pets/{id}", rendering)


def test_an_update_sends_the_fields_of_its_record_and_no_other_number():
    pet = record(nr=INTEGER, legs=INTEGER)
    update = ("PATCH /pets/{nr}", {"body": record(nr=INTEGER, legs=INTEGER, twin=INTEGER)})

    source = source_of(("POST /pets", {"reply": pet}), update)

    assert "take body.nr from new_pet.nr" in source and "twin?: Int(untested=true)" in source
    assert "legs?: Int(" not in source


def test_a_maker_that_is_only_guessed_serves_a_read_but_no_change():
    maker = ("POST /shop/keys", {"reply": record(id=INTEGER)})

    assert "from the_key.id" in source_of(maker, "GET /server/keys/{id}")
    assert "hold " in source_of(maker, "DELETE /server/keys/{id}")


def test_the_base_case_has_the_examples_and_a_plain_name():
    fields = {
        "name": STRING,
        "colour": STRING | {"example": "#00aabb"},
        "size": INTEGER | {"default": 7},
        "note": STRING,
    }

    cases = judged_cases(with_body(record("name", "size", **fields)))

    assert cases["valid.example"] == {"body": {"name": "sample000000", "colour": "#00aabb", "size": 7}}
    assert cases["extreme.body.size.beyond_64_bits"]["body"]["size"] == 2**64
    assert "\0" in cases["extreme.body.note.nul"]["body"]["note"]


@pytest.mark.parametrize(
    ("name", "example", "is_kept"),
    [
        ("hook", "https://hooks.acme.io/a", False),
        ("to", "ceo@acme.io", False),
        ("host", "db.acme.io", False),
        ("server", "localhost", False),
        ("peer", "10.0.0.1", False),
        ("hook", "https://example.com.acme.io/", False),
        ("hook", "https://example.com/a", True),
        ("unit", "repo.code", True),
    ],
)
def test_an_example_is_used_only_if_its_addresses_are_reserved(name, example, is_kept):
    source, _ = imported(with_body(record(name, **{name: STRING | {"example": example}})))

    assert (example in source) == is_kept


def test_openapi_3_2_has_its_media_types_streams_and_whole_queries():
    form = {"application/x-www-form-urlencoded": {"schema": record(q=STRING)}}
    lines = {"application/jsonl": {"$ref": "#/components/mediaTypes/Numbers"}}
    original = document(
        version="3.2.0",
        parameters=[{"name": "all", "in": "querystring", "content": form}],
        responses={"200": {"content": lines}},
    )
    original["components"]["mediaTypes"] = {"Numbers": {"itemSchema": INTEGER}}

    source, warnings = imported(original)

    assert "all?: { q?: String } in query" in source and 'reply 200 "application/jsonl" -> List(Int)' in source
    assert not warnings


@pytest.mark.parametrize("part", [{"servers": [{"url": "/v2"}]}, {"requestbody": {}}, {"responses": {"2OO": {}}}])
def test_a_part_that_is_left_out_draws_a_warning(part):
    assert len(imported(document(**part))[1]) == 1


def test_an_id_that_the_document_leaves_out_is_still_cleaned_up():
    source = source_of(("POST /pets", {"reply": record(data=record(size=INTEGER))}), "DELETE /pets/{id}")

    assert "cleanup deletePetsById(id = result.data.id)" in source


@pytest.mark.parametrize("made", [{"reply": record(id=INTEGER)}, {"reply": record(id=STRING)}, {"status": "201"}])
def test_a_flow_compiles_whatever_the_type_of_its_id(made):
    listed = {"reply": {"type": "array", "items": record(id=INTEGER)}}

    assert "flow PetLife" in source_of(
        ("POST /pets", made), ("GET /pets", listed), "GET /pets/{id}", "DELETE /pets/{id}"
    )


def test_no_case_sends_a_name_so_short_that_it_may_be_taken():
    cases = judged_cases(with_body(record("name", name=STRING | {"minLength": 2, "maxLength": 30})))

    lengths = {id: len(each["body"]["name"]) for id, each in cases.items() if id.endswith(("min", "short", "max"))}

    assert lengths == {"boundary.body.name.max": 30}


def test_a_stream_that_may_never_end_is_held():
    assert "may never end" in source_of(("GET /events", {"content": {"text/event-stream": {}}}))


def test_a_document_answers_for_the_address_in_its_self():
    original = with_body({"$ref": "https://example.com/api#/components/schemas/N"}, {"N": INTEGER}, version="3.2.0")

    source, warnings = imported(original | {"$self": "https://example.com/api"})

    assert "type N = Int" in source and not warnings


def test_an_optional_id_within_a_list_of_records_is_never_sent():
    body = record("lines", lines={"type": "array", "items": record("amount", amount=INTEGER, payer=INTEGER)})

    source = source_of("GET /pets/{id}", ("POST /gifts", {"status": "201", "body": body}))

    assert "payer?: Int(untested=true)" in source and "hold " not in source


def booking_source(**fields):
    sent, shown = record(*fields, **fields), record(id=INTEGER, **fields)
    writes = ((line, {"body": sent, "reply": shown, "status": "201"}) for line in ("POST /stays", "PUT /stays/{id}"))
    return source_of(*writes, ("GET /stays/{id}", {"reply": shown}), "DELETE /stays/{id}")


def test_a_flow_reads_back_each_required_field_whatever_its_name():
    source = booking_source(guest=STRING | {"maxLength": 12}, nights=INTEGER | {"minimum": 7})

    assert 'expect reply.guest == "firstabcdefg" expect reply.nights == 7' in source
    assert 'expect reply.guest == "secondabcdef" expect reply.nights == 8' in source


def test_a_flow_says_that_it_cannot_check_an_update():
    source = booking_source(day=STRING | {"format": "date"})

    assert "does not check that `putStaysById` stores" in source and "must stick" not in source


def test_an_address_is_not_fetched_and_the_error_says_what_to_do():
    result = invoke("import", "http://127.0.0.1:1/openapi.json")

    assert result.exit_code == 2 and "Download the document first" in result.stderr


@pytest.mark.parametrize("made", [{"headers": {"Location": {}}}, {"reply": record(id=INTEGER, progress=INTEGER)}])
def test_what_a_202_names_may_be_a_job_and_so_is_not_deleted(made):
    source = source_of(("POST /pets", made | {"status": "202"}), "DELETE /pets/{id}")

    assert "cleanup" not in source and "may be anybody's" in source


@pytest.mark.parametrize(
    "reply", [record(id=INTEGER, age=INTEGER), record(pet=record(id=INTEGER)), record(petId=INTEGER)]
)
def test_a_202_that_gives_the_record_itself_is_cleaned_up(reply):
    read = ("GET /pets/{id}", {"reply": record(id=INTEGER, age=INTEGER)})

    assert "cleanup" in source_of(("POST /pets", {"status": "202", "reply": reply}), read, "DELETE /pets/{id}")


def test_a_202_that_has_no_id_casts_no_doubt_on_that_of_a_201():
    bodies = {"201": record(id=INTEGER), "202": record(progress=INTEGER)}
    made = {"responses": {key: {"content": {"application/json": {"schema": it}}} for key, it in bodies.items()}}
    drop = {"parameters": [{"name": "id", "in": "path", "required": True, "schema": INTEGER}]}

    assert "cleanup" in imported(document(paths={"/pets": {"post": made}, "/pets/{id}": {"delete": drop}}))[0]


def test_a_flow_does_not_read_back_an_update_that_may_be_pending():
    parts = {"body": record("note", note=STRING), "reply": record(id=INTEGER, note=STRING)}
    update = ("PUT /pets/{id}", parts | {"status": "202"})

    source = source_of(
        ("POST /pets", parts), update, ("GET /pets/{id}", {"reply": parts["reply"]}), "DELETE /pets/{id}"
    )

    assert "does not check that `putPetsById` stores" in source and "Changed" not in source


@pytest.mark.parametrize(("value", "warnings"), [("{$response.body#/code}", []), ("$response.header.Code", ["W5007"])])
def test_a_link_is_used_or_draws_a_warning(value, warnings):
    link = {"operationId": "read", "parameters": {"id": value}}
    made = {"content": {"application/json": {"schema": record(code=STRING)}}, "links": {"read": link}}
    read = {"operationId": "read", "parameters": [{"name": "id", "in": "path", "required": True, "schema": STRING}]}

    source, found = imported(
        document(paths={"/ship": {"post": {"responses": {"201": made}}}, "/a/{id}": {"get": read}})
    )

    assert ("from the_ship.code" in source, found) == (not warnings, warnings)
