"""Holds a reply against what a case, and its artifact's contract, expect."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT, Action, Artifact
from purecore.model.logic.contracts import path_of, read_paths, value_at
from purecore.model.logic.evaluator import Names
from purecore.model.logic.flows import Flow
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import STATUS, Expectation, Rejection, Save, saves_value
from purecore.model.logic.printing import expression_text
from purecore.model.source.suggestions import listed
from purecore.model.types import is_nullable
from purecore.model.types.base import ViolationCode
from purecore.model.types.composite import Field
from purecore.model.types.validation import Violation, fitting, validate
from purecore.model.values import Value, is_number, path_text, value_text
from purecore.runtime.calls import NO_RESULT, Answer, Call, Reply
from purecore.runtime.checks.comparing import TolerantInterpreter, close
from purecore.runtime.results import Finding, Verdict, error, failed, unchecked

ACCEPTANCE = Expectation()
_TYPE_BREACHES = (ViolationCode.WRONG_TYPE, ViolationCode.MISSING)
_REFUSED_ENTRY = (401, 403)


def first_failure(findings: Iterator[Finding | None]) -> Finding | None:
    """The first failure or error. What could not be observed counts only if there is neither."""
    unobserved = None
    for finding in findings:
        if finding is not None and finding.verdict is not Verdict.UNCHECKED:
            return finding
        unobserved = unobserved or finding
    return unobserved


def transport_failure(reply: Reply) -> Finding | None:
    """What is wrong with a reply, whatever was expected of it."""
    if reply.denied:
        denial, what = reply.denied[0]
        if denial == "marker":
            return failed("marker", f"The marker had an effect: {what}.")
        return failed("denied", f"The test denies `{denial}`, but {what}.")
    if reply.answer is Answer.BROKEN:
        return error(reply.code or "broken", reply.message, **_evidence(reply))
    return unchecked(reply.message) if reply.answer is Answer.UNKNOWN else None


def crash(reply: Reply) -> Finding:
    if reply.status is not None:
        message = f"The status is {reply.status}, which neither accepts nor rejects on this route."
        return failed("bad_status", message, **_evidence(reply))
    lead = "" if reply.code == NO_RESULT else "The target raised "
    return failed("crashed", lead + sentence(reply.message), **_evidence(reply))


def not_accepted(reply: Reply) -> Finding | None:
    if (finding := transport_failure(reply)) is not None or reply.accepted:
        return finding
    if reply.answer is Answer.CRASHED or reply.type_error:
        return crash(reply)
    return failed("rejected", "Valid inputs were rejected.", expected="accepted", actual=answer_text(reply))


def answer_text(reply: Reply) -> str:
    if reply.status is not None:
        return f"{reply.answer} with status {reply.status} {reply.text}".strip()
    if reply.accepted:
        return "accepted" if reply.result is None else f"accepted, giving {value_text(reply.result)}"
    return ": ".join(filter(None, (reply.answer, reply.parameter, reply.code, reply.message)))


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."


def claim_names(inputs: Names, reply: Reply) -> dict[str, Value]:
    """What an `expect` sees. An input hides any of these but `result`."""
    failed_rules: Value = None if reply.failed_rules is None else list(reply.failed_rules)
    return {"failed_rules": failed_rules, "terminal": reply.state, STATUS: reply.status, **inputs, RESULT: reply.result}


def _evidence(reply: Reply) -> dict[str, str]:
    return {name: text for name, text in (("response", reply.text), ("traceback", reply.traceback)) if text}


class Judge:
    """Judges under one test's settings."""

    def __init__(self, artifacts: Mapping[str, Artifact], settings: Mapping[str, Value], *, is_model: bool) -> None:
        self._artifacts, self._is_model = artifacts, is_model
        tolerance, most = settings.get("tolerance"), settings.get("max_events")
        self.tolerance = tolerance if is_number(tolerance) else None
        self._most_events = most if isinstance(most, int) else None
        self._screened: dict[Artifact, list[tuple[Field, Callable[[Value], bool]]]] = {}

    def interpreter(self) -> Interpreter:
        if self.tolerance is None:
            return Interpreter(self._artifacts)
        return TolerantInterpreter(self._artifacts, self.tolerance)

    def judge(self, call: Call, reply: Reply, expect: Expectation = ACCEPTANCE) -> Finding | None:
        if expect is ACCEPTANCE and self._surely_keeps_contract(call.artifact, reply):
            return None
        return transport_failure(reply) or first_failure(self._findings(call, reply, expect))

    def claim(self, condition: e.Expression, names: Names, lead: str = "", code: str = "claim") -> Finding | None:
        """If a condition does not hold, say so, with the values that it read."""
        try:
            if self.interpreter().holds(condition, names):
                return None
            message = "does not hold"
        except EvaluationError as fault:
            message = f"has no value: {fault}"
        text = expression_text(condition)
        read = ", ".join(f"{path_text(p)} = {value_text(value_at(dict(names), p))}" for p in read_paths(condition))
        return failed(code, f"{lead or f'`{text}`'} {message}.", expected=text, actual=read or "false")

    def _surely_keeps_contract(self, artifact: Artifact | None, reply: Reply) -> bool:
        """Most replies do, and then nothing needs explaining. A dataset or a load test may ask a million times."""
        if reply.answer is not Answer.ACCEPTED or reply.denied:
            return False
        if self._most_events is not None and len(reply.events) + len(reply.saves or ()) > self._most_events:
            return False
        if self._is_model or artifact is None:
            return True
        if (outputs := reply.outputs) is None or (isinstance(artifact, Action) and artifact.ensures):
            return False
        for output, fits in self._screened_outputs(artifact):
            if not (fits(outputs[output.name]) if output.name in outputs else output.optional):
                return False
        return True

    def _screened_outputs(self, artifact: Artifact) -> Sequence[tuple[Field, Callable[[Value], bool]]]:
        if (screened := self._screened.get(artifact)) is None:
            screened = self._screened[artifact] = [(output, fitting(output.type)) for output in artifact.outputs]
        return screened

    def _findings(self, call: Call, reply: Reply, expect: Expectation) -> Iterator[Finding | None]:
        if self._most_events is not None and (count := len(reply.events) + len(reply.saves or ())) > self._most_events:
            yield failed(
                "max_events", f"The call caused {count} events and saves; `max_events` is {self._most_events}."
            )
        names = claim_names(call.inputs, reply) if expect.conditions else {}
        on_status = [each for each in expect.conditions if STATUS in e.free_names(each) and STATUS not in call.inputs]
        if on_status and reply.status is None:
            yield unchecked("The case expects a `status`, which only an HTTP target has.")
            return
        yield from (self.claim(condition, names, code="wrong_status") for condition in on_status)
        if expect.rejected is not None and not (on_status and not reply.accepted):
            yield _unlike_rejection(expect.rejected, call, reply)
        elif reply.accepted and call.artifact is not None:
            yield from self._of_outputs(call.artifact, reply, expect)
            yield from self._of_effects(reply, expect)
            yield from self._of_contract(call.artifact, call, reply, expect)
        elif not on_status:
            yield not_accepted(reply)
        for condition in expect.conditions:
            if condition not in on_status:
                yield self._unobserved(condition, call, reply) or self.claim(condition, names)

    def _unobserved(self, condition: e.Expression, call: Call, reply: Reply) -> Finding | None:
        read = set(e.free_names(condition))
        if self._is_model and isinstance(call.artifact, Action) and RESULT in read:
            return unchecked(f"`{call.name}` is an action, so only real code gives it a result.")
        for name, seen in (("failed_rules", reply.failed_rules), ("terminal", reply.state)):
            if seen is None and name in read and name not in call.inputs:
                return unchecked(f"The target does not report `{name}`.")
        return None

    def _of_outputs(self, artifact: Artifact, reply: Reply, expect: Expectation) -> Iterator[Finding | None]:
        if self._is_model and isinstance(artifact, Action):
            if expect.outputs:
                yield unchecked(f"`{artifact.name}` is an action, so only real code gives it a result.")
            return
        if expect.bool_result is not None:
            yield self._unequal("wrong_result", "The result", expect.bool_result, reply.result)
        if expect.failed_rules is not None and reply.failed_rules is not None:
            rules = sorted(expect.failed_rules), sorted(reply.failed_rules)
            yield self._unequal("wrong_rules", "The list of failed rules", [*rules[0]], [*rules[1]])
        elif expect.failed_rules:
            yield unchecked("The result is right, but the target does not say which rules failed.")
        if expect.terminal is not None and reply.state is not None:
            yield self._unequal("wrong_terminal", "The terminal state", expect.terminal, reply.state)
        elif expect.terminal is not None and not (expect.outputs or reply.saves or reply.calls):
            yield unchecked("The target does not say in which state the flow ended, and nothing else shows it.")
        for name, expected in (expect.outputs or {}).items():
            subject = f"`{name}`" if artifact.named_outputs else "The result"
            yield self._unequal("wrong_output", subject, expected, (reply.outputs or {}).get(name))

    def _of_effects(self, reply: Reply, expect: Expectation) -> Iterator[Finding | None]:
        if expect.saves is not None and reply.saves is not None:
            if not close(saves_value(expect.saves), saves_value(reply.saves), self.tolerance):
                shown = {"expected": saves_text(expect.saves), "actual": saves_text(reply.saves)}
                yield failed("wrong_saves", "The saves differ.", **shown)
        elif expect.saves:
            yield unchecked("The rest is right, but this target does not show its saves.")
        if (expected := expect.called_artifacts) is None:
            return
        if reply.calls is None:
            if any(map(self._has_effects, expected)):
                yield unchecked("The rest is right, but this target does not show its calls.")
            return
        shown = {"expected": ", ".join(expected) or "no calls", "actual": ", ".join(reply.calls) or "no calls"}
        if missing := [name for name in expected if name not in reply.calls]:
            yield failed("missing_call", f"The target did not call {listed(missing)}.", **shown)
        if extra := [name for name in reply.calls if name not in expected and self._has_effects(name)]:
            yield failed("extra_call", f"The target should not have called {listed(extra)}.", **shown)

    def _of_contract(
        self, artifact: Artifact, call: Call, reply: Reply, expect: Expectation
    ) -> Iterator[Finding | None]:
        """A flow that waits in a state has yet to set its outputs."""
        if self._is_model or (isinstance(artifact, Flow) and reply.state not in (None, *artifact.terminals)):
            return
        outputs = reply.outputs or {}
        for output in artifact.outputs:
            value = outputs.get(output.name)
            if output.name in (expect.outputs or ()) or (output.optional and output.name not in outputs):
                continue
            if output.name not in outputs and not is_nullable(output.type):
                yield failed("result_type", f"The result has no `{output.name}`.", actual=value_text(reply.result))
            for found in validate(output.type, value, (RESULT, output.name) if artifact.named_outputs else (RESULT,)):
                if self.tolerance is None or found.code is not ViolationCode.BAD_STEP:
                    actual = "absent" if found.code is ViolationCode.MISSING else value_text(found.actual)
                    message = f"`{found.parameter}` does not fit its type."
                    yield failed("result_type", message, expected=found.expected, actual=actual)
        for rule in artifact.ensures if isinstance(artifact, Action) else ():
            yield self.claim(rule.condition, {**call.inputs, RESULT: reply.result}, f"`ensure {rule.name}`", "ensure")

    def _unequal(self, code: str, subject: str, expected: Value, actual: Value) -> Finding | None:
        if close(expected, actual, self.tolerance):
            return None
        return failed(code, f"{subject} is wrong.", expected=value_text(expected), actual=value_text(actual))

    def _has_effects(self, name: str) -> bool:
        return isinstance(self._artifacts.get(name), Action | Flow)


def _unlike_rejection(expected: Rejection, call: Call, reply: Reply) -> Finding | None:
    shown = {"expected": f"rejected: {expected.parameter}: {expected.code}", "actual": answer_text(reply)}
    if reply.accepted:
        return failed("accepted", "Invalid inputs were accepted.", **shown)
    if call.anonymous and reply.status in _REFUSED_ENTRY:
        return None
    if reply.answer is Answer.CRASHED or (reply.type_error and expected.code not in _TYPE_BREACHES):
        return crash(reply)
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
    rules = call.artifact.requires if isinstance(call.artifact, Action) else ()
    for rule in rules if expected.code == ViolationCode.INVARIANT_FAILED else ():
        paths = (path for node in e.walk(rule.condition) if (path := path_of(node)))
        if {expected.parameter, parameter} <= {rule.name, *map(path_text, paths)}:
            return True
    return False


def saves_text(saves: Sequence[Save]) -> str:
    def fields(save: Save) -> str:
        return ", ".join(f"{name} = {value_text(value)}" for name, value in sorted(save.fields.items()))

    return ", ".join(f"{save.entity}({fields(save)})" for save in saves) or "no saves"
