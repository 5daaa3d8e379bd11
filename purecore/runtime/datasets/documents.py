"""Reads JSON, as a list of records, and JSON Lines. Either is read a record at a time."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, TextIO, TypeAlias

from purecore.model.plan.claims import Dataset
from purecore.model.source.similarity import near_miss
from purecore.model.types.cells import misnamed_member
from purecore.model.values.raw import DECODER, Blank, Cell, Spoilt
from purecore.runtime.datasets.rows import EMPTY, Column, Row, RowSource, Unreadable, missing_columns, opened, places_of

LARGEST_RECORD = 16 * 2**20
_CHUNK = 2**16
_BLANKS = re.compile(r"[ \t\r\n]*")
_TOO_LARGE = "has a number or a nesting too large to read"

# A record's number, and the record, its flaw, or None for an empty line.
_Items: TypeAlias = Generator[tuple[int, dict[str, Cell] | Spoilt | None], None, None]


def read_json(path: Path, dataset: Dataset, columns: Sequence[Column]) -> RowSource:
    return _table(partial(_list_items, path, dataset), dataset, columns)


def read_json_lines(path: Path, dataset: Dataset, columns: Sequence[Column]) -> RowSource:
    return _table(partial(_line_items, path, dataset), dataset, columns)


def _table(items: Callable[[], _Items], dataset: Dataset, columns: Sequence[Column]) -> RowSource:
    wanted = {column.name for column in columns}

    @lru_cache(maxsize=256)
    def layout(keys: tuple[str, ...]) -> list[list[str]]:
        return [[keys[place] for place in places_of(column.name, keys, wanted)] for column in columns]

    # A record may leave a member out, so a column is missing only if no record has it.
    unseen, unused = list(columns), dict[str, None]()
    with closing(items()) as every:
        has_records = False
        for _, item in every:
            if isinstance(item, dict):
                has_records = True
                found = dict(zip(columns, layout(tuple(item)), strict=True))
                unseen = [column for column in unseen if not found[column]]
                unused = unused or dict.fromkeys(key for key in item if [key] not in found.values())
                if not any(column.needed for column in unseen):
                    break
    if has_records and (missing := [column for column in unseen if column.needed]):
        raise missing_columns(dataset.file, missing, list(unused))

    def others(keys: tuple[str, ...]) -> list[str]:
        used = {key for found in layout(keys) for key in found}
        return [key for key in keys if key not in used]

    @cache
    def companions() -> dict[str, set[str]]:
        """A member that some record has beside a column is not a misspelling of that column."""
        beside: dict[str, set[str]] = {name: set() for name in wanted}
        with suppress(Unreadable), closing(items()) as every:
            for keys in (tuple(item) for _, item in every if isinstance(item, dict)):
                for column, found in zip(columns, layout(keys), strict=True):
                    if found:
                        beside[column.name].update(key for key in others(keys) if near_miss(column.name, [key]))
        return beside

    @lru_cache(maxsize=256)
    def misnamed(keys: tuple[str, ...]) -> str:
        for column, found in zip(columns, layout(keys), strict=True):
            for key in () if found else others(keys):
                if near_miss(column.name, [key]) and key not in companions()[column.name]:
                    return misnamed_member(column.name, key)
        return ""

    def rows() -> Generator[Row, None, None]:
        with closing(items()) as every:
            for number, item in every:
                if item is None:
                    yield Row(number, (), dict, skipped=EMPTY)
                elif isinstance(item, Spoilt):
                    yield Row(number, (), dict, item.cause)
                else:
                    keys = tuple(item)
                    cells = [item[found[0]] if len(found) == 1 else _unclear(found) for found in layout(keys)]
                    yield Row(number, cells, item.copy, misnamed(keys))

    return RowSource(rows)


def _unclear(keys: list[str]) -> Cell:
    return Spoilt(f"is given twice, as `{keys[0]}` and as `{keys[1]}`") if keys else Blank.ABSENT


def _record(value: Any) -> dict[str, Cell] | Spoilt:
    return value if isinstance(value, dict) else Spoilt("is not a JSON object")


def _line_items(path: Path, dataset: Dataset) -> _Items:
    with opened(path, dataset) as file:
        for number, line in enumerate(iter(partial(file.readline, LARGEST_RECORD + len("\r\n")), ""), 1):
            if len(text := line.rstrip("\r\n")) > LARGEST_RECORD:
                raise Unreadable("bad_file", f"Row {number} of `{dataset.file}` is longer than 16 MiB.")
            if line.isspace():
                yield number, None
                continue
            if number == 1 and re.match(r"\s*\[\s*(\{|$)", line):
                raise Unreadable("bad_file", f"`{dataset.file}` holds one JSON list, so name it `.json`.")
            try:
                item = _record(DECODER.decode(text))
            except json.JSONDecodeError as error:
                item = Spoilt(f"is not JSON at column {error.pos + 1}: {_cause(error.msg, line[error.pos :])}")
            except (ValueError, ArithmeticError, RecursionError):
                item = Spoilt(_TOO_LARGE)
            yield number, item


def _cause(message: str, rest: str) -> str:
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if rest.startswith("```"):
        return "it has a Markdown code fence"
    if rest.startswith(("]", "}")) and message.startswith(("Expecting value", "Expecting property")):
        return "a value is missing, or there is a comma after the last one"
    return message[0].lower() + message[1:].removesuffix(" at").removesuffix(" starting")


def _list_items(path: Path, dataset: Dataset) -> _Items:
    with opened(path, dataset) as file:
        yield from enumerate(map(_record, _List(file, dataset.file)), 1)


class _List:
    """The items of a JSON list. The standard decoder reads each, from a window that slides over the file."""

    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._window, self._at, self._lines_passed = "", 0, 0

    def __iter__(self) -> Iterator[Any]:
        if not (first := self._peek()):
            return
        if first == "{":
            message = f"`{self._name}` must be a list of records, `[{{...}}, ...]`. With one a line, name it `.jsonl`."
            raise Unreadable("bad_file", message)
        self._take("[")
        if self._peek() != "]":
            yield self._item()
            while self._peek() == ",":
                self._take(",")
                yield self._item()
        self._take("]", "Expecting a comma or `]`")
        if self._peek():
            raise self._mistake("There is more after the list", self._at)

    def _slide(self) -> bool:
        if not (more := self._file.read(max(_CHUNK, len(self._window) - self._at))):
            return False
        self._lines_passed += self._window.count("\n", 0, self._at)
        self._window, self._at = self._window[self._at :] + more, 0
        return True

    def _peek(self) -> str:
        while True:
            blanks = _BLANKS.match(self._window, self._at)
            self._at = blanks.end() if blanks else self._at
            if self._at < len(self._window) or not self._slide():
                return self._window[self._at : self._at + 1]

    def _take(self, mark: str, complaint: str = "Expecting a list of records") -> None:
        if self._peek() != mark:
            raise self._mistake(complaint, self._at)
        self._at += 1

    def _item(self) -> Any:
        self._peek()
        while True:
            try:
                item, end = DECODER.raw_decode(self._window, self._at)
            except json.JSONDecodeError as error:
                # The window may have cut the record short, which only more text can tell.
                if len(self._window) - self._at > LARGEST_RECORD:
                    raise self._mistake(f"{error.msg}, or the record is longer than 16 MiB", error.pos) from None
                if not self._slide():
                    raise self._mistake(error.msg, error.pos) from None
            except (ValueError, ArithmeticError, RecursionError):
                raise self._mistake(f"It {_TOO_LARGE}", self._at) from None
            else:
                if end - self._at > LARGEST_RECORD:
                    message = f"The record at line {self._line(self._at)} of `{self._name}` is longer than 16 MiB."
                    raise Unreadable("bad_file", message)
                self._at = end
                return item

    def _line(self, at: int) -> int:
        return self._lines_passed + self._window.count("\n", 0, at) + 1

    def _mistake(self, message: str, at: int) -> Unreadable:
        rest = self._window[at : at + 3]
        cause = _cause(message, rest) if rest else "the file ends too soon"
        return Unreadable("bad_file", f"Line {self._line(at)} of `{self._name}` is not JSON: {cause}.")
