"""Following `use` lines from one file to all that it needs."""

from __future__ import annotations

import os
from pathlib import Path, PurePosixPath, PureWindowsPath

from purecore.grammar.nodes.document import Document
from purecore.grammar.nodes.lines import Use
from purecore.model.source.diagnostics import Diagnostic, Label
from purecore.model.source.suggestions import nearest_word, unknown_word
from purecore.semantics.suite.edits import repeated
from purecore.workspace.codes import FileCode
from purecore.workspace.files import SUITE_SUFFIXES, real_path
from purecore.workspace.store import Store

LONGEST_CHAIN = 64


def used_path(user: Path, written: str) -> Path:
    """The file that a `use` line in `user` names, spelt as briefly as links allow."""
    joined = user.parent / written
    brief = Path(os.path.normpath(joined))
    return brief if brief == joined or real_path(brief) == real_path(joined) else joined


class Libraries:
    """`documents` holds each used file once, dependencies first. It is `incomplete` if one could not be read."""

    def __init__(self, store: Store, path: Path, document: Document) -> None:
        self.documents: list[Document] = []
        self.diagnostics: list[Diagnostic] = []
        self.sought = {real_path(path)}
        self.incomplete = False
        self._store = store
        self._loaded: set[Path] = set()
        self._follow(path, document, {real_path(path): None})

    def _follow(self, path: Path, document: Document, chain: dict[Path, Use | None]) -> None:
        """`chain` holds the files being read, each with the line that led to it."""
        self.incomplete |= any(item.keyword == "use" for item in document.damaged)
        earlier: dict[Path, Use] = {}
        for use in document.uses:
            if reason := _why_not_a_source(use.path.text):
                self._fail(Diagnostic(FileCode.UNREADABLE_USE, reason, use.path.span))
                continue
            target = used_path(path, use.path.text)
            real = real_path(target)
            self.sought.add(real)
            if (first := earlier.setdefault(real, use)) is not use:
                message = f"`{use.path.text}` is already used in this file."
                self.diagnostics.append(repeated(FileCode.REPEATED_USE, message, first.span, use.span, exact=True))
            elif real in chain:
                self.diagnostics.append(_circle(use, real, chain))
            elif len(chain) > LONGEST_CHAIN:
                message = f"This `use` makes a chain of more than {LONGEST_CHAIN} files."
                self._fail(Diagnostic(FileCode.UNREADABLE_USE, message, use.path.span))
            elif real not in self._loaded and (library := self._read(use, target)):
                self._loaded.add(real)
                self._follow(target, library, chain | {real: use})
                self.documents.append(library)
            elif real in self._loaded:
                self._store.note_alias(target)

    def _read(self, use: Use, target: Path) -> Document | None:
        if not self._store.is_file(target):
            self._fail(_missing(use, target))
            return None
        try:
            document = self._store.read(target).document
        except OSError as error:
            message = f"`{use.path.text}` cannot be read: {error.strerror}."
            document = Diagnostic(FileCode.UNREADABLE_USE, message, use.path.span)
        if isinstance(document, Diagnostic):
            self._fail(document)
            return None
        return document

    def _fail(self, found: Diagnostic) -> None:
        self.diagnostics.append(found)
        self.incomplete = True


def _why_not_a_source(written: str) -> str | None:
    """A suite must compile alike on every machine, and must not be able to quote just any file in its errors."""
    if PureWindowsPath(written).anchor:
        return "A `use` path must be relative to this file."
    if "\\" in written or "\0" in written:
        return "A `use` path parts its folders with `/`, and has no backslash or NUL."
    if not written.lower().endswith(SUITE_SUFFIXES):
        return f"`{written}` is not a PureCore file: its name must end in `.pcore` or `.pct`."
    return None


def _missing(use: Use, target: Path) -> Diagnostic:
    message = f"There is no file `{use.path.text}`."
    name = PurePosixPath(use.path.text).name
    try:
        neighbours = [file.name for file in target.parent.iterdir() if file.suffix in SUITE_SUFFIXES and file.is_file()]
    except OSError:
        neighbours = []
    # The suffix that all share would make any two names seem close.
    by_stem = {Path(each).stem: each for each in sorted(neighbours)}
    if nearest := by_stem.get(target.stem) or by_stem.get(nearest_word(target.stem, by_stem) or ""):
        return unknown_word(FileCode.UNREADABLE_USE, message, name, use.path.span, [nearest])
    hint = f"The path is relative to this file, so it means `{target}`."
    return Diagnostic(FileCode.UNREADABLE_USE, message, use.path.span, help=hint)


def _circle(use: Use, target: Path, chain: dict[Path, Use | None]) -> Diagnostic:
    steps = [step for step in list(chain.values())[list(chain).index(target) + 1 :] if step]
    return Diagnostic(
        FileCode.CIRCULAR_USE,
        f"Using `{use.path.text}` here makes a circle." if steps else "A file cannot use itself.",
        use.path.span,
        labels=tuple(Label(step.path.span, "part of the circle") for step in steps),
        help="Move what the files share into one that uses none of them." if steps else "",
    )
