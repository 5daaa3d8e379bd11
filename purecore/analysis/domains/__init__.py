"""A type in; its samples, edges, invalid values and repairs out. Each type's `Domain` has a module.

A key changes which value is found. It never changes whether one is found, nor the value's shape: its fields, its
union branches, the lengths of its lists and the keys of its maps. `Reason` is a `str` too, so tell the two results
apart with `isinstance(result, Reason)`.
"""

from purecore.analysis.domains.base import Place, Variant
from purecore.analysis.domains.capacity import capacity, has_uncounted
from purecore.analysis.domains.containers import domain_of
from purecore.analysis.domains.sampling import size_of, sized, typical, typical_inputs, typical_within
from purecore.analysis.domains.strings.domain import wanted_of
from purecore.analysis.domains.variation import UsedValues, broken_rules, refreshed, varied

__all__ = [
    "Place",
    "UsedValues",
    "Variant",
    "broken_rules",
    "capacity",
    "domain_of",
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
