"""The tokens of a whole file, as the scanner gives them item by item."""

from purecore.grammar.lexing.tokens import Kind, Token
from purecore.grammar.nodes.document import Document
from purecore.grammar.parsing.scanner import scan_item


def scan(document: Document) -> list[Token]:
    """Every token but the line breaks, in order. None spans lines, and no two overlap."""
    tokens = {token.start: token for item in document.items for token in scan_item(item)}
    for text, span in document.comments:
        tokens[span.start] = Token(Kind.COMMENT, text, span.start, span.end)
    ordered: list[Token] = []
    for start in sorted(tokens):
        if not ordered or ordered[-1].end <= start:
            ordered.append(tokens[start])
    return ordered
