"""An artifact in; Hypothesis strategies for its valid inputs, its one-fault inputs and its walks out.

The validator confirms every example, so none has a wrong label. Nothing here decides a bundle's bytes.
"""

from purecore.runtime.fuzzing.strategies.cases import UNDEFINED, Cases

__all__ = ["UNDEFINED", "Cases"]
