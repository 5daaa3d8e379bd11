"""Finds where broken text ends, so that a mistake spoils its own statement or declaration and no other."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from purecore.grammar.codes import MOST_BROKEN_LINES
from purecore.grammar.lexing.keywords import DECLARATIONS, EXPRESSION_WORDS, SCENARIO_LINES, TOP_LEVEL_LINES
from purecore.grammar.lexing.tokens import CONTINUING, OPENERS, Kind, Token, loose_tokens, next_token
from purecore.grammar.nodes.document import Damaged
from purecore.grammar.nodes.lines import Word
from purecore.grammar.parsing.chunks import (
    REST_OF_LINE,
    TO_NEXT_STATEMENT,
    Chunk,
    comment_at,
    end_of,
    first_word,
    span_between,
)
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Anchor

_ITEM_START = re.compile(
    rf"""(?:{"|".join([*TOP_LEVEL_LINES, *DECLARATIONS.keys() - {"http", "auth"}])})
        [ \t]++(?!(?:{"|".join(EXPRESSION_WORDS)})\b)[\w`"']
    | http[ \t]++\w++[ \t]*+["'][^\r\n\#]*?[ \t]for[ \t]
    | auth[ \t]++(?!none\b)(?:header|query|cookie|basic|bearer)\b""",
    re.VERBOSE,
)
_BEFORE_LIKELY_ITEM = re.compile(rf"[\r\n][^\S\r\n]*+(?=Entity:|Steps:|{_ITEM_START.pattern})", re.VERBOSE)
_LINES_SEARCHED_FOR_A_CLOSER = 100
# A line may hold millions of brackets, and past this many the rest of it tells nothing more.
_MOST_OPEN = 1_000


class Extent(NamedTuple):
    """Where a damaged declaration ends, and whether its braces pair up, which makes it safe to read on in it.

    `balanced` is None if it is too long to be followed to its end.
    """

    end: int
    balanced: bool | None


class _Line(NamedTuple):
    start: int
    end: int
    # Whether a statement that began at the first line could end here.
    settled: bool
    open_braces: int
    # The first `}` on it that closes nothing opened since the first line.
    stray: int | None
    # Whether it starts with a bracket that closes nothing.
    is_left_over: bool


def starts_item(text: str, start: int) -> bool:
    """Whether a line looks so much like a top-level item that it cannot be part of the broken text above it."""
    if text.startswith(("Entity:", "Steps:"), start):
        # A field may be called `Entity`.
        following = end_of(TO_NEXT_STATEMENT, text, end_of(REST_OF_LINE, text, start))
        return first_word(text, following) in SCENARIO_LINES
    return _ITEM_START.match(text, start) is not None


def declaration_extent(text: str, start: int) -> Extent:
    end, open_braces, balanced = start, 0, True
    # After a missing `(` or `{` the declaration seems to end early, so the next lines are searched for its closer.
    searched: int | None = None
    for count, line in enumerate(_lines(text, start)):
        if searched is None or line.is_left_over:
            if count >= MOST_BROKEN_LINES:
                return Extent(_end_before_next_item(text, line.end), None)
            end, open_braces = line.end, line.open_braces
            balanced = balanced and line.stray is None
            searched = 0 if line.settled and not _hangs_on(text, line.end) else None
        elif (searched := searched + 1) > _LINES_SEARCHED_FOR_A_CLOSER:
            break
    return Extent(end, balanced and not open_braces)


def _end_before_next_item(text: str, position: int) -> int:
    starts = (found.end() for found in _BEFORE_LIKELY_ITEM.finditer(text, position))
    following = next((start for start in starts if starts_item(text, start)), len(text))
    return end_of(REST_OF_LINE, text, position + len(text[position:following].rstrip()))


def statement_end(text: str, start: int) -> int | None:
    """Where to read on after a broken statement in a block: the end of its last line, or the block's `}`."""
    for line in _lines(text, start):
        if line.stray is not None:
            return line.stray
        if line.settled and not _hangs_on(text, line.end):
            return line.end
    return None


def damaged_chunk(anchor: Anchor, keyword: str, diagnostics: Sequence[Diagnostic], end: int | None = None) -> Chunk:
    text, start = anchor.source.text, anchor.offset
    if end is None:
        end = declaration_extent(text, start).end
    written = text[start:end]
    comments = [
        comment_at(anchor, start + token.start)
        for token in (loose_tokens(written) if "#" in written else ())
        if token.kind is Kind.COMMENT
    ]
    item = Damaged(keyword, _declared_name(anchor, keyword), span_between(anchor, start, start + len(written.rstrip())))
    return Chunk(written, anchor, item, tuple(comments), tuple(diagnostics))


def _declared_name(anchor: Anchor, keyword: str) -> Word | None:
    text = anchor.source.text
    word = first_word(text, anchor.offset)
    joined = word.startswith(keyword) and word[len(keyword) :][:1].isupper()
    name = next_token(text, anchor.offset + len(keyword if joined else word))
    if (
        name.kind is not Kind.NAME
        or not word[:1].isalpha()
        or word in EXPRESSION_WORDS
        or keyword in ("http", "auth", "store", "case", "skip")
    ):
        return None
    return Word(name.text.strip("`"), span_between(anchor, name.start, name.end))


def _hangs_on(text: str, line_end: int) -> bool:
    """Whether the next line can only be the rest of this one."""
    following = next_token(text, end_of(TO_NEXT_STATEMENT, text, line_end))
    return following.text in ("{", "and", "or", "then", "else", "->", "=", "+", "*")


def _lines(text: str, start: int) -> Iterator[_Line]:
    """The lines that hold something, from here to the next top-level item."""
    opened: list[str] = []
    position = start
    while True:
        end = end_of(REST_OF_LINE, text, position)
        is_row = text.startswith("|", position)
        is_left_over = text[position] in ")}" and not opened
        stray = None
        last: Token | None = None
        for token in loose_tokens(text[position:end]):
            if token.kind is Kind.COMMENT or len(opened) > _MOST_OPEN:
                break
            last = token
            if token.kind is Kind.UNCLOSED and token.text.rstrip().endswith("{"):
                opened.append("{")
            elif token.kind is not Kind.SYMBOL or (is_row and token.text not in "{}"):
                # The brackets of a range do not pair up.
                continue
            elif token.text in OPENERS:
                opened.append(token.text)
            elif token.text in ")]" and opened and opened[-1] != "{":
                opened.pop()
            elif token.text == "}" and not _close_brace(opened) and stray is None:
                stray = position + token.start
        goes_on = not is_row and last is not None and last.text in CONTINUING
        yield _Line(position, end, not opened and not goes_on, opened.count("{"), stray, is_left_over)
        position = end_of(TO_NEXT_STATEMENT, text, end)
        if position == len(text) or starts_item(text, position):
            return


def _close_brace(opened: list[str]) -> bool:
    while opened:
        if opened.pop() == "{":
            return True
    return False
