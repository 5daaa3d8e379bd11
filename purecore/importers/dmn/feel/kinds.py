"""FEEL's types, as far as a model declares them or its expressions show them.

Many models declare no types. So a type is changed in place when a use of it teaches something, and the model is
translated again until nothing more is learnt.
"""

from __future__ import annotations

from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum

import attrs

from purecore.grammar.nodes.expressions import Scalar
from purecore.importers.dmn.codes import Untranslatable
from purecore.model.source.spans import Span
from purecore.model.values import same, value_text


class Kind(StrEnum):
    NUMBER = "a number"
    STRING = "a string"
    BOOLEAN = "a boolean"
    DATE = "a date"
    INSTANT = "a date and time"
    TIME = "a time"
    SECONDS = "a days and time duration"
    MONTHS = "a years and months duration"
    LIST = "a list"
    CONTEXT = "a context"
    NULL = "null"
    UNKNOWN = "a value of no known type"


DURATIONS = (Kind.SECONDS, Kind.MONTHS)
ORDERED = (Kind.NUMBER, Kind.STRING, Kind.DATE, Kind.INSTANT, Kind.TIME, *DURATIONS)


@attrs.define(eq=False)
class Type:
    """`name` is that of an item definition. Only an `inferred` type may learn its kind, or gain a field.

    A `transposed` context holds a list for each output of a table, where FEEL has a list of contexts.
    """

    kind: Kind
    name: str = ""
    item: Slot | None = None
    fields: dict[str, Slot] = attrs.Factory(dict)
    members: list[Scalar] = attrs.Factory(list)
    bounds: dict[str, Scalar] = attrs.Factory(dict)
    whole: bool = False
    inferred: bool = False
    transposed: bool = False


@attrs.define(eq=False)
class Slot:
    """Where a value stands: an input, a field or a list's item. Only a `given` one may learn that it can be null."""

    type: Type
    nullable: bool = False
    given: bool = False


def unknown() -> Type:
    return Type(Kind.UNKNOWN, inferred=True)


def item_of(type: Type) -> Slot:
    if type.item is None:
        type.item = Slot(unknown(), given=True)
    return type.item


def type_of(value: Scalar) -> Type:
    if isinstance(value, date):
        return Type(Kind.INSTANT if isinstance(value, datetime) else Kind.DATE)
    if value is None or isinstance(value, bool):
        return Type(Kind.NULL if value is None else Kind.BOOLEAN)
    return Type(Kind.NUMBER if isinstance(value, int | Decimal) else Kind.STRING)


def plain(type: Type) -> Type:
    """The type of what is computed from such values, which need not keep to their members or bounds."""
    return type if type.kind in (Kind.LIST, Kind.CONTEXT, Kind.UNKNOWN) else Type(type.kind)


class Lessons:
    """Changes types, and counts the changes. `guessing` is the last resort for what only meets other unknowns."""

    def __init__(self) -> None:
        self.count = 0
        self.guessing = False
        self.strangers: list[tuple[str, Span]] = []
        self.place: Span | None = None

    def kind(self, type: Type, like: Type) -> None:
        if type.kind is Kind.UNKNOWN and type.inferred and like.kind not in (Kind.UNKNOWN, Kind.NULL):
            type.kind, type.whole, type.item, type.fields = like.kind, like.whole, like.item, dict(like.fields)
            self.count += 1
        elif type.kind is Kind.DATE and type.inferred and like.kind is Kind.INSTANT:
            type.kind = Kind.INSTANT
            self.count += 1

    def field(self, type: Type, name: str) -> Slot | None:
        self.kind(type, Type(Kind.CONTEXT))
        if type.kind is Kind.CONTEXT and type.inferred and name not in type.fields:
            type.fields[name] = Slot(unknown(), given=True)
            self.count += 1
        return type.fields.get(name)

    def nullable(self, slot: Slot | None) -> None:
        if slot is not None and slot.given and not slot.nullable:
            slot.nullable = True
            self.count += 1

    def member(self, type: Type, value: Scalar) -> None:
        """Admit a value that the model uses although its list of allowed values lacks it."""
        if type.members and value is not None and not any(same(value, each) for each in type.members):
            type.members.append(value)
            self.count += 1
            if self.place is not None:
                self.strangers.append((value_text(value), self.place))

    def ordered(self, type: Type) -> None:
        """The strings of an enum have no order, so one that is put in order is no enum."""
        if type.members and type.kind is Kind.STRING:
            type.members = []
            self.count += 1

    def receive(self, slot: Slot, given: Slot, seen: frozenset[Type] = frozenset()) -> None:
        """Make a parameter fit to take an argument."""
        wanted, actual = slot.type, given.type
        if given.nullable:
            self.nullable(slot)
        if wanted is actual or wanted in seen or actual.kind is Kind.NULL:
            return
        self.kind(wanted, actual)
        self.kind(actual, wanted)
        if wanted.kind is not actual.kind and Kind.UNKNOWN not in (wanted.kind, actual.kind):
            raise Untranslatable(f"it passes {actual.kind} where {wanted.kind} is declared")
        if wanted.whole and not actual.whole:
            wanted.whole = False
            self.count += 1
        if wanted.kind is Kind.LIST and actual.item:
            self.receive(item_of(wanted), actual.item, seen | {wanted})
        for name, field in list(wanted.fields.items()):
            if (source := self.field(actual, name)) is None:
                raise Untranslatable(f"it passes a context that lacks `{name}`")
            self.receive(field, source, seen | {wanted})

    def joined(self, first: Type, second: Type) -> Type:
        """A type that holds the values of both."""
        if self.guessing:
            self.kind(first, second)
            self.kind(second, first)
        if first is second or second.kind is Kind.NULL:
            return plain(first)
        if first.kind is Kind.NULL:
            return plain(second)
        if first.kind is not second.kind or first.fields.keys() != second.fields.keys():
            return Type(Kind.UNKNOWN)
        fields = {name: self._joined_slot(slot, second.fields[name]) for name, slot in first.fields.items()}
        item = self._joined_slot(first.item, second.item) if first.item and second.item else first.item or second.item
        return Type(first.kind, item=item, fields=fields, transposed=first.transposed)

    def _joined_slot(self, first: Slot, second: Slot) -> Slot:
        return Slot(self.joined(first.type, second.type), first.nullable or second.nullable)

    def require(self, type: Type, user: str, *kinds: Kind) -> None:
        if len(kinds) == 1 or self.guessing:
            self.kind(type, Type(kinds[0]))
        if type.kind not in (*kinds, Kind.NULL):
            raise Untranslatable(f"{user} is not supported on {type.kind}")
