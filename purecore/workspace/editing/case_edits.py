"""Adds, replaces and removes `case` and `skip` items. All the text around the one item stays byte for byte."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from purecore.grammar.formatting.printer import print_items
from purecore.grammar.formatting.quoting import NOWHERE, Unprintable, word
from purecore.grammar.nodes import checks as nodes
from purecore.grammar.nodes.document import Document
from purecore.model.source.diagnostics import Diagnostic, Severity
from purecore.model.source.spans import Span
from purecore.outputs import Changed, write_atomically
from purecore.workspace.catalog import Catalog, CompiledSource
from purecore.workspace.editing.case_blocks import with_blocks

_REST_OF_LINE = re.compile(r"[ \t]*(\r\n|\r|\n|\Z)")
_BLANK_LINE_BEFORE = re.compile(r"(?:\n|\r(?!\n))([ \t]*(?:\r\n|\r|\n))\Z")


class Refused(Exception):
    """The edit was not made, and no file was touched."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = diagnostics


class Outdated(Refused):
    def __init__(self, suite: CompiledSource) -> None:
        super().__init__(f"`{suite.name}` was changed by another edit after it was read for this one.")


class _Change(NamedTuple):
    document: Document
    text: str


def put_case(
    catalog: Catalog, suite: CompiledSource, block: nodes.Case, replacing: str | None = None
) -> CompiledSource:
    """Write the block where the case or skip with its id, or with the id `replacing`, is. Else, at the suite's end."""
    found = _item(suite, block.artifact.text, replacing or block.id.text)
    try:
        change = _replaced(*found, block) if found else _appended(suite, block)
    except Unprintable as reason:
        raise Refused(f"This case cannot be written. {reason}") from None
    return _commit(catalog, suite, change)


def skip_case(catalog: Catalog, suite: CompiledSource, artifact: str, id: str, reason: str) -> CompiledSource:
    return _commit(catalog, suite, _appended(suite, nodes.Skip(word(id), word(artifact), word(reason), NOWHERE)))


def remove_item(catalog: Catalog, suite: CompiledSource, artifact: str, id: str) -> CompiledSource:
    """Take out a written case or a skip. A generated case of that id then stands again."""
    if (found := _item(suite, artifact, id)) is None:
        raise Refused(f"No case or skip `{id}` is written for `{artifact}`.")
    document, span = found
    before, after = document.source.text[: span.start], document.source.text[span.end :]
    if rest := _REST_OF_LINE.match(after):
        before, after = before.rstrip(" \t"), after[rest.end() :]
        # One blank line goes with the item if that would otherwise leave two together, or one at the end.
        if _REST_OF_LINE.match(after) and (blank := _BLANK_LINE_BEFORE.search(before[-200:])):
            before = before[: -len(blank[1])]
    else:
        after = after.lstrip(" \t")
    return _commit(catalog, suite, _Change(document, before + after))


def _item(suite: CompiledSource, artifact: str, id: str) -> tuple[Document, Span] | None:
    for document in suite.documents:
        for item in document.items:
            if isinstance(item, nodes.Case | nodes.Skip) and (item.artifact.text, item.id.text) == (artifact, id):
                return document, item.span
    return None


def _appended(suite: CompiledSource, item: nodes.Case | nodes.Skip) -> _Change:
    document = suite.documents[0]
    return _Change(document, with_blocks(document.source, [item]))


def _replaced(document: Document, span: Span, block: nodes.Case) -> _Change:
    """The comments inside the old block go at the top of the new one."""
    source = document.source
    lines = print_items([block]).rstrip("\n").split("\n")
    comments = [f"  {each.text}" for each in document.comments if span.start <= each.span.start < span.end]
    if comments and len(lines) == 1:
        lines = [lines[0].removesuffix("}").rstrip(), "}"]
    printed = source.line_ending.join([lines[0], *comments, *lines[1:]])
    return _Change(document, source.text[: span.start] + printed + source.text[span.end :])


def _commit(catalog: Catalog, suite: CompiledSource, change: _Change) -> CompiledSource:
    path = Path(change.document.source.path)
    with catalog.lock:
        edited = CompiledSource(suite.root, suite.path, {path: change.text})
        if edited.is_broken:
            errors = [found for found in edited.compiled.diagnostics if found.severity is Severity.ERROR]
            cause = "has errors that must be mended first" if suite.is_broken else "would not compile with this edit"
            raise Refused(edited.problem or f"`{suite.name}` {cause}.", errors)
        try:
            write_atomically(path, change.text.encode(), replacing=change.document.source.text.encode())
        except Changed:
            raise Outdated(suite) from None
        except OSError as error:
            raise Refused(f"`{path.name}` cannot be written. {error.strerror}.") from error
        edited.note_written(path)
        catalog.adopt(edited)
    return edited
