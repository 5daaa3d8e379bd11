"""`diff`: equivalent only when brute force finds no difference, and different only with an input that shows one."""

import json
import os
import random
import subprocess

import pytest

from purecore.analysis.differences import Version, compare
from purecore.grammar.parsing.parser import parse
from purecore.model.source.spans import Source
from purecore.semantics.pipeline import check_document
from tests.support import EXAMPLES, HEADER, invoke, write_files
from tests.support.running import mutant
from tests.support.small_blocks import random_specification

SEEDS = range(int(os.environ.get("PURECORE_DIFF_SEEDS", "20")))
TABLE = """table Fee(kg: Int(min=1, max=30), fast: Bool) -> (cents: Int) {
  | kg      | fast  | cents |
  | <= 2    | false | 490   |
  | (2..10] | false | 790   |
  | > 10    | false | 1490  |
  | -       | true  | 2490  |
}
"""
LENDING = (EXAMPLES / "lending.pcore").read_text(encoding="utf-8")


def version(text):
    checked = check_document(parse(Source("small.pcore", text)))
    return None if checked.diagnostics else Version(checked.declared.program, None, lambda artifact: ())


@pytest.mark.parametrize("seed", SEEDS)
def test_random_pairs_agree_with_brute_force(seed):
    old = random_specification(seed)
    mutants = list(old.mutants())
    for new in random.Random(seed).sample(mutants, min(len(mutants), 6)):
        if (after := version(new.text)) is None:
            continue
        changes = [each for each in compare(version(old.text), after) if each.subject == old.name]
        differs = any(old.outcome(inputs) != new.outcome(inputs) for inputs in old.every_input())
        assert {each.sort for each in changes} == ({"differs"} if differs else set()), (old.text, new.text)
        for each in changes:
            # The oracle has its own spelling of each input.
            (inputs,) = (it for it in old.every_input() if it == {name: each.inputs.get(name) for name in it})
            assert old.outcome(inputs) != new.outcome(inputs)


@pytest.fixture
def diff(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(old, new, form="json"):
        write_files(tmp_path, {"old.pcore": old, "new.pcore": new})
        ran = invoke("diff", "old.pcore", "new.pcore", "--format", form)
        assert ran.exit_code in (0, 1), ran.stderr
        if form != "json":
            return ran.stdout
        report = json.loads(ran.stdout)
        assert (ran.exit_code == 0) == (report["verdict"] == "equivalent") == (report["changes"] == [])
        return report["changes"]

    return run


def test_each_changed_row_has_an_input_and_both_results(diff):
    first, second = diff(TABLE, mutant(mutant(TABLE, "| 490 ", "| 500 "), "2490", "2590"))
    assert (first["part"], first["line"], first["old"], first["new"]) == (
        *("row 1", 3),
        *({"result": {"cents": 490}}, {"result": {"cents": 500}}),
    )
    assert (second["part"], second["inputs"]["fast"]) == ("row 4", True)


def test_the_order_of_rows_counts_only_under_some_hit_policies(diff):
    rows = ["  | n | cents |", "  | > 1 | 1 |", "  | > 2 | 2 |"]
    for hit, count in (("sum", 0), ("first", 1)):
        head = f"table T(n: Int) -> (cents: Int) hit={hit} {{"
        old, new = ("\n".join([head, rows[0], *order, "}\n"]) for order in (rows[1:], rows[:0:-1]))
        assert len(diff(old, new)) == count


def test_a_table_rewritten_as_a_formula_with_a_helper_is_equivalent(diff):
    formula = """formula Slow(kg: Int) -> Int = if kg < 3 then 490 else if kg < 11 then 790 else 1490
formula Fee(kg: Int(min=1, max=30), fast: Bool) -> (cents: Int) {
  cents = if fast then 2490 else Slow(kg)
}
"""
    assert diff(TABLE, formula) == []
    assert [each["inputs"]["kg"] for each in diff(TABLE, mutant(formula, "< 11", "< 12"))] == [11]


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("(n: Int(max=30))", "(n: Int(max=31))", ["wider"]),
        ("(n: Int(min=1, max=30))", "(n: Int(min=2, max=31))", ["narrower", "wider"]),
        ("(n: Int(min=1, max=2))", "(n: Enum(1, 2))", []),
        ("(n?: Int)", "(n: Int)", ["narrower"]),
        ("(n: Int)", "(n: Int | Null)", ["wider"]),
        ("(n?: Int)", "(n: Int | Null)", ["narrower", "wider"]),
        ("(s: String(pattern='^[a-c]+$'))", "(s: String(pattern='^[a-d]+$'))", ["wider"]),
        ("(r: { a: Int })", "(r: { a: Int, b?: Int })", ["narrower"]),
        ("(r: { a: Int })", "(r: { a: Int }(closed=true))", ["narrower"]),
        ("(r: List(Int))", "(r: List(Int, max=3))", ["narrower"]),
        ("(n: Int)", "(n: Int, m: Int)", ["added"]),
        ("(n: Int, m: Int)", "(m: Int, n: Int)", ["changed"]),
        ("(n: String)", "(n: String(secret=true))", ["changed"]),
        ("(n: Int) {\n require big: n > 3\n}", "(n: Int(min=4))", []),
        ("(n: Int) {\n require big: n > 3\n}", "(n: Int) {\n require big: n > 4\n}", ["narrower"]),
        ("() -> Int {\n ensure big: result > 3\n}", "() -> Int", ["wider"]),
        ("() -> Int(max=9)", "() -> Int(max=8)", ["narrower"]),
        ('() {\n http GET "/a"\n}', '() {\n http GET "/b"\n}', ["changed"]),
    ],
)
def test_a_contract_is_narrower_or_wider(diff, old, new, wanted):
    assert [each["change"] for each in diff(f"action A{old}\n", f"action A{new}\n")] == wanted


