"""Writes a run into the history as it goes."""

from __future__ import annotations

import asyncio
import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import orjson
import psutil

from purecore import __version__
from purecore.model.plan.plan import Test
from purecore.model.values import is_number
from purecore.runtime.bundles import Bundle, fingerprints_of
from purecore.runtime.history.database import connect, explained, ignore_file, writing
from purecore.runtime.history.keys import TestKey, keys_of, path_name, storable, target_id, target_name
from purecore.runtime.listeners import Listener, Summary
from purecore.runtime.options import Options
from purecore.runtime.results import Mark, Result, Unrunnable, Verdict
from purecore.runtime.runner import TEARDOWN, is_runnable

# A kill loses at most the results of this long.
_FLUSH_SECONDS = 0.2
_MOST_BUFFERED = 5000
_MOST_KNOWN_TRACES = 10_000
# `sqlite3` looks for an adapter for each None, which takes longer than binding text.
_INSERT_RESULT = "INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, ''), nullif(?, ''))"
_INSERT_BATCH = (
    "INSERT INTO batches (run, started, suite, bundle, target, target_id, settings, path, kind, test, identity,"
    " variant, has_twin) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
)
# The case under which a test says why it could not go on.
_BROKE_OFF = "test"

# A suite, its options unless the target is beside the point, and the reason.
_Hindrance = tuple[Path, Options | None, str]


def keys_by_id(bundle: Bundle, history: Path) -> dict[int, TestKey]:
    tests = [*bundle.plan.tests, TEARDOWN]
    return dict(zip(map(id, tests), keys_of(path_name(bundle.path, history), tests), strict=True))


def skipping(path: Path) -> str:
    return f"`{path.name}` has errors, so it was not run."


