"""The one answer to "what is this test's state?", which `purecore history` and every page give.

It is kept for each case on each target. Runs count in the order in which they began, since that is when each loaded
the code. A failure stands until its case passes, or until a whole run of the test no longer has that case.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from purecore.runtime.history.keys import TestKey
from purecore.runtime.history.queries import History, Obstacle, TestRow
from purecore.runtime.results import Result, Verdict

FAILURES = (Verdict.FAILED, Verdict.ERROR)


class Entry(NamedTuple):
    """A result, with the run of its test."""

    row: TestRow
    result: Result


class Unpassed(NamedTuple):
    """A case's standing result. `since` is the run in which it began to fail, and None if it is only unchecked."""

    row: TestRow
    verdict: Verdict
    since: TestRow | None


class State(NamedTuple):
    """A test on one target. `rows` are the runs that still count: the last whole one, and those after it."""

    rows: Sequence[TestRow]
    unpassed: Mapping[str, Unpassed]
    counts: Mapping[Verdict, int]

    @property
    def last(self) -> TestRow:
        return self.rows[-1]

    @property
    def is_partial(self) -> bool:
        """It has never been run whole on this target."""
        return not self.rows[0].is_whole

    def failing_since(self, case: str | None = None) -> TestRow | None:
        return failing_since(self.unpassed, case)


def failing_since(unpassed: Mapping[str, Unpassed], case: str | None = None) -> TestRow | None:
    """Where the oldest failure that still stands began."""
    firsts = (each.since for id, each in unpassed.items() if each.since and case in (None, id))
    return min(firsts, key=lambda row: row.run, default=None)


def states_of(history: History, key: TestKey, *, until: int | None = None) -> list[State]:
    """One for each target, now or as of a run."""
    courses: dict[str, list[TestRow]] = {}
    for row in history.course(key):
        if until is None or row.run <= until:
            courses.setdefault(row.target_id, []).append(row)
    return [state_after(history, rows) for rows in courses.values()]


def state_after(history: History, rows: Sequence[TestRow]) -> State:
    """The rows are one test's on one target, oldest first."""
    runs = _by_run(rows)
    whole = [at for at, run in enumerate(runs) if _is_whole(run)]
    clean = [at for at in whole if all(row.verdict is Verdict.PASSED for row in runs[at])]
    unpassed: Mapping[str, Unpassed] = {}
    for run in runs[max(clean, default=0) :]:
        unpassed = _after(history, unpassed, run)
    counting = [row for run in runs[max(whole, default=0) :] for row in run]
    total = sum(counting[0].counts.values()) if len(counting) == 1 else history.count_cases(counting)
    counts = Counter(each.verdict for each in unpassed.values())
    counts[Verdict.PASSED] = total - len(unpassed)
    return State(counting, unpassed, counts)


def over_time(history: History, rows: Sequence[TestRow]) -> Iterator[tuple[TestRow, Mapping[str, Unpassed]]]:
    """Each of one test's rows on one target, with what stood after its run."""
    unpassed: Mapping[str, Unpassed] = {}
    for run in _by_run(rows):
        unpassed = _after(history, unpassed, run)
        yield from ((row, unpassed) for row in run)


def entries_of(history: History, state: State) -> dict[str, Entry]:
    """Each case's standing result."""
    found = {}
    for row in {row.batch: row for row in (*state.rows, *(each.row for each in state.unpassed.values()))}.values():
        for result in history.results(row):
            standing = state.unpassed.get(result.case)
            if (standing.row, standing.verdict) == (row, result.verdict) if standing else row in state.rows:
                found[result.case] = Entry(row, result)
    return found


def obstacles_of(history: History, path: str) -> list[Obstacle]:
    """Why a suite's last run on a target could not be made. It stands until the suite runs there again.

    If the suite has never run there, as with a misspelt target, a later run anywhere ends it.
    """
    if not (latest := {each.target_id: each for each in history.obstacles(path=path)}):
        return []
    ran = history.last_runs(path)
    return [each for target, each in latest.items() if each.run >= ran.get(target, max(ran.values(), default=0))]


def _by_run(rows: Sequence[TestRow]) -> list[list[TestRow]]:
    return [list(run) for _, run in groupby(rows, lambda row: row.run)]


def _is_whole(run: Sequence[TestRow]) -> bool:
    return all(row.is_whole for row in run)


def _after(history: History, before: Mapping[str, Unpassed], run: Sequence[TestRow]) -> dict[str, Unpassed]:
    found: dict[str, Unpassed] = {}
    for row in run:
        for case, verdict in history.unpassed(row):
            earlier = found.get(case) or before.get(case)
            if verdict in FAILURES:
                found[case] = Unpassed(row, verdict, (earlier and earlier.since) or row)
            else:
                # What could not be checked says nothing against a failure.
                found[case] = earlier if earlier and earlier.since else Unpassed(row, verdict, None)
    if _is_whole(run) or not (untouched := before.keys() - found.keys()):
        return found
    return {case: before[case] for case in untouched - history.passed_among(run, untouched)} | found
