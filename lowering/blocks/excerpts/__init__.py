"""A large block and one goal in; the few rows, branches or rules that bear on the goal out.

The solver reads only those, so a question need not cost more as the block grows.
"""

from purecore.lowering.blocks.excerpts.excerpt import OUT_OF_REACH, Excerpt, Narrower, Parts
from purecore.lowering.blocks.excerpts.rules import RuleNarrower
from purecore.lowering.blocks.excerpts.tables import TableNarrower
from purecore.lowering.blocks.excerpts.trees import TreeNarrower

__all__ = ["OUT_OF_REACH", "Excerpt", "Narrower", "Parts", "RuleNarrower", "TableNarrower", "TreeNarrower"]
