"""Whether the stores hold a row for each save of a test's many calls, of which only a few were read back one by one."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from purecore.model.http.operations import sources_of
from purecore.model.logic.flows import Flow
from purecore.model.plan.program import fixtures_behind
from purecore.model.plan.services import Lifetime
from purecore.runtime.checks.evidence import NO_LOST_UPDATES
from purecore.runtime.engine.context import TestContext


@asynccontextmanager
async def counting_saves(context: TestContext) -> AsyncIterator[None]:
    stores, flow, program = context.session.stores, context.artifact, context.session.program
    if (
        stores is None
        or not isinstance(flow, Flow)
        or NO_LOST_UPDATES in context.evidence.invariants
        # The clean-up of a case's fixture may take the case's rows with it.
        or any(program.fixtures[name].per is Lifetime.CASE for name in fixtures_behind(program, sources_of(flow)))
    ):
        yield
        return
    before = await stores.start_counting()
    try:
        yield
    finally:
        saves = stores.stop_counting()
    if saves:
        context.report("saves", await stores.missing_rows(before, saves), title="each save has its row")
