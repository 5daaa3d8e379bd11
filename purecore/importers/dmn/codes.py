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
    ALWAYS_NULL = "W5105"


class Untranslatable(Exception):
    """Something has no exact counterpart in the language. The text completes "... is left out: "."""

    span: Span | None = None
    # What is wrong with the decision at the start of a chain of them.
    root = ""


class Mismatch(Untranslatable):
    """A value is certainly of the wrong type. In an operation or a call, FEEL then gives null."""


class Static(Untranslatable):
    """It is a function or a range, or takes one. No block stands for it, so it is written out where it is used."""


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
