"""Compares a rendering with a stored one. The stored file's extension says which form of it."""

from __future__ import annotations

import difflib
import hashlib
import re
from contextlib import closing
from itertools import islice, takewhile, zip_longest
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import NamedTuple

from purecore.model.source.suggestions import counted
from purecore.model.types.masking import MASK
from purecore.outputs import write_atomically
from purecore.runtime.templates.folders import Folder, Unrenderable
from purecore.runtime.templates.printing import NEEDS_EXTRA
from purecore.runtime.templates.renderings import Rendering

_MOST_DIFF_LINES = 60
_LONGEST_LINE = 200
_MOST_PAGES_SHOWN = 5


class Difference(NamedTuple):
    """`summary` is a sentence's end. `pictures` are PNG files, by the number of their page.

    `masks_less` is set unless the stored file is known to have as many masks as the rendering.
    """

    summary: str
    diff: str = ""
    pictures: tuple[tuple[int, bytes], ...] = ()
    masks_less: bool = True


def file_name_part(text: str) -> str:
    """A key or a test's name as part of a file's name. Different texts stay apart, and none leaves the folder."""
    if re.fullmatch(r"[\w-]{1,40}", text):
        return text
    if row := re.fullmatch(r"row ([0-9]+)", text):
        return f"row.{row[1]}"
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    return re.sub(r"[^\w-]+", "-", text)[:40] + f".{digest}"


def snapshot_name(file: str, record: str | None) -> str:
    path = PurePosixPath(file)
    return file if record is None else str(path.parent / f"{path.stem}.{file_name_part(record)}{path.suffix}")


def write_file(path: Path, content: bytes) -> None:
    try:
        write_atomically(path, content)
    except OSError as fault:
        raise Unrenderable("bad_file", f"`{path}` cannot be written: {fault.strerror}.") from None


def content_for(name: str, rendering: Rendering) -> bytes:
    match _suffix(name):
        case ".pdf":
            return rendering.pdf()
        case ".png":
            pictures = _pictures()
            return bytes(pictures.png_of(pictures.stacked(pictures.pages_of(rendering.pdf(), name), name)))
    return _text_for(name, rendering).encode()


def difference_from(name: str, folder: Folder, rendering: Rendering) -> Difference | None:
    path = folder.find(name)
    match _suffix(name):
        case ".pdf":
            return _between_pages(folder.read(path), rendering.pdf(), name)
        case ".png":
            pictures = _pictures()
            new = pictures.stacked(pictures.pages_of(rendering.pdf(), name), name)
            change = pictures.change_between(pictures.read_png(folder.read(path), name), new)
            return change and Difference(f"the picture {change.summary}", "", ((1, pictures.png_of(change.picture)),))
    return _between_texts(folder.read_text(path), _text_for(name, rendering), name)


def is_current(name: str, folder: Folder, rendering: Rendering) -> bool:
    """A snapshot that is missing or damaged is not."""
    try:
        return difference_from(name, folder, rendering) is None
    except Unrenderable:
        return False


def is_picture(name: str) -> bool:
    return _suffix(name) in (".pdf", ".png")


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _pictures() -> ModuleType:
    try:
        from purecore.runtime.templates import pictures
    except ImportError:
        raise Unrenderable("missing_extra", NEEDS_EXTRA) from None
    return pictures


def _text_for(name: str, rendering: Rendering) -> str:
    match _suffix(name):
        case ".txt" if rendering.is_html:
            return rendering.text + "\n"
        case ".html" | ".htm":
            return rendering.html
    return rendering.output


def _lines(text: str) -> list[str]:
    """Git and editors change line endings, the last one included."""
    return re.split(r"\r\n?|\n", text.rstrip("\r\n"))


def _between_texts(stored: str, new: str, name: str) -> Difference | None:
    old_lines, new_lines = _lines(stored), _lines(new)
    if old_lines == new_lines:
        return None
    pairs = enumerate(zip_longest(old_lines, new_lines), 1)
    number, (was, now) = next((number, pair) for number, pair in pairs if pair[0] != pair[1])
    # A long line is shown from just before its first change.
    alike = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(was or "", now or "", strict=False)))
    start = max(0, alike - _LONGEST_LINE // 2)
    diff = difflib.unified_diff(old_lines, new_lines, name, "rendered", lineterm="", n=2)
    shown = [_clipped(line, start) for line in islice(diff, _MOST_DIFF_LINES + 1)]
    shown[_MOST_DIFF_LINES:] = ["..."] * (len(shown) > _MOST_DIFF_LINES)
    blanks = ", only in its blanks" * (stored.split() == new.split())
    masks_less = stored.count(MASK) < new.count(MASK)
    return Difference(f"the text differs from line {number}{blanks}", "\n".join(shown), (), masks_less)


def _clipped(line: str, start: int) -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    start = min(start, len(line) - _LONGEST_LINE)
    rest = line[1 + start :]
    return line[0] + "..." * (start > 0) + rest[:_LONGEST_LINE] + "..." * (len(rest) > _LONGEST_LINE)


def _between_pages(stored: bytes, new: bytes, name: str) -> Difference | None:
    pictures = _pictures()
    old_texts, new_texts, changes, drawn = [], [], [], list[tuple[int, bytes]]()
    with closing(pictures.pages_of(stored, name)) as old_pages, closing(pictures.pages_of(new, name)) as new_pages:
        for number, (was, now) in enumerate(zip_longest(old_pages, new_pages), 1):
            old_texts += [was.text] if was else []
            new_texts += [now.text] if now else []
            if not (was and now) or len(drawn) == _MOST_PAGES_SHOWN:
                continue
            if change := pictures.change_between(was.picture, now.picture):
                changes.append(f"page {number} {change.summary}")
                drawn.append((number, pictures.png_of(change.picture)))
    if len(old_texts) != len(new_texts):
        changes.insert(0, f"it has {counted(len(new_texts), 'page')}, not {len(old_texts)}")
    words = _between_texts("\n".join(old_texts), "\n".join(new_texts), name)
    if not changes and not words:
        return None
    diff, masks_less = (words.diff, words.masks_less) if words else ("", False)
    return Difference("; ".join(changes) or "its text differs", diff, tuple(drawn), masks_less)
