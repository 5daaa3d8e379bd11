"""Reads the parts of a scenario that hold values: arguments, inputs, expectations and rows of examples."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from purecore.grammar.codes import Mistake, SyntaxCode
from purecore.grammar.lexing.input_values import input_value
from purecore.grammar.lexing.keywords import SCENARIO_LINES, TOP_LEVEL
from purecore.grammar.lexing.literals import QUOTED, unclosed_string
from purecore.grammar.lexing.tokens import CLOSERS, OPENERS, Kind, Token, next_token
from purecore.grammar.nodes.lines import Argument, ExampleRow, ExpectLine, InputLine, RunLine, Word
from purecore.grammar.parsing.chunks import REST_OF_LINE, TO_NEXT_STATEMENT, end_of, first_word, span_between
from purecore.grammar.parsing.line_reader import Line, read_line
from purecore.model.source.diagnostics import Edit, Fix
from purecore.model.source.spans import LINE_BREAK, Anchor, Span
from purecore.model.values import Value

if TYPE_CHECKING:
    from purecore.grammar.nodes.expressions import Expression

# An input's name may hold dashes and the like, which an expression would take for operators.
_NAME = r"""`[^`\r\n]++`|[^\s=#`(),."'\[\]{}:][^\s=(),."'\[\]{}:]*+"""
_PATH = re.compile(rf"(?:{_NAME})(?:[ \t]*+\.[ \t]*+(?:{_NAME}))*+")
_NAMED = re.compile(r"(`[^`\r\n]++`|\w[\w-]*+)\s*+([=:])(?!=)\s*+")
_BEFORE_BRACKETS = {
    "Run": re.compile(r"Run[ \t]++(?:`[^`\r\n]++`|[^\s=#`(),][^\s=(),]*+)[ \t]*+(?=\()"),
    "Input": re.compile(rf"Input[ \t]++(?:{_NAME})[ \t]*+=[ \t]*+(?=[\[{{])"),
    "Expect": re.compile(r"Expect[ \t]++"),
}
_AS_A_NAME = re.compile(r"[ \t]*+[:=,.)\]}]|[ \t]*+[\r\n]")
_CELL = re.compile(rf"\|[ \t]*+((?:{QUOTED})(?=[ \t]*+\|)|(?=[\[{{])(?:{QUOTED}|[^|])*+|[^|]*+)")
_ROW_END = re.compile(r"\|(?:[ \t]++(#.*))?")
_RULE = re.compile(r"\|(?:[ \t]*+:?--++:?[ \t]*+\|)++")


class Brackets(NamedTuple):
    """The tokens of a statement from its first bracket, or from the start of an `Expect`, to where all have closed."""

    tokens: list[Token]
    is_open: bool = False


def brackets_of(text: str, start: int, keyword: str) -> Brackets:
    """A statement goes on to the next line while a bracket is open, unless a keyword starts that line."""
    if keyword not in _BEFORE_BRACKETS or not (before := _BEFORE_BRACKETS[keyword].match(text, start)):
        return Brackets([])
    if keyword == "Expect" and not re.search(r"[(\[{]", text[start : end_of(REST_OF_LINE, text, start)]):
        return Brackets([])
    tokens: list[Token] = []
    position, depth = before.end(), 0
    while (token := next_token(text, position)).kind is not Kind.END:
        position = token.end
        if token.kind is Kind.NEWLINE:
            following = end_of(TO_NEXT_STATEMENT, text, position)
            if depth <= 0 or _starts_line(text, following):
                break
            tokens += (each for each in _tokens(text, position, following) if each.kind is Kind.COMMENT)
            position = following
        elif depth > 0 or token.kind is not Kind.COMMENT:
            tokens.append(token)
            depth += (token.text in OPENERS) - (token.text in CLOSERS)
            if not depth and keyword != "Expect":
                break
    return Brackets(tokens, depth > 0)


def _tokens(text: str, position: int, end: int) -> list[Token]:
    found = []
    while position < end and (token := next_token(text, position)).start < end:
        found.append(token)
        position = token.end
    return found


