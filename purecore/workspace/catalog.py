"""Every suite under one path, compiled, and compiled again when a file that it depends on changes."""

from __future__ import annotations

import errno
import os
import threading
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from purecore.analysis.proofs import Proof, prove
from purecore.grammar.nodes.document import Document
from purecore.lowering.coverage import tested_by
from purecore.model.plan.claims import Policy, TemplateTest
from purecore.model.plan.plan import Test
from purecore.model.plan.program import Program
from purecore.model.source.spans import Span
from purecore.workspace.files import find_suites, real_path
from purecore.workspace.results import Checked, Compiled
from purecore.workspace.subjects import Subject
from purecore.workspace.workspace import Workspace

_Stamps = dict[Path, tuple[int, ...]]


def _stamps(paths: Iterable[Path]) -> _Stamps:
    def stamp(path: Path) -> tuple[int, ...]:
        try:
            found = path.stat()
        except OSError:
            return ()
        return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino

    return {path: stamp(path) for path in paths}


def _name_within(root: Path, path: str) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


class CompiledSource:
    """One source as it was when it was compiled. It has a parse of its own, so later edits never move its spans.

    `name` is its path from the root, with forward slashes. `problem` says why it could not be read.
    """

    def __init__(self, root: Path, path: Path, overlays: Mapping[Path, str] | None = None) -> None:
        self.root, self.path, self.problem = root, path, ""
        self.name = path.relative_to(root).as_posix()
        workspace = Workspace(within=root, cached=not overlays)
        for place, text in (overlays or {}).items():
            workspace.set_overlay(place, text)
        self._proofs: dict[Policy, Proof] = {}
        self._stamps = _stamps([path])
        try:
            # The files are stamped before the reading that counts, so that no change can slip in between.
            self._stamps |= _stamps(workspace.check(path).depends_on)
            self.compiled = workspace.compile(path)
        except OSError as error:
            self.problem = f"`{Path(error.filename or path).name}` cannot be read. {error.strerror}."
            self.compiled = Compiled(Checked(path, (), frozenset()), ())

    def is_current(self) -> bool:
        return self._stamps == _stamps(self._stamps)

    def note_written(self, path: Path) -> None:
        """The overlay for this file is now on the disk."""
        self._stamps |= _stamps(each for each in self._stamps if real_path(each) == real_path(path))

    @property
    def program(self) -> Program:
        return self.compiled.checked.program or Program()

    @property
    def tests(self) -> tuple[Test, ...]:
        return self.compiled.plan.tests if self.compiled.plan else ()

    @property
    def seed(self) -> int:
        return self.compiled.plan.seed if self.compiled.plan else 0

    @property
    def is_broken(self) -> bool:
        return bool(self.problem) or self.compiled.has_errors

    @property
    def documents(self) -> list[Document]:
        checked = self.compiled.checked
        return [checked.document, *checked.libraries] if checked.document else []

    @cached_property
    def version(self) -> str:
        """Changes with the text of the file, of its config, or of any file that it uses."""
        config = self.compiled.checked.config
        texts = [*(document.source.text for document in self.documents), config.source.text if config else ""]
        return sha256("\0".join(texts).encode()).hexdigest()[:32]

    @property
    def changed(self) -> str:
        """When the last of those files was saved, in ISO 8601 as the history spells it."""
        seconds = max((stamp[0] for stamp in self._stamps.values() if stamp), default=0) / 1e9
        return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def proof(self, policy: Policy) -> Proof:
        if policy not in self._proofs:
            self._proofs[policy] = prove(policy, self.program, self.seed)
        return self._proofs[policy]

    @property
    def policies(self) -> dict[str, Policy]:
        """Those on its subjects. A file with errors has none."""
        every = () if self.compiled.checked.has_errors else self.program.policies
        return {each.name: each for each in every if each.artifact in self.subjects}

    @property
    def templates(self) -> dict[str, TemplateTest]:
        return {test.name: test.template_test for test in self.tests if test.template_test}

    def declares(self, span: Span | None) -> bool:
        return span is not None and span.source.path == str(self.path)

    def file_of(self, span: Span) -> str:
        return _name_within(self.root, span.source.path)

    @cached_property
    def subjects(self) -> Mapping[str, Subject]:
        """The artifacts that this file declares, tests or has a policy on."""
        tests: dict[str, list[Test]] = {each.artifact: [] for each in self.program.policies if self.declares(each.span)}
        for test in self.tests:
            for name in dict.fromkeys(tested_by(test)):
                tests.setdefault(name, []).append(test)
        return {
            name: Subject(self, artifact, tests.get(name, []))
            for name, artifact in self.program.artifacts.items()
            if name in tests or self.declares(artifact.span)
        }


def subjects_of(suites: Iterable[CompiledSource]) -> list[Subject]:
    """A library's artifact is listed under each suite that tests it, or under the library if none does."""
    found = [subject for suite in suites for subject in suite.subjects.values()]
    borrowed = {subject.home for subject in found if not subject.suite.declares(subject.artifact.span)}
    return [subject for subject in found if subject.tests or not borrowed or subject.home not in borrowed]


class Catalog:
    """Any thread may use it. `root` is the given folder, or the given file's; nothing outside it is read or written."""

    def __init__(self, path: Path) -> None:
        self.path = real_path(path)
        if not self.path.exists():
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", str(path))
        self.root = self.path if self.path.is_dir() else self.path.parent
        # Held while compiling, solving or editing.
        self.lock = threading.RLock()
        self._sources: dict[Path, CompiledSource] = {}

    def paths(self) -> list[Path]:
        return find_suites(self.root) if self.path == self.root else [self.path]

    def suites(self) -> list[CompiledSource]:
        with self.lock:
            self._sources = {path: self.current(path) for path in self.paths()}
            return list(self._sources.values())

    def suite(self, name: str) -> CompiledSource | None:
        """The name is only compared with those of the files that are there. It is never opened."""
        with self.lock:
            path = next((path for path in self.paths() if path.relative_to(self.root).as_posix() == name), None)
            return self.current(path) if path else None

    def file_of(self, span: Span) -> str:
        return _name_within(self.root, span.source.path)

    def adopt(self, source: CompiledSource) -> None:
        self._sources[source.path] = source

    def current(self, path: Path) -> CompiledSource:
        """The path is one of `paths`."""
        with self.lock:
            if (known := self._sources.get(path)) is None or not known.is_current():
                known = self._sources[path] = CompiledSource(self.root, path)
            return known
