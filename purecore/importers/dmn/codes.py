"""What the DMN importer reports."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from purecore.model.source.diagnostics import Code
from purecore.model.source.spans import Span


class DmnCode(Code):
    DECISION_LEFT_OUT = "W5101"
    TEST_LEFT_OUT = "W5102"
    ALLOWED_VALUES_WIDENED = "W5103"
    NOTHING_TO_IMPORT = "E5104"


class Untranslatable(Exception):
    """Something has no exact counterpart in the language. The text completes "... is left out: "."""

    span: Span | None = None


@contextmanager
def blaming(span: Span) -> Iterator[None]:
    """Give what goes wrong inside a place, unless it has a closer one."""
    try:
        try:
            yield
        except RecursionError:
            raise Untranslatable("it is too long or too deeply nested") from None
    except Untranslatable as problem:
        problem.span = problem.span or span
        raise
