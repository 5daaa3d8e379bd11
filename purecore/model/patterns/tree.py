"""The parsed form of a pattern. Groups and laziness do not change what matches, so they leave no trace."""

from __future__ import annotations

from enum import Enum
from typing import TypeAlias

import attrs

from purecore.model.patterns.ranges import Ranges


@attrs.frozen
class Chars:
    """One code point from a set."""

    ranges: Ranges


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
