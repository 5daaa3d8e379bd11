"""Lists and maps."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from purecore.analysis.domains.base import Domain, Focus, Place, Variant, sizes_text
from purecore.analysis.domains.sampling import sized
from purecore.analysis.domains.scalars import scalar_domain
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.plan.coverage import Reason
from purecore.model.source.suggestions import counted
from purecore.model.types.base import ViolationCode
from purecore.model.values import Value


class CollectionDomain(Domain[t.CollectionType]):
    def edges(self, place: Place) -> Iterator[Variant]:
        type = self.type
        for word, size in (("min", type.min), ("max", type.max)):
            if size is not None:
                items = self._sized(place, size)
                yield Variant((word,), f"is at its {word}imum size", items, counted(size, "item"), focus=Focus.LENGTH)
        if type.min is None and type.max != 0:
            yield Variant(("empty",), "is empty", [] if isinstance(type, t.ListType) else {}, extra=True)

    def invalid(self, place: Place) -> Iterator[Variant]:
        type = self.type
        if type.min:
            items = self._sized(place, type.min - 1 - place.further % type.min)
            yield Variant((), "has too few items", items, sizes_text(items, "least", type.min), ViolationCode.TOO_SHORT)
        if type.max is not None:
            items = self._sized(place, type.max + 1 + place.further % 5)
            yield Variant((), "has too many items", items, sizes_text(items, "most", type.max), ViolationCode.TOO_LONG)
        if isinstance(type, t.ListType) and type.unique:
            repeating = place.draw(partial(_with_a_repeat, place, type))
            yield Variant((), "has an item twice", repeating, code=ViolationCode.NOT_UNIQUE)

    def _sized(self, place: Place, size: int) -> Value | Reason:
        return place.draw(partial(sized, self.type, size, hint=place.hint, lean=place.lean))


def _with_a_repeat(place: Place, type: t.ListType, key: Key) -> Value | Reason:
    items = place.current
    if isinstance(items, list) and items and (type.max is None or len(items) < type.max):
        return [*items, items[0]]
    size = max(2, type.min or 0)
    if type.max is not None and type.max < size:
        return Reason.INFEASIBLE
    others = sized(type, size - 1, key, place.hint)
    return [*others, others[0]] if isinstance(others, list) else others


def domain_of(type: t.Alternative) -> Domain[Any]:
    """A record has no values of its own to try. Its fields have."""
    if isinstance(type, t.ScalarType):
        return scalar_domain(type)
    return Domain(type) if isinstance(type, t.RecordType) else CollectionDomain(type)
