"""Choose how to build an array: write it down if algebra fits, else grow it from several starts and shrink the best."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import comb, prod
from typing import NamedTuple

from purecore.analysis.covering.algebra import Columns, constructions, field_orders
from purecore.analysis.covering.growth import Growth
from purecore.analysis.covering.relation import Constraint
from purecore.analysis.covering.shrinking import Shrinking
from purecore.analysis.covering.solver import Cells, Failure, Solver

# Past either limit the strength is lowered until the problem fits, and the result is not complete.
MOST_TUPLES = 2_000_000
MOST_TUPLES_OF_ONE_FACTOR_SET = 20_000
# The limits below cost only rows, never coverage. Further starts are tried until this many cells have been grown.
GROWTH_CELLS = 40_000
SHRINKING_WORK_PER_TUPLE = 60
MOST_SHRINKING_WORK = 1_000_000


class Covering(NamedTuple):
    """Each row gives a level for each factor. `complete` is false if a limit may have cost a feasible tuple."""

    rows: list[tuple[int, ...]]
    complete: bool


def covering_array(levels: Sequence[int], strength: int, constraints: Sequence[Constraint] = ()) -> Covering:
    """Find allowed rows that hold every feasible choice of levels for any `strength` factors.

    Factor `f` takes the levels in `range(levels[f])`. With fewer factors than the strength, every allowed row is
    listed. If the constraints allow nothing, there are no rows and the result is complete.
    """
    _check_arguments(levels, strength, constraints)
    if 0 in levels or not all(constraint.allows(()) for constraint in constraints if not constraint.factors):
        return Covering([], True)
    solver = Solver(levels, [constraint for constraint in constraints if constraint.factors])
    allowed = solver.find_any_row()
    if isinstance(allowed, Failure):
        return Covering([], allowed is Failure.IMPOSSIBLE)
    # A factor with one level is in every row already. The widest go first, since they set the height.
    factors = sorted((factor for factor, count in enumerate(levels) if count > 1), key=lambda factor: -levels[factor])
    if not factors:
        return Covering([tuple(allowed)], True)
    counts = [levels[factor] for factor in factors]
    wanted = strength = min(strength, len(factors))
    while strength > 1 and (
        _count_tuples(counts, strength) > MOST_TUPLES or prod(counts[:strength]) > MOST_TUPLES_OF_ONE_FACTOR_SET
    ):
        strength -= 1

    if not constraints and (columns := _write_down(counts, strength)):
        column_of = dict(zip(factors, columns, strict=True))
        constant = [0] * len(columns[0])
        in_order = [column_of.get(factor, constant) for factor in range(len(levels))]
        return Covering(sorted(zip(*in_order, strict=True)), strength == wanted)

    rows, undecided = _grow(levels, factors, strength, solver, allowed)
    rows = _shrink(levels, factors, strength, solver, rows)
    complete = strength == wanted and all(
        any(all(row[factor] == level for factor, level in cells) for row in rows) for cells in undecided
    )
    return Covering(sorted(set(map(tuple, rows))), complete)


def _check_arguments(levels: Sequence[int], strength: int, constraints: Sequence[Constraint]) -> None:
    if strength not in (1, 2, 3):
        raise ValueError(f"The strength must be 1, 2 or 3, not {strength}.")
    for factor, count in enumerate(levels):
        if count < 0:
            raise ValueError(f"Factor {factor} cannot have {count} levels.")
    for constraint in constraints:
        for factor in constraint.factors:
            if not 0 <= factor < len(levels):
                raise ValueError(f"A constraint names factor {factor}, but there are {len(levels)} factors.")


def _count_tuples(counts: Sequence[int], strength: int) -> int:
    totals = [1] + [0] * strength
    for count in counts:
        for size in range(strength, 0, -1):
            totals[size] += totals[size - 1] * count
    return totals[strength]


def _write_down(counts: Sequence[int], strength: int) -> Columns | None:
    """A construction with exactly these levels, if it leaves too few columns unused for a search to beat it."""
    order, width = counts[0], len(counts)
    if counts[-1] != order or next(field_orders(order)) != order:
        return None
    if strength == 3 or order == 2:
        # The first construction is the shortest possible. The later ones for triples are often beaten.
        columns = next(constructions(order, strength, width), [])
        return columns if len(columns) == width else None
    for columns in constructions(order, strength, 2 * width + 1):
        if len(columns) >= width:
            return columns[:width] if len(columns) <= 2 * width or len(columns[0]) == order**2 else None
    return None


def _grow(
    levels: Sequence[int], factors: Sequence[int], strength: int, solver: Solver, allowed: list[int]
) -> tuple[list[list[int]], list[Cells]]:
    """The best array over several starts, and the tuples that could be shown neither feasible nor impossible."""
    counts = [levels[factor] for factor in factors]
    growth = Growth(levels, factors, strength, solver, allowed)
    rows, undecided = growth.grow([]), growth.undecided
    grown = 0
    for order in _promising_orders(counts, strength):
        if len(rows) <= max(order**strength, prod(counts[:strength])) or grown > GROWTH_CELLS:
            continue
        for start in constructions(order, strength, len(factors)):
            grown += len(rows) * len(factors)
            if len(start[0]) >= len(rows) or grown > GROWTH_CELLS or not solver.can_fit:
                break
            growth = Growth(levels, factors, strength, solver, allowed)
            other = growth.grow(start)
            if (len(growth.undecided), len(other)) < (len(undecided), len(rows)):
                rows, undecided = other, growth.undecided
    return rows, undecided


def _promising_orders(counts: Sequence[int], strength: int) -> Iterator[int]:
    """Fields that just hold the widest factors or the typical one. A larger field has more columns to offer."""
    fitting, larger = islice(field_orders(counts[strength - 1]), 2)
    narrower = [next(field_orders(counts[len(counts) // share])) for share in (4, 2)]
    return iter(dict.fromkeys([fitting, larger, *narrower]))


def _shrink(
    levels: Sequence[int], factors: Sequence[int], strength: int, solver: Solver, rows: list[list[int]]
) -> list[list[int]]:
    counts = [levels[factor] for factor in factors]
    # No array is shorter than the number of tuples that any one set of factors shows.
    fewest = len({tuple(row[factor] for factor in factors[:strength]) for row in rows})
    preparation = len(rows) * comb(len(factors), strength)
    if strength == 1 or len(rows) <= fewest or preparation > 2 * MOST_SHRINKING_WORK:
        return rows
    work = min(SHRINKING_WORK_PER_TUPLE * _count_tuples(counts, strength), MOST_SHRINKING_WORK)
    return Shrinking(levels, factors, strength, solver, rows).shrink(fewest, work)
