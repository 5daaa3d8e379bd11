"""Says what each row of a grid is, given its header: a record, a title, empty, or a mistake."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial

from purecore.model import types as t
from purecore.model.source.similarity import folded
from purecore.model.source.suggestions import counted
from purecore.model.types.cells import CellReader, Habits
from purecore.model.types.validation import fits
from purecore.model.values.notation import Misread, date_readings, number_readings
from purecore.model.values.raw import Blank, Cell
from purecore.runtime.datasets.grids import HeaderRow, Line, Place, indexes, is_blank
from purecore.runtime.datasets.rows import EMPTY, TITLE, Column, Row, Unreadable

_TOTALS = re.compile(r"(?i)((grand |sub-?)?tota(l|ls|le|al|is)( geral| general| général)?|gesamt|summe) ?(\(.*\))?:?")


class Layout:
    def __init__(
        self, header: HeaderRow, columns: Sequence[Column], below: Sequence[list[Cell]], widest: int = 0
    ) -> None:
        """`below` are the rows just under the header. `widest` is how many cells a row may have, unless it is 0."""
        self.header, self.columns, self.widest, self._below = header, columns, widest, below
        placed = list(zip(columns, header.places, strict=True))
        self._needed = [index for column, place in placed if column.needed for index in indexes(place)]
        self._named = {folded(name) for name in header.names if name}
        # A row may leave out empty cells at its end, but one cell alone is a note, or has another separator.
        self.fewest = max(max(self._needed, default=-1) + 1, min(len(self._named), 2))
        types = {place: column.type for column, place in placed if isinstance(place, int)}
        containers = (t.RecordType, t.CollectionType)
        self.json_places = {index for index, type in types.items() if _offers(type, *containers)}
        # Any text is a string, so only the other columns tell a record from a title.
        self._telling = {
            index: type
            for index, type in types.items()
            if index not in self.json_places and not _offers(type, t.StringType, t.AnyType)
        }
        names = {*filter(None, header.names), *self._named, *(column.name for column in columns)}
        self._spellings = {mark + name.casefold() for name in names for mark in ("", "\ufeff")}

    def rows(self, lines: Iterable[Line]) -> Generator[Row, None, None]:
        """Every row but the header. A record waits until the next is seen, since only the last can be the totals."""
        held: Row | None = None
        try:
            for row in self._classified(lines):
                if row.skipped:
                    yield row
                    continue
                if held is not None:
                    yield held
                held = row
        except Unreadable:
            if held is not None:
                yield held
            raise
        if held is not None:
            label = next((cell for cell in held.everything().values() if cell != ""), "")
            if isinstance(label, str) and _TOTALS.fullmatch(label):
                held = held._replace(flaw="looks like a row of totals. Delete it, or move it up if it is a record")
            yield held

    def reads_as_record(self, cells: list[Cell], share: float = 0.5) -> bool:
        """Whether the row has numbers, dates and the like in this share of the places where the header wants them."""
        given = {index: cells[index] for index in self._telling if index < len(cells) and cells[index] != ""}
        read = sum(_reads_as(self._telling[index], cell) for index, cell in given.items())
        is_full = _filled(cells) > 2 or all(index < len(cells) and cells[index] != "" for index in self._needed)
        return is_full and read > 0 and read >= share * len(given)

    def _classified(self, lines: Iterable[Line]) -> Iterator[Row]:
        names, places, start = self.header.names, self.header.places, self.header.number
        plain = [place for place in places if isinstance(place, int)]
        is_plain = len(plain) == len(places)
        # The row of a header that puts the columns elsewhere, while the rows are under it.
        other_header = 0
        for number, cells, flaw in lines:
            if number == start:
                other_header = 0
            elif is_blank(cells) and not flaw:
                yield Row(number, (), dict, skipped=EMPTY)
            elif self._is_header(cells):
                is_same = number > start and _folded_names(cells) == _folded_names(names)
                other_header = 0 if is_same else number
                flaw = "repeats the header" if is_same else f"is another header, besides the one in row {start}"
                yield Row(number, (), dict, f"{flaw}. Keep one header, above all the records")
            elif other_header:
                yield Row(number, (), dict, f"is under the header in row {other_header}, not the one in row {start}")
            elif number < start and self._may_be_record(cells):
                flaw = f"looks like a record, but is above the header in row {start}. Move it down, or delete it"
                yield Row(number, (), dict, flaw)
            elif number < start:
                yield Row(number, (), dict, skipped=TITLE)
            else:
                if len(cells) != len(names):
                    flaw = flaw or self._size_flaw(cells)
                    cells += [""] * (len(names) - len(cells))
                if is_plain and "" not in cells:
                    wanted = [cells[place] for place in plain]
                else:
                    wanted = [_gathered(place, cells) for place in places]
                yield Row(number, wanted, partial(_by_name, names, cells), flaw)

    def _size_flaw(self, cells: list[Cell]) -> str:
        size, width = len(cells), len(self.header.names)
        if str(cells[0]).startswith("```"):
            return "is a Markdown code fence"
        if not self.widest or (self.fewest <= size <= self.widest and not any(cells[width:])):
            return ""
        advice = ". A cell that holds the separator needs quotes" * (size > width)
        return f"has {counted(size, 'cell')}, but the header has {width}{advice}"

    def _is_header(self, cells: list[Cell]) -> bool:
        # Folding every cell of every row would be slow.
        if self._spellings.isdisjoint(map(str.casefold, map(str, cells))):
            return False
        given = {folded(str(cell)) for cell in cells if cell != ""}
        shared = given & self._named
        if len(shared) < min(len(self._named), 2) or self.reads_as_record(cells):
            return False
        needed = {folded(self.header.names[index]) for index in self._needed}
        return 2 * len(shared) > min(len(given), len(self._named)) or (bool(needed) and needed <= shared)

    def _may_be_record(self, cells: list[Cell]) -> bool:
        """Whether the row fills the needed columns as records do. A title has words where they have numbers."""
        given = {index: cell for index, cell in enumerate(cells) if cell != ""}
        if len(given) < min(2, len(self._named)) or (len(given) < 3 and not given.keys() >= set(self._needed)):
            return False
        # A record may have a bad cell.
        return sum(not self._suits(index, cell) for index, cell in given.items()) <= len(given) // 4

    def _suits(self, index: int, cell: Cell) -> bool:
        if index in self._telling:
            return _reads_as(self._telling[index], cell)
        forms = {_form(row[index]) for row in self._below if index < len(row) and row[index] != ""}
        return not forms or _form(cell) in forms


def _form(cell: Cell) -> tuple[bool, bool]:
    return bool(number_readings(str(cell))), bool(date_readings(str(cell)))


def _offers(type: t.Type, *sorts: type) -> bool:
    return any(isinstance(each, sorts) for each in t.alternatives(type))


def _reads_as(type: t.Type, cell: Cell) -> bool:
    """Whatever its bounds, and even if it has two readings."""
    if _offers(type, t.IntType, t.DecimalType) and number_readings(str(cell)):
        return True
    if _offers(type, t.DateType, t.DateTimeType) and date_readings(str(cell)):
        return True
    try:
        return fits(type, CellReader(Habits()).read(type, cell))
    except Misread:
        return False


def _filled(cells: list[Cell]) -> int:
    return len(cells) - cells.count("")


def _folded_names(cells: Sequence[Cell]) -> str:
    return "\n".join(folded(str(cell)) for cell in cells).rstrip("\n")


def _gathered(place: Place, cells: list[Cell]) -> Cell:
    if place is None:
        return Blank.ABSENT
    if isinstance(place, int):
        return Blank.EMPTY if cells[place] == "" else cells[place]
    fields = {name: _gathered(each, cells) for name, each in place.items()}
    return Blank.EMPTY if all(cell is Blank.EMPTY for cell in fields.values()) else fields


def _by_name(names: list[str], cells: list[Cell]) -> dict[str, Cell]:
    return {name: cell for name, cell in zip(names, cells, strict=False) if name}
