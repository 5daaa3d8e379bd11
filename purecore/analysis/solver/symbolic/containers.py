"""Unknown lists, records and maps."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, combinations, count
from typing import TYPE_CHECKING, Any

from purecore.analysis.domains import capacity, has_uncounted, sized
from purecore.analysis.seeding import Key
from purecore.analysis.solver.arithmetic.linear import ONE, ZERO, Linear, amount, either, exactly, total
from purecore.analysis.solver.arithmetic.operations import at_most, below, is_zero
from purecore.analysis.solver.arithmetic.terms import (
    FALSE,
    TRUE,
    Term,
    Variable,
    conjunction,
    disjunction,
    equivalence,
    implication,
    negation,
    within,
)
from purecore.analysis.solver.symbolic.relations import all_different, equal
from purecore.analysis.solver.symbolic.space import Alternative, NoValue, Settling
from purecore.analysis.solver.symbolic.text_relations import texts_equal
from purecore.analysis.solver.symbolic.values import NULL, Items, Members, Symbolic, Tail, Text, merged, surely, text_of
from purecore.model import types as t
from purecore.model.intervals.sets import INFINITY
from purecore.model.plan.coverage import Reason
from purecore.model.values import Value, identity
from purecore.model.values.paths import ABSENT, Content

# The most items that a witness has, and the most that a type's minimum can have written out.
_MOST_ITEMS = 10_000
_MOST_WRITTEN = 200

if TYPE_CHECKING:
    from purecore.analysis.solver.symbolic.unknowns import Unknown


class _Holder(Alternative):
    def __init__(self, owner: Unknown, type: t.Type) -> None:
        super().__init__(owner, type)
        self.store = owner.space.store
        self.known_type: t.Type | None = type
        self.is_deep: bool = owner.above.count(type) >= 2

    def child(self, field: t.Field, key: str | int, held: Content = ABSENT) -> Unknown:
        return self.owner.part(field, key, self, held)

    def size_variable(self, type: t.CollectionType, most: int | None = None) -> Variable:
        least = type.min or 0
        most = min((limit for limit in (type.max, most) if limit is not None), default=None)
        size = Variable(self.store, least, INFINITY if most is None else max(least, most), self)
        size.cap = within(size, ((0, _MOST_ITEMS),))
        return size

    def samples(self, type: t.CollectionType, size: int) -> Any:
        if isinstance(value := sized(type, size, Key(0, *self.owner.path), self.owner.field.name), Reason):
            raise NoValue
        return value


class UnknownList(_Holder, Items):
    """Its first items are written out. A witness has no more than those if the conditions read them all."""

    type: t.ListType

    def __init__(self, owner: Unknown, type: t.ListType) -> None:
        super().__init__(owner, type)
        self.value = surely(self)
        self._field = t.Field(owner.field.name.removesuffix("s"), type.item)
        self._items: dict[Hashable, Unknown] = {}
        most = capacity(type.item) if type.unique else None
        if most is not None and has_uncounted(type.item) and owner.space.takes_undeclared():
            most = None
        self._length = self.size_variable(type, most)
        self.size = amount(self._length)
        level = owner.space.level
        written = level.inner_items if any(isinstance(each, t.ListType) for each in owner.above) else level.items
        self._written = min(self._length.high, max(written, min(self._length.low, _MOST_WRITTEN)))
        if self._length.high > self._written:
            beyond = Variable(self.store, 0, 1)
            beyond.definition = equivalence(beyond.is_set, below(exactly(self._written), self.size))
            beyond.cap = negation(beyond.is_set)
            self.tail = Tail(beyond.is_set, self.size - self._written, lambda key: self._item(("tail", key)).value)

    def entries(self) -> Sequence[tuple[Term, Symbolic]]:
        return [(self._has(place), self._item(place).value) for place in range(self._written)]

    def at(self, index: Linear) -> Symbolic:
        if not index.terms and index.denominator == 1 and 0 <= index.constant < _MOST_ITEMS:
            return self._item(index.constant).value
        found = [(is_zero(index - place), self._item(place).value) for place in range(self._written)]
        if self.tail is not None:
            found.append((conjunction(self.tail.exists, at_most(exactly(self._written), index)), self.tail.item(index)))
        return merged(found)

    def rules(self, active: int) -> Iterator[Term]:
        if self.type.unique:
            read = sorted(place for place, item in self._items.items() if isinstance(place, int) and item.mask & active)
            yield from all_different(self.store, [(self._has(place), self._item(place).value) for place in read])

    def settle(self, near: Any, settling: Settling) -> Content:
        length = settling.problem.pick(self._length, len(near))
        spare = self.samples(self.type, length) if length > len(near) else []
        items: list[Any] = []
        for place, draft in enumerate([*near, *spare[len(near) :]][:length]):
            is_sample = place >= len(near) and place not in self._items
            items.append(draft if is_sample else self._item(place).settle(draft, settling))
        if self.type.unique and len(set(map(identity, items))) < length:
            self._part_duplicates(items, settling)
        return items

    def _part_duplicates(self, items: list[Any], settling: Settling) -> None:
        """Replace the repeated items that the conditions do not read."""
        read = {place for place, item in self._items.items() if item in settling.problem.involved}
        taken = {identity(item) for place, item in enumerate(items) if place in read}
        spare = self.samples(self.type, len(items))
        for place, item in enumerate(items):
            if place not in read:
                items[place] = next(each for each in (item, *spare) if identity(each) not in taken)
                taken.add(identity(items[place]))

    def _has(self, place: int) -> Term:
        return within(self._length, ((place + 1, INFINITY),))

    def _item(self, key: Hashable) -> Unknown:
        if key not in self._items:
            self._items[key] = self.child(self._field, key if isinstance(key, int) else -1)
        return self._items[key]


class PinnedList(_Holder):
    """A list whose length is pinned, and some of whose items are not."""

    type: t.ListType

    def __init__(self, owner: Unknown, type: t.ListType, held: list[Value]) -> None:
        super().__init__(owner, type)
        field = t.Field(owner.field.name.removesuffix("s"), type.item)
        self._items = [self.child(field, place, item) for place, item in enumerate(held)]
        self.value = surely(Items((TRUE, item.value) for item in self._items))

    def rules(self, active: int) -> Iterator[Term]:
        if self.type.unique:
            # Two pinned items may be equal on purpose.
            verdicts = all_different(self.store, [(TRUE, item.value) for item in self._items])
            yield from (verdict for verdict in verdicts if verdict is not FALSE)

    def settle(self, near: Any, settling: Settling) -> Content:
        return [item.settle(draft, settling) for item, draft in zip(self._items, near, strict=True)]  # type: ignore[misc]


class UnknownRecord(_Holder, Members):
    """With `held`, it is a record or a map that has those members, but for the ones that are free."""

    def __init__(self, owner: Unknown, type: t.RecordType | t.MapType, held: dict[str, Value] | None) -> None:
        super().__init__(owner, type if held is None else t.ANY)
        self.value = surely(self)
        self._held = held or {}
        self._children: dict[str, Unknown] = {}
        keys = [*self._held, *(key for key in owner.space.free_within(owner.path) if isinstance(key, str))]
        item = type.item if isinstance(type, t.MapType) else t.ANY
        self._is_open = held is None and isinstance(type, t.RecordType) and not type.closed
        self._others = (isinstance(type, t.RecordType) and type.others) or t.ANY
        self._further: Variable | None = None
        self._strays: dict[Text, Unknown] = {}
        self._fields = {} if held is None else {key: t.Field(key, item, optional=True) for key in keys}
        if isinstance(type, t.RecordType):
            declared = {field.name: field for field in type.fields}
            self._fields = declared | {key: field for key, field in self._fields.items() if key not in declared}

    def keys(self) -> Sequence[str]:
        return tuple(self._fields)

    def member(self, key: str) -> tuple[Term, Symbolic]:
        if key not in self._fields:
            return self._stray(text_of(key))
        child = self._child(key)
        return child.is_present, child.value

    def look_up(self, key: Text, equal: Callable[[Text, Text], Term]) -> tuple[Term, Symbolic]:
        has, value = super().look_up(key, equal)
        if key.known is not None:
            return has, value
        is_stray, stray = self._stray(key)
        is_stray = conjunction(is_stray, *(negation(equal(key, text_of(name))) for name in self._fields))
        return disjunction(has, is_stray), merged([(is_stray, stray), (negation(is_stray), value)])

    def further(self) -> Linear:
        if self._further is None and self._is_open and self.owner.space.takes_undeclared():
            self._further = Variable(self.store, 0, INFINITY, self)
        return ZERO if self._further is None else amount(self._further)

    def _stray(self, key: Text) -> tuple[Term, Symbolic]:
        """A field that the record does not declare."""
        if (has_any := below(ZERO, self.further())) is FALSE:
            return FALSE, NULL
        if key not in self._strays:
            self._strays[key] = self.child(t.Field("", self._others, optional=True), key.known or "")
        has = conjunction(has_any, self._strays[key].is_present)
        return has, merged([(has, self._strays[key].value), (negation(has), NULL)])

    def settle(self, near: Any, settling: Settling) -> Content:
        settled = {**near, **{key: self._child(key).settle(near.get(key, ABSENT), settling) for key in self._fields}}
        return {key: value for key, value in settled.items() if value is not ABSENT}

    def _child(self, key: str) -> Unknown:
        if key not in self._children:
            self._children[key] = self.child(self._fields[key], key, self._held.get(key, ABSENT))
        return self._children[key]


class UnknownMap(_Holder, Members):
    """It has an entry for each key that is looked up, and as many others as make up its size."""

    type: t.MapType

    def __init__(self, owner: Unknown, type: t.MapType) -> None:
        super().__init__(owner, type)
        self.value = surely(self)
        self._size = self.size_variable(type)
        self._entries: dict[Text, Unknown] = {}

    def keys(self) -> None:
        return None

    def member(self, key: str) -> tuple[Term, Symbolic]:
        return self.look_up(text_of(key), texts_equal)

    def look_up(self, key: Text, equal: Callable[[Text, Text], Term]) -> tuple[Term, Symbolic]:
        if key not in self._entries:
            name = key.known or ""
            self._entries[key] = self.child(t.Field(name, self.type.item, optional=True), name)
        return self._entries[key].is_present, self._entries[key].value

    def size(self) -> Linear:
        return amount(self._size)

    def rules(self, active: int) -> Iterator[Term]:
        read = self._read(active)
        for (key, entry), (other_key, other) in combinations(read, 2):
            if (same_key := texts_equal(key, other_key)) is not FALSE:
                agree = equivalence(entry.is_present, other.is_present), equal(self.store, entry.value, other.value)
                yield implication(same_key, conjunction(*agree))
        if read and (self._size.mask & active or self.type.max is not None):
            firsts = (
                conjunction(entry.is_present, *(negation(texts_equal(key, earlier)) for earlier, _ in read[:place]))
                for place, (key, entry) in enumerate(read)
            )
            yield at_most(total(either(first, ONE, ZERO) for first in firsts), self.size())

    def settle(self, near: Any, settling: Settling) -> Content:
        problem = settling.problem
        size = problem.pick(self._size, len(near)) if self._size.mask & problem.active else None
        read: dict[str, Any] = {}
        for key, entry in self._read(problem.active):
            name = "".join(each if isinstance(each, str) else settling.spelt.get(each, "") for each in key.pieces)
            read.setdefault(name, entry.settle(near.get(name, ABSENT), settling))
        kept = {key: value for key, value in read.items() if value is not ABSENT}
        others = [key for key in near if key not in read]
        size = max(self._size.low, min(len(kept) + len(others), self._size.high)) if size is None else size
        for key in others[: max(0, size - len(kept))]:
            kept[key] = self.child(t.Field(key, self.type.item), key).settle(near[key], settling)
        if len(kept) < size:
            samples = self.samples(self.type, size)
            names = (name for name in chain(samples, map("key-{}".format, count())) if name not in read | kept)
            for value in list(samples.values())[len(kept) :]:
                kept[next(names)] = value
        return {key: kept[key] for key in (*near, *kept) if key in kept}

    def _read(self, active: int) -> list[tuple[Text, Unknown]]:
        read = [(key, entry) for key, entry in self._entries.items() if entry.mask & active]
        return sorted(read, key=lambda pair: (pair[0].known is None, pair[0].known or ""))
