"""Python's own comparisons judge in which boxes an input lies."""

import operator
from decimal import Decimal

import pytest

from purecore.analysis.solver.boxes.axes import axis_of, column_of
from tests.support.small_blocks import program_of

COMPARISONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, ">=": operator.ge, ">": operator.gt}


@pytest.mark.parametrize("type", ["Decimal", "Decimal(above=-9, below=9)"])
@pytest.mark.parametrize("edge", ["1", "0", "-2.5", "0.00000003"])
def test_a_decimal_with_more_digits_than_any_condition_is_on_the_right_side(type, edge):
    branches = "\n".join(f"when x {symbol} {edge} then 1" for symbol in COMPARISONS)
    tree = program_of(f"tree B(x: {type}) -> Int {{\n{branches}\n}}").artifacts["B"]
    conditions = [branch.condition for branch in tree.branches]
    axis = axis_of(column_of(conditions[0].left, tree.parameters), conditions)

    for value in (Decimal(edge) + sign * Decimal(1).scaleb(-places) for sign in (-1, 0, 1) for places in range(16)):
        inside = [bool(axis.pieces(condition) >> axis.piece_of(value) & 1) for condition in conditions]
        assert inside == [compare(value, Decimal(edge)) for compare in COMPARISONS.values()], value
