"""The places in a value, each with the type that rules there."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from purecore.model import types as t
from purecore.model.types.validation import fits
from purecore.model.values import Path, Value
from purecore.model.values.paths import ABSENT, Content


class Slot(NamedTuple):
    """`is_field` says that a record declares this place, so that a value may lack it."""

    path: Path
    type: t.Type
    content: Content
    is_field: bool = False
    optional: bool = False

    @property
    def branch(self) -> t.Alternative | t.UnionType:
        return t.resolved(self.type) if self.content is ABSENT else branch_for(self.type, self.content)


def branch_for(type: t.Type, value: Value) -> t.Alternative:
    """Of a type's alternatives, the one that a value fits, or else one of its sort, or else `Any`."""
    shaped = [each for each in t.alternatives(type) if each.has_shape(value)]
    if len(shaped) < 2:
        return shaped[0] if shaped else t.ANY
    return next((each for each in shaped if fits(each, value)), shaped[0])


def slots_of(type: t.Type, value: Value, path: Path = ()) -> Iterator[Slot]:
    """Every place inside a value, outer ones first. A declared field that is absent is a place too."""
    if not isinstance(value, list | dict):
        return
    branch = branch_for(type, value)
    inner: list[Slot] = []
    if isinstance(branch, t.RecordType) and isinstance(value, dict):
        declared = {field.name: field for field in branch.fields}
        inner += (Slot((*path, n), it.type, value.get(n, ABSENT), True, it.optional) for n, it in declared.items())
        further = (name for name in value if name not in declared)
        inner += (Slot((*path, name), branch.others or t.ANY, value[name], optional=True) for name in further)
    elif isinstance(branch, t.CollectionType):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        inner += (Slot((*path, key), branch.item, member) for key, member in members)
    for slot in inner:
        yield slot
        if slot.content is not ABSENT:
            yield from slots_of(slot.type, slot.content, slot.path)
