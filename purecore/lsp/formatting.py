"""Formats a buffer that may have errors: what can be read is laid out, and the rest stays as typed."""

from __future__ import annotations

import uuid

from purecore.grammar.formatting.formatter import format_source
from purecore.grammar.nodes.document import Damaged, Document
from purecore.grammar.nodes.lines import Scenario
from purecore.model.source.diagnostics import Severity
from purecore.model.source.spans import Source


def formatted(document: Document) -> str | None:
    """The lines of each broken item are set aside behind a comment, which the formatter is sure to keep."""
    source = document.source
    errors = [found.span.start for found in document.diagnostics if found.severity is Severity.ERROR]
    set_aside: dict[str, str] = {}
    pieces, done = [], 0
    for item in document.items if errors else ():
        is_damaged = isinstance(item, Damaged) or (isinstance(item, Scenario) and item.damaged)
        if is_damaged or any(item.span.start <= error <= item.span.end for error in errors):
            first, last = (source.position(offset).line for offset in (item.span.start, item.span.end))
            start, end = (
                max(source.line_starts[first - 1], done),
                source.line_starts[last - 1] + len(source.line_text(last)),
            )
            set_aside[mark := f"#{uuid.uuid4().hex}"] = source.text[start:end]
            pieces += [source.text[done:start], mark]
            done = end
    text = format_source(Source(source.path, "".join(pieces) + source.text[done:])).text
    for mark, original in set_aside.items():
        text = text and text.replace(mark, original)
    return text
