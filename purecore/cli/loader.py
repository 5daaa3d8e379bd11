"""From the paths on a command line to compiled suites, saying what goes wrong on the way."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from purecore.cli.options import current_projects
from purecore.cli.progress import Progress, reporting
from purecore.cli.status import Status, Unable, describe_os_error, print_error, wants_colour
from purecore.model.plan.suite import Suite
from purecore.model.source.diagnostics import Diagnostic, has_errors
from purecore.outputs import Outputs
from purecore.workspace import Checked, Compiled, Workspace
from purecore.workspace.files import CONFIG_SUFFIXES, find_suites, read_limited, real_path

STDIN = Path("<stdin>")


class Selected(NamedTuple):
    """A source, and its name within the folder that was given, less the suffix: what to call its output."""

    path: Path
    stem: Path


def fingerprint(found: Diagnostic) -> Hashable:
    """Equal for a library's diagnostic, whichever suite brought it up."""
    return (real_path(found.span.source.path), found.span.start, found.code, found.message)


def print_diagnostics(diagnostics: Iterable[Diagnostic], *, err: bool = True) -> None:
    if shown := list(diagnostics):
        from purecore.reporting.text import render_text

        colour = wants_colour(err=err)
        click.echo(render_text(shown, colour=colour), nl=False, err=err, color=colour)


class Loader:
    """One failure does not stop the other files. `status` is the worst so far, for the command to exit with."""

    def __init__(self, *, config: Path | None = None, seed: int | None = None, workspace: Workspace | None = None):
        self.workspace = workspace or Workspace(cached=True)
        self.progress = Progress()
        self.config = config
        self.seed = seed
        self.projects = current_projects()
        # Each suite that has compiled, which knows its lines.
        self.suites: dict[Path, Suite] = {}
        self.status = Status.OK
        self.failures: list[str] = []
        # The errors of each source that did not compile.
        self.uncompiled: dict[Path, list[Diagnostic]] = {}
        self.stdin: bytes | None = None
        self._seen: set[Hashable] = set()

    def config_for(self, path: Path) -> Path | None:
        return self.config or self.projects.setting(path, "config")

    def seed_for(self, path: Path) -> int | None:
        seed: int | None = self.projects.setting(path, "seed") if self.seed is None else self.seed
        return seed

    def note(self, status: Status) -> None:
        self.status = max(self.status, status)

    def fail(self, message: str) -> None:
        """Say that a part of the job could not be done."""
        print_error(message)
        self.failures.append(message)
        self.note(Status.UNABLE)

    def select(self, paths: Iterable[Path]) -> list[Selected]:
        """Each source once: files as given, the suites in folders, a config's suite, and standard input for `-`."""
        chosen: dict[str, Selected] = {}
        for path in paths:
            try:
                for selected in self._expand(path):
                    chosen.setdefault(os.path.normpath(selected.path.absolute()), selected)
            except OSError as error:
                self.fail(describe_os_error(error))
        return list(chosen.values())

    def check(self, path: Path) -> Checked | None:
        """The front end's result, or None if a file could not be read. Its diagnostics are the caller's to print."""
        try:
            return self.workspace.check(path, config=self.config_for(path), seed=self.seed_for(path))
        except OSError as error:
            self.fail(describe_os_error(error))
            return None

    def diagnose(self, checked: Checked, *, strict: bool = False) -> tuple[Diagnostic, ...]:
        """All that compiling would report, without waiting for cases."""
        with self.progress.shown(), reporting(self.progress.note, checked.path) as announce:
            return self.workspace.diagnose(checked, strict=strict, announce=announce)

    def compile(self, path: Path) -> Compiled | None:
        """Print a source's diagnostics, and return its result unless one is an error. A library's has no plan."""
        checked = self.check(path)
        if checked is None:
            return None
        with self.progress.shown(), reporting(self.progress.note, path) as announce:
            compiled = self.workspace.finish(checked, announce=announce)
        print_diagnostics(self.unseen(compiled.diagnostics))
        if compiled.has_errors:
            self.uncompiled[path] = [each for each in compiled.diagnostics if has_errors([each])]
            self.note(Status.FOUND)
            return None
        if checked.suite is not None:
            self.suites[path] = checked.suite
        return compiled

    def compile_each(self, paths: Iterable[Path]) -> Iterator[Compiled]:
        """The sources among the paths that have no error."""
        for selected in self.select(paths):
            if compiled := self.compile(selected.path):
                yield compiled

    def compile_one(self, path: Path) -> Compiled:
        """For a command that works on one source. If there is none to be had, the command ends."""
        selected = self.select([path])
        if len(selected) > 1:
            raise Unable(f"`{path}` holds {len(selected)} sources, and this command takes one.")
        if selected and (compiled := self.compile(selected[0].path)):
            return compiled
        raise click.exceptions.Exit(self.status)

    def outputs(self, *, force: bool) -> Outputs:
        """With every source and config that has been read so far as an input."""
        outputs = Outputs(force=force)
        outputs.protect(path for path, content in self.workspace.consulted.items() if content is not None)
        outputs.protect(self.projects.files)
        return outputs

    def unseen(self, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
        """Those that no earlier source has brought up."""
        return [found for found in diagnostics if self.is_new(fingerprint(found))]

    def is_new(self, key: Hashable) -> bool:
        new = key not in self._seen
        self._seen.add(key)
        return new

    def _expand(self, path: Path) -> list[Selected]:
        if str(path) == "-":
            if self.stdin is None:
                self.stdin = read_limited(sys.stdin.buffer)
                self.workspace.set_overlay(STDIN, self.stdin)
            return [Selected(STDIN, Path("stdin"))]
        if path.is_dir():
            files = find_suites(path)
            if not files:
                self.fail(f"`{path}` holds no `.pcore` or `.pct` file.")
            return [Selected(file, file.relative_to(path).with_suffix("")) for file in files]
        if not path.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        files = self.workspace.suites_beside(path) if path.suffix in CONFIG_SUFFIXES else [path]
        if not files:
            self.fail(
                f"`{path}` is a YAML file with no suite beside it. Name the suite, and give this with `--config`."
            )
        return [Selected(file, Path(file.stem)) for file in files]
