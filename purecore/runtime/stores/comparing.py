"""What changed in one store over a call, held against the saves that were expected of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from purecore.model import types as t
from purecore.model.logic.outcomes import Save
from purecore.model.source.suggestions import counted, listed
from purecore.model.types.comparing import close
from purecore.model.types.masking import masked
from purecore.model.values import Number, Value, identity
from purecore.runtime.checks.replies import saves_text
from purecore.runtime.results import Finding, failed, unchecked
from purecore.runtime.stores.cells import as_field, plain
from purecore.runtime.stores.tables import Row, Table, Unreadable

_MOST_SHOWN = 5
Fields = Mapping[str, Value]


def contents(rows: Iterable[Row]) -> Counter[str]:
    return Counter(map(repr, rows))


class Mismatch(NamedTuple):
    """It `is_certain` if no other writer could have brought it about."""

    finding: Finding
    is_certain: bool


class StoredEntity:
    """`saved` are the fields that some flow saves. No other is shown, or counted in the probe."""

    def __init__(self, table: Table, type: t.RecordType, saved: Sequence[str]) -> None:
        self.table, self.name, self._type = table, table.store.entity, type
        self.saved = saved or [field.name for field in type.fields]
        # Whether its rows have been seen to change while no call was being made.
        self.is_shared = False

    def fields(self, row: Row, names: Iterable[str]) -> dict[str, Value]:
        """Those of the fields that the row has."""
        columns = ((name, self.table.column(name, row)) for name in names)
        return {name: self._read(name, row[column]) for name, column in columns if column is not None}

    def mismatch(
        self,
        before: Sequence[Row],
        after: Sequence[Row],
        saves: Sequence[Save],
        *,
        older: Sequence[Row],
        tolerance: Number | None,
        headers: Mapping[str, str],
        is_refused: bool,
        may_save: bool,
    ) -> Mismatch | None:
        """`older` are the rows from before the case's first call.

        A flow cannot declare a deletion. So rows that go are in doubt only if it `may_save` this entity.
        """
        written, wanted = _not_in(before, after), self._by_row(saves, after)
        for name in dict.fromkeys(name for fields in wanted for name in fields) if after else ():
            if all(self.table.column(name, row) is None for row in after):
                raise Unreadable(f"it has no column for the field `{name}`. Name one in `columns`")

        def wrong(fields: Fields, row: Row) -> list[str]:
            found = self.fields(row, fields)
            return [name for name in fields if not close(fields[name], found.get(name), tolerance)]

        pairs = _matching([[at for at, row in enumerate(written) if not wrong(fields, row)] for fields in wanted])
        missing = [fields for place, fields in enumerate(wanted) if place not in pairs.values()]
        extra = [row for at, row in enumerate(written) if at not in pairs]
        # Writing what a row holds already leaves no trace.
        unseen = [
            x for x in missing if self._key_in(x, after) and any(not wrong(x, row) for row in before if row in after)
        ]
        if missing := [fields for fields in missing if fields not in unseen]:
            if not extra:
                message = f"The call wrote no row for a `{self.name}` that it should save."
                return Mismatch(failed("missing_row", message, expected=self._text(missing)), is_certain=True)
            named = [row for row in extra if self.table.is_named(row, headers)]
            fields, row = min(((x, y) for x in missing for y in named or extra), key=lambda pair: len(wrong(*pair)))
            message = f"The `{self.name}` that the call wrote has the wrong {listed(wrong(fields, row), 'and')}."
            shown = {"expected": self._text([fields]), "actual": self._text([self.fields(row, fields)])}
            return Mismatch(failed("wrong_field", message, **shown), is_certain=bool(named))
        if extra:
            rows, actual = counted(len(extra), "row"), self._text([self.fields(row, self.saved) for row in extra])
            message = f"The call wrote {rows} of `{self.name}` that it should not save."
            if is_refused:
                message = f"The call was refused, but it wrote {rows} of `{self.name}`."
            finding = failed("refused_write" if is_refused else "extra_row", message, actual=actual)
            return Mismatch(finding, any(self.table.is_named(row, headers) for row in extra) and not wanted)
        lost = len(before) - len(after)
        if is_refused and lost > 0:
            message = f"The call was refused, but it deleted {counted(lost, 'row')} of `{self.name}`."
            return Mismatch(failed("refused_write", message), is_certain=False)
        if may_save and lost > 0:
            message = f"The call left {counted(lost, 'row')} fewer of `{self.name}`, which no save explains."
            return Mismatch(unchecked(message), is_certain=False)
        if self._took_an_older_row(wanted, _not_in(after, before), older):
            cure = "If that is meant, give the row's key in the save, or name the columns that identify it in `key`."
            message = f"The call replaced an older row of `{self.name}`, and did not add one. {cure}"
            return Mismatch(unchecked(message), is_certain=False)
        if unseen:
            message = f"The `{self.name}` to be saved was there already. Mark an input `fresh=true`, or clean up."
            return Mismatch(unchecked(message), is_certain=True)
        return None

    def shortfall(self, before: Sequence[Row], after: Sequence[Row], saves: Sequence[Save]) -> Finding | None:
        """Whether many saves added too few rows. One under a key that was there already adds none."""
        names = [each.name for each in self._type.fields]
        known = {self._key_in(self.fields(row, names), before) for row in before} - {None}
        due = sum(self._key_in(fields, after or before) not in known for fields in self._by_row(saves, after or before))
        if (added := len(after) - len(before)) >= due:
            return None
        cure = "If a save is meant to replace a row, name the columns that identify it in `key`."
        message = f"The calls added fewer rows of `{self.name}` than they should save. {cure}"
        return failed("missing_row", message, expected=counted(due, "row"), actual=counted(added, "row"))

    def _took_an_older_row(self, wanted: Sequence[Fields], gone: Sequence[Row], older: Sequence[Row]) -> bool:
        """A save with no key may be meant to add a row, and a target that overwrites one instead loses data."""
        keys = {self._key_in(fields, gone) for fields in wanted}
        if None not in keys or not gone:
            return False
        names = [each.name for each in self._type.fields]
        unexplained = (row for row in gone if self._key_in(self.fields(row, names), gone) not in keys - {None})
        return bool(contents(unexplained) & contents(older))

    def _read(self, name: str, cell: object) -> Value:
        field = self._type.field(name)
        value = as_field(field.type, cell) if field else plain(cell)
        return None if value == "" and self.table.drops_empty_text else value

    def _key_in(self, fields: Fields, rows: Sequence[Row]) -> Hashable:
        """The key of the row that a save is of, if the save gives all of it."""
        by_column = {self.table.column(name, rows[0]): value for name, value in fields.items()} if rows else {}
        parts = [by_column.get(column) for column in self.table.key]
        return identity(parts) if parts and None not in parts else None

    def _by_row(self, saves: Sequence[Save], rows: Sequence[Row]) -> list[Fields]:
        """Of several saves under one key, only the outcome can be seen."""
        found: dict[Hashable, Fields] = {}
        for place, save in enumerate(saves):
            fields = {name: self._read(name, value) for name, value in save.fields.items()}
            key = self._key_in(fields, rows) or place
            found[key] = {**found.get(key, {}), **fields}
        return list(found.values())

    def _text(self, rows: Sequence[Fields]) -> str:
        shown = (masked(self._type, dict(fields)) for fields in rows[:_MOST_SHOWN])
        text = saves_text([Save(self.name, fields) for fields in shown if isinstance(fields, dict)])
        return text + (f", and {len(rows) - _MOST_SHOWN:,} more" if len(rows) > _MOST_SHOWN else "")


def _not_in(before: Sequence[Row], after: Sequence[Row]) -> list[Row]:
    """The rows that are new, or are not as they were."""
    old, found = contents(before), []
    for row in after:
        old[content := repr(row)] -= 1
        if old[content] < 0:
            found.append(row)
    return found


def _matching(candidates: Sequence[Sequence[int]]) -> dict[int, int]:
    """By row, the save that has it. A vague save yields to a precise one, so that as many as possible have a row."""
    owners: dict[int, int] = {}

    def place(save: int, tried: set[int]) -> bool:
        for row in sorted(candidates[save], key=owners.__contains__):
            if row not in tried:
                tried.add(row)
                if row not in owners or place(owners[row], tried):
                    owners[row] = save
                    return True
        return False

    for save in range(len(candidates)):
        place(save, set())
    return owners
