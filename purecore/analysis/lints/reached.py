"""Gaps in a table with `gaps=reached`: only those that the inputs of its outermost callers can lead to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from purecore.analysis.lints.queries import BlockQueries
from purecore.analysis.mutation import Attempt
from purecore.analysis.mutation.mutants import reachable_parts
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact, DecisionTable
from purecore.model.logic.substitution import substitute
from purecore.model.plan.coverage import Reason


def reached_example(table: DecisionTable, queries: BlockQueries, example: str) -> str | None:
    """The end of a sentence that gives an example of the gap, or None if no caller can reach it."""
    misses = e.all_of(e.Not(row.matches) for row in table.rows)
    pending, seen = [(queries, example)], {table.name}
    while pending:
        inner, example = pending.pop()
        if not (callers := list(_callers(inner.block, queries.artifacts))):
            return example
        for caller in (each for each in callers if each.name not in seen):
            seen.add(caller.name)
            outer = BlockQueries(caller, queries.span, queries.artifacts)
            if caller.type != "block":
                return example
            for call in reachable_parts(caller, queries.artifacts, set()):
                if not (isinstance(call, e.ArtifactCall) and call.artifact == table.name):
                    continue
                arguments = {each.name: call.arguments.get(each.name, e.NOTHING) for each in table.parameters}
                found = outer.find(outer.reaching(call, Attempt(substitute(misses, arguments))))
                if not isinstance(found, Reason):
                    pending.append((outer, f" for `{caller.name}`{outer.when(found)}"))
                    break
                # What cannot be ruled out is reported.
                if found is not Reason.INFEASIBLE:
                    return example
    return None


def _callers(callee: Artifact, artifacts: Mapping[str, Artifact]) -> Iterator[Artifact]:
    for each in artifacts.values():
        others = {other for other in artifacts.values() if other is not each}
        parts = reachable_parts(each, artifacts, {*others})
        if any(isinstance(part, e.ArtifactCall) and part.artifact == callee.name for part in parts):
            yield each
