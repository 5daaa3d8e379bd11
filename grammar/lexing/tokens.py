"""Cuts the text of declarations into tokens. It takes any text, and knows no keywords."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from purecore.grammar.lexing.literals import QUOTED


class Kind(StrEnum):
    KEYWORD = "keyword"
    NAME = "name"
    STRING = "string"
    NUMBER = "number"
    MOMENT = "moment"
    SYMBOL = "symbol"
    COMMENT = "comment"
    NEWLINE = "newline"
    # An id, an attribute's value or a bare `Input` value.
    TEXT = "text"
    # A string or a name in backticks that runs to the end of its line.
    UNCLOSED = "unclosed"
    UNKNOWN = "unknown"
    END = "end"


class Token(NamedTuple):
    """Offsets count code points from the start of the text."""

    kind: Kind
    text: str
    start: int
    end: int


OPENERS = {"(": ")", "[": "]", "{": "}"}
CLOSERS = frozenset(OPENERS.values())
OPERATORS = frozenset({"+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=", "and", "or", "not", "in"})
# A line that ends with one of these goes on.
CONTINUING = OPERATORS | {"=", ",", ":", "|", "->", "if", "then", "else"}

_TOKEN = re.compile(
    rf"""[^\S\r\n]*+(?:
      (?P<name>[A-Za-z_][A-Za-z0-9_]*+|`[^`\r\n]++`)
    | (?P<symbol>->|==|!=|<=|>=|\.\.|[-+*/%<>=(){{}}\[\],.:?|])
    | (?P<newline>\r\n?|\n)
    | (?P<moment>[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}(?![0-9])(?:T(?:[0-9:]|\.[0-9])*+(?:Z|[+-][0-9:]++)?)?
        |[0-9]{{4}}-[0-9]{{1,2}}-[0-9]{{1,2}}(?![0-9]))
    | (?P<number>[0-9](?:[eE][+-][0-9]|[0-9A-Za-z_]|\.[0-9])*+)
    | (?P<string>{QUOTED})
    | (?P<comment>(?<![^\s\ufeff])\#[^\r\n]*+)
    | (?P<unclosed>(?!``)["'`][^\r\n]*+)
    | (?P<unknown>``|.)
    | (?P<end>\Z)
    )""",
    re.VERBOSE,
)
_KINDS = {kind.value: kind for kind in Kind}
# Persian and the scripts of India spell ordinary words with these.
_JOINERS = "\u200c\u200d"

ID = re.compile(rf"""(?:{QUOTED})(?!\S)|(?:"(?:[^"\\\r\n]|\\[^\r\n])*+"|`[^`\r\n]++`|\\["\\]|\S)++""")


def next_token(text: str, position: int) -> Token:
    found = _TOKEN.match(text, position)
    assert found and found.lastgroup
    group = found.lastgroup
    start, end = found.span(group)
    if not text[end - 1 : end + 1].isascii() and text[start : start + 1].isidentifier():
        end = name_end(text, start)
        return Token(Kind.NAME, text[start:end], start, end)
    return Token(_KINDS[group], found[group], start, end)


def name_end(text: str, position: int) -> int:
    """Where the letters, marks, digits and underscores from here stop."""
    while position < len(text) and (f"_{text[position]}".isidentifier() or text[position] in _JOINERS):
        position += 1
    return position


def dashed_end(text: str, position: int) -> int:
    """Where a bare word stops if it may hold dashes and dots."""
    while text[position : position + 1] in ("-", ".") and (end := name_end(text, position + 1)) > position + 1:
        position = end
    return position


def is_plain_name(text: str) -> bool:
    """Whether a name can be written without backticks."""
    return text[:1].isidentifier() and name_end(text, 0) == len(text)


def loose_tokens(text: str) -> Iterator[Token]:
    """The tokens from the start of a statement on, for when there is no parser to say where an id stands."""
    position, starts_line = 0, True
    while (token := next_token(text, position)).kind is not Kind.END:
        yield token
        position = token.end
        if starts_line and token.text in ("case", "skip", "rejects"):
            following = next_token(text, position)
            is_id = following.start > position and following.kind is not Kind.COMMENT
            if is_id and following.text not in CONTINUING and (found := ID.match(text, following.start)):
                yield Token(Kind.TEXT, found[0], *found.span())
                position = found.end()
        starts_line = token.kind is Kind.NEWLINE
