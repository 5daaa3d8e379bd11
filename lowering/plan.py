"""A checked suite to its plan: one test for each test line, and one of each kind for each scenario."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from purecore.model.plan.plan import Plan, Test
from purecore.model.plan.suite import ScenarioRequest, Suite, TestRequest
from purecore.model.source.diagnostics import Diagnostic

if TYPE_CHECKING:
    from purecore.lowering.declared import Generate


def lower_suite(
    suite: Suite, generate: Generate | None = None, *, with_cases: bool = True
) -> tuple[Plan, list[Diagnostic]]:
    """The plan, and what could only be found wrong by making it.

    `generate` stands in for the function of that name, as a cache does. Without `with_cases` the diagnostics are the
    same, but the plan lacks generated cases.
    """
    if suite.program is None:
        return Plan(suite.name, suite.agent, suite.intent, tuple(test for _, test in _tests(suite)), suite.seed), []

    from purecore.lowering.declared import lower_declared

    tests, program, diagnostics = lower_declared(suite, list(_tests(suite)), generate, with_cases=with_cases)
    return Plan(suite.name, suite.agent, suite.intent, tests, suite.seed, program), diagnostics


def _tests(suite: Suite) -> Iterator[tuple[TestRequest | ScenarioRequest, Test]]:
    scenario_names: Counter[str] = Counter()
    for request in suite.requests:
        if isinstance(request, TestRequest):
            yield request, Test(request.kind, request.name, {**suite.defaults[request.kind], **request.settings})
            continue
        scenario = request.scenario
        name = (
            f"{scenario.entity}: {scenario.name}" if scenario.name else f"{scenario.entity}.{scenario.runs[0].action}"
        )
        scenario_names[name] += 1
        if scenario_names[name] > 1:
            name = f"{name}.{scenario_names[name]}"
        for kind in request.kinds:
            yield request, Test(kind, name, {**suite.defaults[kind], "subject": scenario.entity}, scenario)
