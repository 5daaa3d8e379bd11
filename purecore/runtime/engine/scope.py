"""What lasts for one case, or for the run: its fixtures, and the clean-up that is pending."""

from __future__ import annotations

import asyncio
from collections.abc import Hashable, Iterable

import attrs

from purecore.model.logic import expressions as e
from purecore.model.logic.evaluator import Names
from purecore.model.values import Path, Value
from purecore.runtime.results import Finding


@attrs.define
class Scope:
    # A fixture that failed has its finding.
    fixtures: dict[str, Value | Finding] = attrs.Factory(dict)
    expired: dict[str, Value | Finding] = attrs.Factory(dict)
    # Of a fixture that serves in spite of a faulty reply, the places that do not, and why.
    flaws: dict[str, tuple[list[Path], Finding]] = attrs.Factory(dict)
    times_made: int = 0
    locks: dict[str, asyncio.Lock] = attrs.Factory(dict)
    # Each clean-up with the names that it reads, by the key and the result of the call that it undoes.
    pending: dict[Hashable, tuple[e.ArtifactCall, Names]] = attrs.Factory(dict)

    def expire(self, names: Iterable[str]) -> None:
        """These fixtures are made again when they are next needed."""
        self.expired |= {name: self.fixtures.pop(name) for name in names if name in self.fixtures}
