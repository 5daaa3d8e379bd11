"""Reads one declaration, by fitting each token to the parser's state and feeding it to Lark."""

from __future__ import annotations

import re
from functools import cache
from typing import Any, NamedTuple

from attrs import evolve
from lark import Lark, UnexpectedToken

from purecore.grammar.codes import MOST_ERRORS, MOST_NESTING, Mistake, SyntaxCode, too_deep
from purecore.grammar.lexing.literals import QUOTED, moment_value, number_value, string_value, unclosed_string
from purecore.grammar.lexing.tokens import CLOSERS, CONTINUING, ID, OPENERS, Kind, Token, dashed_end, next_token
from purecore.grammar.nodes.document import Comment
from purecore.grammar.nodes.expressions import Expression, Literal
from purecore.grammar.nodes.lines import Word
from purecore.grammar.parsing import messages
from purecore.grammar.parsing.builder import Builder, Part
from purecore.grammar.parsing.chunks import TO_NEXT_STATEMENT, Chunk, comment_at, end_of, span_between
from purecore.grammar.parsing.depth_limit import refuse_runaway
from purecore.grammar.parsing.lark_tables import load_parser
from purecore.grammar.parsing.recovery import damaged_chunk, declaration_extent, statement_end
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Anchor, Span

_TABLE_RULE = re.compile(r"\|(?:[ \t]*+(?::-++:?|-++:|--++)[ \t]*+\|)++(?=[ \t]*+(?:[\r\n#]|\Z))")
# Where either could stand, a word before one of these is a name and not a keyword.
_AFTER_A_NAME = (":", "=", "->", "?")
_TOKENS_BETWEEN_LOOKS = 1_000


class _Grammar(NamedTuple):
    parser: Lark
    # The name that Lark gave to each keyword and symbol.
    terminals: dict[str, str]


class _Checkpoint(NamedTuple):
    """The parser as it stood before a statement in a block."""

    statement: Token
    states: list[int]
    values: list[Any]
    opened: list[Token]


@cache
def _grammar() -> _Grammar:
    parser = load_parser(
        "declarations", Builder(), start=["declaration", "expression"], lexer="basic", keep_all_tokens=True
    )
    return _Grammar(parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals})


def read_declaration(anchor: Anchor, keyword: str) -> Chunk:
    text = anchor.source.text
    reader = Reader(anchor, keyword, anchor.offset, len(text))
    try:
        node = reader.read()
    except Mistake as mistake:
        # Reading again, only as far as the declaration seems to go, blames it and not the item after it.
        end, balanced = declaration_extent(text, anchor.offset)
        found = Reader(anchor, keyword, anchor.offset, end).mistakes(MOST_ERRORS if balanced else 1)
        found = found or [mistake.diagnostic]
        if balanced is False and found[0].code is not SyntaxCode.UNCLOSED_BRACKET:
            found = [evolve(found[0], help=f"The braces of this `{keyword}` do not pair up. {found[0].help}".strip())]
        return damaged_chunk(anchor, keyword, found, end)
    return Chunk(text[anchor.offset : reader.position], anchor, node, tuple(reader.comments))


def read_expression(word: Word) -> Expression:
    """Raises `Mistake`."""
    reader = Reader(word.span.anchor, "", word.span.start, word.span.end)
    node: Expression = reader.read()
    if reader.position < word.span.end:
        # An expression ends with its line, and any further line would be lost.
        rest = span_between(word.span.anchor, reader.position, word.span.end)
        raise Mistake(SyntaxCode.UNEXPECTED_TEXT, "The value has ended on the line above this.", rest)
    return node


