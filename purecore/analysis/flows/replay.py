"""Confirms a walk on the interpreter."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Expectation, Outcome, saves_value
from purecore.model.logic.walks import Walk
from purecore.model.types.comparing import close
from purecore.model.values import Number, Value


def play(
    flow: Flow,
    artifacts: Mapping[str, Artifact],
    inputs: Mapping[str, Value],
    sends: Iterable[WalkStep],
    *,
    effort: int | None = None,
) -> Outcome | None:
    """What the flow does when it is sent the events among the steps.

    It is None if the flow faults, is in another state than a step's own when the event comes, refuses one that it
    should accept, or accepts one that it should refuse. `effort` lowers the interpreter's limit on its work.
    """
    interpreter = Interpreter(artifacts)
    if effort:
        interpreter.steps_left, interpreter.long_below = effort, 0
    try:
        walk = Walk(flow, inputs, interpreter)
        for step in sends:
            if step.event is None:
                continue
            if walk.state != step.source or walk.send(step.event, step.arguments) == step.refused:
                return None
    except EvaluationError:
        return None
    return walk.outcome()


def notices(
    mutant: Flow,
    artifacts: Mapping[str, Artifact],
    inputs: Mapping[str, Value],
    steps: Sequence[WalkStep],
    expect: Expectation,
    tolerance: Number | None = None,
) -> bool:
    """Whether the case fails on the mutant. Automatic steps leave no trace of their own, so they do not count."""
    # A mutant may loop for ever, so it gets only a few times the effort that the case needs.
    if (outcome := play(mutant, artifacts, inputs, steps, effort=100 * len(steps) + 3000)) is None:
        return True
    if expect.outputs is None:
        return False
    calls, expected_calls = set(outcome.calls), set(expect.called_artifacts or ())
    return not (
        outcome.state == expect.terminal
        and close(dict(outcome.outputs), dict(expect.outputs), tolerance)
        and close(saves_value(outcome.saves), saves_value(expect.saves or ()), tolerance)
        and expected_calls <= calls
        and all(artifacts[name].type == "block" for name in calls - expected_calls)
    )
