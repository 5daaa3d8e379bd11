"""Completion on a scenario's `Input`, `Run` and `Expect` lines."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lsprotocol.types import CompletionItemKind as Icon

from purecore.grammar.nodes import lines
from purecore.lsp.completion import offers
from purecore.lsp.completion.offers import Offer
from purecore.lsp.names import declared_names, lines_with_shared, shared_steps
from purecore.model import types as t
from purecore.model.logic.artifacts import RESULT
from purecore.model.plan.program import Program
from purecore.model.plan.scenarios import ERROR, PREDICATES, REPLY_NAMES
from purecore.model.source.casing import snake_case
from purecore.semantics.incremental.symbols import Sort
from purecore.workspace import Checked


def offers_in_scenario(
    checked: Checked, scenario: lines.Scenario, keyword: str, lead: str, start: int
) -> Iterator[Offer]:
    program, every = checked.program or Program(), lines_with_shared(scenario, shared_steps(checked))
    runs = [line for line in every if isinstance(line, lines.RunLine)]
    entity = program.entities.get(scenario.entity.text) or program.entities.get(snake_case(scenario.entity.text))
    given = [
        name for line in every if isinstance(line, lines.InputLine | lines.Examples) for name in declared_names(line)
    ]
    if keyword == "Input":
        fed = (
            each
            for run in runs
            if run.action.text in program.artifacts
            for each in program.artifacts[run.action.text].parameters
        )
        yield from _named([*(entity.fields if entity else ()), *fed], lead, {name.text for name in given})
        return
    results = {run.result_name.text: run for run in runs if run.result_name}
    above = [line for line in scenario.lines if isinstance(line, lines.RunLine) and line.span.end < start]
    if path := re.search(r"(\w+)((?:\.\w+)*)\.$", lead):
        run = results.get(path[1]) or ((above or runs)[-1] if runs and path[1] == RESULT else None)
        made_by = (
            run.action.text if run else fixture.call.artifact if (fixture := program.fixtures.get(path[1])) else ""
        )
        type = program.artifacts[made_by].result_type if made_by in program.artifacts else entity if run else None
        for name in path[2].split(".")[1:]:
            type = next((each.type for each in offers.fields_in(type or t.ANY) if each.name == name), None)
        yield from offers.fields(offers.fields_in(type or t.ANY))
        yield from offers.words(("message", "code", "type") if path[0] == f"{ERROR}." else (), Icon.Field)
        return
    if keyword == "Run":
        if lead.count("(") <= lead.count(")"):
            return
        if artifact := program.artifacts.get(lead.partition("(")[0].split()[-1].strip("`")):
            yield from _named(list(artifact.parameters), lead, set(re.findall(r"(\w+)\s*=", lead)))
    elif lead.split() == ["Expect"]:
        yield from offers.words(PREDICATES, Icon.Function)
    values = {line.name: line.written.text for line in every if isinstance(line, lines.InputLine)}
    yield from (Offer(name.span.text, Icon.Variable, values.get(name, "")) for name in given)
    yield from offers.names(results, Icon.Variable)
    yield from offers.declared(checked, Sort.FIXTURE)
    if keyword == "Expect":
        yield from (Offer(name, Icon.Variable, about) for name, about in REPLY_NAMES.items())
        yield from offers.functions()


def _named(fields: list[t.Field], lead: str, taken: set[str]) -> Iterator[Offer]:
    """The names that have no value yet or, after one and its `=`, the members of its enum."""
    if named := re.search(r"(\w+)\s*=\s*$", lead):
        yield from (offer for each in fields if each.name == named[1] for offer in offers.members(each.type))
    elif re.search(r"(?:^\s*Input\s|[(,])\s*$", lead):
        yield from offers.fields((each for each in fields if each.name not in taken), Icon.Property, " = ")
