"""What the workspace knows about one file. A result's spans hold only until the next edit of a file in it."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from purecore.grammar.nodes.document import Document
from purecore.model.plan.plan import Plan
from purecore.model.plan.suite import Suite
from purecore.model.source.diagnostics import Diagnostic, has_errors
from purecore.semantics.suite.draft import is_library

if TYPE_CHECKING:
    from purecore.model.plan.program import Program
    from purecore.semantics.incremental.declared import Declared
    from purecore.semantics.suite.config import Config


class Checked(NamedTuple):
    """A file after the fast front end: parsing and the passes.

    `document` is None if the file is not text. `suite` is None for a library and after any error. `depends_on` has
    the real path of every file that was read or looked for: a change to any other cannot change this result.
    """

    path: Path
    diagnostics: tuple[Diagnostic, ...]
    depends_on: frozenset[Path]
    document: Document | None = None
    config: Config | None = None
    libraries: tuple[Document, ...] = ()
    declared: Declared | None = None
    suite: Suite | None = None

    @property
    def has_errors(self) -> bool:
        return has_errors(self.diagnostics)

    @property
    def is_library(self) -> bool:
        return self.document is not None and is_library(self.document)

    @property
    def program(self) -> Program | None:
        return self.declared.program if self.declared else None


class Compiled(NamedTuple):
    """A file after every stage, with the diagnostics of all. `plan` is None for a library and after any error."""

    checked: Checked
    diagnostics: tuple[Diagnostic, ...]
    plan: Plan | None = None

    @property
    def has_errors(self) -> bool:
        return has_errors(self.diagnostics)

    def bundle(self, *, pretty: bool = False) -> bytes | None:
        from purecore.backends.bundle import bundle_bytes

        return None if self.plan is None else bundle_bytes(self.plan, pretty=pretty)


def in_reading_order(diagnostics: Iterable[Diagnostic], path: Path) -> tuple[Diagnostic, ...]:
    """Each diagnostic once: the file's own from top to bottom, then those of the other files."""
    name = str(path)
    unique = {
        (found.span.source.path != name, found.span.source.path, found.span.start, found.code, found.message): found
        for found in diagnostics
    }
    return tuple(unique[key] for key in sorted(unique))
