"""The history's states, for the tests that the sources now have. It adds them up, and judges nothing itself."""

from __future__ import annotations

import threading
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import attrs

from purecore.backends.bundle import bundle_bytes
from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.runtime.bundles import fingerprints_of
from purecore.runtime.history import History, Obstacle, TestRow
from purecore.runtime.history.keys import TestKey, keys_of, path_name
from purecore.runtime.history.queries import WORST_FIRST, worst
from purecore.runtime.history.states import FAILURES, Entry, State, entries_of, obstacles_of, states_of
from purecore.runtime.options import MODEL
from purecore.runtime.results import Verdict
from purecore.workspace.catalog import CompiledSource
from purecore.workspace.subjects import Subject

# Two writes this close together may leave a file with one timestamp.
_CLOCK_GRAIN_NS = 50_000_000
# The results that a unit test has beside those of its cases.
_NO_CASES = ("test", "cleanup", "invariant", "fixture")


class Standing(NamedTuple):
    """`when` is the start of the last run, in ISO 8601. `since` is the run in which the oldest failure began."""

    counts: Mapping[Verdict, int] = {}
    when: str = ""
    since: TestRow | None = None
    obstacle: Obstacle | None = None
    is_partial: bool = False

    @classmethod
    def of_all(cls, standings: Iterable[Standing]) -> Standing:
        every, counts = list(standings), Counter[Verdict]()
        for each in every:
            counts.update(each.counts)
        return cls(
            +counts,
            max((each.when for each in every), default=""),
            min((each.since for each in every if each.since), key=lambda row: row.run, default=None),
            max((each.obstacle for each in every if each.obstacle), default=None),
            any(each.is_partial for each in every),
        )

    @property
    def verdict(self) -> Verdict | None:
        return Verdict.ERROR if self.obstacle and not self.since else worst(self.counts)

    @property
    def is_bad(self) -> bool:
        return self.verdict in FAILURES


class _Known(NamedTuple):
    stamp: Hashable
    states: Sequence[State]
    # On the target where it fares worst, whatever hinders its suite.
    standing: Standing


_NEVER_RUN = _Known(None, (), Standing())


