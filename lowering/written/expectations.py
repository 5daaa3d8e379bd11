"""What a written case expects, and where the logic says otherwise."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT, Artifact, Validation, ValidationSet
from purecore.model.logic.contracts import path_of, value_at
from purecore.model.logic.evaluator import Evaluator
from purecore.model.logic.flows import Flow
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import STATUS, Expectation, Outcome, Save, saves_value
from purecore.model.logic.printing import expression_text
from purecore.model.plan.claims import WrittenCase
from purecore.model.source.spans import Span
from purecore.model.source.suggestions import listed
from purecore.model.values import Path, Value, same, value_text


def read_expectation(written: WrittenCase, artifact: Artifact) -> Expectation:
    """An `expect` that gives a value outright becomes a typed expectation, as a generated case would have."""
    members: dict[str, Any] = {}
    outputs: dict[str, Value] = {}
    conditions = []
    is_validation = isinstance(artifact, Validation | ValidationSet)
    inputs = {each.name for each in artifact.parameters}
    for condition in written.conditions:
        path, value = _stated_value(condition)
        if path == (RESULT,) and is_validation and isinstance(value, bool) and "bool_result" not in members:
            members["bool_result"] = value
        elif not is_validation and (output := _output_at(path, artifact)) and output not in outputs:
            outputs[output] = value
        elif len(path) == 1 and path[0] not in {*inputs, *members} and (member := _member(path[0], value, artifact)):
            members |= member
        else:
            conditions.append(condition)
    # A flow with no outputs has none to state, and its generated cases say so.
    is_whole = "terminal" in members and not artifact.outputs
    return Expectation(
        rejected=written.rejected,
        outputs=outputs if outputs or is_whole else None,
        saves=written.saves,
        called_artifacts=written.calls,
        conditions=tuple(conditions),
        **members,
    )


def _stated_value(condition: e.Expression) -> tuple[Path, Value]:
    """The path that a condition fixes, with its value. The path is empty if the condition says something else."""
    match condition:
        case e.Binary(operator="=="):
            for subject, other in ((condition.left, condition.right), (condition.right, condition.left)):
                if (path := path_of(subject)) and not e.free_names(other):
                    try:
                        return path, Evaluator().evaluate(other, {})
                    except EvaluationError:
                        break
        case e.Not():
            return path_of(condition.operand) or (), False
    return path_of(condition) or (), True


def _output_at(path: Path, artifact: Artifact) -> str | None:
    prefix = (RESULT,) if artifact.named_outputs else ()
    return next((each.name for each in artifact.outputs if path == (*prefix, each.name)), None)


def _member(name: str | int, value: Value, artifact: Artifact) -> dict[str, Any]:
    if name == "terminal" and isinstance(artifact, Flow) and value in artifact.terminals:
        return {"terminal": value}
    if name == "failed_rules" and isinstance(artifact, ValidationSet) and isinstance(value, list):
        return {"failed_rules": tuple(rule.name for rule in artifact.rules if rule.name in value)}
    return {}


def contradictions(
    written: WrittenCase, outcome: Outcome, inputs: Mapping[str, Value], artifacts: Mapping[str, Artifact]
) -> Iterator[tuple[str, Span]]:
    subject = f"By its logic, `{outcome.artifact.name}`"
    names = {**outcome.names(), **inputs, RESULT: outcome.result}
    for condition in written.conditions:
        if (STATUS not in e.free_names(condition) or STATUS in inputs) and not _holds(condition, names, artifacts):
            read = condition.left if isinstance(condition, e.Binary) and path_of(condition.left) else e.Name(RESULT)
            actual = value_text(value_at(names, path_of(read) or ()))
            yield f"{subject} gives `{expression_text(read)}` = {actual} here.", condition.span or written.span
    if written.saves is not None and not same(saves_value(written.saves), saves_value(outcome.saves)):
        yield f"{subject} saves {', '.join(map(_save_text, outcome.saves)) or 'nothing'} here.", written.span
    if written.calls is not None:
        # Blocks have no effects, so a case need not list those that it does not care about.
        effectful = {name for name in outcome.calls if artifacts[name].type != "block"}
        if not effectful <= set(written.calls) <= set(outcome.calls):
            yield f"{subject} calls {listed(outcome.calls, 'and') or 'nothing'} here.", written.span


def _holds(condition: e.Expression, names: Mapping[str, Value], artifacts: Mapping[str, Artifact]) -> bool:
    path, value = _stated_value(condition)
    if path == ("failed_rules",) and isinstance(value, list) and isinstance(actual := names["failed_rules"], list):
        return sorted(map(str, value)) == sorted(map(str, actual))
    try:
        return Interpreter(artifacts).holds(condition, names)
    except EvaluationError:
        return False


def _save_text(save: Save) -> str:
    return f"`{save.entity}({', '.join(f'{name} = {value_text(value)}' for name, value in save.fields.items())})`"
