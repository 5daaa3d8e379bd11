"""Writes a run into the history as it goes."""

from __future__ import annotations

import asyncio
import hashlib
import json
import os
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil

from purecore import __version__
from purecore.model.logic.printing import expression_text
from purecore.model.plan.plan import Test
from purecore.model.values import value_text
from purecore.runtime.bundles import Bundle
from purecore.runtime.history.database import connect, explained, ignore_file, writing
from purecore.runtime.listeners import Listener, Summary
from purecore.runtime.options import Options
from purecore.runtime.results import Mark, Result, Unrunnable, Verdict

# A kill loses at most the results of this long.
_FLUSH_SECONDS = 0.2
_MOST_BUFFERED = 5000
_MOST_KNOWN_TRACES = 10_000
# `sqlite3` looks for an adapter for each None, which takes longer than binding text.
_INSERT_RESULT = "INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, ''), nullif(?, ''))"


def storable(text: str) -> str:
    """A file's name may hold bytes that are not text."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def path_name(path: Path, history: Path) -> str:
    """A suite is known by its path from the history's folder, so a project can be moved with its history."""
    return storable(Path(os.path.relpath(path.resolve(), history.resolve().parent)).as_posix())


def target_name(target: str) -> str:
    """The rest of a command may hold a secret."""
    return (target.split()[0] if target.startswith("exec:") else target).partition("=")[0]


def identity_of(test: Test) -> str:
    """A scenario with no `Name` is numbered by its place, which another may take. So it is known by what it does."""
    if (scenario := test.scenario) is None or scenario.name:
        return ""
    runs = [
        (run.action, run.result_name, *map(expression_text, scenario.operands(run)), *run.named)
        for run in scenario.runs
    ]
    lines = [
        (line.run, (line.expression and expression_text(line.expression)) or line.predicate)
        for line in scenario.expectations
    ]
    content = [
        scenario.entity,
        sorted((name, value_text(value)) for name, value in scenario.inputs.items()),
        runs,
        lines,
    ]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


class Recorder(Listener):
    """Each test is a batch, pinned to its run and to its bundle's digest. Use it on the thread that runs."""

    def __init__(self, path: Path, options: Options) -> None:
        self._path, self._options = path, options
        self._buffer: list[Result] = []
        self._traces: dict[tuple[Mark, ...], int] = {}
        self._timer: asyncio.TimerHandle | None = None

    def run_began(self, summary: Summary) -> None:
        target = target_name(self._options.target)
        with explained(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if ignored := ignore_file(self._path):
                with suppress(FileExistsError), ignored.open("x") as file:
                    file.write("*\n")
            self._database = connect(self._path, create=True)
            with writing(self._database):
                self._run = summary.run = self._database.execute(
                    "INSERT INTO runs VALUES (NULL, ?, NULL, 'running', ?, ?, ?, ?, ?)",
                    (_now(), storable(target), summary.seed, __version__, os.getpid(), psutil.Process().create_time()),
                ).lastrowid

    def test_began(self, bundle: Bundle, test: Test) -> None:
        self._position = 0
        self._files: dict[str, str] = {}
        self._batch: int | None = None
        self._about = (
            _now(),
            path_name(bundle.path, self._path),
            bundle.plan.suite,
            bundle.digest,
            test.name,
            test.kind,
            identity_of(test),
        )

    def file_read(self, name: str, digest: str) -> None:
        self._files[name] = digest

    def result(self, result: Result) -> None:
        self._buffer.append(result)
        if len(self._buffer) >= _MOST_BUFFERED:
            self._flush()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_FLUSH_SECONDS, self._flush_if_possible)

    def test_ended(self, transitions: Mapping[str, str]) -> None:
        self._flush(transitions)

    def run_ended(self, summary: Summary) -> None:
        status = "interrupted" if summary.interrupted else "aborted" if summary.obstacle else "finished"
        try:
            with explained(self._path), writing(self._database):
                self._database.execute(
                    "UPDATE runs SET ended = ?, status = ? WHERE id = ?", (_now(), status, self._run)
                )
        except Unrunnable as reason:
            summary.obstacle = summary.obstacle or str(reason)
        self._database.close()

    def _flush_if_possible(self) -> None:
        # The results stay in the buffer, and the end of the test says what is wrong.
        with suppress(Unrunnable):
            self._flush()

    def _flush(self, transitions: Mapping[str, str] | None = None) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
        if not self._buffer and self._batch is None:
            return
        database, counts = self._database, Counter([result.verdict for result in self._buffer])
        # What was added in a transaction that fails must not be remembered.
        traces = dict(self._traces) if len(self._traces) < _MOST_KNOWN_TRACES else {}
        with explained(self._path), writing(database):
            insert = (
                "INSERT INTO batches (run, started, path, suite, bundle, test, kind, identity) VALUES (?,?,?,?,?,?,?,?)"
            )
            batch = self._batch or database.execute(insert, (self._run, *self._about)).lastrowid
            rows = [(batch, n, *self._row(result, traces)) for n, result in enumerate(self._buffer, self._position)]
            database.executemany(_INSERT_RESULT, rows)
            database.execute(
                "UPDATE batches SET passed = passed + ?, failed = failed + ?, error = error + ?,"
                " unchecked = unchecked + ?, files = ?, transitions = ? WHERE id = ?",
                (*(counts[each] for each in Verdict), json.dumps(self._files), json.dumps(transitions or {}), batch),
            )
        self._batch, self._traces, self._position = batch, traces, self._position + len(rows)
        self._buffer.clear()

    def _row(self, result: Result, traces: dict[tuple[Mark, ...], int]) -> tuple[object, ...]:
        if (trace := traces.get(result.trace)) is None:
            marks = (json.dumps(result.trace),)
            self._database.execute("INSERT OR IGNORE INTO traces (marks) VALUES (?)", marks)
            (trace,) = self._database.execute("SELECT id FROM traces WHERE marks = ?", marks).fetchone()
            traces[result.trace] = trace
        metrics = json.dumps(result.metrics) if result.metrics else ""
        kept = json.dumps([result.message, result.title, result.details]) if self._options.keep_values else ""
        return storable(result.case), str(result.verdict), result.code, result.seconds, trace, metrics, kept


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
