"""Lists the tokens of an item, broken or not, for highlighting and completion."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from purecore.grammar.codes import Mistake
from purecore.grammar.lexing.input_values import PLAIN_NUMBER
from purecore.grammar.lexing.keywords import (
    BODY_LINES,
    CONSTANTS,
    DECLARATIONS,
    EFFECTS,
    EXPRESSION_WORDS,
    SCENARIO_LINES,
    SCENARIO_OPENINGS,
    TOP_LEVEL,
    TOP_LEVEL_LINES,
)
from purecore.grammar.lexing.literals import QUOTED
from purecore.grammar.lexing.tokens import Kind, Token, loose_tokens, next_token
from purecore.grammar.nodes.document import Damaged, Item
from purecore.grammar.nodes.lines import Scenario
from purecore.grammar.parsing.chunks import first_word
from purecore.grammar.parsing.declaration_reader import Reader
from purecore.grammar.parsing.scenario_lines import brackets_of

_INNER_WORDS = {*EXPRESSION_WORDS, *CONSTANTS, "on", "over", "from", "per", "when", "otherwise", "expect"}
_SUITE_PIECE = re.compile(r"(?<=\s)(?P<comment>#.*)|(?P<name>`[^`]+`|[^\s=]+(?==))(?:(?P<symbol>=)(?P<text>\S*))?|\S+")
_ROW_PIECE = re.compile(
    rf"(?P<symbol>\|)|(?P<comment>#[^|]*$)|(?P<string>{QUOTED})|(?P<number>{PLAIN_NUMBER}(?=\s*\|))|[^\s|]+"
)


def scan_item(item: Item) -> list[Token]:
    """The tokens within the span of one item. Past a mistake, which words are keywords is a guess."""
    text, start, end = item.span.source.text, item.span.start, item.span.end
    keyword = item.keyword if isinstance(item, Damaged) else first_word(text, start)
    if isinstance(item, Scenario) or keyword in SCENARIO_OPENINGS or keyword in TOP_LEVEL_LINES:
        return [_moved(token, start) for token in _tokens_of_lines(text[start:end])]
    tokens: list[Token] = []
    if keyword in DECLARATIONS:
        reader = Reader(item.span.anchor, keyword, start, end)
        with suppress(Mistake):
            reader.read()
        tokens = reader.tokens
    resume = tokens[-1].end if tokens else start
    starters = {*TOP_LEVEL, *BODY_LINES.get(keyword, ()), *EFFECTS}
    starts_line = not tokens or tokens[-1].kind is Kind.NEWLINE
    tokens += (_moved(token, resume) for token in _guessed(text[resume:end], starters, starts_line))
    return [token for token in tokens if token.kind is not Kind.NEWLINE]


def _moved(token: Token, distance: int) -> Token:
    return Token(token.kind, token.text, token.start + distance, token.end + distance)


def _guessed(text: str, starters: set[str], starts_line: bool) -> Iterator[Token]:
    previous = ""
    for token in loose_tokens(text):
        is_keyword = token.text in _INNER_WORDS or (starts_line and token.text in starters)
        if is_keyword and previous != "." and next_token(text, token.end).text not in (":", "=", "->", "?"):
            token = token._replace(kind=Kind.KEYWORD)
        yield token
        starts_line, previous = token.kind is Kind.NEWLINE, token.text


def _tokens_of_lines(text: str) -> Iterator[Token]:
    statement_end = 0
    for line in re.finditer(r"\S[^\r\n]*", text):
        written = line[0].rstrip()
        if line.start() < statement_end:
            tokens = _guessed(written, set(), False)
        else:
            tokens = _row_tokens(written) if written[0] == "|" else _line_tokens(written)
            inner = brackets_of(text, line.start(), first_word(written, 0)).tokens
            statement_end = inner[-1].end if inner else 0
        yield from (_moved(token, line.start()) for token in tokens)


def _row_tokens(row: str) -> Iterator[Token]:
    for piece in _ROW_PIECE.finditer(row):
        yield Token(Kind(piece.lastgroup or "text"), piece[0], *piece.span())


def _line_tokens(line: str) -> Iterator[Token]:
    word = first_word(line, 0) if line[0] != "#" else ""
    if word:
        yield Token(Kind.KEYWORD if word in TOP_LEVEL or word in SCENARIO_LINES else Kind.NAME, word, 0, len(word))
    rest = line[len(word) :]
    if word == "Input" and (assignment := re.match(r"\s+(`[^`]+`|[^\s=]+)\s*(=)\s*", rest)):
        yield _moved(Token(Kind.NAME, assignment[1], *assignment.span(1)), len(word))
        yield _moved(Token(Kind.SYMBOL, "=", *assignment.span(2)), len(word))
        yield from _value_tokens(line, len(word) + assignment.end())
    elif word == "Name" and (blank := re.match(r"\s+", rest)):
        yield from _value_tokens(line, len(word) + blank.end())
    elif word in ("", "use", "Run", "Expect", "Input", "Examples", *SCENARIO_OPENINGS):
        previous = ""
        for token in _guessed(rest, set(), False):
            names_result = word == "Run" and previous == ")" and token.text == "as"
            yield _moved(token._replace(kind=Kind.KEYWORD) if names_result else token, len(word))
            previous = token.text
    else:
        after_attribute = False
        for piece in _SUITE_PIECE.finditer(line, len(word)):
            if piece.lastgroup is None:
                yield Token(Kind.TEXT if after_attribute else Kind.NAME, piece[0], *piece.span())
            for group, found in piece.groupdict().items():
                if found:
                    yield Token(Kind(group), found, *piece.span(group))
            after_attribute = after_attribute or bool(piece["symbol"])


def _value_tokens(line: str, start: int) -> Iterator[Token]:
    bare = re.compile(r"(?:\s*+(?:[^\s#]|(?<=\S)#)++)*+").match(line, start)
    assert bare
    if line[start : start + 1] in "\"'[{" or bare[0] in CONSTANTS:
        yield from (_moved(token, start) for token in _guessed(line[start:], set(), False))
    elif bare[0]:
        kind = Kind.NUMBER if re.fullmatch(PLAIN_NUMBER, bare[0]) else Kind.TEXT
        yield Token(kind, bare[0], *bare.span())
