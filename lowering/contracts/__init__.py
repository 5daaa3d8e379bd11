"""An artifact's signature and `require` lines in; valid, boundary and isolated invalid cases out.

The validator confirms each case's label, and whatever cannot be made is listed with its reason. The seed changes
values, but never which cases there are.
"""

from purecore.lowering.contracts.kinds import signature_cases
from purecore.lowering.contracts.signature import default_inputs, left_out

__all__ = ["default_inputs", "left_out", "signature_cases"]
