"""The plan: everything that a bundle says. Lowering makes one, and the runtime reads one back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import attrs

from purecore.model.plan.settings import Kind
from purecore.model.values import Value

if TYPE_CHECKING:
    from purecore.model.plan.cases import Case
    from purecore.model.plan.claims import Dataset, DatasetTest, TemplateTest
    from purecore.model.plan.coverage import Uncovered
    from purecore.model.plan.program import Program
    from purecore.model.plan.scenarios import Scenario

BUNDLE_SCHEMA = "pcore.test.bundle.v1"


TEST_VERSIONS = (1, 2)


@attrs.frozen
class Test:
    """`settings` holds every run setting that has a value. `cases` is None unless `name` is a declared artifact."""

    kind: Kind
    name: str
    settings: Mapping[str, Value]
    scenario: Scenario | None = None
    cases: tuple[Case, ...] | None = None
    uncovered: tuple[Uncovered, ...] = ()
    dataset_test: DatasetTest | None = None
    template_test: TemplateTest | None = None

    @property
    def version(self) -> int:
        """A runtime refuses a version that it does not know, so a test has the lowest one that judges all of it."""
        if self.scenario is not None and self.scenario.needs_version_2:
            return 2
        for case in self.cases or ():
            if (rejected := case.expect.rejected) is not None:
                stated = attrs.evolve(case.expect, conditions=())
                if stated != type(stated)(rejected) or any(step.refused for step in (case.steps or ())[:-1]):
                    return 2
        return 1

    @property
    def tags(self) -> tuple[str, ...]:
        return self.scenario.tags if self.scenario else ()

    @property
    def dataset(self) -> Dataset | None:
        subject = self.dataset_test or self.template_test or self.scenario
        return subject.dataset if subject else None


@attrs.frozen
class Plan:
    suite: str
    agent: str
    intent: str
    tests: tuple[Test, ...]
    seed: int = 0
    program: Program | None = None
