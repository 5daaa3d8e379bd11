"""Gaps in a table, overlaps that its hit policy forbids, and rows that can never be taken."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from purecore.analysis import bits
from purecore.analysis.boxes import Space, outline_of, space_of
from purecore.analysis.findings.inquiry import BlockCode, Inquiry
from purecore.analysis.goals.collector import row_matches
from purecore.analysis.goals.measures import constant_of
from purecore.model import expressions as e
from purecore.model.artifacts import DecisionTable, HitPolicy, Row
from purecore.model.coverage import Reason
from purecore.model.diagnostics import Diagnostic, Label
from purecore.model.tables import rank_of
from purecore.model.values import Value, same

# The others collect whatever matches, so it is no mistake if nothing does.
_SINGLE_HIT = (HitPolicy.UNIQUE, HitPolicy.FIRST, HitPolicy.ANY, HitPolicy.PRIORITY)

_Found = dict[str, Value] | Reason


def find_in_table(table: DecisionTable, inquiry: Inquiry) -> list[Iterator[Diagnostic]]:
    """A search for each sort of finding. None does more work than is read from it."""
    rows = _Rows(table, inquiry)
    return [rows.overlaps(), rows.gaps(), rows.dead_rows()]


def _constants(row: Row) -> dict[str, Value] | None:
    constants = {name: constant for name, value in row.outputs.items() if (constant := constant_of(value))}
    return {name: each.value for name, each in constants.items()} if len(constants) == len(row.outputs) else None


class _Rows:
    """Asks boxes if the table is plain, and the solver if not. Rows go by their index."""

    def __init__(self, table: DecisionTable, inquiry: Inquiry) -> None:
        self._table, self._inquiry = table, inquiry
        self._space = space_of(table)
        self._matches = [row_matches(row) for row in table.rows]
        self._misses = [e.Not(condition) for condition in self._matches]
        self._outputs = [_constants(row) for row in table.rows]

    @cached_property
    def _outline(self) -> Space | None:
        return self._space or outline_of(self._table)

    def _meeting(self, row: int, among: int) -> Iterable[int]:
        """Of a set of rows, those that may match together with this one."""
        return bits.members(among) if self._outline is None else self._outline.meeting(row, among)

    def _conditions(self, matching: Sequence[int], avoiding: Sequence[int]) -> list[e.Expression]:
        return [*(self._matches[row] for row in matching), *(self._misses[row] for row in avoiding)]

    def _find(self, matching: Sequence[int], avoiding: Sequence[int] = ()) -> _Found:
        if self._space is None:
            return self._inquiry.find(self._conditions(matching, avoiding))
        return self._space.find(matching, avoiding, self._inquiry.near or {})

    def gaps(self) -> Iterator[Diagnostic]:
        table = self._table
        if table.hit not in _SINGLE_HIT or not all(any(row.conditions) for row in table.rows):
            return
        if not isinstance(found := self._find((), range(len(table.rows))), Reason):
            message = f"No row of `{table.name}` matches{self._inquiry.when(found)}, so its outputs are null."
            yield Diagnostic(BlockCode.GAP, message, self._inquiry.span, help="Add a row for such inputs.")

    def overlaps(self) -> Iterator[Diagnostic]:
        table = self._table
        if table.hit not in (HitPolicy.UNIQUE, HitPolicy.ANY):
            return
        for index, row in enumerate(table.rows):
            if (clash := self._clash(index)) is not None:
                other, found = clash
                differing = " with different outputs" if table.hit is HitPolicy.ANY else ""
                message = (
                    f"Two rows of `{table.name}` match{differing}{self._inquiry.when(found)}, "
                    f"which `hit={table.hit}` forbids."
                )
                hint = "Narrow one of them, or choose a policy that ranks or collects rows, such as `hit=first`."
                labels = self._label(other, "this row matches too")
                yield Diagnostic(BlockCode.FORBIDDEN_OVERLAP, message, row.span or self._inquiry.span, labels, hint)

    def _clash(self, row: int) -> tuple[int, dict[str, Value]] | None:
        """An earlier row that must not match with this one, and inputs on which it does."""
        questions = {}
        for other in self._meeting(row, (1 << row) - 1):
            if (differ := self._differ(row, other)) is e.FALSE:
                continue
            if self._space and differ is e.TRUE and not isinstance(found := self._find((row, other)), Reason):
                return other, found
            questions[other] = e.And((self._matches[other], differ))
        if not questions or isinstance(
            found := self._inquiry.find([self._matches[row], e.any_of(questions.values())]), Reason
        ):
            return None
        return next(other for other, question in questions.items() if self._inquiry.holds(question, found)), found

    def _differ(self, first: int, second: int) -> e.Expression:
        if self._table.hit is HitPolicy.UNIQUE:
            return e.TRUE
        if (mine := self._outputs[first]) is not None and (theirs := self._outputs[second]) is not None:
            return e.FALSE if same(mine, theirs) else e.TRUE
        one, other = self._table.rows[first].outputs, self._table.rows[second].outputs
        return e.any_of(e.Binary("!=", one[name], other[name]) for name in one)

    def dead_rows(self) -> Iterator[Diagnostic]:
        table, inquiry = self._table, self._inquiry
        ranks = [None if outputs is None else rank_of(table, outputs) for outputs in self._outputs]
        for index, row in enumerate(table.rows):
            winners: Sequence[int] = range(index if table.hit is HitPolicy.FIRST else 0)
            if table.hit is HitPolicy.PRIORITY and (own := ranks[index]) is not None:
                winners = [other for other, its in enumerate(ranks) if its is not None and (its, other) < (own, index)]
            if not self._is_impossible(index, winners):
                continue
            message, labels = f"This row of `{table.name}` can never be taken", tuple[Label, ...]()
            if isinstance(found := self._find((index,)), Reason):
                message += ": no valid input matches it." if found is Reason.INFEASIBLE else "."
            else:
                which = "an earlier row" if table.hit is HitPolicy.FIRST else "a row of higher priority"
                message += f": wherever it matches, {which} does too, for example{inquiry.when(found)}."
                taken = [other for other in winners if inquiry.holds(self._matches[other], found)]
                labels = self._label(taken[0], "this row matches too, and wins") if taken else ()
            yield Diagnostic(BlockCode.DEAD_ROW, message, row.span or inquiry.span, labels)

    def _is_impossible(self, row: int, avoiding: Sequence[int]) -> bool:
        if self._space is None:
            rivals = list(self._meeting(row, sum(1 << other for other in avoiding)))
            return self._inquiry.is_impossible(self._conditions((row,), rivals))
        return self._find((row,), avoiding) is Reason.INFEASIBLE

    def _label(self, row: int, text: str) -> tuple[Label, ...]:
        span = self._table.rows[row].span
        return (Label(span, text),) if span else ()
