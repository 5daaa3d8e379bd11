"""The artifacts of many suites, each once, as `purecore coverage` counts them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache

from purecore.model.plan.coverage import Coverage
from purecore.workspace.catalog import CompiledSource
from purecore.workspace.coverage import Gathered, gather
from purecore.workspace.subjects import Subject
from purecore.workspace.table_marks import has_gap


class Listed:
    """`subjects` has the artifact as each suite tests it or, if none does, as it is declared."""

    def __init__(self, gathered: Gathered, suites: Sequence[CompiledSource]) -> None:
        every = [suite.every_subject[gathered.name] for suite in suites]
        declared = [each for each in every if each.suite.declares(each.artifact.span)]
        self.subjects = [each for each in every if each.tests] or declared[:1] or every[:1]
        self._gathered = gathered

    @property
    def first(self) -> Subject:
        return self.subjects[0]

    @cached_property
    def coverage(self) -> Coverage:
        return self._gathered.coverage() if self.subjects[1:] else self.first.coverage

    @cached_property
    def gap_count(self) -> int:
        return self.coverage.total - self.coverage.covered + has_gap(self.first.diagnostics)


@lru_cache(1)
def listing_of(suites: tuple[CompiledSource, ...]) -> list[Listed]:
    """A source with errors has no part in it."""
    sound = {id(suite.compiled): suite for suite in suites if not suite.is_broken}
    gathered = gather(suite.compiled for suite in sound.values())
    return [Listed(each, [sound[id(source)] for source in each.sources]) for each in gathered]
