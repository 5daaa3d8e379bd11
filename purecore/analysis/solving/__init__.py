"""Conditions on typed unknowns in; the valid values nearest to a given point that meet them out, or the reason why not.

Every answer is confirmed by the interpreter and the validator. None depends on which model Z3 happens to find, and
`infeasible` is said only when it is proved. Z3 is imported here alone, and only once a question needs it.
"""

from purecore.analysis.solving.point import Point
from purecore.analysis.solving.questions import Fails, Fits, map_parts, names_read, parts, substitute
from purecore.analysis.solving.search import Search

__all__ = ["Fails", "Fits", "Point", "Search", "map_parts", "names_read", "parts", "substitute"]
