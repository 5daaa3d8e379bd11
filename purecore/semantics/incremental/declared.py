"""What checking a suite's declarations gives to the later passes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from purecore.model.plan.program import Program
from purecore.model.source.diagnostics import Diagnostic
from purecore.semantics.incremental.scope import Scope
from purecore.semantics.incremental.symbols import Reference


class Declared(NamedTuple):
    """`artifact_keywords` includes damaged artifacts. `tested` are those with a written case, dataset or template."""

    program: Program
    diagnostics: list[Diagnostic]
    artifact_keywords: Mapping[str, str]
    has_unit_test: bool
    tested: frozenset[str]
    scope: Scope
    scenario_references: list[Reference]

    def references(self) -> Iterator[Reference]:
        for work in self.scope.work.values():
            yield from work.references
        yield from self.scenario_references
