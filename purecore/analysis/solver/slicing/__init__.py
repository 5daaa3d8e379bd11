"""A large block and one goal in; the few rows, branches or rules that bear on the goal out.

The solver reads only those, so a question need not cost more as the block grows.
"""

from purecore.analysis.solver.slicing.rules import RuleSlicer
from purecore.analysis.solver.slicing.slices import OUT_OF_REACH, Parts, Slice, Slicer
from purecore.analysis.solver.slicing.tables import TableSlicer
from purecore.analysis.solver.slicing.trees import TreeSlicer

__all__ = ["OUT_OF_REACH", "Parts", "RuleSlicer", "Slice", "Slicer", "TableSlicer", "TreeSlicer"]
