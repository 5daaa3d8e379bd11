"""Finds the line of source that a result is about: the row, the rule, the transition or else the test."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any

from purecore.model.logic import artifacts as a
from purecore.model.logic.contracts import typed_inputs, validate_inputs
from purecore.model.logic.flows import Flow
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.printing import expression_text
from purecore.model.plan.cases import Case
from purecore.model.plan.claims import DatasetTest, TemplateTest
from purecore.model.plan.places import Place
from purecore.model.plan.plan import Test
from purecore.model.plan.program import Program
from purecore.model.plan.suite import Suite, TestRequest
from purecore.model.source.spans import Span
from purecore.runtime.bundles import Bundle
from purecore.runtime.listeners import Listener
from purecore.runtime.results import Result, Verdict


class Places:
    """A bundle holds no lines, so this reads them from the checked suite that it was compiled from."""

    def __init__(self, suite: Suite) -> None:
        self._program = program = suite.program or Program()
        self._lines = {(it.kind, it.name): it.span for it in reversed(suite.requests) if isinstance(it, TestRequest)}
        self._written = {(each.artifact, each.id): each.span for each in program.cases}
        claiming: list[DatasetTest | TemplateTest] = [*program.dataset_tests, *program.template_tests]
        self._claiming = {each.name: each for each in claiming}
        self._cases: tuple[Test | None, dict[str, Case]] = None, {}

    def placed(self, test: Test, result: Result) -> Result:
        if result.place is not None or result.verdict is Verdict.PASSED:
            return result
        return result._replace(place=_first(self._spans(test, result)))

    def of_test(self, test: Test) -> Place | None:
        claiming = self._claiming.get(test.name)
        return _first([self._lines.get((test.kind, test.name)), claiming.span if claiming else None])

    def _spans(self, test: Test, result: Result) -> Iterator[Span | None]:
        """The best first."""
        if self._cases[0] is not test:
            self._cases = test, {case.id: case for case in test.cases or ()}
        if (test.dataset_test or test.template_test) and (claiming := self._claiming.get(test.name)):
            said = "\n".join([result.message, *(text for _, text in result.details)])
            claims = [each for each in claiming.claims if expression_text(each.expected) in said]
            yield from (each.span for each in sorted(claims, key=lambda it: -len(expression_text(it.expected))))
            yield claiming.span
        if (artifact := self._program.artifacts.get(test.name)) is not None:
            ensures = artifact.ensures if isinstance(artifact, a.Action) else ()
            yield from (rule.span for rule in ensures if f"ensure {rule.name}`" in result.message)
            yield self._written.get((test.name, result.case))
            if (case := self._cases[1].get(result.case)) is not None and case.marker is None:
                yield from self._parts(artifact, case, result)
                yield artifact.span
        yield self._lines.get((test.kind, test.name))

    def _parts(self, artifact: a.Artifact, case: Case, result: Result) -> Iterator[Span | None]:
        artifacts = self._program.artifacts
        if isinstance(artifact, Flow):
            steps = [mark.name for mark in result.trace if mark.what == "step" and mark.note == "failed"]
            steps += [step.transition_id for step in reversed(case.steps or ())]
            spans = {each.id: each.span for each in artifact.transitions}
            yield from map(spans.get, steps)
        if (rejected := case.expect.rejected) is not None:
            broken = {each.rule for each in validate_inputs(artifact, case.inputs, artifacts)}
            yield from (rule.span for rule in getattr(artifact, "requires", ()) if rule.name in broken)
            name = re.split(r"[.\[]", rejected.parameter)[0]
            yield from (each.span for each in artifact.parameters if each.name == name)
        elif isinstance(artifact, a.ValidationSet):
            said = dict(result.details)
            expected, actual = ({*re.findall('"([^"]+)"', said.get(name, ""))} for name in ("expected", "actual"))
            for names in (expected ^ actual, case.expect.failed_rules or (), case.id.split(".")):
                yield from (rule.span for rule in artifact.rules if rule.name in names)
        elif isinstance(artifact, a.Formula):
            name = next(iter(re.findall("^`([^`]+)`", result.message)), a.RESULT)
            yield from (each.span for each in artifact.assignments if each.name == name)
        elif isinstance(artifact, a.DecisionTable | a.DecisionTree):
            parts = artifact.rows if isinstance(artifact, a.DecisionTable) else artifact.every_branch()
            with suppress(EvaluationError):
                reached = Interpreter(artifacts).run(artifact, typed_inputs(artifact, case.inputs)).reached
                yield from (each.span for each in parts if (artifact.name, each.label) in reached)


def _first(spans: Iterable[Span | None]) -> Place | None:
    span = next((each for each in spans if each is not None), None)
    return span and Place(span.source.path, span.source.position(span.start).line)


def placing(listeners: Iterable[Listener], suite_of: Callable[[Bundle], Suite | None]) -> Any:
    """One listener in place of these, which tells them each result with its place."""
    return _Placing(list(listeners), suite_of)


class _Placing:
    def __init__(self, listeners: list[Listener], suite_of: Callable[[Bundle], Suite | None]) -> None:
        self._listeners, self._suite_of = listeners, suite_of
        self._bundle: Bundle | None = None

    def test_began(self, bundle: Bundle, test: Test) -> None:
        if bundle is not self._bundle:
            self._places = Places(suite) if (suite := self._suite_of(bundle)) else None
        self._bundle, self._test = bundle, test
        for listener in self._listeners:
            listener.test_began(bundle, test)

    def result(self, result: Result) -> None:
        result = self._places.placed(self._test, result) if self._places else result
        for listener in self._listeners:
            listener.result(result)

    def __getattr__(self, name: str) -> Callable[..., None]:
        def tell(*arguments: Any) -> None:
            # A report that cannot be written must not cost the others theirs.
            with ExitStack() as stack:
                for listener in reversed(self._listeners):
                    stack.callback(getattr(listener, name), *arguments)

        return tell
