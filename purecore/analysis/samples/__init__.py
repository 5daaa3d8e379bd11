"""A type and a key in; a valid value that looks like data out, or the reason why there is none.

A key changes which value is found. It never changes whether one is found, nor the value's shape: its fields, its
union branches, the lengths of its lists and the keys of its maps. `Reason` is a `str` too, so tell the two results
apart with `isinstance(result, Reason)`.
"""

from purecore.analysis.samples.builder import size_of, sized, typical, typical_inputs, typical_within
from purecore.analysis.samples.capacity import capacity, has_uncounted
from purecore.analysis.samples.scalars import wanted_of
from purecore.analysis.samples.variation import UsedValues, broken_rules, refreshed, varied

__all__ = [
    "UsedValues",
    "broken_rules",
    "capacity",
    "has_uncounted",
    "refreshed",
    "size_of",
    "sized",
    "typical",
    "typical_inputs",
    "typical_within",
    "varied",
    "wanted_of",
]
