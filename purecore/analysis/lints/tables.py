"""Gaps in a table, overlaps that its hit policy forbids, and rows that can never be taken."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from purecore.analysis.lints.queries import BlockCode, BlockQueries
from purecore.analysis.lints.reached import reached_example
from purecore.analysis.mutation.measures import constant_of
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import DecisionTable, HitPolicy, Row
from purecore.model.logic.tables import rank_of
from purecore.model.plan.coverage import Reason
from purecore.model.source.diagnostics import Diagnostic, Label
from purecore.model.values import Value, same

# The others collect whatever matches, so it is no mistake if nothing does.
_SINGLE_HIT = (HitPolicy.UNIQUE, HitPolicy.FIRST, HitPolicy.ANY, HitPolicy.PRIORITY)


def find_in_table(table: DecisionTable, queries: BlockQueries) -> dict[str, Iterator[Diagnostic]]:
    """A search for each sort of finding. None does more work than is read from it."""
    rows = _Rows(table, queries)
    return {"has rows that overlap": rows.overlaps(), "has a gap": rows.gaps(), "has a dead row": rows.dead_rows()}


def _constants(row: Row) -> dict[str, Value] | None:
    constants = {name: constant for name, value in row.outputs.items() if (constant := constant_of(value))}
    return {name: each.value for name, each in constants.items()} if len(constants) == len(row.outputs) else None


def _without_fault(condition: e.Expression) -> e.Expression:
    is_plain = not any(
        isinstance(node, e.Index | e.Call | e.ArtifactCall) or getattr(node, "operator", "") in ("/", "%")
        for node in e.walk(condition)
    )
    return condition if is_plain else e.And((e.Not(e.Fails(condition)), condition))


class _Rows:
    """Rows go by their index."""

    def __init__(self, table: DecisionTable, queries: BlockQueries) -> None:
        self._table, self._queries = table, queries
        self._matches = [row.matches for row in table.rows]
        self._misses = [e.Not(condition) for condition in self._matches]
        self._outputs = [_constants(row) for row in table.rows]

    def gaps(self) -> Iterator[Diagnostic]:
        table = self._table
        if table.hit not in _SINGLE_HIT or not all(any(row.conditions) for row in table.rows):
            return
        if not isinstance(found := self._queries.find(self._misses), Reason):
            own = self._queries.when(found)
            if (example := reached_example(table, self._queries, own) if table.only_reached_gaps else own) is not None:
                message = f"No row of `{table.name}` matches{example}, so its outputs are null."
                yield Diagnostic(BlockCode.GAP, message, self._queries.span, help="Add a row for such inputs.")

    def overlaps(self) -> Iterator[Diagnostic]:
        table = self._table
        if table.hit not in (HitPolicy.UNIQUE, HitPolicy.ANY):
            return
        for index, row in enumerate(table.rows):
            if (clash := self._clash(index)) is not None:
                other, found = clash
                differing = " with different outputs" if table.hit is HitPolicy.ANY else ""
                message = (
                    f"Two rows of `{table.name}` match{differing}{self._queries.when(found)}, "
                    f"which `hit={table.hit}` forbids."
                )
                hint = "Narrow one of them, or choose a policy that ranks or collects rows, such as `hit=first`."
                labels = self._label(other, "this row matches too")
                yield Diagnostic(BlockCode.FORBIDDEN_OVERLAP, message, row.span or self._queries.span, labels, hint)

    def _clash(self, row: int) -> tuple[int, dict[str, Value]] | None:
        """An earlier row that must not match with this one, and inputs on which it does."""
        questions = {}
        for other in self._queries.solver.rows_meeting(row, (1 << row) - 1):
            if (differ := self._differ(row, other)) is not e.FALSE:
                questions[other] = self._matches[other] if differ is e.TRUE else e.And((self._matches[other], differ))
        # A row that can fault must not hide the ones after it.
        either = e.any_of(_without_fault(each) for each in questions.values())
        if not questions or isinstance(found := self._queries.find([self._matches[row], either]), Reason):
            return None
        return next(other for other, question in questions.items() if self._queries.holds(question, found)), found

    def _differ(self, first: int, second: int) -> e.Expression:
        if self._table.hit is HitPolicy.UNIQUE:
            return e.TRUE
        if (mine := self._outputs[first]) is not None and (theirs := self._outputs[second]) is not None:
            return e.FALSE if same(mine, theirs) else e.TRUE
        one, other = self._table.rows[first].outputs, self._table.rows[second].outputs
        return e.any_of(e.Binary("!=", one[name], other[name]) for name in one)

    def dead_rows(self) -> Iterator[Diagnostic]:
        table, queries = self._table, self._queries
        ranks = [None if outputs is None else rank_of(table, outputs) for outputs in self._outputs]
        for index, row in enumerate(table.rows):
            winners: Sequence[int] = range(index if table.hit is HitPolicy.FIRST else 0)
            if table.hit is HitPolicy.PRIORITY and (own := ranks[index]) is not None:
                winners = [other for other, its in enumerate(ranks) if its is not None and (its, other) < (own, index)]
            rivals = queries.solver.rows_meeting(index, sum(1 << other for other in winners))
            if not queries.is_impossible([row.matches, *(self._misses[other] for other in rivals)]):
                continue
            message, labels = f"This row of `{table.name}` can never be taken", tuple[Label, ...]()
            if isinstance(found := queries.find([row.matches]), Reason):
                message += ": no valid input matches it." if found is Reason.INFEASIBLE else "."
            else:
                which = "an earlier row" if table.hit is HitPolicy.FIRST else "a row of higher priority"
                message += f": wherever it matches, {which} does too, for example{queries.when(found)}."
                taken = [other for other in winners if queries.holds(self._matches[other], found)]
                labels = self._label(taken[0], "this row matches too, and wins") if taken else ()
            yield Diagnostic(BlockCode.DEAD_ROW, message, row.span or queries.span, labels)

    def _label(self, row: int, text: str) -> tuple[Label, ...]:
        span = self._table.rows[row].span
        return (Label(span, text),) if span else ()
