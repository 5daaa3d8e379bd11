"""Whether a call was accepted or rejected as it should have been."""

from __future__ import annotations

import builtins

from purecore.model.logic import expressions as e
from purecore.model.logic.contracts import path_of
from purecore.model.logic.outcomes import Expectation, Rejection
from purecore.model.source.casing import snake_case
from purecore.model.types.base import ViolationCode
from purecore.model.types.validation import Violation, validate
from purecore.model.values import path_text
from purecore.runtime.calls import GONE, UNBOUND, Answer, Call, Reply
from purecore.runtime.checks.claims import status_conditions
from purecore.runtime.checks.predicates import allows_refusal, is_refusal
from purecore.runtime.checks.replies import (
    answer_text,
    crash,
    not_accepted,
    rejection_details,
    sentence,
    transport_failure,
)
from purecore.runtime.results import Finding, error, failed, unchecked
from purecore.runtime.transcript import Role, Transcript

# What an extreme case expects, and what a variation on an example does. Each is known by its identity.
ANY_ANSWER, UNLESS_STATE_FORBIDS = Expectation(), Expectation()
_ABOUT_STATE = (404, 409, 412)
# These say something of the caller or of the moment, and nothing of the call.
NOT_ABOUT_INPUTS = (401, 408, 429)


def delivered(transcript: Transcript) -> Finding | None:
    return transport_failure(transcript.reply)


def given_its_input(transcript: Transcript) -> Finding | None:
    if not transcript.reply.type_error or transcript.call.arguments:
        return None
    message = (
        f"The target has no function `input_{snake_case(transcript.step.input_hook)}` to give this test its input."
    )
    return error("missing", message, actual=transcript.reply.message)


def accepted(transcript: Transcript) -> Finding | None:
    """Unless the step is about the refusal, or allows one."""
    step, reply = transcript.step, transcript.reply
    if reply.answer is Answer.ACCEPTED or status_conditions(step):
        return None
    if step.expect is ANY_ANSWER and is_refusal(reply) and reply.status not in NOT_ABOUT_INPUTS:
        return None
    if step.expect is UNLESS_STATE_FORBIDS and reply.answer is Answer.REJECTED and reply.status in _ABOUT_STATE:
        message = f"The status is {reply.status}, so a made-up value may name what is not there, or is taken."
        return unchecked(f"{message} Give it with `take`, `from` or `example`.").showing(**rejection_details(reply))
    if allows_refusal(step, reply) or (step.role is Role.CLEANUP and reply.status in GONE):
        return None
    finding = not_accepted(reply)
    if (
        finding is not None
        and step.part is not None
        and (reply.status or reply.answer is Answer.REJECTED or reply.classes)
    ):
        meant = f"status == {reply.status}" if reply.status else "isRejected"
        meant += f"({reply.classes[0]})" if reply.classes and not is_refusal(reply) else ""
        is_fault = (reply.status or 0) >= 500 or reply.type_error or step.marker
        return (
            finding
            if is_fault
            else finding._replace(message=f"{finding.message} If that is meant, add `Expect {meant}`.")
        )
    return finding


def fitting_arguments(transcript: Transcript) -> Finding | None:
    """A call that Python cannot even make would pass for a refusal."""
    if transcript.reply.code != UNBOUND:
        return None
    return error("bad_call", f"The arguments do not fit the function. {sentence(transcript.reply.message)}")


def refused_a_marker(transcript: Transcript) -> bool:
    """A target is free to refuse what looks like an attack."""
    step, reply = transcript.step, transcript.reply
    return (
        step.marker is not None
        and step.expect.rejected is None
        and reply.answer is Answer.REJECTED
        and not reply.type_error
    )


def rejected(transcript: Transcript) -> Finding | None:
    step, reply = transcript.step, transcript.reply
    assert step.expect.rejected is not None
    if not reply.accepted and status_conditions(step):
        return None
    return _unlike_rejection(step.expect.rejected, transcript.call, reply)


def refused_entry(transcript: Transcript) -> Finding | None:
    if transcript.reply.status in _REFUSED_ENTRY:
        return None
    message = f"A call with {'wrong' if transcript.step.forged == 'wrong' else 'no'} credentials was not refused."
    return failed("not_refused", message, expected="status 401 or 403", actual=answer_text(transcript.reply))


_TYPE_VIOLATIONS = (ViolationCode.WRONG_TYPE, ViolationCode.MISSING)
_REFUSED_ENTRY = (401, 403)


def _unlike_rejection(expected: Rejection, call: Call, reply: Reply) -> Finding | None:
    shown = {"expected": f"rejected: {expected.parameter}: {expected.code}", **rejection_details(reply)}
    if reply.accepted:
        return failed("accepted", "Invalid inputs were accepted.", **shown)
    if call.anonymous and reply.status in _REFUSED_ENTRY:
        return None
    if reply.answer is Answer.CRASHED or (reply.type_error and expected.code not in _TYPE_VIOLATIONS):
        finding = crash(reply)
        # One of Python's own, such as `KeyError`, is a slip and no way to refuse.
        if reply.classes and not hasattr(builtins, name := reply.classes[0]):
            cure = f"If that is a refusal, list `{name}` under `refusals` in purecore.toml."
            return finding._replace(message=f"{finding.message} {cure}")
        return finding
    is_as_expected = reply.code in (None, expected.code) and _may_blame(expected, call, reply.parameter)
    if not (is_as_expected or _cites_the_same_fault(expected, call, reply)):
        return failed("wrong_rejection", "The inputs were rejected, but for another reason.", **shown)
    return None


def _cites_the_same_fault(expected: Rejection, call: Call, reply: Reply) -> bool:
    """A value may break several rules, or come as near to several branches. A target may look at any of them first."""

    def found(parameter: str | None, code: str | None) -> list[Violation]:
        def is_cited(each: Violation) -> bool:
            return parameter in (None, each.parameter) and code in (None, each.code)

        violations = validate(call.artifact.input_type, dict(call.inputs), (), is_cited) if call.artifact else []
        return violations if any(map(is_cited, violations)) else []

    ours, theirs = found(expected.parameter, expected.code), found(reply.parameter, reply.code)
    if not (ours and theirs):
        return False
    if len({each.path for each in ours}) == 1:
        return True
    # Where two values are at fault, the case is about the one that it names.
    return reply.parameter in (None, expected.parameter) and bool(found(expected.parameter, reply.code))


def _may_blame(expected: Rejection, call: Call, parameter: str | None) -> bool:
    """A `require` ties inputs together, so any that it reads may be blamed, and so may the rule."""
    if parameter in (None, expected.parameter):
        return True
    rules = call.artifact.requires if call.artifact else ()
    for rule in rules if expected.code == ViolationCode.INVARIANT_FAILED else ():
        paths = (path for node in e.walk(rule.condition) if (path := path_of(node)))
        if {expected.parameter, parameter} <= {rule.name, *map(path_text, paths)}:
            return True
    return False
