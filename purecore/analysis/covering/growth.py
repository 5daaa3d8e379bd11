"""Build an array one factor at a time (IPOG): widen the rows there are, then add rows for what is still missing."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import islice

from purecore.analysis.covering.algebra import Columns
from purecore.analysis.covering.solver import Cells, Failure, Solver
from purecore.model.bits import lowest, members

# Once the solver has no steps left for fitting, a tuple is offered to only this many rows.
LAST_RESORT_ROWS = 16


class PartialRow:
    """A row in the making. `witness` is an allowed row that agrees with every level chosen so far."""

    __slots__ = ("bit", "cells", "chosen", "contexts", "witness")

    def __init__(self, number: int, witness: list[int]) -> None:
        self.bit = 1 << number
        self.witness = witness
        self.chosen: dict[int, int] = {}
        self.cells = 0
        # The empty context is the only one at strength 1.
        self.contexts = 1


class Growth:
    """A cell is a factor at a level. A context is a tuple less its last cell. Both are numbered, to serve as bits."""

    def __init__(
        self, levels: Sequence[int], factors: Sequence[int], strength: int, solver: Solver, allowed: list[int]
    ) -> None:
        self._levels = levels
        self._factors = factors
        self._strength = strength
        self._solver = solver
        self._allowed = allowed
        self._cells: list[tuple[int, int]] = []
        self._first_cell: dict[int, int] = {}
        # The pair of cells `low` and `high` is context `_first_pair[high] + low`. Context 0 is the empty one.
        self._first_pair = [1]
        for factor in factors:
            first = self._first_cell[factor] = len(self._cells)
            for level in range(levels[factor]):
                self._cells.append((factor, level))
                self._first_pair.append(self._first_pair[-1] + first)
        self._drafts: list[PartialRow] = []
        self._rows_with_cell = [0] * len(self._cells)
        self._rows_with_factor = [0] * len(levels)
        self.undecided: list[Cells] = []

    def grow(self, start: Columns) -> list[list[int]]:
        """Follow `start` for the first factors, as far as their levels and the constraints let it be followed."""
        for _ in start[0] if start else ():
            self._add_draft(self._allowed)
        for place, factor in enumerate(self._factors):
            missing = [self._contexts_before(factor)] * self._levels[factor]
            for draft, level in zip(self._drafts, start[place] if place < len(start) else (), strict=False):
                if level < len(missing) and self._try_cells(draft, ((factor, level),)):
                    missing[level] &= ~draft.contexts
            self._widen(factor, missing)
            self._lengthen(factor, missing)
        return [draft.witness for draft in self._drafts]

    def _widen(self, factor: int, missing: list[int]) -> None:
        count = len(missing)
        for number, draft in enumerate(self._drafts):
            if factor in draft.chosen:
                continue
            gains = [(draft.contexts & contexts).bit_count() for contexts in missing]
            while best := max(gains):
                # Ties go to a different level in each row, or the low levels would take all the early rows.
                turn = number % count
                level = gains.index(best, turn) if best in gains[turn:] else gains.index(best)
                if self._try_cells(draft, ((factor, level),)):
                    missing[level] &= ~draft.contexts
                    break
                gains[level] = 0

    def _lengthen(self, factor: int, missing: list[int]) -> None:
        for level, contexts in enumerate(missing):
            while contexts:
                context = lowest(contexts)
                contexts ^= 1 << context
                if draft := self._place((*self._context_cells(context), (factor, level))):
                    contexts &= ~draft.contexts

    def _place(self, cells: Cells) -> PartialRow | None:
        witness = self._solver.find_row(cells, self._allowed)
        if isinstance(witness, Failure):
            if witness is Failure.UNDECIDED:
                self.undecided.append(cells)
            return None
        fitting = (1 << len(self._drafts)) - 1
        for factor, level in cells:
            fitting &= self._rows_with_cell[self._first_cell[factor] + level] | ~self._rows_with_factor[factor]
        for number in islice(members(fitting), None if self._solver.can_fit else LAST_RESORT_ROWS):
            if self._try_cells(self._drafts[number], cells):
                return self._drafts[number]
        draft = self._add_draft(witness)
        self._try_cells(draft, cells)
        return draft

    def _add_draft(self, witness: list[int]) -> PartialRow:
        self._drafts.append(PartialRow(len(self._drafts), witness.copy()))
        return self._drafts[-1]

    def _try_cells(self, draft: PartialRow, cells: Cells) -> bool:
        if any(self._solver.relations_of[factor] and draft.witness[factor] != level for factor, level in cells):
            witness = self._solver.adjust(draft.witness, cells, draft.chosen)
            if witness is None:
                return False
            draft.witness = witness
        for factor, level in cells:
            if factor not in draft.chosen:
                self._choose(draft, factor, level)
        return True

    def _choose(self, draft: PartialRow, factor: int, level: int) -> None:
        cell = self._first_cell[factor] + level
        if self._strength == 2:
            draft.contexts |= 2 << cell
        elif self._strength == 3:
            earlier = draft.cells & ((1 << cell) - 1)
            draft.contexts |= earlier << self._first_pair[cell]
            for later in members(draft.cells ^ earlier):
                draft.contexts |= 1 << (self._first_pair[later] + cell)
            draft.cells |= 1 << cell
        draft.chosen[factor] = draft.witness[factor] = level
        self._rows_with_cell[cell] |= draft.bit
        self._rows_with_factor[factor] |= draft.bit

    def _contexts_before(self, factor: int) -> int:
        if self._strength == 1:
            return 1
        first = self._first_cell[factor]
        return (1 << (first + 1 if self._strength == 2 else self._first_pair[first])) - 2

    def _context_cells(self, context: int) -> Cells:
        if self._strength == 1:
            return ()
        if self._strength == 2:
            return (self._cells[context - 1],)
        high = bisect_right(self._first_pair, context) - 1
        return self._cells[context - self._first_pair[high]], self._cells[high]
