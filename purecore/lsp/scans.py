"""The tokens of a file's items, kept from one edit to the next, since scanning costs as much as parsing."""

from __future__ import annotations

from purecore.grammar.lexing.tokens import Token
from purecore.grammar.nodes.document import Document, Item
from purecore.grammar.parsing.scanner import scan_item


class Scans:
    def __init__(self) -> None:
        # By the identity of each item's node, which the entry keeps alive.
        self._known: dict[int, tuple[Item, list[Token]]] = {}

    def of(self, document: Document) -> list[tuple[Item, list[Token]]]:
        """Each item with its tokens, whose offsets count from the item's start."""
        self._known = {id(item): self._known.get(id(item)) or (item, _scan(item)) for item in document.items}
        return list(self._known.values())


def _scan(item: Item) -> list[Token]:
    base = item.span.start
    return [Token(kind, text, start - base, end - base) for kind, text, start, end in scan_item(item)]
