"""Finds inputs by running the logic: on seeded samples, on all of a small domain, and on small moves towards a goal.

It costs a hundredth of what the solver does, so it is tried first. Only a whole domain proves that there is no input.
"""

from purecore.analysis.search.climbing import climb
from purecore.analysis.search.obstacles import Obstacle, Scope
from purecore.analysis.search.samples import every_input, scattered_inputs

__all__ = ["Obstacle", "Scope", "climb", "every_input", "scattered_inputs"]
