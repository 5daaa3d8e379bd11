"""No edit is lost, whether it was typed in a browser or saved in an editor."""

import threading

import pytest
from playwright.sync_api import expect

from purecore.workspace.editing import case_edits
from tests.support import HEADER
from tests.support.workbench import JOIN, POSTAGE, SHOP

LIGHT = f"{POSTAGE}/cases/light"
DESCRIBED = '  description "Mine"\n  # Checked'


def edit(served, text):
    (served.folder / "shop.pcore").write_text(text)
    return text


def save(page):
    page.get_by_role("button", name="Save case").click()


def field(page, name):
    return page.get_by_label(name, exact=True)


@pytest.mark.parametrize(
    "theirs",
    [
        SHOP.replace("kilos = 1\n", "kilos = 3\n"),
        SHOP.replace("kilos", "weight"),
        SHOP.replace("== 5\n", '== 5\n  name "Theirs"\n'),
    ],
    ids=["input", "renamed input", "name"],
)
def test_edits_of_different_fields_are_both_kept(shop, visit, theirs):
    page = visit(shop, LIGHT)
    field(page, "Description").fill("Mine")
    edit(shop, theirs)

    save(page)

    expect(page.get_by_role("status")).to_contain_text("saved")
    assert shop.source().replace('  description "Mine"\n', "") == theirs != shop.source()


@pytest.mark.parametrize(("choice", "kilos"), [("Keep mine", 4), ("Take the file's", 3)])
def test_a_field_that_both_changed_is_asked_about(shop, visit, choice, kilos):
    page = visit(shop, LIGHT)
    field(page, "kilos").fill("4")
    field(page, "Description").fill("Mine")
    theirs = edit(shop, SHOP.replace("kilos = 1\n", "kilos = 3\n"))

    save(page)
    expect(page.get_by_role("radiogroup")).to_have_count(1)
    assert shop.source() == theirs
    page.get_by_label(choice).check()
    save(page)

    expect(page.get_by_role("status")).to_contain_text("saved")
    assert shop.source() == SHOP.replace("kilos = 1\n", f"kilos = {kilos}\n").replace("  # Checked", DESCRIBED)


def test_what_was_typed_for_a_renamed_input_is_shown_and_not_dropped(shop, visit):
    page = visit(shop, LIGHT)
    field(page, "kilos").fill("4")
    theirs = edit(shop, SHOP.replace("kilos", "weight"))

    save(page)

    expect(page.locator("#disputes")).to_contain_text("You typed 4 for given kilos")
    assert shop.source() == theirs


def test_a_skip_line_is_replaced_only_after_asking(shop, visit):
    page = visit(shop, f"{JOIN}/cases/boundary.name.max")
    field(page, "password").fill("my own secret")
    theirs = edit(shop, SHOP + 'skip boundary.name.max on Join "Theirs"\n')

    save(page)
    expect(page.get_by_role("alert")).to_contain_text("has been skipped")
    assert shop.source() == theirs
    save(page)
    expect(page.get_by_role("status")).to_contain_text("saved")


def test_a_secret_that_both_changed_is_asked_about_and_not_shown(shop, visit):
    source = edit(shop, SHOP + 'case mine on Join {\n  given password = "first secret"\n}\n')
    page = visit(shop, f"{JOIN}/cases/mine")
    field(page, "password").fill("my own secret")
    edit(shop, source.replace("first secret", "their secret"))

    save(page)

    expect(page.get_by_role("radiogroup")).to_have_count(1)
    assert "their secret" not in page.content()
    assert "my own secret" not in page.inner_text("main")


