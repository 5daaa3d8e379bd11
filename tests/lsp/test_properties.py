"""What must hold after any edit and for every name, tried on a session in this process for the sake of numbers."""

import gc

import pytest
from hypothesis import given, settings
from lsprotocol import types

from purecore.grammar.formatting.formatter import format_source
from purecore.lsp import navigation
from purecore.lsp.colours import semantic_tokens
from purecore.lsp.completion import complete
from purecore.lsp.formatting import formatted
from purecore.lsp.hover import hover
from purecore.lsp.names import reference_at, references
from purecore.lsp.outline import folds, symbols
from purecore.lsp.scans import Scans
from purecore.lsp.session import Session
from purecore.workspace import Workspace
from tests.grammar.texts import any_text, chances, mutate
from tests.support import EXAMPLES, HEADER, write_files
from tests.support.editor import Editor
from tests.support.scanning import scan

LENDING, SIGNUP, PEOPLE = (
    (EXAMPLES / f"{name}.pcore").read_text(encoding="utf-8") for name in ("lending", "signup", "people")
)
TYPES, LOGIC = LENDING.partition("kinds unit\n")[2].split("validation WithinLimit")
FILES = {
    "a.pcore": f'{HEADER}use "lib.pcore"\nvalidation WithinLimit{LOGIC}\n{PEOPLE}',
    "lib.pcore": TYPES,
    "a.yaml": "suite: Shop\nagent: Clerk\nintent: Sell\nstress_workers: 2\nchaos_faults: [a, b]\n",
}


def session_with(path, text):
    session = Session("utf-16")
    session.open(path.as_uri(), text, 1)
    session.refresh()
    return session


def described(diagnostics):
    def place(span):
        return span.source.path, span.start, span.end

    return {
        (
            *(found.code, found.message, found.help, place(found.span)),
            tuple(place(label.span) for label in found.labels),
            found.fix and tuple((place(edit.span), edit.replacement) for edit in found.fix.edits),
        )
        for found in diagnostics
    }


@settings(max_examples=6)
@given(chances)
def test_after_any_edits_to_any_file_the_diagnostics_are_those_of_a_fresh_check(tmp_path_factory, chance):
    folder, session = tmp_path_factory.mktemp("edits"), Session("utf-16")
    history = {name: [text] for name, text in FILES.items()}
    for name, text in FILES.items():
        session.open((folder / name).as_uri(), text, 0)
    for version in range(1, 12):
        name = chance.choice(["a.pcore", *FILES])
        texts = history[name]
        texts.append(chance.choice(texts) if chance.random() < 0.3 else mutate(texts[-1], chance))
        whole = types.TextDocumentContentChangeWholeDocument(texts[-1])
        session.edit((folder / name).as_uri(), [whole], version)
        session.refresh()

        write_files(folder, {name: texts[-1] for name, texts in history.items()})
        fresh = [found for name in ("a.pcore", "lib.pcore") for found in Workspace().check(folder / name).diagnostics]
        shown = [found for each in session.diagnostics().values() for found in each]
        assert described(shown) <= described(fresh)
        assert {each[:2] + each[3:4] for each in described(shown)} == {
            each[:2] + each[3:4] for each in described(fresh)
        }


@settings(max_examples=12)
@given(any_text, chances)
def test_every_answer_is_well_formed_in_any_text(tmp_path_factory, text, chance):
    path = tmp_path_factory.getbasetemp() / "any.pcore"
    session = session_with(path, text)
    checked, source, places = session.roots[path], session.buffers[path], session.places
    for offset in (chance.randint(0, len(text)) for _ in range(10)):
        cursor = places.position(source, offset)
        offset = places.offset(source, cursor)
        for item in complete(checked, source, offset, places):
            start, end = item.text_edit.range.start, item.text_edit.range.end
            assert start <= cursor <= end and start.line == end.line
        if found := hover(checked, source, offset, {}):
            assert found[1].start <= offset <= found[1].end
    if (document := checked.document) is None:
        return

    for symbol in symbols(checked, document, places):
        assert symbol.name.strip()
        for inner in (symbol.selection_range, *(child.range for child in symbol.children)):
            assert symbol.range.start <= inner.start <= inner.end <= symbol.range.end
    assert all(each.start_line < each.end_line < len(source.line_starts) for each in folds(document, Scans()))

    arithmetic, tokens = Editor(None, None, "utf-16"), {(each.start, each.end) for each in scan(document)}
    line = column = 0
    for down, along, length, _, _ in zip(
        *[iter(semantic_tokens(checked, document, Scans(), places).data)] * 5, strict=True
    ):
        line, column = line + down, along + (0 if down else column)
        assert tuple(arithmetic.offset(text, types.Position(line, at)) for at in (column, column + length)) in tokens

    if (tidy := formatted(document)) is not None:
        assert sorted(filter(str.isalnum, tidy)) == sorted(filter(str.isalnum, text))
        assert format_source(source).text in (tidy, None)


@pytest.mark.parametrize("text", [LENDING, SIGNUP, PEOPLE], ids=["lending", "signup", "people"])
def test_any_name_can_be_renamed_and_renamed_back(tmp_path, text):
    path, editor = tmp_path / "a.pcore", Editor(None, tmp_path, "utf-16")

    def rename(session, offset, name):
        editor.texts["a.pcore"] = session.buffers[path].text
        target = reference_at(session.roots[path], str(path), offset)
        return editor.edited("a.pcore", navigation.rename(session, target, name, []).changes[path.as_uri()])

    before = session_with(path, text)
    definitions = {each.definition.start: each.definition.text for each in references(before.roots[path])}
    assert len(definitions) > 3
    for offset, name in list(definitions.items())[:: 1 + len(definitions) // 30]:
        after = session_with(path, renamed := rename(before, offset, "zzz"))

        assert after.roots[path].diagnostics == (), name
        assert rename(after, renamed.index("zzz"), name) == text


def test_nothing_is_kept_of_earlier_versions(tmp_path):
    path = tmp_path / "a.pcore"
    session = session_with(path, LENDING)
    places = [index for index in range(len(LENDING)) if LENDING.startswith("min=", index)]

    def objects_after(edits):
        for number in range(edits):
            at = places[number % len(places)]
            session.open(path.as_uri(), LENDING[:at] + " " * (number + 1) + LENDING[at:], number)
            session.refresh()
        gc.collect()
        return len(gc.get_objects())

    settled = objects_after(2 * len(places))

    assert objects_after(10 * len(places)) - settled < 500
