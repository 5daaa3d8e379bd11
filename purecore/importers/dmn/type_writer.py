"""Writes FEEL's types as the language's, and declares the named ones that are used."""

from __future__ import annotations

from collections.abc import Iterator

from purecore.grammar.formatting.quoting import NOWHERE, word
from purecore.grammar.nodes.declarations import TypeDeclaration
from purecore.grammar.nodes.document import Comment, Item
from purecore.grammar.nodes.types import Field, RecordType, TypeExpression
from purecore.importers.dmn.feel.kinds import Kind, Slot, Type, item_of
from purecore.importers.dmn.feel.temporal import SECONDS_IN_A_DAY
from purecore.importers.xml_nodes import comments, enum_type, named_type, or_null
from purecore.model.types.printing import BUILT_IN_TYPES

_BUILT_IN = {
    Kind.STRING: "String",
    Kind.BOOLEAN: "Bool",
    Kind.DATE: "Date",
    Kind.INSTANT: "DateTime",
    Kind.NULL: "Null",
    **dict.fromkeys((Kind.UNKNOWN, Kind.FUNCTION, Kind.RANGE), "Any"),
}
_NAMED = {
    Kind.TIME: ("Time", "Seconds since midnight.", named_type("Decimal", min=0, below=SECONDS_IN_A_DAY)),
    Kind.CLOCK: ("OffsetTime", "A time with an offset, on the first day of 1970.", named_type("DateTime")),
    Kind.SECONDS: ("DayTimeDuration", "Seconds.", named_type("Decimal")),
    Kind.MONTHS: ("YearMonthDuration", "Months.", named_type("Int")),
}
RESERVED_TYPE_NAMES = (*BUILT_IN_TYPES, *(name for name, _, _ in _NAMED.values()))


class TypeWriter:
    def __init__(self) -> None:
        self._written: dict[Type | Kind, None] = {}

    def spell(self, slot: Slot) -> TypeExpression:
        type = slot.type
        if type.name:
            self._written[type] = None
        written = named_type(type.name) if type.name else self._structure(type)
        return or_null(written) if slot.nullable else written

    def _structure(self, type: Type) -> TypeExpression:
        if type.members:
            return enum_type(type.members)
        if type.kind in _NAMED:
            self._written[type.kind] = None
            return named_type(_NAMED[type.kind][0])
        if type.kind is Kind.LIST:
            return named_type("List", self.spell(item_of(type)))
        if type.kind is Kind.CONTEXT:
            fields = (Field(word(name), False, self.spell(slot), NOWHERE) for name, slot in type.fields.items())
            return RecordType(tuple(fields), (), NOWHERE)
        if type.kind is not Kind.NUMBER:
            return named_type(_BUILT_IN[type.kind], **type.bounds)
        if type.whole and all(isinstance(value, int) for value in type.bounds.values()):
            inclusive = {"above": ("min", 1), "below": ("max", -1), "min": ("min", 0), "max": ("max", 0)}
            edges = ((inclusive[key], value) for key, value in type.bounds.items() if isinstance(value, int))
            return named_type("Int", **{key: value + step for (key, step), value in edges})
        return named_type("Decimal", **type.bounds, step=1 if type.whole else None)

    def declarations(self) -> Iterator[Item | Comment]:
        """Of the types that were spelt, and those that they need."""
        done: set[Type | Kind] = set()
        while waiting := [each for each in self._written if each not in done]:
            done.update(waiting)
            for each in waiting:
                if isinstance(each, Kind):
                    name, unit, written = _NAMED[each]
                    yield from comments(unit)
                    yield TypeDeclaration(word(name), written, NOWHERE)
                else:
                    yield TypeDeclaration(word(each.name), self._structure(each), NOWHERE)
