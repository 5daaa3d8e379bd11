"""The bundles to run, each with the options that its project and the flags give it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click
from click.core import ParameterSource

from purecore.cli.loader import Loader
from purecore.cli.targets import load_bundles
from purecore.project import Entry
from purecore.workspace.files import find_suites
from purecore.workspace.functions import check_functions

if TYPE_CHECKING:
    from purecore.runtime.bundles import Bundle
    from purecore.runtime.options import Options


class Job(NamedTuple):
    bundle: Bundle
    options: Options
    settings: Mapping[str, Any]


def given_flags(context: click.Context) -> dict[str, Any]:
    """The options that are on the command line, which win over the project's."""
    is_given = {name: context.get_parameter_source(name) is not ParameterSource.DEFAULT for name in context.params}
    return {name: value for name, value in context.params.items() if is_given[name] and name != "paths"}


def shared_settings(paths: Iterable[Path], loader: Loader, names: Sequence[str], flags: Mapping[str, Any]) -> Any:
    """Those of which a run can have only one, such as its report. Entries must not disagree on them."""
    entries = [entry for path in paths for entry in _entries_under(path, loader)]
    found = {name: flags[name] for name in names if name in flags}
    for entry, name in ((entry, name) for entry in entries for name in names if name in entry.settings.keys() - flags):
        if found.setdefault(name, entry.settings[name]) != entry.settings[name]:
            key = {"output_format": "format", "baseline_path": "baseline"}.get(name, name)
            raise entry.fault(f"A run has one `{key}`, and another entry gives a different one. Set it at the top.")
    return found


def _entries_under(path: Path, loader: Loader) -> list[Entry]:
    files = find_suites(path, strict=False) if path.is_dir() else []
    return [entry for file in files or [path] for entry in loader.projects.entries_for(file)]


def jobs_for(paths: Iterable[Path], loader: Loader, flags: Mapping[str, Any]) -> list[Job]:
    from purecore.project.options import distinct_runs, options_of

    jobs = []
    for bundle in load_bundles(paths, loader):
        for entry, settings in distinct_runs(loader.projects.entries_for(bundle.path), flags):
            check_functions(entry, bundle.plan)
            rooted = bundle._replace(root=settings.get("root", bundle.root))
            jobs.append(Job(rooted, options_of(entry, flags), settings))
    return jobs
