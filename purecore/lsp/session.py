"""The open buffers, and the latest results for the suites that they belong to."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from lsprotocol import types

from purecore.lsp.places import Places, path_of
from purecore.lsp.scans import Scans
from purecore.lsp.summaries import Summary
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Source
from purecore.project import BadProject, Projects
from purecore.project.files import FILE_NAME, PYPROJECT
from purecore.workspace import Checked, Workspace
from purecore.workspace.files import CONFIG_SUFFIXES, SUITE_SUFFIXES, find_suites, real_path

_Stamp = tuple[int, int, int] | None


def _stamp(path: Path) -> _Stamp:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
    return None


@lru_cache(1024)
def _project_files(suite: Path) -> list[Path]:
    """The real path of each place where its project file may be, or may appear."""
    return [real_path(folder / name) for folder in suite.parents for name in (FILE_NAME, PYPROJECT)]


def is_config_path(path: Path) -> bool:
    return path.suffix in CONFIG_SUFFIXES


class Session:
    """A root is a source that is open, or whose config is. It is checked again when a file that it read changes."""

    def __init__(self, encoding: str) -> None:
        # The slow stages run in another process, from the text.
        self.workspace = Workspace(in_place=True)
        self.places = Places(encoding)
        self.buffers: dict[Path, Source] = {}
        self.roots: dict[Path, Checked] = {}
        # Each root's diagnostics from every stage, once the slow ones have run on its present text.
        self.finished: dict[Path, tuple[Diagnostic, ...]] = {}
        self.summaries: dict[Path, dict[str, Summary]] = {}
        self.scans: dict[Path, Scans] = {}
        # The real paths of the files that have changed since the last refresh.
        self.touched: set[Path] = set()
        self._stamps: dict[Path, _Stamp] = {}
        # The `config` and the `seed` that a project gives each root, and why any project could not be read.
        self.settings: dict[Path, dict[str, Any]] = {}
        self.project_faults: set[str] = set()
        self._projects = Projects()

    def open(self, uri: str, text: str, version: int) -> None:
        """Like the other changes, it shows in the results after the next refresh."""
        path = path_of(uri)
        self.buffers[path], self.places.versions[uri] = Source(str(path), text), version
        self.places.open_uris[real_path(path)] = uri
        self.workspace.set_overlay(path, text)
        self.touched.add(real_path(path))

    def is_open(self, uri: str) -> bool:
        return path_of(uri) in self.buffers

    def edit(self, uri: str, changes: Sequence[types.TextDocumentContentChangeEvent], version: int) -> None:
        source = self.buffers[path_of(uri)]
        for change in changes:
            text = change.text
            if isinstance(change, types.TextDocumentContentChangePartial):
                start, end = sorted(self.places.offset(source, each) for each in (change.range.start, change.range.end))
                text = source.text[:start] + text + source.text[end:]
            source = Source(source.path, text)
        self.open(uri, source.text, version)

    def close(self, uri: str) -> None:
        path = path_of(uri)
        self.buffers.pop(path, None)
        self.places.versions.pop(uri, None)
        self.places.open_uris.pop(real_path(path), None)
        self.workspace.drop_overlay(path)
        self.touched.add(real_path(path))

    def look_at_disk(self) -> None:
        """Note the closed files that have changed. Not every editor says so, and none does outside its folders."""
        self.touched.update(path for path, stamp in self._stamps.items() if _stamp(path) != stamp)

    def refresh(self) -> list[Path]:
        """Check again the roots that a change may have touched, and return them."""
        project_files = {path for root in self.roots for path in _project_files(root)}
        if self.touched & project_files or not self.roots.keys() >= self.buffers.keys():
            self._projects, self.project_faults = Projects(), set()
        wanted = dict.fromkeys(root for path in self.buffers for root in self._roots_of(path))
        for root in self.roots.keys() - wanted:
            self._drop(root)
            self.summaries.pop(root, None)
            self.scans.pop(root, None)
            self.workspace.forget(root)
        touched, self.touched = self.touched, set()
        # Taken first, so that a file saved while it is being read counts as changed.
        stamps = self._stamps | {path: _stamp(path) for path in touched}
        earlier, self.settings = self.settings, {root: self._settings_of(root) for root in wanted}
        stale = [
            root
            for root in wanted
            if root not in self.roots or touched & self.roots[root].depends_on or earlier[root] != self.settings[root]
        ]
        for root in stale:
            self._drop(root)
            # A suite that cannot be read has nothing to say about its config.
            with suppress(OSError):
                checked = self.roots[root] = self.workspace.check(root, **self.settings[root])
                if (
                    checked.document
                    and root in self.buffers
                    and checked.document.source.text == self.buffers[root].text
                ):
                    # Its lines are then indexed once for each edit, not twice.
                    self.buffers[root] = checked.document.source
        needed = {path for checked in self.roots.values() for path in checked.depends_on}
        needed |= {path for root in self.roots for path in _project_files(root)}
        self._stamps = {
            path: stamps[path] if path in stamps else _stamp(path) for path in needed - self.places.open_uris.keys()
        }
        return [root for root in stale if root in self.roots]

    def _drop(self, root: Path) -> None:
        self.roots.pop(root, None)
        self.finished.pop(root, None)

    def _roots_of(self, path: Path) -> list[Path]:
        if not is_config_path(path):
            return [path]
        candidates = [*self.workspace.suites_beside(path), *self._suites_given(path)]
        real = real_path(path)
        return [
            each for each in dict.fromkeys(candidates) if real_path(self._settings_of(each)["config"] or path) == real
        ]

    def _suites_given(self, config: Path) -> list[Path]:
        """The suites of the entries that name this config."""
        try:
            if project := self._projects.around(config.parent):
                given = (it for it in project.entries if real_path(it.settings.get("config", "")) == real_path(config))
                paths = [path for entry in given for path in project.paths_of(entry) if path.suffix != ".json"]
                return [file for path in paths for file in (find_suites(path) if path.is_dir() else [path])]
        except (BadProject, OSError) as fault:
            self.project_faults.add(str(fault))
        return []

    def _settings_of(self, root: Path) -> dict[str, Any]:
        config = seed = None
        try:
            config, seed = (self._projects.setting(root, name) for name in ("config", "seed"))
        except BadProject as fault:
            self.project_faults.add(str(fault))
        if config is not None and not config.is_file():
            self.project_faults.add(f"The project's config `{config}` does not exist.")
            config = None
        return {"config": config and real_path(config), "seed": seed}

    def checked(self, uri: str) -> Checked | None:
        """The result for a buffer, or for the suite whose config it is."""
        return next((self.roots[root] for root in self._roots_of(path_of(uri)) if root in self.roots), None)

    def diagnostics(self) -> dict[str, list[Diagnostic]]:
        """By URI. One that several roots find in a file that they share is given once."""
        by_path: dict[str, list[Diagnostic]] = {}
        for root, checked in self.roots.items():
            for found in self.finished.get(root, checked.diagnostics):
                by_path.setdefault(found.span.source.path, []).append(found)
        by_uri: dict[str, dict[tuple[int, str, str], Diagnostic]] = {}
        for path, diagnostics in by_path.items():
            unique = by_uri.setdefault(self.places.uri(path), {})
            unique |= {(found.span.start, found.code, found.message): found for found in diagnostics}
        return {uri: [unique[key] for key in sorted(unique)] for uri, unique in by_uri.items()}

    def users_of(self, path: Path, folders: Sequence[Path]) -> Iterator[Checked]:
        """Every source that reads a file, open or not. The file's own folder is searched if no other holds it."""
        real = real_path(path)
        candidates = dict.fromkeys([path, *self.roots])
        for folder in folders:
            with suppress(OSError):
                candidates |= dict.fromkeys(find_suites(folder))
        if not any(real.is_relative_to(real_path(folder)) for folder in folders):
            beside = (each for suffix in SUITE_SUFFIXES for each in path.parent.glob(f"*{suffix}"))
            candidates |= dict.fromkeys(filter(os.path.isfile, beside))
        for candidate in candidates:
            with suppress(OSError):
                checked = self.roots.get(candidate) or self.workspace.check(candidate, **self._settings_of(candidate))
                if real in checked.depends_on:
                    yield checked
