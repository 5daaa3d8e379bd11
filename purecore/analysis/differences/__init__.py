"""Two versions of a program in; how they differ in meaning out, with inputs that show it."""

from purecore.analysis.differences.changes import Change, Ending, Sort
from purecore.analysis.differences.programs import Version, compare

__all__ = ["Change", "Ending", "Sort", "Version", "compare"]
