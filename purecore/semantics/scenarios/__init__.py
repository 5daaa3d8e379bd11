"""Entity Driven Testing: a file's scenarios in; their steps, expectations and examples out, with diagnostics.

A line is read as its author meant it, or draws a diagnostic.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias, cast

from purecore.grammar.nodes import lines as nodes
from purecore.model.plan.scenarios import Scenario
from purecore.model.plan.suite import ScenarioRequest
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Span
from purecore.model.source.suggestions import listed
from purecore.semantics.artifacts.claims import lines_of
from purecore.semantics.incremental.scope import Scope, Work
from purecore.semantics.incremental.symbols import Sort
from purecore.semantics.scenarios.expectations import ExpectReader
from purecore.semantics.scenarios.runs import RunReader
from purecore.semantics.scenarios.shared_steps import SharedSteps
from purecore.semantics.scenarios.variables import Variables
from purecore.semantics.suite.codes import SuiteCode
from purecore.semantics.suite.draft import Draft
from purecore.semantics.suite.edits import repeated
from purecore.semantics.suite.kinds import read_kinds

# By the identity of each scenario's node, which the entry keeps alive.
_ReadScenarios: TypeAlias = dict[int, tuple[nodes.Scenario, Scenario]]


def read_scenarios(draft: Draft) -> Iterator[Diagnostic]:
    """A clean scenario that depends only on its own text is read once between its edits."""
    shared = SharedSteps(draft)
    stands_alone = draft.declared is None and not shared.by_name
    before = cast(_ReadScenarios, draft.memo.get(read_scenarios, {})) if stands_alone else {}
    clean: _ReadScenarios = {}
    names: dict[tuple[str, str], Span] = {}
    for node in draft.document.scenarios:
        kinds = draft.required_kinds
        if kinds_lines := lines_of(node.lines, nodes.KindsLine):
            kinds = yield from read_kinds(kinds_lines, "Kinds")
        scenario, problems = (before[id(node)][1], []) if id(node) in before else _read(node, shared, draft)
        yield from problems
        if not problems and stands_alone:
            clean[id(node)] = (node, scenario)
        if scenario.name:
            span = lines_of(node.lines, nodes.NameLine)[0].name.span
            if (first := names.setdefault((scenario.entity, scenario.name), span)) is not span:
                message = f"Another scenario of `{scenario.entity}` has this name, and history tells them apart by it."
                yield repeated(SuiteCode.BAD_SCENARIO_NAME, message, first, span, exact=False)
        draft.scenarios.append(ScenarioRequest(scenario, kinds, node.span))
    draft.memo[read_scenarios] = clean
    yield from shared.finish()


def _read(node: nodes.Scenario, shared: SharedSteps, draft: Draft) -> tuple[Scenario, list[Diagnostic]]:
    work = Work(draft.declared.scope if draft.declared else Scope({sort: {} for sort in Sort}), node)
    lines, is_whole = shared.expanded(node, work)
    name, variables = _name(node, work), Variables(node, lines, work)
    # The line that could not be read may be the one that would seem to be missing.
    if not is_whole:
        return Scenario(node.entity.text, {}, (), ()), work.diagnostics
    is_complete = _is_complete(node, lines, work)
    expecting = ExpectReader(lines, variables, work)
    running = RunReader(lines, variables, expecting.refusals, work)
    runs = running.read()
    expectations = expecting.read(running.result_types, running.context) if is_complete else ()
    variables.finish()
    if draft.declared:
        draft.declared.scenario_references.extend(work.references)
    scenario = Scenario(
        node.entity.text,
        variables.inputs(),
        runs,
        expectations,
        name,
        tuple(dict.fromkeys(tag.text for line in lines_of(node.lines, nodes.TagsLine) for tag in line.tags)),
        variables.columns(),
        variables.examples(),
        variables.dataset,
        span=node.entity.span,
    )
    return scenario, work.diagnostics


def _name(node: nodes.Scenario, work: Work) -> str:
    if (line := work.only(lines_of(node.lines, nodes.NameLine), "Name")) is None:
        return ""
    text, span = line.name
    if not text.strip() or "::" in text or not text.isprintable():
        hint = "`::` parts a test's name from a case's in reports and in `-k`."
        work.error(SuiteCode.BAD_SCENARIO_NAME, "A name is one line of text, with no `::` in it.", span, hint)
    return text


def _is_complete(node: nodes.Scenario, lines: list[nodes.ScenarioLine], work: Work) -> bool:
    needed = {"Run": nodes.RunLine, "Expect": nodes.ExpectLine}
    if missing := [keyword for keyword, sort in needed.items() if not lines_of(lines, sort)]:
        hint = "A scenario needs at least one `Run action(VALUE)` and one `Expect ...`."
        message = f"The scenario for `{node.entity.text}` has no {listed(missing)} line."
        work.error(SuiteCode.INCOMPLETE_SCENARIO, message, node.entity.span, hint)
    return not missing
