"""Random logic blocks, small enough to try on every input, with a meaning and mutants that owe nothing to PureCore.

A specification is nested tuples, each with its sort first. It is written out as `.pcore` text for the compiler.
"""

from tests.support.small_blocks.making import long_tree, random_specification
from tests.support.small_blocks.mutations import nodes_of
from tests.support.small_blocks.specification import NoResult, Specification, program_of
from tests.support.small_blocks.vocabulary import GRADES, GREATEST_RESULT, LEAST_RESULT, POLICIES, SINGLE_HIT, SORTS

__all__ = [
    "GRADES",
    "GREATEST_RESULT",
    "LEAST_RESULT",
    "POLICIES",
    "SINGLE_HIT",
    "SORTS",
    "NoResult",
    "Specification",
    "long_tree",
    "nodes_of",
    "program_of",
    "random_specification",
]
