"""Finds the header in a grid of cells, and the place of each column in it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from purecore.model import types as t
from purecore.model.source.similarity import folded, is_typo, near_miss
from purecore.model.values.notation import number_readings
from purecore.model.values.raw import Cell
from purecore.runtime.datasets.rows import Column, Unreadable, missing_columns, places_of

# How far down a header is looked for.
HEAD_ROWS = 50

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
        return [index for place in self.places for index in indexes(place)]

    @property
    def unused(self) -> list[str]:
        used = self.used
        return [name for index, name in enumerate(self.names) if index not in used]

    def lacks(self, columns: Sequence[Column]) -> list[Column]:
        return [column for column, place in zip(columns, self.places, strict=True) if place is None and column.needed]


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
    # In a file without a header this row is a record, and even a record may spell one column's name.
    is_doubtful = header.found < 2
    unplaced = (column for column, place in zip(columns, header.places, strict=True) if place is None)
    may_hold_secret = is_doubtful and any(t.mentions_mark(column.type, "secret") for column in unplaced)
    if missing := header.lacks(columns):
        is_withheld = may_hold_secret or (is_doubtful and any(map(_looks_like_data, header.unused)))
        raise missing_columns(file, missing, None if is_withheld else header.unused)
    where = f"Row {header.number} of `{file}`"
    if not header.found and any(map(number_readings, header.names)):
        raise Unreadable("missing_column", f"{where} looks like a record, but the first row must name the columns.")
    for column, place in zip(columns, header.places, strict=True):
        for name in _absent(column.name, column.type, place):
            if stray := _meant_as(name, header.unused):
                advice = f"Rename it if it means `{name}`, or else add an empty column `{name}`."
                shown = f"a similar name in column {header.names.index(stray) + 1}" if may_hold_secret else f"`{stray}`"
                raise Unreadable("misnamed_column", f"{where} has {shown} but no `{name}`. {advice}")
    wanted = {column.name for column in columns}
    for index in header.used:
        name = header.names[index]
        if len(places := places_of(name, header.names, wanted)) == 1 and name not in wanted:
            loose = (places_of(each, header.names, wanted) for each in wanted)
            places = next((each for each in loose if index in each), places)
        if len(places) > 1:
            raise Unreadable(
                "repeated_column", f"{where} names `{name}` in columns {places[0] + 1} and {places[1] + 1}."
            )
    return header


def _looks_like_data(name: str) -> bool:
    return bool(name) and (not name[0].isalpha() or "@" in name or len(name) > 60)


def _place(name: str, type: t.Type, names: list[str], wanted: set[str]) -> Place:
    if places := places_of(name, names, wanted):
        return places[0]
    record = t.resolved(t.without_null(type))
    # A recursive record ends where the header's dots do.
    if not isinstance(record, t.RecordType) or not any(each.count(".") > name.count(".") for each in names):
        return None
    fields = {field.name: _place(f"{name}.{field.name}", field.type, names, wanted) for field in record.fields}
    return {field: place for field, place in fields.items() if place is not None} or None


def _absent(name: str, type: t.Type, place: Place) -> Iterator[str]:
    """The column, or those of its fields, for which the header has no place."""
    if place is None:
        yield name
    elif isinstance(place, dict) and isinstance(record := t.resolved(t.without_null(type)), t.RecordType):
        for field in record.fields:
            yield from _absent(f"{name}.{field.name}", field.type, place.get(field.name))


def _meant_as(name: str, unused: list[str]) -> str | None:
    record, _, field = name.rpartition(".")
    if not record:
        return near_miss(name, unused)
    for each in unused:
        start, dot, rest = each.rpartition(".")
        if dot and near_miss(record, [start]) and near_miss(field, [rest]):
            return each
        if not dot and (is_typo(folded(name), folded(each)) or folded(each) == folded(field)):
            return each
    return None


def indexes(place: Place) -> Iterator[int]:
    if isinstance(place, dict):
        for each in place.values():
            yield from indexes(each)
    elif place is not None:
        yield place
