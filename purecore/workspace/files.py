"""Reading and finding files."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Source
from purecore.workspace.codes import FileCode

SUITE_SUFFIXES = (".pcore", ".pct")
CONFIG_SUFFIXES = (".yaml", ".yml")
LARGEST_SOURCE = 64 * 1024 * 1024

# Other people's packages, whose suites are not this project's.
_SKIPPED_FOLDERS = ("node_modules", "site-packages")


def read_limited(stream: BinaryIO) -> bytes:
    """One byte more than a source may have is enough to refuse it."""
    return stream.read(LARGEST_SOURCE + 1)


def decode_source(path: str, content: bytes) -> Source | Diagnostic:
    """The text of a file, or why it has none."""
    nowhere = Source(path, "").span(0, 0)
    if len(content) > LARGEST_SOURCE:
        message = f"This file is larger than {LARGEST_SOURCE >> 20} MiB, the most that a source may be."
        return Diagnostic(FileCode.FILE_TOO_LARGE, message, nowhere, help="Split it into several suites.")
    if b"\0" in content:
        message = "This file holds NUL bytes, so it is binary or UTF-16, not UTF-8 text."
        return Diagnostic(FileCode.BINARY_FILE, message, nowhere, help="If it is text, save it as UTF-8.")
    try:
        return Source(path, content.decode("utf-8"))
    except UnicodeDecodeError as error:
        at = len(content[: error.start].decode("utf-8"))
        span = Source(path, content.decode("utf-8", "replace")).span(at, at + 1)
        message = f"This file is not UTF-8 text: the byte 0x{content[error.start]:02X} cannot stand here."
        return Diagnostic(FileCode.NOT_UTF8, message, span, help="Save the file as UTF-8.")


def find_suites(folder: Path, *, strict: bool = True) -> list[Path]:
    return find_files(folder, SUITE_SUFFIXES, strict=strict)


def find_files(folder: Path, suffixes: tuple[str, ...], *, strict: bool = True) -> list[Path]:
    """The files under a folder, in order. It leaves out what is hidden, pipes, and links to folders.

    If `strict`, a folder that cannot be read is an error.
    """

    def refuse(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse if strict else None):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _SKIPPED_FOLDERS]
        found += [Path(parent, name) for name in names if name.lower().endswith(suffixes) and name[0] != "."]
    return sorted(path for path in found if not _is_special(path))


def _is_special(path: Path) -> bool:
    """Reading a pipe or a device may never end. A broken link is not special, so that it is reported."""
    try:
        return not stat.S_ISREG(path.stat().st_mode)
    except OSError:
        return False


def stamps_of(paths: Iterable[Path]) -> dict[Path, tuple[int, ...]]:
    """For each file, something that changes when it does, and begins with its time. It is empty if there is none."""

    def stamp(path: Path) -> tuple[int, ...]:
        try:
            found = path.stat()
        except OSError:
            return ()
        return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino

    return {path: stamp(path) for path in paths}


def real_path(path: Path | str) -> Path:
    """The one name of a file, whether or not it exists. Unlike `Path.resolve`, it survives a loop of links."""
    return Path(os.path.realpath(path))
