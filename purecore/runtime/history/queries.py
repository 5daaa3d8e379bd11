"""Answers about past runs."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from purecore.model.plan.settings import Kind
from purecore.runtime.history.database import connect, explained
from purecore.runtime.history.recorder import path_name, storable
from purecore.runtime.results import Mark, Result, Verdict
from purecore.runtime.secrets import Secrets

_COUNTS = ", ".join(verdict.value for verdict in Verdict)
_TESTS = (
    f"SELECT b.id, run, b.started, target, path, suite, bundle, test, kind, identity, files, transitions, {_COUNTS}"
    " FROM batches b JOIN runs ON runs.id = run"
)


class RunRow(NamedTuple):
    """`status` is `running`, `finished`, `interrupted`, or `aborted` if the run could not go on."""

    run: int
    started: str
    ended: str | None
    status: str
    target: str
    seed: int
    suites: Sequence[str]
    counts: Mapping[Verdict, int]


class TestRow(NamedTuple):
    """One test in one run. `bundle` is a SHA-256, and so is each of `files`.

    A test with an `identity` is the same test as any other that has it, whatever their names.
    """

    batch: int
    run: int
    started: str
    target: str
    path: str
    suite: str
    bundle: str
    test: str
    kind: Kind
    identity: str
    files: Mapping[str, str]
    transitions: Mapping[str, str]
    counts: Mapping[Verdict, int]

    @property
    def verdict(self) -> Verdict:
        """The worst of its results."""
        order = (Verdict.FAILED, Verdict.ERROR, Verdict.UNCHECKED)
        return next((verdict for verdict in order if self.counts[verdict]), Verdict.PASSED)


class History:
    """A file that does not exist is an empty history. Each question opens the file anew, so any thread may ask."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def runs(self, *, limit: int = -1, run: int | None = None, kind: Kind | None = None) -> list[RunRow]:
        """The latest, oldest first. With a `kind`, only those that have it, and only its results are counted."""
        sums = ", ".join(f"total({verdict})" for verdict in Verdict)
        query = (
            "SELECT r.id, r.started, ended, status, target, seed, process, process_started,"
            f" json_group_array(DISTINCT suite), {sums}"
            " FROM (SELECT * FROM runs WHERE (?1 IS NULL OR id = ?1)"
            " AND (?3 IS NULL OR id IN (SELECT run FROM batches WHERE kind = ?3)) ORDER BY id DESC LIMIT ?2) r"
            " LEFT JOIN batches ON run = r.id AND (?3 IS NULL OR kind = ?3) GROUP BY r.id ORDER BY r.id"
        )
        rows, found = [], self._rows(query, run, limit, kind)
        for id, started, ended, status, target, seed, process, born, suites, *counts in found:
            if status == "running" and not _is_alive(process, born):
                status = "interrupted"
            named = [suite for suite in json.loads(suites) if suite is not None]
            rows.append(RunRow(id, started, ended, status, _shown(target), seed, named, _counts(counts)))
        return rows

    def tests(
        self,
        *,
        run: int | None = None,
        test: str | None = None,
        kind: Kind | None = None,
        path: Path | None = None,
        identity: str | None = None,
        limit: int = -1,
    ) -> list[TestRow]:
        """The latest that match, in the order of their runs. `path` is a suite's file.

        A name stands for the test that had it last, unless `identity` says which one is meant.
        """
        wanted = {
            "run": run,
            "kind": kind,
            "path": path and path_name(path, self.path),
        }
        given = {column: value for column, value in wanted.items() if value is not None}
        where, values = " AND ".join(f"{column} = ?" for column in given) or "1", list(given.values())
        if test is not None:
            newest = f"SELECT max(id) FROM batches WHERE test = ? AND {where} GROUP BY path"
            last = f"SELECT identity FROM batches WHERE id IN ({newest})"
            meant = (
                [identity] if identity is not None else [each for (each,) in self._rows(last, storable(test), *values)]
            )
            # What 0.1.0 recorded has no identity, and goes by its name.
            where += (
                " AND (identity = '' AND test = ? OR identity != '' AND identity IN (SELECT value FROM json_each(?)))"
            )
            values += [storable(test), json.dumps(meant)]
        rows = self._rows(f"{_TESTS} WHERE {where} ORDER BY run DESC, b.id DESC LIMIT ?", *values, limit)
        return [_test_row(row) for row in rows][::-1]

    def latest(self, path: Path | None = None) -> list[TestRow]:
        """The last run of each test of a suite, or of every suite."""
        last = (
            "SELECT max(id) FROM batches WHERE ?1 IS NULL OR path = ?1"
            " GROUP BY path, kind, coalesce(nullif(identity, ''), test)"
        )
        rows = self._rows(f"{_TESTS} WHERE b.id IN ({last})", path and path_name(path, self.path))
        return [_test_row(row) for row in rows]

    def test_names(self) -> list[str]:
        return [name for (name,) in self._rows("SELECT DISTINCT test FROM batches")]

    def results(
        self, row: TestRow, *, case: str | None = None, unpassed: bool = False, offset: int = 0, limit: int = -1
    ) -> Iterator[Result]:
        """A result has its message, title and details only if the run kept values."""
        query = (
            "SELECT case_id, verdict, code, seconds, marks, metrics, kept FROM results JOIN traces ON traces.id = trace"
            " WHERE batch = ?1 AND (?2 IS NULL OR case_id = ?2) AND NOT (?3 AND verdict = 'passed') ORDER BY position"
            " LIMIT ?4 OFFSET ?5"
        )
        found = self._rows(query, row.batch, case and storable(case), unpassed, limit, offset)
        for id, verdict, code, seconds, marks, metrics, kept in found:
            message, title, details = json.loads(kept) if kept else ("", "", ())
            trace = tuple(Mark(what, name, tuple(fields), note) for what, name, fields, note in json.loads(marks))
            shown, measured = tuple(map(tuple, details)), metrics and json.loads(metrics)
            yield Result(
                row.test, row.kind, id, Verdict(verdict), message, code, title, seconds, trace, shown, measured
            )

    def failing_since(self, row: TestRow, case: str | None = None) -> TestRow | None:
        """The first run of the streak of failures that the test, or one case, is in on this target as of `row`.

        A run that left out everything that is failing does not break the streak.
        """
        if row.verdict not in (Verdict.FAILED, Verdict.ERROR):
            return None
        failing = {each.case for each in self.results(row, case=case, unpassed=True) if _is_failure(each)}
        since = row if failing else None
        for earlier in reversed(self.tests(test=row.test, kind=row.kind, identity=row.identity)) if failing else ():
            if earlier.run < row.run and (earlier.path, earlier.target) == (row.path, row.target):
                if any(map(_is_failure, self.results(earlier, case=case, unpassed=True))):
                    since = earlier
                elif any(each.case in failing for each in self.results(earlier, case=case)):
                    break
        return since

    def _rows(self, query: str, *values: object) -> list[Any]:
        if not self.path.exists():
            return []
        connection: sqlite3.Connection
        with explained(self.path), closing(connect(self.path)) as connection:
            return connection.execute(query, values).fetchall()


def _is_failure(result: Result) -> bool:
    return result.verdict in (Verdict.FAILED, Verdict.ERROR)


def _counts(numbers: Sequence[float]) -> dict[Verdict, int]:
    return dict(zip(Verdict, map(int, numbers), strict=True))


def _shown(target: str) -> str:
    """A history that 0.1.0 wrote may have a password in a target's address."""
    return Secrets().mask(target)


def _test_row(row: Sequence[Any]) -> TestRow:
    batch, run, started, target, path, suite, bundle, test, kind, identity, files, transitions, *counts = row
    read = json.loads(files), json.loads(transitions), _counts(counts)
    return TestRow(batch, run, started, _shown(target), path, suite, bundle, test, Kind(kind), identity, *read)


def _is_alive(process: int, born: float) -> bool:
    """A killed run cannot say so itself. Its process number may since have gone to another process."""
    try:
        found = psutil.Process(process)
        return abs(found.create_time() - born) < 2 and found.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
