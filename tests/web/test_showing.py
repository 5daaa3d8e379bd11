"""Snapshots, previews, live charts, scenarios, causes and large flows, in a browser."""

import io
from itertools import pairwise

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support import EXAMPLES, HEADER

LETTER = "/suites/a.pcore/templates/letter"


def letter(body):
    return HEADER + f'template letter from "letter.html" {{\n  {body}\n}}\n'


def test_a_changed_snapshot_is_shown_and_can_be_accepted(serve, visit):
    html = '<p style="background: red">Hello</p>'
    served = serve({"a.pcore": letter('snapshot "letter.pdf"'), "letter.html": html})
    served.run_in_terminal("a.pcore", "--update-snapshots")
    stored = (served.folder / "letter.pdf").read_bytes()
    (served.folder / "letter.html").write_text(html.replace("red", "blue"))
    page = visit(served, LETTER)

    page.get_by_role("button", name="Run").click()
    page.get_by_role("link", name="rendering", exact=True).click()
    for name in ("Stored", "New", "Changed"):
        expect(page.get_by_alt_text(f"{name}, page 1")).to_be_visible()
    expect(page.get_by_role("main")).not_to_contain_text("--")
    assert (served.folder / "letter.pdf").read_bytes() == stored
    page.get_by_role("button", name="Accept").click()

    expect(page.locator("#title .badge")).to_have_text("passed")
    assert served.run_in_terminal("a.pcore").returncode == 0


def test_a_snapshot_is_not_accepted_over_a_change_a_failed_claim_or_an_input(serve):
    served = serve({"a.pcore": letter('snapshot "letter.txt"'), "letter.html": "New", "letter.txt": "Old"})

    def accept():
        run = served.run()["id"]
        return lambda: served.post(f"/runs/{run}/tests/{run}/accept", data={"case": "rendering"}).status_code

    late = accept()
    assert "-Old+New" in served.page("/runs/1/tests/1/result?case=rendering").text
    (served.folder / "letter.txt").write_text("Theirs")
    assert late() == 412
    (served.folder / "a.pcore").write_text(letter('expect text == "Other"\n  snapshot "letter.txt"'))
    assert accept()() == 409
    (served.folder / "a.pcore").write_text(letter('snapshot "link.txt"'))
    (served.folder / "link.txt").symlink_to("letter.html")
    (served.folder / "letter.html").write_text("<p>New</p>")
    assert accept()() == 409
    assert (served.source("letter.txt"), served.source("letter.html")) == ("Theirs", "<p>New</p>")


def test_a_preview_has_its_styles_and_images_and_follows_them(serve, visit, tmp_path):
    Image.new("RGB", (7, 5)).save(logo := io.BytesIO(), "PNG")
    (tmp_path / "outside.css").write_text("p { font-size: 99px }")
    html = (
        '<link rel=stylesheet href="css/a.css"><link rel=stylesheet href="../outside.css"><p>Hi</p><img src="logo.png">'
    )
    files = {"css/a.css": '@import "b.css";', "css/b.css": "p { color: rgb(1, 2, 3) }", "logo.png": logo.getvalue()}
    served = serve({"a.pcore": letter("expect true"), "letter.html": html} | files)
    page = visit(served, LETTER)
    frame = page.frame_locator("iframe")

    expect(frame.locator("p")).to_have_css("color", "rgb(1, 2, 3)")
    expect(frame.locator("p")).to_have_css("font-size", "16px")
    expect(frame.locator("img")).to_have_css("width", "7px")
    expect(page.locator(".notice")).to_contain_text("outside the suite's folder")
    (served.folder / "css" / "b.css").write_text("p { color: rgb(40, 50, 60) }")
    expect(frame.locator("p")).to_have_css("color", "rgb(40, 50, 60)")


def test_every_page_of_a_pdf_can_be_seen(serve, visit):
    html = "<style>@page { size: 3cm; margin: 0 }</style>" + '<p style="break-before: page">Hi</p>' * 12
    page = visit(serve({"a.pcore": letter("expect true"), "letter.html": html}), f"{LETTER}?view=pdf")

    page.get_by_role("link", name="Next").click()

    expect(page.locator(".sheets img").last).to_have_attribute("alt", "Page 12")


def test_a_stress_test_is_charted_as_it_runs_and_keeps_its_figures_when_stopped(serve, visit):
    suite = HEADER.replace("unit", "stress") + "formula One() -> Int = 1\n"
    suite += "stress One duration_ms=600000 workers=1 max_failures=1000000\n"
    served = serve({"a.pcore": suite, "a.py": "import time\ndef one():\n    time.sleep(0.002)\n    return 2"}, "a.py")
    page = visit(served, "/runs", viewport={"width": 390, "height": 800})

    page.get_by_role("button", name="Run every test").click()
    expect(page.locator("#timeline h2")).to_have_text(["Throughput", "Latency", "Failures"])
    expect(page.locator("#timeline .bar").nth(3)).to_be_attached()
    assert page.locator("#timeline text").first.bounding_box()["height"] >= 10
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name="Stop").click()

    expect(page.locator("#title .badge")).to_have_text("interrupted")
    (result,) = served.get("/api/runs/1/results").json()["items"]
    assert result["metrics"]["calls"] == result["metrics"]["failures"] > 0
    expect(page.locator("#timeline")).to_contain_text(f"{int(result['metrics']['calls']):,} failed calls")


SCENARIO = """
action Open(owner: String, word: String(secret=true)) -> Int
action Double(n: Int) -> Int

Entity: Account
Name "doubling"
Input phrase = "hush-hush"
Run Open("Ana", phrase) as account
Run Double(n)
Expect result == twice
Run Open("Bo", "quiet-word")
Expect isNotNull
Examples
  | n | twice |
  | 1 | 2     |
  | 2 | 5     |
"""


