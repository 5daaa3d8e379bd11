"""A document's shape: its symbols, what folds, and the colour of each token."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from purecore.grammar.nodes import checks, declarations, lines
from purecore.grammar.nodes.document import Damaged, Document, Item
from purecore.grammar.scanner import scan
from purecore.grammar.tokens import CLOSERS, OPENERS, OPERATORS, Kind, Token
from purecore.lsp.names import references
from purecore.lsp.places import Places
from purecore.model.functions import FUNCTIONS
from purecore.model.source import Span
from purecore.model.wording import TYPE_CLASSES
from purecore.semantics.declarations.symbols import Reference, Sort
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

_SORT_COLOURS = {
    Sort.TYPE: "type",
    Sort.ENTITY: "struct",
    Sort.PARAMETER: "parameter",
    Sort.STATE: "enumMember",
    Sort.IDENTITY: "namespace",
    **dict.fromkeys((Sort.ARTIFACT, Sort.POLICY, Sort.TEST), "function"),
    **dict.fromkeys((Sort.OUTPUT, Sort.FIELD, Sort.RULE), "property"),
    **dict.fromkeys((Sort.VARIABLE, Sort.FIXTURE, Sort.DATASET), "variable"),
    **dict.fromkeys((Sort.EVENT, Sort.LABEL), "event"),
}
_KIND_COLOURS = {
    Kind.KEYWORD: "keyword",
    Kind.COMMENT: "comment",
    **dict.fromkeys((Kind.STRING, Kind.UNCLOSED, Kind.TEXT), "string"),
    **dict.fromkeys((Kind.NUMBER, Kind.MOMENT), "number"),
}
LEGEND = types.SemanticTokensLegend(
    token_types=list(dict.fromkeys([*_SORT_COLOURS.values(), *_KIND_COLOURS.values(), "operator"])),
    token_modifiers=["declaration", "defaultLibrary"],
)
_DECLARATION, _BUILT_IN = 1, 2


def _own_references(checked: Checked, document: Document) -> dict[int, Reference]:
    return {each.span.start: each for each in references(checked) if each.span.source.path == document.source.path}


def symbols(checked: Checked, document: Document, places: Places) -> list[types.DocumentSymbol]:
    def symbol(name: Span, whole: Span, kind: types.SymbolKind, detail: str) -> types.DocumentSymbol:
        return types.DocumentSymbol(
            name.text.strip("`").strip() or detail, kind, places.range(whole), places.range(name), detail
        )

    inner = sorted(
        (each for each in _own_references(checked, document).values() if each.span == each.definition),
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
        return item.entity
    named: Any = item
    return None if isinstance(item, declarations.Auth) else getattr(named, "name", None)


def folds(document: Document) -> list[types.FoldingRange]:
    def line_of(offset: int) -> int:
        return document.source.position(offset).line - 1

    ends: dict[int, int] = {}
    opened: list[Token] = []
    for token in scan(document):
        if token.kind is Kind.SYMBOL and token.text in OPENERS:
            opened.append(token)
        elif token.kind is Kind.SYMBOL and token.text in CLOSERS and opened:
            # The closing line stays in view.
            ends[line_of(opened.pop().start)] = line_of(token.start) - 1
    for item in document.items:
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


def semantic_tokens(checked: Checked, document: Document, places: Places) -> types.SemanticTokens:
    named = _own_references(checked, document)
    data: list[int] = []
    last = types.Position(0, 0)
    for token in scan(document):
        colour, modifiers = _colour(token, named.get(token.start), document.source.text[token.end : token.end + 1])
        if colour is not None:
            at = places.position(document.source, token.start)
            column = at.character - (last.character if at.line == last.line else 0)
            data += (at.line - last.line, column, places.width(token.text), LEGEND.token_types.index(colour), modifiers)
            last = at
    return types.SemanticTokens(data)


def _colour(token: Token, reference: Reference | None, following: str) -> tuple[str | None, int]:
    if token.kind is not Kind.NAME:
        is_operator = token.kind is Kind.SYMBOL and (token.text in OPERATORS or token.text == "->")
        return "operator" if is_operator else _KIND_COLOURS.get(token.kind), 0
    if reference is not None:
        return _SORT_COLOURS[reference.sort], _DECLARATION if reference.span == reference.definition else 0
    if token.text in TYPE_CLASSES:
        return "type", _BUILT_IN
    if token.text in FUNCTIONS and following == "(":
        return "function", _BUILT_IN
    return "property" if following == "=" else None, 0
