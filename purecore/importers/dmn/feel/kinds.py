"""FEEL's types, as far as a model declares them or its expressions show them.

Many models declare no types. So a type is changed in place when a use of it teaches something, and the model is
translated again until nothing more is learnt.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from datetime import date, datetime
from enum import StrEnum
from typing import Any

import attrs

from purecore.grammar.nodes.expressions import Scalar
from purecore.importers.dmn.codes import Mismatch, Untranslatable
from purecore.model.source.spans import Span
from purecore.model.values import Value, is_number, same, value_text


class Kind(StrEnum):
    NUMBER = "a number"
    STRING = "a string"
    BOOLEAN = "a boolean"
    DATE = "a date"
    INSTANT = "a date and time"
    TIME = "a time"
    # It is kept as an instant on the first day of 1970.
    CLOCK = "a time with an offset"
    SECONDS = "a days and time duration"
    MONTHS = "a years and months duration"
    LIST = "a list"
    CONTEXT = "a context"
    FUNCTION = "a function"
    RANGE = "a range"
    NULL = "null"
    UNKNOWN = "a value of no known type"


DURATIONS = (Kind.SECONDS, Kind.MONTHS)
DATED = (Kind.DATE, Kind.INSTANT)
TIMES = (Kind.TIME, Kind.CLOCK)
ORDERED = (Kind.NUMBER, Kind.STRING, *DATED, *TIMES, *DURATIONS)
# FEEL rounds every result to so many digits, and an input is taken to have no more than a float holds.
MOST_DIGITS, INPUT_DIGITS = 34, 15
BOUNDS = {"min": ">=", "above": ">", "max": "<=", "below": "<"}
ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_DEEPEST_LIST = 20


@attrs.define(eq=False)
class Type:
    """`name` is that of an item definition. Only an `inferred` type may learn its kind, or gain a field.

    A `transposed` context holds a list for each output of a table, where FEEL has a list of contexts. A `closed` one
    is known to have no further entries. A number has at most so many `digits`. A time or an instant `is_local` if it
    is known to have been written with no offset, and not if it is known to have one. A date that `is_day` never learns
    that it has a time.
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
    closed: bool = False
    digits: int = INPUT_DIGITS
    is_local: bool | None = None
    is_day: bool = False
    # For what may be a value or a list of such values, to any depth: their type.
    leaf: Slot | None = None
    # For a mix of types: whether a time or a duration is among them, which the language cannot tell from the others.
    hides_times: bool = False

    def holds(self, test: Callable[[Type], bool], depth: int = 8) -> bool:
        """Whether it passes the test, or has an item or an entry that does."""
        inner = (*self.fields.values(), *filter(None, [self.item])) if depth else ()
        return test(self) or any(each.type.holds(test, depth - 1) for each in inner)

    @property
    def holds_times(self) -> bool:
        return self.holds(lambda each: each.hides_times or each.kind in (*TIMES, *DURATIONS))

    def refuse_hidden_times(self, other: Type | None = None) -> None:
        """For values that are compared with each other, or with those of the `other` type."""
        if other is not None and other.kind in (Kind.NULL, Kind.STRING, Kind.BOOLEAN):
            return
        is_mix = other is not None and other.holds_times and self.holds(lambda each: each.is_mix)
        if is_mix or self.holds(lambda each: each.hides_times):
            raise Untranslatable("it compares values of mixed types, of which one is a time or a duration")

    def is_static(self, seen: frozenset[Type] = frozenset()) -> bool:
        """Whether it is or holds a function or a range, which the language has no value for."""
        inner = () if self in seen else (*self.fields.values(), *filter(None, [self.item]))
        return self.kind in (Kind.FUNCTION, Kind.RANGE) or any(each.type.is_static(seen | {self}) for each in inner)

    def allows(self, value: Value) -> bool:
        """Whether a value keeps to the members and the bounds."""
        return (not self.members or any(same(value, member) for member in self.members)) and all(
            ORDERS[BOUNDS[key]](value, bound)
            for key, bound in self.bounds.items()
            if type(value) is type(bound) or (is_number(value) and is_number(bound))
        )

    @property
    def is_mix(self) -> bool:
        return self.kind is Kind.UNKNOWN and not self.inferred

    @property
    def is_sure(self) -> bool:
        return not self.inferred and self.kind is not Kind.UNKNOWN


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


