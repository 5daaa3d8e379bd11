"""The unit of parsing and of reuse: one top-level item, or one comment line, with its own anchor."""

from __future__ import annotations

import re
from typing import NamedTuple

from purecore.grammar.nodes.document import Comment, Item
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Anchor, Span

REST_OF_LINE = re.compile(r"[^\r\n]*")
# A keyword is a whole word, so `unit-tests` and `unitFoo` are not `unit`.
FIRST_WORD = re.compile(r"""[^\s:=({\["'`]*""")
# From the end of a line to the start of the next one that is neither blank nor a comment.
TO_NEXT_STATEMENT = re.compile(r"(?:\s++|#[^\r\n]*+)*+")


class Chunk(NamedTuple):
    """`text` runs from the first character of the item to the end of its last line, without the line break.

    It `is_open` if it leaves a bracket open, which the text after it may yet close.
    """

    text: str
    anchor: Anchor
    item: Item | None
    comments: tuple[Comment, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    is_open: bool = False


def end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    """Where a pattern that may match nothing stops."""
    found = pattern.match(text, start)
    return found.end() if found else start


def first_word(text: str, start: int) -> str:
    return text[start : end_of(FIRST_WORD, text, start)]


def span_between(anchor: Anchor, start: int, end: int) -> Span:
    """A span from offsets in the whole text."""
    return Span(anchor, start - anchor.offset, end - anchor.offset)


def comment_at(anchor: Anchor, start: int) -> Comment:
    text = anchor.source.text
    written = text[start : end_of(REST_OF_LINE, text, start)].rstrip()
    return Comment(written, span_between(anchor, start, start + len(written)))
