"""A bundle and a target in; for each artifact, a verdict and the smallest failing case that was found out.

Only the seed and the target's answers decide what is tried, and nothing is left on disk.
"""

from purecore.runtime.fuzzing.campaign import Budget, Fuzzed, fuzz_bundles

__all__ = ["Budget", "Fuzzed", "fuzz_bundles"]
