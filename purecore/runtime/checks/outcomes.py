"""Whether an accepted call gave and did what was expected."""

from __future__ import annotations

from collections.abc import Iterable

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT, Action
from purecore.model.logic.flows import Flow, SaveEffect, Transition, values_of
from purecore.model.logic.outcomes import saves_value
from purecore.model.logic.printing import expression_text
from purecore.model.source.suggestions import listed
from purecore.model.types.comparing import close
from purecore.model.values import Value, value_text
from purecore.runtime.checks.replies import saves_text
from purecore.runtime.results import Finding, failed
from purecore.runtime.transcript import Transcript


def _unequal(transcript: Transcript, code: str, subject: str, expected: Value, actual: Value) -> Finding | None:
    if close(expected, actual, transcript.step.settings.tolerance):
        return None
    ending = " after the refusal, which should have changed nothing." if transcript.reply.refused else "."
    return failed(code, f"{subject} is wrong{ending}", expected=value_text(expected), actual=value_text(actual))


def few_events(transcript: Transcript) -> Finding | None:
    reply, most = transcript.reply, transcript.step.settings.max_events or 0
    if (count := len(reply.events) + len(reply.saves or ())) <= most:
        return None
    return failed("max_events", f"The call caused {count} events and saves; `max_events` is {most}.")


def verdict(transcript: Transcript) -> Finding | None:
    return _unequal(
        transcript, "wrong_result", "The result", transcript.step.expect.bool_result, transcript.reply.result
    )


def failed_rules(transcript: Transcript) -> Finding | None:
    expected, actual = sorted(transcript.step.expect.failed_rules or ()), sorted(transcript.reply.failed_rules or ())
    return _unequal(transcript, "wrong_rules", "The list of failed rules", [*expected], [*actual])


def terminal(transcript: Transcript) -> Finding | None:
    return _unequal(
        transcript, "wrong_terminal", "The terminal state", transcript.step.expect.terminal, transcript.reply.state
    )


def shows_terminal(transcript: Transcript) -> bool:
    """Whether other signs tell where a flow ended. They do not if the last choice had a rival with the same effects."""
    step, reply, flow = transcript.step, transcript.reply, transcript.step.artifact
    if not (step.expect.outputs or reply.saves or reply.calls):
        return False
    if not (isinstance(flow, Flow) and step.walk):
        return True
    last = step.walk[-1]
    ends = [each for each in flow.outgoing[last.source] if each.event == last.event and each.target in flow.terminals]
    own = [_effects(each) for each in ends if each.label == last.label]
    return not any(each.target != last.target and _effects(each) in own for each in ends)


def _effects(transition: Transition) -> list[object]:
    saved = [each.entity for each in transition.effects if isinstance(each, SaveEffect)]
    values = (pair for each in transition.effects for pair in values_of(each).items())
    return [*saved, *((name, expression_text(value)) for name, value in values)]


def outputs(transcript: Transcript) -> Finding | None:
    step, reply = transcript.step, transcript.reply
    given = reply.outputs
    if given is None:
        # The body of a refusal has no declared shape.
        is_named = step.artifact is not None and step.artifact.named_outputs
        given = reply.result if is_named and isinstance(reply.result, dict) else {RESULT: reply.result}
    for name, expected in (step.expect.outputs or {}).items():
        subject = f"`{name}`" if step.artifact and step.artifact.named_outputs else "The result"
        if finding := _unequal(transcript, "wrong_output", subject, expected, given.get(name)):
            return finding
    return None


def saves(transcript: Transcript) -> Finding | None:
    expected, actual = transcript.step.expect.saves or (), transcript.reply.saves or ()
    if close(saves_value(expected), saves_value(actual), transcript.step.settings.tolerance):
        return None
    return failed("wrong_saves", "The saves differ.", expected=saves_text(expected), actual=saves_text(actual))


def calls(transcript: Transcript) -> Finding | None:
    expected, actual = transcript.step.expect.called_artifacts or (), transcript.reply.calls or ()
    shown = {"expected": ", ".join(expected) or "no calls", "actual": ", ".join(actual) or "no calls"}
    if missing := [name for name in expected if name not in actual]:
        return failed("missing_call", f"The target did not call {listed(missing)}.", **shown)
    if extra := [name for name in with_effects(transcript, actual) if name not in expected]:
        return failed("extra_call", f"The target should not have called {listed(extra)}.", **shown)
    return None


def with_effects(transcript: Transcript, names: Iterable[str]) -> list[str]:
    return [name for name in names if isinstance(transcript.step.settings.artifacts.get(name), Action | Flow)]


def may_save(transcript: Transcript) -> bool:
    """False for a flow that saves on no walk, by itself or through another."""
    artifacts, pending = transcript.step.settings.artifacts, [transcript.step.artifact]
    for flow in pending:
        for transition in flow.transitions if isinstance(flow, Flow) else ():
            if any(isinstance(effect, SaveEffect) for effect in transition.effects):
                return True
            called = (node for each in transition.expressions() for node in e.walk(each))
            pending += {artifacts[node.artifact] for node in called if isinstance(node, e.ArtifactCall)} - {*pending}
    return not isinstance(transcript.step.artifact, Flow)
