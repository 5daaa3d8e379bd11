"""The forms that OData's specification allows a page to take, and the addresses that the reader asks for."""

import asyncio
import json
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from purecore.model import types as t
from purecore.model.logic.outcomes import Save
from purecore.model.plan.stores import ODATA_DURATION, ODATA_TIME, Store, StoreKind
from purecore.runtime.stores.cells import as_field
from purecore.runtime.stores.comparing import StoredEntity
from purecore.runtime.stores.odata import EntitySet
from purecore.runtime.stores.tables import Unreadable


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((unquote(self.path), self.headers["Authorization"]))
        page = self.server.pages.pop(0)
        self.send_response(204 if page is None else 200)
        self.end_headers()
        self.wfile.write(json.dumps(page).encode() if page else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        server.asked, server.host = [], f"127.0.0.1:{server.server_port}"
        monkeypatch.setenv("URL", f"http://ada:secret@{server.host}/shop")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def people(**settings):
    return EntitySet(Store("person", StoreKind.ODATA, "People", {"url": "URL"}, key=("ID",), **settings))


def rows_of(server, *pages, **settings):
    async def read():
        table = people(**settings)
        try:
            return await table.rows()
        finally:
            await table.close()

    server.pages = list(pages)
    return asyncio.run(read())


@pytest.mark.parametrize("prefix", ["@odata.", "@"])
def test_a_next_link_is_relative_to_the_context(server, prefix):
    contexts = ("$metadata#People", "../../$metadata#People")
    pages = [
        {f"{prefix}context": context, "value": [], f"{prefix}nextLink": f"People/page/{number}"}
        for number, context in enumerate(contexts, 2)
    ]

    assert rows_of(server, *pages, {"value": [{"ID": 1}]}) == [{"ID": 1}]
    assert [path for path, _ in server.asked] == ["/shop/People", "/shop/People/page/2", "/shop/People/page/3"]


def test_the_password_in_the_address_serves_every_page(server):
    rows_of(server, {"value": [], "@nextLink": f"http://{server.host}/shop/People?$skiptoken=a%26b"}, {"value": []})

    assert [login for _, login in server.asked] == ["Basic YWRhOnNlY3JldA=="] * 2


def test_annotations_are_no_part_of_a_row_at_any_depth(server):
    phone = {"@odata.type": "#Shop.Cell", "Number@Core.Description": "x", "Number": "1"}

    assert rows_of(server, {"value": [{"ID": 1, "Phones": [phone]}]}) == [{"ID": 1, "Phones": [{"Number": "1"}]}]


@pytest.mark.parametrize(
    ("page", "words"),
    [({"value": [{"ID": 1, "Tags": ["a"], "Tags@odata.nextLink": "more"}]}, "part of `Tags`"), (None, "answered 204")],
)
def test_an_answer_that_may_hide_data_is_not_taken_for_all_of_it(server, page, words):
    with pytest.raises(Unreadable, match=words):
        rows_of(server, page)


@pytest.mark.parametrize(
    ("latest", "literal"),
    [
        ("2024-02-29", "2024-02-29"),
        ("2024-02-29T07:16+01:00", "2024-02-29T07:16+01:00"),
        ("2024-02-29T07:16:23.123456789012Z", "2024-02-29T07:16:23.123456789012Z"),
        ("2024-02-29 or true", "'2024-02-29 or true'"),
    ],
)
def test_a_date_or_an_instant_is_written_without_quotes(server, latest, literal):
    rows_of(server, {"value": [{"At": latest}]}, {"value": []}, changed="At")

    assert server.asked[1][0] == f"/shop/People?$filter=At ge @p0&@p0={literal}"


@pytest.mark.parametrize("name", ["odata-entityid", "location"])
@pytest.mark.parametrize("key", ["('O''Neil (jr)')", "%28%27O%27%27Neil%20(jr)%27%29", "(ID='O''Neil (jr)')"])
def test_a_reply_names_its_row_by_any_spelling_of_the_key(name, key):
    headers = {name: f"https://example.com/shop/People{key}"}

    assert [people().is_named({"ID": id}, headers) for id in ("O'Neil (jr)", "o'neil (jr)")] == [True, False]


def test_a_property_that_only_some_rows_have_is_compared():
    entity = StoredEntity(people(), t.RecordType((t.Field("Rank", t.INT),)), ["Rank"])
    before = [{"ID": 1}]
    settings = {"older": before, "tolerance": None, "headers": {}, "is_refused": False, "may_save": True}

    assert entity.mismatch(before, [*before, {"ID": 2, "Rank": 3}], [Save("person", {"Rank": 3})], **settings) is None


def test_version_2_has_its_own_envelope_and_dates(server):
    page = {"d": {"results": [{"__metadata": {"etag": "1"}, "ID": 1, "Born": "/Date(1709164800000)/"}]}}

    [row] = rows_of(server, page)

    assert list(row) == ["ID", "Born"] and as_field(t.DATE, row["Born"]) == date(2024, 2, 29)


def test_a_key_of_a_map_may_hold_an_at_sign(server):
    row = {"ID": 1, "Shares": {"ana@example.com": 3}, "Tags": ["a"]}

    assert rows_of(server, {"value": [{**row, "Tags@odata.nextLink": None}]}) == [row]


def test_a_link_that_is_only_a_query_stays_on_the_collection(server):
    first = {"@odata.context": "$metadata#People", "value": [], "@odata.nextLink": "?$skiptoken=1"}

    rows_of(server, first, {"@odata.context": "http://[", "value": []})

    assert server.asked[1][0] == "/shop/People?$skiptoken=1"


def test_a_date_of_version_2_keeps_its_milliseconds():
    assert as_field(t.DATETIME, "/Date(253402300799999)/").microsecond == 999_000
    assert as_field(t.DATETIME, beyond := "/Date(999999999999999)/") == beyond


@pytest.mark.parametrize(
    ("pattern", "spellings", "others"),
    [
        (ODATA_TIME, ["10:20", "10:20:00", "10:20:00.000"], ["10:20:01", "10:20:00.001", "10:02", "10:20:0"]),
        (ODATA_TIME, ["00:00:30.5", "00:00:30.500"], ["00:00:30.05", "00:00:30"]),
        (ODATA_DURATION, ["P1DT1H", "PT25H", "PT1500M", "PT90000.00S"], ["-P1DT1H", "P1DT1M", "PT90000.1S", "P1M"]),
        (ODATA_DURATION, ["PT0S", "-P0D"], ["PT0.000000000001S", "P", "PT", "P0DT"]),
        (ODATA_DURATION, [f"P{10**40}DT1S"], [f"P{10**40}DT2S"]),
    ],
)
def test_a_time_of_day_or_a_duration_is_compared_by_its_value(pattern, spellings, others):
    type = t.StringType(pattern=pattern)

    [value] = {as_field(type, each) for each in spellings}

    assert value not in [as_field(type, each) for each in others]
    assert [as_field(t.StringType(), each) for each in spellings] == spellings


def test_times_and_durations_have_one_readable_spelling_at_any_depth():
    spans, at = t.ListType(t.StringType(pattern=ODATA_DURATION)), t.StringType(pattern=ODATA_TIME)
    type = t.RecordType((t.Field("spans", spans), t.Field("at", at)))

    value = as_field(type, {"spans": ["PT61M", "-PT48H", "PT86401.50S"], "at": "10:20", "note": "PT61M"})

    assert value == {"spans": ["PT1H1M", "-P2D", "P1DT1.5S"], "at": "10:20:00", "note": "PT61M"}
