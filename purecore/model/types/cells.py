"""Gives a cell the type of its column. A repair reads the values of a payload in the same way."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Collection
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple, assert_never

from purecore.model import types as t
from purecore.model.source.similarity import near_miss
from purecore.model.types.printing import type_text
from purecore.model.types.validation import fits, typed
from purecore.model.values import Value, notation, same
from purecore.model.values.notation import Ambiguous, Misread
from purecore.model.values.raw import DECODER, Blank, Cell, Padded, Spoilt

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
        return cell if cell.isascii() else _composed(cell)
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


class Habits(NamedTuple):
    """What is known of how a column is written: what the `dataset` line states, and what other cells show."""

    decimal: str | None = None
    dates: str | None = None
    offset: str | None = None
    marks: Callable[[], Collection[str]] = tuple
    orders: Callable[[], Collection[str]] = tuple
    # Semicolons are what a spreadsheet writes where the comma is the decimal mark.
    semicolons: bool = False


class CellReader:
    """Reads the cells of one column. It raises `Misread`, and leaves bounds to the validator."""

    def __init__(self, habits: Habits) -> None:
        self._habits = habits

    def for_text(self, declared: t.Type) -> Callable[[Cell], Value]:
        """`read`, for a cell that is not empty, with the choice by type made once."""
        type = t.resolved(declared)
        habits = self._habits
        match type:
            case t.StringType():
                return as_text
            case t.AnyType():
                return as_it_is
            case t.NullType():
                return _null
            case t.BoolType():
                return _truth
            case t.DecimalType():
                return partial(self.number, type)
            case t.IntType():
                return partial(self._int, type)
            case t.DateType():
                return lambda cell: notation.read_date(str(cell).strip(), habits.dates, self._date_order)
            case t.DateTimeType():
                return lambda cell: notation.read_instant(
                    str(cell).strip(), habits.dates, self._date_order, habits.offset
                )
            case t.EnumType():
                return partial(self._enum, type)
            case t.UnionType():
                return partial(self._union, type)
            case t.ListType():
                return partial(self._list, type)
            case t.MapType():
                return partial(self._map, type)
            case t.RecordType():
                return partial(self._record, type)
        assert_never(type)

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

    def number(self, type: t.Type, cell: Cell) -> Decimal:
        """With any fraction that it has. The type only helps to tell the decimal mark."""
        if isinstance(cell, str):
            if _PLAIN_DECIMAL(cell) and (self._habits.decimal != notation.COMMA or "." not in cell):
                return Decimal(cell)
            return notation.read_number(cell.strip(), self._habits.decimal, partial(self._decimal_mark, type))
        if isinstance(cell, bool) or not isinstance(cell, int | Decimal):
            raise Misread("is not a number")
        return notation.bounded(Decimal(cell))

    def _decimal_mark(self, type: t.Type, readings: dict[str, Decimal]) -> str | None:
        """For text such as `1.250`, which has either three decimals or a group of thousands."""
        fractional, grouped = sorted(readings, key=lambda mark: abs(readings[mark]))
        grid = 1 if isinstance(type, t.IntType) else type.grid if isinstance(type, t.DecimalType) else None
        # Nobody writes three decimals where the type has fewer, whatever the other cells do.
        may_be_fractional = grid is None or (grid * 100) % 1 != 0
        if marks := self._habits.marks():
            mark = next(iter(marks))
            return mark if len(marks) == 1 and (mark == grouped or may_be_fractional) else None
        # Bounds show nothing: a record that breaks them must not be read as one that keeps them.
        type_shows_it = may_be_fractional and grid is not None
        return fractional if type_shows_it and fractional == notation.POINT and not self._habits.semicolons else None

    def _date_order(self) -> str | None:
        return next(iter(orders)) if len(orders := self._habits.orders()) == 1 else None

    def _int(self, type: t.IntType, cell: Cell) -> Value:
        if (whole := int(number := self.number(type, cell))) != number:
            raise Misread("is not a whole number")
        return whole

    def _enum(self, type: t.EnumType, cell: Cell) -> Value:
        if any(same(cell, member) for member in type.members) and not isinstance(cell, Decimal):
            return as_it_is(cell)
        for sort in (t.STRING, t.DECIMAL, t.BOOL, t.NULL):
            try:
                value = self.number(type, cell) if sort is t.DECIMAL else self.read(sort, cell)
            except Misread:
                continue
            for member in type.members:
                if same(value, member):
                    return member
        return as_it_is(cell)

    def _union(self, type: t.UnionType, cell: Cell) -> Value:
        branches = t.alternatives(type)
        if not isinstance(cell, str | Padded | list | dict) and any(each.has_shape(cell) for each in branches):
            return typed(type, as_it_is(cell))
        # Any text is a string, so that branch comes last, unless a number would lose what is written.
        keeps_text = bool(_ZERO_PADDED(str(cell)))
        ranked = sorted(branches, key=lambda each: _rank(each, keeps_text))
        misfits, causes = [], []
        doubt = None
        for branch in ranked:
            # A number or a date that is in doubt is not thereby text.
            if doubt and isinstance(branch, t.StringType | t.AnyType):
                break
            try:
                value = self.read(branch, cell)
            except Ambiguous as cause:
                doubt = cause
                continue
            except Misread as cause:
                causes.append(cause)
                continue
            if fits(type, value):
                return value
            misfits.append(value)
        if doubt:
            raise doubt
        if misfits:
            return misfits[0]
        is_one = sum(not isinstance(each, t.NullType) for each in branches) == 1
        raise causes[0] if is_one else Misread(f"is not {type_text(type)}")

    def _list(self, type: t.ListType, cell: Cell) -> Value:
        items = parsed(type, cell)
        return [_inside(f"[{index}]", partial(self.read, type.item, item)) for index, item in enumerate(items)]

    def _map(self, type: t.MapType, cell: Cell) -> Value:
        members = parsed(type, cell)
        return {_composed(key): _inside(key, partial(self.read, type.item, item)) for key, item in members.items()}

    def _record(self, type: t.RecordType, cell: Cell) -> Value:
        record, members = {}, parsed(type, cell)
        if strays := [name for name in members if type.field(name) is None]:
            for absent in (each.name for each in type.fields if each.optional and each.name not in members):
                if stray := near_miss(absent, strays):
                    raise Misread(misnamed_member(absent, stray), nameless=f"has a member named nearly like `{absent}`")
        for name, member in members.items():
            field = type.field(name) or t.Field(name, type.others or t.ANY)
            if (value := _inside(name, partial(self.field, field, member))) is not Blank.ABSENT:
                record[_composed(name)] = value
        return record


def _null(cell: Cell) -> Value:
    if not isinstance(cell, str) or cell.lower() != "null":
        raise Misread("must be empty")
    return None


def _truth(cell: Cell) -> Value:
    if (truth := _TRUTHS.get(str(cell).strip().lower())) is None:
        raise Misread("is not true or false")
    return truth


def misnamed_member(name: str, stray: str) -> str:
    return f'has `{stray}` but no `{name}`. Rename it if it means `{name}`, or else add `"{name}": null`'


def _rank(branch: t.Type, keeps_text: bool) -> int:
    if isinstance(branch, t.StringType | t.AnyType):
        return 0 if keeps_text else 3
    return 4 if isinstance(branch, t.NullType) else 2 if isinstance(branch, t.BoolType) else 1


def _nothing(type: t.Type, cell: Cell) -> Value:
    takes_text = any(each.has_shape("") and fits(each, "") for each in t.alternatives(type))
    if cell == "" and takes_text:
        return ""
    if fits(type, None):
        return None
    if cell is Blank.EMPTY and takes_text:
        return ""
    raise Unfilled("is null" if cell is None else cell.value if isinstance(cell, Blank) else Blank.EMPTY.value)


def parsed(type: t.CollectionType | t.RecordType, cell: Cell) -> Any:
    """The list or the object that a cell is, or spells in JSON. Its parts are not read yet."""
    if isinstance(cell, str):
        try:
            cell = DECODER.decode(cell)
        except (ValueError, ArithmeticError):
            cell = None
    if isinstance(type, t.ListType):
        if not isinstance(cell, list):
            raise Misread('is not a list in JSON, such as `["a", "b"]`')
    elif not isinstance(cell, dict):
        noun = "map" if isinstance(type, t.MapType) else "record"
        raise Misread(f'is not a {noun} in JSON, such as `{{"a": 1}}`')
    return cell


def _inside(part: str, read: Callable[[], Any]) -> Any:
    try:
        return read()
    except Misread as cause:
        sort = Ambiguous if isinstance(cause, Ambiguous) else Misread
        nameless = f"has a part that {cause.nameless}"
        raise sort(f"has a part `{part}` that {cause.cause}", cause.option, nameless) from None
