"""Cases through the API: what is written, and what is left alone."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import jsonschema
import openapi_spec_validator
import pytest

from tests.support import EXAMPLES, HEADER, compile_text, invoke
from tests.support.workbench import JOIN, ORDER, POSTAGE, SHOP

HEAVY = {"inputs": {"kilos": 60}, "expect": {"outputs": {"price": 20}}}
HEAVY_BLOCK = "case heavy on Postage {\n  given kilos = 60\n  expect result.price == 20\n}\n"


def bundled_cases(text):
    return {
        (test["name"], case["id"]): case
        for test in compile_text(text)["tests"]
        if test["kind"] == "unit"
        for case in test.get("cases", ())
    }


def test_the_list_agrees_with_the_coverage_command(serve):
    served = serve({path.name: path.read_bytes() for path in EXAMPLES.glob("*.pcore")} | {"shop.pcore": SHOP})
    members = ("name", "logic_type", "generated", "written", "covered", "total")

    listed = served.get("/api/artifacts").json()["items"]

    reported = json.loads(invoke("coverage", served.folder, "--format", "json").stdout)["artifacts"]
    assert len(listed) > 10
    assert [[each[m] for m in members] for each in listed] == [[each[m] for m in members] for each in reported]


def test_search_and_the_filter_for_gaps(shop):
    def names(**query):
        return [each["name"] for each in shop.get("/api/artifacts", params=query).json()["items"]]

    assert names(gaps=True) == ["Postage"]
    assert names(q="FLOW shop") == ["Order"]
    assert names(offset=1, limit=1) == ["Order"]
    assert names(q="nothing") == []


def test_a_table_has_its_hits_gap_and_overlap(shop):
    table = shop.get("/api" + POSTAGE).json()

    assert [part["hits"] for part in table["parts"]] == [1, 1, 0]
    assert 90 < table["unmatched"]["kilos"] <= 100
    assert [5 <= overlap["inputs"]["kilos"] < 10 for overlap in table["overlaps"]] == [True]


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_adding_and_deleting_leave_the_rest_byte_for_byte(serve, start, ending):
    text = start + SHOP.replace("\n", ending)
    served = serve({"shop.pcore": text})

    assert served.put_case(POSTAGE, "heavy", **HEAVY).status_code == 201
    assert served.source() == text + f"\n{HEAVY_BLOCK}".replace("\n", ending)

    assert served.delete(f"/api{POSTAGE}/cases/heavy", headers=served.version()).status_code == 204
    assert served.source() == text


def test_replacing_a_case_keeps_its_place_and_its_comment(shop):
    assert shop.put_case(POSTAGE, "light", inputs={"kilos": 2}, expect={"outputs": {"price": 5}}).status_code == 200

    assert shop.source() == SHOP.replace("given kilos = 1\n", "given kilos = 2\n")


def test_a_generated_case_is_saved_as_pin_writes_it(serve, tmp_path):
    text = SHOP.replace("name: String(min=1, max=20)", "name: String(min=1, max=20, fresh=true)").replace(
        ", scale=2", ", step=1"
    )
    served = serve({"shop.pcore": text})
    (pinned := tmp_path / "pinned.pcore").write_text(text)

    for artifact in (ORDER, JOIN):
        for case in served.get(f"/api{artifact}/cases", params={"limit": 2}).json()["items"]:
            id = case.pop("id")
            assert served.put_case(artifact, quote(id, safe=""), **case).status_code == 200
            assert invoke("pin", pinned, artifact.rpartition("/")[2], id).exit_code == 0

    assert pinned.read_text().count("\ncase ") == 6
    assert sorted(served.source().split("\n")) == sorted(pinned.read_text().split("\n"))


def test_deleting_a_generated_case_skips_it_until_it_is_restored(shop):
    address = f"/api{JOIN}/cases/boundary.name.max"

    shop.delete(address, params={"reason": 'Too "long"'}, headers=shop.version())

    assert shop.source() == SHOP + '\nskip boundary.name.max on Join "Too \\"long\\""\n'
    assert shop.get(address).status_code == 404

    assert shop.post(f"{address}/restore", headers=shop.version()).status_code == 204
    assert (shop.source(), shop.get(address).status_code) == (SHOP, 200)
    assert shop.post(f"{address}/restore", headers=shop.version()).status_code == 404


def test_numbers_keep_every_digit(serve):
    served = serve({"shop.pcore": HEADER + "formula Same(x: Decimal) -> Decimal = x\nunit Same\n"})
    digits = "0.12345678901234567890123"

    saved = served.put(
        "/api/suites/shop.pcore/artifacts/Same/cases/exact",
        content=f'{{"inputs": {{"x": {digits}}}}}',
        headers=served.version() | {"content-type": "application/json"},
    )

    assert f"given x = {digits}\n" in served.source()
    assert saved.json()["expect"]["outputs"] == {"result": {"$number": digits}}


def test_a_secret_is_never_shown_and_never_saved_as_its_mask(shop):
    shop.put_case(JOIN, "mine", inputs={"name": "***", "password": "correct horse"})
    fetched = shop.get(f"/api{JOIN}/cases/mine").json()
    assert fetched["inputs"]["password"] == "***"
    for address in (f"/api{JOIN}/cases", f"{JOIN}?case=mine", f"{JOIN}/cases/mine", f"{JOIN}/new?copy=mine"):
        assert "correct horse" not in shop.get(address).raise_for_status().text

    assert shop.put_case(JOIN, "mine", name="Renamed", inputs=fetched["inputs"]).status_code == 200
    inputs = bundled_cases(shop.source())["Join", "mine"]["inputs"]
    assert (inputs["name"], inputs["password"]) == ("***", "correct horse")

    refused = shop.put_case(JOIN, "other", inputs=fetched["inputs"])
    assert (refused.status_code, "`password` is secret" in refused.json()["message"]) == (422, True)


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ({"inputs": {"kilo": 1}}, "kilos"),
        ({"expect": {"conditions": ["result.price =="]}}, "is not an expression"),
        ({"expect": {"conditions": ["true\n}\nunit Postage\ncase x on Postage { expect true"]}}, "not an expression"),
        ({"expect": {"conditions": ["result.cost == 1"]}}, "cost"),
        ({"expect": {"called_artifacts": ["Nobody"]}}, "Nobody"),
        ({"input": {}}, "body.input"),
        ({"inputs": {"kilos": {"$number": "many"}}}, "$number"),
        ({"inputs": {"kilos": {"$number": "1e999999999"}}}, "$number"),
        ({"name": "\ud800"}, "name"),
        ({"inputs": {"kilos": "\ud800"}}, "character"),
    ],
)
def test_an_edit_that_does_not_compile_is_refused_with_the_reason(shop, case, reason):
    headers = shop.version() | {"content-type": "application/json"}

    refused = shop.put(f"/api{POSTAGE}/cases/light", content=json.dumps(case), headers=headers)

    assert refused.status_code == 422
    assert reason in refused.text
    assert shop.source() == SHOP


@pytest.mark.parametrize("body", ["", "{", "[]", '{"inputs": {"kilos": NaN}}', b"\xff", "[" * 100_000])
def test_a_body_that_is_no_case_is_refused(shop, body):
    headers = shop.version() | {"content-type": "application/json"}

    refused = shop.put(f"/api{POSTAGE}/cases/light", content=body, headers=headers)

    assert refused.status_code in (400, 422)
    assert "body" in refused.json()["message"]


def test_an_edit_needs_the_current_etag(shop):
    address, before = f"/api{POSTAGE}/cases/heavy", shop.version()
    theirs = SHOP + "# Another's edit.\n"
    (shop.folder / "shop.pcore").write_text(theirs)

    assert shop.put(address, json=HEAVY).status_code == 428
    assert shop.put(address, json=HEAVY, headers=before).status_code == 412
    assert shop.delete(f"/api{POSTAGE}/cases/light", headers=before).status_code == 412
    assert shop.source() == theirs
    assert shop.put(address, json=HEAVY, headers=shop.version()).status_code == 201


def test_of_edits_that_race_exactly_one_is_written(shop):
    version = shop.version()

    def put(number):
        return shop.put(f"/api{POSTAGE}/cases/racer{number}", json=HEAVY, headers=version).status_code

    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(put, range(6)))

    assert sorted(statuses) == [201] + [412] * 5
    assert shop.source() == f"{SHOP}\n{HEAVY_BLOCK}".replace("case heavy", f"case racer{statuses.index(201)}")


def test_a_case_in_a_library_is_edited_where_it_stands(serve):
    library = "formula Twice(x: Int) -> Int = 2 * x\n\ncase one on Twice {\n  given x = 1\n}\n"
    suite = HEADER + 'use "lib/twice.pcore"\nunit Twice\n'
    served = serve({"shop.pcore": suite, "lib/twice.pcore": library})

    served.put_case("/suites/shop.pcore/artifacts/Twice", "one", inputs={"x": 7})

    assert (served.source(), served.source("lib/twice.pcore")) == (suite, library.replace("x = 1", "x = 7"))
    assert served.get("/api/suites/lib%2Ftwice.pcore/artifacts/Twice/cases/one").json()["inputs"] == {"x": 7}


def test_files_are_followed_as_they_come_break_and_go(shop):
    def suites():
        return {each["name"]: each["compiles"] for each in shop.get("/api/suites").json()["items"]}

    (other := shop.folder / "other.pcore").write_text(SHOP)
    assert suites() == {"other.pcore": True, "shop.pcore": True}
    other.write_bytes(SHOP.encode("utf-16"))
    assert suites() == {"other.pcore": False, "shop.pcore": True}
    assert "UTF-8" in shop.page("/suites/other.pcore").text
    other.unlink()
    assert suites() == {"shop.pcore": True}


def test_a_counterexample_becomes_the_case_that_prove_pins(shop, tmp_path):
    address = "/api/suites/shop.pcore/policies/AlwaysPaid"
    (pinned := tmp_path / "pinned.pcore").write_text(SHOP)
    invoke("prove", pinned, "--pin")

    assert shop.get(address).json()["inputs"]["total"] > 100
    assert shop.post(f"{address}/case", headers=shop.version()).status_code == 201
    assert shop.source() == pinned.read_text() != SHOP
    assert shop.post(f"{address}/case", headers=shop.version()).status_code == 409


def test_the_openapi_document_is_valid_and_describes_every_answer(shop):
    document = shop.get("/api/openapi.json").json()
    openapi_spec_validator.validate(document)
    run = shop.run(suite="shop.pcore", artifact="Postage")
    names = {"suite": "shop.pcore", "artifact": "Postage", "case": "light", "policy": "AlwaysPaid", "kind": "unit"}
    names |= {"test": "Postage", "run": run["id"]}

    for path, operations in document["paths"].items():
        if "get" in operations:
            answer = shop.get(path.format(**names)).raise_for_status()
            schema = operations["get"]["responses"]["200"]["content"]["application/json"]["schema"]
            jsonschema.validate(answer.json(), schema | {"components": document["components"]})