DOOR = """flow Door(most: Int(min=1, max=3)) {
  var tries: Int(min=0, max=4) = 0
  start Shut
  terminal Open, Locked
  Shut -> Open: opens on push(right: Bool) when right
  Shut -> Locked: locks on push(right: Bool) when tries >= most
  Shut -> Shut: again on push(right: Bool) { set tries = tries + 1 }
}
"""


def test_flows_are_proved_alike_guard_by_guard_or_told_apart_by_a_walk(diff):
    assert diff(DOOR, mutant(DOOR, "tries >= most", "not (most > tries)")) == []
    change, *_ = diff(DOOR, mutant(DOOR, "tries >= most", "tries > most"))
    assert (change["old"]["state"], change["new"]["state"]) == ("Locked", "Shut")
    assert len(change["events"]) == change["inputs"]["most"] + 1


def test_what_is_not_proved_is_not_called_equivalent(diff):
    cubes = "validation V(a: Int(min=1), b: Int(min=1), c: Int(min=1)) = a * a * a + b * b * b {}\n"
    assert [each["change"] for each in diff(cubes.format("!= c * c * c"), cubes.format("> 0"))] == ["undecided"]


def test_layout_does_not_count_but_a_changed_scenario_or_case_does(diff):
    assert diff(LENDING, "# A remark.\n" + LENDING.replace("\n\n", "\n\n\n")) == []
    scenario = "Entity: A\nRun f(1)\nExpect result == {}\n"
    assert [each["subject"] for each in diff(scenario.format(1), scenario.format(2))] == ["scenario A.f"]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_a_report_masks_secrets_and_keeps_text_as_text(diff, form):
    block = 'validation V(pin: String(secret=true), s: String) = pin == "open-sesame" and s == "a|`b" and {}\n'
    printed = diff(block.format("true"), block.format("false"), form)
    assert "open-sesame" not in printed and ('s = "a\\|`b" ``' if form == "markdown" else "a|`b") in printed


@pytest.mark.parametrize("copy", ["pin", "upper(pin)", '"x" + pin', "again"])
def test_a_secret_is_masked_in_the_results_and_inputs_that_it_reaches(diff, copy):
    block = """formula F(pin: String(secret=true), again: String) -> (said: String, fee: Int) {{
      said = {}
      fee = if again == "open-sesame" and pin == again then {} else 0
    }}\n"""
    printed = diff(block.format(copy, 1), block.format(copy, 2), "text")
    assert "sesame" not in printed.lower() and '"said": "***"' in printed


def test_a_result_that_a_secret_does_not_reach_is_shown(diff):
    block = "formula F(pin: String(secret=true), kg: Int(min=1, max=1)) -> Int = kg + {}\n"
    (change,) = diff(block.format(10), block.format(20))
    assert (change["old"], change["new"]) == ({"result": 11}, {"result": 21})


def test_a_project_is_compared_with_a_revision(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    suite = HEADER + 'use "lib/fees.pcore"\nunit Fee\n'
    listing = '[[suites]]\npath = "*.pcore"\n'
    write_files(tmp_path, {"a.pcore": suite, "b.pcore": suite, "lib/fees.pcore": TABLE, "purecore.toml": listing})
    for words in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=a", "-c", "user.email=a@b.invalid", "commit", "-qma"],
    ):
        subprocess.run(["git", *words], check=True)
    assert invoke("diff", "--base", "HEAD").exit_code == 0
    (tmp_path / "lib/fees.pcore").write_text(mutant(TABLE, "790", "800"))
    (tmp_path / "b.pcore").unlink()
    changes = json.loads(invoke("diff", "--base", "HEAD", "--format", "json").stdout)["changes"]
    assert [(it["file"], it["line"], it["change"]) for it in changes] == [
        ("lib/fees.pcore", 4, "differs"),
        ("b.pcore", None, "removed"),
    ]
    assert invoke("diff", "--base", "--absent").exit_code == 2


