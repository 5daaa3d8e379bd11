"""Keeps count of what a file holds besides its records, for the run's report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from purecore.model.source.suggestions import listed
from purecore.runtime.datasets.rows import Row

_MOST_LISTED = 10


class Skipped:
    def __init__(self, sheets: Sequence[str]) -> None:
        self.counts: Counter[str] = Counter()
        self._sheets = sheets
        self._runs: dict[str, list[range]] = {}

    def add(self, row: Row) -> None:
        self.counts[row.skipped] += 1
        runs = self._runs.setdefault(row.skipped, [])
        if runs and runs[-1].stop == row.number:
            runs[-1] = range(runs[-1].start, row.number + 1)
        elif len(runs) < _MOST_LISTED:
            runs.append(range(row.number, row.number + 1))

    def sentence(self, file: str) -> str:
        """Empty if nothing was skipped."""
        parts = [f"{self._rows(reason)} as {reason}" for reason in self.counts]
        if self._sheets:
            parts.append(f"the sheet{'s' * (len(self._sheets) > 1)} {listed(self._sheets, 'and')}")
        return f"Skipped in `{file}`: {'; '.join(parts)}." if parts else ""

    def _rows(self, reason: str) -> str:
        runs, count = self._runs[reason], self.counts[reason]
        numbers = ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)
        unlisted = count - sum(map(len, runs))
        return f"row{'s' * (count > 1)} {numbers}" + (f" and {unlisted:,} more" if unlisted else "")
