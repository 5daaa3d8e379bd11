"""`coverage`, `prove`, `pin` and `export`."""

import json
import re
import shutil
import subprocess

import pytest

from tests.support import EXAMPLES, HEADER, codes_of, compile_text, invoke, skip_unless, write_files
from tests.support.schemas import validator

LENDING = (EXAMPLES / "lending.pcore").read_text()
DEAD = (
    HEADER
    + """
flow Ship(kg: Int(min=0, max=50)) {
  start Packed
  terminal Sent, `Left "<b>" & | out`
  Packed -> `Left "<b>" & | out`: heavy when kg > 50
  Packed -> Sent: light otherwise
}
action Track(id: Int)
unit Ship
"""
)


def only(name, text):
    return re.sub(rf"^unit (?!{name}).*\n", "", text, flags=re.MULTILINE)


@pytest.fixture
def suite(tmp_path):
    return lambda text: write_files(tmp_path, {"suite.pcore": text}) / "suite.pcore"


def test_the_example_is_covered_in_full(suite):
    done = invoke(
        "coverage", suite(LENDING.replace("unit Rate", "unit Rate\nunit NotifyCustomer")), "--fail-under", 100
    )

    assert done.exit_code == 0
    assert re.search(r"Rate +DecisionTable +\d+ +0 +4/4 rows +unit", done.stdout)
    assert re.search(r"ApproveLoan +flow +\d+ +1 +4/4 transitions", done.stdout)


def test_dead_logic_and_untested_artifacts_lower_the_coverage(suite):
    done = invoke("coverage", suite(DEAD), "--format", "json", "--fail-under", 34)

    report = json.loads(done.stdout)
    ship, track = report["artifacts"]
    assert (done.exit_code, report["percent"], track["kinds"]) == (1, 33.3, [])
    assert {(each["target"], each["reason"]) for each in ship["uncovered"]} >= {(ship["missed"][0], "infeasible")}


def test_a_shared_artifact_is_reported_once_with_every_suite_s_tests(tmp_path):
    files = {"lib.pcore": "action Pay(n: Int)\n", "a.pcore": HEADER + 'use "lib.pcore"\nunit Pay\n'}
    files["b.pcore"] = files["a.pcore"].replace("unit", "load")

    [pay] = json.loads(invoke("coverage", write_files(tmp_path, files), "--format", "json").stdout)["artifacts"]

    assert pay["kinds"] == ["unit", "load"]


def test_prove_gives_each_verdict(suite):
    done = invoke("prove", suite(LENDING), "--format", "json")

    proved, refuted = json.loads(done.stdout)
    assert (done.exit_code, proved["verdict"], proved["inputs"]) == (1, "proved", None)
    assert (refuted["policy"], refuted["verdict"], refuted["inputs"]["tier"]) == ("NoHighRisk", "refuted", "gold")
    assert refuted["inputs"]["score"] < 400


def test_a_counterexample_hides_secrets(suite):
    text = 'validation Opens(pin: String(secret=true)) = pin == "4711"\npolicy Never on Opens {\nexpect not result\n}'

    done = invoke("prove", suite(text))

    assert 'pin = "***"' in done.stdout
    assert "4711" not in done.stdout


def test_no_policy_is_not_a_success(suite):
    assert invoke("prove", suite(DEAD)).exit_code == 2


def test_a_pinned_counterexample_contradicts_the_logic_until_it_is_mended(suite):
    text = only("WithinLimit", LENDING)
    path = suite(text)

    invoke("prove", path, "--pin")
    pinned = path.read_text()
    invoke("prove", path, "--pin")

    assert path.read_text() == pinned
    assert pinned.startswith(text)
    assert codes_of(pinned) == ["W4301"]
    assert codes_of(pinned.replace(' or tier == "gold"', "")) == []


def unit_cases(text, name):
    bundle = compile_text(text)
    validator("bundle").validate(bundle)
    return next(test["cases"] for test in bundle["tests"] if (test["kind"], test["name"]) == ("unit", name))


@pytest.mark.parametrize(
    ("example", "name"),
    [("signup", "OpenAccount"), *(("lending", name) for name in ("Eligible", "ApproveLoan", "Disburse"))],
)
def test_pinned_cases_compile_back_to_the_same_cases(suite, example, name):
    text = only(name, (EXAMPLES / f"{example}.pcore").read_text())
    path = suite(text)

    assert invoke("pin", path, name).exit_code == 0

    assert codes_of(path.read_text()) == []
    assert unit_cases(path.read_text(), name) == [case | {"origin": "written"} for case in unit_cases(text, name)]


