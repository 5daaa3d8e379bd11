"""A scenario as its pages show it: its steps, what each expects, and its examples, with secrets masked."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.printing import expression_text
from purecore.model.plan.scenarios import Run, Scenario
from purecore.model.types import mentions_mark
from purecore.model.types.masking import MASK
from purecore.model.values import Value
from purecore.runtime.kinds.examples import example_ids
from purecore.runtime.results import Result, Verdict
from purecore.runtime.secrets.given import is_secret_name


class ShownStep(NamedTuple):
    """`state` is passed, failed or untried in the result that is shown, and else empty."""

    call: str
    expects: list[str]
    state: str


class ShownScenario(NamedTuple):
    scenario: Scenario
    inputs: Mapping[str, Value]
    steps: list[ShownStep]
    examples: list[tuple[str, list[Value]]]


def shown_scenario(
    scenario: Scenario, artifacts: Mapping[str, Artifact], result: Result | None = None
) -> ShownScenario:
    secret = {each.name for each in scenario.columns if mentions_mark(each.type, "secret")}
    for run in scenario.runs:
        for _, argument, is_secret in _arguments(scenario, run, artifacts):
            secret.update(e.free_names(argument) if is_secret else ())

    def masked(name: str, value: Value) -> Value:
        if name in secret or is_secret_name(name):
            return MASK
        if isinstance(value, dict):
            return {key: masked(key, each) for key, each in value.items()}
        return [masked("", each) for each in value] if isinstance(value, list) else value

    steps = [
        ShownStep(
            _call_text(scenario, run, artifacts),
            [line.predicate for line in scenario.expectations if line.run == at],
            _state(at, scenario, result),
        )
        for at, run in enumerate(scenario.runs)
    ]
    rows = [[masked(each.name, row[each.name]) for each in scenario.columns] for row in scenario.examples]
    inputs = {name: masked(name, value) for name, value in scenario.inputs.items()}
    return ShownScenario(scenario, inputs, steps, list(zip(example_ids(scenario), rows, strict=False)))


def _arguments(
    scenario: Scenario, run: Run, artifacts: Mapping[str, Artifact]
) -> Iterator[tuple[str, e.Expression, bool]]:
    """Each with its keyword, if it has one, and whether it is or holds a secret."""
    parameters = artifacts[run.action].parameters if run.action in artifacts else ()
    secret = {each.name for each in parameters if mentions_mark(each.type, "secret")}
    names = [each.name for each in parameters]
    given = [("", names[at] if at < len(names) else "", each) for at, each in enumerate(scenario.positional(run))]
    for keyword, name, argument in (*given, *((name, name, each) for name, each in run.named.items())):
        members = (key for node in e.walk(argument) if isinstance(node, e.RecordOf) for key in node.fields)
        yield keyword, argument, name in secret or any(map(is_secret_name, (name, *members)))


def _call_text(scenario: Scenario, run: Run, artifacts: Mapping[str, Artifact]) -> str:
    parts = []
    for keyword, argument, is_secret in _arguments(scenario, run, artifacts):
        is_hidden = is_secret and any(isinstance(node, e.Literal) for node in e.walk(argument))
        parts.append((f"{keyword} = " if keyword else "") + (MASK if is_hidden else expression_text(argument)))
    return f"{run.action}({', '.join(parts)})" + (f" as {run.result_name}" if run.result_name else "")


def _state(at: int, scenario: Scenario, result: Result | None) -> str:
    if result is None or result.verdict is Verdict.UNCHECKED:
        return ""
    if result.verdict is Verdict.PASSED:
        return "passed"
    # Without its message, the trace tells how far it came.
    told = dict(result.details).get("step", "").partition(" ")[0]
    last = int(told) - 1 if told.isdigit() else sum(mark.what == "send" for mark in result.trace) - 1
    if not told and (last < 0 or result.code in ("no_field", "fixture")):
        return ""
    return "passed" if at < last else "failed" if at == min(last, len(scenario.runs) - 1) else "untried"
