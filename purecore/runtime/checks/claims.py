"""Conditions on a reply: the names that they see, and whether they hold."""

from __future__ import annotations

from collections.abc import Container

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT, Action, Artifact
from purecore.model.logic.contracts import read_paths, value_at
from purecore.model.logic.evaluator import Names
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import STATUS
from purecore.model.logic.printing import expression_text
from purecore.model.values import Value, path_text, value_text
from purecore.runtime.calls import Reply
from purecore.runtime.capabilities import Capability
from purecore.runtime.checks.reading import ReplyInterpreter, declared_fields
from purecore.runtime.checks.replies import first_failure
from purecore.runtime.results import Finding, failed, unchecked
from purecore.runtime.transcript import Settings, Step, Transcript


def claim_names(inputs: Names, reply: Reply) -> dict[str, Value]:
    """What an `expect` sees. An input hides any of these but `result`."""
    failed_rules: Value = None if reply.failed_rules is None else list(reply.failed_rules)
    return {"failed_rules": failed_rules, "terminal": reply.state, STATUS: reply.status, **inputs, RESULT: reply.result}


def has_result(settings: Settings, artifact: Artifact | None) -> bool:
    return Capability.CODE in settings.capabilities or not isinstance(artifact, Action)


def shows_result(transcript: Transcript) -> bool:
    """A refusal has one only as the body of a response, or from a flow that went on after it."""
    step, reply = transcript.step, transcript.reply
    is_shown = reply.accepted or reply.status is not None or reply.outputs is not None or reply.result is not None
    return is_shown and has_result(step.settings, step.artifact)


def missing_result(step: Step) -> Finding:
    if not has_result(step.settings, step.artifact):
        return no_result(step.name)
    if step.events is not None:
        return unchecked("The target stopped at the refusal, so what it changed is not known. It must honour `go_on`.")
    return unchecked("The case expects a result of a call that is refused, and this target then gives none.")


def no_result(name: str) -> Finding:
    return unchecked(f"`{name}` is an action, so only real code gives it a result.")


def unseen_names(
    settings: Settings, artifact: Artifact | None, names: Names, read: Container[str]
) -> dict[str, Finding]:
    """Of the names that claims read, those that the target did not show."""
    unseen = (
        {}
        if artifact is None or RESULT not in read or has_result(settings, artifact)
        else {RESULT: no_result(artifact.name)}
    )
    for name in ("failed_rules", "terminal"):
        if name in read and names.get(name) is None and not (artifact and artifact.input_type.field(name)):
            unseen[name] = unchecked(f"The target does not report `{name}`.")
    return unseen


def interpreter_for(settings: Settings, artifact: Artifact | None = None) -> Interpreter:
    """For claims about the result of this artifact."""
    if isinstance(artifact, Action) and not artifact.outputs:
        return ReplyInterpreter(settings.artifacts, settings.tolerance, declared_fields([artifact]))
    if settings.tolerance is None:
        return Interpreter(settings.artifacts)
    return ReplyInterpreter(settings.artifacts, settings.tolerance)


def unless_it_holds(
    condition: e.Expression, names: Names, interpreter: Interpreter, lead: str = "", code: str = "claim"
) -> Finding | None:
    """The finding shows the values that the condition read."""
    try:
        if interpreter.holds(condition, names):
            return None
        message = "does not hold"
    except EvaluationError as fault:
        message = f"has no value: {fault}"
    text = expression_text(condition)
    read = ", ".join(f"{path_text(p)} = {value_text(value_at(dict(names), p))}" for p in read_paths(condition))
    return failed(code, f"{lead or f'`{text}`'} {message}.", expected=text, actual=read or "false")


def status_conditions(step: Step) -> list[e.Expression]:
    is_hidden = STATUS in step.values
    return [each for each in step.expect.conditions if not is_hidden and STATUS in e.free_names(each)]


def expected_status(transcript: Transcript) -> Finding | None:
    names, step = claim_names(transcript.call.inputs, transcript.reply), transcript.step
    return first_failure(
        unless_it_holds(each, names, interpreter_for(step.settings), code="wrong_status")
        for each in status_conditions(step)
    )


def written_conditions(transcript: Transcript) -> Finding | None:
    step, names = transcript.step, claim_names(transcript.call.inputs, transcript.reply)

    def judged(condition: e.Expression) -> Finding | None:
        if RESULT in e.free_names(condition) and not shows_result(transcript):
            return missing_result(step)
        unseen = unseen_names(step.settings, step.artifact, names, e.free_names(condition))
        return next(iter(unseen.values()), None) or unless_it_holds(
            condition, names, interpreter_for(step.settings, step.artifact)
        )

    on_status = status_conditions(step)
    return first_failure(judged(each) for each in step.expect.conditions if each not in on_status)


def ensure_lines(transcript: Transcript) -> Finding | None:
    step, names = transcript.step, {**transcript.call.inputs, RESULT: transcript.reply.result}
    assert isinstance(step.artifact, Action)
    return first_failure(
        unless_it_holds(
            rule.condition, names, interpreter_for(step.settings, step.artifact), f"`ensure {rule.name}`", "ensure"
        )
        for rule in step.artifact.ensures
    )
