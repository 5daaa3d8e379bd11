"""The edits that fixes are made of. They keep a file's line endings, indentation and comments."""

from __future__ import annotations

from purecore.model.source.diagnostics import Code, Diagnostic, Edit, Fix, Label
from purecore.model.source.spans import Span


def remove(span: Span) -> Edit:
    """Take out the span with the blanks before it, or its whole line if nothing else is there."""
    source = span.source
    start = source.line_starts[source.position(span.start).line - 1]
    end = _next_line_start(span)
    before, after = source.text[start : span.start], source.text[span.end : end]
    if before.strip():
        return Edit(source.span(start + len(before.rstrip()), span.end), "")
    if after.strip():
        return Edit(source.span(span.start, end - len(after.lstrip())), "")
    return Edit(source.span(start, end), "")


def insert_above(span: Span, lines: list[str]) -> Edit:
    source = span.source
    start = source.line_starts[source.position(span.start).line - 1]
    return Edit(source.span(start, start), _block(span, lines))


def insert_below(span: Span, lines: list[str]) -> Edit:
    source = span.source
    end = _next_line_start(span)
    opening = "" if source.text[:end].endswith(("\n", "\r")) else source.line_ending
    return Edit(source.span(end, end), opening + _block(span, lines))


def repeated(code: Code, message: str, first: Span, again: Span, *, exact: bool) -> Diagnostic:
    """Report the second of two things, offering to remove it if it says just what the first does."""
    fix = Fix("Remove the repeat", (remove(again),), safe=True) if exact else None
    return Diagnostic(code, message, again, labels=(Label(first, "first here"),), fix=fix)


def _next_line_start(span: Span) -> int:
    source = span.source
    line = source.position(max(span.end - 1, span.start)).line
    return source.line_starts[line] if line < len(source.line_starts) else len(source.text)


def _block(neighbour: Span, lines: list[str]) -> str:
    source = neighbour.source
    text = source.line_text(source.position(neighbour.start).line)
    indentation = text[: len(text) - len(text.lstrip())]
    return "".join(f"{indentation}{line}{source.line_ending}" for line in lines)
