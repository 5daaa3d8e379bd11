"""A scenario's `Expect` lines, and the predicates that every target has."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT
from purecore.model.logic.contracts import value_at
from purecore.model.logic.evaluator import Names
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.logic.operators import OPERATORS, EvaluationError, truth
from purecore.model.logic.outcomes import STATUS
from purecore.model.plan.scenarios import ERROR, HEADERS, IS_REJECTED, PREDICATES, Expect
from purecore.model.types.comparing import close
from purecore.model.types.validation import validate
from purecore.model.values import Number, Value, is_number, same, value_text
from purecore.runtime.calls import Answer, Reply
from purecore.runtime.capabilities import Capability
from purecore.runtime.checks.claims import has_result, no_result
from purecore.runtime.checks.holding import OF_SHAPE
from purecore.runtime.checks.reading import Headers, ReplyInterpreter, aligned, has
from purecore.runtime.checks.replies import answer_text, crash, first_failure, transport_failure
from purecore.runtime.results import Finding, failed, unchecked
from purecore.runtime.transcript import Step, Transcript

# Where the body of a refusal usually says why.
_REASONS = {
    "code": (("code",), ("error", "code"), ("error",), ("type",)),
    "message": (("message",), ("error", "message"), ("detail",), ("error",), ("title",)),
}
_CHECKS: Mapping[str, Callable[..., object]] = {
    "isTruth": bool,
    "isTrue": lambda result: result is True,
    "isFalse": lambda result: result is False,
    "isNull": lambda result: result is None,
    "isNotNull": lambda result: result is not None,
    "isEmpty": lambda result: FUNCTIONS["len"].apply(result) == 0,
    "isNotEmpty": lambda result: FUNCTIONS["len"].apply(result) != 0,
    "greaterThan": lambda result, bound: _is(result, ">", bound),
    "lessThan": lambda result, bound: _is(result, "<", bound),
    "atLeast": lambda result, bound: _is(result, ">=", bound),
    "atMost": lambda result, bound: _is(result, "<=", bound),
    "between": lambda result, least, most: _is(result, ">=", least) and _is(result, "<=", most),
    "contains": has,
    "startsWith": FUNCTIONS["starts_with"].apply,
    "endsWith": FUNCTIONS["ends_with"].apply,
    "matches": FUNCTIONS["matches"].apply,
    "hasLength": lambda result, length: FUNCTIONS["len"].apply(result) == length,
}


def _holds(name: str, result: Value, arguments: Sequence[Value], tolerance: Number | None) -> bool:
    """Raises `EvaluationError` for a result of the wrong sort."""
    if name in ("equals", "notEquals"):
        return close(arguments[0], result, tolerance) == (name == "equals")
    return bool(_CHECKS[name](result, *arguments))


def _is(left: Value, operator: str, right: Value) -> Value:
    return OPERATORS[operator](*aligned(left, right))


def is_refusal(reply: Reply) -> bool:
    return reply.answer is Answer.REJECTED or (reply.status is not None and 400 <= reply.status < 500)


def allows_refusal(step: Step, reply: Reply) -> bool:
    """Whether a scenario's `Expect` lines speak of this way of not being accepted, and so are to judge it."""
    if step.part is None:
        return False
    if step.marker is not None:
        named = (
            each.value
            for line in step.lines
            for each in line.trees
            if line.name == IS_REJECTED and isinstance(each, e.Literal)
        )
        return (is_refusal(reply) and not reply.type_error) or any(_is_refused_as(each, reply) for each in named)
    if any(line.name == IS_REJECTED and (line.arguments or reply.answer is Answer.REJECTED) for line in step.lines):
        return True
    read = step.part.reply_names
    return (STATUS in read and reply.status is not None) or (bool(read & {STATUS, ERROR}) and is_refusal(reply))


def _error(reply: Reply) -> dict[str, Value] | None:
    if reply.accepted or reply.took_effect:
        return None
    if reply.status is None:
        sort = next(iter(reply.classes), None)
        message = re.sub(rf"^[\w.<>]*\b{re.escape(sort)}(?:: |$)", "", reply.message) if sort else reply.message
        return {"message": message, "code": reply.code, "type": sort}
    said = {
        name: next((text for path in paths if isinstance(text := value_at(reply.result, path), str)), None)
        for name, paths in _REASONS.items()
    }
    return {"message": said["message"] or reply.text, "code": said["code"], "type": None}


def _is_refused_as(reason: Value, reply: Reply) -> bool:
    """By its status, its code, or the class of its exception."""
    if (error := _error(reply)) is None:
        return False
    if not isinstance(reason, str):
        return reason is not None and (same(reason, reply.status) or value_text(reason) == reply.code)
    return (is_refusal(reply) and reason == error["code"]) or reason.rpartition(".")[2] in reply.classes


def _interpreter(step: Step) -> ReplyInterpreter:
    assert step.part is not None
    return ReplyInterpreter(step.settings.artifacts, step.settings.tolerance, step.part.declared_fields)


