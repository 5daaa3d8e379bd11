"""Goes over a syntax tree without knowing its classes."""

from __future__ import annotations

from collections.abc import Iterator

from purecore.model.source.spans import Span


def walk(node: object) -> Iterator[object]:
    """A node and every node in it, each before its children."""
    pending = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, tuple) and not isinstance(current, Span):
            if type(current) is not tuple:
                yield current
            pending += reversed(current)


def shape(node: object) -> object:
    """A tree without its places. Two texts that differ only in layout have equal shapes."""
    if not isinstance(node, tuple):
        return repr(node)
    return (type(node).__name__, *[shape(part) for part in node if not isinstance(part, Span)])
