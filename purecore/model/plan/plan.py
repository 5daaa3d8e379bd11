"""The plan: everything that a bundle says. Lowering makes one, and the runtime reads one back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import attrs

from purecore.model.plan.settings import Kind
from purecore.model.values import Value

if TYPE_CHECKING:
    from purecore.model.plan.cases import Case
    from purecore.model.plan.claims import DatasetTest, TemplateTest
    from purecore.model.plan.coverage import Uncovered
    from purecore.model.plan.program import Program
    from purecore.model.plan.scenarios import Scenario

BUNDLE_SCHEMA = "pcore.test.bundle.v1"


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


@attrs.frozen
class Plan:
    suite: str
    agent: str
    intent: str
    tests: tuple[Test, ...]
    seed: int = 0
    program: Program | None = None
