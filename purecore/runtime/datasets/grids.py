"""Finds the header in a grid of cells, and lines up the rows below it."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from purecore.model import types as t
from purecore.model.spelling import counted
from purecore.runtime.datasets.rows import (
    Blank,
    Cell,
    Column,
    Row,
    Unreadable,
    missing_columns,
    near_misses,
    places_of,
)

# How far down a header is looked for.
HEAD_ROWS = 50
_TOTALS = re.compile(r"(grand |sub-?)?tota(l|ls|le|al|is)( geral| general| général)?:?|gesamt|summe", re.IGNORECASE)

# A row's number, its cells with text stripped and "" for none, and its flaw.
Line: TypeAlias = tuple[int, list[Cell], str]
# Where a column's cell stands, or for a record spread over `name.field` columns, where each field's does.
Place: TypeAlias = "int | dict[str, Place] | None"


class HeaderRow(NamedTuple):
    number: int
    names: list[str]
    places: list[Place]

    @property
    def found(self) -> int:
        return sum(place is not None for place in self.places)

    @property
    def used(self) -> list[int]:
        return [index for place in self.places for index in _indexes(place)]

    def lacks(self, columns: Sequence[Column]) -> list[Column]:
        return [column for column, place in zip(columns, self.places, strict=True) if place is None and column.needed]

    def near_misses(self, columns: Sequence[Column]) -> dict[str, str]:
        absent = (column.name for column, place in zip(columns, self.places, strict=True) if place is None)
        used = self.used
        return near_misses(absent, [name for index, name in enumerate(self.names) if index not in used])


def is_blank(cells: list[Cell]) -> bool:
    return cells.count("") == len(cells)


def best_header(head: Iterable[Line], columns: Sequence[Column]) -> HeaderRow | None:
    """The first row that names the most columns. If none names any, the first that is as full as most rows are."""
    wanted = {column.name for column in columns}
    candidates = []
    for number, cells, _ in head:
        if not is_blank(cells):
            names = [str(cell) for cell in cells]
            candidates.append(HeaderRow(number, names, [_place(c.name, c.type, names, wanted) for c in columns]))
    if not candidates:
        return None
    if (best := max(candidates, key=lambda each: each.found)).found:
        return best
    widths = [sum(map(bool, each.names)) for each in candidates]
    usual = sorted(widths)[len(widths) // 2]
    return next(each for each, width in zip(candidates, widths, strict=True) if width >= usual)


def checked(header: HeaderRow | None, columns: Sequence[Column], file: str) -> HeaderRow:
    if header is None:
        raise Unreadable("no_records", f"`{file}` is empty.")
    if missing := header.lacks(columns):
        used = header.used
        raise missing_columns(file, missing, [name for index, name in enumerate(header.names) if index not in used])
    wanted = {column.name for column in columns}
    for index in header.used:
        name = header.names[index]
        if len(places := places_of(name, header.names, wanted)) == 1 and name not in wanted:
            loose = (places_of(each, header.names, wanted) for each in wanted)
            places = next((each for each in loose if index in each), places)
        if len(places) > 1:
            where = f"Row {header.number} of `{file}`"
            raise Unreadable(
                "repeated_column", f"{where} names `{name}` in columns {places[0] + 1} and {places[1] + 1}."
            )
    return header


def _place(name: str, type: t.Type, names: list[str], wanted: set[str]) -> Place:
    if places := places_of(name, names, wanted):
        return places[0]
    record = t.resolved(t.without_null(type))
    # A recursive record ends where the header's dots do.
    if not isinstance(record, t.RecordType) or not any(each.count(".") > name.count(".") for each in names):
        return None
    fields = {field.name: _place(f"{name}.{field.name}", field.type, names, wanted) for field in record.fields}
    return {field: place for field, place in fields.items() if place is not None} or None


def _indexes(place: Place) -> Iterator[int]:
    if isinstance(place, dict):
        for each in place.values():
            yield from _indexes(each)
    elif place is not None:
        yield place


def _gathered(place: Place, cells: list[Cell]) -> Cell:
    if place is None:
        return Blank.ABSENT
    if isinstance(place, int):
        return Blank.EMPTY if cells[place] == "" else cells[place]
    fields = {name: _gathered(each, cells) for name, each in place.items()}
    return Blank.EMPTY if all(cell is Blank.EMPTY for cell in fields.values()) else fields


def rows_below(
    header: HeaderRow, columns: Sequence[Column], lines: Iterable[Line], width: int | None
) -> Generator[Row, None, None]:
    """`width` is how many cells a delimited row may have. A sheet has none, since its cells cannot slip sideways."""
    names, places = header.names, header.places
    plain = [place for place in places if isinstance(place, int)]
    is_plain = len(plain) == len(places)
    needed = (
        index for column, place in zip(columns, places, strict=True) if column.needed for index in _indexes(place)
    )
    least = max(needed, default=-1) + 1
    everything = partial(_by_name, names)
    # A row is held back until the next is seen, because only the last one can be the totals.
    held, held_cells = None, []
    for number, cells, flaw in lines:
        if number <= header.number or (is_blank(cells) and not flaw):
            continue
        if (size := len(cells)) != len(names):
            if width is not None and not flaw and (not least <= size <= width or any(cells[len(names) :])):
                flaw = f"has {counted(size, 'cell')}, but the header has {len(names)}"
                flaw += ". A cell that holds the separator needs quotes" * (size > len(names))
            if cells and str(cells[0]).startswith("```"):
                flaw = "is a Markdown code fence"
            cells += [""] * (len(names) - size)
        if is_plain and "" not in cells:
            wanted = [cells[place] for place in plain]
        else:
            wanted = [_gathered(place, cells) for place in places]
        if cells == names and not flaw:
            flaw = "repeats the header"
        if held is not None:
            yield held
        held, held_cells = Row(number, wanted, partial(everything, cells), flaw), cells
    if held is not None:
        label = next((cell for cell in held_cells if cell != ""), "")
        if isinstance(label, str) and _TOTALS.fullmatch(label):
            held = held._replace(flaw="looks like a row of totals. Delete it, or move it up if it is a record")
        yield held


def _by_name(names: list[str], cells: list[Cell]) -> dict[str, Cell]:
    return {name: cell for name, cell in zip(names, cells, strict=False) if name}
