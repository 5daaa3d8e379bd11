"""Expressions over typed unknowns in; arithmetic formulas out."""
