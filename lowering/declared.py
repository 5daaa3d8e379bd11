"""Gives the tests of declared artifacts their cases, and adds the tests that declarations imply."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import attrs

from purecore.analysis.seeding import Key
from purecore.lowering.codes import CaseCode
from purecore.lowering.contracts import default_inputs
from purecore.lowering.generated import generate
from purecore.lowering.trajectories.accounts import accounted
from purecore.lowering.written import lower_case
from purecore.model.cases import Case, CaseKind, Generated
from purecore.model.checks import Skip
from purecore.model.coverage import Reason, Uncovered
from purecore.model.diagnostics import Diagnostic
from purecore.model.flows import Flow
from purecore.model.plan import Test
from purecore.model.program import Program
from purecore.model.services import Fixture
from purecore.model.settings import LARGEST_SEED, Kind
from purecore.model.spelling import unknown_word
from purecore.model.suite import ScenarioRequest, Suite, TestRequest

_DEFAULT = "valid.default"


def lower_declared(
    suite: Suite, tests: Sequence[tuple[TestRequest | ScenarioRequest, Test]]
) -> tuple[tuple[Test, ...], Program, list[Diagnostic]]:
    program = suite.program
    assert program is not None
    diagnostics: list[Diagnostic] = []
    written: dict[str, dict[str, Case]] = {}
    for each in program.cases:
        if (case := lower_case(each, program.artifacts, suite.seed, diagnostics)) is not None:
            written.setdefault(each.artifact, {})[case.id] = case
    skips: dict[str, dict[str, Skip]] = {}
    for skip in program.skips:
        skips.setdefault(skip.artifact, {})[skip.id] = skip

    lowered = []
    known_ids: dict[str, set[str]] = {}
    for request, test in tests:
        if isinstance(request, TestRequest) and (artifact := program.artifacts.get(test.name)):
            generated = generate(test.kind, artifact, program.artifacts, suite.seed, request.options)
            known_ids.setdefault(test.name, set()).update(case.id for case in generated.cases)
            kept = _without_skipped(generated, skips.get(test.name, {}))
            test = _with_written(test, kept, written.get(test.name, {}))
            if isinstance(artifact, Flow) and test.kind is Kind.UNIT:
                test = attrs.evolve(test, uncovered=accounted(artifact, test.cases or (), test.uncovered))
        lowered.append(test)

    settings = suite.defaults[Kind.UNIT]
    has_unit_test = {test.name for test in lowered if test.kind is Kind.UNIT and test.cases is not None}
    for name, cases in written.items():
        if name not in has_unit_test:
            lowered.append(_with_written(Test(Kind.UNIT, name, settings), Generated(), cases))
    lowered += (Test(Kind.UNIT, each.name, settings, dataset_test=each) for each in program.dataset_tests)
    lowered += (Test(Kind.UNIT, each.name, settings, template_test=each) for each in program.template_tests)

    diagnostics += _check_skips(program, known_ids)
    fixtures = {name: _completed(each, program, suite.seed, diagnostics) for name, each in program.fixtures.items()}
    return tuple(lowered), attrs.evolve(program, fixtures=fixtures), diagnostics


def _without_skipped(generated: Generated, skips: Mapping[str, Skip]) -> Generated:
    """An invalid case cannot pass without its base, so it goes when that does."""
    cases, uncovered = [], list(generated.uncovered)
    for case in generated.cases:
        if case.id in skips:
            uncovered.append(Uncovered(case.id, Reason.SKIPPED, skips[case.id].reason))
        elif case.base in skips:
            uncovered.append(Uncovered(case.id, Reason.SKIPPED, f"Its base, `{case.base}`, is skipped."))
        else:
            cases.append(case)
    return Generated(tuple(cases), tuple(uncovered))


def _with_written(test: Test, generated: Generated, written: Mapping[str, Case]) -> Test:
    """A written case replaces the generated one of its id in every test. Only a unit test takes the others."""
    if not written:
        return attrs.evolve(test, cases=generated.cases, uncovered=generated.uncovered)
    # A generated invalid case differs from its base in one place, which an author's edit would spoil.
    bases = {case.base for case in generated.cases if case.id not in written}
    kept = {id: f"{id}.generated" for id in written if id in bases}
    cases = []
    for case in generated.cases:
        if (own := written.get(case.id)) is None:
            cases.append(attrs.evolve(case, base=kept[case.base]) if case.base in kept else case)
            continue
        if (own.kind is CaseKind.INVALID) == (case.kind is CaseKind.INVALID):
            own = attrs.evolve(own, kind=case.kind, base=case.base, marker=case.marker)
        cases.append(own)
        if case.id in kept:
            cases.append(attrs.evolve(case, id=kept[case.id]))
    if test.kind is Kind.UNIT:
        replaced = {case.id for case in generated.cases}
        cases += (case for id, case in written.items() if id not in replaced)
    accepted = [case.id for case in cases if case.kind is not CaseKind.INVALID]
    fallback = _DEFAULT if _DEFAULT in accepted else next(iter(accepted), None)
    known = frozenset(accepted)
    based = (
        attrs.evolve(case, base=fallback) if case.kind is CaseKind.INVALID and case.base not in known else case
        for case in cases
    )
    uncovered = tuple(each for each in generated.uncovered if each.target not in written)
    return attrs.evolve(test, cases=tuple(based), uncovered=uncovered)


def _check_skips(program: Program, known_ids: Mapping[str, set[str]]) -> Iterator[Diagnostic]:
    for skip in program.skips:
        ids = known_ids.get(skip.artifact, set())
        if skip.id not in ids:
            message = f"No test of `{skip.artifact}` generates a case `{skip.id}`, so this skips nothing."
            yield unknown_word(CaseCode.SKIPS_NOTHING, message, skip.id, skip.span, sorted(ids))


def _completed(fixture: Fixture, program: Program, seed: int, diagnostics: list[Diagnostic]) -> Fixture:
    artifact = program.artifacts[fixture.call.artifact]
    missing = [p.name for p in artifact.parameters if not p.optional and p.name not in fixture.call.arguments]
    if not missing:
        return fixture
    # Its own seed keeps a fixture from making the very record that a case or another fixture makes.
    values = default_inputs(artifact, program.artifacts, Key(seed, "fixture", fixture.name).below(LARGEST_SEED))
    if not isinstance(values, Reason):
        return attrs.evolve(fixture, generated={name: values[name] for name in missing if name in values})
    assert fixture.span is not None
    message = f"No valid arguments for `{artifact.name}` could be generated ({values}), so this must give them all."
    diagnostics.append(Diagnostic(CaseCode.NO_VALUE_TO_GENERATE, message, fixture.span))
    return fixture
