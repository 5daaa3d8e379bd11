"""Inputs from all over a domain: some seeded ones, or all that there are."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, date, datetime
from itertools import product
from math import prod

from purecore.analysis.domains import typical
from purecore.analysis.domains.listing import few_values
from purecore.analysis.domains.scalars import scalar_domain
from purecore.analysis.search.coordinates import CENT
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.plan.coverage import Reason
from purecore.model.types.ranges import Ordered, line_of, moved, steps_within, times
from purecore.model.types.validation import surely_fits, typed
from purecore.model.values import Value
from purecore.model.values.paths import ABSENT, Content

_DEEPEST = 4
_MOST_ITEMS = 5
# Where a type sets no bound, samples keep to what ordinary code is written for.
_ORDINARY: dict[type, tuple[Ordered, Ordered]] = {
    t.IntType: (-(10**6), 10**6),
    t.DecimalType: (-(10**6), 10**6),
    t.DateType: (date(1971, 1, 1), date(2099, 12, 31)),
    t.DateTimeType: (datetime(1971, 1, 1, tzinfo=UTC), datetime(2037, 12, 31, tzinfo=UTC)),
}
# On a line of more values than this, an even spread would hold no small ones.
_WIDE = 10**4
_MANY_TIMES = 100


def every_input(fields: Sequence[t.Field], most: int) -> list[dict[str, Value]] | None:
    """None if there are more than `most`, or they cannot be listed."""
    columns: list[list[Content]] = []
    for field in fields:
        values = [] if t.mentions_mark(field.type, "untested") else few_values(field.type, most)
        columns.append([*values, *[ABSENT] * field.optional])
        if not values or prod(map(len, columns)) > most:
            return None
    rows = (zip(fields, row, strict=True) for row in product(*columns))
    return [{field.name: value for field, value in row if value is not ABSENT} for row in rows]


def scattered_inputs(fields: Sequence[t.Field], key: Key) -> dict[str, Value] | None:
    """One sample. In some, values of one type are nearly equal, which chance alone would never make them."""
    sampler = _Sampler(echoes=key.child("echo").below(3) == 0)
    return sampler.record(fields, key, ABSENT, 0)


class _Sampler:
    def __init__(self, *, echoes: bool) -> None:
        self._echoes = echoes
        self._earlier: dict[t.Type, Value] = {}

    def record(self, fields: Sequence[t.Field], key: Key, like: Content, depth: int) -> dict[str, Value] | None:
        found = {}
        for field in fields:
            own = key.child(field.name)
            if field.optional and (depth >= _DEEPEST or own.child("absent").below(4) == 0):
                continue
            model = like.get(field.name, ABSENT) if isinstance(like, dict) else ABSENT
            if (value := self._value(field.type, own, field.name, model, depth)) is not ABSENT:
                found[field.name] = value
            elif not field.optional:
                return None
        return found

    def _value(self, declared: t.Type, key: Key, hint: str, like: Content, depth: int) -> Content:
        branches = [each for each in t.alternatives(declared) if not each.untested]
        if self._echoes and like is ABSENT and depth == 0:
            like = self._earlier.get(declared, ABSENT)
        value: Content = ABSENT
        if branches and depth < _DEEPEST:
            value = self._drawn(key.child("branch").pick(branches), key, hint, like, depth + 1)
        if value is ABSENT or not surely_fits(declared, value):
            value = typical(declared, key, hint, lean=depth >= _DEEPEST)
        if isinstance(value, Reason):
            return ABSENT
        self._earlier[declared] = value = typed(declared, value)
        return value

    def _drawn(self, type: t.Alternative, key: Key, hint: str, like: Content, depth: int) -> Content:
        keeps = like is not ABSENT and key.child("keep").below(8) > 0
        if isinstance(type, t.RecordType):
            return ABSENT if (found := self.record(type.fields, key, like, depth)) is None else found
        if isinstance(type, t.ListType):
            least, models = type.min or 0, like if isinstance(like, list) else []
            room = _MOST_ITEMS if type.max is None else min(_MOST_ITEMS, type.max - least)
            size = len(models) if keeps and key.child("size").below(2) else least + key.below(max(room, 0) + 1)
            pairs = zip(range(min(size, 10 * _MOST_ITEMS)), (*models, *[ABSENT] * min(size, 50)), strict=False)
            items = [self._value(type.item, key.child(index), hint, model, depth) for index, model in pairs]
            return [item for item in items if item is not ABSENT]
        if keeps or not isinstance(type, t.ScalarType):
            return like
        if isinstance(type, t.OrderedType):
            return _on_line(type, key)
        if members := few_values(type, _WIDE):
            return key.pick(members)
        value = scalar_domain(type).sample(key, hint, key.child("spread").pick((0, _WIDE)))
        return ABSENT if isinstance(value, Reason) else value


def _on_line(type: t.OrderedType, key: Key) -> Content:
    line = line_of(type)
    step = CENT if line.dense and isinstance(type, t.DecimalType) else line.step
    low, high = _ORDINARY.get(type.__class__, (line.least, line.greatest))
    if line.is_empty or low is None or high is None:
        return ABSENT
    origin = 0 if isinstance(type, t.IntType | t.DecimalType) else low
    ends = (
        (line.clamped(low) if line.least is None else line.least),
        (line.clamped(high) if line.greatest is None else line.greatest),
    )
    first, last = steps_within(origin, step, *ends)
    return ABSENT if first > last else moved(origin, times(step, _between(first, last, key, origin == 0)))


def _between(first: int, last: int, key: Key, by_size: bool) -> int:
    """With `by_size`, a wide range is mostly drawn from by the number of digits, and a narrower one often is."""
    nearest = max(first, min(0, last))
    odds = 4 if last - first > _WIDE else 2 if last - first > _MANY_TIMES * max(abs(nearest), 2) else 1
    if by_size and key.child("even").below(odds):
        reach = 2 ** (1 + key.child("size").below(max(last - nearest, nearest - first).bit_length()))
        first, last = max(first, nearest - reach), min(last, nearest + reach)
    return first + key.below(last - first + 1)
