"""Writes names and values so that they read back as they are, and makes nodes that stand in no file."""

from __future__ import annotations

import json
import re
from decimal import Decimal

from purecore.grammar.lexing.keywords import CONSTANTS, EXPRESSION_WORDS
from purecore.grammar.lexing.tokens import dashed_end, is_plain_name, name_end
from purecore.grammar.nodes.expressions import Binding, Expression, ListDisplay, Literal, RecordDisplay, Scalar
from purecore.grammar.nodes.lines import Word
from purecore.model.source.spans import Source
from purecore.model.values import Temporal, Value, temporal_text

NOWHERE = Source("", "").span(0, 0)
_LONGEST_WITHOUT_EXPONENT = 40


class Unprintable(ValueError):
    """A node built in code has no spelling in the language."""


def word(text: str) -> Word:
    return Word(text, NOWHERE)


def literal(value: Scalar) -> Literal:
    return Literal(value, scalar_text(value), NOWHERE)


def value_expression(value: Value) -> Expression:
    """The expression that gives a value."""
    if isinstance(value, list):
        return ListDisplay(tuple(map(value_expression, value)), NOWHERE)
    if isinstance(value, dict):
        fields = tuple(Binding(word(key), value_expression(member), NOWHERE) for key, member in value.items())
        return RecordDisplay(fields, NOWHERE)
    return literal(value)


def scalar_text(value: Scalar) -> str:
    if isinstance(value, str):
        return string_text(value)
    if isinstance(value, Temporal):
        return temporal_text(value)
    if isinstance(value, Decimal):
        return format(value, "f" if abs(value.adjusted()) <= _LONGEST_WITHOUT_EXPONENT else "e")
    return json.dumps(value)


def string_text(text: str) -> str:
    """A string in quotes. What cannot be seen is escaped, and a pattern keeps its backslashes single."""
    if "\\" in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(character if character.isprintable() else json.dumps(character)[1:-1] for character in quoted)


def can_be_name(text: str) -> bool:
    """Backticks take no escapes, so they hold anything but a backtick, a line break, a NUL or nothing at all."""
    return re.fullmatch(r"[^`\r\n\0]+", text) is not None


def name_text(text: str) -> str:
    if is_plain_name(text) and text not in EXPRESSION_WORDS and text not in CONSTANTS:
        return text
    if not can_be_name(text):
        raise Unprintable(
            f"{string_text(text)} cannot be a name: it is empty, or holds a backtick, a line break or a NUL."
        )
    return f"`{text}`"


def key_text(text: str) -> str:
    """The name of a field, which may be any string."""
    return text if is_plain_name(text) else name_text(text) if can_be_name(text) else string_text(text)


def bare_text(text: str) -> str:
    """A word where dashes and dots need no quoting, as in `format=date-time`."""
    is_dashed = text[:1].isidentifier() and name_end(text, 0) < len(text) == dashed_end(text, name_end(text, 0))
    return text if is_dashed else name_text(text)


def id_text(text: str) -> str:
    """A case's id, or a path."""
    return text if text.isprintable() and re.fullmatch(r"""[^\s"'`#][^\s"'`]*""", text) else string_text(text)


def line_name_text(text: str) -> str:
    """A name on a header or a test line."""
    return text if re.fullmatch(r"[^\s=#`][^\s=]*", text) else name_text(text)