COUNTER = """flow Counter(most: Int(min=1, max=3)) {
  var n: Int = 0
  up: on up when n < most { set n = n + 1 }
  always fits: n <= most
}
"""
STORE = 'entity payment { amount: Int }\nstore payment in sql("payments", url = env("A"))\n'


@pytest.mark.parametrize(
    ("text", "old", "new", "wanted"),
    [
        (COUNTER, "n <= most", "n <= 3", ("Counter", "always `fits`", "changed")),
        (COUNTER, "  always fits: n <= most\n", "", ("Counter", "always `fits`", "removed")),
        ('auth bearer env("A") as bob\n', '"A"', '"B"', ("auth as bob", "", "changed")),
        (STORE, '"payments"', '"refunds"', ("store payment", "", "changed")),
        ("action A() -> String(secret=true)\n", "(secret=true)", "", ("A", "its result", "changed")),
        (
            "action A(r: { x: String(secret=true), y: String })\n",
            "(secret=true), y: String",
            ", y: String(secret=true)",
            ("A", "input `r`", "changed"),
        ),
    ],
)
def test_what_has_no_say_in_a_result_still_counts(diff, text, old, new, wanted):
    assert [(it["subject"], it["part"], it["change"]) for it in diff(text, mutant(text, old, new))] == [wanted]


def test_blocks_are_compared_only_on_the_inputs_that_they_require(diff):
    block = "formula F(a: Int, b: Int) -> Int {\n require ordered: a > b\n result = a + b\n}\n"
    assert diff(block, mutant(block, "= a + b", "= max(a, b) + b")) == []


def test_an_edited_dataset_is_a_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    suite = (
        HEADER + TABLE + 'dataset rows from "rows.csv"\ntest fees on Fee over rows {\n  expect result.cents != 0\n}\n'
    )
    for folder in "ab":
        write_files(tmp_path, {f"{folder}/s.pcore": suite, f"{folder}/rows.csv": "kg,fast\n1,true\n"})
    for words in ("init -q", "add .", "-c user.name=a -c user.email=a@b.invalid commit -qma"):
        subprocess.run(["git", *words.split()], check=True)
    ways = ["a/s.pcore", "b/s.pcore"], ["--base", "HEAD"]
    assert [invoke("diff", *each).exit_code for each in ways] == [0, 0]
    (tmp_path / "b/rows.csv").write_text("kg,fast\n2,true\n")
    for ran in (invoke("diff", *each) for each in ways):
        assert ran.exit_code == 1 and "rows.csv has changed" in ran.stdout


@pytest.mark.parametrize(
    ("template", "name"), [('{% include "foot" ~ ".txt" %}', "foot.txt"), ('<img src="art/{{ 1 }}.png">', "art/1.png")]
)
def test_an_edited_file_whose_name_a_template_computes_is_a_change(tmp_path, template, name):
    suite = HEADER + 'template letter from "letter.j2" {\n  expect len(text) > 0\n}\n'
    files = {"s.pcore": suite, "letter.j2": template, name: "old", "notes.py": "old"}
    old, new = (write_files(tmp_path / folder, files) for folder in "ab")
    (new / "notes.py").write_text("edited")
    assert invoke("diff", old / "s.pcore", new / "s.pcore").exit_code == 0

    (new / name).write_text("edited")

    assert f"{name} has changed" in invoke("diff", old / "s.pcore", new / "s.pcore").stdout


@pytest.mark.parametrize("name", ["rows.csv", "mail/foot.txt", "letter.txt", "css/page.css", "css/a b.png"])
def test_edited_examples_includes_links_and_snapshots_are_changes(tmp_path, name):
    suite = HEADER + 'template letter from "mail/letter.j2" {\n  snapshot "letter.txt"\n}\n'
    suite += 'Entity: Order\nRun create(kg)\nExpect isTruth\nExamples from "rows.csv"\n'
    files = {"s.pcore": suite, "rows.csv": "kg\n1\n", "letter.txt": "Bye"}
    files |= {"mail/letter.j2": '<link href="../css/page.css">{% include "foot.txt" %}', "mail/foot.txt": "Bye"}
    files |= {"css/page.css": "p{background: url('a%20b.png')}", "css/a b.png": "old"}
    old, new = (write_files(tmp_path / folder, files) for folder in "ab")
    assert invoke("diff", old / "s.pcore", new / "s.pcore").exit_code == 0

    (new / name).write_text("edited")

    assert f"{name} has changed" in invoke("diff", old / "s.pcore", new / "s.pcore").stdout
