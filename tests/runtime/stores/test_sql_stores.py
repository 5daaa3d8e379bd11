"""Saves that are read back from SQLite and PostgreSQL, on sound targets and on their faulty twins."""

import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

import purecore
from tests.support import EXAMPLES
from tests.support.running import header, mutant, run_suite

SUITE, SERVICE = EXAMPLES / "stored" / "payments.pcore", (EXAMPLES / "stored" / "service.py").read_text()
INSERT = "    database.execute(payments.insert().values(reference=reference, amount_due=amount, held=held))\n"
REFUSE = "        return 422,"
TWINS = {
    "missing_row": ("    if held:\n", "    if False:\n"),
    "extra_row": ("    if held:\n", "    if True:\n"),
    "wrong_field": ("amount_due=amount,", "amount_due=amount + 1,"),
    "refused_write": (REFUSE, f"        database.execute(reviews.insert().values(reference='x'))\n{REFUSE}"),
}
only_postgres = pytest.mark.parametrize("database", ["postgresql"], indirect=True)
only_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


@contextmanager
def serving(code):
    with subprocess.Popen([sys.executable, "-c", code, "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{server.stdout.readline().strip()}"
        finally:
            server.kill()


def execute(engine, *statements):
    with engine.connect() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def unit_only():
    return SUITE.read_text().replace("unit,stress", "unit").partition("\nstress")[0] + "\n"


def test_the_example_passes_with_nothing_unchecked_and_needs_no_hook(database, tmp_path):
    with serving(SERVICE) as address:
        ran = run_suite(tmp_path, SUITE, target=address)
    assert ran.unpassed == {}, ran.text
    assert any("no-lost-updates" in case for case in ran)


@only_postgres
@pytest.mark.parametrize("code", TWINS)
def test_each_faulty_twin_fails_for_its_own_mistake(database, tmp_path, code):
    with serving(mutant(SERVICE, *TWINS[code])) as address:
        ran = run_suite(tmp_path, unit_only(), target=address)
    assert {each.code for each in ran.results if each.verdict == "failed"} == {code}, ran.text


@only_postgres
def test_rows_that_are_lost_among_concurrent_calls_show_in_the_probe(database, tmp_path):
    drops = f"    if busy.acquire(blocking=False):\n    {INSERT}        time.sleep(0.02)\n        busy.release()\n"
    with serving("import threading, time\nbusy = threading.Lock()\n" + mutant(SERVICE, INSERT, drops)) as address:
        ran = run_suite(tmp_path, SUITE, target=address)
    assert set(ran.unpassed.values()) == {"lost_update"}, ran.text


@only_sqlite
@pytest.mark.parametrize("line", ["load Pay repetitions=120", "stress Pay workers=2 duration_ms=700"])
@pytest.mark.parametrize(("stored", "unpassed"), [("10**9", {}), ("40", {"saves": "missing_row"})])
def test_rows_that_are_lost_after_the_first_calls_are_missed_at_the_end(database, tmp_path, line, stored, unpassed):
    suite = unit_only().replace("kinds unit", f"kinds {line.split()[0]}").partition("case nothing")[0] + line + "\n"
    tiring = f"    if next(calls) < {stored}:\n    {INSERT}"
    with serving("import itertools\ncalls = itertools.count()\n" + mutant(SERVICE, INSERT, tiring)) as address:
        ran = run_suite(tmp_path, suite, target=address)
    assert (ran.unpassed, "saves" in ran) == (unpassed, True), ran.text


@only_sqlite
def test_another_writer_makes_results_unchecked_and_never_failed(database, tmp_path):
    stop = threading.Event()

    def write():
        while not stop.wait(0.01):
            execute(database, "INSERT INTO reviews (reference) VALUES ('other')")

    # Each call lasts long enough to meet one of the other's rows.
    with serving("import time\n" + mutant(SERVICE, "    held = ", "    time.sleep(0.05)\n    held = ")) as address:
        (writer := threading.Thread(target=write)).start()
        try:
            ran = run_suite(tmp_path, unit_only(), target=address, patterns=("transition.",))
        finally:
            stop.set()
            writer.join()
    assert {each.verdict for each in ran.results} - {"passed"} == {"unchecked"}, ran.text
    assert "Something else writes to the store of `review`" in ran.text


NOTES = f"""{header("unit")}
entity note {{ id: Int, body: String, due: Date, at: DateTime, tags: List(String), done: Bool }}
store note in sql(STORE)
flow Add() -> (ok: Bool) {{
  start New
  terminal Done
  New -> Done: add {{
    save note(FIELDS)
    set ok = true
  }}
}}
unit Add
"""
TARGET = """
import os, sqlalchemy, threading
engine = sqlalchemy.create_engine(os.environ["DATABASE_URL"].replace("postgresql:", "postgresql+psycopg:"))

def write():
    with engine.begin() as connection:
        for statement in {statements!r}:
            connection.exec_driver_sql(statement)

def add():
    threading.Timer(0.1, write).start() if {is_late} else write()
    return {{"ok": True}}
"""


def notes(folder, *statements, fields='body = "b"', store='"notes"', settings="", is_late=False):
    suite = NOTES.replace("FIELDS", fields).replace("STORE", f'{store}, url = env("DATABASE_URL"){settings}')
    [result] = run_suite(
        folder, suite, TARGET.format(statements=statements, is_late=is_late), patterns=("transition.",)
    ).results
    return result


def test_columns_are_read_as_their_fields_and_names_and_values_stay_text(database, tmp_path):
    table, owner = '"no""tes; --"', "o'; DROP TABLE x; --"
    columns = "body text, due date, at timestamptz, tags json, done boolean, owner text"
    row = """'b', '2024-01-31', '2024-01-31 10:00:00+01:00', '["x"]', true"""
    execute(database, f"CREATE TABLE {table} ({columns})")

    result = notes(
        tmp_path,
        f"INSERT INTO {table} VALUES ({row}, 'o''; DROP TABLE x; --'), ({row}, 'somebody else')",
        fields='body = "b", due = 2024-01-31, at = 2024-01-31T09:00:00Z, tags = ["x"], done = true',
        store="""'no"tes; --'""",
        settings=f', where = {{owner: "{owner}"}}',
    )

    assert result.verdict == "passed", result


@pytest.mark.parametrize(
    ("statements", "options", "outcome"),
    [
        ([], {}, "missing_row"),
        (["INSERT INTO notes VALUES (2, 'b', 5)"], {}, ""),
        (["INSERT INTO notes VALUES (2, 'b', 5)"], {"is_late": True}, ""),
        (["INSERT INTO notes VALUES (2, 'b', 5)"], {"settings": ', changed = "version"'}, ""),
        (["UPDATE notes SET body = 'c', version = 6"], {"settings": ', changed = "version"'}, "wrong_field"),
        (["UPDATE notes SET body = 'c'"], {"fields": 'id = 1, body = "c"'}, ""),
        (["UPDATE notes SET body = 'c'"], {"fields": 'id = 1, body = "x")\n save note(id = 1, body = "c"'}, ""),
        (["UPDATE notes SET body = 'c'"], {"fields": 'body = "c"'}, "replaced an older row"),
        (["DELETE FROM notes", "INSERT INTO notes VALUES (2, 'b', 5)"], {}, "replaced an older row"),
        (["UPDATE notes SET version = 6"], {"settings": ', key = "body"'}, ""),
        ([], {"fields": 'id = 1, body = "b"'}, "was there already"),
        ([], {"fields": "done = true"}, "no column for the field `done`"),
        ([], {"store": '"absent"'}, "has no table `absent`"),
        ([], {"settings": ', key = "absent"'}, "has no column `absent`"),
    ],
)
@only_sqlite
def test_only_what_the_call_wrote_counts(database, tmp_path, statements, options, outcome):
    execute(database, "CREATE TABLE notes (id int PRIMARY KEY, body text, version int)")
    execute(database, "INSERT INTO notes VALUES (1, 'b', 5)")
    result = notes(tmp_path, *statements, **options)
    assert result.code == outcome or (outcome and result.verdict == "unchecked" and outcome in result.message), result


@only_postgres
def test_the_reader_cannot_write_even_through_a_view(database, tmp_path):
    execute(database, "CREATE SEQUENCE reads", "CREATE VIEW notes AS SELECT nextval('reads') AS id, 'b' AS body")
    result = notes(tmp_path)
    assert result.verdict == "unchecked" and "read-only" in result.message


@pytest.mark.parametrize(
    "url", ["", "nonsense", "sqlite:///FOLDER/absent.db", "postgresql://u:hunter22@/d?host=FOLDER"]
)
def test_a_store_that_cannot_be_reached_is_unchecked(tmp_path, monkeypatch, url):
    monkeypatch.setenv("DATABASE_URL", url.replace("FOLDER", str(tmp_path)))
    suite = NOTES.replace("FIELDS", 'body = "b"').replace("STORE", '"notes", url = env("DATABASE_URL")')
    ran = run_suite(tmp_path, suite, "def add(): return {'ok': True}", patterns=("transition.",))
    assert [each.verdict for each in ran.results] == ["unchecked"] and "cannot be read" in ran.text
    assert "hunter22" not in ran.text and not (tmp_path / "absent.db").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('store nite in sql("t", url = env("U"))', "No entity named `nite`"),
        ('store note in sqll("t", url = env("U"))', "no sort of store `sqll`"),
        ('store note in sql("t")', "takes the name of the table and a `url`"),
        ('store note in sql("t", url = "sqlite://")', "comes from the environment"),
        ('store note in sql("t", url = env("U"), token = env("T"))', "no setting `token`"),
        ('store note in sql("t", url = env("U"), columns = {bodi: "b"})', "no field `bodi`"),
        ('store note in sql("t", url = env("U"), where = {a: 1 + 1})', "A literal or"),
        ('store note in odata("t?$top=1", url = env("U"))', "An OData name has only"),
        ('store note in odata("t", url = env("U"), client_id = env("I"))', "either a `token`, or all of"),
        ('store note in sql("t", url = env("U"))\nstore note in sql("u", url = env("U"))', "already has a store"),
    ],
)
def test_a_wrong_store_line_is_reported(line, message):
    found = purecore.compile_source(f"{header('unit')}entity note {{ body: String }}\n{line}\nunit Other\n").diagnostics
    assert [message in each.message for each in found if each.code.startswith("E")] == [True], found


