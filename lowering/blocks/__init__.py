"""A logic block in; the cases that its logic calls for out, with what could not be covered.

Each expectation is what the interpreter gives. Ids come from names and content, never from positions or the seed.
"""

from purecore.lowering.blocks.selection import add_block_cases

__all__ = ["add_block_cases"]
