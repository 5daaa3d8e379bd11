"""The text of each file, from an unsaved buffer or the disk, and what has been derived from that text alone."""

from __future__ import annotations

import errno
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from purecore.grammar.nodes.document import Document
from purecore.grammar.parsing.parser import Parser
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Source
from purecore.workspace.files import decode_source, read_limited, real_path

if TYPE_CHECKING:
    from purecore.semantics.suite.config import Config


def is_broken_link(path: Path) -> bool:
    # Unlike the methods of `Path`, these do not raise for a name that is too long or may not be searched.
    return os.path.islink(path) and not os.path.exists(path)  # noqa: PTH110, PTH114


class Version:
    """One state of a file. It takes over its predecessor's parser and memo, which make a small edit cheap."""

    def __init__(self, path: Path, content: bytes, previous: Version | None) -> None:
        self.content = content
        self.source: Source | Diagnostic = decode_source(str(path), content)
        self.parser: Parser = previous.parser if previous else Parser()
        self.memo: dict[object, object] = previous.memo if previous else {}

    @cached_property
    def document(self) -> Document | Diagnostic:
        return self.parser.parse(self.source) if isinstance(self.source, Source) else self.source

    @cached_property
    def config(self) -> Config | Diagnostic:
        # A suite with no config starts faster for never loading YAML.
        from purecore.semantics.suite.config import Config

        return Config(self.source) if isinstance(self.source, Source) else self.source

    @cached_property
    def may_be_config(self) -> bool:
        from purecore.semantics.suite.config_likeness import is_config

        return not isinstance(self.source, Source) or is_config(self.source)


class Store:
    """Files are read afresh each time and compared, so nothing depends on timestamps or on being told of changes."""

    def __init__(self, within: Path | None) -> None:
        self.overlays: dict[Path, bytes] = {}
        # Each file that was read, as it was spelt, and None for each that was looked for in vain.
        self.consulted: dict[Path, bytes | None] = {}
        self._within = within and real_path(within)
        self._versions: dict[Path, Version] = {}

    def is_file(self, path: Path) -> bool:
        with suppress(OSError):
            if real_path(path) in self.overlays or path.is_file():
                return True
        self.consulted[path] = None
        return False

    def read(self, path: Path) -> Version:
        """Raises OSError if the file cannot be read."""
        real = real_path(path)
        if self._within and not real.is_relative_to(self._within):
            raise PermissionError(errno.EACCES, "It is outside the folder that may be read", str(path))
        content = self.overlays.get(real)
        if content is None:
            with path.open("rb") as file:
                content = read_limited(file)
        self.consulted[path] = content
        version = self._versions.get(path)
        if version is None or version.content != content:
            version = self._versions[path] = Version(path, content, version)
        return version

    def note_alias(self, path: Path) -> None:
        """A file that has been read is needed under this name too, which a link may later lead elsewhere."""
        if path not in self.consulted:
            with suppress(OSError):
                self.read(path)

    def forget(self, path: Path) -> None:
        self._versions.pop(path, None)
        self.consulted.pop(path, None)
