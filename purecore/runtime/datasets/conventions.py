"""What a file's plain cells show about its doubtful ones: `31/01/2024` settles `03/02/2024`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property

from purecore.model import types as t
from purecore.runtime.datasets.notation import POINT, date_readings, number_readings
from purecore.runtime.datasets.rows import Cell, Column, RowSource, Unreadable


class Conventions:
    """The file is read once more for its marks, and once for its dates, but only when a cell is in doubt."""

    def __init__(self, table: RowSource, columns: Sequence[Column]) -> None:
        self._table, self._columns = table, columns

    def decimal_mark(self, column: int, text: str, *, whole: bool) -> str | None:
        if not (shown := self._marks[column] or set().union(*self._marks)):
            # `1.250` is an ordinary number, unless something about it is not ordinary.
            return POINT if "." in text and not whole and not self._table.semicolons else None
        return next(iter(shown)) if len(shown) == 1 else None

    def date_order(self, column: int) -> str | None:
        return next(iter(shown)) if len(shown := self._orders[column]) == 1 else None

    @cached_property
    def _marks(self) -> list[set[str]]:
        return self._survey((t.IntType, t.DecimalType), number_readings)

    @cached_property
    def _orders(self) -> list[set[str]]:
        return self._survey((t.DateType, t.DateTimeType), date_readings)

    def _survey(self, sorts: tuple[type, ...], read: Callable[[str], Mapping[str, object]]) -> list[set[str]]:
        shown: list[set[str]] = [set() for _ in self._columns]
        # A file that breaks off is reported when the run gets there.
        with suppress(Unreadable), closing(self._table.rows()) as rows:
            concerned = [(n, each.type) for n, each in enumerate(self._columns) if _may_hold(each.type, sorts)]
            for row in rows:
                for index, type in () if row.flaw else concerned:
                    cell = row.cells[index]
                    for text in (cell,) if isinstance(cell, str) else _texts(cell, type, sorts):
                        if not text.isdigit() and len(readings := read(text.strip())) == 1:
                            shown[index].update(readings)
        return shown


def _may_hold(type: t.Type, sorts: tuple[type, ...]) -> bool:
    return any(isinstance(each, (*sorts, t.RecordType)) for each in t.alternatives(type))


def _texts(cell: Cell, type: t.Type, sorts: tuple[type, ...]) -> Iterator[str]:
    if not isinstance(cell, str | dict):
        return
    for branch in t.alternatives(type):
        if isinstance(branch, sorts) and isinstance(cell, str):
            yield cell
        elif isinstance(branch, t.RecordType) and isinstance(cell, dict):
            for field in branch.fields:
                yield from _texts(cell.get(field.name), field.type, sorts)
