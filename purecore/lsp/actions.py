"""Diagnostics as the protocol has them, and the changes that an editor can offer for them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from lsprotocol import types

from purecore.grammar.formatting.quoting import line_name_text
from purecore.grammar.nodes.lines import RunLine
from purecore.lsp.places import Places
from purecore.model.source.diagnostics import Diagnostic, Edit, Severity
from purecore.model.source.spans import Source
from purecore.semantics.incremental.symbols import Sort
from purecore.semantics.suite.edits import insert_below
from purecore.workspace import Checked
from purecore.workspace.editing.fixes import compatible_edits

FIX_ALL = "source.fixAll.purecore"
KINDS = [types.CodeActionKind.QuickFix, FIX_ALL]
_SEVERITIES = {Severity.ERROR: types.DiagnosticSeverity.Error, Severity.WARNING: types.DiagnosticSeverity.Warning}


def editor_diagnostic(found: Diagnostic, places: Places, *, with_notes: bool) -> types.Diagnostic:
    # The help goes beside the message and not in it, so that the message is the one that `check` prints.
    notes = [*found.labels, *([(found.span, found.help)] if found.help else [])] if with_notes else []
    return types.Diagnostic(
        range=places.range(found.span),
        message=found.message,
        severity=_SEVERITIES[found.severity],
        code=found.code.value,
        source="purecore",
        related_information=[types.DiagnosticRelatedInformation(places.location(at), text) for at, text in notes]
        or None,
    )


def workspace_edit(edits: Iterable[Edit], places: Places) -> types.WorkspaceEdit:
    changes: dict[str, list[types.TextEdit]] = {}
    for span, replacement in edits:
        changes.setdefault(places.uri(span.source.path), []).append(types.TextEdit(places.range(span), replacement))
    if not places.takes_versions:
        return types.WorkspaceEdit(changes=changes)
    documents = (types.OptionalVersionedTextDocumentIdentifier(uri, places.versions.get(uri)) for uri in changes)
    return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(it, changes[it.uri]) for it in documents])


def quick_fixes(diagnostics: Sequence[Diagnostic], wanted: types.Range, places: Places) -> Iterator[types.CodeAction]:
    """For the diagnostics on the lines asked about, since a cursor is seldom just on the word."""
    for found in diagnostics:
        where = places.range(found.span)
        if found.fix and where.start.line <= wanted.end.line and wanted.start.line <= where.end.line:
            yield types.CodeAction(
                found.fix.title,
                kind=types.CodeActionKind.QuickFix,
                diagnostics=[editor_diagnostic(found, places, with_notes=False)],
                is_preferred=True,
                edit=workspace_edit(found.fix.edits, places),
            )


def fix_all(diagnostics: Sequence[Diagnostic], places: Places) -> Iterator[types.CodeAction]:
    fixes = [found.fix for found in diagnostics if found.fix and found.fix.safe]
    sources = dict.fromkeys(edit.span.source for fix in fixes for edit in fix.edits)
    if edits := [edit for source in sources for edit in compatible_edits(source, fixes)[0]]:
        yield types.CodeAction("Apply the safe fixes", kind=FIX_ALL, edit=workspace_edit(edits, places))


def add_tests(checked: Checked, source: Source, start: int, end: int, places: Places) -> Iterator[types.CodeAction]:
    """For an artifact under the cursor that nothing tests."""
    document, declared = checked.document, checked.declared
    if document is None or declared is None or checked.is_library or source.path != document.source.path:
        return
    runs = (line.action.text for each in document.scenarios for line in each.lines if isinstance(line, RunLine))
    tested = {*declared.tested, *runs, *(test.name.text for test in document.tests)}
    for name, node in declared.scope.nodes[Sort.ARTIFACT].items():
        if (
            name not in tested
            and node.span.source.path == source.path
            and node.span.start <= end
            and start <= node.span.end
        ):
            line = f"unit {line_name_text(name)}"
            edit = (
                insert_below(document.tests[-1].span, [line]) if document.tests else insert_below(node.span, ["", line])
            )
            title = f"Add a unit test for `{name}`"
            yield types.CodeAction(title, kind=types.CodeActionKind.QuickFix, edit=workspace_edit([edit], places))
