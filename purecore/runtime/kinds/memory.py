"""`bounded-memory`: how much the target's process grows for each call."""

from __future__ import annotations

import asyncio
from itertools import pairwise
from statistics import median

from purecore.runtime.kinds.measures import Measures
from purecore.runtime.results import Finding, failed, unchecked
from purecore.runtime.targets.base import Target

_MEBIBYTE = 2**20
# Less than this may be a cache that is still filling.
_SURE_LEAK = 8 * _MEBIBYTE
# Memory grows a page at a time, so it takes this many calls for so few bytes in each to show.
_LEAST_CALLS, _MOST_BYTES_A_CALL = 500, 32
# The first quarter is left out, while threads start and caches fill.
_WARM_UP, _PERIODS = 0.25, 5


class MemoryWatch:
    def __init__(self, target: Target, measures: Measures, *, counts_objects: bool) -> None:
        self._target, self._measures, self._generation = target, measures, target.generation
        self._counts_objects = counts_objects
        # The calls so far, and the resident bytes.
        self._samples: list[tuple[int, int]] = []
        self._first: tuple[int, int] | None = None

    async def watch(self, duration: float) -> None:
        await asyncio.sleep(duration * _WARM_UP)
        for _ in range(_PERIODS):
            await self._sample()
            await asyncio.sleep(duration * (1 - _WARM_UP) / _PERIODS)

    async def finish(self) -> dict[str, float]:
        """The metrics."""
        await self._sample()
        return {"growth_bytes": self._growth, "bytes_per_call": self._per_call} if self._samples[1:] else {}

    def verdict(self) -> Finding | None:
        if self._target.generation != self._generation:
            return unchecked("The process was started again during the test.")
        if self._samples[3:] and self._per_call > _MOST_BYTES_A_CALL:
            message = f"The target's memory grew by {self._per_call:,} bytes for each call."
            if self._growth > _SURE_LEAK:
                sizes = ", ".join(f"{size / _MEBIBYTE:.0f}" for _, size in self._samples)
                return failed("memory", message, actual=f"{sizes} MiB")
            return unchecked(f"{message} The test is too short to tell a leak from a cache. Raise `duration_ms`.")
        if not self._samples[3:] or self._samples[-1][0] - self._samples[0][0] < _LEAST_CALLS:
            return unchecked(f"A leak shows only over {_LEAST_CALLS} calls after the warm-up. Raise `duration_ms`.")
        return None

    async def _sample(self) -> None:
        if self._target.child is not None:
            calls, heap = self._measures.calls, await self._target.heap() if self._counts_objects else 0
            resident = self._target.child.memory()
            self._first = self._first or (resident, heap)
            # A leak may fill memory that was freed earlier, so that only the count of objects shows it.
            self._samples.append((calls, max(resident, self._first[0] + heap - self._first[1])))

    @property
    def _growth(self) -> int:
        return self._samples[-1][1] - self._samples[0][1]

    @property
    def _per_call(self) -> int:
        """In the median period. Memory that grows in one step and then stays is a cache."""
        periods = pairwise(self._samples)
        return round(median((after - before) / max(end - start, 1) for (start, before), (end, after) in periods))
