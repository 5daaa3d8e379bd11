"""Strategies for values that are likely to break one rule of a type. The validator says whether they do."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any

from hypothesis import strategies as st

from purecore.analysis.edges import OrderedType, edges_of, moved, times
from purecore.analysis.samples import sized, wanted_of
from purecore.analysis.seeding import Key
from purecore.analysis.strings import Wanted, near_misses
from purecore.analysis.strings.recipes import PATTERN_BREAKS
from purecore.model import types as t
from purecore.model.coverage import Reason
from purecore.model.paths import ABSENT, Content, last_name
from purecore.model.slots import Slot
from purecore.model.validation import fits, has_shape, validate
from purecore.model.values import Value, is_number
from purecore.runtime.strategies.scalars import KEYS, Values, strings
from purecore.runtime.strategies.values import Valid

# Lenient frameworks take "12" for a number, 1 for true and null for absence, so none of those is sent.
_STRANGERS: tuple[Value, ...] = ("unexpected-text", {"unexpected": "record"}, ["unexpected", "list"])
_FURTHEST = 1000
_LONGEST_COLLECTION = 200


def faults_at(slot: Slot, valid: Valid, arrives: Callable[[Content], bool]) -> Values:
    """What to put in the place of a valid value. `ABSENT` leaves it out.

    Without `arrives`, which says whether a fault survives sending, a string in a path would seem to have faults.
    """
    hint = last_name(slot.path)
    branches = t.alternatives(slot.type)
    ways: list[Values] = [st.just(ABSENT)] if slot.is_field and not slot.optional and arrives(ABSENT) else []
    if not any(each.untested for each in branches):
        ways += _breaking(slot.branch, slot.content, hint, valid)
        strangers = [value for value in _STRANGERS if not any(has_shape(each, value) for each in branches)]
        if strangers := list(filter(arrives, strangers)):
            ways.append(st.sampled_from(strangers))
    return st.one_of(ways)


def tangles_at(slot: Slot) -> list[str]:
    """Strings that break several rules at once. Where a pattern fixes the length, none is only too short."""
    type, text = slot.branch, slot.content
    if not (isinstance(type, t.StringType) and isinstance(text, str) and text and (type.pattern or type.format)):
        return []
    spoilt = ["", text[0], text + text[-1], *(edit(text) for edit in PATTERN_BREAKS.values())]
    # With a letter gone, a reserved host would be somebody's.
    spoilt += [] if "." in text else [text[:-1]]
    return [each for each in dict.fromkeys(spoilt) if len(validate(type, each)) > 1]


def _breaking(type: t.Type, value: Any, hint: str, valid: Valid) -> Iterator[Values]:
    if isinstance(type, OrderedType):
        yield from _outside(type, value)
    elif isinstance(type, t.StringType):
        yield from _strings(type, hint)
    elif isinstance(type, t.EnumType):
        words = [each for each in type.members if isinstance(each, str)]
        misses: list[Value] = [miss for word in words for miss in (word + "x", word.swapcase(), word[:-1] + "x")]
        misses += [each + step for each in type.members if is_number(each) for step in (1, -1)]
        # A stranger that also broke the enum's further rules would have two faults.
        if misses := [each for each in misses if fits(type.domain, each) or not has_shape(type.domain, each)]:
            yield st.sampled_from(misses)
    elif isinstance(type, t.ListType | t.MapType):
        sizes = [*([type.min - 1, 0] if type.min else []), *([] if type.max is None else [type.max + 1, type.max + 5])]
        if sizes := [size for size in sizes if size <= _LONGEST_COLLECTION]:
            made = st.builds(lambda size, key: sized(type, size, key, hint, lean=True), st.sampled_from(sizes), KEYS)
            yield made.filter(lambda each: not isinstance(each, Reason))
        if isinstance(type, t.ListType) and type.unique and value is not ABSENT and value:
            yield st.sampled_from(value).flatmap(lambda twin: st.sampled_from([[*value, twin], [*value[:-1], twin]]))
    elif isinstance(type, t.RecordType) and type.closed and value is not ABSENT:
        yield valid.of(t.StringType(1, 12, "^[a-z]+$")).map(lambda name: value | {name: "unexpected"})


def _outside(type: OrderedType, value: Any) -> Iterator[Values]:
    line = edges_of(type)

    def beyond(edge: Any, direction: int) -> Values:
        return st.integers(0, _FURTHEST).map(lambda steps: line.move(edge, direction * steps) or edge)

    yield from (beyond(edge, direction) for edge, direction in ((line.below, -1), (line.above, 1)) if edge is not None)
    if is_number(value) and isinstance(type, t.DecimalType) and not line.dense:
        yield st.sampled_from([moved(value, times(line.step * Decimal("0.1"), tenths)) for tenths in (1, 5, -1)])
    elif is_number(value) and isinstance(type, t.IntType):
        yield st.sampled_from([moved(value, Decimal("0.5")), *([value + 1, value - 1] if type.step else [])])
    elif isinstance(type, t.DateType | t.DateTimeType):
        time = "T12:00:00Z" if isinstance(type, t.DateTimeType) else ""
        yield st.sampled_from([day + time for day in ("2023-02-29", "2024-13-01", "2024-04-31", "not-a-date")])


def _strings(type: t.StringType, hint: str) -> Iterator[Values]:
    wanted = wanted_of(type)
    if type.min:
        yield strings(wanted._replace(min_length=0, max_length=type.min - 1), hint)
    if type.max is not None:
        yield strings(wanted._replace(min_length=type.max + 1, max_length=type.max + 64), hint)
    misses = [wanted._replace(pattern=None, not_pattern=type.pattern)] if type.pattern else []
    misses += [wanted._replace(format=None, not_format=type.format)] if type.format else []
    for miss in misses:
        yield strings(miss, hint)
        if any(near_misses(miss, Key(0), hint)):
            yield KEYS.flatmap(partial(_near_miss, miss, hint))


def _near_miss(miss: Wanted, hint: str, key: Key) -> Values:
    return st.sampled_from([text for _, text in near_misses(miss, key, hint)])