def test_pinning_again_keeps_edits_comments_and_line_endings(suite):
    text = "\ufeff" + (HEADER + "action Join(age: Int(min=18))   # adults\nunit Join").replace("\n", "\r\n")
    path = suite(text)
    invoke("pin", path, "Join", "valid.*")
    edited = re.sub(rb"age = \d+", b"age = 77 # mine", path.read_bytes())
    path.write_bytes(edited)

    invoke("pin", path, "Join")
    whole = path.read_bytes()
    again = invoke("pin", path, "Join")

    assert edited.startswith(text.encode())
    assert whole.startswith(edited)
    assert whole.count(b"case valid.default") == 1
    assert whole.count(b"\n") == whole.count(b"\r\n")
    assert (path.read_bytes(), again.stderr) == (whole, "`Join` has nothing new to pin.\n")


@pytest.mark.parametrize(("arguments", "meant"), [(["Shp"], "`Ship`"), (["Ship", "valid.defualt"], "`valid.default`")])
def test_pin_suggests_what_was_meant(suite, arguments, meant):
    done = invoke("pin", suite(DEAD), *arguments)

    assert (done.exit_code, meant in done.stderr) == (2, True)


def test_mermaid_marks_what_is_uncovered_and_escapes_names(suite):
    text = invoke("export", "mermaid", suite(DEAD)).stdout

    [marked] = [line for line in text.splitlines() if "-.->" in line]
    assert "heavy" in marked
    assert "infeasible" in marked
    assert "<b>" not in text


def test_graphviz_reads_the_names_back(suite):
    skip_unless(shutil.which("dot"), "Graphviz is not installed.")
    text = invoke("export", "dot", suite(DEAD)).stdout

    drawn = json.loads(subprocess.run(["dot", "-Tjson"], input=text, text=True, capture_output=True, check=True).stdout)

    shown = [op["text"] for node in drawn["objects"] for op in node.get("_ldraw_", ()) if "text" in op]
    assert 'Left "<b>" & | out' in shown
    assert [edge["label"].partition("\\n")[0] for edge in drawn["edges"] if edge.get("style") == "dashed"] == ["heavy"]


def test_an_export_overwrites_only_with_force(suite, tmp_path):
    output = write_files(tmp_path, {"flow.dot": "mine"}) / "flow.dot"

    assert (invoke("export", "dot", suite(DEAD), "-o", output).exit_code, output.read_text()) == (2, "mine")
    assert invoke("export", "dot", suite(DEAD), "-o", output, "--force").exit_code == 0
    assert output.read_text().startswith("digraph")


FEE = f"""{HEADER}unit Fee
formula Fee(kg: Int(min=0, max=9), cap?: Int(min=0, max=9)) -> Int = if kg in [2, 7] then 50 else 0
"""


def test_a_mend_that_goes_half_way_gets_a_second_counterexample(suite):
    path = suite(FEE + "policy Cheap on Fee { expect result < 50 }\n")
    invoke("prove", path, "--pin")
    found = re.search(r"kg = (\d)", path.read_text())[1]
    path.write_text(path.read_text().replace("[2, 7]", f"[{9 - int(found)}]"))

    invoke("prove", path, "--pin")
    again = invoke("prove", path, "--pin")

    cases = [case for case in unit_cases(path.read_text(), "Fee") if case["origin"] == "written"]
    assert [case["id"] for case in cases] == ["policy.Cheap", "policy.Cheap.2"]
    assert {case["inputs"]["kg"] for case in cases} == {2, 7}
    assert "already" in again.stderr


@pytest.mark.parametrize("claim", ["when result > 0 expect kg == 0", "when cap != null expect result <= cap"])
def test_a_counterexample_keeps_a_condition_that_its_claim_needs(suite, claim):
    path = suite(f"{FEE}policy Cheap on Fee {{ {claim} }}\n")

    invoke("prove", path, "--pin")

    assert codes_of(path.read_text()) == ["W4301"]
    assert codes_of(path.read_text().replace("then 50", "then 0")) == []


def test_a_counterexample_whose_event_comes_to_be_refused_is_only_a_warning(suite):
    text = """
        flow Door(key: Bool) {
          start Outside
          terminal In, Gone
          Outside -> Shut: walk_up
          Shut -> In on push
          Shut -> Gone on leave
        }
        unit Door
        policy Locked on Door { when not key expect terminal == "Gone" }"""
    path = suite(HEADER + text)

    invoke("prove", path, "--pin")

    assert "steps push" in path.read_text()
    assert codes_of(path.read_text().replace("on push", "on push when key")) == ["W4301"]


def test_pin_leaves_out_only_the_cases_whose_saves_do_not_fit(suite):
    text = """
        entity box { kg: Int(max=8) }
        flow Pack(kg: Int(min=0, max=9)) {
          start Open
          terminal Shut
          Open -> Shut: fill { save box(kg = kg) }
        }
        unit Pack"""
    path = suite(HEADER + text)

    done = invoke("pin", path, "Pack")

    generated = {case["inputs"]["kg"] for case in unit_cases(path.read_text(), "Pack") if case["origin"] == "generated"}
    assert (done.exit_code, generated) == (0, {9})
    assert "does not fit" in done.stderr
