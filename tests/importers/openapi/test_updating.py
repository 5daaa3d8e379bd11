"""`import --update`: the document's changes arrive, and the author's stay."""

import json

import pytest

from tests.support import invoke
from tests.support.library_service import document
from tests.support.running import mutant


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "api.json").write_text(json.dumps(document()))
    assert invoke("import", tmp_path / "api.json", "-o", tmp_path / "api.pcore").exit_code == 0
    return tmp_path / "api.pcore"


def edit(suite, old, new):
    suite.write_text(mutant(suite.read_text(), old, new))


def update(suite, changed):
    (suite.parent / "api.json").write_text(json.dumps(changed))
    return invoke("import", suite.parent / "api.json", "-o", suite, "--update")


def grown():
    changed = document()
    changed["definitions"]["Book"]["properties"]["isbn"] = {"type": "string"}
    changed["paths"]["/shelves/{shelf}"]["get"]["parameters"].append({"name": "deep", "in": "query", "type": "boolean"})
    changed["paths"]["/version"] = {"get": {"operationId": "version", "summary": "Which one", "responses": {}}}
    del changed["paths"]["/loans/{id}"]
    return changed


def test_a_suite_with_no_edit_becomes_what_a_new_import_gives(suite):
    assert update(suite, grown()).exit_code == 0

    assert suite.read_text().split() == invoke("import", suite.parent / "api.json").stdout.split()
    assert "is up to date" in update(suite, grown()).stderr


def test_what_the_author_added_changed_and_deleted_stays_so(suite):
    edit(suite, '  hold "It may change the account that the run logs in with."\n', "")
    edit(suite, "unit listBooks\n", "")
    edit(suite, "type Book = {\n  id: Int", "type Book = {\n  id: Int(min=1)")
    route = '  http GET "/shelves/{shelf}" ok=200 rejects=400,404\n'
    edit(suite, route, f"{route}  # Names are kept.\n  ensure same: result.name == shelf\n")
    case = '\n# Mine.\ncase unknown on getShelf {\n  given shelf   = "nobody"\n  expect status == 404\n}\n'
    suite.write_text(suite.read_text() + case)

    result, text = update(suite, grown()), suite.read_text()

    assert result.exit_code == 0, result.stdout + result.stderr
    for kept in (
        "id: Int(min=1)",
        "# Names are kept.",
        "ensure same",
        case,
        "isbn?: String",
        "deep?: Bool",
        "unit version",
    ):
        assert kept in text
    for gone in ("hold ", "unit listBooks", "removeLoan"):
        assert gone not in text


def test_a_conflict_writes_nothing_and_names_its_place(suite):
    edit(suite, "type Book = {\n  id: Int", "type Book = {\n  id: Int(min=1)")
    changed = grown()
    changed["definitions"]["Book"]["properties"]["id"] = {"type": "integer", "minimum": 5}
    before = {path: path.read_bytes() for path in suite.parent.glob("api.pcore*")}
    line = suite.read_text().splitlines().index("  id: Int(min=1)") + 1

    result = update(suite, changed)

    assert result.exit_code == 1
    assert (
        result.stdout
        == f"conflict: {suite}:{line}: type Book, id, min: the suite and the document each have their own\n"
    )
    assert {path: path.read_bytes() for path in before} == before and len(before) == 2


def test_an_update_that_would_not_compile_writes_nothing(suite):
    suite.write_text(before := suite.read_text() + "case gone on removeLoan {\n  given id = 1\n}\n")

    result = update(suite, grown())

    assert (result.exit_code, suite.read_text()) == (1, before)
    assert "removeLoan" in result.stderr


def test_with_no_copy_a_difference_is_a_conflict(suite):
    suite.with_name("api.pcore.imported").unlink()

    result = update(suite, grown())

    assert result.exit_code == 1 and "type Book" in result.stdout and "There is no" in result.stderr
