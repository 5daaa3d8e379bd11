"""Every suite under one path, compiled, and compiled again when a file that it depends on changes."""

from __future__ import annotations

import errno
import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from purecore.analysis.proofs import Proof, prove
from purecore.grammar.nodes.document import Document
from purecore.lowering.coverage import tested_by
from purecore.lowering.written import lower_case
from purecore.model.plan.claims import Policy, TemplateTest
from purecore.model.plan.plan import Test
from purecore.model.plan.program import Program
from purecore.model.source.diagnostics import Diagnostic, Severity
from purecore.model.source.spans import Span
from purecore.project import BadProject, Projects
from purecore.project.files import FILE_NAME, PYPROJECT
from purecore.workspace.files import SUITE_SUFFIXES, find_suites, real_path, stamps_of
from purecore.workspace.results import Checked, Compiled, in_reading_order
from purecore.workspace.subjects import Subject, encloses
from purecore.workspace.workspace import Workspace

# A source that takes longer than this is left to itself, and the next one is begun beside it.
_HEAD_START_SECONDS = 0.3
_MOST_AT_ONCE = 8


def _name_within(root: Path, path: str) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def _with_case_warnings(compiled: Compiled) -> Compiled:
    """A library has no plan, so nothing has yet held its cases against the logic."""
    if not compiled.checked.is_library or compiled.has_errors or (program := compiled.checked.program) is None:
        return compiled
    found: list[Diagnostic] = []
    for written in program.cases:
        lower_case(written, program.artifacts, 0, found)
    warnings = (each for each in found if each.severity is Severity.WARNING)
    return compiled._replace(diagnostics=in_reading_order([*compiled.diagnostics, *warnings], compiled.checked.path))


class CompiledSource:
    """One source as it was when it was compiled. It has a parse of its own, so later edits never move its spans.

    `name` is its path from the root, with forward slashes. `problem` says why it could not be read. Its datasets
    and templates are found from `data_root`.
    """

    def __init__(self, catalog: Catalog, path: Path, overlays: Mapping[Path, str] | None = None) -> None:
        root, projects = catalog.root, catalog.projects()
        self.root, self.path, self.data_root, self.problem = root, path, path.parent, ""
        self.has_crashed = False
        self.name = path.relative_to(root).as_posix()
        workspace = Workspace(within=root, cached=not overlays)
        for place, text in (overlays or {}).items():
            workspace.set_overlay(place, text)
        self._proofs: dict[Policy, Proof] = {}
        self._stamps = stamps_of([path])
        try:
            config, seed, data_root = (projects.setting(path, name) for name in ("config", "seed", "root"))
            self.data_root = data_root or path.parent
            # The files are stamped before the reading that counts, so that no change can slip in between.
            self._stamps |= stamps_of([*projects.files, *workspace.check(path, config=config).depends_on])
            self.compiled = _with_case_warnings(workspace.compile(path, config=config, seed=seed))
        except BadProject as error:
            self._stamps |= stamps_of(folder / name for folder in path.parents for name in (FILE_NAME, PYPROJECT))
            self.problem = str(error)
        except OSError as error:
            self.problem = f"`{Path(error.filename or path).name}` cannot be read. {error.strerror}."
        except Exception as error:  # It is compiled in the background, where nobody else would hear of this.
            logging.getLogger(__name__).exception("Compiling %s failed.", path)
            self.has_crashed = True
            self.problem = f"`{path.name}` made the compiler fail, with a {type(error).__name__}."
        if self.problem:
            self.compiled = Compiled(Checked(path, (), frozenset()), ())

    def is_current(self) -> bool:
        return self._stamps == stamps_of(self._stamps)

    def note_written(self, path: Path) -> None:
        """The overlay for this file is now on the disk."""
        self._stamps |= stamps_of(each for each in self._stamps if real_path(each) == real_path(path))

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

    def diagnostics_of(self, artifact: str, case: str | None = None) -> list[Diagnostic]:
        """Those anywhere within one written case, or else within the artifact's declaration or any of its cases."""
        subject = self.every_subject[artifact]
        names: list[Span | None] = [each.span for id, each in subject.written.items() if case in (None, id)]
        names += [subject.artifact.span] if case is None else []
        return [found for item, found in self._by_item if any(name and encloses(item, name) for name in names)]

    @cached_property
    def _by_item(self) -> list[tuple[Span, Diagnostic]]:
        items = [item.span for document in self.documents for item in document.items]
        pairs = ((item, found) for found in self.compiled.diagnostics for item in items)
        return [(item, found) for item, found in pairs if encloses(item, found.span)]

    def declares(self, span: Span | None) -> bool:
        return span is not None and span.source.path == str(self.path)

    def file_of(self, span: Span) -> str:
        return _name_within(self.root, span.source.path)

    @cached_property
    def every_subject(self) -> Mapping[str, Subject]:
        """Those of its libraries too."""
        tests: dict[str, list[Test]] = {}
        for test in self.tests:
            for name in dict.fromkeys(tested_by(test)):
                tests.setdefault(name, []).append(test)
        return {name: Subject(self, each, tests.get(name, [])) for name, each in self.program.artifacts.items()}

    @cached_property
    def subjects(self) -> Mapping[str, Subject]:
        """The artifacts that this file declares, tests or has a policy on."""
        with_policy = {each.artifact for each in self.program.policies if self.declares(each.span)}
        return {
            name: each
            for name, each in self.every_subject.items()
            if each.tests or name in with_policy or self.declares(each.artifact.span)
        }


