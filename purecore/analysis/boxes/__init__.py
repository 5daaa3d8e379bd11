"""A table of plain cells in; inputs that match some of its rows and not others out, with no solver.

Each column's values are cut into pieces within which no cell changes its mind. A cell is then a set of pieces, held as
the bits of an integer, and a row is a box. "There is none" is exact, as it is from the solver.
Conditions that are not plain get a box around them, which shows what the solver need not read.
"""

from purecore.analysis.boxes.seeking import BoxSeeker
from purecore.analysis.boxes.siblings import Siblings
from purecore.analysis.boxes.sketch import Sketch
from purecore.analysis.boxes.space import Space, outline_of, space_of

__all__ = ["BoxSeeker", "Siblings", "Sketch", "Space", "outline_of", "space_of"]
