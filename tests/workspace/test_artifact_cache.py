"""After an edit, only what depends on it is worked out again, and the result is that of a cold build."""

import random
import re

import pytest

from purecore.reporting.text import render_text
from purecore.workspace import Workspace, artifact_cache, searches
from tests.support import EXAMPLES, HEADER, write_files

LIBRARY = """type Weight = Int(min=0, max=40)
formula Share(kg: Weight) -> Decimal = 10 / (kg - 5)
"""
SUITE = f"""use "library.pcore"
{HEADER}
type Parcel = {{ kg: Weight, inner?: Parcel }}
entity receipt {{ cents: Int(max=30) }}

table Fee(kg: Weight) -> (cents: Int) hit=first {{
  | kg    | cents |
  | <= 10 | 20    |
  | <= 8  | 25    |
  | -     | 35    |
}}
formula Total(kg: Weight) -> Decimal = Fee(kg).cents + Share(kg)
validation Adult(age: Int(min=0, max=120)) = age >= 18
action Post(parcel: Parcel)
flow Pay(n: Int(min=0, max=33)) {{
  start Open
  terminal Paid
  Open -> Paid on pay {{ save receipt(cents = n) }}
}}

unit Fee
unit Total
unit Adult
unit Post
unit Pay
"""


@pytest.fixture
def worked(tmp_path, monkeypatch):
    """The artifacts whose findings, and those whose cases, were really searched for."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write_files(tmp_path, {"library.pcore": LIBRARY, "suite.pcore": SUITE})
    names, find, generate = (set(), set()), searches.find_in_artifact, searches.generate
    monkeypatch.setattr(searches, "find_in_artifact", lambda *given: names[0].add(given[0].name) or find(*given))
    monkeypatch.setattr(searches, "generate", lambda *given: names[1].add(given[1].name) or generate(*given))
    return names


def build(folder, *, cached=True, seed=None):
    compiled = Workspace(cached=cached).compile(folder / "suite.pcore", seed=seed)
    return compiled.bundle(), render_text(compiled.diagnostics, colour=False)


def edit(folder, old, new):
    (path,) = (each for each in folder.glob("*.pcore") if old in each.read_text())
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "checked", "generated"),
    [
        ("unit Fee", "unit Fee", "", ""),
        ("type Parcel", "# A note moves all that follows.\n\ntype Parcel", "", ""),
        ("  | <= 8  | 25    |", "  # So does one inside.\n  | <= 8 | 25 |", "", ""),
        ("age >= 18", "age >= 21", "Adult", "Adult"),
        ("+ Share(kg)", "- Share(kg)", "Total", "Total"),
        ("| 35 ", "| 36 ", "Fee Total", "Fee Total"),
        ("kg - 5", "kg - 6", "Share Total", "Total"),
        ("max=40", "max=41", "Share Fee Total", "Fee Total Post"),
        ("inner?", "outer?", "", "Post"),
        ("max=30", "max=33", "Pay", "Pay"),
        ("unit Adult", "unit Adult invalid=true", "", "Adult"),
        ("unit Adult", "unit Adult\ncase old on Adult {\ngiven age = 99\nexpect result\n}", "", ""),
    ],
)
def test_an_edit_costs_only_what_depends_on_it(tmp_path, worked, old, new, checked, generated):
    bundle, said = build(tmp_path)
    assert bundle and {"W4103", "W4105", "W4207"} <= set(re.findall(r"W\d+", said))
    edit(tmp_path, old, new)
    for names in worked:
        names.clear()

    warm = build(tmp_path)

    assert worked == (set(checked.split()), set(generated.split()))
    assert warm[0] and warm == build(tmp_path, cached=False)


def test_another_seed_gets_its_own_cases(tmp_path, worked):
    assert build(tmp_path, seed=1) != build(tmp_path, seed=2) == build(tmp_path, seed=2, cached=False)


def test_another_compiler_starts_afresh(tmp_path, worked, monkeypatch):
    build(tmp_path)
    worked[1].clear()
    monkeypatch.setattr(artifact_cache, "compiler_digest", lambda: "another")

    build(tmp_path)

    assert len(worked[1]) == 5


def test_damaged_entries_are_worked_out_again(tmp_path, worked):
    cold = build(tmp_path)
    entries = list((tmp_path / "cache/purecore/artifacts").iterdir())
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-3])

    assert entries and build(tmp_path) == cold


def test_edits_do_not_add_entries(tmp_path, worked):
    build(tmp_path)
    before = set((tmp_path / "cache/purecore/artifacts").iterdir())
    edit(tmp_path, "max=40", "max=41")

    build(tmp_path)

    assert set((tmp_path / "cache/purecore/artifacts").iterdir()) == before


def test_diagnosing_generates_cases_only_to_judge_a_skip(tmp_path, worked):
    edit(tmp_path, "unit Adult", 'unit Adult\nskip no.such.case on Adult "Gone"')
    workspace = Workspace()
    checked = workspace.check(tmp_path / "suite.pcore")

    found = workspace.diagnose(checked)

    assert worked[1] == {"Adult"}
    assert "W4304" in [each.code for each in found]
    assert found == workspace.finish(checked).diagnostics


def test_random_edits_of_an_example_build_as_they_would_cold(tmp_path, worked):
    text, chance = (EXAMPLES / "lending.pcore").read_text(encoding="utf-8"), random.Random(0)
    for _ in range(4):
        (tmp_path / "suite.pcore").write_text(text, encoding="utf-8")
        assert build(tmp_path) == build(tmp_path, cached=False)
        number = chance.choice(list(re.finditer(r"(?<=[<>=] )\d+", text)))
        text = f"{text[: number.start()]}{int(number[0]) + 9}{text[number.end() :]}"
