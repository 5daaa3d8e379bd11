"""The codes of syntax diagnostics, and the limits past which text is refused."""

from __future__ import annotations

from purecore.model.source.diagnostics import Code, Diagnostic, Fix, Label
from purecore.model.source.spans import Span

MOST_NESTING = 64
MOST_EXPRESSION_DEPTH = 100
MOST_DIGITS = 1_000
LARGEST_EXPONENT = 1_000
MOST_ERRORS = 500
MOST_BROKEN_LINES = 20_000


class SyntaxCode(Code):
    UNEXPECTED_TEXT = "E1001"
    UNKNOWN_KEYWORD = "E1002"
    UNCLOSED_BRACKET = "E1003"
    BAD_STRING = "E1004"
    BAD_LITERAL = "E1005"
    OUTSIDE_SCENARIO = "E1006"
    CHAINED_COMPARISON = "E1007"
    REPEATED_KEY = "E1008"
    PAST_LIMIT = "E1009"
    COMMENT_AFTER_BARE_VALUE = "W1001"
    MALFORMED_VALUE = "W1002"


class Mistake(Exception):
    """Abandons the statement being read. The readers catch it, so it never leaves this package."""

    def __init__(
        self,
        code: SyntaxCode,
        message: str,
        span: Span,
        help: str = "",
        fix: Fix | None = None,
        labels: tuple[Label, ...] = (),
    ) -> None:
        self.diagnostic = Diagnostic(code, message, span, labels, help, fix)


def too_deep(span: Span) -> Mistake:
    return Mistake(SyntaxCode.PAST_LIMIT, f"Brackets nest more than {MOST_NESTING} deep here.", span)


def too_many_operations(span: Span) -> Mistake:
    message = f"This expression is more than {MOST_EXPRESSION_DEPTH} operations deep."
    return Mistake(SyntaxCode.PAST_LIMIT, message, span, "Move a part of it into a `formula`.")