class Recorder(Listener):
    """Each test is a batch, pinned to its run and to its bundle's digest. Use it on the thread that runs.

    `bundles` are those that the run sets out to test, and `broken` the sources that it must leave out.
    """

    def __init__(
        self, path: Path, options: Options, bundles: Sequence[Bundle] = (), broken: Iterable[Path] = ()
    ) -> None:
        self._path, self._options, self._broken = path, options, list(broken)
        self._waiting = {id(each): each for each in bundles if _has_work(each, each.options or options)}
        self._every_options = [each.options or options for each in self._waiting.values()] or [options]
        self._bundle: Bundle | None = None
        self._buffer: list[Result] = []
        self._samples: list[str] = []
        self._traces: dict[tuple[Mark, ...], int] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._batch: int | None = None
        self._may_be_whole = False
        self._whole: list[int] = []
        self._obstacles: list[_Hindrance] = []

    def run_began(self, summary: Summary) -> None:
        with explained(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if ignored := ignore_file(self._path):
                with suppress(FileExistsError), ignored.open("x") as file:
                    file.write("*\n")
            self._database = database = connect(self._path, create=True)
            with writing(database):
                targets = ", ".join(dict.fromkeys(map(_name, self._every_options)))
                self._run = summary.run = database.execute(
                    "INSERT INTO runs VALUES (NULL, ?, NULL, 'running', ?, ?, ?, ?, ?)",
                    (_now(), targets, summary.seed, __version__, os.getpid(), psutil.Process().create_time()),
                ).lastrowid
                # What 0.1.0 recorded under a target's name is taken to be of that target.
                adopt = "UPDATE batches SET target_id = ? WHERE target_id = '' AND target = ?"
                database.executemany(adopt, {(target_id(it, self._path), _name(it)) for it in self._every_options})
                self._note((path, None, skipping(path)) for path in self._broken)

    def test_began(self, bundle: Bundle, test: Test) -> None:
        options = bundle.options or self._options
        if bundle is not self._bundle:
            self._keys = keys_by_id(bundle, self._path)
            self._digest, checksums = fingerprints_of(bundle.content)
            self._checksums = dict(zip(map(id, bundle.plan.tests), checksums, strict=False))
            self._target = _name(options), target_id(options, self._path)
        if test is TEARDOWN:
            self._obstacles.append((bundle.path, options, f"The teardown of `{bundle.path.name}` did not pass."))
        elif self._may_be_whole and self._batch is not None:
            # A test is known to have run to its end once the next begins, or once the run ends unhindered.
            self._whole.append(self._batch)
        self._waiting.pop(id(bundle), None)
        self._bundle, self._batch, self._position = bundle, None, 0
        self._may_be_whole = test is not TEARDOWN and options.selection.wants_whole(test)
        self._files: dict[str, str] = {}
        settings = json.dumps({name: float(value) for name, value in test.settings.items() if is_number(value)})
        pins = bundle.plan.suite, self._digest, *self._target
        self._about = (_now(), *pins, settings, *self._keys[id(test)])
        self._cases = self._digest, test.name, self._keys[id(test)].variant, self._checksums.get(id(test))

    def file_read(self, name: str, digest: str) -> None:
        self._files[name] = digest

    def sampled(self, figures: Mapping[str, float]) -> None:
        self._samples.append(json.dumps(figures))
        self._flush_if_possible()

    def result(self, result: Result) -> None:
        if result.case == _BROKE_OFF and result.verdict is not Verdict.PASSED:
            self._may_be_whole = False
        self._buffer.append(result)
        if len(self._buffer) >= _MOST_BUFFERED:
            self._flush()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_FLUSH_SECONDS, self._flush_if_possible)

    def test_ended(self, transitions: Mapping[str, str]) -> None:
        self._flush(transitions)

    def run_ended(self, summary: Summary) -> None:
        status = "interrupted" if summary.interrupted else "aborted" if summary.obstacle else "finished"
        if status == "finished" and self._may_be_whole and self._batch is not None:
            self._whole.append(self._batch)
        if summary.obstacle:
            self._obstacles += self._hindered(summary.obstacle)
        try:
            with explained(self._path), writing(self._database):
                self._mark_whole()
                self._note(self._obstacles)
                self._database.execute(
                    "UPDATE runs SET ended = ?, status = ? WHERE id = ?", (_now(), status, self._run)
                )
        except Unrunnable as reason:
            summary.obstacle = summary.obstacle or str(reason)
        self._database.close()

    def _hindered(self, reason: str) -> list[_Hindrance]:
        """Once a target has had inputs, its messages may quote them."""
        if not self._options.keep_values:
            lines = reason.strip().splitlines()
            reason = " ".join(dict.fromkeys([lines[0], lines[-1].strip()]))
            if self._bundle is not None:
                reason = "The run could not go on. The reason may hold values, so only `--keep-values` keeps it."
        bundles = list(self._waiting.values()) or ([self._bundle] if self._bundle else [])
        return [(each.path, each.options or self._options, reason) for each in bundles]

    def _note(self, obstacles: Iterable[_Hindrance]) -> None:
        rows = [
            (
                self._run,
                path_name(path, self._path),
                target_id(options, self._path) if options else "",
                storable(reason),
            )
            for path, options, reason in obstacles
        ]
        self._database.executemany("INSERT INTO obstacles VALUES (?, ?, ?, ?)", rows)

    def _mark_whole(self) -> None:
        self._database.executemany("UPDATE batches SET whole = 1 WHERE id = ?", zip(self._whole))

    def _flush_if_possible(self) -> None:
        # The results stay in the buffer, and the end of the test says what is wrong.
        with suppress(Unrunnable):
            self._flush()

    def _flush(self, transitions: Mapping[str, str] | None = None) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
        if not (self._buffer or self._samples) and self._batch is None:
            return
        database, counts = self._database, Counter([result.verdict for result in self._buffer])
        # What was added in a transaction that fails must not be remembered.
        traces = dict(self._traces) if len(self._traces) < _MOST_KNOWN_TRACES else {}
        with explained(self._path), writing(database):
            self._mark_whole()
            batch = self._batch or database.execute(_INSERT_BATCH, (self._run, *self._about)).lastrowid
            if self._batch is None and self._cases[-1]:
                known = *self._cases[:-1], orjson.dumps(self._cases[-1]).decode()
                database.execute("INSERT OR IGNORE INTO checksums VALUES (?, ?, ?, ?)", known)
            database.executemany("INSERT INTO samples VALUES (?, ?)", [(batch, each) for each in self._samples])
            rows = [(batch, n, *self._row(result, traces)) for n, result in enumerate(self._buffer, self._position)]
            database.executemany(_INSERT_RESULT, rows)
            database.execute(
                "UPDATE batches SET passed = passed + ?, failed = failed + ?, error = error + ?,"
                " unchecked = unchecked + ?, files = ?, transitions = ? WHERE id = ?",
                (*(counts[each] for each in Verdict), json.dumps(self._files), json.dumps(transitions or {}), batch),
            )
        self._batch, self._traces, self._position = batch, traces, self._position + len(rows)
        self._buffer, self._samples, self._whole = [], [], []

    def _row(self, result: Result, traces: dict[tuple[Mark, ...], int]) -> tuple[object, ...]:
        if (trace := traces.get(result.trace)) is None:
            marks = (json.dumps(result.trace),)
            self._database.execute("INSERT OR IGNORE INTO traces (marks) VALUES (?)", marks)
            (trace,) = self._database.execute("SELECT id FROM traces WHERE marks = ?", marks).fetchone()
            traces[result.trace] = trace
        metrics = json.dumps(result.metrics) if result.metrics else ""
        kept = json.dumps([result.message, result.title, result.details]) if self._options.keep_values else ""
        return storable(result.case), str(result.verdict), result.code, result.seconds, trace, metrics, kept


def _has_work(bundle: Bundle, options: Options) -> bool:
    return any(options.selection.wants_part_of(test) and is_runnable(test, options) for test in bundle.plan.tests)


def _name(options: Options) -> str:
    return storable(target_name(options.target))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
