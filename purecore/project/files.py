"""Finding and reading a project file."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from purecore.model.source.suggestions import listed
from purecore.project.keys import BadProject, BadValue, read_settings, table, texts, within

FILE_NAME, PYPROJECT = "purecore.toml", "pyproject.toml"
PROFILE_VARIABLE = "PURECORE_PROFILE"
_HERE = Path()
_LARGEST = 1 << 20
# Finding a key's line parses the file once for each line, so it gives up after this many characters.
_MOST_REPARSED = 10_000_000

Settings = Mapping[str, Any]


def is_http(target: str) -> bool:
    return target.lower().startswith(("http:", "https:", "${"))


def overridden(settings: Settings, later: Settings) -> dict[str, Any]:
    """Another target is not served by the first one's command, and only a server takes headers and hooks."""
    kept = dict(settings)
    if "target" in later and later["target"] != kept.get("target"):
        dropped = () if is_http(later["target"]) else ("serve", "headers", "hooks")
        for name in (*dropped, *(["serve"] if "target" in kept else [])):
            kept.pop(name, None)
    functions = {**kept.get("functions", {}), **later.get("functions", {})}
    return {**kept, **later, **({"functions": functions} if functions else {})}


def shown(path: Path) -> Path:
    """As the user would name it from the current folder."""
    with suppress(OSError, ValueError):
        return Path(os.path.relpath(path))
    return path


class Entry(NamedTuple):
    """A `[[suites]]` table, with the defaults and the profile applied. `place` is its index, if it has one."""

    project: Project
    place: int | None
    settings: Settings

    def fault(self, message: str, *keys: str) -> BadProject:
        if self.place is None:
            return self.project.fault(BadValue(message))
        return self.project.fault(BadValue(message, "suites", self.place, *keys))


class Project:
    def __init__(self, path: Path, text: str, document: Settings, prefix: Sequence[str], profile: str | None) -> None:
        self.path, self.folder, self._text, self._prefix = path, path.parent, text, prefix
        self._profile, self._profiles = profile, set[str]()
        try:
            shared, last = self._layers(document, "suites")
            tables = document.get("suites", [])
            if not isinstance(tables, list):
                raise BadValue("Write `[[suites]]`, with double brackets, above each entry.", "suites")
            read = within("suites", lambda it: [within(at, self._entry, each) for at, each in enumerate(it)], tables)
        except BadValue as fault:
            raise self.fault(fault) from None
        if profile is not None and profile not in self._profiles:
            hint = f" Use {listed(sorted(self._profiles))}." if self._profiles else ""
            raise BadProject(f"`{shown(path)}` has no profile `{profile}`.{hint}")
        self.defaults = Entry(self, None, overridden(shared, last))
        self._patterns = [patterns for patterns, _, _ in read]
        self.entries = [
            Entry(self, at, overridden(overridden(overridden(shared, own), last), own_last))
            for at, (_, own, own_last) in enumerate(read)
        ]

    def _entry(self, given: Any) -> tuple[Sequence[str], Settings, Settings]:
        layers = self._layers(given, "path")
        if not given.get("path"):
            raise BadValue("This entry needs `path`: a file, a folder or a glob.")
        return within("path", texts, given["path"]), *layers

    def _layers(self, given: Any, other: str) -> tuple[Settings, Settings]:
        """What a table says, and what its profile says."""
        own = read_settings(given, (other, "profiles"))

        def read_profiles(tables: Any) -> dict[str, Settings]:
            return {name: within(name, read_settings, each) for name, each in table(tables).items()}

        profiles = within("profiles", read_profiles, given.get("profiles", {}))
        self._profiles |= profiles.keys()
        first, second = (
            {name: shown(self.folder / it) if isinstance(it, Path) else it for name, it in each.items()}
            for each in (own, profiles.get(self._profile, {}))
        )
        return first, second

    def paths(self, *, strict: bool = True) -> list[Path]:
        """The files and folders of all the entries. An entry that names nothing would run nothing, in silence."""
        if strict and not self.entries:
            raise BadProject(f"`{shown(self.path)}` has no `[[suites]]`.")
        for entry, found in zip(self.entries, self._matches, strict=True):
            for pattern in (pattern for pattern, paths in found.items() if strict and not paths):
                raise entry.fault(f"Nothing matches `{pattern}`.", "path")
        return list(dict.fromkeys(shown(path) for found in self._matches for each in found.values() for path in each))

    def paths_of(self, entry: Entry) -> list[Path]:
        found = {} if entry.place is None else self._matches[entry.place]
        return [path for each in found.values() for path in each]

    def entries_for(self, suite: Path) -> list[Entry]:
        """One that names the file takes it from those that name its folder or a glob."""
        real = Path(os.path.realpath(suite))
        matching = {at for each in (real, *real.parents) for at in self._by_path.get(each, ())}
        named = [at for at in matching if any(_real(self.folder / each) == real for each in self._patterns[at])]
        return [self.entries[at] for at in sorted(named or matching)] or [self.defaults]

    @cached_property
    def _matches(self) -> list[dict[str, list[Path]]]:
        return [{pattern: self._matching(pattern) for pattern in patterns} for patterns in self._patterns]

    @cached_property
    def _by_path(self) -> dict[Path, list[int]]:
        places: dict[Path, list[int]] = {}
        for at, found in enumerate(self._matches):
            for path in (path for each in found.values() for path in each):
                places.setdefault(_real(path), []).append(at)
        return places

    def _matching(self, pattern: str) -> list[Path]:
        import glob

        if (path := self.folder / pattern).exists():
            return [path]
        names = glob.glob(pattern, root_dir=self.folder, recursive=True)  # noqa: PTH207
        suffixes = (".json",) if pattern.endswith(".json") else (".pcore", ".pct")
        return [self.folder / name for name in sorted(names) if name.lower().endswith(suffixes)]

    def fault(self, fault: BadValue) -> BadProject:
        line = _line_of(self._text, [*self._prefix, *fault.keys]) if fault.keys else None
        return BadProject(f"{shown(self.path)}{f':{line}' if line else ''}: {fault}")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _line_of(text: str, keys: Sequence[str | int]) -> int | None:
    """tomllib keeps no places, so this finds the statement with which the file first has the key."""
    import tomllib

    lines, start, parsed = text.split("\n"), 0, 0
    for end in range(1, len(lines) + 1):
        head = "\n".join(lines[:end]) + "\n"
        if (parsed := parsed + len(head)) > _MOST_REPARSED:
            return None
        try:
            found: Any = tomllib.loads(head)
        except tomllib.TOMLDecodeError:
            continue
        with suppress(LookupError, TypeError):
            for key in keys:
                found = found[key]
            return next((at + 1 for at in range(start, end) if str(keys[-1]) in lines[at]), start + 1)
        start = end
    # An entry may have taken the key from the top of the file.
    return _line_of(text, keys[:-1]) if len(keys) > 1 else None