def test_a_scenario_shows_its_steps_and_examples_and_no_secret(serve, visit):
    code = "def open(owner, word): return 1\ndef double(n): return 2 * n"
    served = serve({"a.pcore": HEADER + SCENARIO, "a.py": code}, "a.py")
    served.run()
    page = visit(served, "/suites/a.pcore")

    page.get_by_role("link", name="doubling").click()
    expect(page.locator("#scenario .name")).to_have_text(
        ['Open("Ana", phrase) as account', "Double(n)", 'Open("Bo", ***)']
    )
    expect(page.locator("#examples .badge")).to_have_text(["passed", "failed"])
    assert "hush" not in page.content()
    page.locator("#examples").get_by_role("link", name="failed").click()
    expect(page.locator("#scenario .trace .badge")).to_have_text(["passed", "failed", "untried"])


def test_failures_are_grouped_by_cause(serve, visit):
    cases = "".join(f"case at{x} on Same {{ given x = {x} }}\n" for x in range(5))
    code = "def same(x):\n    if x < 3:\n        raise KeyError\n    return x + (x == 3)"
    served = serve({"a.pcore": HEADER + "formula Same(x: Int) -> Int = x\n" + cases, "a.py": code}, "a.py")
    served.run()
    served.run_in_terminal("a.pcore", "--target", f"python:{served.folder / 'a.py'}")

    for run in (1, 2):
        expect(visit(served, f"/runs/{run}").locator("#causes td.count")).to_have_text(["3", "1"])


def test_a_large_flow_opens_on_the_chosen_walk(serve, visit):
    ways = "".join(f"  Start -> S{n} on go{n}\n  S{n} -> End: leave{n}\n" for n in range(30))
    cases = "".join(f"case way{n} on Wide {{ steps go{n} }}\n" for n in (0, 29))
    served = serve({"a.pcore": HEADER + f"flow Wide() {{\n  start Start\n  terminal End\n{ways}}}\n{cases}"})

    for case in ("way0", "way29"):
        page = visit(served, f"/suites/a.pcore/artifacts/Wide?case={case}")
        expect(page.locator(".label.first")).to_be_in_viewport(ratio=0.9)


COUNTER = """
flow Counter() {
  var total: Int = 0
  on add(n: Int(min=1, max=3)) { set total = total + n }
  on read { expect reply == total }
}
"""
COUNTER_CODE = """
import time

class Counter:
    total = 0
    def add(self, n):
        before = self.total
        time.sleep(0.01)
        self.total = before + min(n, %d)
    def read(self):
        return self.total
"""


def test_a_walk_has_the_model_s_state_beside_each_reply(serve, visit):
    case = "case far on Counter { steps add(n = 3), read }\n"
    served = serve({"a.pcore": HEADER + COUNTER + case, "a.py": COUNTER_CODE % 2}, "a.py")
    served.run()

    page = visit(served, "/runs/1/tests/1/result?case=far")

    expect(page.locator("#walk td:nth-child(4)")).to_have_text(["total = 3", "not as the model says"])
    expect(page.locator("#walk .failed td:nth-child(3)")).to_have_text("2")


def test_a_walk_of_a_flow_with_inputs_begins_with_them(serve, visit):
    flow = COUNTER.replace("Counter()", "Counter(tag: String)")
    case = 'case far on Counter {\n  given tag = "<b>) -> 1"\n  steps add(n = 3), read\n}\n'
    code = (COUNTER_CODE % 2).replace("    total = 0", "    def __init__(self, tag):\n        self.total = 0")
    served = serve({"a.pcore": HEADER + flow + case, "a.py": code}, "a.py")
    served.run()

    page = visit(served, "/runs/1/tests/1/result?case=far")

    expect(page.locator("#walk td:nth-child(2)")).to_have_text(['Counter(tag = "<b>) -> 1")', "add(n = 3)", "read()"])
    expect(page.locator("#walk td:nth-child(4)")).to_have_text(["", "total = 3", "not as the model says"])


def test_calls_that_no_order_explains_are_drawn_on_a_timeline(serve, visit):
    suite = HEADER.replace("unit", "stress") + COUNTER + "stress Counter workers=4 invariants=linearizable\n"
    served = serve({"a.pcore": suite, "a.py": COUNTER_CODE % 3}, "a.py")
    served.run()

    page = visit(served, "/runs/1/tests/1/result?case=invariant.linearizable")

    expect(page.locator("#history li.failed").first).to_contain_text("read()")
    adds = [each.bounding_box() for each in page.locator("#history li.info rect").all()]
    assert any(first["x"] <= second["x"] < first["x"] + first["width"] for first, second in pairwise(adds))


@pytest.mark.parametrize("name", ["Bank", "Cache"])
def test_a_flow_with_no_states_is_listed_and_its_cases_come_through_their_forms(serve, name):
    served = serve({"a.pcore": (EXAMPLES / "stateful" / f"{name.lower()}.pcore").read_text()})
    address = f"/suites/a.pcore/artifacts/{name}"
    cases = served.get(f"/api{address}/cases").json()["items"]
    case = max((each for each in cases if each["id"].startswith("transition.")), key=lambda each: len(each["steps"]))
    assert "as a list" in served.page(f"{address}?case={case['id']}").text

    served.post(f"{address}/cases", data=served.page(f"{address}/cases/{case['id']}").fields)

    saved = served.get(f"/api{address}/cases/{case['id']}").json()
    assert (saved["origin"], saved["steps"], saved.get("diagnostics")) == ("written", case["steps"], None)
