"""Runs, their results and a test's course over time, as the pages and the API both give them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from purecore.model.plan.plan import Test
from purecore.runtime.history import History, RunRow, TestRow
from purecore.runtime.history.states import Entry, State
from purecore.runtime.results import Verdict
from purecore.web.problems import not_found
from purecore.web.runs import Job, Runs


class Run(NamedTuple):
    """`job` is there only if the run began in this workbench, and lately."""

    row: RunRow
    job: Job | None
    state: str

    @property
    def problems(self) -> list[str]:
        """Why suites were not tested. A run that began here has the whole message, where the history has a part."""
        reasons = [each.reason for each in self.row.obstacles]
        if self.job and self.job.obstacle:
            reasons = [*self.job.skipped, self.job.obstacle]
        return list(dict.fromkeys(reasons))


class Course(NamedTuple):
    """A test's runs, oldest first, and its state on each target. `test` is None if the suite no longer has it."""

    test: Test | None
    rows: Sequence[TestRow]
    states: Sequence[State]

    @property
    def failing_since(self) -> TestRow | None:
        return next(filter(None, (state.failing_since() for state in self.states)), None)


class Past:
    def __init__(self, history: History, runs: Runs) -> None:
        self.history, self._runs = history, runs

    def runs(self, *, limit: int = -1, number: int | None = None) -> list[Run]:
        """Newest first."""
        # Asked before the history is, so that a run is never shown as over with some of its results missing.
        under_way, jobs = self._runs.under_way, self._runs.jobs
        rows = reversed(self.history.runs(limit=limit, run=number))
        return [Run(row, jobs.get(row.run), "running" if row.run == under_way else row.status) for row in rows]

    def run(self, number: int) -> Run:
        if not 0 < number < 2**63 or not (found := self.runs(number=number)):
            raise not_found("run", str(number))
        return found[0]

    def batch(self, number: int, batch: int) -> TestRow:
        for row in self.history.tests(run=self.run(number).row.run):
            if row.batch == batch:
                return row
        raise not_found(f"test in run {number} with the number", str(batch))

    def entry(self, row: TestRow, case: str) -> Entry:
        for result in self.history.results(row, case=case, limit=1):
            return self._explained(Entry(row, result))
        raise not_found(f"result in run {row.run} for", case)

    def entries(self, rows: Sequence[TestRow], offset: int, limit: int, *, unpassed: bool = False) -> Iterator[Entry]:
        """A slice of these tests' results, read from only the tests that it touches."""
        for row in rows:
            count = result_count(row.counts, unpassed=unpassed)
            if (taken := min(count - offset, limit)) > 0:
                results = self.history.results(row, unpassed=unpassed, offset=offset, limit=taken)
                yield from (self._explained(Entry(row, result)) for result in results)
                limit -= taken
            offset = max(offset - count, 0)

    def _explained(self, entry: Entry) -> Entry:
        job = self._runs.jobs.get(entry.row.run)
        return Entry(entry.row, job.with_message(*entry)) if job else entry


def result_count(counts: Mapping[Verdict, int], *, unpassed: bool = False) -> int:
    return sum(counts.values()) - (counts[Verdict.PASSED] if unpassed else 0)
