"""Applying fixes to a file's text."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable

from purecore.model.source.diagnostics import Edit, Fix
from purecore.model.source.spans import Source


def apply_fixes(source: Source, fixes: Iterable[Fix]) -> tuple[str, int]:
    """The mended text, and how many fixes went into it."""
    edits, applied = compatible_edits(source, fixes)
    pieces, done = [], 0
    for edit in edits:
        pieces += [source.text[done : edit.span.start], edit.replacement]
        done = edit.span.end
    return "".join(pieces) + source.text[done:], applied


def compatible_edits(source: Source, fixes: Iterable[Fix]) -> tuple[list[Edit], int]:
    """The edits that can be made together, in order, and how many fixes they come from.

    A fix is taken whole or not at all. One that edits another file, or overlaps an earlier fix, is left out.
    """
    edits: list[Edit] = []
    applied = 0
    for fix in fixes:
        if fix.edits and all(edit.span.source is source and not _clashes(edit, edits) for edit in fix.edits):
            for edit in fix.edits:
                edits.insert(bisect_left(edits, edit.span.start, key=_start), edit)
            applied += 1
    return edits, applied


def _start(edit: Edit) -> int:
    return edit.span.start


def _clashes(edit: Edit, ordered: list[Edit]) -> bool:
    """Two edits that begin at the same place clash too, since either might come first."""
    at = bisect_left(ordered, edit.span.start, key=_start)
    if at > 0 and ordered[at - 1].span.end > edit.span.start:
        return True
    return at < len(ordered) and ordered[at].span.start < max(edit.span.end, edit.span.start + 1)
