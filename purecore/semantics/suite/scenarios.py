"""Entity Driven Testing scenarios: each is complete, and every name in it is declared once and used."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TypeAlias, TypeVar, cast

from purecore.grammar.nodes import lines as nodes
from purecore.grammar.nodes.lines import ExpectLine, InputLine, KindsLine, RunLine, Word
from purecore.model.plan.scenarios import Expect, Run, Scenario
from purecore.model.plan.suite import ScenarioRequest
from purecore.model.source.diagnostics import Diagnostic, Fix, Label
from purecore.model.source.suggestions import listed, nearest_word, unknown_word
from purecore.semantics.artifacts.scenarios import bind_scenario
from purecore.semantics.suite.codes import SuiteCode
from purecore.semantics.suite.draft import Draft
from purecore.semantics.suite.edits import insert_above, remove, repeated
from purecore.semantics.suite.kinds import read_kinds

_Line = TypeVar("_Line")

# By the identity of each scenario's node, which the entry keeps alive.
_ReadScenarios: TypeAlias = dict[int, tuple[nodes.Scenario, Scenario]]

_NEEDED = {"Input": InputLine, "Run": RunLine, "Expect": ExpectLine}


def read_scenarios(draft: Draft) -> Iterator[Diagnostic]:
    """With no declarations, a clean scenario depends only on its own text, so it is read once between its edits."""
    before = cast(_ReadScenarios, draft.memo.get(read_scenarios, {})) if draft.declared is None else {}
    clean: _ReadScenarios = {}
    for node in draft.document.scenarios:
        kinds = draft.required_kinds
        if kinds_lines := _every(node, KindsLine):
            kinds = yield from read_kinds(kinds_lines, "Kinds")
        scenario, problems = (before[id(node)][1], []) if id(node) in before else _read_scenario(node, draft)
        yield from problems
        if not problems and draft.declared is None:
            clean[id(node)] = (node, scenario)
        draft.scenarios.append(ScenarioRequest(scenario, kinds, node.span))
    draft.memo[read_scenarios] = clean


def _read_scenario(node: nodes.Scenario, draft: Draft) -> tuple[Scenario, list[Diagnostic]]:
    problems = []
    inputs: dict[str, InputLine] = {}
    for line in _every(node, InputLine):
        if (first := inputs.setdefault(line.name.text, line)) is not line:
            message = f"This scenario has two inputs named `{line.name.text}`."
            exact = first.written.text == line.written.text
            problems.append(repeated(SuiteCode.REPEATED_INPUT, message, first.span, line.span, exact=exact))

    scenario = _build(node, inputs)
    if node.damaged:
        # The line that could not be read may be the one that would seem to be missing.
        return scenario, problems
    if faults := [*_check_complete(node), *_check_runs(node, inputs)]:
        return scenario, problems + faults
    scenario, found = bind_scenario(node, scenario, draft.declared)
    return scenario, [*problems, *_check_inputs_used(node, inputs), *found]


def _every(node: nodes.Scenario, line_class: type[_Line]) -> list[_Line]:
    return [line for line in node.lines if isinstance(line, line_class)]


def _build(node: nodes.Scenario, inputs: Mapping[str, InputLine]) -> Scenario:
    runs: list[Run] = []
    expectations: list[Expect] = []
    for line in node.lines:
        if isinstance(line, RunLine):
            arguments = tuple(".".join(word.text for word in argument) for argument in line.arguments)
            runs.append(Run(line.action.text, arguments, line.result_name.text if line.result_name else None))
        elif isinstance(line, ExpectLine):
            expectations.append(Expect(line.predicate.text, max(len(runs) - 1, 0)))
    values = {name: line.value for name, line in inputs.items()}
    return Scenario(node.entity.text, values, tuple(runs), tuple(expectations))


def _check_complete(node: nodes.Scenario) -> Iterator[Diagnostic]:
    if missing := [keyword for keyword, line_class in _NEEDED.items() if not _every(node, line_class)]:
        yield Diagnostic(
            SuiteCode.INCOMPLETE_SCENARIO,
            f"The scenario for `{node.entity.text}` has no {listed(missing)} line.",
            node.entity.span,
            help="A scenario needs at least one each of `Input name = value`, `Run action(name)` and `Expect ...`.",
        )


def _check_runs(node: nodes.Scenario, inputs: Mapping[str, InputLine]) -> Iterator[Diagnostic]:
    known = {name: line.name for name, line in inputs.items()}
    runs = _every(node, RunLine)
    results = {run.result_name.text: run.result_name for run in reversed(runs) if run.result_name}
    reported: set[str] = set()
    for run in runs:
        for name, *fields in run.arguments:
            if name.text in inputs:
                yield from _check_fields(inputs[name.text], fields)
            elif name.text not in known and name.text not in reported:
                reported.add(name.text)
                yield _undeclared(name, runs[0], known, results.get(name.text))
        if (result := run.result_name) and (first := known.setdefault(result.text, result)) is not result:
            message = f"This scenario already has something named `{result.text}`."
            yield repeated(SuiteCode.REPEATED_RESULT_NAME, message, first.span, result.span, exact=False)


def _undeclared(name: Word, first_run: RunLine, known: Mapping[str, Word], later: Word | None) -> Diagnostic:
    code = SuiteCode.UNDECLARED_ARGUMENT
    if later:
        message = f"`{name.text}` is used before the `Run` that gives it has finished."
        return Diagnostic(code, message, name.span, labels=(Label(later.span, "named here"),))
    message = f"No `Input` in this scenario declares `{name.text}`."
    if nearest_word(name.text, known):
        return unknown_word(code, message, name.text, name.span, known)
    edit = insert_above(first_run.span, [f"Input {name.span.text} = null"])
    return Diagnostic(code, message, name.span, fix=Fix(f"Declare the input `{name.text}`", (edit,)))


def _check_fields(line: InputLine, fields: list[Word]) -> Iterator[Diagnostic]:
    value, path = line.value, line.name.text
    for field in fields:
        members = value if isinstance(value, dict) else {}
        if field.text not in members:
            message = f"The input `{path}` has no field `{field.text}`."
            yield unknown_word(SuiteCode.MISSING_INPUT_FIELD, message, field.text, field.span, members)
            return
        value, path = members[field.text], f"{path}.{field.text}"


def _check_inputs_used(node: nodes.Scenario, inputs: Mapping[str, InputLine]) -> Iterator[Diagnostic]:
    used = {argument[0].text for run in _every(node, RunLine) for argument in run.arguments}
    for expect in _every(node, ExpectLine):
        # Strings and fields are matched only to be passed over.
        words = re.findall(
            r"""`([^`]*)`|"(?:\\.|[^"\\])*"|'[^']*'|\.\w+|([^\s!-/:-@\[-^{-~]+)""", expect.predicate.text
        )
        used.update(quoted or bare for quoted, bare in words)
    for name, line in inputs.items():
        if name not in used:
            message = f"The input `{name}` is never used."
            # The author may have meant to pass it, so it is not removed unasked.
            yield Diagnostic(
                SuiteCode.UNUSED_INPUT, message, line.name.span, fix=Fix("Remove it", (remove(line.span),))
            )
