"""What every format's reader gives: rows whose cells line up with the columns that a test wants."""

from __future__ import annotations

import codecs
import json
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from purecore.model import types as t
from purecore.model.plan.claims import Dataset
from purecore.model.source.similarity import folded
from purecore.model.source.suggestions import listed, nearest_word
from purecore.model.values.raw import Cell

_MOST_LISTED = 20
_LONGEST_SHOWN = 200
TITLE, EMPTY = "a title", "empty"


class Unreadable(Exception):
    """No further record can be read. The message is a sentence for the user."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Column(NamedTuple):
    """The file must have a column that is `needed`."""

    name: str
    type: t.Type
    needed: bool


class Row(NamedTuple):
    """`flaw` completes "the row ...". `everything` gives each cell under the file's own name for it.

    A row that is no record is `skipped`, as a `TITLE` or as `EMPTY`.
    """

    number: int
    cells: Sequence[Cell]
    everything: Callable[[], Mapping[str, Cell]]
    flaw: str = ""
    skipped: str = ""


class RowSource(NamedTuple):
    """Each call of `rows` reads the file from its start, and gives every row but the header."""

    rows: Callable[[], Generator[Row, None, None]]
    semicolons: bool = False
    skipped_sheets: Sequence[str] = ()


def quoted(text: str) -> str:
    return spelt_out(json.dumps(text[:_LONGEST_SHOWN], ensure_ascii=False)) + "..." * (len(text) > _LONGEST_SHOWN)


def spelt_out(text: str) -> str:
    """With an escape for each character that cannot be seen."""
    return text if text.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def places_of(name: str, header: Sequence[str], wanted: Iterable[str]) -> list[int]:
    """Where a header has the name: exactly, or else folded, unless that is exactly another wanted name."""
    if exact := [place for place, each in enumerate(header) if each == name]:
        return exact
    loose = folded(name)
    return [place for place, each in enumerate(header) if each and folded(each) == loose and each not in wanted]


def missing_columns(file: str, missing: Sequence[Column], header: Sequence[str] | None) -> Unreadable:
    """`header` is None if it may really be a record, whose values the message must not show."""
    first, named = missing[0], [each for each in header or () if each]
    message = f"`{file}` has no column {listed(each.name for each in missing)}."
    if any(isinstance(each, t.EnumType) and first.name in each.members for each in t.alternatives(first.type)):
        message += f' To mean the enum\'s member, write `"{first.name}"` in quotes.'
    elif header is None:
        message += " Its first row must name the columns."
    elif nearest := nearest_word(first.name, named):
        message += f" The nearest is `{nearest}`."
    elif named:
        message += f" It has {_some(named)}."
    return Unreadable("missing_column", message)


def _some(names: Sequence[str]) -> str:
    return listed(names[:_MOST_LISTED], "and") + (", among others" if len(names) > _MOST_LISTED else "")


@contextmanager
def opened(path: Path, dataset: Dataset) -> Iterator[TextIO]:
    encoding = dataset.encoding or "utf-8"
    try:
        with path.open(
            encoding="utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding, newline=""
        ) as file:
            yield file
    except (UnicodeError, LookupError) as error:
        byte = f": it has the byte 0x{error.object[error.start]:02X}" if isinstance(error, UnicodeDecodeError) else ""
        message = (
            f"`{dataset.file}` is not {encoding.upper()} text{byte}. Save it as UTF-8, or name its encoding on the"
            ' `dataset` line, as in `encoding=cp1252` or `encoding="utf-16"`.'
        )
        raise Unreadable("bad_encoding", message) from None
