"""Counts that stop at `PLENTY`, and how many strings a pattern has."""

from __future__ import annotations

from collections.abc import Iterable

from purecore.analysis.domains.base import PLENTY
from purecore.model import types as t
from purecore.model.patterns import compile_pattern
from purecore.model.patterns import tree as p


def product_of(counts: Iterable[int]) -> int:
    total = 1
    for count in counts:
        total = min(total * count, PLENTY)
    return total


def sequences(choices: int, least: int, most: int | None) -> int:
    """How many sequences of `least` to `most` items there are."""
    if choices == 0:
        return int(least == 0)
    if most is None or (choices > 1 and most >= PLENTY.bit_length()):
        return PLENTY
    return most - least + 1 if choices == 1 else sum(choices**length for length in range(least, most + 1))


def strings_of(type: t.StringType) -> int:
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
            return product_of(_matches(item, longest) for item in node.items)
        case p.Choice():
            return sum(_matches(option, longest) for option in node.options)
        case p.Repeat():
            most = node.max
            if longest is not None and isinstance(node.item, p.Chars) and (most is None or most > longest):
                most = max(longest, node.min)
            return min(sequences(_matches(node.item, longest), node.min, most), PLENTY)
    return 1
