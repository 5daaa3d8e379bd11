"""Semantic tokens: the colour of each word, by what it stands for."""

from __future__ import annotations

from collections.abc import Iterator

from lsprotocol import types

from purecore.grammar.lexing.tokens import OPERATORS, Kind
from purecore.grammar.nodes.document import Document
from purecore.lsp.names import own_references
from purecore.lsp.places import Places
from purecore.lsp.scans import Scans
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.types.printing import BUILT_IN_TYPES
from purecore.semantics.incremental.symbols import Sort
from purecore.workspace import Checked

_SORT_COLOURS = {
    Sort.TYPE: "type",
    Sort.ENTITY: "struct",
    Sort.PARAMETER: "parameter",
    Sort.STATE: "enumMember",
    Sort.IDENTITY: "namespace",
    **dict.fromkeys((Sort.ARTIFACT, Sort.POLICY, Sort.TEST, Sort.STEPS), "function"),
    **dict.fromkeys((Sort.OUTPUT, Sort.FIELD, Sort.RULE), "property"),
    **dict.fromkeys((Sort.VARIABLE, Sort.CONSTANT, Sort.FIXTURE, Sort.DATASET), "variable"),
    **dict.fromkeys((Sort.EVENT, Sort.LABEL), "event"),
}
_KIND_COLOURS = {
    Kind.KEYWORD: "keyword",
    **dict.fromkeys((Kind.STRING, Kind.UNCLOSED, Kind.TEXT), "string"),
    **dict.fromkeys((Kind.NUMBER, Kind.MOMENT), "number"),
}
LEGEND = types.SemanticTokensLegend(
    token_types=list(dict.fromkeys([*_SORT_COLOURS.values(), *_KIND_COLOURS.values(), "comment", "operator"])),
    token_modifiers=["declaration", "defaultLibrary"],
)
_DECLARATION, _BUILT_IN = 1, 2
_NUMBERS = {colour: number for number, colour in enumerate(LEGEND.token_types)}


def semantic_tokens(checked: Checked, document: Document, scans: Scans, places: Places) -> types.SemanticTokens:
    """An editor asks again after every edit, so this walks the text once and makes no object for a token."""
    text = document.source.text
    line_starts = [*document.source.line_starts, len(text) + 1]
    data: list[int] = []
    line = last_line = last_start = done = 0
    for start, end, colour, modifiers in sorted(_coloured(checked, document, scans)):
        if start < done:
            continue
        while start >= line_starts[line + 1]:
            line += 1
        distance = places.width(text[last_start if line == last_line else line_starts[line] : start])
        data += (line - last_line, distance, places.width(text[start:end]), _NUMBERS[colour], modifiers)
        last_line, last_start, done = line, start, end
    return types.SemanticTokens(data)


def _coloured(checked: Checked, document: Document, scans: Scans) -> Iterator[tuple[int, int, str, int]]:
    text, named = document.source.text, own_references(checked)
    for item, tokens in scans.of(document):
        base = item.span.start
        for kind, word, start, end in tokens:
            start, end = base + start, base + end
            if kind is Kind.SYMBOL:
                if word in OPERATORS or word == "->":
                    yield start, end, "operator", 0
            elif kind is not Kind.NAME:
                if kind in _KIND_COLOURS:
                    yield start, end, _KIND_COLOURS[kind], 0
            elif found := named.get(start):
                yield start, end, _SORT_COLOURS[found.sort], _DECLARATION if found.span == found.definition else 0
            elif word in BUILT_IN_TYPES:
                yield start, end, "type", _BUILT_IN
            elif word in FUNCTIONS and text.startswith("(", end):
                yield start, end, "function", _BUILT_IN
            elif text.startswith("=", end):
                yield start, end, "property", 0
    yield from ((comment.span.start, comment.span.end, "comment", 0) for comment in document.comments)
