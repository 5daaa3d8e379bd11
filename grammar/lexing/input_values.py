"""What the value on an `Input` line means when no type decides."""

from __future__ import annotations

import json
import re
from typing import NoReturn

from purecore.grammar.codes import MOST_NESTING, Mistake, SyntaxCode, too_deep
from purecore.grammar.lexing.keywords import CONSTANTS
from purecore.grammar.lexing.literals import (
    QUOTED,
    number_value,
    refuse_surrogates,
    shown,
    string_value,
    unclosed_string,
)
from purecore.grammar.nodes.lines import InputLine, Word
from purecore.model.source.diagnostics import Diagnostic, Edit, Fix
from purecore.model.source.spans import Span
from purecore.model.values import Value

PLAIN_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?"
_STRING_OR_BRACKET = r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]'


def input_value(written: Word) -> Value:
    text, span = written
    if text in CONSTANTS:
        return CONSTANTS[text]
    if re.fullmatch(PLAIN_NUMBER, text):
        return number_value(text, span)
    if re.fullmatch(QUOTED, text):
        return string_value(text, span)
    if text[0] == '"' and not re.match(QUOTED, text):
        raise unclosed_string(span)
    if text[0] in "[{":
        try:
            return _json_value(text, span)
        except ValueError:
            return text
    return text


def input_warning(line: InputLine, comment: Span | None) -> Diagnostic | None:
    """Point out a value that may not be what its author takes it for."""
    text, span = line.written
    if text[0] in "\"'[{":
        if line.value != text:
            return None
        what = "a quoted string, but is not one" if text[0] in "\"'" else "a list or a record, but is not one"
        return Diagnostic(
            SyntaxCode.MALFORMED_VALUE,
            f"This value starts like {what}, so it is read as text, exactly as typed.",
            span,
            help="Mend it, with quotes around any text in it, or put the whole of it in quotes if it is meant as text.",
            fix=_quoting(span, "Quote the value"),
        )
    # `Flat #4` may be one value, but `4  # flats` is not.
    if comment is None or (not isinstance(line.value, str) and comment.text[1:2].isspace()):
        return None
    return Diagnostic(
        SyntaxCode.COMMENT_AFTER_BARE_VALUE,
        f"The `#` starts a comment, so the value of {shown(line.name.text)} is only {shown(text)}.",
        comment,
        help="Put the value in quotes, or move the comment to a line of its own.",
        fix=_quoting(span.through(comment), "Make the `#` part of the value"),
    )


def _quoting(span: Span, title: str) -> Fix:
    return Fix(title, (Edit(span, json.dumps(span.text, ensure_ascii=False)),))


def _json_value(text: str, span: Span) -> Value:
    depth = 0
    for piece in re.finditer(_STRING_OR_BRACKET, text):
        depth += (piece[0] in "[{") - (piece[0] in "]}")
        if depth > MOST_NESTING:
            raise too_deep(span.part(*piece.span()))

    def record(pairs: list[tuple[str, Value]]) -> Value:
        members: dict[str, Value] = {}
        for key, member in pairs:
            if key in members:
                refuse_surrogates(key, span)
                raise Mistake(SyntaxCode.REPEATED_KEY, f"The key {shown(key)} stands twice in this object.", span)
            members[key] = member
        return members

    def number(digits: str) -> Value:
        return number_value(digits, span)

    def not_json(word: str) -> NoReturn:
        raise ValueError(word)

    value: Value = json.loads(
        text, object_pairs_hook=record, parse_int=number, parse_float=number, parse_constant=not_json, strict=False
    )
    if "\\u" in text:
        refuse_surrogates(json.dumps(value, ensure_ascii=False, default=str), span)
    return value
