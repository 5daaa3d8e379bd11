"""What a stage has to say about a source. Stages produce these; renderers turn them into text."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

import attrs

from purecore.model.source.spans import Span


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Code(StrEnum):
    """The base of each stage's table of codes.

    A code is `E` for an error or `W` for a warning, then four digits. It is never reused, and it has a page in
    `purecore/explanations/`.
    """


class Label(NamedTuple):
    """Another place that bears on a diagnostic, such as the first of two duplicates."""

    span: Span
    message: str


class Edit(NamedTuple):
    span: Span
    replacement: str


class Fix(NamedTuple):
    """A change that mends a diagnostic. One that guesses at the author's meaning is not safe, and is only offered."""

    title: str
    edits: tuple[Edit, ...]
    safe: bool = False


@attrs.frozen
class Diagnostic:
    code: Code
    message: str
    span: Span
    labels: tuple[Label, ...] = ()
    help: str = ""
    fix: Fix | None = None

    @property
    def severity(self) -> Severity:
        return Severity.WARNING if self.code.startswith("W") else Severity.ERROR


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(found.severity is Severity.ERROR for found in diagnostics)