@pytest.mark.parametrize("scripts", [True, False])
def test_back_reload_and_cancel_keep_what_was_typed(shop, visit, scripts):
    page = visit(shop, f"{POSTAGE}?case=light", java_script_enabled=scripts)
    page.get_by_role("link", name="Edit").click()
    field(page, "kilos").fill("4")
    edit(shop, SHOP.replace("kilos = 1\n", "kilos = 3\n"))
    save(page)
    expect(page.get_by_role("radiogroup")).to_be_visible()

    page.reload()
    expect(field(page, "kilos")).to_have_value("4")
    page.get_by_role("link", name="Cancel").click()
    page.go_back()
    expect(field(page, "kilos")).to_have_value("4")
    page.go_back()
    page.goto(f"{shop.origin}{POSTAGE}/cases")
    page.get_by_role("link", name="Go on editing").click()
    expect(field(page, "kilos")).to_have_value("4")

    page.get_by_role("button", name="Discard").click()
    expect(page.get_by_role("heading", name="Postage")).to_be_visible()
    page.goto(shop.origin + LIGHT)
    expect(field(page, "kilos")).to_have_value("3")


def test_what_was_never_sent_outlives_a_reload(shop, visit):
    page = visit(shop, LIGHT)
    with page.expect_response(lambda answer: answer.status == 204):
        field(page, "Description").fill("Mine")

    page.reload()

    expect(field(page, "Description")).to_have_value("Mine")


@pytest.mark.parametrize(
    ("address", "name", "text"),
    [(LIGHT, "price", "10-"), (f"{JOIN}/new", "born", "2023-02-30"), (f"{JOIN}/new", "deposit", "12,50")],
)
def test_what_cannot_be_read_is_marked(shop, visit, address, name, text):
    page = visit(shop, address)
    field(page, name).fill("")
    field(page, name).press_sequentially(text)

    save(page)

    expect(field(page, name)).to_have_attribute("aria-invalid", "true")
    expect(field(page, name)).to_have_value(text)
    assert shop.source() == SHOP


def test_a_record_that_is_made_a_literal_keeps_its_members(shop, visit):
    page = visit(shop, f"{JOIN}/new")
    field(page, "street").fill('High "St"')
    field(page, "number").fill("7")

    page.get_by_label("Write home as a literal").check()
    save(page)

    expect(page.get_by_role("status")).to_contain_text("saved")
    assert '{street: "High \\"St\\"", number: 7}' in shop.source()


def test_a_second_click_on_a_slow_save_says_that_it_is_saved(shop, visit, monkeypatch):
    commit, release = case_edits._commit, threading.Event()
    monkeypatch.setattr(case_edits, "_commit", lambda *given: release.wait(60) and commit(*given))
    page = visit(shop, f"{POSTAGE}/new")
    sent = []
    page.on("request", lambda asked: asked.method == "POST" and (sent.append(asked) or (sent[1:] and release.set())))

    page.evaluate("""() => {
        const button = document.querySelector(".actions .primary");
        button.click();
        setTimeout(() => button.click(), 500);
    }""")

    expect(page.get_by_role("status")).to_contain_text("saved")
    assert (len(sent), shop.source().count("case case_1 ")) == (2, 1)


def test_a_new_case_does_not_take_a_generated_one_s_id(shop, visit):
    page = visit(shop, f"{JOIN}/new")
    field(page, "Id").fill("valid.default")

    save(page)

    expect(page.get_by_role("alert")).to_contain_text("is a generated case")
    assert shop.source() == SHOP


LIBRARY = "formula Twice(x: Int) -> Int = 2 * x\n\ncase one on Twice {\n  given x = 1\n  expect result == 2\n}\n"


def test_an_edit_of_a_library_may_not_break_another_suite(serve, visit):
    user = HEADER + 'use "lib.pcore"\n'
    served = serve({"lib.pcore": LIBRARY, "a.pcore": user, "b.pcore": user + "case two on Twice { given x = 2 }\n"})
    page = visit(served, "/suites/a.pcore/artifacts/Twice/cases/one")
    field(page, "Id").fill("two")

    save(page)

    expect(page.get_by_role("alert")).to_contain_text("b.pcore uses lib.pcore too")
    assert served.source("lib.pcore") == LIBRARY


@pytest.mark.parametrize("start", ["", HEADER], ids=["library", "suite"])
def test_a_case_that_contradicts_the_logic_is_saved_with_a_warning(serve, visit, start):
    served, artifact = serve({"a.pcore": start + LIBRARY}), "/suites/a.pcore/artifacts/Twice"
    page = visit(served, f"{artifact}/cases/one")
    field(page, "result").fill("3")

    save(page)

    expect(page.get_by_role("status")).to_contain_text("By its logic")
    answer = served.put_case(artifact, "one", inputs={"x": 1}, expect={"outputs": {"result": 4}}).json()
    assert "By its logic" in answer["diagnostics"][0]["message"]


