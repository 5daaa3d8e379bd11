"""A scenario's `Expect` lines, and the predicates that every target has."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from purecore.model.logic.evaluator import Names
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.logic.operators import OPERATORS, EvaluationError, is_in
from purecore.model.plan.scenarios import PREDICATES, Expect
from purecore.model.types.comparing import close
from purecore.model.values import Number, Value, value_text
from purecore.runtime.calls import Answer
from purecore.runtime.checks.claims import claim_names, has_result, interpreter_for, no_result, unless_it_holds
from purecore.runtime.checks.replies import answer_text, crash, first_failure, transport_failure
from purecore.runtime.results import Finding, failed, unchecked
from purecore.runtime.transcript import Step, Transcript

IS_REJECTED = "isRejected"
_CHECKS: Mapping[str, Callable[..., object]] = {
    "isTruth": bool,
    "isTrue": lambda result: result is True,
    "isFalse": lambda result: result is False,
    "isNull": lambda result: result is None,
    "isNotNull": lambda result: result is not None,
    "isEmpty": lambda result: FUNCTIONS["len"].apply(result) == 0,
    "isNotEmpty": lambda result: FUNCTIONS["len"].apply(result) != 0,
    "greaterThan": OPERATORS[">"],
    "lessThan": OPERATORS["<"],
    "atLeast": OPERATORS[">="],
    "atMost": OPERATORS["<="],
    "between": lambda result, least, most: OPERATORS[">="](result, least) and OPERATORS["<="](result, most),
    "contains": lambda result, part: is_in(part, result),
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


def predicate_name(line: Expect) -> str:
    return line.predicate if line.arguments is None else line.predicate.partition("(")[0].strip()


def _arguments(line: Expect, step: Step, names: Names) -> list[Value]:
    return [interpreter_for(step.settings).evaluate(each, names) for each in line.arguments or ()]


def _is_built_in(line: Expect) -> bool:
    return PREDICATES.get(predicate_name(line)) == len(line.arguments or ()) or predicate_name(line) == IS_REJECTED


def own_predicates(step: Step, names: Names) -> Iterator[tuple[Expect, list[Value]]]:
    """The lines that only the target can judge, with their arguments. Its replies go in the transcript's `answers`."""
    for line in step.lines:
        if line.expression is None and not _is_built_in(line):
            with suppress(EvaluationError):
                yield line, _arguments(line, step, names)


def expect_lines(transcript: Transcript) -> Finding | None:
    return first_failure(_judged(line, transcript) for line in transcript.step.lines)


def _judged(line: Expect, transcript: Transcript) -> Finding | None:
    step, reply, name = transcript.step, transcript.reply, predicate_name(line)
    wrong = failed("predicate", f"`{line.predicate}` does not hold.", expected=line.predicate)
    if name == IS_REJECTED:
        return wrong.showing(actual=answer_text(reply)) if reply.accepted else None
    if not has_result(step.settings, step.artifact):
        return no_result(step.name)
    names, wrong = claim_names(transcript.names, reply), wrong.showing(actual=value_text(reply.result))
    try:
        arguments = _arguments(line, step, names)
        if _is_built_in(line):
            return None if _holds(name, reply.result, arguments, step.settings.tolerance) else wrong
    except EvaluationError as fault:
        return wrong._replace(message=f"`{line.predicate}` has no value: {fault}.")
    if line.expression is not None:
        return unless_it_holds(line.expression, names, interpreter_for(step.settings))
    answer = transcript.answers[line.predicate]
    if answer.answer is Answer.UNKNOWN:
        return unchecked(f"`{line.predicate}` is no predicate that the runtime or the target knows.")
    if not answer.accepted:
        return transport_failure(answer) or crash(answer).saying(f"`{line.predicate}` failed.")
    return None if answer.result else wrong
