"""Adds, replaces and removes `case` and `skip` items. All the text around the one item stays byte for byte."""

from __future__ import annotations

import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from purecore.grammar.formatting.quoting import NOWHERE, Unprintable, word
from purecore.grammar.nodes import checks as nodes
from purecore.grammar.nodes.document import Document
from purecore.model.source.diagnostics import Diagnostic, Severity
from purecore.outputs import Changed, write_atomically
from purecore.workspace.catalog import Catalog, CompiledSource
from purecore.workspace.editing.block_edits import rewritten
from purecore.workspace.editing.case_blocks import with_blocks

_REST_OF_LINE = re.compile(r"[ \t]*(\r\n|\r|\n|\Z)")
_BLANK_LINE_BEFORE = re.compile(r"(?:\n|\r(?!\n))([ \t]*(?:\r\n|\r|\n))\Z")
# Two suites may edit one library at once.
_WRITING = threading.Lock()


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
    catalog: Catalog,
    suite: CompiledSource,
    block: nodes.Case,
    replacing: str | None = None,
    was: nodes.Case | None = None,
) -> CompiledSource:
    """Write the block where the case or skip with its id, or with the id `replacing`, is. Else, at the suite's end.

    `was` is the block that the old case would be written as. Lines that are the same in both keep their spelling.
    """
    found = _item(suite, block.artifact.text, replacing or block.id.text)
    try:
        change = _Change(found[0], rewritten(*found, block, was)) if found else _appended(suite, block)
    except Unprintable as reason:
        raise Refused(f"This case cannot be written. {reason}") from None
    return _commit(catalog, suite, change)


def skip_case(catalog: Catalog, suite: CompiledSource, artifact: str, id: str, reason: str) -> CompiledSource:
    return _commit(catalog, suite, _appended(suite, nodes.Skip(word(id), word(artifact), word(reason), NOWHERE)))


def remove_item(catalog: Catalog, suite: CompiledSource, artifact: str, id: str) -> CompiledSource:
    """Take out a written case or a skip. A generated case of that id then stands again."""
    if (found := _item(suite, artifact, id)) is None:
        raise Refused(f"No case or skip `{id}` is written for `{artifact}`.")
    document, span = found[0], found[1].span
    before, after = document.source.text[: span.start], document.source.text[span.end :]
    if rest := _REST_OF_LINE.match(after):
        before, after = before.rstrip(" \t"), after[rest.end() :]
        # One blank line goes with the item if that would otherwise leave two together, or one at the end.
        if _REST_OF_LINE.match(after) and (blank := _BLANK_LINE_BEFORE.search(before[-200:])):
            before = before[: -len(blank[1])]
    else:
        after = after.lstrip(" \t")
    return _commit(catalog, suite, _Change(document, before + after))


def _item(suite: CompiledSource, artifact: str, id: str) -> tuple[Document, nodes.Case | nodes.Skip] | None:
    for document in suite.documents:
        for item in document.items:
            if isinstance(item, nodes.Case | nodes.Skip) and (item.artifact.text, item.id.text) == (artifact, id):
                return document, item
    return None


def _appended(suite: CompiledSource, item: nodes.Case | nodes.Skip) -> _Change:
    document = suite.documents[0]
    return _Change(document, with_blocks(document.source, [item]))


def _commit(catalog: Catalog, suite: CompiledSource, change: _Change) -> CompiledSource:
    path = Path(change.document.source.path)
    edited = CompiledSource(catalog, suite.path, {path: change.text})
    if edited.is_broken:
        cause = "has errors that must be mended first" if suite.is_broken else "would not compile with this edit"
        raise Refused(edited.problem or f"`{suite.name}` {cause}.", _errors(edited))
    is_shared = path != suite.path or suite.compiled.checked.is_library
    users = [each for each in catalog.users_of(path) if each != suite.path] if is_shared else []
    others = [CompiledSource(catalog, each, {path: change.text}) for each in users]
    for other in others:
        if other.is_broken and not CompiledSource(catalog, other.path).is_broken:
            raise Refused(
                f"`{other.name}` uses `{path.name}` too, and would not compile with this edit.", _errors(other)
            )
    try:
        with _WRITING:
            write_atomically(path, change.text.encode(), replacing=change.document.source.text.encode())
    except Changed:
        raise Outdated(suite) from None
    except OSError as error:
        raise Refused(f"`{path.name}` cannot be written. {error.strerror}.") from error
    for each in (edited, *others):
        each.note_written(path)
        catalog.adopt(each)
    return edited


def _errors(suite: CompiledSource) -> list[Diagnostic]:
    return [found for found in suite.compiled.diagnostics if found.severity is Severity.ERROR]
