"""The parsed form of a pattern. Groups and laziness do not change what matches, so they leave no trace."""

from __future__ import annotations

from enum import Enum
from typing import TypeAlias

import attrs

from purecore.model.intervals.sets import Intervals


@attrs.frozen
class Chars:
    """One code point from a set."""

    ranges: Intervals


@attrs.frozen
class Sequence:
    items: tuple[Node, ...]


@attrs.frozen
class Choice:
    options: tuple[Node, ...]


@attrs.frozen
class Repeat:
    item: Node
    min: int
    max: int | None


@attrs.frozen
class Look:
    """A lookahead or a lookbehind. Word boundaries are spelt with these."""

    item: Node
    behind: bool
    negated: bool


class Anchor(Enum):
    START = "^"
    END = "$"


Node: TypeAlias = Chars | Sequence | Choice | Repeat | Look | Anchor


def without_counts(node: Node, least: int) -> Node:
    """The node with no maximum on any repeated set whose maximum is `least` or more."""
    match node:
        case Sequence(parts) | Choice(parts):
            return type(node)(tuple(without_counts(part, least) for part in parts))
        case Repeat(Chars(), _, most) if most is not None and most >= least:
            return attrs.evolve(node, max=None)
        case Repeat(item) | Look(item):
            return attrs.evolve(node, item=without_counts(item, least))
    return node


def longest_match(node: Node) -> int | None:
    """A length that no match exceeds, if there is one."""
    match node:
        case Sequence(parts) | Choice(parts):
            lengths = [length for part in parts if (length := longest_match(part)) is not None]
            if len(lengths) < len(parts):
                return None
            return sum(lengths) if isinstance(node, Sequence) else max(lengths, default=0)
        case Repeat(item, _, most):
            length = longest_match(item)
            return None if length is None or most is None else length * most
    return int(isinstance(node, Chars))


def consumes_only_ascii(node: Node) -> bool:
    match node:
        case Sequence(parts) | Choice(parts):
            return all(map(consumes_only_ascii, parts))
        case Repeat(item):
            return consumes_only_ascii(item)
        case Chars(ranges):
            return all(high < 0x80 for _, high in ranges)
    return True


def unrolled_size(node: Node) -> int:
    """The number of parts once repeated groups are written out. A repeated set is counted, not written out."""
    match node:
        case Sequence(parts) | Choice(parts):
            return max(1, sum(map(unrolled_size, parts)) + isinstance(node, Choice))
        case Repeat(item, least, most) if not isinstance(item, Chars):
            return (unrolled_size(item) + 1) * (most or least + 1)
        case Look(item):
            return unrolled_size(item) + 1
    return 1
