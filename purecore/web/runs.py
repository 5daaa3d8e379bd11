"""Runs tests in the background, one run at a time, on the targets that the command line or the project names."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import attrs

from purecore.model.plan.plan import Test
from purecore.outputs import Outputs, data_files, identity, write_atomically
from purecore.project import BadProject, Projects
from purecore.project.options import distinct_runs, options_of
from purecore.reporting.places import placing
from purecore.runtime.bundles import Bundle, read_bundle
from purecore.runtime.history import Recorder, TestRow
from purecore.runtime.history.keys import TestKey, target_id, target_name
from purecore.runtime.history.recorder import keys_by_id, skipping
from purecore.runtime.inputs import target_files
from purecore.runtime.listeners import Listener, Summary
from purecore.runtime.options import Options, Selection
from purecore.runtime.results import Result, Unrunnable, Verdict
from purecore.runtime.runner import is_runnable, run_bundles
from purecore.runtime.templates.offers import Comparison, Offer, compare, offering_to
from purecore.runtime.templates.outputs import claim_template_files
from purecore.web.problems import RequestProblem
from purecore.workspace.catalog import CompiledSource
from purecore.workspace.functions import check_functions

_MOST_JOBS_KEPT, _MOST_MESSAGES_KEPT, _MOST_OFFERS_KEPT = 20, 5000, 50
# A test, and the id of its target.
_Where = tuple[TestKey, str]


class Offered:
    def __init__(self, offer: Offer) -> None:
        self.offer = offer

    @cached_property
    def comparison(self) -> Comparison:
        return compare(self.offer)


class Job(Listener):
    """A run that began here. Messages may hold values, so the history has none, and they are kept only in memory."""

    def __init__(self, history: Path, planned: int, skipped: Sequence[str]) -> None:
        self.planned, self.done, self.current = planned, 0, ""
        self.stop = threading.Event()
        self.number: Future[int] = Future()
        self.is_running = True
        self.skipped, self.obstacle = skipped, ""
        self.notes: list[str] = []
        self._history = history
        self._bundle: Bundle | None = None
        self._unpassed: dict[tuple[_Where, str], Result] = {}
        self._offers: dict[tuple[_Where, str], list[Offered]] = {}
        self._taken: list[Offered] = []

    def run_began(self, summary: Summary) -> None:
        assert summary.run is not None
        self.number.set_result(summary.run)

    def test_began(self, bundle: Bundle, test: Test) -> None:
        if bundle is not self._bundle:
            self._bundle, self._keys = bundle, keys_by_id(bundle, self._history)
            self._target = target_id(bundle.options or Options(), self._history)
        self.current, self._key = f"{test.kind} {test.name}", (self._keys[id(test)], self._target)

    def take(self, make: Callable[[], Offer]) -> None:
        if len(self._offers) < _MOST_OFFERS_KEPT:
            self._taken.append(Offered(make()))

    def result(self, result: Result) -> None:
        if self._taken:
            self._offers[self._key, result.case], self._taken = self._taken, []
        if result.verdict is not Verdict.PASSED and len(self._unpassed) < _MOST_MESSAGES_KEPT:
            self._unpassed[self._key, result.case] = result

    def test_ended(self, transitions: object) -> None:
        self.done = min(self.done + 1, self.planned)

    def run_ended(self, summary: Summary) -> None:
        self.obstacle = summary.obstacle or ""
        if summary.left_out:
            self.notes.append(
                "The model is the declared logic itself, so generated cases and tests of other kinds than unit were "
                "left out. To run them, start the workbench with `--target`, or name the target in the project file."
            )
        self.notes += summary.hints

    def with_message(self, row: TestRow, result: Result) -> Result:
        told = self._unpassed.get(((row.key, row.target_id), result.case), result)
        return told if told.verdict is result.verdict else result

    def offers_for(self, row: TestRow, case: str) -> Sequence[Offered]:
        return self._offers.get(((row.key, row.target_id), case), ())


class Runs:
    """On leaving its `with` block, it stops the run that is under way and waits for the clean-up."""

    def __init__(self, flags: Mapping[str, Any], history: Path, projects: Callable[[], Projects] = Projects) -> None:
        """`flags` are the options that were given, which win over a project's."""
        self.history, self._flags, self._projects = history, flags, projects
        self._starting = threading.Lock()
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
        with self._starting:
            self._refuse_second()
            # Each run has a seed of its own, or its fresh values would repeat the last one's.
            options = Options(selection=selection)
            bundles = self._bundles(suites, options)
            if identity(self.history) in map(identity, _inputs(suites, bundles)):
                raise RequestProblem(422, f"The history `{self.history}` is an input. Name another with `--history`.")
            every = [each.options or options for each in bundles]
            options = attrs.evolve(options, keep_values=all(each.keep_values for each in every))
            planned = sum(
                own.selection.wants_part_of(test) and is_runnable(test, own)
                for bundle, own in zip(bundles, every, strict=True)
                for test in bundle.plan.tests
            )
            broken = [suite.path for suite in suites if suite.is_broken]
            job = Job(self.history, planned, list(map(skipping, broken)))
            checked = {suite.path: suite.compiled.checked.suite for suite in suites}
            listeners = [Recorder(self.history, options, bundles, broken), placing([job], lambda it: checked[it.path])]
            self._thread = threading.Thread(target=_run, args=(bundles, options, listeners, job))
            self._thread.start()
            try:
                number = job.number.result()
            except Unrunnable as reason:
                raise RequestProblem(422, " ".join([*job.skipped[:5], str(reason)])) from None
            self.jobs = dict([*self.jobs.items(), (number, job)][-_MOST_JOBS_KEPT:])
            return number

    def store(self, offers: Sequence[Offer], suites: Sequence[CompiledSource], selection: Selection) -> None:
        """Write snapshots, under the guards that `--update-snapshots` has."""
        self._refuse_second()
        options, outputs = Options(selection=selection, update_snapshots=True), Outputs()
        bundles = self._bundles(suites, options)
        outputs.protect(_inputs(suites, bundles))
        try:
            claim_template_files(outputs, [each._replace(options=None) for each in bundles], options)
            for each in offers:
                if (each.path.read_bytes() if each.path.exists() else None) not in (each.stored, each.new):
                    raise RequestProblem(412, f"`{each.name}` has changed since this run compared it.")
            for each in offers:
                write_atomically(each.path, each.new)
        except OSError as error:
            cause = str(error.strerror).partition(". ")[0]
            raise RequestProblem(409, f"`{Path(error.filename).name}` was not written. {cause}.") from None

    def options_for(self, path: Path, selection: Selection | None = None) -> list[Options]:
        """One for each time that `run` would run this suite. Raises `Unrunnable` or `BadProject`."""
        asked = attrs.asdict(selection, recurse=False) if selection else {}
        flags = {**self._flags, **{name: value for name, value in asked.items() if value}}
        every = (options_of(entry, flags) for entry, _ in distinct_runs(self._projects().entries_for(path), flags))
        # A page never writes a snapshot or a rendering unasked.
        return [attrs.evolve(each, update_snapshots=False, rendered=None, force=False) for each in every]

    def targets_of(self, path: Path) -> list[str]:
        """The ids of a suite's targets. A run will say why if there are none."""
        with suppress(Unrunnable, BadProject):
            return [target_id(each, self.history) for each in self.options_for(path)]
        return []

    @cached_property
    def target(self) -> str:
        """The name of the one that the command line gives to every suite, if it does."""
        return target_name(self._flags.get("target", ""))

    def _bundles(self, suites: Sequence[CompiledSource], run: Options) -> list[Bundle]:
        bundles = []
        for suite in (each for each in suites if any(map(run.selection.wants_part_of, each.tests))):
            bundle = read_bundle(suite.compiled.bundle() or b"", suite.path, suite.data_root, suite.compiled.plan)
            try:
                every = self.options_for(suite.path, run.selection)
                for entry in self._projects().entries_for(suite.path):
                    check_functions(entry, bundle.plan)
            except (Unrunnable, BadProject) as reason:
                raise RequestProblem(422, str(reason)) from None
            bundles += [bundle._replace(options=attrs.evolve(each, seed=run.seed)) for each in every]
        return bundles

    def _refuse_second(self) -> None:
        if (number := self.under_way) is not None:
            raise RequestProblem(409, f"Run {number} is still under way. Wait for it, or stop it.")


def _inputs(suites: Sequence[CompiledSource], bundles: Sequence[Bundle]) -> Iterator[Path]:
    for suite in suites:
        yield from suite.compiled.checked.depends_on
        yield from (path for path in data_files(suite.compiled.plan, suite.data_root) if "\0" not in str(path))
    yield from (path for each in bundles if each.options for path in target_files(each.options))


def _run(bundles: Sequence[Bundle], options: Options, listeners: Sequence[Listener], job: Job) -> None:
    try:
        with offering_to(job.take):
            run_bundles(bundles, options, listeners, job.stop)
    except Exception as error:
        if job.number.done():
            job.obstacle = f"The run broke off: {error}"
            raise
        job.number.set_exception(error)
    finally:
        job.is_running = False
