"""Pages are never held up by another suite, follow the disk, and say when the server has gone."""

import threading

import pytest
from playwright.sync_api import expect

from purecore.workspace import Workspace
from tests.support import write_files
from tests.support.workbench import POSTAGE, SHOP, serving


@pytest.fixture
def gate(monkeypatch):
    """`large.pcore` compiles only while this is set."""
    compile, is_open = Workspace.compile, threading.Event()

    def slowly(workspace, path, **options):
        assert path.name != "large.pcore" or is_open.wait(120)
        return compile(workspace, path, **options)

    monkeypatch.setattr(Workspace, "compile", slowly)
    yield is_open
    is_open.set()


def test_a_small_suite_is_usable_while_a_large_one_compiles(serve, visit, gate):
    served = serve({"large.pcore": SHOP.replace("Postage", "Freight"), "shop.pcore": SHOP}, patience=0.1)
    page, waiting = visit(served, "/suites"), visit(served, "/suites/large.pcore/artifacts/Freight")

    expect(page.get_by_role("row").filter(has_text="large.pcore")).to_contain_text("compiling")
    expect(page.get_by_role("row").filter(has_text="shop.pcore")).to_contain_text("Shop")
    expect(waiting.get_by_role("heading")).to_have_text("Compiling")
    assert served.put_case(POSTAGE, "heavy", inputs={"kilos": 60}).status_code == 201
    assert served.run(suite="shop.pcore")["summary"] == {"passed": 3}

    gate.set()
    expect(waiting.get_by_role("heading", name="Freight")).to_be_visible()
    gate.clear()
    (served.folder / "large.pcore").write_text(SHOP.replace("Postage", "Freight").replace("light", "feather"))
    expect(waiting.locator("#behind")).to_contain_text("is compiling")
    assert "heavy" in served.page(POSTAGE).text
    gate.set()
    expect(waiting.get_by_role("rowheader", name="feather")).to_be_visible()


def test_a_page_follows_files_and_runs_and_keeps_the_search(shop, visit):
    page = visit(shop)
    page.get_by_role("searchbox").fill("table")
    expect(page.get_by_role("rowheader")).to_have_text(["Postage"])

    (shop.folder / "broken.pcore").write_text("suite")
    (shop.folder / "other.pcore").write_text(SHOP.replace("Postage", "Freight"))
    expect(page.get_by_role("rowheader")).to_have_text(["Freight", "Postage"])
    shop.run_in_terminal("shop.pcore", "--target", "model")
    expect(page.get_by_role("row").last).to_contain_text("2 passed")
    (shop.folder / "broken.pcore").unlink()
    expect(page.locator(".notice")).to_have_count(0)
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_a_page_says_when_the_server_has_gone_and_keeps_its_form(visit, tmp_path):
    with serving(write_files(tmp_path, {"shop.pcore": SHOP}), tmp_path / "history.db") as served:
        page = visit(served, f"{POSTAGE}/cases/light")
        expect(page.locator("#gone")).to_be_hidden()

    expect(page.get_by_role("alert")).to_contain_text("has stopped")
    page.get_by_label("Description").fill("Mine")
    page.get_by_role("button", name="Save case").click()
    expect(page.get_by_label("Description")).to_have_value("Mine")
