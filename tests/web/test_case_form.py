"""The form for a case, posted as a browser would post it."""

from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from purecore.grammar.formatting.printer import print_items
from purecore.model.values import same
from purecore.web.pages.case_form import CaseForm
from purecore.workspace.catalog import Catalog
from purecore.workspace.editing.drafts import block_of, shown
from tests.support import EXAMPLES, compile_text
from tests.support.workbench import JOIN, ORDER, POSTAGE, SHOP, Page


def post(served, artifact, form, **typed):
    """Returns the page that the browser is sent to."""
    return Page(served.post(f"{artifact}/cases", data=form.fields | typed, follow_redirects=True).text)


def is_saved(page):
    return "The case is saved" in page.text


def test_fields_are_typed_from_the_contract(shop):
    form = shop.page(f"{JOIN}/new")
    controls = {each["name"]: (tag, each.get("class")) for tag, each in form.elements if tag in ("input", "select")}

    assert [controls[f"given/{name}"] for name in ("name", "password", "plan", "born", "home/number")] == [
        ("input", "own mono text"),
        ("input", "own mono secret"),
        ("select", "own mono"),
        ("input", "own mono date"),
        ("input", "own mono number"),
    ]
    assert form.fields["given/password"] == ""


@pytest.mark.parametrize("name", ["lending.pcore", "signup.pcore"])
def test_every_case_comes_through_its_form_unchanged(name):
    subjects = Catalog(EXAMPLES / name).suites()[0].subjects.values()
    assert sum(len(subject.cases) for subject in subjects) > 50

    for subject in subjects:
        for case in subject.cases.values():
            filled = CaseForm(subject.artifact, {})
            filled.fill(draft := shown(case, subject))
            form = CaseForm(subject.artifact, filled.texts)
            read = form.draft()
            assert form.errors == {}
            assert same(dict(read.case.inputs), dict(draft.case.inputs)), case.id
            before, after = (print_items([block_of(each, subject, case.id)]) for each in (draft, read))
            assert sorted(before.splitlines()) == sorted(after.splitlines()), case.id


def test_any_text_is_saved_as_that_text(shop):
    @settings(max_examples=15)
    @given(st.text(st.sampled_from("\"\\'`#{}\n\t\0\u2028é😀 a"), min_size=1))
    def check(text):
        saved = post(shop, POSTAGE, shop.page(f"{POSTAGE}/cases/light"), description=text)
        assert is_saved(saved)
        cases = [case for test in compile_text(shop.source())["tests"] for case in test["cases"]]
        assert [case["description"] for case in cases if case["id"] == "light"] == [text]
        assert shop.page(f"{POSTAGE}/cases/light").fields["description"] == text or "\0" in text

    check()


def test_saving_a_written_case_untouched_changes_nothing(shop):
    assert is_saved(post(shop, POSTAGE, shop.page(f"{POSTAGE}/cases/light")))

    assert shop.source() == SHOP


def test_a_new_id_renames_a_case_but_never_takes_another_s(shop):
    form = shop.page(f"{POSTAGE}/cases/light")

    assert "has a case middling already" in post(shop, POSTAGE, form, id="middling").text
    assert is_saved(post(shop, POSTAGE, form, id="feather"))
    assert shop.source() == SHOP.replace("case light", "case feather")


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ({"id": " "}, "Give the case an id"),
        ({"given/kilos": "1,5"}, "Write a number"),
        ({"conditions": "result.cost > 1"}, "would not compile"),
        ({"expect.code": "too_heavy"}, "needs both"),
    ],
)
def test_a_refused_form_comes_back_as_typed(shop, typed, reason):
    form, typed = shop.page(f"{POSTAGE}/new"), typed | {"description": "\nTwo\nlines"}

    refused = post(shop, POSTAGE, form, **typed)

    assert reason in refused.text
    assert refused.fields == form.fields | typed
    assert shop.source() == SHOP


def test_what_was_typed_outlives_the_file(shop):
    form = shop.page(f"{POSTAGE}/new")
    (shop.folder / "shop.pcore").unlink()
    refused = post(shop, POSTAGE, form, description="Hard won")
    (shop.folder / "shop.pcore").write_text(SHOP)

    assert "What you typed" in refused.text
    assert is_saved(post(shop, POSTAGE, refused))
    assert 'description "Hard won"' in shop.source()


def test_expectations_can_be_filled_in_from_the_logic(shop):
    def filled(artifact, address, **typed):
        return post(shop, artifact, shop.page(artifact + address), action="expect", **typed).fields

    paid = filled(ORDER, "/new", steps="remind, pay", **{"given/total": "7"})
    assert (paid["expect/paid"], paid["expect.terminal"]) == ("true", "Done")
    hidden = filled(JOIN, "/cases/invalid.password.too_short")
    assert (hidden["expect.parameter"], hidden["expect.code"]) == ("password", "too_short")
    assert shop.source() == SHOP


def test_a_skipped_case_can_be_restored(shop):
    address = f"{JOIN}/cases/{quote('boundary.name.max')}"

    shop.post(f"{address}/delete", data=shop.page(f"{JOIN}?case=boundary.name.max").fields)
    assert "skip boundary.name.max on Join" in shop.source()
    shop.post(f"{address}/restore", data=shop.page(JOIN).fields)
    assert shop.source() == SHOP


@pytest.mark.parametrize(
    "typed",
    [
        {"conditions": "result.price > 1 # why"},
        {"given/kilos:raw": "on", "given/kilos:literal": "2 # why"},
        {"expect.calls": "Order, # why\nJoin"},
    ],
)
def test_a_typed_comment_is_not_dropped(shop, typed):
    refused = post(shop, POSTAGE, shop.page(f"{POSTAGE}/cases/light"), **typed)

    assert "A comment cannot be saved" in refused.text
    assert typed.items() <= refused.fields.items()
    assert shop.source() == SHOP


def test_a_hash_in_quotes_is_no_comment(shop):
    condition = r'len("\" # 1") < result.price + 1'

    assert is_saved(post(shop, POSTAGE, shop.page(f"{POSTAGE}/cases/light"), conditions=condition))
    assert condition in shop.source()
