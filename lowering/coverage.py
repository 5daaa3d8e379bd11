"""What an artifact's unit cases really reach, found by running them on its logic."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from purecore.model.logic import artifacts as a
from purecore.model.logic.contracts import validate_inputs
from purecore.model.logic.flows import Flow
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import REFUSED, Outcome
from purecore.model.plan.cases import Case
from purecore.model.plan.coverage import Coverage
from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind


def tested_by(test: Test) -> list[str]:
    """The names of what a test calls."""
    if test.scenario is not None:
        return [run.action for run in test.scenario.runs]
    if (declared := test.dataset_test or test.template_test) is not None:
        return [declared.artifact] if declared.artifact else []
    return [test.name]


def measure(artifact: a.Artifact, tests: Sequence[Test], artifacts: Mapping[str, a.Artifact]) -> Coverage:
    unit_tests = [test for test in tests if test.kind is Kind.UNIT]
    every_case = [case for test in unit_tests for case in test.cases or ()]
    cases = {case.id: case for case in every_case}
    noun, parts = _parts(artifact)
    reached = {part for outcome in _outcomes(artifact, every_case, artifacts) for part in _reached(outcome)}
    uncovered = {each.target: each for test in unit_tests for each in test.uncovered}
    return Coverage(
        artifact=artifact,
        kinds=tuple(kind for kind in Kind if any(test.kind is kind for test in tests)),
        cases=tuple(cases.values()),
        part_noun=noun,
        parts=tuple(parts),
        missed=tuple(part for part in parts if part not in reached),
        uncovered=tuple(each for target, each in uncovered.items() if target not in cases and target not in reached),
    )


def _parts(artifact: a.Artifact) -> tuple[str, list[str]]:
    match artifact:
        case Flow():
            return "transitions", list(dict.fromkeys(transition.id for transition in artifact.transitions))
        case a.DecisionTable():
            return "rows", [row.label for row in artifact.rows]
        case a.DecisionTree():
            return "leaves", list(_leaves(artifact.branches))
        case a.ValidationSet():
            return "outcomes", [f"{rule.name}.{way}" for rule in artifact.rules for way in ("passes", "fails")]
        case a.Validation():
            return "outcomes", ["true", "false"]
    return "", []


def _leaves(branches: Iterable[a.Branch]) -> Iterator[str]:
    for branch in branches:
        yield from _leaves(branch.branches) if branch.branches else (branch.label,)


def _outcomes(artifact: a.Artifact, cases: Iterable[Case], artifacts: Mapping[str, a.Artifact]) -> Iterator[Outcome]:
    for case in () if isinstance(artifact, a.Action) else cases:
        rejected = case.expect.rejected
        if (rejected is None or rejected.code == REFUSED) and not validate_inputs(artifact, case.inputs, artifacts):
            try:
                yield Interpreter(artifacts).run(artifact, case.inputs, case.steps or ())
            except EvaluationError:
                # A written case that the logic cannot follow has been warned about, and reaches nothing.
                continue


def _reached(outcome: Outcome) -> list[str]:
    artifact = outcome.artifact
    if isinstance(artifact, a.ValidationSet):
        return [f"{rule.name}.{'fails' if rule.name in outcome.failed_rules else 'passes'}" for rule in artifact.rules]
    if isinstance(artifact, a.Validation):
        return ["true" if outcome.result else "false"]
    return [part for owner, part in outcome.reached if owner == artifact.name]
