"""Values that depend on unknowns, and the faults met on the way to them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

from purecore.analysis.solver.arithmetic.dates import offset_of
from purecore.analysis.solver.arithmetic.linear import ONE, ZERO, Linear, choice, either, exactly, total
from purecore.analysis.solver.arithmetic.operations import at_most, below, floor, is_multiple, is_zero
from purecore.analysis.solver.arithmetic.terms import (
    FALSE,
    TRUE,
    Term,
    conjunction,
    constant_truth,
    disjunction,
    negation,
)
from purecore.model import types as t
from purecore.model.types.base import Shape, Type
from purecore.model.types.ranges import position
from purecore.model.values import Temporal, Value

if TYPE_CHECKING:
    from purecore.analysis.solver.symbolic.texts import UnknownText


class Scalar(NamedTuple):
    kind: Shape
    amount: Linear
    # An instant's offset, in minutes.
    offset: Linear = ZERO


class Text(NamedTuple):
    """A concatenation. No piece is empty, and no two known pieces are neighbours."""

    pieces: tuple[str | UnknownText, ...]

    @property
    def known(self) -> str | None:
        if not self.pieces:
            return ""
        return self.pieces[0] if len(self.pieces) == 1 and isinstance(self.pieces[0], str) else None


class Tail(NamedTuple):
    """The items of a list beyond those that are written out. `item` gives an arbitrary one for each key."""

    exists: Term
    size: Linear
    item: Callable[[Hashable], Symbolic]


class Container:
    # The type that an unknown is known to have.
    known_type: Type | None = None
    # Whether it lies so deep in a recursive type that it is not compared part by part.
    is_deep = False


class Items(Container):
    """A list, of those entries whose guards hold."""

    tail: Tail | None = None

    def __init__(self, entries: Iterable[tuple[Term, Symbolic]]) -> None:
        self._entries = [entry for entry in entries if entry[0] is not FALSE]
        self.size = total(either(guard, ONE, ZERO) for guard, _ in self._entries)

    def entries(self) -> Sequence[tuple[Term, Symbolic]]:
        return self._entries

    def at(self, index: Linear) -> Symbolic:
        """Its value matters only for an index within the list."""
        found, place = [], ZERO
        for guard, item in self.entries():
            found.append((conjunction(guard, is_zero(index - place)), item))
            place += either(guard, ONE, ZERO)
        return merged(found)


class Members(Container):
    """A record or a map."""

    def __init__(self, members: Mapping[str, Symbolic]) -> None:
        self._members = members

    def keys(self) -> Sequence[str] | None:
        """The keys that it may have, or None if it may have any."""
        return tuple(self._members)

    def further(self) -> Linear:
        """How many members it has besides those of its `keys`."""
        return ZERO

    def member(self, key: str) -> tuple[Term, Symbolic]:
        """Whether it has the key, and what reading that gives."""
        return (TRUE, self._members[key]) if key in self._members else (FALSE, NULL)

    def look_up(self, key: Text, equal: Callable[[Text, Text], Term]) -> tuple[Term, Symbolic]:
        if (known := key.known) is not None:
            return self.member(known)
        hits = [(equal(key, text_of(name)), *self.member(name)) for name in self.keys() or ()]
        has = disjunction(*(conjunction(hit, present) for hit, present, _ in hits))
        missed = negation(disjunction(*(hit for hit, _, _ in hits)))
        return has, merged([*((hit, value) for hit, _, value in hits), (missed, NULL)])

    def numbered(self, key: Symbolic) -> tuple[Term, Symbolic] | None:
        """As `look_up`, for a whole number, if that can be done without spelling it."""
        return None

    def written(self) -> Sequence[Entry] | None:
        """Its entries, whose keys differ, if they can all be listed."""
        if (keys := self.keys()) is None or self.further() != ZERO:
            return None
        found = [(key, *self.member(key)) for key in keys]
        return [(has, surely(text_of(key)), value) for key, has, value in found if has is not FALSE]

    def size(self) -> Linear:
        return total(either(self.member(key)[0], ONE, ZERO) for key in self.keys() or ()) + self.further()


# A formula stands for a boolean.
Payload: TypeAlias = Term | Scalar | Text | Items | Members | None
# What a value is under each guard. The guards exclude one another, and one holds unless there was a fault.
Symbolic: TypeAlias = tuple[tuple[Term, Payload], ...]
# Whether a map has it, its key and its value.
Entry: TypeAlias = tuple[Term, Symbolic, Symbolic]
Sort = TypeVar("Sort", Term, Scalar, Text, Items, Members)

NULL: Symbolic = ((TRUE, None),)


def surely(payload: Payload) -> Symbolic:
    return ((TRUE, payload),)


def numeric(amount: Linear) -> Symbolic:
    return ((TRUE, Scalar(Shape.DECIMAL, amount)),)


def text_of(*pieces: str | UnknownText) -> Text:
    joined: list[str | UnknownText] = []
    for piece in pieces:
        if joined and isinstance(piece, str) and isinstance(joined[-1], str):
            joined[-1] += piece
        elif piece != "":
            joined.append(piece)
    return Text(tuple(joined))


def constant(value: Value) -> Symbolic:
    match value:
        case None:
            return NULL
        case bool():
            return surely(constant_truth(value))
        case str():
            return surely(text_of(value))
        case list():
            return surely(Items((TRUE, constant(item)) for item in value))
        case dict():
            return surely(Members({key: constant(member) for key, member in value.items()}))
    if isinstance(value, Temporal):
        offset = offset_of(value) if isinstance(value, datetime) else 0
        return surely(Scalar(t.shape_of(value), exactly(position(value)), exactly(offset)))
    return numeric(exactly(value if isinstance(value, int) else Fraction(value)))


def options(value: Symbolic, sort: type[Sort]) -> list[tuple[Term, Sort]]:
    return [(guard, payload) for guard, payload in value if isinstance(payload, sort)]


def scalar(value: Symbolic, kind: Shape) -> tuple[Term, Scalar]:
    """When the value is of this kind, and what it is then."""
    for guard, payload in value:
        if isinstance(payload, Scalar) and payload.kind is kind:
            return guard, payload
    return FALSE, Scalar(kind, ZERO)


def merged(choices: Iterable[tuple[Term, Symbolic]]) -> Symbolic:
    """The value whose guard holds. The guards exclude one another, and if none holds the value does not matter."""
    groups: dict[Hashable, list[tuple[Term, Payload]]] = {}
    for outer, value in choices:
        if outer is TRUE:
            return value
        for inner, payload in value:
            if (guard := conjunction(outer, inner)) is not FALSE:
                key = payload.kind if isinstance(payload, Scalar) else Term if isinstance(payload, Term) else payload
                groups.setdefault(key, []).append((guard, payload))
    return tuple(
        (TRUE if len(groups) == 1 else disjunction(*(guard for guard, _ in group)), _joined(tuple(group)))
        for group in groups.values()
    )


def _joined(group: Symbolic) -> Payload:
    first = group[0][1]
    if all(payload == first for _, payload in group):
        return first
    if truths := options(group, Term):
        return disjunction(*(conjunction(guard, truth) for guard, truth in truths))
    scalars = options(group, Scalar)
    amounts, offsets = zip(*(((guard, each.amount), (guard, each.offset)) for guard, each in scalars), strict=True)
    return Scalar(scalars[0][1].kind, choice(amounts), choice(offsets))


class Trail:
    """The faults of an evaluation, by code. They are added in the order in which they would be met: the first wins."""

    __slots__ = ("faults", "is_clear")

    def __init__(self) -> None:
        self.faults: dict[str, Term] = {}
        self.is_clear = TRUE

    def fail(self, code: str, when: Term) -> None:
        if when is not FALSE and (first := conjunction(self.is_clear, when)) is not FALSE:
            self.faults[code] = disjunction(self.faults.get(code, FALSE), first)
            self.is_clear = conjunction(self.is_clear, negation(when))

    def require(self, code: str, condition: Term, when: Term = TRUE) -> None:
        if condition is not TRUE:
            self.fail(code, conjunction(when, negation(condition)))

    def follow(self, other: Trail, when: Term = TRUE) -> None:
        for code, fault in other.faults.items():
            self.fail(code, conjunction(when, fault))

    def only(self, value: Symbolic, sort: type[Sort], when: Term = TRUE) -> list[tuple[Term, Sort]]:
        """The options of one sort. Any other is a fault."""
        found = options(value, sort)
        if len(found) < len(value):
            self.require("wrong_type", disjunction(*(guard for guard, _ in found)), when)
        return found

    def truth(self, value: Symbolic, when: Term = TRUE) -> Term:
        found = self.only(value, Term, when)
        return found[0][1] if found else FALSE

    def number(self, value: Symbolic, when: Term = TRUE) -> Linear:
        guard, found = scalar(value, Shape.DECIMAL)
        self.require("wrong_type", guard, when)
        return found.amount

    def whole(self, value: Symbolic, when: Term = TRUE) -> Linear:
        number = self.number(value, when)
        self.require("wrong_type", is_multiple(number, Fraction(1)), when)
        return floor(number)

    def index(self, value: Symbolic, size: Linear, when: Term) -> Linear:
        place = self.whole(value, when)
        self.require("bad_index", conjunction(at_most(ZERO, place), below(place, size)), when)
        return place

    def key(self, value: Symbolic, when: Term) -> Symbolic:
        """The options that a map can have as a key: strings and whole numbers."""
        is_number, number = scalar(value, Shape.DECIMAL)
        if is_number is FALSE:
            return tuple(self.only(value, Text, when))
        texts = options(value, Text)
        is_whole = conjunction(is_number, is_multiple(number.amount, Fraction(1)))
        self.require("wrong_type", disjunction(is_whole, *(guard for guard, _ in texts)), when)
        return (*texts, (is_number if texts else TRUE, number))