class Standings:
    """It answers as of its last `refresh`, which costs nothing until the history changes. Any thread may ask."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.name_of = cache(lambda path: path_name(path, history.path))
        self._lock = threading.Lock()
        self._stamp: Hashable = None
        self._stamps: Mapping[tuple[str, str, str], Hashable] = {}
        self._obstacles: Mapping[str, Sequence[Obstacle]] = {}
        self._keys: WeakKeyDictionary[CompiledSource, dict[int, TestKey]] = WeakKeyDictionary()
        self._known: dict[TestKey, _Known] = {}

    def stamp(self) -> Hashable:
        """Equal only while the history is unchanged."""
        now, path = time.time_ns(), self.history.path
        if not path.exists():
            return ()
        found = path.stat()
        return now if abs(now - found.st_mtime_ns) < _CLOCK_GRAIN_NS else (found.st_mtime_ns, found.st_size)

    def refresh(self) -> None:
        with self._lock:
            if (stamp := self.stamp()) != self._stamp:
                hindered = {each.path for each in self.history.obstacles()}
                self._obstacles = {path: obstacles_of(self.history, path) for path in hindered}
                self._stamps, self._stamp = self.history.stamps(), stamp

    def key_of(self, suite: CompiledSource, test: Test) -> TestKey:
        if suite not in self._keys:
            keys = keys_of(self.name_of(suite.path), suite.tests)
            self._keys[suite] = dict(zip(map(id, suite.tests), keys, strict=True))
        return self._keys[suite][id(test)]

    def obstacles(self, suite: CompiledSource) -> Sequence[Obstacle]:
        return self._obstacles.get(self.name_of(suite.path), ())

    def states(self, suite: CompiledSource, test: Test) -> Sequence[State]:
        """One for each target, the worst first. Among equals, real code comes before the model, and then the latest."""
        return self._known_of(suite, test).states

    def _known_of(self, suite: CompiledSource, test: Test) -> _Known:
        key = self.key_of(suite, test)
        stamps = [self._stamps.get((key.path, key.kind, name)) for name in (key.identity, key.name)]
        if not any(stamps):
            return _NEVER_RUN
        stamp = (*stamps, suite.version)
        if (known := self._known.get(key)) is None or known.stamp != stamp:
            states = [self._less_outdated(state, suite, test) for state in states_of(self.history, key)]
            states.sort(key=lambda state: (_rank(worst(state.counts)), state.last.target == MODEL, -state.last.run))
            known = self._known[key] = _Known(stamp, states, _standing(states[0], test) if states else Standing())
        return known

    def of_suite(self, suite: CompiledSource) -> Standing:
        return self.of_tests(suite, suite.tests)._replace(obstacle=max(self.obstacles(suite), default=None))

    def of_subjects(self, subjects: Iterable[Subject]) -> Standing:
        return Standing.of_all(self.of_tests(each.suite, each.tests) for each in subjects)

    def of_tests(self, suite: CompiledSource, tests: Iterable[Test]) -> Standing:
        distinct = {self.key_of(suite, test): test for test in tests}
        return Standing.of_all(self.of_test(suite, test) for test in distinct.values())

    def of_test(self, suite: CompiledSource, test: Test) -> Standing:
        """On the target where it fares worst."""
        standing, obstacles = self._known_of(suite, test).standing, self.obstacles(suite)
        return standing._replace(obstacle=max(obstacles)) if obstacles else standing

    def entries(self, suite: CompiledSource, tests: Iterable[Test]) -> dict[str, Entry]:
        """Each case's standing result in these unit tests, on the target where it fares worst."""
        found: dict[str, Entry] = {}
        for test, state in ((it, state) for it in tests if it.kind is Kind.UNIT for state in self.states(suite, it)):
            for id, entry in self._current_entries(state, suite, test).items():
                if id not in found or _rank(entry.result.verdict) < _rank(found[id].result.verdict):
                    found[id] = entry
        return found

    def _less_outdated(self, state: State, suite: CompiledSource, test: Test) -> State:
        """The history learns that a case has gone or changed only when it next runs. The source says so at once."""
        if not _may_be_outdated(state, suite, test):
            return state
        kept = self._current_entries(state, suite, test)
        unpassed = {id: each for id, each in state.unpassed.items() if id in kept}
        return state._replace(unpassed=unpassed, counts=Counter(each.result.verdict for each in kept.values()))

    def _current_entries(self, state: State, suite: CompiledSource, test: Test) -> dict[str, Entry]:
        """The results of the cases that the test still has, and that send and expect what they did then."""
        entries = entries_of(self.history, state)
        if not _may_be_outdated(state, suite, test):
            return entries
        assert suite.compiled.plan is not None
        alone = attrs.evolve(suite.compiled.plan, tests=(test,), program=None)
        _, (now,) = fingerprints_of(bundle_bytes(alone))
        rows = {each.row.batch: each.row for each in entries.values()}
        then = {batch: self.history.checksums(row) for batch, row in rows.items()}
        # A transition that no walk was found for has a result of its own.
        unwalked = {f"transition.{each.target}" for each in test.uncovered}

        def is_current(id: str, entry: Entry) -> bool:
            if id in now:
                return then[entry.row.batch].get(id, now[id]) == now[id]
            return id in unwalked or id.partition(".")[0] in _NO_CASES

        return {id: entry for id, entry in entries.items() if is_current(id, entry)}


def _standing(state: State, test: Test) -> Standing:
    has_new_cases = test.kind is Kind.UNIT and sum(state.counts.values()) < len(test.cases or ())
    return Standing(state.counts, state.last.started, state.failing_since(), None, state.is_partial or has_new_cases)


def _may_be_outdated(state: State, suite: CompiledSource, test: Test) -> bool:
    oldest = min(row.started for row in (state.rows[0], *(each.row for each in state.unpassed.values())))
    return test.kind is Kind.UNIT and test.cases is not None and oldest < suite.changed


def _rank(verdict: Verdict | None) -> int:
    return len(WORST_FIRST) if verdict is None else WORST_FIRST.index(verdict)
