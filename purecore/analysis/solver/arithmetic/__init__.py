"""Formulas over integers and reals, and their nearest solutions. Z3 is imported here alone."""
