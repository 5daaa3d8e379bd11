"""Conditions on typed unknowns in; the valid values nearest to a given point that meet them out, or the reason why not.

`Solver` is the one door, with `find`, `exists` and one `Budget`. `goals.GoalSolver` asks it about a block's goals.
Whether boxes, automata or Z3 answer is this package's own business. Every answer is confirmed by the interpreter and
the validator. None depends on which model Z3 happens to find, and `infeasible` is said only when it is proved.
"""

from purecore.analysis.solver.boxes.siblings import Rivals
from purecore.analysis.solver.budget import Budget
from purecore.analysis.solver.conditions import Solver
from purecore.analysis.solver.point import Point

__all__ = ["Budget", "Point", "Rivals", "Solver"]
