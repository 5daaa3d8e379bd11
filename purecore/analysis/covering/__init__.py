"""Level counts and constraints in; a short list of rows out, in which every feasible pair or triple of levels occurs.

No row breaks a constraint, and the rows depend on the arguments alone. Work is bounded by counts: where a limit
may have cost a tuple, the result says that it is not complete. The limits are at the top of each module.
"""

from purecore.analysis.covering.array import Covering, covering_array
from purecore.analysis.covering.relation import Constraint

__all__ = ["Constraint", "Covering", "covering_array"]
