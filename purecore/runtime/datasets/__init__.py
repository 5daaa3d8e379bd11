"""A dataset test and a target in; a verdict for each record out.

Records stream, so only their keys stay in memory. A cell is read as what it can only mean, or is its record's error.
"""

from purecore.runtime.datasets.running import run_dataset_test

__all__ = ["run_dataset_test"]