COMMENTED = """case odd on Join {  # On the head.
  given name = "Ana", home = {  # Where.
    street: "High",  # Not Low.
    number: 7,
  }, plan = "free"  # Cheap.
  description   "Old"  # Why.
  expect 1 + 1 == 2  # Sums.
  # At the end.
}
"""


@pytest.mark.parametrize(
    ("typed", "old", "new"),
    [
        ({}, "", ""),
        ({"id": "even"}, "odd", "even"),
        ({"given/home/number": "8"}, "number: 7", "number: 8"),
        ({"given/name": "Bo"}, '"Ana"', '"Bo"'),
        ({"description": "New"}, 'description   "Old"', 'description "New"'),
        ({"conditions": ""}, "expect 1 + 1 == 2  ", ""),
        ({"conditions": "1 + 1 == 2\ntrue"}, "# Sums.\n", "# Sums.\n  expect true\n"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_only_what_was_changed_is_rewritten_and_comments_stay(serve, typed, old, new, ending):
    served = serve({"shop.pcore": (SHOP + COMMENTED).replace("\n", ending)})

    served.post(f"{JOIN}/cases", data=served.page(f"{JOIN}/cases/odd").fields | typed)

    assert served.source() == (SHOP + COMMENTED.replace(old, new)).replace("\n", ending)


SAVING = (
    HEADER
    + """entity Row { n: Int }
action Add(n: Int) -> Int
case one on Add {
  expect result > 1
  expect result == 2 + 3
  saves Row(n = 1), Row(n = 2)
}
"""
)


@pytest.mark.parametrize(
    ("typed", "old", "new"),
    [
        ({"conditions": ""}, "> 1\n  expect result == 2 + 3", "== 5"),
        ({"expect.saves": "Row(n = 2), Row(n = 1)"}, "1), Row(n = 2)", "2)\n  saves Row(n = 1)"),
        ({"expect.saves": "Row(n = 2)"}, "Row(n = 1), ", ""),
        ({"expect/result": "6"}, "2 + 3", "6"),
    ],
)
def test_lines_about_one_thing_are_not_taken_for_each_other(serve, typed, old, new):
    served, artifact = serve({"shop.pcore": SAVING}), "/suites/shop.pcore/artifacts/Add"

    served.post(f"{artifact}/cases", data=served.page(f"{artifact}/cases/one").fields | typed)

    assert served.source() == SAVING.replace(old, new)


def test_filling_in_from_a_contract_keeps_what_the_contract_does_not_say(serve, visit):
    case = "case one on Twice {\n  given x = 1\n  expect result == 2\n}\n"
    served = serve({"shop.pcore": (source := f"{HEADER}action Twice(x: Int) -> Int\n{case}")})
    page = visit(served, "/suites/shop.pcore/artifacts/Twice/cases/one")
    field(page, "result").fill("3")
    field(page, "With the code").fill("above_max")
    field(page, "Or rejects the input").fill("x")

    page.get_by_role("button", name="Fill in from the contract").click()
    expect(field(page, "With the code")).to_have_value("")
    save(page)

    expect(page.get_by_role("status")).to_contain_text("saved")
    assert served.source() == source.replace("== 2", "== 3")


@pytest.mark.parametrize("text", [r"a\rb", r"a\r\nb", r"a\u0000b"])
def test_text_that_a_browser_alters_stays_unless_it_is_edited(shop, visit, text):
    source = edit(shop, SHOP.replace("  # Checked", DESCRIBED.replace("Mine", text)))
    shop.version()
    page = visit(shop, LIGHT)
    field(page, "kilos").fill("4")

    save(page)

    expect(page.get_by_role("status")).to_contain_text("saved")
    assert shop.source() == source.replace("kilos = 1\n", "kilos = 4\n")
