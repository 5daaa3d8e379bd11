"""Remembers what each source compiled to, by the content of every file that had a part in it."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from purecore.caches import private_folder
from purecore.workspace.files import read_limited, real_path
from purecore.workspace.store import is_broken_link

_PACKAGE = Path(__file__).parents[1]
_ABSENT = "absent"
_DAY_SECONDS = 24 * 3600
_KEPT_SECONDS = 30 * _DAY_SECONDS
_PARTS_OF_THE_COMPILER = (".py", ".lark", ".txt")
# Those whose release can change a bundle or a warning.
_LIBRARIES = ("cattrs", "idna", "lark", "orjson", "PyYAML", "z3-solver")


class Build(NamedTuple):
    """`notes` is any JSON value that the caller wants back with the bundle."""

    bundle: bytes | None
    notes: Any


def state_of(path: Path, content: bytes | None) -> str:
    """A link that now leads elsewhere is a change, even to a file with the same bytes."""
    if content is None:
        return "broken link" if is_broken_link(path) else _ABSENT
    return sha256(b"%b\0%b" % (os.fsencode(real_path(path)), content)).hexdigest()


class CacheFolder:
    """Entries by name. A damaged or unwritable cache costs only time."""

    def __init__(self, name: str) -> None:
        self._folder = private_folder(name)
        self._is_swept = False

    def read(self, name: str) -> bytes | None:
        with suppress(OSError):
            if entry := self._entry(name):
                seal, _, content = entry.read_bytes().partition(b"\n")
                if seal == _seal(content):
                    entry.touch()
                    return content
        return None

    def write(self, name: str, content: bytes) -> None:
        # Half an entry fails its seal, so it need not be written in one step.
        with suppress(OSError):
            if entry := self._entry(name):
                entry.write_bytes(b"%b\n%b" % (_seal(content), content))

    def drop_unused(self) -> None:
        for entry in self._folder.glob("*") if self._folder else ():
            with suppress(OSError):
                if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    entry.unlink()

    def drop_unused_daily(self) -> None:
        """For a folder that is written too often to be listed each time."""
        today = str(int(time.time() // _DAY_SECONDS)).encode()
        if not self._is_swept and self.read("swept") != today:
            self.write("swept", today)
            self.drop_unused()
        self._is_swept = True

    def _entry(self, name: str) -> Path | None:
        return self._folder and self._folder / sha256(name.encode()).hexdigest()


class Builds:
    """`options` has all else that bears on a build."""

    def __init__(self, options: object) -> None:
        self._folder = CacheFolder("builds")
        self._salt = f"{compiler_digest()}{Path.cwd()!r}{options!r}"
        self._states: dict[str, str] = {}

    def find(self, source: Path) -> Build | None:
        if (content := self._folder.read(f"{self._salt}{source!r}")) is None:
            return None
        head, _, bundle = content.partition(b"\n")
        try:
            states, notes = orjson.loads(head)
            if any(self._state(name) != state for name, state in states.items()):
                return None
        except (OSError, ValueError):
            return None
        return Build(bundle or None, notes)

    def keep(self, source: Path, states: Mapping[str, str], build: Build) -> None:
        """`states` are those of the files as they were read, so one that was saved meanwhile counts as changed."""
        # A name that is not text is not kept.
        with suppress(orjson.JSONEncodeError):
            head = orjson.dumps([states, build.notes])
            self._folder.write(f"{self._salt}{source!r}", b"%b\n%b" % (head, build.bundle or b""))

    def drop_unused(self) -> None:
        self._folder.drop_unused()

    def _state(self, name: str) -> str:
        if name not in self._states:
            # Most are the names that a suite's config might have had.
            self._states[name] = _state_now(Path(name)) if os.path.lexists(name) else _ABSENT
        return self._states[name]


def _state_now(path: Path) -> str:
    if not path.is_file():
        return state_of(path, None)
    with path.open("rb") as file:
        return state_of(path, read_limited(file))


def _seal(content: bytes) -> bytes:
    return sha256(content).hexdigest().encode()


@cache
def compiler_digest() -> str:
    """Two installs from Git may share a version number, so it is the code itself that counts.

    It is read once, so that a `--watch` that outlives an upgrade does not pass off its bundles as the new release's.
    """
    digest = sha256(os.fsencode(" ".join([sys.version, *_library_releases()])))
    for folder, folders, names in os.walk(_PACKAGE, followlinks=True):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        for name in sorted(name for name in names if name.endswith(_PARTS_OF_THE_COMPILER)):
            digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()


def _library_releases() -> list[str]:
    """The name of a library's record holds its version, and `importlib.metadata` is slow to import and to ask."""
    records: list[str] = []
    for folder in sys.path:
        with suppress(OSError), os.scandir(folder or ".") as entries:
            records += sorted(each.name.lower() for each in entries if each.name.endswith(".dist-info"))
    releases: list[str] = []
    for library in _LIBRARIES:
        prefix = library.lower().replace("-", "_") + "-"
        releases += [name for name in records if name.startswith(prefix)] or [_recorded_version(library)]
    return releases


def _recorded_version(library: str) -> str:
    from importlib.metadata import version

    return version(library)
