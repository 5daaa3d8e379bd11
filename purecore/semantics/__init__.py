"""Syntax trees in; diagnostics and the checked model out.

Nothing here prints, reads a file, raises on bad input or calls the solver.
"""
