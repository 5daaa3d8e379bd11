"""What the pages and the API both do: find things by name, edit cases, and start runs."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Request

from purecore.analysis.proofs import Verdict
from purecore.model.plan.cases import Case
from purecore.model.plan.settings import Kind
from purecore.runtime.history import History, TestRow
from purecore.runtime.options import SEPARATOR, Selection
from purecore.web.history import Past
from purecore.web.problems import RequestProblem, not_found
from purecore.web.runs import Runs
from purecore.web.standings import Standings
from purecore.workspace.catalog import Catalog, CompiledSource, subjects_of
from purecore.workspace.editing import case_edits
from purecore.workspace.editing.drafts import CaseDraft, Unreadable, block_of
from purecore.workspace.editing.pinning import counterexample_block
from purecore.workspace.subjects import Subject

_SKIP_REASON = "Removed in the workbench."


class WorkbenchState:
    def __init__(self, catalog: Catalog, runs: Runs) -> None:
        self.catalog, self.runs = catalog, runs
        history = History(runs.history)
        self.standings, self.past = Standings(history), Past(history, runs)
        self.turn = asyncio.Lock()

    def prepare(self) -> None:
        """Do now the compiling and counting that the first page would have to wait for."""
        self.standings.refresh()
        for subject in subjects_of(self.catalog.suites()):
            _ = subject.gap_count, subject.cases, self.standings.of_subject(subject)

    def suite(self, name: str) -> CompiledSource:
        if (suite := self.catalog.suite(name)) is None:
            raise not_found("suite", name)
        return suite

    def subject(self, suite_name: str, name: str) -> Subject:
        suite = self.suite(suite_name)
        if name in suite.subjects:
            return suite.subjects[name]
        if suite.is_broken:
            raise RequestProblem(
                404, f"`{name}` cannot be shown while `{suite.name}` has errors.", suite.compiled.diagnostics
            )
        raise not_found("artifact", name, suite.subjects)

    def suite_of(self, row: TestRow) -> CompiledSource | None:
        """The history may know of suites that are gone, or are not served."""
        path = next((path for path in self.catalog.paths() if self.standings.name_of(path) == row.path), None)
        return self.catalog.current(path) if path else None

    def search(self, subjects: list[Subject], words: str, *, gaps: bool, failing: bool) -> list[Subject]:
        """Every word must be in the artifact's name, its sort of logic, or its suite's path."""
        wanted = words.casefold().split()

        def matches(subject: Subject) -> bool:
            artifact = subject.artifact
            text = f"{subject.name} {artifact.type} {artifact.logic_type} {subject.suite.name}".casefold()
            return all(word in text for word in wanted) and not (gaps and not subject.gap_count)

        return [each for each in filter(matches, subjects) if not failing or self.standings.of_subject(each).is_bad]

    def case(self, subject: Subject, id: str) -> Case:
        if id not in subject.cases:
            raise not_found("case", id, subject.cases)
        return subject.cases[id]

    def save_case(
        self, subject: Subject, version: str, draft: CaseDraft, *, original: str | None, copy: bool
    ) -> Subject:
        """`original` is the id of the case that the draft began as. Unless it is a `copy`, the draft replaces that."""
        id = draft.case.id
        with _editing(subject.suite, version):
            if not id.strip():
                raise RequestProblem(422, "A case needs an id.")
            if id in subject.written and (copy or id != original):
                raise RequestProblem(409, f"`{subject.name}` has a case `{id}` already.")
            block = block_of(draft, subject, original)
            replacing = original if not copy and original in subject.written else None
            return case_edits.put_case(self.catalog, subject.suite, block, replacing).subjects[subject.name]

    def delete_case(self, subject: Subject, version: str, id: str, reason: str = "") -> CompiledSource:
        """A generated case has no block to take out, so it gets a `skip` line."""
        with _editing(subject.suite, version):
            if id in subject.written:
                return case_edits.remove_item(self.catalog, subject.suite, subject.name, id)
            self.case(subject, id)
            return case_edits.skip_case(self.catalog, subject.suite, subject.name, id, reason.strip() or _SKIP_REASON)

    def restore_case(self, subject: Subject, version: str, id: str) -> None:
        with _editing(subject.suite, version):
            if id not in subject.skips:
                raise not_found("skipped case", id)
            case_edits.remove_item(self.catalog, subject.suite, subject.name, id)

    def pin_counterexample(self, suite: CompiledSource, version: str, name: str) -> tuple[Subject, str]:
        """Returns the case's artifact and id."""
        with _editing(suite, version):
            if name not in suite.policies:
                raise not_found("policy", name, suite.policies)
            proof, declared = suite.proof(suite.policies[name]), suite.compiled.checked.declared
            if proof.verdict is not Verdict.REFUTED or declared is None:
                raise RequestProblem(409, f"`{name}` is {proof.verdict}, so it has no counterexample.")
            if (block := counterexample_block(proof, declared)) is None:
                raise RequestProblem(409, f"The counterexample to `{name}` is a case already.")
            return case_edits.put_case(self.catalog, suite, block).subjects[proof.policy.artifact], block.id.text

    def start_run(self, suite: str, artifact: str, test: str, case: str, kind: Kind | None) -> int:
        if (artifact and test) or ((artifact or test) and not suite) or (case and not (artifact or test)):
            raise RequestProblem(
                422, "Name a `suite`, then any one `artifact` or `test` in it, then any `case` of that."
            )
        suites = [self.suite(suite)] if suite else self.catalog.suites()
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
        return self.runs.start(suites, Selection(frozenset([kind] if kind else []), patterns))

    def stop_run(self, number: int) -> None:
        if (job := self.past.run(number).job) is None:
            raise RequestProblem(
                409, f"Run {number} did not begin in this workbench, so it cannot be stopped from here."
            )
        job.stop.set()


@contextmanager
def _editing(suite: CompiledSource, version: str) -> Iterator[None]:
    try:
        if version != suite.version:
            raise case_edits.Outdated(suite)
        yield
    except case_edits.Refused as refusal:
        status = 412 if isinstance(refusal, case_edits.Outdated) else 422
        raise RequestProblem(status, str(refusal), refusal.diagnostics) from None
    except Unreadable as reason:
        raise RequestProblem(422, str(reason)) from None


async def _shared(request: Request) -> WorkbenchState:
    bench: WorkbenchState = request.app.state.bench
    return bench


async def _in_turn(request: Request) -> AsyncIterator[WorkbenchState]:
    bench = await _shared(request)
    async with bench.turn:
        yield bench


# Requests that read or edit sources go one at a time, so that an edit's check of the version and its write are one
# step. Those that only follow a run need not wait for them.
InTurn = Annotated[WorkbenchState, Depends(_in_turn, scope="function")]
Shared = Annotated[WorkbenchState, Depends(_shared)]
