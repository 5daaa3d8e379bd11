"""The server keeps what it can from one edit to the next, and yet knows just what a fresh check would."""

import random
from pathlib import Path

import attrs
import pytest

from purecore.lsp.hover import hover
from purecore.lsp.names import references
from purecore.lsp.session import Session
from purecore.model.source.spans import Span
from purecore.model.types.composite import Definition
from purecore.workspace import Workspace
from tests.support import EXAMPLES
from tests.support.edits import edited, split_in_two

DEPOT = Path(__file__).with_name("depot.pcore")
SUITES = [DEPOT, *(EXAMPLES / f"{name}.pcore" for name in ("lending", "signup", "service/accounts", "node/tickets"))]


def spelt_out(value, program):
    """All of a value as plain data, with the spans and the spellings of numbers that equality passes over."""
    if isinstance(value, Span):
        return value.source.path, hash(value.source.text), value.start, value.end
    if isinstance(value, Definition):
        return value.name, value is program.types.get(value.name)
    if attrs.has(type(value)):
        return type(value).__name__, spelt_out(attrs.asdict(value, recurse=False), program)
    if isinstance(value, dict):
        return [(key, spelt_out(each, program)) for key, each in value.items()]
    if isinstance(value, list | tuple):
        return [spelt_out(each, program) for each in value]
    return value if isinstance(value, frozenset) else repr(value)


def knowledge(checked, seed):
    program, names = checked.program, list(references(checked))
    names.sort(key=lambda each: (each.span.source.path, each.span.start, each.sort, each.definition.start))
    pointed_at = random.Random(seed).sample(names, min(len(names), 5))
    known = {
        "diagnostics": checked.diagnostics,
        "names": names,
        "hovers": [hover(checked, each.span.source, each.span.start, {}) for each in pointed_at],
        "types": program and {name: definition.type for name, definition in program.types.items()},
        "program": program,
        "suite": checked.suite and attrs.evolve(checked.suite, program=None),
    }
    return {part: spelt_out(value, program) for part, value in known.items()}


class Typist:
    """Edits a suite and its library, and holds each result against that of a fresh workspace."""

    def __init__(self, folder, files):
        self.folder, self.session, self.version = folder, Session("utf-16"), 0
        self.show(files)

    def show(self, files):
        self.version += 1
        fresh = Workspace()
        for name, text in files.items():
            self.session.open((self.folder / name).as_uri(), text, self.version)
            fresh.set_overlay(self.folder / name, text)
        self.session.refresh()
        self.checked = self.session.roots[self.folder / "suite.pcore"]
        expected = knowledge(fresh.check(self.checked.path), self.version)
        differing = [part for part, kept in knowledge(self.checked, self.version).items() if kept != expected[part]]
        assert not differing, files


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("suite", SUITES, ids=lambda path: path.stem)
def test_after_any_edits_all_is_as_after_a_fresh_check(tmp_path, suite, seed):
    chance, text = random.Random(seed), suite.read_text(encoding="utf-8")
    history = [split_in_two(text) if seed % 2 else {"suite.pcore": text}]
    typist = Typist(tmp_path, history[0])
    assert not typist.checked.has_errors

    for _ in range(150 if suite is DEPOT else 40):
        # Going back keeps the suite near to sound, where most is reused.
        if chance.random() < 0.12 * (len(history) - 1):
            del history[chance.randrange(1, len(history)) :]
        else:
            history.append(edited(history[-1], chance))
        typist.show(history[-1])


RETYPINGS = {
    "bounds": ["Int(min=0, max=50)", "Int(min=0, max=25)", "Int(min=0, max=10)", "Int(min=35)"],
    "shapes": ["Int(min=0, max=50)", "Int(", "Int(m", "Int", "String", "Few", "Int(mim=0)"],
    "marks": ["String(min=2, max=8)", "String(secret=true)"],
    "dates": ["Date(min=2024-01-01, max=2030-12-31)", "Date(max=2024-06-30)", "DateTime"],
    "fixture": ["fixture crate", "fixture crates", "fixture crater", "fixture crater ?", "fixture crater ? ?"],
    "name": ["type Count", "type Counts", "type County", "entity Count ?", "entity  Count ?"],
    "cycle": ["type Grade", "type A = B\ntype B = A\ntype Grade", "type B = A\ntype A = B\ntype Grade"],
    "use": ['use "library.pcore"', 'use "library.pcore"\nuse "absent.pcore"', 'use "absent.pcore"', ""],
}


@pytest.mark.parametrize("steps", RETYPINGS.values(), ids=RETYPINGS)
def test_retyping_what_others_depend_on_leaves_all_as_after_a_fresh_check(tmp_path, steps):
    files = split_in_two(DEPOT.read_text(encoding="utf-8"))
    assert any(steps[0] in text for text in files.values())
    typist = Typist(tmp_path, files)

    for step in [*steps[1:], *reversed(steps[:-1])]:
        typist.show({name: text.replace(steps[0], step) for name, text in files.items()})


@pytest.mark.parametrize(
    ("before", "after"),
    [("max=900", "max=90"), ("> 7 ", "> 8 "), ("type Grade", "# A remark.\ntype Grade"), ("unit Shelf", "unit Shelve")],
)
def test_an_edit_spares_a_declaration_that_it_cannot_affect(tmp_path, before, after):
    text = DEPOT.read_text(encoding="utf-8")
    typist = Typist(tmp_path, {"suite.pcore": text})
    earlier = typist.checked.program.artifacts["Label"], typist.checked.program.entities["stock"]

    typist.show({"suite.pcore": text.replace(before, after)})

    assert typist.checked.program.artifacts["Label"] is earlier[0]
    assert typist.checked.program.entities["stock"] is earlier[1]
