"""A case keeps its label once it is sent. The judge reads each request back as a plain server would."""

import json
import re
from decimal import Decimal
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import assume, given, note, settings
from hypothesis import strategies as st

from purecore.lowering.generated import unit_cases
from purecore.model.http.requests import request_for
from purecore.model.plan.cases import CaseKind
from tests.support.contract_suites import artifacts_of, suite_of
from tests.support.contracts import ABSENT, Judge, Shape, decimals, enums, integers, moments, strings

SCALARS = st.one_of(integers(), decimals(), strings(), moments(), enums(), st.just(Shape("Bool", {"type": "boolean"})))
PLACES = ["in query", "in query style=comma", "in query style=pipe", "in form", "in header", "in cookie", ""]


def texts_received(request, place, *, is_list):
    parts = urlsplit(request.target)
    if "query" in place or "form" in place:
        texts = parse_qs(parts.query or (request.body or b"").decode(), keep_blank_values=True).get("v", [])
    elif "header" in place:
        texts = [request.headers["v"].strip()] if "v" in request.headers else []
    elif "cookie" in place:
        texts = re.findall("v=([^;]*)", request.headers.get("Cookie", ""))
    else:
        texts = [unquote(parts.path).removeprefix("/things/")]
    if is_list and texts and place not in ("in query", "in form"):
        return texts[0].split("|" if "pipe" in place else ",")
    return texts


def reading(text, schema):
    """The text as a value that the schema takes, if there is one."""
    values = [Decimal(text)] if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text) else []
    values += [json.loads(text)] if text in ("true", "false") else []
    return next((value for value in values if Judge(schema).is_valid(value)), text)


@settings(max_examples=120)
@given(SCALARS, st.sampled_from(PLACES), st.booleans(), st.booleans())
def test_a_server_that_reads_text_agrees_with_each_label(item, place, is_list, is_optional):
    is_optional = is_optional and bool(place)
    source, schema = item
    if is_list:
        source, schema = f"List({source}, min=1, max=3)", {"items": schema, "minItems": 1, "maxItems": 3}
    route = "/things" if place else "/things/{v}"
    note(text := f'action Act(v{"?" * is_optional}: {source} {place}) {{ http POST "{route}" }}')
    artifacts = artifacts_of(text)
    assume(artifacts)

    for case in unit_cases(artifacts["Act"], artifacts, 3).cases:
        texts = texts_received(request_for(artifacts["Act"], case.inputs), place, is_list=is_list)
        values = [reading(text, item.schema) for text in texts]
        value = ABSENT if not values else values if is_list else values[0]
        is_valid = is_optional if value is ABSENT else Judge(schema).is_valid(value)
        assert is_valid == (case.kind is not CaseKind.INVALID), (case.id, case.inputs, texts)


@pytest.mark.parametrize(
    ("parameter", "route", "id"),
    [
        ("q: String in query", '"/x"', "invalid.q.wrong_type"),
        ("q?: { a: Int } in query", '"/x"', "invalid.q.wrong_type"),
        ("q?: List(Int, min=1) in query", '"/x"', "invalid.q.too_short"),
        ("q: { a: Int }(closed=true) in query", '"/x"', "invalid.q.unexpected.unknown_field"),
        ("q: { a: Int, b: List(Int, min=1) } in query style=deep", '"/x"', "invalid.q.b.too_short"),
        ("q: Int | Null in query", '"/x"', "boundary.q.null"),
        ("q: String(min=1)", '"/x/{q}"', "invalid.q.too_short"),
        ("q: Int", '"/x/{q}"', "invalid.q.missing"),
        ("q: String in body", '"/x" content="text/plain"', "invalid.q.wrong_type"),
    ],
)
def test_a_case_that_sending_would_change_is_listed(parameter, route, id):
    assert suite_of(parameter, f"http POST {route}").uncovered[id] == "infeasible"


@pytest.mark.parametrize("place", ["in body", "in query style=json"])
def test_json_keeps_its_types(place):
    cases = suite_of(f"q: {{ name: String, tags: List(Int, min=1) }} {place}", 'http POST "/x"')

    assert {"invalid.q.name.wrong_type", "invalid.q.name.null.wrong_type", "invalid.q.tags.too_short"} <= cases.keys()