def _starts_line(text: str, start: int) -> bool:
    word = first_word(text, start)
    if word in ("Entity", "Steps"):
        return text.startswith(":", start + len(word)) and text[start - 1] in "\r\n"
    return (word in SCENARIO_LINES or word in TOP_LEVEL) and not _AS_A_NAME.match(text, start + len(word))


def read_statement(keyword: str, span: Span, brackets: Brackets) -> tuple[Line, Span | None]:
    """The node for a line of a scenario, and the place of the comment at its end. Raises `Mistake`."""
    text, tokens = span.text, brackets.tokens
    if brackets.is_open and (keyword == "Run" or LINE_BREAK.search(text)):
        raise _unclosed(span.anchor, tokens)
    if tokens and (keyword == "Run" or LINE_BREAK.search(text)):
        # The grammar of lines sees a stand-in of the same length.
        first, last = tokens[0].start - span.start, tokens[-1].end - span.start
        filler = "(" + " " * (last - first - 2) + ")" if keyword == "Run" else "_" * (last - first)
        text = text[:first] + filler + text[last:]
    line, comment = read_line(keyword, text, span)
    if isinstance(line, RunLine):
        line = line._replace(arguments=_arguments(span.anchor, tokens))
    elif isinstance(line, ExpectLine):
        line = line._replace(predicate=_verbatim(line.predicate.span))
    elif isinstance(line, InputLine):
        written = _verbatim(line.written.span)
        line = line._replace(written=written, value=written_value(written))
    return line, comment


def _verbatim(span: Span) -> Word:
    """What spans lines is put on one, without its comments, so that its layout is no part of its text."""
    lines = LINE_BREAK.split(span.text)
    if len(lines) == 1:
        return Word(lines[0], span)
    ends = (next((it.start for it in _tokens(line, 0, len(line)) if it.kind is Kind.COMMENT), None) for line in lines)
    return Word(" ".join(filter(None, (line[:end].strip() for line, end in zip(lines, ends, strict=True)))), span)


def _unclosed(anchor: Anchor, tokens: list[Token]) -> Mistake:
    opened: list[Token] = []
    for token in tokens:
        if token.kind is Kind.UNCLOSED:
            return unclosed_string(span_between(anchor, token.start, token.end))
        if token.text in OPENERS:
            opened.append(token)
        elif opened and token.text == OPENERS[opened[-1].text]:
            opened.pop()
    bracket, place = opened[-1].text, span_between(anchor, opened[-1].start, opened[-1].end)
    hint = f"Add `{OPENERS[bracket]}` where it should end."
    return Mistake(SyntaxCode.UNCLOSED_BRACKET, f"This `{bracket}` is never closed.", place, hint)


def _arguments(anchor: Anchor, tokens: list[Token]) -> tuple[Argument, ...]:
    arguments: list[Argument] = []
    piece: list[Token] = []
    depth = 0
    if tokens[-1].text != ")":
        raise _unclosed(anchor, tokens)
    for token in tokens[1:]:
        if depth == 0 and token.text in (",", ")"):
            if piece:
                arguments.append(_argument(span_between(anchor, piece[0].start, piece[-1].end), arguments))
            elif token.text == ",":
                place = span_between(anchor, token.start, token.end)
                raise Mistake(SyntaxCode.UNEXPECTED_TEXT, "Expected a value before `,`.", place)
            piece = []
        elif token.kind is not Kind.COMMENT:
            piece.append(token)
            depth += (token.text in OPENERS) - (token.text in CLOSERS)
    return tuple(arguments)


