"""Turns cases, fixtures and undeclared tests into steps."""

from __future__ import annotations

from collections.abc import Mapping

import attrs

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.logic.evaluator import Names
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.logic.outcomes import Expectation
from purecore.model.plan.cases import Case, CaseKind, Origin
from purecore.model.plan.plan import Test
from purecore.model.plan.program import Program
from purecore.model.types.composite import RecordType
from purecore.model.types.validation import typed
from purecore.runtime.checks.answers import ANY_ANSWER
from purecore.runtime.transcript import Role, Script, Settings, Step


def case_script(settings: Settings, program: Program, artifact: Artifact, case: Case) -> Script:
    step = Step(settings, artifact.name, artifact, values=case.inputs, verbatim=case.verbatim, anonymous=case.anonymous)
    step.expect, step.walk = _typed_expectation(case.expect, program.entities), case.steps
    if case.is_extreme:
        step.expect, step.content = ANY_ANSWER, case.content
    has_outcome = case.kind is not CaseKind.INVALID or case.expect.outputs is not None
    step.is_derived = case.origin is Origin.GENERATED and has_outcome and not isinstance(artifact, Action)
    if isinstance(artifact, Flow) and artifact.events and not (artifact.holds_data and case.steps is None):
        step.events = [_typed_step(artifact, each) for each in case.steps or () if each.event is not None]
    return Script(case.id, (step,))


def is_data_walk(step: Step) -> bool:
    """Whether it stands for many calls: a walk of a flow that holds data."""
    return isinstance(step.artifact, Flow) and step.artifact.holds_data and step.events is not None


def opaque_script(settings: Settings, test: Test) -> Script:
    """The function of the test's name is called with the target's own data for its `input`, and must accept."""
    hook = str(test.settings.get("input") or "")
    return Script("call", (Step(settings, test.name, None, positional=(), input_hook=hook),))


def declared_step(settings: Settings, call: e.ArtifactCall, role: Role, generated: Names) -> Step:
    """A fixture or a clean-up."""
    artifact = settings.artifacts[call.artifact]
    supplied = dict.fromkeys(each.name for each in artifact.parameters if each.source and not each.optional)
    return Step(settings, artifact.name, artifact, role, {**supplied, **generated}, arguments=call.arguments)


def given_step(settings: Settings, artifact: Artifact, inputs: Names) -> Step:
    """These inputs as they are, with what fixtures supply beside them."""
    supplied = dict.fromkeys(each.name for each in artifact.parameters if each.source)
    return Step(settings, artifact.name, artifact, values={**supplied, **inputs}, verbatim=inputs)


def _typed_step(flow: Flow, step: WalkStep) -> WalkStep:
    if not step.arguments:
        return step
    arguments = typed(RecordType(flow.events.get(step.event or "", ())), dict(step.arguments))
    assert isinstance(arguments, dict)
    return attrs.evolve(step, arguments=arguments)


def _typed_expectation(expect: Expectation, entities: Mapping[str, RecordType]) -> Expectation:
    """A bundle spells an instant as text, and two spellings may be one instant."""
    if not expect.saves:
        return expect
    saves = []
    for save in expect.saves:
        fields = typed(entities.get(save.entity, RecordType(())), dict(save.fields))
        assert isinstance(fields, dict)
        saves.append(attrs.evolve(save, fields=fields))
    return attrs.evolve(expect, saves=tuple(saves))