class Catalog:
    """Any thread may use it. `root` is the given folder, or the given file's; nothing outside it is read or written.

    Sources are compiled in the background. A caller that will not `wait` is held up only by those that changed within
    the last `patience` seconds, and is otherwise given what was last compiled. `generation` rises with every change.

    `projects` reads the project files as they now are. With `only_listed`, the path is a project's folder, and the
    sources are those that it lists and the libraries that they use.
    """

    def __init__(
        self,
        path: Path,
        patience: float = 1.0,
        projects: Callable[[], Projects] = Projects,
        *,
        only_listed: bool = False,
    ) -> None:
        self.projects, self._only_listed = projects, only_listed
        self._listed: list[Path] = []
        self.path = real_path(path)
        if not self.path.exists():
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", str(path))
        self.root = self.path if self.path.is_dir() else self.path.parent
        self.patience, self.generation = patience, 0
        self._changed = threading.Condition()
        self._sources: dict[Path, CompiledSource] = {}
        # When each was found to need compiling, and those of them that have not been begun.
        self._pending: dict[Path, float] = {}
        self._queue: list[Path] = []
        self._is_dispatching = False
        self._places = threading.Semaphore(_MOST_AT_ONCE)

    def paths(self) -> list[Path]:
        if self._only_listed:
            return self._project_paths()
        return find_suites(self.root) if self.path == self.root else [self.path]

    def look(self) -> list[Path]:
        """Begin to compile whatever has changed. Returns the paths."""
        paths = self.paths()
        with self._changed:
            for gone in self._sources.keys() - set(paths):
                del self._sources[gone]
                self.generation += 1
            self._ask_for(paths)
        return paths

    def compiling(self) -> list[str]:
        with self._changed:
            return sorted(self.name_of(str(path)) for path in self._pending)

    def suites(self, *, wait: bool = True) -> tuple[CompiledSource, ...]:
        suites = self._compiled(paths := self.look(), wait=wait)
        # A project's libraries are known only once its suites are compiled.
        return self.suites(wait=wait) if self._only_listed and self.paths() != paths else suites

    def path_of(self, name: str) -> Path | None:
        """The name is only compared with those of the files that are there. It is never opened."""
        return next((path for path in self.paths() if path.relative_to(self.root).as_posix() == name), None)

    def current(self, path: Path, *, wait: bool = True) -> CompiledSource | None:
        """The path is one of `paths`."""
        with self._changed:
            self._ask_for([path])
            self._queue.sort(key=lambda each: each != path)
        return next(iter(self._compiled([path], wait=wait)), None)

    def users_of(self, library: Path) -> list[Path]:
        """The sources under the root that need this file, whether or not they are served."""

        def needs(path: Path) -> bool:
            if (known := self._sources.get(path)) is not None and known.is_current():
                return real_path(library) in known.compiled.checked.depends_on
            with suppress(OSError):
                return real_path(library) in Workspace(within=self.root).check(path).depends_on
            return False

        return list(filter(needs, find_suites(self.root, strict=False)))

    def file_of(self, span: Span) -> str:
        return self.name_of(span.source.path)

    def name_of(self, path: str) -> str:
        return _name_within(self.root, path)

    def adopt(self, source: CompiledSource) -> None:
        with self._changed:
            self._sources[source.path] = source
            self.generation += 1

    def _project_paths(self) -> list[Path]:
        """While the project file has an error, the last list stands, and each suite in it shows the error."""
        with suppress(BadProject):
            project = self.projects().around(self.root)
            named = map(real_path, project.paths(strict=False) if project else ())
            self._listed = [path for each in named for path in (find_suites(each) if each.is_dir() else [each])]
        known = filter(None, map(self._sources.get, self._listed))
        used = (real_path(each.source.path) for suite in known for each in suite.compiled.checked.libraries)
        found = {*self._listed, *used}
        return sorted(
            path for path in found if path.is_relative_to(self.root) and path.suffix.lower() in SUITE_SUFFIXES
        )

    def _compiled(self, paths: Sequence[Path], *, wait: bool) -> tuple[CompiledSource, ...]:
        with self._changed:
            while asked := [self._pending[path] for path in paths if path in self._pending]:
                if not wait and (left := max(asked) + self.patience - time.monotonic()) <= 0:
                    break
                self._changed.wait(None if wait else left)
            return tuple(self._sources[path] for path in paths if path in self._sources)

    def _ask_for(self, paths: Iterable[Path]) -> None:
        stale = stamps_of(
            path
            for path in paths
            if path not in self._pending and not (path in self._sources and self._sources[path].is_current())
        )
        if stale:
            self._pending |= dict.fromkeys(stale, time.monotonic())
            self._queue += sorted(stale, key=lambda path: stale[path][2:3])
            self.generation += 1
            if not self._is_dispatching:
                self._is_dispatching = True
                threading.Thread(target=self._dispatch, daemon=True).start()

    def _dispatch(self) -> None:
        while True:
            with self._changed:
                if not self._queue:
                    self._is_dispatching = False
                    return
                path = self._queue.pop(0)
            self._places.acquire()
            (thread := threading.Thread(target=self._compile, args=(path,), daemon=True)).start()
            thread.join(_HEAD_START_SECONDS)

    def _compile(self, path: Path) -> None:
        source = CompiledSource(self, path)
        if source.has_crashed:
            # Python may fail one of two threads that import the same package at once.
            source = CompiledSource(self, path)
        try:
            # Counted now, so that the first page need not wait for it.
            for subject in source.subjects.values():
                _ = subject.gap_count, subject.cases
        finally:
            self._places.release()
            with self._changed:
                self.adopt(source)
                del self._pending[path]
                self._ask_for([path])
                self._changed.notify_all()
