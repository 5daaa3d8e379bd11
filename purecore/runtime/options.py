"""What the user chooses about a run."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

import attrs

from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.model.values import value_text
from purecore.runtime.host.settings import PythonSettings

MODEL = "model"
SEPARATOR = "::"


@attrs.frozen
class Selection:
    """A pattern is a part of a test's name or a case's id, in any letter case, or exactly `TEST::CASE` or `TEST::`."""

    kinds: frozenset[Kind] = frozenset()
    patterns: tuple[str, ...] = ()
    # A test needs one of the first, if there are any, and none of the second.
    tags: frozenset[str] = frozenset()
    without_tags: frozenset[str] = frozenset()
    # Picks one of several tests that have the same kind and name.
    variant: str = ""

    def one_by_one(self) -> list[Selection]:
        """What each pattern would select without the others."""
        return [attrs.evolve(self, patterns=(each,)) for each in dict.fromkeys(self.patterns)]

    def admits(self, test: Test) -> bool:
        """By its kind, its tags and its variant."""
        if self.variant and self.variant != variant_of(test):
            return False
        is_tagged = (not self.tags or not self.tags.isdisjoint(test.tags)) and self.without_tags.isdisjoint(test.tags)
        return is_tagged and (not self.kinds or test.kind in self.kinds)

    def wants_whole(self, test: Test) -> bool:
        if not self.admits(test):
            return False
        whole = test.name + SEPARATOR
        return not self.patterns or any(each == whole or _within(each, test.name) for each in self.patterns)

    def wants(self, test: Test, case: str) -> bool:
        if self.wants_whole(test):
            return True
        exact = test.name + SEPARATOR + case
        return self.admits(test) and any(each == exact or _within(each, case) for each in self.patterns)

    def wants_part_of(self, test: Test) -> bool:
        if self.wants_whole(test):
            return True
        if not self.admits(test):
            return False
        if any(each.startswith(test.name + SEPARATOR) for each in self.patterns):
            return True
        if test.kind is Kind.UNIT and (test.dataset or (test.scenario and test.scenario.examples)):
            # Rows get their names only as they are read.
            return any(SEPARATOR not in each for each in self.patterns)
        return test.kind in (Kind.UNIT, Kind.SECURITY) and any(self.wants(test, case.id) for case in test.cases or ())


def variant_of(test: Test) -> str:
    """A digest of its settings."""
    settings = sorted((name, value_text(value)) for name, value in test.settings.items())
    return hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:16]


def _within(pattern: str, name: str) -> bool:
    return SEPARATOR not in pattern and pattern.casefold() in name.casefold()


@attrs.frozen(kw_only=True)
class Options:
    """`target` is spelt as on the command line. `seed` decides the fresh values. `timeout` is in seconds, a call."""

    target: str = MODEL
    # If not, the model only stands in for a target that may have been forgotten.
    is_target_named: bool = True
    headers: tuple[tuple[str, str], ...] = ()
    serve: str | None = None
    hooks: str | None = None
    # Where the target's processes start, if not in the current folder.
    folder: Path | None = None
    python: PythonSettings = attrs.Factory(PythonSettings)
    timeout: float = 10.0
    selection: Selection = Selection()
    seed: int = attrs.Factory(lambda: int.from_bytes(os.urandom(4)))
    keep_values: bool = False
    update_snapshots: bool = False
    rendered: Path | None = None
    # Whether an output may replace an input, or a file of another sort.
    force: bool = False

    @property
    def module(self) -> str:
        """The file or the dotted name of a Python target. Empty for any other."""
        return self.target.removeprefix("python:") if self.target.startswith("python:") else ""

    @property
    def commands(self) -> list[str]:
        """The shell commands that start the target."""
        own = self.target.removeprefix("exec:") if self.target.startswith("exec:") else None
        return [each for each in (self.serve, own) if each]
