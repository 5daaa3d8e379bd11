"""Diagnostics as plain records, for scripts."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import NamedTuple

from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Span


class Region(NamedTuple):
    """Lines and columns count from 1, columns in code points. The end is just past the last character."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int


def place_of(span: Span) -> Region:
    source = span.source
    return Region(source.path, *source.position(span.start), *source.position(span.end))


def diagnostic_record(found: Diagnostic) -> dict[str, object]:
    record: dict[str, object] = {"code": str(found.code), "severity": str(found.severity), "message": found.message}
    record |= place_of(found.span)._asdict()
    if found.help:
        record["help"] = found.help
    if found.labels:
        record["labels"] = [{"message": label.message, **place_of(label.span)._asdict()} for label in found.labels]
    if fix := found.fix:
        edits = [{"replacement": edit.replacement, **place_of(edit.span)._asdict()} for edit in fix.edits]
        record["fix"] = {"title": fix.title, "safe": fix.safe, "edits": edits}
    return record


def render_json(diagnostics: Iterable[Diagnostic]) -> str:
    return json.dumps([diagnostic_record(found) for found in diagnostics], indent=2, ensure_ascii=False) + "\n"
