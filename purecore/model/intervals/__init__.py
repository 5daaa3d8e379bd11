"""All reasoning about ranges: sets of ordered values, arithmetic on them, and a line cut into pieces.

It knows nothing of types or expressions. `types/ranges.py` gives the range of a type, and `logic/ranges.py` that of an
expression. Patterns, the evaluator's index and every method of the solver work on those with this code.
"""
