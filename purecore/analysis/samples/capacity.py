"""How many values a type has, where they are few enough for that to matter."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from purecore.analysis.edges import line_of
from purecore.model import types as t
from purecore.model.patterns import compile_pattern
from purecore.model.patterns import tree as p
from purecore.model.values import identity

# Counting stops here.
PLENTY = 10**9
_DEEPEST = 8


def capacity(type: t.Type) -> int | None:
    """A number that the type's distinct values do not exceed, or None if they may be a thousand million or more.

    A record counts by its declared fields alone.
    """
    count = _count(type, 0)
    return count if count < PLENTY else None


def has_uncounted(type: t.Type) -> bool:
    """Whether the type has values that `capacity` leaves out: with further fields, or beyond a loose type's sort."""
    pending, seen = [type], set()
    while pending:
        if (each := pending.pop()) not in seen:
            if each.loose or (isinstance(each, t.RecordType) and not each.closed):
                return True
            seen.add(each)
            pending += t.parts(each)
    return False


def _product(counts: Iterable[int]) -> int:
    total = 1
    for count in counts:
        total = min(total * count, PLENTY)
    return total


def _runs(choices: int, least: int, most: int | None) -> int:
    """How many sequences of `least` to `most` items there are."""
    if choices == 0:
        return int(least == 0)
    if most is None or (choices > 1 and most >= PLENTY.bit_length()):
        return PLENTY
    return most - least + 1 if choices == 1 else sum(choices**length for length in range(least, most + 1))


@lru_cache(maxsize=4096)
def _count(declared: t.Type, depth: int) -> int:
    match type := t.resolved(declared):
        case t.NullType():
            return 1
        case t.BoolType():
            return 2
        case t.EnumType():
            return len(set(map(identity, type.members)))
        case t.IntType() | t.DecimalType() | t.DateType() | t.DateTimeType():
            line = line_of(type)
            return PLENTY if line.size is None or (line.dense and line.least != line.greatest) else line.size
        case t.StringType():
            return _strings(type)
        case t.UnionType():
            return sum(_count(branch, depth) for branch in t.alternatives(type))
        case t.RecordType() if depth < _DEEPEST:
            return _product(_count(field.type, depth + 1) + field.optional for field in type.fields)
        case t.ListType() if depth < _DEEPEST:
            items = _count(type.item, depth + 1)
            most = items if type.unique and (type.max is None or type.max > items) else type.max
            return _runs(items, type.min or 0, most) if most is None or most >= (type.min or 0) else 0
        case t.MapType(max=0):
            return 1
    return PLENTY


def _strings(type: t.StringType) -> int:
    if type.max == 0:
        return 1
    tree = None if type.pattern is None else compile_pattern(type.pattern).tree
    return _matches(tree, type.max) if tree is not None and _is_anchored(tree) else PLENTY


def _is_anchored(node: p.Node) -> bool:
    if isinstance(node, p.Choice):
        return all(map(_is_anchored, node.options))
    items = node.items if isinstance(node, p.Sequence) else ()
    return bool(items) and items[0] is p.Anchor.START and items[-1] is p.Anchor.END


def _matches(node: p.Node, longest: int | None) -> int:
    match node:
        case p.Chars():
            return sum(last - first + 1 for first, last in node.ranges)
        case p.Sequence():
            return _product(_matches(item, longest) for item in node.items)
        case p.Choice():
            return sum(_matches(option, longest) for option in node.options)
        case p.Repeat():
            most = node.max
            if longest is not None and isinstance(node.item, p.Chars) and (most is None or most > longest):
                most = max(longest, node.min)
            return min(_runs(_matches(node.item, longest), node.min, most), PLENTY)
    return 1
