"""Shorten an array: drop the row that matters least, then change cells elsewhere until its tuples are back.

Every row stays allowed throughout, so a tuple that goes missing is known to be feasible.
"""

from collections.abc import Sequence
from itertools import combinations

from purecore.analysis.covering.solver import Solver
from purecore.analysis.seeding import Key
from purecore.model.bits import members

# A changed cell is left alone for this many moves, or the search would undo what it has just done.
REST = 4
# The work charged for a move, on top of one unit for each tuple or row that it looks at.
MOVE_WORK = 20


class Shrinking:
    """Cells are numbered in the order of `factors`, and a tuple is its cells' numbers in ascending order."""

    def __init__(
        self, levels: Sequence[int], factors: Sequence[int], strength: int, solver: Solver, rows: list[list[int]]
    ) -> None:
        self._factors = factors
        self._strength = strength
        self._solver = solver
        self._draws = Key(0).stream()
        self._work = 0
        self._moves = 0
        self._cells = [(factor, level) for factor in factors for level in range(levels[factor])]
        self._place_of = [place for place, factor in enumerate(factors) for _ in range(levels[factor])]
        self._first_cell = [cell for cell, (_, level) in enumerate(self._cells) if level == 0]
        self._rows = rows
        self._alive = (1 << len(rows)) - 1
        self._grid = [
            [first + row[factor] for first, factor in zip(self._first_cell, factors, strict=True)] for row in rows
        ]
        self._rows_with = [0] * len(self._cells)
        for number, cells in enumerate(self._grid):
            for cell in cells:
                self._rows_with[cell] |= 1 << number
        # For each row and place, how many tuples through that cell occur in no other row.
        self._sole = [self._count_sole(number) for number in range(len(rows))]
        self._rests_until = [[0] * len(factors) for _ in rows]
        self._missing: dict[tuple[int, ...], None] = {}

    def shrink(self, fewest: int, work: int) -> list[list[int]]:
        """Stop at `fewest` rows, or when the work is used up, and return the last array that missed nothing."""
        while True:
            numbers = list(members(self._alive))
            best = [self._rows[number] for number in numbers]
            if len(best) <= fewest or self._work >= work:
                return best
            self._work += len(numbers)
            self._drop(min(reversed(numbers), key=lambda number: sum(self._sole[number])))
            while self._missing:
                if self._work >= work:
                    return best
                self._restore(list(self._missing)[next(self._draws) % len(self._missing)])

    def _count_sole(self, number: int) -> list[int]:
        sole = [0] * len(self._factors)
        cells, bit = self._grid[number], 1 << number
        for place, cell in enumerate(cells):
            own = self._rows_with[cell]
            for context, rows in self._contexts(cells[:place]):
                if rows & own == bit:
                    self._credit(sole, place, context, 1)
        return sole

    def _contexts(self, cells: list[int]) -> list[tuple[tuple[int, ...], int]]:
        """Each way to make a tuple out of one further cell and some of these, with the rows that hold the latter."""
        rows_with = self._rows_with
        if self._strength == 2:
            return [((cell,), rows_with[cell]) for cell in cells]
        return [(pair, rows_with[pair[0]] & rows_with[pair[1]]) for pair in combinations(cells, 2)]

    def _credit(self, sole: list[int], place: int, context: tuple[int, ...], change: int) -> None:
        sole[place] += change
        for cell in context:
            sole[self._place_of[cell]] += change

    def _drop(self, number: int) -> None:
        self._alive ^= 1 << number
        cells = self._grid[number]
        for place in range(len(cells)):
            self._leave(number, place, self._contexts(cells[place + 1 :]))

    def _leave(self, number: int, place: int, contexts: list[tuple[tuple[int, ...], int]]) -> None:
        self._work += len(contexts)
        cell = self._grid[number][place]
        self._rows_with[cell] ^= 1 << number
        others = self._rows_with[cell]
        for context, rows in contexts:
            rows &= others
            if not rows:
                self._missing[tuple(sorted((cell, *context)))] = None
                self._credit(self._sole[number], place, context, -1)
            elif rows.bit_count() == 1:
                self._credit(self._sole[rows.bit_length() - 1], place, context, 1)

    def _enter(self, number: int, cell: int, contexts: list[tuple[tuple[int, ...], int]]) -> None:
        self._work += len(contexts)
        place = self._place_of[cell]
        others = self._rows_with[cell]
        for context, rows in contexts:
            rows &= others
            if not rows:
                self._missing.pop(tuple(sorted((cell, *context))), None)
                self._credit(self._sole[number], place, context, 1)
            elif rows.bit_count() == 1:
                self._credit(self._sole[rows.bit_length() - 1], place, context, -1)
        self._rows_with[cell] |= 1 << number
        self._grid[number][place] = cell

    def _restore(self, wanted: tuple[int, ...]) -> None:
        """Bring one missing tuple back, where that loses the fewest others."""
        self._moves += 1
        self._work += MOVE_WORK
        for _, _, number, cell in sorted(self._rate_moves(wanted)):
            factor, level = self._cells[cell]
            row = self._rows[number].copy()
            row[factor] = level
            relations = self._solver.relations_of[factor]
            self._work += sum([len(relation.factors) for relation in relations])
            if all(relation.holds(row) for relation in relations):
                self._rewrite(number, row)
                return
        # No row is one allowed change away, so any row will do, with whatever else the constraints then demand.
        numbers = list(members(self._alive))
        number = numbers[next(self._draws) % len(numbers)]
        before = self._solver.fitting_steps
        adjusted = self._solver.adjust(self._rows[number], tuple(self._cells[cell] for cell in wanted), {})
        self._work += len(numbers) + MOVE_WORK * len(wanted) + self._solver.fitting_steps - before
        if adjusted:
            self._rewrite(number, adjusted)

    def _rate_moves(self, wanted: tuple[int, ...]) -> list[tuple[int, int, int, int]]:
        """Each single change that restores the tuple: the net loss, when that cell last changed, the row, the cell."""
        moves = []
        for cell in wanted:
            place = self._place_of[cell]
            regained = [self._rows_with_rest(missing, cell) for missing in self._missing if cell in missing]
            candidates = self._rows_with_rest(wanted, cell)
            self._work += len(self._missing) // 4 + candidates.bit_count()
            for number in members(candidates):
                rests_until = self._rests_until[number][place]
                if rests_until < self._moves:
                    loss = self._sole[number][place]
                    for rows in regained:
                        loss -= rows >> number & 1
                    moves.append((loss, rests_until, number, cell))
        return moves

    def _rows_with_rest(self, cells: tuple[int, ...], without: int) -> int:
        rows = self._alive
        for cell in cells:
            if cell != without:
                rows &= self._rows_with[cell]
        return rows

    def _rewrite(self, number: int, row: list[int]) -> None:
        old, cells = self._rows[number], self._grid[number]
        for place, factor in enumerate(self._factors):
            if row[factor] != old[factor]:
                contexts = self._contexts(cells[:place] + cells[place + 1 :])
                self._leave(number, place, contexts)
                self._enter(number, self._first_cell[place] + row[factor], contexts)
                self._rests_until[number][place] = self._moves + REST
        self._rows[number] = row