def _argument(span: Span, earlier: list[Argument]) -> Argument:
    name = None
    if named := _NAMED.match(span.text):
        name = Word(named[1].strip("`"), span.part(*named.span(1)))
        if named[2] == ":":
            fix = Fix("Change to `=`", (Edit(span.part(named.end(1), named.end()), " = "),), safe=True)
            message = f"An argument is named with `=`, as in `{named[1]} = VALUE`."
            raise Mistake(SyntaxCode.UNEXPECTED_TEXT, message, span.part(*named.span(2)), fix=fix)
        if named.end() == len(span.text):
            raise Mistake(SyntaxCode.UNEXPECTED_TEXT, "Expected a value after `=`.", span)
        span = span.part(named.end(), len(span.text))
    elif earlier and earlier[-1].name:
        message = "An argument without a name cannot follow one with a name."
        raise Mistake(SyntaxCode.UNEXPECTED_TEXT, message, span, "Write it as `name = VALUE`.")
    written = _verbatim(span)
    if _PATH.fullmatch(span.text):
        parts = re.finditer(_NAME, written.text)
        return Argument(name, written, tuple(Word(each[0].strip("`"), span.part(*each.span())) for each in parts))
    if re.fullmatch(r"[^\W\d_]+(?: [^\W\d_]+)+", written.text) and not re.search(r"\b(?:not|and|or|in)\b", span.text):
        fix = Fix("Put it in quotes", (Edit(span, f'"{written.text}"'),))
        hint = "Text goes in quotes here, and a comma stands between two arguments."
        raise Mistake(SyntaxCode.UNEXPECTED_TEXT, f"`{written.text}` is not a value.", span, hint, fix)
    _expression(written)
    return Argument(name, written)


def _expression(written: Word) -> Expression:
    from purecore.grammar.parsing.declaration_reader import read_expression

    return read_expression(written)


def written_value(written: Word) -> Value:
    """What an input or a cell means when no type decides. Raises `Mistake`."""
    text = written.text
    if (value := input_value(written)) != text or text[0] not in "[{":
        return value
    try:
        return _constant(_expression(written))
    except Mistake:
        if LINE_BREAK.search(written.span.text):
            raise
        return text


def _constant(node: Expression) -> Value:
    from purecore.grammar.nodes import expressions

    match node:
        case expressions.Literal():
            return node.value
        case expressions.ListDisplay():
            return list(map(_constant, node.items))
        case expressions.RecordDisplay():
            return {field.name.text: _constant(field.value) for field in node.fields}
    hint = "Put text in quotes. A value that is worked out goes on the `Run` line, as an argument."
    raise Mistake(SyntaxCode.UNEXPECTED_TEXT, "An input holds only plain values.", node.span, hint)


def read_row(span: Span) -> tuple[ExampleRow, Span | None]:
    """A row under `Examples`, and the place of its comment. Raises `Mistake`."""
    text, position, cells = span.text, 0, list[Word]()
    while (end := _ROW_END.fullmatch(text, position)) is None or (end[1] and "|" in end[1] and end[1][-1] == "|"):
        if (cell := _CELL.match(text, position)) is None:
            fix = Fix("Add `|`", (Edit(span.part(len(text), len(text)), " |"),), safe=True)
            raise Mistake(SyntaxCode.UNEXPECTED_TEXT, "A row ends with `|`.", cells[-1].span, fix=fix)
        written = cell[1].rstrip()
        cells.append(Word(written, span.part(cell.start(1), cell.start(1) + len(written))))
        position = text.find("|", cell.end()) if "|" in text[cell.end() :] else len(text)
    whole, comment = span.part(0, position + 1), span.part(*end.span(1)) if end[1] else None
    if _RULE.fullmatch(whole.text):
        return ExampleRow((), whole), comment
    if not cells:
        raise Mistake(SyntaxCode.UNEXPECTED_TEXT, "This row has no cell.", whole)
    for each in cells:
        if not each.text:
            place = span_between(span.anchor, each.span.start, each.span.start + 1)
            fix = Fix('Write `""`', (Edit(each.span, '"" '),))
            hint = 'Write `""` for empty text, or `null` for no value.'
            raise Mistake(SyntaxCode.UNEXPECTED_TEXT, "The cell before this `|` is empty.", place, hint, fix)
        written_value(each)
    return ExampleRow(tuple(cells), whole), comment
