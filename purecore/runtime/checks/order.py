"""Every check of a step, in order, with what each needs to see. A step passes if all that apply to it do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from purecore.model.http.operations import Operation
from purecore.model.logic.flows import Flow
from purecore.runtime.calls import Answer, Call, Reply
from purecore.runtime.capabilities import Capability
from purecore.runtime.checks import answers, claims, holding, outcomes, predicates, responses, security, walks
from purecore.runtime.results import Finding, Verdict, unchecked
from purecore.runtime.transcript import Role, Step, Transcript


class Need(NamedTuple):
    """An observation. Without it a check is `unchecked`, for the reason that `lack` gives, unless it is `waived`."""

    seen: Callable[[Transcript], object]
    lack: Callable[[Step], Finding]
    waived: Callable[[Transcript], object] = lambda transcript: False


class Check(NamedTuple):
    function: Callable[[Transcript], Finding | None]
    # Of all steps, fixtures and clean-up among them. A check that only HTTP can fail tests the capability here.
    applies: Callable[[Step], object]
    needs: Need | None = None
    # It says nothing of a call that was refused, or that should have been.
    of_accepted: bool = False
    # If it is unchecked, the later checks would be judging something else than the step asks.
    is_gate: bool = False


def _saying(message: str) -> Callable[[Step], Finding]:
    return lambda step: unchecked(message)


def _holds_to_contract(step: Step) -> bool:
    """The logic is no evidence for its own contract. Any result of a clean-up or a marked scenario will do."""
    is_exempt = step.role is Role.CLEANUP or step.artifact is None or (step.marker and step.positional is not None)
    return Capability.CODE in step.settings.capabilities and not is_exempt


def _offers_several_forms(step: Step) -> bool:
    if not isinstance(artifact := step.artifact, Operation) or not artifact.outputs or not _holds_to_contract(step):
        return False
    return len({media for each in artifact.replies for media in each.media}) > 1


_RESULT = Need(claims.shows_result, claims.missing_result)
_STATUS = Need(
    lambda it: it.reply.status is not None, _saying("The case expects a `status`, which only an HTTP target has.")
)
_FAILED_RULES = Need(
    lambda it: it.reply.failed_rules is not None,
    _saying("The result is right, but the target does not say which rules failed."),
    waived=lambda it: not it.step.expect.failed_rules,
)
_STATE = Need(
    lambda it: it.reply.state is not None,
    _saying("The target does not say in which state the flow ended, and nothing else shows it."),
    # A written `expect terminal == ...` asks for the state itself. The logic's whole outcome has other signs of it.
    waived=lambda it: it.step.expect.saves is not None and outcomes.shows_terminal(it),
)
_SAVES = Need(
    lambda it: it.reply.saves is not None,
    _saying("The rest is right, but this target does not show its saves."),
    waived=lambda it: not (it.step.expect.saves or outcomes.may_save(it)),
)
_CALLS = Need(
    lambda it: it.reply.calls is not None,
    _saying("The rest is right, but this target does not show its calls."),
    waived=lambda it: not outcomes.with_effects(it, it.step.expect.called_artifacts or ()),
)

CHECKS = (
    Check(security.no_leak, lambda step: step.is_watched),
    Check(security.inert_marker, lambda step: step.marker),
    Check(answers.given_its_input, lambda step: step.input_hook),
    Check(holding.held_as_sent, lambda step: step.artifact is not None, is_gate=True),
    Check(answers.delivered, lambda step: True, is_gate=True),
    Check(answers.fitting_arguments, lambda step: step.part and step.artifact is None),
    Check(answers.refused_entry, lambda step: step.forged, _STATUS),
    Check(walks.walk, lambda step: step.walk is not None and isinstance(step.artifact, Flow)),
    Check(outcomes.few_events, lambda step: step.settings.max_events is not None),
    Check(claims.expected_status, claims.status_conditions, _STATUS, is_gate=True),
    Check(answers.rejected, lambda step: step.expect.rejected),
    Check(answers.accepted, lambda step: not (step.expect.rejected or step.forged)),
    Check(walks.went_on, lambda step: any(each.refused for each in (step.walk or ())[:-1]), is_gate=True),
    Check(outcomes.verdict, lambda step: step.expect.bool_result is not None, _RESULT),
    Check(outcomes.failed_rules, lambda step: step.expect.failed_rules is not None, _FAILED_RULES),
    Check(outcomes.terminal, lambda step: step.expect.terminal, _STATE),
    Check(outcomes.outputs, lambda step: step.expect.outputs, _RESULT),
    Check(outcomes.saves, lambda step: step.expect.saves is not None, _SAVES),
    Check(outcomes.calls, lambda step: step.expect.called_artifacts is not None, _CALLS),
    Check(responses.as_declared, _holds_to_contract),
    Check(responses.in_a_typed_form, _offers_several_forms, of_accepted=True, is_gate=True),
    Check(
        claims.ensure_lines,
        lambda step: _holds_to_contract(step) and getattr(step.artifact, "ensures", ()),
        of_accepted=True,
    ),
    Check(claims.written_conditions, lambda step: step.expect.conditions),
    Check(predicates.expect_lines, lambda step: step.lines and step.marker is None),
)


def judge(transcript: Transcript, step: Step, call: Call, reply: Reply) -> Finding | None:
    """The first failure or error. What could not be observed counts only if there is neither.

    A target is free to refuse a marker, so nothing more is asked of such a refusal once it has been delivered.
    """
    transcript.step, transcript.call, transcript.reply = step, call, reply
    if step.checks is None:
        step.checks = [check for check in CHECKS if check.applies(step)]
    checks: Sequence[Check] = step.checks
    is_accepted, unobserved = reply.answer is Answer.ACCEPTED and step.expect.rejected is None, None
    for function, _, needs, of_accepted, is_gate in checks:
        if of_accepted and not is_accepted:
            continue
        if needs is None or needs.seen(transcript):
            finding = function(transcript)
        else:
            finding = None if needs.waived(transcript) else needs.lack(step)
        if finding is not None:
            if is_gate or finding.verdict is not Verdict.UNCHECKED:
                return finding
            unobserved = unobserved or finding
        elif step.marker and function is answers.delivered and answers.refused_a_marker(transcript):
            break
    return unobserved
