"""The workbench in headless Chromium."""

from playwright.sync_api import expect

from tests.support import HEADER
from tests.support.workbench import JOIN, ORDER, POSTAGE, SHOP


def test_from_a_gap_to_the_trace_of_a_failure(shop, visit):
    page = visit(shop)
    assert "token" not in page.url

    page.get_by_role("link", name="With gaps").click()
    expect(page.get_by_role("rowheader")).to_have_text(["Postage"])
    page.get_by_role("link", name="Postage").click()
    page.get_by_role("row").filter(has_text="[50..90]").get_by_role("link", name="Cover").click()

    expect(page.get_by_label("price", exact=True)).to_have_value("20")
    page.get_by_label("Id", exact=True).fill("heavy")
    page.get_by_label("kilos", exact=True).fill("75")
    page.get_by_role("button", name="Save case").click()
    expect(page.get_by_role("status")).to_contain_text("saved")
    assert shop.source() == SHOP + "\ncase heavy on Postage {\n  given kilos = 75\n  expect result.price == 20\n}\n"
    expect(page.get_by_text("3/3")).to_be_visible()

    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#title .badge")).to_have_text("failed")
    page.get_by_role("link", name="heavy").click()
    expect(page.locator(".notice")).to_contain_text("actual25")
    expect(page.locator(".trace li").first).to_contain_text("Postage kilos")

    page.get_by_role("link", name="Open the case").click()
    expect(page.locator(".decision tr.failed")).to_contain_text("[50..90]")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("status")).to_contain_text("taken out")
    assert shop.source() == SHOP


def test_a_case_can_be_found_and_edited_by_keyboard_alone(shop, visit):
    page = visit(shop)

    def choose(name):
        for _ in range(60):
            if page.evaluate("(document.activeElement.labels?.[0] ?? document.activeElement).textContent") == name:
                return
            page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {name}")

    def follow():
        with page.expect_navigation():
            page.keyboard.press("Enter")

    page.keyboard.type("/table")
    expect(page.get_by_role("rowheader")).to_have_text(["Postage"])
    choose("Postage")
    follow()
    page.keyboard.type("jjk")
    follow()
    choose("Edit")
    follow()
    choose("kilos")
    page.keyboard.type("3")
    follow()

    assert shop.source() == SHOP.replace("given kilos = 1\n", "given kilos = 3\n")


def test_a_value_of_the_wrong_type_is_written_as_a_literal_and_survives_a_refusal(shop, visit):
    page = visit(shop)
    page.goto(f"{shop.origin}{JOIN}/new")
    page.get_by_label("name", exact=True).fill('Ana "A"')
    page.get_by_label("Write name as a literal").check()
    literal = page.get_by_label("name, as a literal")
    expect(literal).to_have_value('"Ana \\"A\\""')

    literal.fill("[1,")
    page.get_by_role("button", name="Save case").click()
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    expect(literal).to_have_value("[1,")

    literal.fill("[1]")
    page.get_by_role("button", name="Fill in from the contract").click()
    expect(page.get_by_label("With the code")).to_have_value("wrong_type")
    page.get_by_role("button", name="Save case").click()
    expect(page.get_by_role("status")).to_be_visible()
    assert "name = [1]" in shop.source()
    assert "rejects name wrong_type" in shop.source()


def test_one_click_makes_a_counterexample_a_test_even_without_scripts(shop, visit):
    page = visit(shop, java_script_enabled=False)

    page.get_by_role("link", name="Policies").click()
    page.get_by_role("button", name="Make this counterexample a test").click()

    expect(page.locator(".edge.walked")).to_have_attribute("data-transition", "Open.large.Dropped")
    assert "case policy.AlwaysPaid on Order" in shop.source()


def test_a_preview_runs_no_script_in_its_frame_or_alone(serve, visit):
    html = "<p>Quiet</p><script>document.body.textContent = 'Loud'</script>"
    served = serve({"a.pcore": HEADER + 'template t from "t.html" { expect pages == 1 }\n', "t.html": html})
    page, address = visit(served), f"{served.origin}/suites/a.pcore/templates/t"

    page.goto(address)
    assert page.frames[1].inner_text("body") == "Quiet"
    page.goto(f"{address}/html")
    assert (page.inner_text("body"), page.evaluate("origin")) == ("Quiet", "null")


def test_the_theme_follows_the_system_until_it_is_switched_and_pages_fit_a_phone(shop, visit):
    page = visit(shop, color_scheme="dark", viewport={"width": 390, "height": 800})

    def is_dark():
        return page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")

    assert is_dark()
    page.get_by_label("Switch between light and dark").click()
    for address in ("/", POSTAGE, ORDER, f"{JOIN}/new", "/policies"):
        page.goto(shop.origin + address)
        assert not is_dark(), address
        assert page.evaluate("document.documentElement.scrollWidth") == 390, address
