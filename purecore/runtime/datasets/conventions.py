"""What a file's plain cells show about its doubtful ones: `31/01/2024` settles `03/02/2024`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property

from purecore.model import types as t
from purecore.model.plan.claims import Dataset
from purecore.model.types.cells import Habits
from purecore.model.values.notation import date_readings, number_readings
from purecore.model.values.raw import Cell
from purecore.runtime.datasets.rows import Column, RowSource, Unreadable


class Conventions:
    """The file is read once more for its marks, and once for its dates, but only when a cell is in doubt."""

    def __init__(self, table: RowSource, columns: Sequence[Column]) -> None:
        self._table, self._columns = table, columns

    def habits(self, dataset: Dataset, column: int) -> Habits:
        return Habits(
            dataset.decimal,
            dataset.dates,
            dataset.offset,
            marks=lambda: self._marks[column] or self._common_marks,
            orders=lambda: self._orders[column],
            semicolons=self._table.semicolons,
        )

    @cached_property
    def _common_marks(self) -> set[str]:
        """A column that also takes text is no witness for others, since its `1.2` may be a version."""
        witnesses = (
            marks
            for marks, column in zip(self._marks, self._columns, strict=True)
            if not any(isinstance(each, t.StringType) for each in t.alternatives(column.type))
        )
        return set().union(*witnesses)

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
                for index, type in () if row.flaw or row.skipped else concerned:
                    cell = row.cells[index]
                    for text in _texts(cell, type, sorts):
                        if not text.isdigit() and len(readings := read(text.strip())) == 1:
                            shown[index].update(readings)
        return shown


def _may_hold(type: t.Type, sorts: tuple[type, ...]) -> bool:
    return any(isinstance(each, (*sorts, t.RecordType, t.CollectionType)) for each in t.alternatives(type))


def _texts(cell: Cell, type: t.Type, sorts: tuple[type, ...]) -> Iterator[str]:
    if not isinstance(cell, str | dict | list):
        return
    for branch in t.alternatives(type):
        if isinstance(branch, sorts) and isinstance(cell, str):
            yield cell
        elif isinstance(branch, t.RecordType) and isinstance(cell, dict):
            for field in branch.fields:
                yield from _texts(cell.get(field.name), field.type, sorts)
        elif isinstance(branch, t.CollectionType) and not isinstance(cell, str):
            for item in cell.values() if isinstance(cell, dict) else cell:
                yield from _texts(item, branch.item, sorts)
