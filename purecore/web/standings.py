"""How each test and each case last fared, whether it was run from here or from a terminal."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.runtime.history import History, TestRow
from purecore.runtime.history.recorder import identity_of, path_name
from purecore.runtime.results import Result, Verdict
from purecore.workspace.catalog import CompiledSource
from purecore.workspace.subjects import Subject

BAD = (Verdict.FAILED, Verdict.ERROR)
_WORST_FIRST = (*BAD, Verdict.UNCHECKED, Verdict.PASSED)
# A case that none of a test's last runs took in counts as not run.
_MOST_RUNS_READ = 50
# Two writes this close together may leave a file with one timestamp.
_CLOCK_GRAIN_NS = 50_000_000

_Key = tuple[str, Kind, str]


class Entry(NamedTuple):
    """A result, with the run of its test."""

    row: TestRow
    result: Result


class Standing(NamedTuple):
    """`when` is the start of the last run, in ISO 8601."""

    counts: Mapping[Verdict, int] = {}
    when: str = ""

    @classmethod
    def of_all(cls, standings: Iterable[Standing]) -> Standing:
        counts: dict[Verdict, int] = {}
        when = ""
        for each in standings:
            when = max(when, each.when)
            for verdict, count in each.counts.items():
                if count:
                    counts[verdict] = counts.get(verdict, 0) + count
        return cls(counts, when)

    @property
    def verdict(self) -> Verdict | None:
        return next((verdict for verdict in _WORST_FIRST if self.counts.get(verdict)), None)

    @property
    def is_bad(self) -> bool:
        return self.verdict in BAD


class Standings:
    """It answers as of its last `refresh`, which costs nothing until the history changes."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.name_of = cache(lambda path: path_name(path, history.path))
        self._stamp: tuple[int, ...] | None = None
        self._latest: dict[_Key, TestRow] = {}
        self._standings: dict[_Key, tuple[TestRow, str, Standing]] = {}

    def refresh(self) -> None:
        now, path = time.time_ns(), self.history.path
        found = path.stat() if path.exists() else None
        stamp = (found.st_mtime_ns, found.st_size, found.st_ino) if found else ()
        if stamp != self._stamp:
            self._latest = {(row.path, row.kind, row.identity or row.test): row for row in self.history.latest()}
            self._stamp = None if found and abs(now - found.st_mtime_ns) < _CLOCK_GRAIN_NS else stamp

    def of_subject(self, subject: Subject) -> Standing:
        return self.of_tests(subject.suite, subject.tests)

    def of_tests(self, suite: CompiledSource, tests: Iterable[Test]) -> Standing:
        distinct = {(test.kind, test.name): test for test in tests}
        return Standing.of_all(self.of_test(suite, test) for test in distinct.values())

    def of_test(self, suite: CompiledSource, test: Test) -> Standing:
        key = self.name_of(suite.path), test.kind, test.name
        if (row := self._latest.get((*key[:2], identity_of(test))) or self._latest.get(key)) is None:
            return Standing()
        if test.kind is not Kind.UNIT or test.cases is None or test.name not in suite.subjects:
            return Standing(row.counts, row.started)
        if (known := self._standings.get(key)) is None or known[:2] != (row, suite.version):
            subject, counts = suite.subjects[test.name], row.counts
            if not sum(counts.values()) == counts[Verdict.PASSED] == len(subject.cases):
                counts = Counter(entry.result.verdict for entry in self.entries(subject).values())
            known = self._standings[key] = row, suite.version, Standing(counts, row.started)
        return known[2]

    def entries(self, subject: Subject) -> dict[str, Entry]:
        """Each case's last result on the target of the last run, so that running one case hides no other's failure.

        What that run says of things other than cases, such as an invariant, is among them.
        """
        if (last := self._latest.get((self.name_of(subject.suite.path), Kind.UNIT, subject.name))) is None:
            return {}
        found = {each.case: Entry(last, each) for each in self.history.results(last)}
        if last.started < subject.suite.changed:
            # The cases that have since been deleted no longer count. What has no trace was never a case.
            found = {id: entry for id, entry in found.items() if id in subject.cases or not entry.result.trace}
        if not (missing := subject.cases.keys() - found.keys()):
            return found
        rows = self.history.tests(test=subject.name, kind=Kind.UNIT, path=subject.suite.path, limit=_MOST_RUNS_READ)
        for row in reversed(rows):
            if missing and row.batch < last.batch and row.target == last.target:
                found |= {each.case: Entry(row, each) for each in self.history.results(row) if each.case in missing}
                missing -= found.keys()
        return found
