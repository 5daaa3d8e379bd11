"""A `case` block in; its case out, with a warning wherever it contradicts the contract or the logic.

The author's word stands: a contradiction never changes what the case expects.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial

import attrs

from purecore.analysis.seeding import Key
from purecore.lowering.codes import CaseCode
from purecore.lowering.contracts import default_inputs
from purecore.lowering.written.expectations import contradictions, read_expectation
from purecore.lowering.written.steps import Departure, follow_graph, follow_logic
from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.logic.contracts import validate_inputs
from purecore.model.logic.expressions import free_names
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import REFUSED, STATUS, Expectation, Outcome, Rejection
from purecore.model.plan.cases import Case, CaseKind, Origin
from purecore.model.plan.claims import WrittenCase
from purecore.model.plan.coverage import Reason
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.types import mentions_mark
from purecore.model.types.base import ViolationCode
from purecore.model.types.validation import Violation
from purecore.model.values import Value


def lower_case(
    written: WrittenCase, artifacts: Mapping[str, Artifact], seed: int, diagnostics: list[Diagnostic]
) -> Case | None:
    artifact = artifacts[written.artifact]
    if isinstance(inputs := _inputs(written, artifacts, seed), Reason):
        message = f"No valid inputs for `{artifact.name}` could be generated ({inputs}), so this must give them all."
        diagnostics.append(Diagnostic(CaseCode.NO_VALUE_TO_GENERATE, message, written.span))
        return None
    expect = read_expectation(written, artifact)
    meant = None if written.rejected is None else partial(_is_meant, written.rejected)
    violations = validate_inputs(artifact, inputs, artifacts, meant)
    diagnostics += _check_contract(written, artifact, violations)

    steps: tuple[WalkStep, ...] | None = None
    if not isinstance(artifact, Action):
        key = Key(seed, artifact.name, written.id)
        runs = not violations and (written.rejected is None or written.rejected.code == REFUSED)
        interpreter = Interpreter(artifacts)
        outcome, steps = _run(written, interpreter, inputs, key, diagnostics) if runs else (None, None)
        if outcome is not None:
            for message, span in contradictions(written, outcome, inputs, artifacts):
                diagnostics.append(Diagnostic(CaseCode.CONTRADICTS_LOGIC, message, span))
            if expect == Expectation():
                expect = outcome.expectation()
        elif isinstance(artifact, Flow) and artifact.holds_data and runs:
            # Such a walk is judged by the flow itself, so it cannot say anything else.
            diagnostics[-1] = attrs.evolve(diagnostics[-1], code=CaseCode.IMPOSSIBLE_STEPS)
            return None
        elif isinstance(artifact, Flow) and written.steps is not None:
            try:
                steps = follow_graph(written, artifact, key, {id for _, id in interpreter.reached})
            except Departure as departure:
                diagnostics[:] = (found for found in diagnostics if found.span != departure.span)
                diagnostics.append(Diagnostic(CaseCode.IMPOSSIBLE_STEPS, departure.message, departure.span))
                return None
    return Case(
        id=written.id,
        name=written.name or written.id,
        description=written.description,
        kind=CaseKind.INVALID if written.rejected else CaseKind.VALID,
        origin=Origin.WRITTEN,
        inputs=inputs,
        expect=expect,
        steps=steps,
        anonymous=written.anonymous,
        verbatim=tuple(
            each.name
            for each in artifact.parameters
            if each.name in written.given and (each.source or mentions_mark(each.type, "fresh"))
        ),
    )


def _inputs(written: WrittenCase, artifacts: Mapping[str, Artifact], seed: int) -> dict[str, Value] | Reason:
    """A required input that the case leaves out takes its value in `valid.default`, unless its absence is the point."""
    artifact = artifacts[written.artifact]
    missing = [
        each.name
        for each in artifact.parameters
        if not (
            each.optional
            or each.name in written.given
            or written.rejected == Rejection(each.name, ViolationCode.MISSING)
        )
    ]
    defaults = default_inputs(artifact, artifacts, seed) if missing else {}
    if isinstance(defaults, Reason):
        return defaults
    return {**{name: defaults[name] for name in missing if name in defaults}, **written.given}


def _check_contract(written: WrittenCase, artifact: Artifact, violations: list[Violation]) -> Iterator[Diagnostic]:
    rejected, message, hint = written.rejected, "", ""
    if violations:
        first = violations[0]
        fault = f"`{first.parameter}` must be {first.expected}"
        hint = f"If that is the point, write `rejects {first.parameter} {first.code}`."
        if rejected is None:
            if not any(STATUS in free_names(condition) for condition in written.conditions):
                message = f"`{artifact.name}` rejects these inputs: {fault}."
        elif rejected.code in (*ViolationCode, REFUSED) and not any(_is_meant(rejected, each) for each in violations):
            message = f"`{artifact.name}` rejects these inputs, but for another reason: {fault}."
    elif rejected is not None and rejected.code in tuple(ViolationCode):
        message = f"These inputs meet the contract of `{artifact.name}`, so nothing there is `{rejected.code}`."
    if message:
        yield Diagnostic(CaseCode.CONTRADICTS_CONTRACT, message, written.span, help=hint)


def _is_meant(rejected: Rejection, violation: Violation) -> bool:
    # A `require` reads several inputs, any of which may be blamed.
    return rejected.code == violation.code and (violation.rule is not None or rejected.parameter == violation.parameter)


def _run(
    written: WrittenCase,
    interpreter: Interpreter,
    inputs: Mapping[str, Value],
    key: Key,
    diagnostics: list[Diagnostic],
) -> tuple[Outcome | None, tuple[WalkStep, ...] | None]:
    artifact = interpreter.artifacts[written.artifact]
    try:
        if isinstance(artifact, Flow):
            return follow_logic(written, artifact, inputs, interpreter, key)
        return interpreter.run(artifact, inputs), None
    except Departure as departure:
        diagnostics.append(Diagnostic(CaseCode.CONTRADICTS_LOGIC, departure.message, departure.span))
    except EvaluationError as fault:
        message = f"`{artifact.name}` has no result for this case: {fault}."
        diagnostics.append(Diagnostic(CaseCode.CONTRADICTS_LOGIC, message, written.span))
    return None, None
