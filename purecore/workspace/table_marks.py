"""What there is to mark on a decision table: inputs that no row takes, and rows that take the same inputs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from purecore.analysis.lints.queries import BlockCode, BlockQueries
from purecore.analysis.solver.budget import RUNS_TO_A_QUESTION
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact, DecisionTable
from purecore.model.plan.coverage import Reason
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.values import Value

# How many pairs of rows are asked about, and how many of those questions may be hard ones.
_MOST_PAIRS, _MOST_HARD = 500, 120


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
    queries, matches = BlockQueries(table, table.span, artifacts), [row.matches for row in table.rows]
    gap = queries.find(list(map(e.Not, matches))) if has_gap(diagnostics) else Reason.INFEASIBLE
    queries.solver.budget.work = _MOST_HARD * RUNS_TO_A_QUESTION
    # A row of dashes is there to take what is left, so its overlaps say nothing.
    rows = [index for index, row in enumerate(table.rows) if any(row.conditions)]
    among = sum(1 << row for row in rows)
    pairs = ((row, later) for row in rows for later in queries.solver.rows_meeting(row, among & -(2 << row)))
    answers = [(pair, queries.find([matches[row] for row in pair])) for pair in islice(pairs, _MOST_PAIRS)]
    clashes = [found for found in diagnostics if found.code is BlockCode.FORBIDDEN_OVERLAP]
    clashing = {span for found in clashes for span in (found.span, *(label.span for label in found.labels))}
    return TableMarks(
        gap=None if isinstance(gap, Reason) else gap,
        overlaps=tuple(Overlap(*pair, found) for pair, found in answers if not isinstance(found, Reason)),
        forbidden=frozenset(index for index, row in enumerate(table.rows) if row.span in clashing),
        complete=next(pairs, None) is None
        and all(found not in (Reason.BOUND, Reason.UNDECIDED) for _, found in answers),
    )
