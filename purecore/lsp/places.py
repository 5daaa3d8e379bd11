"""Paths and offsets as the protocol has them: URIs, and positions in the encoding that the editor chose."""

from __future__ import annotations

import hashlib
from pathlib import Path

from lsprotocol import types
from pygls import uris

from purecore.model.source.spans import Source, Span
from purecore.workspace.files import real_path

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def path_of(uri: str) -> Path:
    """A buffer that has never been saved gets a name in the current folder, from which its `use` paths start."""
    path = uris.to_fs_path(uri) if uri.startswith("file:") else None
    return Path(path) if path else Path.cwd() / f"{hashlib.sha256(uri.encode()).hexdigest()[:16]}.pcore"


class Places:
    """`open_uris` maps the real path of each open buffer to the URI that the editor knows it by."""

    def __init__(self, encoding: str) -> None:
        self._codec, self._unit = _CODECS[encoding]
        self.open_uris: dict[Path, str] = {}
        self.versions: dict[str, int] = {}
        # Whether the editor takes an edit with the version that it is for, and so can refuse a stale one.
        self.takes_versions = False

    def uri(self, path: Path | str) -> str:
        return self.open_uris.get(real_path(path)) or Path(path).absolute().as_uri()

    def width(self, text: str) -> int:
        return len(text) if text.isascii() else len(text.encode(self._codec, "surrogatepass")) // self._unit

    def position(self, source: Source, offset: int) -> types.Position:
        line = source.position(offset).line - 1
        return types.Position(line, self.width(source.text[self._line_start(source, line) : offset]))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.source, span.start), self.position(span.source, span.end))

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.source.path), self.range(span))

    def offset(self, source: Source, position: types.Position) -> int:
        """A position past the end of its line or of the text means that end, and one inside a character its start."""
        if position.line >= len(source.line_starts):
            return len(source.text)
        start = self._line_start(source, position.line)
        line = source.text[start : source.line_starts[position.line]] + source.line_text(position.line + 1)
        if line.isascii():
            return start + min(position.character, len(line))
        units = 0
        for index, character in enumerate(line):
            units += self.width(character)
            if units > position.character:
                return start + index
        return start + len(line)

    def _line_start(self, source: Source, line: int) -> int:
        # An editor hides the byte-order mark of a file that it loads, but counts one that is in a buffer's text.
        start = source.line_starts[line]
        return 0 if line == 0 and start and real_path(source.path) in self.open_uris else start
