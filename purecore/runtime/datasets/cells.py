"""Gives a cell the type of its column."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from typing import Any

from purecore.model import types as t
from purecore.model.checks import Dataset
from purecore.model.validation import fits, has_shape, typed
from purecore.model.values import Value, same
from purecore.model.wording import type_text
from purecore.runtime.datasets import notation
from purecore.runtime.datasets.conventions import Conventions
from purecore.runtime.datasets.documents import DECODER
from purecore.runtime.datasets.notation import Misread
from purecore.runtime.datasets.rows import Blank, Cell, Spoilt
from purecore.runtime.datasets.workbooks import Padded

# A spreadsheet writes truth values in its user's language.
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "1", "verdadeiro", "verdadero", "vrai", "wahr", "vero", "waar"), True),
    **dict.fromkeys(("false", "no", "0", "falso", "faux", "falsch", "onwaar"), False),
}
# Three decimals could be a group of thousands.
_PLAIN_DECIMAL = re.compile(r"-?[0-9]{1,30}(\.([0-9]{1,2}|[0-9]{4,30}))?").fullmatch
_ZERO_PADDED = re.compile(r"0[0-9]|\+").match
_SURROGATE = re.compile("[\ud800-\udfff]").search


class Unfilled(Misread):
    """The cell has nothing in it, and its type has no value for that."""


def as_text(cell: Cell) -> str:
    if isinstance(cell, str):
        notation.check_whole(cell)
        return _composed(cell)
    if isinstance(cell, Padded):
        return cell.shown
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, int | Decimal):
        return format(notation.bounded(Decimal(cell)), "f")
    raise Misread(cell.cause if isinstance(cell, Spoilt) else "is not text")


def _composed(text: str) -> str:
    if text.isascii():
        return text
    if _SURROGATE(text):
        raise Misread("has half of a surrogate pair, which is not a character")
    return unicodedata.normalize("NFC", text)


def as_it_is(cell: Cell) -> Value:
    if isinstance(cell, Spoilt):
        raise Misread(cell.cause)
    if isinstance(cell, list):
        return [as_it_is(item) for item in cell]
    if isinstance(cell, dict):
        return {_composed(name): as_it_is(member) for name, member in cell.items()}
    if isinstance(cell, str | Padded):
        return _composed(str(cell))
    return notation.bounded(cell) if isinstance(cell, Decimal) else "" if cell is Blank.EMPTY else cell


class CellReader:
    """Reads the cells of one column. It raises `Misread`, and leaves bounds to the validator."""

    def __init__(self, dataset: Dataset, conventions: Conventions, column: int) -> None:
        self._dataset = dataset
        self._decimal_mark = partial(conventions.decimal_mark, column)
        self._date_order = partial(conventions.date_order, column)

    def for_text(self, type: t.Type) -> Callable[[str], Value]:
        """`read`, for text that is not empty, with the choice by type made once."""
        type = t.resolved(type)
        return partial(_BY_TYPE[type.__class__], self, type)

    def field(self, field: t.Field, cell: Cell) -> Value | Blank:
        """An optional field with nothing in it is `ABSENT`."""
        if field.optional and (isinstance(cell, Blank) or (cell is None and not fits(field.type, None))):
            return Blank.ABSENT
        try:
            return self.read(field.type, cell)
        except Unfilled:
            if field.optional and cell == "":
                return Blank.ABSENT
            raise

    def read(self, type: t.Type, cell: Cell) -> Value:
        if isinstance(cell, Spoilt):
            raise Misread(cell.cause)
        if cell is None or isinstance(cell, Blank) or cell == "":
            return _nothing(type, cell)
        return self.for_text(type)(cell)

    def _string(self, type: t.StringType, cell: Cell) -> Value:
        return as_text(cell)

    def _any(self, type: t.AnyType, cell: Cell) -> Value:
        return as_it_is(cell)

    def _null(self, type: t.NullType, cell: Cell) -> Value:
        if not isinstance(cell, str) or cell.lower() != "null":
            raise Misread("must be empty")
        return None

    def _bool(self, type: t.BoolType, cell: Cell) -> Value:
        if (truth := _TRUTHS.get(str(cell).strip().lower())) is None:
            raise Misread("is not true or false")
        return truth

    def _decimal(self, type: t.Type, cell: Cell) -> Decimal:
        if isinstance(cell, str):
            if _PLAIN_DECIMAL(cell) and (self._dataset.decimal != notation.COMMA or "." not in cell):
                return Decimal(cell)
            shown = partial(self._decimal_mark, whole=isinstance(type, t.IntType))
            return notation.read_number(cell.strip(), self._dataset.decimal, shown)
        if isinstance(cell, bool) or not isinstance(cell, int | Decimal):
            raise Misread("is not a number")
        return notation.bounded(Decimal(cell))

    def _int(self, type: t.IntType, cell: Cell) -> Value:
        if (whole := int(number := self._decimal(type, cell))) != number:
            raise Misread("is not a whole number")
        return whole

    def _date(self, type: t.DateType, cell: Cell) -> Value:
        return notation.read_date(str(cell).strip(), self._dataset.dates, self._date_order)

    def _instant(self, type: t.DateTimeType, cell: Cell) -> Value:
        return notation.read_instant(str(cell).strip(), self._dataset.dates, self._date_order, self._dataset.offset)

    def _enum(self, type: t.EnumType, cell: Cell) -> Value:
        if any(same(cell, member) for member in type.members) and not isinstance(cell, Decimal):
            return as_it_is(cell)
        for sort in (t.STRING, t.DECIMAL, t.BOOL, t.NULL):
            try:
                value = self.read(sort, cell)
            except Misread:
                continue
            for member in type.members:
                if same(value, member):
                    return member
        return as_it_is(cell)

    def _union(self, type: t.UnionType, cell: Cell) -> Value:
        branches = t.alternatives(type)
        if not isinstance(cell, str | Padded | list | dict) and any(has_shape(each, cell) for each in branches):
            return typed(type, as_it_is(cell))
        # Any text is a string, so that branch comes last, unless a number would lose what is written.
        keeps_text = bool(_ZERO_PADDED(str(cell)))
        ranked = sorted(branches, key=lambda each: _rank(each, keeps_text))
        misfits, causes = [], []
        for branch in ranked:
            try:
                value = self.read(branch, cell)
            except Misread as cause:
                causes.append(cause)
                continue
            if fits(type, value):
                return value
            misfits.append(value)
        if misfits:
            return misfits[0]
        is_one = sum(not isinstance(each, t.NullType) for each in branches) == 1
        raise causes[0] if is_one else Misread(f"is not {type_text(type)}")

    def _list(self, type: t.ListType, cell: Cell) -> Value:
        items = _parsed(cell, list, 'a list in JSON, such as `["a", "b"]`')
        return [_inside(f"[{index}]", partial(self.read, type.item, item)) for index, item in enumerate(items)]

    def _map(self, type: t.MapType, cell: Cell) -> Value:
        members = _parsed(cell, dict, 'a map in JSON, such as `{"a": 1}`')
        return {_composed(key): _inside(key, partial(self.read, type.item, item)) for key, item in members.items()}

    def _record(self, type: t.RecordType, cell: Cell) -> Value:
        record = {}
        for name, member in _parsed(cell, dict, 'a record in JSON, such as `{"a": 1}`').items():
            field = type.field(name) or t.Field(name, type.others or t.ANY)
            if (value := _inside(name, partial(self.field, field, member))) is not Blank.ABSENT:
                record[_composed(name)] = value
        return record


def _rank(branch: t.Type, keeps_text: bool) -> int:
    if isinstance(branch, t.StringType | t.AnyType):
        return 0 if keeps_text else 3
    return 4 if isinstance(branch, t.NullType) else 2 if isinstance(branch, t.BoolType) else 1


def _nothing(type: t.Type, cell: Cell) -> Value:
    takes_text = any(has_shape(each, "") and fits(each, "") for each in t.alternatives(type))
    if cell == "" and takes_text:
        return ""
    if fits(type, None):
        return None
    if cell is Blank.EMPTY and takes_text:
        return ""
    raise Unfilled("is null" if cell is None else cell.value if isinstance(cell, Blank) else Blank.EMPTY.value)


def _parsed(cell: Cell, sort: type, wanted: str) -> Any:
    if isinstance(cell, str):
        try:
            cell = DECODER.decode(cell)
        except (ValueError, ArithmeticError):
            cell = None
    if not isinstance(cell, sort):
        raise Misread(f"is not {wanted}")
    return cell


def _inside(part: str, read: Callable[[], Any]) -> Any:
    try:
        return read()
    except Misread as cause:
        raise Misread(f"has a part `{part}` that {cause}") from None


_BY_TYPE: Mapping[type, Callable[[CellReader, Any, Cell], Value]] = {
    t.StringType: CellReader._string,
    t.AnyType: CellReader._any,
    t.NullType: CellReader._null,
    t.BoolType: CellReader._bool,
    t.DecimalType: CellReader._decimal,
    t.IntType: CellReader._int,
    t.DateType: CellReader._date,
    t.DateTimeType: CellReader._instant,
    t.EnumType: CellReader._enum,
    t.UnionType: CellReader._union,
    t.ListType: CellReader._list,
    t.MapType: CellReader._map,
    t.RecordType: CellReader._record,
}