WALKED = f"""{header("unit")}
entity payment {{ reference: String, amount: Decimal }}
store payment in sql("payments", url = env("DATABASE_URL"), columns = {{amount: "amount_due"}})
action Pay(reference: Enum(invoice42), amount: Int(min=0, max=2)) {{ http POST "/payments" }}
flow Till() {{
  var taken: Int(min=0, max=2) = 0
  paid: on call Pay(reference, amount) when amount > 0 {{
    save payment(reference = reference, amount = amount)
    set taken = amount
  }}
  free: on call Pay(reference, amount) otherwise rejects 422
}}
unit Till spread=0
"""
WRITES_TOO = f"        database.execute(payments.insert().values(reference='x'))\n{REFUSE}"


@only_sqlite
@pytest.mark.parametrize(
    ("slip", "codes"),
    [((INSERT, INSERT), set()), ((INSERT, ""), {"missing_row"}), ((REFUSE, WRITES_TOO), {"refused_write"})],
)
def test_a_flow_that_calls_actions_is_read_back_after_each_step(database, tmp_path, slip, codes):
    with serving(mutant(SERVICE, *slip)) as address:
        ran = run_suite(tmp_path, WALKED, target=address)
    assert set(ran.unpassed.values()) == codes, ran.text


@only_sqlite
@pytest.mark.parametrize(("deleted", "words"), [("id = 1", "replaced an older row"), ("true", "1 row fewer")])
def test_a_call_that_deletes_older_rows_as_it_saves_does_not_pass(database, tmp_path, deleted, words):
    execute(database, "CREATE TABLE notes (id int, body text)", "INSERT INTO notes VALUES (1, 'x'), (2, 'y')")
    result = notes(tmp_path, f"DELETE FROM notes WHERE {deleted}", "INSERT INTO notes VALUES (3, 'b')")
    assert result.verdict == "unchecked" and words in result.message, result


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://u:hunter@tail22@/d?host=FOLDER", "%40"),
        ("postgresql://u:hunter@/tail22@/d?host=FOLDER", "%40"),
        ("sqlite://file.db", "three slashes"),
        ("sqlite:///FOLDER/a.db?timeout=1&timeout=2", "cannot be read"),
    ],
)
def test_a_mistyped_url_is_explained_and_shows_no_part_of_its_password(tmp_path, monkeypatch, url, cause):
    monkeypatch.setenv("DATABASE_URL", url.replace("FOLDER", str(tmp_path)))
    suite = NOTES.replace("FIELDS", 'body = "b"').replace("STORE", '"notes", url = env("DATABASE_URL")')
    [result] = run_suite(tmp_path, suite, "def add(): return {'ok': True}", patterns=("transition.",)).results
    assert result.verdict == "unchecked" and cause in result.message and "tail22" not in result.message, result
