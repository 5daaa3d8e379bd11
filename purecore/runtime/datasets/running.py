"""Runs an artifact over every record of a dataset."""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING

from purecore.model.plan.claims import DatasetTest
from purecore.model.types import mentions_mark
from purecore.model.values import Value
from purecore.runtime.capabilities import Capability
from purecore.runtime.checks.claims import claim_names
from purecore.runtime.datasets.claims import Claims
from purecore.runtime.datasets.records import Record
from purecore.runtime.datasets.sending import unsendable, wanted_records
from purecore.runtime.results import Finding, Stopped
from purecore.runtime.secrets import secrets_in

if TYPE_CHECKING:
    from purecore.runtime.engine.context import Exchange, TestContext

# A large batch saves round trips to a target that takes calls in batches. A small one stays in the processor's cache.
_LARGE_BATCH, _SMALL_BATCH = 200, 40


async def run_dataset_test(context: TestContext) -> None:
    test = context.test.dataset_test
    assert test is not None
    run = _Run(context, test)
    size = _LARGE_BATCH if context.session.can(Capability.BATCHES) else _SMALL_BATCH
    batch: list[Record] = []
    try:
        with closing(wanted_records(context, test.dataset, test.columns, run.artifact)) as records:
            for record in records:
                batch.append(record)
                if len(batch) == size:
                    full, batch = batch, []
                    await run.judge(full)
    except Stopped:
        # The records above a break in the file still have their verdicts.
        await run.judge(batch)
        raise
    await run.judge(batch)
    run.claims.report_unmet(f"No record of `{test.dataset.file}` meets")


class _Run:
    def __init__(self, context: TestContext, test: DatasetTest) -> None:
        self._context, self._file = context, test.dataset.file
        self.artifact = artifact = context.artifacts[test.artifact]
        self.claims = Claims(context, test.claims, artifact)
        self._other_columns = {each.name for each in test.columns} - {each.name for each in artifact.parameters}
        self._secret_columns = [each for each in test.columns if mentions_mark(each.type, "secret")]
        # Each cell has been checked against its type, which is all that most contracts ask.
        has_rules = bool(artifact.requires)
        self._asks_more = has_rules or any(each.source for each in artifact.parameters)

    async def judge(self, records: list[Record]) -> None:
        context = self._context
        problems, sendable = [], []
        for record in records:
            values, problem = record.values, record.problem
            inputs = values.copy()
            for name in self._other_columns:
                inputs.pop(name, None)
            if problem is None and self._asks_more:
                problem = self._broken_rule(record, inputs)
            problems.append(problem)
            if problem is None:
                sendable.append(inputs)
        exchanges = iter(await context.call_each(self.artifact, sendable))
        for record, problem in zip(records, problems, strict=True):
            if problem is None:
                self._report(record, next(exchanges))
            else:
                self.claims.pass_over()
                context.report(record.case, problem)

    def _broken_rule(self, record: Record, inputs: dict[str, Value]) -> Finding | None:
        context = self._context
        finding = unsendable(self.artifact, inputs, context.artifacts, has_fixtures=context.session.runs_code)
        return finding and finding.saying(record.lead(self._file))

    def _report(self, record: Record, exchange: Exchange) -> None:
        context = self._context
        call, reply, finding = exchange
        if self._secret_columns:
            context.session.secrets.add(secrets_in(self._secret_columns, record.values))
        if finding is None and reply is not None:
            values = {**record.values, **call.inputs} if self._asks_more else record.values
            finding = self.claims.judge(claim_names(values, reply), record.gaps)
        else:
            self.claims.pass_over()
        if finding is not None:
            located = finding if finding.code == "bad_cell" else finding.saying(record.lead(self._file))
            context.report_exchange(record.case, located, exchange)
        elif context.options.keep_values:
            context.report_exchange(record.case, None, exchange)
        else:
            context.report(record.case, None, seconds=reply.seconds if reply else 0.0)
