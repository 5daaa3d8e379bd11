"""What there is to mark on a decision table: inputs that no row takes, and rows that take the same inputs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from purecore.analysis.boxes import space_of
from purecore.analysis.findings.inquiry import BlockCode, Inquiry
from purecore.analysis.goals.collector import row_matches
from purecore.model import expressions as e
from purecore.model.artifacts import Artifact, DecisionTable
from purecore.model.coverage import Reason
from purecore.model.diagnostics import Diagnostic
from purecore.model.values import Value

# The pairs of rows to ask about, when boxes can answer and when the solver must.
_MOST_PLAIN_PAIRS, _MOST_SOLVED_PAIRS = 500, 120


class Overlap(NamedTuple):
    """Two rows, by index, and inputs that both match."""

    first: int
    second: int
    inputs: Mapping[str, Value]


class TableMarks(NamedTuple):
    """`forbidden` are the rows with an overlap that the hit policy forbids. Unless `complete`, more may overlap."""

    gap: Mapping[str, Value] | None = None
    overlaps: tuple[Overlap, ...] = ()
    forbidden: frozenset[int] = frozenset()
    complete: bool = True


def has_gap(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(found.code is BlockCode.GAP for found in diagnostics)


def mark_table(
    table: DecisionTable, artifacts: Mapping[str, Artifact], diagnostics: Sequence[Diagnostic]
) -> TableMarks:
    assert table.span is not None
    inquiry, space = Inquiry(table, table.span, artifacts), space_of(table)
    matches = [row_matches(row) for row in table.rows]

    def find(matching: Sequence[int], avoiding: Sequence[int] = ()) -> dict[str, Value] | Reason:
        if space is not None:
            return space.find(matching, avoiding, inquiry.near or {})
        return inquiry.find([*(matches[row] for row in matching), *(e.Not(matches[row]) for row in avoiding)])

    # A row of dashes is there to take what is left, so its overlaps say nothing.
    rows = [index for index, row in enumerate(table.rows) if any(row.conditions)]
    pairs: Iterator[tuple[int, int]] = combinations(rows, 2)
    if space is not None:
        among = sum(1 << row for row in rows)
        pairs = ((row, later) for row in rows for later in space.meeting(row, among & -(2 << row)))
    answers = [(pair, find(pair)) for pair in islice(pairs, _MOST_PLAIN_PAIRS if space else _MOST_SOLVED_PAIRS)]
    clashes = [found for found in diagnostics if found.code is BlockCode.FORBIDDEN_OVERLAP]
    clashing = {span for found in clashes for span in (found.span, *(label.span for label in found.labels))}
    gap = find((), range(len(table.rows))) if has_gap(diagnostics) else Reason.INFEASIBLE
    return TableMarks(
        gap=None if isinstance(gap, Reason) else gap,
        overlaps=tuple(Overlap(*pair, found) for pair, found in answers if not isinstance(found, Reason)),
        forbidden=frozenset(index for index, row in enumerate(table.rows) if row.span in clashing),
        complete=next(pairs, None) is None
        and all(found not in (Reason.BOUND, Reason.UNDECIDED) for _, found in answers),
    )
