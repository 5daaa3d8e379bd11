"""Logic in; what its tests must achieve out, as conditions on the inputs.

Every goal is put in one way. A twin of the logic differs from it at one place, and only under a local condition such
as "the two sides are equal". Inputs on which the twin gives another outcome then reach that place, meet the condition,
and let it decide. This holds alike through calls, `let`s and comprehensions. Goals do not depend on any seed.
"""

from purecore.analysis.mutation.goal import Attempt, Goal, Need
from purecore.analysis.mutation.survey import Survey, outcome_of
from purecore.analysis.mutation.traces import Trial

__all__ = ["Attempt", "Goal", "Need", "Survey", "Trial", "outcome_of"]
