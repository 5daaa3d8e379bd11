"""A document's shape: its symbols, and what folds."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from purecore.grammar.lexing.tokens import CLOSERS, OPENERS, Kind
from purecore.grammar.nodes import checks, declarations, lines
from purecore.grammar.nodes.document import Damaged, Document, Item
from purecore.lsp.names import own_references
from purecore.lsp.places import Places
from purecore.lsp.scans import Scans
from purecore.model.source.spans import Span
from purecore.semantics.incremental.symbols import Sort
from purecore.workspace import Checked

_Symbol = types.SymbolKind
_KEYWORD_SYMBOLS = {
    **dict.fromkeys(("suite", "agent", "intent"), _Symbol.Namespace),
    **dict.fromkeys(("action", "validation", "validationset", "formula", "table", "tree"), _Symbol.Function),
    **dict.fromkeys(("type", "entity"), _Symbol.Struct),
    **dict.fromkeys(("fixture", "dataset"), _Symbol.Variable),
    "flow": _Symbol.Class,
}
_INNER_SYMBOLS = {
    Sort.PARAMETER: _Symbol.Variable,
    Sort.VARIABLE: _Symbol.Variable,
    Sort.OUTPUT: _Symbol.Property,
    Sort.FIELD: _Symbol.Field,
    Sort.RULE: _Symbol.Boolean,
    Sort.STATE: _Symbol.EnumMember,
    Sort.EVENT: _Symbol.Event,
}


def symbols(checked: Checked, document: Document, places: Places) -> list[types.DocumentSymbol]:
    def symbol(name: Span, whole: Span, kind: types.SymbolKind, detail: str) -> types.DocumentSymbol:
        return types.DocumentSymbol(
            name.text.strip("`").strip() or detail, kind, places.range(whole), places.range(name), detail
        )

    inner = sorted(
        (each for each in own_references(checked).values() if each.span == each.definition),
        key=lambda each: -each.span.start,
    )
    found = []
    for item in document.items:
        children = []
        while inner and inner[-1].span.start < item.span.end:
            if (each := inner.pop()).sort in _INNER_SYMBOLS:
                children.append(symbol(each.span, each.span, _INNER_SYMBOLS[each.sort], each.sort.value))
        if (name := _name_of(item)) is not None:
            keyword = item.keyword if isinstance(item, Damaged) else item.span.text[:20].replace(":", " ").split()[0]
            found.append(symbol(name.span, item.span, _KEYWORD_SYMBOLS.get(keyword, _Symbol.Method), keyword))
            found[-1].children = children
    return found


def _name_of(item: Item) -> lines.Word | None:
    if isinstance(item, checks.Case | checks.Skip):
        return item.id
    if isinstance(item, lines.Scenario):
        return next((line.name for line in item.lines if isinstance(line, lines.NameLine)), item.entity)
    named: Any = item
    return None if isinstance(item, declarations.Auth | declarations.Store) else getattr(named, "name", None)


def folds(document: Document, scans: Scans) -> list[types.FoldingRange]:
    def line_of(offset: int) -> int:
        return document.source.position(offset).line - 1

    ends: dict[int, int] = {}
    for item, tokens in scans.of(document):
        # A bracket left open pairs with nothing in a later item.
        opened: list[int] = []
        for token in tokens if line_of(item.span.start) < line_of(item.span.end) else ():
            if token.kind is Kind.SYMBOL and token.text in OPENERS:
                opened.append(token.start)
            elif token.kind is Kind.SYMBOL and token.text in CLOSERS and opened:
                # The closing line stays in view.
                ends[line_of(item.span.start + opened.pop())] = line_of(item.span.start + token.start) - 1
        last = line_of(item.span.end)
        ends[line_of(item.span.start)] = last - (document.source.line_text(last + 1).strip() in CLOSERS)
    found = [types.FoldingRange(start, end) for start, end in ends.items() if end > start]
    return sorted([*found, *_comment_folds(document)], key=lambda each: each.start_line)


def _comment_folds(document: Document) -> Iterator[types.FoldingRange]:
    source = document.source
    rows = (source.position(comment.span.start).line for comment in document.comments)
    alone = {row - 1 for row in rows if source.line_text(row).lstrip().startswith("#")}
    for start in alone - {row + 1 for row in alone}:
        end = start
        while end + 1 in alone:
            end += 1
        if end > start:
            yield types.FoldingRange(start, end, kind=types.FoldingRangeKind.Comment)
