"""`purecore diff`."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from urllib.parse import unquote

import click

from purecore.cli.loader import STDIN, Loader, print_diagnostics
from purecore.cli.options import SOURCE_PATH, format_option, profile_option
from purecore.cli.status import Status, Unable
from purecore.model.plan.suite import ScenarioRequest
from purecore.model.source.diagnostics import has_errors
from purecore.project.files import shown
from purecore.workspace.files import find_files, find_suites, real_path

if TYPE_CHECKING:
    from purecore.analysis.differences import Version
    from purecore.model.logic.artifacts import Artifact
    from purecore.model.plan.cases import Case
    from purecore.reporting.differences import Compared

# A relative address in HTML or CSS.
_LINK = re.compile(r"""(?:\b(?:href|src) *= *|\burl\( *|@import +(?=["']))["']?([^/"'()<>?#\n][^"'()<>?#\n]*)""")
_LINKED = (".css", ".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".woff", ".woff2", ".ttf", ".otf")
_INCLUDED = (".j2", ".jinja", ".jinja2", ".html", ".htm", ".txt", ".md", ".xml", *_LINKED)


@click.command("diff")
@click.argument("paths", metavar="OLD NEW | --base REVISION [PATH]...", nargs=-1, type=SOURCE_PATH)
@click.option("--base", metavar="REVISION", help="Compare with this git revision. With no PATH, the whole project.")
@format_option("text", "json", "markdown")
@profile_option
@click.pass_context
def command(context: click.Context, paths: tuple[Path, ...], base: str | None, output_format: str) -> None:
    """Say what has changed in meaning between two versions, with inputs that show it.

    Exits with 0 only if they are proved equivalent.
    """
    from purecore.reporting import differences

    loader = Loader()
    if base is not None:
        with TemporaryDirectory(prefix="purecore-") as copy:
            files = [_compared(loader, *pair, base) for pair in _pairs_since(base, paths, real_path(copy), loader)]
    elif len(paths) != 2 or any(path.is_dir() for path in paths):
        raise click.UsageError("Name two files, the old and the new, or give `--base REVISION`.")
    else:
        old, new = (next((each.path for each in loader.select([path])), None) for path in paths)
        files = [_compared(loader, old, new)] if old and new else []
    if loader.status is not Status.OK:
        context.exit(Status.UNABLE)
    render = {"json": differences.differences_json, "markdown": differences.differences_markdown}
    click.echo(render.get(output_format, differences.differences_text)(files))
    context.exit(Status.OK if differences.verdict_of(files) == "equivalent" else Status.FOUND)


def _pairs_since(base: str, paths: Sequence[Path], copy: Path, loader: Loader) -> Iterator[tuple[Path | None, Path]]:
    """Each source that either version has. One that is new has no old path, and one that is gone no file."""
    from purecore.cli.revisions import copy_revision

    project = None if paths else loader.projects.around(Path())
    current = project.paths() if project and project.entries else paths or [Path()]
    start = next(each for each in (real_path(current[0]), *real_path(current[0]).parents) if each.is_dir())
    root = copy_revision(base, start, copy)
    for path in (path for path in current if not real_path(path).is_relative_to(root)):
        raise Unable(f"`{path}` is outside the repository.")
    names = [real_path(path).relative_to(root) for path in current]
    now = {file.relative_to(root) for name in names for file in _sources(root / name)}
    earlier = [copy / name for name in names]
    if project and project.entries and real_path(project.folder).is_relative_to(root):
        old = loader.projects.around(copy / real_path(project.folder).relative_to(root))
        earlier += map(real_path, old.paths(strict=False)) if old and old.folder.is_relative_to(copy) else ()
    then = {file.relative_to(copy) for path in earlier if path.is_relative_to(copy) for file in _sources(path)}
    if not now | then:
        raise Unable("There is no source to compare, here or at that revision.")
    for name in sorted(now | then):
        yield (copy / name if name in then else None), shown(root / name)


def _sources(path: Path) -> list[Path]:
    return find_suites(path) if path.is_dir() else [path] if path.exists() and path.suffix != ".json" else []


def _compared(loader: Loader, old: Path | None, new: Path, base: str | None = None) -> Compared:
    from purecore.analysis.differences import Change, Sort, compare
    from purecore.reporting.differences import Compared

    if old is None or not (new.exists() or new == STDIN):
        return Compared(str(new), [Change("The file", Sort.ADDED if old is None else Sort.REMOVED)])
    before, after = _version(loader, old), _version(loader, new)
    if not (before and after):
        return Compared(str(new), [])
    names = sorted(_files_read(before, old.parent, new.parent) & _files_read(after, old.parent, new.parent))
    edited = (name for name in names if _is_edited(name, old.parent, new.parent, base))
    return Compared(str(new), [*compare(before, after), *(Change(f"The file {name}", Sort.CHANGED) for name in edited)])


def _files_read(version: Version, *folders: Path) -> set[str]:
    """Its datasets, templates and snapshots, as named from the suite's folder in either version."""
    program, requests = version.program, version.suite.requests if version.suite else ()
    datasets = [*(each.dataset for each in program.dataset_tests), *(each.dataset for each in program.template_tests)]
    datasets += (each.scenario.dataset for each in requests if isinstance(each, ScenarioRequest))
    names = {each.file for each in datasets if each}
    for test, folder in product(program.template_tests, folders):
        names |= _with_included(test.file, folder)
        for file in map(Path, test.snapshots):
            # Each record has a snapshot of its own.
            pattern = f"{glob.escape(file.stem)}{'.*' if test.dataset else ''}{glob.escape(file.suffix)}"
            names |= {(file.parent / each.name).as_posix() for each in (folder / file.parent).glob(pattern)}
            names |= set() if test.dataset else {file.as_posix()}
    return names


def _with_included(template: str, folder: Path) -> set[str]:
    """And with the style sheets, images and fonts that it links. A computed name may be that of any such file."""
    from jinja2 import Environment, TemplateError, meta

    found, parser = [template], Environment(autoescape=True)
    suffixes: set[str] = set()
    for name in found:
        named: list[str] = []
        with suppress(OSError, ValueError, RecursionError, TemplateError):
            text = (folder / name).read_text(encoding="utf-8-sig") if (folder / name).is_file() else ""
            named += map(unquote, _LINK.findall(text))
            suffixes.update(_LINKED if any("{" in each for each in named) else ())
            included = list(meta.find_referenced_templates(parser.parse(text)))
            named += filter(None, included)
            suffixes.update(_INCLUDED if None in included else ())
        homes = (Path(name).parent, Path(template).parent, Path())
        places = {os.path.normpath(home / each) for home, each in product(homes, named)}
        found += {each for each in places if os.path.isfile(folder / each)}.difference(found)  # noqa: PTH113
    possible = find_files(folder, tuple(suffixes), strict=False) if suffixes else ()
    return {*found, *(os.path.relpath(each, folder) for each in possible)}


def _is_edited(name: str, old_folder: Path, folder: Path, base: str | None) -> bool:
    from filecmp import cmp

    from purecore.cli.revisions import has_changed

    old, new = old_folder / name, folder / name
    if base is not None:
        return has_changed(base, folder, real_path(new))
    return not cmp(old, new, shallow=False) if old.is_file() and new.is_file() else old.is_file() != new.is_file()


def _version(loader: Loader, path: Path) -> Version | None:
    from purecore.analysis.differences import Version
    from purecore.model.plan.program import Program
    from purecore.model.plan.settings import Kind
    from purecore.workspace.searches import Searches

    if (checked := loader.check(path)) is None:
        return None
    if checked.has_errors:
        print_diagnostics(each for each in checked.diagnostics if has_errors([each]))
        loader.note(Status.UNABLE)
        return None
    program = checked.program or Program()

    def cases_of(artifact: Artifact) -> Iterable[Case]:
        searches = Searches(program, cached=True, announce=None)
        return searches.cases(Kind.UNIT, artifact, program.artifacts, 0, {}).finish(artifact, Kind.UNIT).cases

    return Version(program, checked.suite, cases_of)
