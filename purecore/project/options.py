"""What a project and a command's flags say together about running one suite."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from purecore.project.files import Entry, overridden
from purecore.runtime.host.settings import PythonSettings
from purecore.runtime.options import Options, Selection
from purecore.runtime.results import Unrunnable
from purecore.runtime.targets import check_target

_OF_OPTIONS = ("target", "headers", "serve", "hooks", "timeout", "keep_values", "update_snapshots", "rendered", "force")
_OF_SELECTION = ("kinds", "patterns", "tags", "without_tags", "variant")


def settings_of(entry: Entry | None, flags: Mapping[str, Any]) -> dict[str, Any]:
    """`flags` are only those that were given, by the names of `run`'s parameters. They win over the file."""
    return overridden(entry.settings if entry else {}, flags)


def distinct_runs(entries: Sequence[Entry], flags: Mapping[str, Any]) -> list[tuple[Entry | None, dict[str, Any]]]:
    """A suite runs once for each entry that names it, unless two come to the same. With no entry, it runs once."""
    every: Sequence[Entry | None] = entries or [None]
    settings = [settings_of(entry, flags) for entry in every]
    return [(entry, settings[at]) for at, entry in enumerate(every) if settings[at] not in settings[:at]]


def options_of(entry: Entry | None, flags: Mapping[str, Any]) -> Options:
    """Raises `Unrunnable` or `BadProject` for options that could not work."""
    settings = settings_of(entry, flags)
    given = {name: settings[name] for name in _OF_OPTIONS if name in settings}
    given["selection"] = Selection(**{name: settings[name] for name in _OF_SELECTION if name in settings})
    given |= {"seed": settings["run_seed"]} if "run_seed" in settings else {}
    if entry is not None:
        given |= _from_project(entry, settings, flags)
    options = Options(is_target_named="target" in settings, **given)
    try:
        check_target(options)
    except Unrunnable as reason:
        if entry is None or flags.keys() & {"target", "serve", "hooks", "headers"}:
            raise
        raise entry.fault(str(reason), *(["target"] if "target" in settings else [])) from None
    return options


def search_paths(entry: Entry) -> list[str]:
    """Where a Python target is imported from, besides the project's own folder."""
    folder = entry.project.folder
    return [str(folder / each) for each in entry.settings.get("python_path", ["src"] * (folder / "src").is_dir())]


def _from_project(entry: Entry, settings: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
    """A name in the file is found from the file's folder, and one on the command line from the current one."""
    folder = entry.project.folder

    def expanded(text: str) -> str:
        for name in re.findall(r"\$\{(\w+)\}", text):
            if not os.environ.get(name) or not os.environ[name].isprintable():
                raise entry.fault(f"This needs the variable `{name}`, set to one line of text.")
        return re.sub(r"\$\{(\w+)\}", lambda found: os.environ[found[1]], text)

    searched = (*search_paths(entry), *([str(folder)] if "target" in flags else []))
    given: dict[str, Any] = {
        "python": PythonSettings(settings.get("functions", {}), settings.get("refusals", ()), searched),
        "folder": None if "target" in flags else folder,
    }
    # A shell fills in the variables of a command itself.
    if "target" not in flags and not settings.get("target", "exec:").startswith("exec:"):
        given["target"] = expanded(settings["target"])
    if "headers" not in flags:
        given["headers"] = tuple((name, expanded(value)) for name, value in settings.get("headers", ()))
    if settings.get("hooks", "").endswith(".py"):
        given["hooks"] = str((Path.cwd() if "hooks" in flags else folder) / settings["hooks"])
    return given
