"""Logic in; what its tests must achieve out, as conditions on the inputs.

Every goal is stated as a mutant, which differs from the logic at one place, and only under a local condition such as
"the two sides are equal". Inputs on which the mutant gives another outcome must then reach that place, meet the
condition, and let it decide. This holds through calls, `let`s and comprehensions. Goals do not depend on any seed.
"""

from purecore.analysis.mutation.analysis import MutationAnalysis, outcome_of
from purecore.analysis.mutation.goal import Attempt, Goal, Need

__all__ = ["Attempt", "Goal", "MutationAnalysis", "Need", "outcome_of"]
