"""Runs tests in the background, one run at a time, on the target that the command line named."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Self

import attrs

from purecore.model.plan.plan import Test
from purecore.runtime.bundles import Bundle, read_bundle
from purecore.runtime.history import Recorder, TestRow
from purecore.runtime.history.recorder import path_name, target_name
from purecore.runtime.listeners import Listener, Summary
from purecore.runtime.options import Options, Selection
from purecore.runtime.results import Result, Unrunnable, Verdict
from purecore.runtime.runner import is_runnable, run_bundles
from purecore.web.problems import RequestProblem
from purecore.workspace.catalog import CompiledSource

_MOST_JOBS_KEPT, _MOST_MESSAGES_KEPT = 20, 5000


class Job(Listener):
    """A run that began here. Messages may hold values, so the history has none, and they are kept only in memory."""

    def __init__(self, history: Path, planned: int, notes: Sequence[str]) -> None:
        self.planned, self.done, self.current = planned, 0, ""
        self.stop = threading.Event()
        self.number: Future[int] = Future()
        self.is_running = True
        self.notes = list(notes)
        self._history = history
        self._unpassed: dict[tuple[str, str, str, str], Result] = {}

    def run_began(self, summary: Summary) -> None:
        assert summary.run is not None
        self.number.set_result(summary.run)

    def test_began(self, bundle: Bundle, test: Test) -> None:
        self.current, self._path = f"{test.kind} {test.name}", path_name(bundle.path, self._history)

    def result(self, result: Result) -> None:
        if result.verdict is not Verdict.PASSED and len(self._unpassed) < _MOST_MESSAGES_KEPT:
            self._unpassed[self._path, result.kind, result.test, result.case] = result

    def test_ended(self, transitions: object) -> None:
        self.done = min(self.done + 1, self.planned)

    def run_ended(self, summary: Summary) -> None:
        if summary.obstacle:
            self.notes.insert(0, summary.obstacle)
        if summary.left_out:
            self.notes.append(
                "The model is the declared logic itself, so generated cases and tests of other kinds than unit were "
                "left out. To run them, start the workbench with `--target`."
            )
        self.notes += summary.hints

    def with_message(self, row: TestRow, result: Result) -> Result:
        return self._unpassed.get((row.path, row.kind, row.test, result.case), result)


class Runs:
    """On leaving its `with` block, it stops the run that is under way and waits for the clean-up."""

    def __init__(self, options: Options, history: Path) -> None:
        self.options, self.history = options, history
        self.target = target_name(options.target)
        self.jobs: dict[int, Job] = {}
        self._thread: threading.Thread | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for job in self.jobs.values():
            job.stop.set()
        if self._thread is not None:
            self._thread.join()

    @property
    def under_way(self) -> int | None:
        return next((number for number, job in list(self.jobs.items()) if job.is_running), None)

    def start(self, suites: Sequence[CompiledSource], selection: Selection) -> int:
        """Returns the run's number in the history, as soon as it has one."""
        if (number := self.under_way) is not None:
            raise RequestProblem(409, f"Run {number} is still under way. Wait for it, or stop it.")
        # Each run has a seed of its own, or its fresh values would repeat the last one's.
        options = attrs.evolve(self.options, selection=selection, seed=Options().seed)
        chosen = {suite: tests for suite in suites if (tests := list(filter(selection.wants_part_of, suite.tests)))}
        bundles = [
            read_bundle(suite.compiled.bundle() or b"", suite.path, None, suite.compiled.plan) for suite in chosen
        ]
        planned = sum(is_runnable(test, options) for tests in chosen.values() for test in tests)
        broken = [f"`{suite.name}` has errors, so it was not run." for suite in suites if suite.is_broken]
        job = Job(self.history, planned, broken)
        self._thread = threading.Thread(target=self._run, args=(bundles, options, job))
        self._thread.start()
        try:
            number = job.number.result()
        except Unrunnable as reason:
            raise RequestProblem(422, " ".join([*broken[:5], str(reason)])) from None
        self.jobs = dict([*self.jobs.items(), (number, job)][-_MOST_JOBS_KEPT:])
        return number

    def _run(self, bundles: Sequence[Bundle], options: Options, job: Job) -> None:
        try:
            run_bundles(bundles, options, [Recorder(self.history, options), job], job.stop)
        except Exception as error:
            if job.number.done():
                job.notes.insert(0, f"The run broke off: {error}")
                raise
            job.number.set_exception(error)
        finally:
            job.is_running = False
