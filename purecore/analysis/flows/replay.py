"""Confirms a walk on the interpreter."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.logic.interpreter import Interpreter, Walk
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Outcome
from purecore.model.values import Value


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
