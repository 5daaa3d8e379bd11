"""A table of plain cells in; inputs that match some of its rows and not others out, with no solver.

Each column's values are cut into pieces within which no cell changes its mind. A cell is then a set of pieces, held as
the bits of an integer, and a row is a box. "There is none" is exact, as it is from the solver.
Conditions that are not plain get a box around them, which shows what the solver need not read.
"""
