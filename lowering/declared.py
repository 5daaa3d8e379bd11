"""Gives the tests of declared artifacts their cases, and adds the tests that declarations imply."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

import attrs

from purecore.analysis.seeding import Key
from purecore.lowering import generated
from purecore.lowering.case_set import CaseSet
from purecore.lowering.codes import CaseCode
from purecore.lowering.contracts import default_inputs, left_out
from purecore.lowering.written import lower_case
from purecore.model.logic.artifacts import Artifact
from purecore.model.plan.cases import Case
from purecore.model.plan.coverage import Reason
from purecore.model.plan.plan import Test
from purecore.model.plan.program import Program
from purecore.model.plan.scenarios import Scenario
from purecore.model.plan.services import Fixture
from purecore.model.plan.settings import LARGEST_SEED, Kind
from purecore.model.plan.suite import ScenarioRequest, Suite, TestRequest
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Span
from purecore.model.source.suggestions import unknown_word
from purecore.model.values import Value

Generate = Callable[[Kind, Artifact, Mapping[str, Artifact], int, Mapping[str, Value]], CaseSet]


def lower_declared(
    suite: Suite,
    tests: Sequence[tuple[TestRequest | ScenarioRequest, Test]],
    generate: Generate | None,
    *,
    with_cases: bool,
) -> tuple[tuple[Test, ...], Program, list[Diagnostic]]:
    program = suite.program
    assert program is not None
    generate = generate or generated.generate
    diagnostics: list[Diagnostic] = []
    written: dict[str, dict[str, Case]] = {}
    for each in program.cases:
        if (case := lower_case(each, program.artifacts, suite.seed, diagnostics)) is not None:
            written.setdefault(each.artifact, {})[case.id] = case
    skips: dict[str, dict[str, str]] = {}
    for skip in program.skips:
        skips.setdefault(skip.artifact, {})[skip.id] = skip.reason

    lowered, scenarios = [], dict[Scenario, Scenario]()
    known_ids: dict[str, set[str]] = {}
    for request, test in tests:
        if isinstance(request, TestRequest) and (artifact := program.artifacts.get(test.name)):
            # Only its cases can tell whether a `skip` names one of them.
            if not with_cases and test.name not in skips:
                continue
            cases = generate(test.kind, artifact, program.artifacts, suite.seed, {**test.settings, **request.options})
            known_ids.setdefault(test.name, set()).update(cases.entries)
            cases.drop(skips.get(test.name, {}), Reason.SKIPPED, "Its base, `{}`, is skipped.".format)
            test = attrs.evolve(test, **cases.finish(artifact, test.kind, written.get(test.name))._asdict())
        elif test.scenario is not None:
            if test.scenario not in scenarios:
                scenarios[test.scenario] = _with_fresh_values(test.scenario, program, suite.seed, diagnostics)
            test = attrs.evolve(test, scenario=scenarios[test.scenario])
        lowered.append(test)

    settings = suite.defaults[Kind.UNIT]
    has_unit_test = {test.name for test in lowered if test.kind is Kind.UNIT and test.cases is not None}
    for name, own in written.items():
        if name not in has_unit_test:
            finished = CaseSet().finish(program.artifacts[name], Kind.UNIT, own)
            lowered.append(Test(Kind.UNIT, name, settings, cases=finished.cases))
    lowered += (Test(Kind.UNIT, each.name, settings, dataset_test=each) for each in program.dataset_tests)
    lowered += (Test(Kind.UNIT, each.name, settings, template_test=each) for each in program.template_tests)

    diagnostics += _check_skips(program, known_ids)
    fixtures = {name: _completed(each, program, suite.seed, diagnostics) for name, each in program.fixtures.items()}
    return tuple(lowered), attrs.evolve(program, fixtures=fixtures), diagnostics


def _check_skips(program: Program, known_ids: Mapping[str, set[str]]) -> Iterator[Diagnostic]:
    for skip in program.skips:
        ids = known_ids.get(skip.artifact, set())
        if skip.id not in ids:
            message = f"No test of `{skip.artifact}` generates a case `{skip.id}`, so this skips nothing."
            yield unknown_word(CaseCode.SKIPS_NOTHING, message, skip.id, skip.span, sorted(ids))


def _completed(fixture: Fixture, program: Program, seed: int, diagnostics: list[Diagnostic]) -> Fixture:
    artifact = program.artifacts[fixture.call.artifact]
    missing = left_out(artifact, fixture.call.arguments)
    values = _generated(artifact, missing, program, Key(seed, "fixture", fixture.name), fixture.span, diagnostics)
    return attrs.evolve(fixture, generated=values)


def _with_fresh_values(scenario: Scenario, program: Program, seed: int, diagnostics: list[Diagnostic]) -> Scenario:
    runs = list(scenario.runs)
    for at, run in enumerate(runs):
        if (artifact := program.artifacts.get(run.action)) is not None:
            absent = (each for each in artifact.parameters[len(run.arguments) :] if each.name not in run.named)
            missing = [each.name for each in absent if each.is_fresh and not (each.optional or each.source)]
            key = Key(seed, "scenario", scenario.entity, at)
            runs[at] = attrs.evolve(run, generated=_generated(artifact, missing, program, key, run.span, diagnostics))
    return attrs.evolve(scenario, runs=tuple(runs))


def _generated(
    artifact: Artifact, names: list[str], program: Program, key: Key, span: Span | None, diagnostics: list[Diagnostic]
) -> dict[str, Value]:
    """Its own key keeps a call from making the very record that a case or another call makes."""
    values = default_inputs(artifact, program.artifacts, key.below(LARGEST_SEED)) if names else {}
    if not isinstance(values, Reason):
        return {name: values[name] for name in names if name in values}
    assert span is not None
    message = f"No valid arguments for `{artifact.name}` could be generated ({values}), so this must give them all."
    diagnostics.append(Diagnostic(CaseCode.NO_VALUE_TO_GENERATE, message, span))
    return {}