def leaf_of(slot: Slot) -> Slot:
    """What lies within any number of lists."""
    nullable = slot.nullable
    for _ in range(_DEEPEST_LIST):
        slot = slot.type.leaf or (slot.type.item if slot.type.kind is Kind.LIST else None) or slot
        nullable |= slot.nullable
    return Slot(slot.type, nullable)


def type_of(value: Scalar) -> Type:
    if isinstance(value, date):
        return Type(Kind.INSTANT if isinstance(value, datetime) else Kind.DATE)
    if value is None or isinstance(value, bool):
        return Type(Kind.NULL if value is None else Kind.BOOLEAN)
    if isinstance(value, str):
        return Type(Kind.STRING)
    return Type(Kind.NUMBER, digits=len(value_text(value).lstrip("-0").replace(".", "")) or 1)


def plain(type: Type) -> Type:
    """The type of what is computed from such values, which need not keep to their members or bounds."""
    if type.kind in (Kind.LIST, Kind.CONTEXT, Kind.UNKNOWN):
        return type
    return Type(type.kind, digits=type.digits, is_local=type.is_local)


_UNTEACHING = (Kind.UNKNOWN, Kind.NULL, Kind.FUNCTION, Kind.RANGE)


class Lessons:
    """Changes types, and counts the changes. `guessing` is the last resort for what only meets other unknowns."""

    def __init__(self) -> None:
        self.count = 0
        self.guessing = False
        self.strangers: list[tuple[str, Span]] = []
        self.place: Span | None = None
        # Where a type is certainly wrong, so that the value is always null, and why.
        self.nulls: dict[tuple[str, Span], None] = {}

    def note_null(self, problem: Mismatch) -> None:
        if self.place is not None:
            self.nulls[str(problem), self.place] = None

    def kind(self, type: Type, like: Type) -> None:
        if type.kind is Kind.UNKNOWN and type.inferred and like.kind not in _UNTEACHING:
            type.kind, type.whole, type.item, type.fields = like.kind, like.whole, like.item, dict(like.fields)
            self.count += 1
        elif type.kind is Kind.DATE and type.inferred and not type.is_day and like.kind is Kind.INSTANT:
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
        if wanted.kind is Kind.NUMBER and actual.digits > wanted.digits:
            wanted.digits = actual.digits
            self.count += 1
        if actual.holds_times and wanted.kind is Kind.UNKNOWN and not wanted.hides_times:
            wanted.hides_times = True
            self.count += 1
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
        if (first.kind, first.fields.keys(), first.transposed) != (
            second.kind,
            second.fields.keys(),
            second.transposed,
        ):
            one, other = leaf_of(Slot(first)), leaf_of(Slot(second))
            is_nested = one.type.kind is other.type.kind and one.type.kind in (*ORDERED, Kind.BOOLEAN)
            hides_times = first.holds_times or second.holds_times
            leaf = self._joined_slot(one, other) if is_nested else None
            return Type(Kind.UNKNOWN, leaf=leaf, hides_times=hides_times)
        fields = {name: self._joined_slot(slot, second.fields[name]) for name, slot in first.fields.items()}
        item = self._joined_slot(first.item, second.item) if first.item and second.item else first.item or second.item
        closed, digits = first.closed and second.closed, max(first.digits, second.digits)
        both = Type(first.kind, item=item, fields=fields, transposed=first.transposed, closed=closed, digits=digits)
        both.hides_times = first.hides_times or second.hides_times
        return both

    def _joined_slot(self, first: Slot, second: Slot) -> Slot:
        return Slot(self.joined(first.type, second.type), first.nullable or second.nullable)

    def require(self, type: Type, user: str, *kinds: Kind) -> None:
        if len(kinds) == 1 or self.guessing:
            self.kind(type, Type(kinds[0]))
        if type.kind not in (*kinds, Kind.NULL):
            if type.is_sure:
                raise Mismatch(f"{user} does not take {type.kind}")
            raise Untranslatable(f"{user} is not supported on {type.kind}")
