"""Go to definition, find references and rename."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types

from purecore.grammar.formatting.quoting import Unprintable, line_name_text, name_text
from purecore.grammar.lexing.keywords import HEADERS, KINDS
from purecore.lsp.actions import workspace_edit
from purecore.lsp.names import TOP_LEVEL_SORTS, reference_at, references
from purecore.lsp.session import Session, is_config_path
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.source.diagnostics import Diagnostic, Edit, Fix, Severity
from purecore.model.source.spans import Span
from purecore.model.types.printing import BUILT_IN_TYPES
from purecore.semantics.incremental.symbols import Reference, Sort
from purecore.workspace import Checked, Workspace
from purecore.workspace.editing.fixes import apply_fixes
from purecore.workspace.files import real_path
from purecore.workspace.uses import used_path

_READ_BY_NAME = (Sort.PARAMETER, Sort.OUTPUT, Sort.VARIABLE)
_BUILT_IN = {
    Sort.TYPE: BUILT_IN_TYPES,
    Sort.ARTIFACT: tuple(FUNCTIONS),
    **dict.fromkeys(_READ_BY_NAME, ("result",)),
}


class CannotRename(Exception):
    pass


def definition(session: Session, checked: Checked, path: str, offset: int) -> types.Location | None:
    if found := reference_at(checked, path, offset):
        return session.places.location(found.definition)
    for use in checked.document.uses if checked.document and path == str(checked.path) else ():
        if use.span.start <= offset <= use.span.end:
            top = types.Position(0, 0)
            return types.Location(session.places.uri(used_path(checked.path, use.path.text)), types.Range(top, top))
    return None


def appearances(session: Session, target: Reference, folders: Sequence[Path]) -> list[Span]:
    """In every file that can see the definition, in order."""
    return _appearances(list(session.users_of(Path(target.definition.source.path), folders)), target)


def _appearances(users: Sequence[Checked], target: Reference) -> list[Span]:
    home, start = real_path(target.definition.source.path), target.definition.start
    found = {
        (real_path(each.span.source.path), each.span.start): each.span
        for checked in users
        for each in references(checked)
        if each.definition.start == start and real_path(each.definition.source.path) == home
    }
    return [found[key] for key in sorted(found)]


def rename(session: Session, target: Reference, written: str, folders: Sequence[Path]) -> types.WorkspaceEdit:
    name = written.strip().strip("`")
    users = list(session.users_of(Path(target.definition.source.path), folders))
    if name in _BUILT_IN.get(target.sort, ()):
        raise CannotRename(f"`{name}` is built in.")
    if any(_clashes(each, target, name) for checked in users for each in references(checked)):
        raise CannotRename(f"The name `{name}` is already in use.")
    try:
        edits = [Edit(span, _spelling(name, span)) for span in _appearances(users, target)]
    except Unprintable as error:
        raise CannotRename(str(error)) from None
    if broken := _first_new_error(session, users, edits):
        raise CannotRename(f"That would break `{Path(broken.span.source.path).name}`: {broken.message}")
    return workspace_edit(edits, session.places)


def _first_new_error(session: Session, users: Sequence[Checked], edits: Sequence[Edit]) -> Diagnostic | None:
    """Try the edits on a copy."""
    trial = Workspace()
    for path, buffer in session.buffers.items():
        trial.set_overlay(path, buffer.text)
    for source in {edit.span.source for edit in edits}:
        fixes = (Fix("", (edit,)) for edit in edits if edit.span.source is source)
        trial.set_overlay(Path(source.path), apply_fixes(source, fixes)[0])
    for checked in users:
        known = Counter(found.code for found in checked.diagnostics)
        for found in trial.check(checked.path).diagnostics:
            known[found.code] -= 1
            if known[found.code] < 0 and found.severity is Severity.ERROR:
                return found
    return None


def _clashes(other: Reference, target: Reference, name: str) -> bool:
    """Whether one name would hide or merge with another, which need not be an error."""
    sorts = {other.sort, target.sort}
    are_rivals = sorts <= set(_READ_BY_NAME) if Sort.VARIABLE in sorts else len(sorts) == 1
    if not are_rivals or target.sort in (Sort.IDENTITY, Sort.FIELD) or other.definition.text.strip("`") != name:
        return False
    # A declaration's own names share its anchor.
    in_scope = target.sort in TOP_LEVEL_SORTS or other.definition.anchor is target.definition.anchor
    return in_scope and other.definition.start != target.definition.start


def _spelling(name: str, span: Span) -> str:
    """A name is quoted as the place where it stands needs."""
    source = span.source
    if is_config_path(Path(source.path)):
        return name if re.fullmatch(r"\w[\w./-]*", name) else json.dumps(name, ensure_ascii=False)
    line, column = source.position(span.start)
    before = source.line_text(line)[: column - 1]
    if before.strip() in (*HEADERS, *KINDS):
        return line_name_text(name)
    if re.fullmatch(r"""\s*(?:.*\s)?(?:http \S+\s+["'][^"']*\{|rejects\s+)""", before):
        if re.search(r"""[\s"'{}\\]""", name):
            raise CannotRename(f"`{name}` cannot stand in a route or a path.")
        return name
    return name_text(name)