class Reader:
    """Reads the declaration that starts with a keyword, or an expression if the keyword is empty."""

    def __init__(self, anchor: Anchor, keyword: str, start: int, limit: int) -> None:
        self.position = start
        self.comments: list[Comment] = []
        # What was read, with keywords told from names, the comments, and the line breaks that end a statement.
        self.tokens: list[Token] = []
        self._anchor, self._keyword, self._text, self._limit = anchor, keyword, anchor.source.text, limit
        parser, self._terminals = _grammar()
        self._parser: Any = parser.parse_interactive("", "declaration" if keyword else "expression")
        self._state: Any = self._parser.parser_state
        self._previous = Token(Kind.NEWLINE, "", start, start)
        self._opened: list[Token] = []
        self._starts_statement = False
        # The statement being read in each open block, outermost first.
        self._statements: list[_Checkpoint] = []
        # How many brackets were open at the start of the table row being read.
        self._row_depth: int | None = None
        self._open_conditionals = 0
        self._has_skipped = False
        self._taken = 0

    def read(self) -> Any:
        """The node, or nothing if a statement in it was skipped. Raises `Mistake`."""
        while True:
            token = next_token(self._text, self.position)
            if token.start >= self._limit:
                token = Token(Kind.END, "", self._limit, self._limit)
            if token.kind is Kind.END or (token.kind is Kind.NEWLINE and not self._opened and self._breaks_at(token)):
                self.position = token.start
                return None if self._has_skipped else self._feed(token, "$END", None).value
            self.position = token.end
            if token.kind is Kind.COMMENT:
                self.comments.append(comment_at(self._anchor, token.start))
                self.tokens.append(token)
            elif token.kind is not Kind.NEWLINE:
                self._take(token)
            elif self._breaks_at(token):
                self._feed(token, "NEWLINE", None)
                self.tokens.append(token)
                self._end_statement()
                self._begin_statement()

    def mistakes(self, most: int) -> list[Diagnostic]:
        """Read on past each broken statement of a block."""
        found: list[Diagnostic] = []
        while len(found) < most:
            try:
                self.read()
                break
            except Mistake as mistake:
                found.append(mistake.diagnostic)
            if not self._skip_statement():
                break
        return found

    def _skip_statement(self) -> bool:
        """Go back to before the broken statement and on to after it. If it ends its block, skip the one around it."""
        while self._statements:
            checkpoint = self._statements.pop()
            end = statement_end(self._text, checkpoint.statement.start)
            if end is None or end < self._previous.end:
                return False
            if not self._text.startswith("}", end_of(TO_NEXT_STATEMENT, self._text, end)):
                self.position = end
                self._state.state_stack[:], self._state.value_stack[:] = checkpoint.states, checkpoint.values
                self._opened = checkpoint.opened
                self._has_skipped = True
                self._begin_statement()
                return True
        return False

    def _end_statement(self) -> None:
        if self._statements and len(self._statements[-1].opened) == len(self._opened):
            self._statements.pop()

    def _begin_statement(self) -> None:
        self._starts_statement = True
        self._row_depth = None

    def _breaks_at(self, newline: Token) -> bool:
        """Whether a line break ends a statement."""
        if self._starts_statement:
            return False
        if self._row_depth is not None:
            return True
        previous = self._previous
        if (self._opened and self._opened[-1].text != "{") or (
            previous.text in CONTINUING and previous.kind in (Kind.SYMBOL, Kind.KEYWORD)
        ):
            return False
        if not self._opened and self._open_conditionals <= 0:
            return True
        following = next_token(self._text, end_of(TO_NEXT_STATEMENT, self._text, newline.start))
        if following.text not in ("then", "else") or self._precedes_as_a_name(following):
            return True
        # The line breaks before it then pass at once, so that a long run of them is searched only once.
        self._previous = previous._replace(kind=Kind.KEYWORD, text="then")
        return False

    def _take(self, token: Token) -> None:
        if self._starts_statement and token.text != "}":
            stacks = self._state.state_stack[:], self._state.value_stack[:]
            self._statements.append(_Checkpoint(token, *stacks, self._opened[:]))
        token, terminal, value = self._fit(token)
        self.position = token.end
        self._feed(token, terminal, value)
        if self._starts_statement and token.text == "|":
            self._row_depth = len(self._opened)
        self._starts_statement = False
        self._previous = token
        self.tokens.append(token)
        self._taken += 1
        if not self._taken % _TOKENS_BETWEEN_LOOKS:
            refuse_runaway(self._state.value_stack)
        if token.kind is Kind.KEYWORD and not self._opened:
            self._open_conditionals += (token.text == "if") - (token.text == "else")
        elif token.kind is Kind.SYMBOL and token.text in OPENERS:
            self._open(token)
        elif token.kind is Kind.SYMBOL and token.text in CLOSERS:
            self._close()

    def _open(self, bracket: Token) -> None:
        self._opened.append(bracket)
        if len(self._opened) > MOST_NESTING:
            raise too_deep(self._span(bracket))
        self._starts_statement = bracket.text == "{" and self._row_depth is None

    def _close(self) -> None:
        self._end_statement()
        self._opened.pop()
        if self._row_depth is not None and len(self._opened) < self._row_depth:
            self._row_depth = None

    def _fit(self, token: Token) -> tuple[Token, str, Any]:
        """Decide what a token is, given what the parser could take here, and work out its value."""
        text, kind = self._text, token.kind
        choices = self._parser.choices()
        if "ID" in choices and (found := ID.match(text, token.start)):
            token = Token(Kind.STRING if re.fullmatch(QUOTED, found[0]) else Kind.TEXT, found[0], *found.span())
            if token.kind is Kind.STRING or not re.fullmatch("`[^`]+`", token.text):
                return token, "ID", self._word(token)
            return token, "ID", self._word(token._replace(kind=Kind.NAME))
        if token.end > self._limit or kind is Kind.UNCLOSED:
            raise unclosed_string(self._span(token))
        if kind is Kind.SYMBOL:
            if token.text == "|" and "TABLE_RULE" in choices and (found := _TABLE_RULE.match(text, token.start)):
                token = Token(Kind.TEXT, found[0], *found.span())
                return token, "TABLE_RULE", self._word(token)
            return token, self._terminals[token.text], None
        if kind is Kind.NAME:
            if "DASHED" in choices and token.text[0] != "`" and (end := dashed_end(text, token.end)) > token.end:
                token = Token(Kind.TEXT, text[token.start : end], token.start, end)
                return token, "DASHED", self._word(token)
            keyword = self._terminals.get(token.text, "")
            # The choices include what follows similar states, so only `accepts` can tell that a name really fits.
            is_name = keyword not in choices or (
                "NAME" in choices and self._precedes_as_a_name(token) and "NAME" in self._parser.accepts()
            )
            if token.text == "call" and self._previous.text == "on" and self._previous.kind is Kind.KEYWORD:
                is_name = not _names_a_call(text, token.end)
            if not is_name:
                whole_cell = token.text == "not" and "NOT_CELL" in choices and _fills_cell(text, token.end)
                return token._replace(kind=Kind.KEYWORD), "NOT_CELL" if whole_cell else keyword, None
            return token, "NAME", self._word(token)
        if kind is Kind.STRING:
            return token, "STRING", self._word(token)
        if kind in (Kind.NUMBER, Kind.MOMENT) and kind.name in choices:
            span = self._span(token)
            value = (number_value if kind is Kind.NUMBER else moment_value)(token.text, span)
            return token, kind.name, Literal(value, token.text, span)
        return token, "UNKNOWN", None

    def _precedes_as_a_name(self, word: Token) -> bool:
        return next_token(self._text, word.end).text in _AFTER_A_NAME

    def _word(self, token: Token) -> Word:
        span = self._span(token)
        if token.kind is Kind.STRING:
            return Word(string_value(token.text, span), span)
        return Word(token.text.strip("`") if token.kind is Kind.NAME else token.text, span)

    def _span(self, token: Token) -> Span:
        return span_between(self._anchor, token.start, token.end)

    def _feed(self, token: Token, terminal: str, value: Any) -> Any:
        try:
            return self._state.feed_token(Part(terminal, value, self._span(token)), terminal == "$END")
        except UnexpectedToken:
            raise self._explain(token) from None

    def _explain(self, found: Token) -> Mistake:
        written = {name: text for text, name in self._terminals.items()}
        accepted = {written.get(name, name) for name in self._parser.accepts()}
        seen = (token for token in reversed(self.tokens) if token.kind not in (Kind.COMMENT, Kind.NEWLINE))
        previous = next(seen, found)
        statement = self._statements[-1].statement if self._statements else None
        stuck = messages.Stuck(
            self._anchor, self._keyword, statement, next(seen, previous), previous, found, accepted, self._opened
        )
        return messages.unfinished(stuck) if found.kind is Kind.END else messages.unexpected(stuck)


def _names_a_call(text: str, position: int) -> bool:
    """An event may itself be named `call`."""
    name = next_token(text, position)
    return name.kind is Kind.NAME and name.text != "when" and next_token(text, name.end).text == "("


def _fills_cell(text: str, position: int) -> bool:
    """Whether a parenthesis opens here and closes at the end of the cell."""
    token = next_token(text, position)
    depth = int(token.text == "(")
    while depth and token.text != "|" and token.kind not in (Kind.NEWLINE, Kind.END):
        token = next_token(text, token.end)
        depth += (token.text in OPENERS) - (token.text in CLOSERS)
    return token.text == ")" and next_token(text, token.end).text == "|"
