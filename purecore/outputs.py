"""Writing files: which may be replaced, and how one is replaced. Any part of PureCore may import this."""

from __future__ import annotations

import errno
import os
import re
import stat
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import orjson

from purecore.model.plan.plan import Plan

_BUNDLE_FAMILY = "pcore.test.bundle."
_DAMAGED_BUNDLE = re.compile(rb'(?:\{|<{7}).*"schema": ?"pcore\.test\.bundle\.', re.DOTALL)


class Sort(NamedTuple):
    """What an output is, as in "a bundle", and whether an existing file is one too."""

    name: str
    includes: Callable[[Path], bool]


class Occupied(OSError):
    """Writing this file would lose something."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(errno.EEXIST, f"{cause}. Choose another path, or add `--force` to overwrite it", str(path))


class Changed(OSError):
    """Somebody saved the file after it was read for an edit."""

    def __init__(self, path: Path) -> None:
        super().__init__(errno.EBUSY, "It changed after it was read, so it was left as it is", str(path))


class Outputs:
    """The files of one command. Protect what it reads, then claim each file before anything is written there."""

    def __init__(self, *, force: bool = False) -> None:
        self._force = force
        self._inputs: set[Hashable] = set()
        self._owners: dict[Hashable, list[str]] = {}
        # The disk is asked about these at the next claim, since a rebuild that changes nothing makes none.
        self._new_inputs: set[Path] = set()
        self._new_owners: list[tuple[Path, str]] = []

    def protect(self, inputs: Iterable[Path]) -> None:
        self._new_inputs.update(inputs)

    def reserve(self, path: Path, owner: str) -> None:
        """Keep a file for one purpose. Names that differ only in case are one file on many disks."""
        self._new_owners.append((path, owner))

    def claim(self, path: Path, owner: str, sort: Sort | None = None) -> None:
        """Raises `Occupied` unless the file is absent, empty or of this sort, and has no other use."""
        if self._force or is_stream(path):
            return
        self._identify()
        if identity(path) in self._inputs:
            raise Occupied(path, f"It is an input, and {owner} would replace it")
        self._note_owner(path, owner)
        for other in (*self._owners[_folded(path)], *self._owners[identity(path)]):
            if other != owner:
                raise Occupied(path, f"Both {other} and {owner} would use this file")
        if holds_another_sort(path, sort):
            raise Occupied(path, "It already exists" if sort is None else f"It exists and is not {sort.name}")

    def _identify(self) -> None:
        for path in self._new_inputs:
            # No file has a NUL in its name.
            with suppress(ValueError):
                self._inputs |= {real := os.path.realpath(path), _inode(real) or real}
        for path, owner in self._new_owners:
            self._note_owner(path, owner)
        self._new_inputs, self._new_owners = set(), []

    def _note_owner(self, path: Path, owner: str) -> None:
        for key in (_folded(path), identity(path)):
            self._owners.setdefault(key, []).append(owner)


def data_files(plan: Plan | None, root: Path) -> Iterator[Path]:
    """The datasets and templates that a suite's tests name."""
    for test in plan.tests if plan else ():
        if test.dataset:
            yield root / test.dataset.file
        if test.template_test:
            yield root / test.template_test.file


def holds_another_sort(path: Path, sort: Sort | None) -> bool:
    # Another run may remove the file at any moment.
    with suppress(FileNotFoundError):
        return path.is_file() and path.stat().st_size > 0 and not (sort and sort.includes(path))
    return False


def identity(path: Path) -> Hashable:
    """Equal for all the names of one file, through symbolic and hard links."""
    real = os.path.realpath(path)
    return _inode(real) or real


def _inode(real: str) -> tuple[int, int] | None:
    try:
        status = Path(real).stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None


def _folded(path: Path) -> str:
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def bundle_in(path: Path) -> dict[str, object] | None:
    """A bundle's members. One that a merge has damaged is still a bundle, with none."""
    if not head_of(path).removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"{", b"<<<<<<<")):
        return None
    content = path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip()
    try:
        members: dict[str, object] = orjson.loads(content)
    except orjson.JSONDecodeError:
        return {} if _DAMAGED_BUNDLE.match(content) else None
    return members if str(members.get("schema")).startswith(_BUNDLE_FAMILY) else None


BUNDLE = Sort("a bundle", lambda path: bundle_in(path) is not None)


def is_stream(path: Path) -> bool:
    """A pipe, a device or this process's own output is written to, and never replaced."""
    return path.exists() and not path.is_dir() and (not path.is_file() or _descriptor_of(path) is not None)


def _descriptor_of(path: Path) -> int | None:
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _opened_stream(path: Path) -> BinaryIO:
    # Opening `/dev/stdout` anew would empty the file that it is redirected to.
    descriptor = _descriptor_of(path)
    return path.open("wb") if descriptor is None else os.fdopen(descriptor, "wb", closefd=False)


def write_atomically(path: Path, content: bytes | Iterable[bytes], *, replacing: bytes | None = None) -> None:
    """Replace a file in one step, so that a failure leaves the old one whole. Its mode and symbolic links stay.

    An edit gives `replacing`, the bytes that it was made from, and raises `Changed` if the file has others by now.
    """
    pieces = [content] if isinstance(content, bytes) else content
    if is_stream(path):
        if replacing is not None:
            raise OSError(errno.EINVAL, "It is not a file that can be edited", str(path))
        with _opened_stream(path) as stream:
            stream.writelines(pieces)
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".purecore-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                _copy_access(target.stat(), draft)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        if replacing is not None and target.read_bytes() != replacing:
            raise Changed(path)
        draft.replace(target)
    except OSError as error:
        # The user named the file, not its draft.
        error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(old: os.stat_result, draft: Path) -> None:
    if hasattr(os, "chown"):
        # Only root may give a file away, but any member may keep its group.
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
    draft.chmod(stat.S_IMODE(old.st_mode))
