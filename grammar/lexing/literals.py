"""The values of strings, numbers and dates, from their text."""

from __future__ import annotations

import json
import re
from datetime import date, datetime
from decimal import Decimal

from purecore.grammar.codes import LARGEST_EXPONENT, MOST_DIGITS, Mistake, SyntaxCode
from purecore.model.source.diagnostics import Edit, Fix
from purecore.model.source.spans import Span
from purecore.model.values import Number

QUOTED = r""""(?:[^"\\\r\n]|\\[^\r\n])*+"|'[^'\r\n]*+'"""

_ESCAPE = r"""\\(?:(["\\/bfnrt]|u[0-9a-fA-F]{4})|.)"""
_NUMBER = r"-?((?:0|[1-9](?:_?[0-9])*+)(?:\.[0-9](?:_?[0-9])*+)?)(?:[eE][+-]?([0-9]+))?"
_OFFSET = r"(?:Z|[+-][0-9]{2}:[0-5][0-9])"
_INSTANT = r".{10}T(?!24)[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]{1,6})?"
_LONGEST_SHOWN = 40


def shown(text: str) -> str:
    """The author's text, fit to stand in a message."""
    if len(text) == 1 and not text.isprintable():
        import unicodedata

        return f"the character U+{ord(text):04X} {unicodedata.name(text, '')}".rstrip()
    short = text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "..."
    return short if short.startswith("`") else f"`{short}`"


def string_value(written: str, span: Span) -> str:
    """What a closed string holds, whichever its quotes."""
    if written[0] != '"' or "\\" not in written:
        return written[1:-1]
    for escape in re.finditer(_ESCAPE, written):
        if escape[1] is None:
            raise Mistake(
                SyntaxCode.BAD_STRING,
                f"{shown(escape[0])} is not an escape that a double-quoted string takes.",
                span.part(*escape.span()),
                "Double the backslash, or use single quotes, which take the text as it is.",
                Fix("Double the backslash", (Edit(span.part(escape.start(), escape.start()), "\\"),)),
            )
    value: str = json.loads(written, strict=False)
    refuse_surrogates(value, span)
    return value


def refuse_surrogates(text: str, span: Span) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        message = f"`\\u{ord(text[error.start]):04x}` is half of a surrogate pair, which is not a character."
        raise Mistake(SyntaxCode.BAD_STRING, message, span, "Write both halves, or the character itself.") from None


def unclosed_string(span: Span) -> Mistake:
    quote = span.text[0]
    what = "name in backticks" if quote == "`" else "string"
    hint = "" if quote == "`" else f"End it with `{quote}` on the same line."
    return Mistake(SyntaxCode.BAD_STRING, f"This {what} is never closed.", span, hint)


def number_value(written: str, span: Span) -> Number:
    parts = re.fullmatch(_NUMBER, written)
    if parts is None:
        zero = re.fullmatch(r"0[0-9]+", written)
        message = "A number cannot start with a zero." if zero else f"{shown(written)} is not a number."
        raise Mistake(SyntaxCode.BAD_LITERAL, message, span, "If it is text, put it in quotes.")
    digits, exponent = parts.groups()
    if len(digits) - digits.count("_") - digits.count(".") > MOST_DIGITS:
        raise Mistake(SyntaxCode.PAST_LIMIT, f"This number has more than {MOST_DIGITS:,} digits.", span)
    if exponent and Decimal(exponent) > LARGEST_EXPONENT:
        raise Mistake(SyntaxCode.PAST_LIMIT, f"The exponent of this number is beyond {LARGEST_EXPONENT:,}.", span)
    return Decimal(written) if exponent or "." in digits else int(written)


def moment_value(written: str, span: Span) -> date:
    """A date, or an instant with its offset."""
    is_instant = "T" in written
    if is_instant and not re.fullmatch(_INSTANT + _OFFSET, written):
        lacks_offset = re.fullmatch(_INSTANT, written)
        message = "This instant has no offset." if lacks_offset else f"{shown(written)} is not an instant."
        hint = "Write it as `2024-01-31T10:00:00Z` or `2024-01-31T10:00:00-03:00`, to a microsecond at the finest."
        raise Mistake(SyntaxCode.BAD_LITERAL, message, span, hint)
    try:
        return datetime.fromisoformat(written) if is_instant else date.fromisoformat(written)
    except ValueError:
        message = f"{shown(written)} is not {'an instant' if is_instant else 'a date'} in the calendar."
        raise Mistake(SyntaxCode.BAD_LITERAL, message, span, "A date is written as `2024-01-31`.") from None
