"""Type-checks translated items. FEEL lets a value be of any type anywhere, so not all that it allows will compile."""

from __future__ import annotations

from collections.abc import Sequence

from purecore.grammar.formatting.printer import print_items
from purecore.grammar.formatting.quoting import Unprintable
from purecore.grammar.nodes.document import Comment, Item
from purecore.grammar.parsing.parser import parse
from purecore.model.source.diagnostics import Severity
from purecore.model.source.spans import Source
from purecore.semantics.declarations import check_declarations


def first_faults(items: Sequence[Item | Comment]) -> dict[int, str]:
    """The first error in each item that has one, by the item's index."""
    try:
        document = parse(Source("", print_items(items)))
    except (Unprintable, RecursionError):
        return {index: reason for index, item in enumerate(items) if (reason := _unprintable(item))}
    indexes = [index for index, item in enumerate(items) if not isinstance(item, Comment)]
    faults: dict[int, str] = {}
    for found in check_declarations(document, (), {}).diagnostics:
        if found.severity is Severity.ERROR:
            earlier = [
                index
                for index, item in zip(indexes, document.items, strict=True)
                if item.span.start <= found.span.start
            ]
            faults.setdefault(earlier[-1], found.message)
    return faults


def _unprintable(item: Item | Comment) -> str:
    try:
        print_items([item])
    except Unprintable as error:
        return str(error).partition(" The line is: ")[0]
    except RecursionError:
        return "It is nested too deeply"
    return ""
