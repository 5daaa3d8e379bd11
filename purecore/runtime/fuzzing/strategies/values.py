"""Strategies for the values of a type."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import assert_never

from hypothesis import strategies as st

from purecore.analysis.domains import capacity, typical, wanted_of
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.plan.coverage import Reason
from purecore.model.types.validation import surely_fits, typed
from purecore.model.values import Value, identity
from purecore.runtime.fuzzing.strategies.scalars import KEYS, Values, ordered, strings

# Deeper in than this, a value has only what its type requires, so that recursive types end.
_DEEPEST = 5
# Hypothesis has room for only so many choices in one example. A longer collection is made from one key.
_MOST_ITEMS_DRAWN = 12
_ANYTHING = t.UnionType((t.BOOL, t.INT, t.STRING, t.ListType(t.INT), t.MapType(t.STRING), t.NULL))
_MAP_KEY = t.StringType(1, 12)


class Valid:
    def __init__(self, constants: Sequence[Value]) -> None:
        self._constants = constants
        self._known: dict[tuple[t.Type, str, int], Values] = {}

    def of(self, type: t.Type, hint: str = "", depth: int = 0) -> Values:
        """`hint` is the name of the field. A type that has no value gives an empty strategy."""
        place = type, hint, min(depth, _DEEPEST)
        if place not in self._known:
            self._known[place] = self._build(t.resolved(type), hint, depth)
        return self._known[place]

    def _build(self, type: t.Alternative | t.UnionType, hint: str, depth: int) -> Values:
        if type.untested:
            return st.nothing()
        match type:
            case t.OrderedType():
                return ordered(type, self._constants)
            case t.StringType():
                return strings(wanted_of(type), hint, self._constants, secret=type.secret)
            case t.EnumType():
                return st.sampled_from(type.members)
            case t.BoolType():
                return st.booleans()
            case t.NullType():
                return st.none()
            case t.UnionType():
                values = st.one_of([self.of(branch, hint, depth) for branch in type.branches])
                return values.filter(partial(surely_fits, type)) if type.is_guarded else values
            case t.RecordType() if depth < _DEEPEST:
                return self._record(type, depth)
            case t.CollectionType() if depth < _DEEPEST and (type.min or 0) <= _MOST_ITEMS_DRAWN:
                return self._collection(type, hint, depth)
            case t.AnyType():
                return self.of(_ANYTHING, hint, depth)
            case t.RecordType() | t.CollectionType():
                return _keyed(type, hint)
        assert_never(type)

    def _record(self, type: t.RecordType, depth: int) -> Values:
        fields = [(field, self.of(field.type, field.name, depth + 1)) for field in type.fields]
        required = {field.name: values for field, values in fields if not field.optional}
        optional = {field.name: values for field, values in fields if field.optional and not values.is_empty}
        order = [field.name for field in type.fields]
        drawn = st.fixed_dictionaries(required, optional=optional)
        return drawn.map(lambda record: {name: record[name] for name in order if name in record})

    def _collection(self, type: t.CollectionType, hint: str, depth: int) -> Values:
        items, least = self.of(type.item, hint, depth + 1), type.min or 0
        most = max(least, _MOST_ITEMS_DRAWN // (depth or 1) ** 2, 2)
        most = most if type.max is None else min(most, type.max)
        if items.is_empty:
            return _keyed(type, hint)
        if isinstance(type, t.MapType):
            return st.dictionaries(self.of(_MAP_KEY), items, min_size=least, max_size=most)
        # Nearly all the values of a small type are seldom drawn without a repeat.
        if type.unique and least > 1 and 0 < (capacity(type.item) or 0) < 4 * least:
            return _keyed(type, hint).flatmap(st.permutations)
        return st.lists(items, min_size=least, max_size=most, unique_by=identity if type.unique else None)


def _keyed(type: t.Type, hint: str) -> Values:
    """A key never changes whether a value is found."""
    if isinstance(typical(type, Key(0), hint, lean=True), Reason):
        return st.nothing()
    return KEYS.map(lambda key: typed(type, typical(type, key, hint, lean=True)))
