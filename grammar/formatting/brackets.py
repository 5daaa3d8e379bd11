"""Arranges the tokens of a declaration by their brackets, and decides which of them have a space between."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import TypeAlias

from purecore.grammar.lexing.keywords import CONSTANTS
from purecore.grammar.lexing.tokens import CLOSERS, OPENERS, Kind, Token
from purecore.grammar.nodes.document import Declaration
from purecore.grammar.nodes.expressions import RecordDisplay
from purecore.grammar.nodes.types import Option
from purecore.grammar.nodes.walk import walk
from purecore.grammar.parsing.chunks import first_word
from purecore.grammar.parsing.declaration_reader import Reader
from purecore.model.source.spans import LINE_BREAK


class Role(Enum):
    # Statements between braces, always one to a line.
    BLOCK = auto()
    # Fields between braces, parted by commas or by lines.
    RECORD = auto()
    # Items parted by commas, which may end with one.
    LIST = auto()
    # One thing in brackets.
    GROUPING = auto()


class Piece:
    """A token, with how its author placed it and whether a space goes before it."""

    __slots__ = ("breaks_before", "follows_operand", "kind", "spaced", "start", "text")

    def __init__(self, token: Token, breaks_before: int) -> None:
        self.kind, self.start = token.kind, token.start
        self.text = token.text.rstrip() if token.kind is Kind.COMMENT else token.text
        self.breaks_before = breaks_before
        self.spaced = True
        self.follows_operand = False

    def is_one_of(self, *texts: str) -> bool:
        return self.text in texts and self.kind in (Kind.SYMBOL, Kind.KEYWORD)


class Group:
    """A pair of brackets. `flat` is its text on one line, or `None` if it needs several."""

    def __init__(self, opener: Piece) -> None:
        self.opener = self.closer = opener
        self.elements: list[Element] = []
        self.role = Role.GROUPING
        self.is_broken = False
        self.flat: str | None = None


Element: TypeAlias = Piece | Group


def first_piece(element: Element) -> Piece:
    return element.opener if isinstance(element, Group) else element


def flat_text(elements: list[Element]) -> str:
    texts = (
        " " * first_piece(element).spaced + ((element.flat or "") if isinstance(element, Group) else element.text)
        for element in elements
    )
    return "".join(texts).removeprefix(" ")


def arrange(declaration: Declaration) -> list[Element]:
    keyword = first_word(declaration.span.source.text, declaration.span.start)
    nodes = list(walk(declaration))
    value_starts = {node.fields[0].span.start for node in nodes if isinstance(node, RecordDisplay) and node.fields}
    option_starts = {node.span.start for node in nodes if isinstance(node, Option)}
    top: list[Element] = []
    groups: list[Group] = []
    for piece in _spaced(_pieces(declaration, keyword), option_starts):
        elements = groups[-1].elements if groups else top
        if piece.is_one_of(*OPENERS):
            groups.append(Group(piece))
            elements.append(groups[-1])
        elif piece.is_one_of(*CLOSERS):
            group = groups.pop()
            group.closer = piece
            is_body = not groups and piece.start + 1 == declaration.span.end
            group.role = Role.BLOCK if is_body and keyword in ("validationset", "flow") else _role(group)
            _measure(group, value_starts, always_broken=is_body and keyword == "entity")
        else:
            elements.append(piece)
    return top


def _pieces(declaration: Declaration, keyword: str) -> Iterator[Piece]:
    span = declaration.span
    reader = Reader(span.anchor, keyword, span.start, span.end)
    reader.read()
    end = span.start
    for token in reader.tokens:
        if token.kind is Kind.NEWLINE:
            yield Piece(token, 0)
        else:
            yield Piece(token, len(LINE_BREAK.findall(span.source.text, end, token.start)))
            end = token.end


def _spaced(pieces: Iterator[Piece], option_starts: set[int]) -> Iterator[Piece]:
    previous: Piece | None = None
    clings = in_statuses = False
    opened: list[str] = []
    for piece in pieces:
        if piece.kind in (Kind.COMMENT, Kind.NEWLINE) or previous is None:
            previous = previous or piece
            in_statuses = in_statuses and piece.kind is not Kind.NEWLINE
            yield piece
            continue
        follows_operand = previous.kind not in (Kind.SYMBOL, Kind.KEYWORD) or previous.is_one_of(*CLOSERS, *CONSTANTS)
        sets_option = piece.is_one_of("=") and (previous.start in option_starts or previous.kind is Kind.KEYWORD)
        in_statuses = in_statuses or (sets_option and previous.is_one_of("ok", "rejects"))
        attaches = piece.is_one_of(",", ":", "?", ".", "..") or (follows_operand and piece.is_one_of("(", "["))
        piece.follows_operand = follows_operand
        piece.spaced = not (clings or sets_option or attaches)
        clings = (
            sets_option
            or piece.is_one_of(".", "..")
            or (piece.is_one_of(":") and opened[-1:] == ["["])
            or (piece.is_one_of("-") and not follows_operand)
            or (piece.is_one_of(",") and in_statuses)
        )
        in_statuses = in_statuses and not piece.is_one_of("}")
        opened = opened[:-1] if piece.is_one_of(*CLOSERS) else opened + [piece.text] * piece.is_one_of(*OPENERS)
        previous = piece
        yield piece


def _role(group: Group) -> Role:
    pieces = [first_piece(element) for element in group.elements if first_piece(element).kind is not Kind.COMMENT]
    if group.opener.text == "{":
        return Role.RECORD if len(pieces) > 1 and pieces[1].is_one_of(":", "?") else Role.BLOCK
    if not pieces or any(piece.is_one_of("for", *[":"] * (group.opener.text == "[")) for piece in pieces):
        return Role.GROUPING
    if any(piece.is_one_of(",", ":") for piece in pieces):
        return Role.LIST
    # A parenthesis after a name holds arguments; a square bracket after one holds an index.
    return Role.LIST if group.opener.follows_operand == (group.opener.text == "(") else Role.GROUPING


def _measure(group: Group, value_starts: set[int], always_broken: bool) -> None:
    elements = group.elements
    pieces = [*map(first_piece, elements), group.closer]
    holds_lines = any(isinstance(element, Group) and element.flat is None for element in elements)
    group.is_broken = bool(elements) and (
        always_broken
        or group.role is Role.BLOCK
        or (holds_lines and group.role is Role.RECORD)
        or any(piece.breaks_before or piece.kind is Kind.COMMENT for piece in pieces)
    )
    if elements and not group.is_broken and first_piece(elements[-1]).is_one_of(","):
        elements.pop()
    if not group.is_broken and not holds_lines:
        padding = " " if group.role is Role.RECORD and pieces[0].start not in value_starts else ""
        group.flat = f"{group.opener.text}{padding}{flat_text(elements)}{padding}{group.closer.text}"