def _names(step: Step, names: Names, reply: Reply) -> Names:
    assert step.part is not None
    if not step.part.reply_names:
        return {**names, RESULT: reply.result}
    headers = Headers(reply.headers.items() if reply.headers else ())
    return {STATUS: reply.status, HEADERS: headers, ERROR: _error(reply), **names, RESULT: reply.result}


def _is_built_in(line: Expect) -> bool:
    return PREDICATES.get(line.name) == len(line.arguments or ()) or line.name == IS_REJECTED


def own_predicates(step: Step, names: Names, reply: Reply) -> Iterator[tuple[Expect, list[Value]]]:
    """The lines that only the target can judge, with their arguments. Its replies go in the transcript's `answers`."""
    for line in step.lines if step.marker is None else ():
        if line.expression is None and not _is_built_in(line):
            with suppress(EvaluationError):
                yield line, [_interpreter(step).evaluate(each, _names(step, names, reply)) for each in line.trees]


def expect_lines(transcript: Transcript) -> Finding | None:
    step = transcript.step
    names = _names(step, transcript.names, transcript.reply)
    return first_failure(_anchored(_judged(line, transcript, names), line, step) for line in step.lines)


def _anchored(finding: Finding | None, line: Expect, step: Step) -> Finding | None:
    assert step.part is not None
    return finding and finding._replace(anchor=("expect", step.part.scenario.expectations.index(line)))


def _unseen(line: Expect, transcript: Transcript) -> Finding | None:
    step, reply = transcript.step, transcript.reply
    assert step.part is not None
    if reply.status is not None or (not step.part.reply_names and Capability.CODE in step.settings.capabilities):
        return None
    read = {name for tree in line.trees for name in e.free_names(tree)}
    if of_http := sorted(read & step.part.reply_names - {ERROR}):
        message = f"Only an HTTP target has `{of_http[0]}`. On any target, a refusal is `Expect isRejected`."
        return unchecked(message)
    if lacking := next((name for name in sorted(read) if name in transcript.unseen and name != RESULT), None):
        return unchecked(f"Only real code gives `{lacking}` a value.")
    is_about_result = RESULT in read or (line.expression is None and line.name != IS_REJECTED)
    return no_result(step.name) if is_about_result and not has_result(step.settings, step.artifact) else None


def _has_right_types(transcript: Transcript) -> bool:
    if (artifact := transcript.step.artifact) is None:
        return False
    return not any(each.code in OF_SHAPE for each in validate(artifact.input_type, dict(transcript.call.inputs)))


def _judged(line: Expect, transcript: Transcript, names: Names) -> Finding | None:
    if finding := _unseen(line, transcript):
        return finding
    step, reply, interpreter = transcript.step, transcript.reply, _interpreter(transcript.step)
    verdict = "does not hold"
    try:
        values = [interpreter.evaluate(each, names) for each in line.trees]
        if line.expression is not None:
            holds = truth(values[0])
        elif line.name == IS_REJECTED:
            if values and is_number(values[0]) and reply.status is None and not reply.code and is_refusal(reply):
                return unchecked("The step was refused, but only an HTTP target has a status.")
            if not values and reply.type_error and _has_right_types(transcript):
                return crash(reply).saying("The arguments are of the declared types, so a `TypeError` is no refusal.")
            holds = _is_refused_as(values[0], reply) if values else not reply.accepted
        elif _is_built_in(line):
            holds = _holds(line.name, reply.result, values, step.settings.tolerance)
        elif not (answer := transcript.answers[line.predicate]).accepted:
            return _unanswered(line, answer)
        else:
            holds = bool(answer.result)
        if holds:
            return None
    except EvaluationError as fault:
        verdict = f"has no value: {fault}"
    whole = line.expression or e.ListOf(line.trees)
    parts = list(dict.fromkeys(interpreter.parts(whole)))
    if line.expression is None:
        parts.insert(0, answer_text(reply) if line.name == IS_REJECTED else f"{RESULT} = {value_text(reply.result)}")
    elif reply.status is not None and STATUS in e.free_names(whole) and reply.text:
        parts.append(f"with the body {reply.text}")
    code = "predicate" if line.expression is None else "claim"
    finding = failed(
        code, f"`{line.predicate}` {verdict}.", expected=line.predicate, actual="\n".join(parts) or "false"
    )
    if reply.traceback:
        finding = finding.showing(traceback=reply.traceback)
    cookies = (text for name, text in (reply.headers or {}).items() if name.lower() == "set-cookie")
    return finding.hiding(text.partition(";")[0].partition("=")[2] for text in cookies)


def _unanswered(line: Expect, answer: Reply) -> Finding:
    if answer.answer is Answer.UNKNOWN and re.search(r"[=<>]|\w\.\w", line.predicate.partition("(")[0]):
        message = f"`{line.predicate}` could not be read as a condition, so it was not checked."
        return unchecked(f"{message} `purecore check` shows why.")
    if answer.answer is Answer.UNKNOWN:
        message = f"`{line.predicate}` is no predicate that the runtime or the target knows."
        return unchecked(f"{message} Write a condition, as in `Expect result == 75`.")
    return transport_failure(answer) or crash(answer).saying(f"`{line.predicate}` failed.")
