"""What the pages and the API both do: find things by name, edit cases, and start runs."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from purecore.analysis.proofs import Verdict
from purecore.model.plan.cases import Case
from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.runtime.history import History, TestRow
from purecore.runtime.history.states import states_of
from purecore.runtime.options import SEPARATOR, Selection
from purecore.web.history import Course, Past
from purecore.web.problems import RequestProblem, not_found
from purecore.web.runs import Runs
from purecore.web.standings import Standings
from purecore.web.unsaved import Receipt, Recent, Typed
from purecore.workspace.catalog import Catalog, CompiledSource
from purecore.workspace.editing import case_edits
from purecore.workspace.editing.drafts import CaseDraft, Unreadable, as_written, block_of, shown
from purecore.workspace.editing.pinning import counterexample_block
from purecore.workspace.files import stamps_of
from purecore.workspace.listing import Listed
from purecore.workspace.subjects import Subject

_SKIP_REASON = "Removed in the workbench."


# The pulse as it was before the request read anything, for a page that can be fetched again.
pulse_at_start: ContextVar[str] = ContextVar("pulse_at_start", default="")


class WorkbenchState:
    """A page does not `wait` for a source that is slow to compile. An edit, a run and the API do."""

    def __init__(self, catalog: Catalog, runs: Runs) -> None:
        self.catalog, self.runs = catalog, runs
        history = History(runs.history)
        self.standings, self.past = Standings(history), Past(history, runs)
        self.unsaved, self.receipts = Recent[Typed](), Recent[Receipt]()
        self._turns: dict[str, threading.RLock] = {}
        self._watched: dict[Path, tuple[int, ...]] = {}
        self._changes = int.from_bytes(os.urandom(4))

    def pulse(self) -> str:
        """It changes whenever a page might."""
        return str(hash((self.catalog.generation, self._changes, self.standings.stamp(), self.runs.under_way)))

    def look(self) -> None:
        """Notice what has changed on the disk."""
        self.catalog.look()
        watched = dict(self._watched)
        if (now := stamps_of(watched)) != watched:
            self._watched |= now
            self._changes += 1

    def watch(self, paths: Iterable[Path]) -> None:
        """Pages follow these files too."""
        self._watched = stamps_of(paths) | self._watched

    def turn_of(self, suite: str) -> threading.RLock:
        """A suite's edits go one at a time, so that the check of its version and the write are one step."""
        return self._turns.setdefault(suite if self.catalog.path_of(suite) else "", threading.RLock())

    def suite(self, name: str, *, wait: bool = True) -> CompiledSource:
        if (path := self.catalog.path_of(name)) is None:
            raise not_found("suite", name)
        if (suite := self.catalog.current(path, wait=wait)) is None:
            raise RequestProblem(202, f"`{name}` is being compiled. This page will show it when that is done.")
        return suite

    def subject(self, suite_name: str, name: str, *, wait: bool = True) -> Subject:
        suite = self.suite(suite_name, wait=wait)
        if name in suite.every_subject:
            return suite.every_subject[name]
        if suite.is_broken:
            raise RequestProblem(
                404, f"`{name}` cannot be shown while `{suite.name}` has errors.", suite.compiled.diagnostics
            )
        raise not_found("artifact", name, suite.subjects)

    def suite_of(self, row: TestRow) -> CompiledSource | None:
        """The history may know of suites that are gone, or are not served."""
        path = next((path for path in self.catalog.paths() if self.standings.name_of(path) == row.path), None)
        return self.catalog.current(path, wait=False) if path else None

    def test(self, suite: CompiledSource, kind: Kind, name: str, variant: str = "") -> Test | None:
        """`variant` chooses between tests of one kind and name."""
        tests = (test for test in suite.tests if (test.kind, test.name) == (kind, name))
        return next((test for test in tests if variant in ("", self.standings.key_of(suite, test).variant)), None)

    def test_of(self, suite: CompiledSource, row: TestRow) -> Test | None:
        return next((test for test in suite.tests if self.standings.key_of(suite, test).takes_in(row.key)), None)

    def course(self, suite: CompiledSource, kind: Kind, name: str, variant: str) -> Course:
        """The history may know of a test that the suite no longer has."""
        history, standings = self.past.history, self.standings
        standings.refresh()
        if (test := self.test(suite, kind, name, variant)) is not None:
            return Course(test, history.course(standings.key_of(suite, test)), standings.states(suite, test))
        for row in reversed(history.tests(test=name, kind=kind)):
            if row.path == standings.name_of(suite.path) and variant in ("", row.key.variant):
                return Course(None, history.course(row.key), states_of(history, row.key))
        raise not_found(f"{kind} test", name, [test.name for test in suite.tests if test.kind is kind])

    def search(self, listing: Iterable[Listed], words: str, only: Iterable[str]) -> list[Listed]:
        """Every word must be in the artifact's name, its sort of logic, or a suite's path."""
        filters: dict[str, Callable[[Listed], object]] = {
            "gaps": lambda each: each.gap_count,
            "untested": lambda each: not each.coverage.kinds,
            "failing": lambda each: self.standings.of_subjects(each.subjects).is_bad,
        }
        wanted, chosen = words.casefold().split(), [filters[name] for name in only if name in filters]

        def matches(listed: Listed) -> bool:
            artifact, suites = listed.first.artifact, " ".join(each.suite.name for each in listed.subjects)
            text = f"{artifact.name} {artifact.type} {artifact.logic_type} {suites}".casefold()
            return all(word in text for word in wanted) and all(holds(listed) for holds in chosen)

        return list(filter(matches, listing) if wanted or chosen else listing)

    def case(self, subject: Subject, id: str) -> Case:
        if id not in subject.cases:
            raise not_found("case", id, subject.cases)
        return subject.cases[id]

    def save_case(
        self, subject: Subject, version: str, draft: CaseDraft, *, original: str | None, copy: bool
    ) -> Subject:
        """`original` is the id of the case that the draft began as. Unless it is a `copy`, the draft replaces that."""
        id = draft.case.id
        with self._editing(subject.suite, version):
            if not id.strip():
                raise RequestProblem(422, "A case needs an id.")
            if copy or id != original:
                _refuse_taken(id, subject)
            block, was = block_of(draft, subject, original), None
            replacing = original if not copy and original in subject.written else None
            if replacing is not None and (before := as_written(replacing, subject)) is not None:
                with suppress(Unreadable):
                    was = block_of(shown(before, subject), subject, replacing)
            return case_edits.put_case(self.catalog, subject.suite, block, replacing, was).every_subject[subject.name]

    def delete_case(self, subject: Subject, version: str, id: str, reason: str = "") -> CompiledSource:
        """A generated case has no block to take out, so it gets a `skip` line."""
        with self._editing(subject.suite, version):
            if id in subject.written:
                return case_edits.remove_item(self.catalog, subject.suite, subject.name, id)
            self.case(subject, id)
            return case_edits.skip_case(self.catalog, subject.suite, subject.name, id, reason.strip() or _SKIP_REASON)

    def restore_case(self, subject: Subject, version: str, id: str) -> CompiledSource:
        with self._editing(subject.suite, version):
            if id not in subject.skips:
                raise not_found("skipped case", id)
            return case_edits.remove_item(self.catalog, subject.suite, subject.name, id)

    def pin_counterexample(self, suite: CompiledSource, version: str, name: str) -> tuple[Subject, str]:
        """Returns the case's artifact and id."""
        with self._editing(suite, version):
            if name not in suite.policies:
                raise not_found("policy", name, suite.policies)
            proof, declared = suite.proof(suite.policies[name]), suite.compiled.checked.declared
            if proof.verdict is not Verdict.REFUTED or declared is None:
                raise RequestProblem(409, f"`{name}` is {proof.verdict}, so it has no counterexample.")
            if (block := counterexample_block(proof, declared)) is None:
                raise RequestProblem(409, f"The counterexample to `{name}` is a case already.")
            return case_edits.put_case(self.catalog, suite, block).subjects[proof.policy.artifact], block.id.text

    def start_run(self, suite: str, artifact: str, test: str, case: str, kind: Kind | None, variant: str = "") -> int:
        if (artifact and test) or ((artifact or test) and not suite) or (case and not (artifact or test)):
            raise RequestProblem(
                422, "Name a `suite`, then any one `artifact` or `test` in it, then any `case` of that."
            )
        suites = (self.suite(suite),) if suite else self.catalog.suites()
        if suite and suites[0].is_broken:
            raise RequestProblem(
                422, f"`{suite}` has errors that must be mended first.", suites[0].compiled.diagnostics
            )
        names = [test] if test else []
        if test and test not in (known := [each.name for each in suites[0].tests]):
            raise not_found("test", test, known)
        if artifact:
            subject = self.subject(suite, artifact)
            names = [artifact] if case or not subject.tests else [each.name for each in subject.tests]
        patterns = tuple(name + SEPARATOR + case for name in names)
        return self.runs.start(suites, Selection(frozenset([kind] if kind else []), patterns, variant=variant))

    def accept_snapshots(self, row: TestRow, case: str) -> int:
        """Store the renderings that a result showed, and run its case again. Returns that run's number."""
        job, suite = self.past.run(row.run).job, self.suite_of(row)
        offers = job.offers_for(row, case) if job else ()
        if not (suite and offers and all(each.offer.is_acceptable for each in offers)):
            raise RequestProblem(409, "This result has no rendering to accept. Run the test again from here.")
        suites, selection = [self.suite(suite.name)], Selection(frozenset([row.kind]), (row.test + SEPARATOR + case,))
        with self.turn_of(suite.name):
            self.runs.store([each.offer for each in offers], suites, selection)
            return self.runs.start(suites, selection)

    def stop_run(self, number: int) -> None:
        if (job := self.past.run(number).job) is None:
            raise RequestProblem(
                409, f"Run {number} did not begin in this workbench, so it cannot be stopped from here."
            )
        job.stop.set()

    @contextmanager
    def _editing(self, suite: CompiledSource, version: str) -> Iterator[None]:
        try:
            with self.turn_of(suite.name):
                if not version == suite.version == self.suite(suite.name).version:
                    raise case_edits.Outdated(suite)
                yield
        except case_edits.Refused as refusal:
            status = 412 if isinstance(refusal, case_edits.Outdated) else 422
            raise RequestProblem(status, str(refusal), refusal.diagnostics) from None
        except Unreadable as reason:
            raise RequestProblem(422, str(reason)) from None


def _refuse_taken(id: str, subject: Subject) -> None:
    if id in subject.written:
        raise RequestProblem(409, f"`{subject.name}` has a case `{id}` already.")
    if id in subject.cases:
        raise RequestProblem(409, f"`{id}` is a generated case. Choose another id, or edit that case to replace it.")
    if id in subject.skips:
        raise RequestProblem(409, f"`{id}` is a skipped case. Choose another id, or restore that case and edit it.")


async def _bench(request: Request) -> WorkbenchState:
    bench: WorkbenchState = request.app.state.bench
    pulse_at_start.set(bench.pulse() if request.method == "GET" else "")
    return bench


Bench = Annotated[WorkbenchState, Depends(_bench)]
