"""The parts of some inputs that a search can move, each with the values that it may take."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from purecore.analysis.domains import typical
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.plan.coverage import Reason
from purecore.model.types.ranges import Line, line_of, moved, times
from purecore.model.types.validation import fits
from purecore.model.values import Path, Value, same
from purecore.model.values.paths import ABSENT, Content

_MOST_MEMBERS = 16
_MOST_ITEMS = 6
CENT = Decimal("0.01")


class Coordinate(NamedTuple):
    """The `value` at a path. One that has a `line` moves along it in steps. `others` are values to try in its place."""

    path: Path
    value: Any
    type: t.Type
    line: Line | None = None
    others: Sequence[Content] = ()

    def at(self, steps: int) -> Value:
        """The value so many steps away, or the nearest that the type has. None is past the calendar's end."""
        assert self.line is not None
        value = moved(self.value, times(self.line.step, steps))
        return None if value is None else self.line.clamped(value)


def coordinates(fields: Sequence[t.Field], values: Mapping[str, Value], path: Path = ()) -> Iterator[Coordinate]:
    for field in fields:
        here, value = (*path, field.name), values.get(field.name, ABSENT)
        if field.optional and (other := _usual(field.type, field.name) if value is ABSENT else ABSENT) is not value:
            yield Coordinate(here, None if value is ABSENT else value, field.type, others=(other,))
        if value is not ABSENT:
            yield from _within(field.type, value, here, field.name)


def _within(declared: t.Type, value: Value, path: Path, hint: str) -> Iterator[Coordinate]:
    branches = t.alternatives(declared)
    type = branches[0] if len(branches) == 1 else next((each for each in branches if fits(each, value)), t.ANY)
    if others := [each for each in _members(declared, type, hint) if not same(each, value)]:
        yield Coordinate(path, value, declared, others=others)
    if isinstance(type, t.OrderedType):
        line = line_of(type)
        if line.dense and isinstance(type, t.DecimalType):
            # Few people write more than two places.
            yield Coordinate(path, value, type, line._replace(step=CENT))
        yield Coordinate(path, value, type, line)
    elif isinstance(type, t.StringType):
        yield Coordinate(path, value, type)
    elif isinstance(type, t.RecordType) and isinstance(value, dict):
        yield from coordinates(type.fields, value, path)
    elif isinstance(type, t.ListType) and isinstance(value, list):
        item = _usual(type.item, hint)
        sizes = [value[:-1], *([] if item is ABSENT else [[*value, item]]), []]
        yield Coordinate(path, value, type, others=[each for each in sizes if len(each) != len(value)])
        for index, each in enumerate(value[:_MOST_ITEMS]):
            yield from _within(type.item, each, (*path, index), hint)


@lru_cache(maxsize=1024)
def _members(declared: t.Type, own: t.Type, hint: str) -> list[Value]:
    """The values that are a class to themselves, and one of each other branch of a union."""
    found: list[Content] = []
    for branch in (each for each in t.alternatives(declared) if not each.untested):
        if isinstance(branch, t.BoolType):
            found += (False, True)
        else:
            found += t.named_values(branch) or ([] if branch is own else [_usual(branch, hint)])
    return [each for each in found[:_MOST_MEMBERS] if each is not ABSENT]


@lru_cache(maxsize=1024)
def _usual(type: t.Type, hint: str) -> Content:
    return ABSENT if isinstance(value := typical(type, Key(0), hint), Reason) else value