class Projects:
    """The projects that one command meets. Each method may raise `BadProject`."""

    def __init__(self, profile: str | None = None) -> None:
        self._profile = profile or os.environ.get(PROFILE_VARIABLE) or None
        self._found: dict[str, Project | None] = {}

    def around(self, folder: Path) -> Project | None:
        """The nearest one, in this folder or above it."""
        # Each suite of a large build asks, and making a `Path` takes most of the time.
        if (key := os.path.abspath(folder)) not in self._found:  # noqa: PTH100
            folder = Path(key)
            found = [project for name in (FILE_NAME, PYPROJECT) if (project := self._read(folder / name))]
            if len(found) > 1:
                raise BadProject(f"Both `{shown(found[0].path)}` and `{shown(found[1].path)}` have settings. Keep one.")
            self._found[key] = found[0] if found else None if folder == folder.parent else self.around(folder.parent)
        return self._found[key]

    def entries_for(self, suite: Path) -> list[Entry]:
        """A project may list a suite that lies outside its folder."""
        own = self.around(suite.parent)
        projects = dict.fromkeys(filter(None, (own, self.around(_HERE))))
        found = [project.entries_for(suite) for project in projects]
        listed = next((entries for entries in found if entries[0].place is not None), None)
        return listed or (found[0] if own else [])

    def setting(self, suite: Path, name: str) -> Any:
        return next((each.settings[name] for each in self.entries_for(suite) if name in each.settings), None)

    @property
    def files(self) -> set[Path]:
        return {project.path for project in self._found.values() if project}

    def _read(self, path: Path) -> Project | None:
        if not os.path.isfile(path):  # noqa: PTH113
            return None
        import tomllib

        is_shared = path.name == PYPROJECT
        try:
            with path.open("rb") as file:
                if len(content := file.read(_LARGEST + 1)) > _LARGEST:
                    raise BadProject(f"`{shown(path)}` is larger than 1 MiB, the most that a project file may be.")
            if b"purecore" not in content and is_shared:
                return None
            document = tomllib.loads(text := content.decode("utf-8-sig"), parse_float=Decimal)
        except (OSError, ValueError, RecursionError) as error:
            raise BadProject(f"`{shown(path)}` cannot be read: {getattr(error, 'strerror', None) or error}.") from None
        if not is_shared:
            return Project(path, text, document, (), self._profile)
        ours = tools.get("purecore") if isinstance(tools := document.get("tool"), dict) else None
        return None if ours is None else Project(path, text, ours, ("tool", "purecore"), self._profile)
