"""Writes cases as `case` blocks, and adds them to a source without touching what is there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from purecore.grammar.formatting.printer import print_items
from purecore.grammar.formatting.quoting import NOWHERE, value_expression, word
from purecore.grammar.nodes import checks as nodes
from purecore.grammar.nodes import expressions
from purecore.grammar.nodes.logic import Record
from purecore.model.logic.artifacts import RESULT, Artifact
from purecore.model.logic.flows import WalkStep
from purecore.model.logic.outcomes import Expectation
from purecore.model.plan.cases import Case
from purecore.model.source.spans import LINE_BREAK, Source
from purecore.model.values import Value


def case_block(case: Case, artifact: Artifact, claims: Sequence[expressions.Expression] = ()) -> nodes.Case:
    """The block that compiles back to this case, with any further `claims` as `expect` lines."""
    body: list[nodes.CaseLine] = [nodes.Title(word(case.name), NOWHERE)]
    if case.description:
        body.append(nodes.Description(word(case.description), NOWHERE))
    if case.inputs:
        body.append(nodes.Given(_bindings(case.inputs), NOWHERE))
    if case.steps:
        body.append(nodes.Steps(tuple(map(_step, case.steps)), NOWHERE))
    expect = case.expect
    body += (nodes.Expectation(None, claim, NOWHERE) for claim in (*_stated_values(expect, artifact), *claims))
    if expect.rejected:
        body.append(nodes.Rejects(word(expect.rejected.parameter), word(expect.rejected.code), NOWHERE))
    if expect.saves is not None:
        records = [Record(word(save.entity), _bindings(save.fields), NOWHERE) for save in expect.saves]
        body += [nodes.Saves((record,), NOWHERE) for record in records] or [nodes.Saves((), NOWHERE)]
    if expect.called_artifacts is not None:
        body.append(nodes.Calls(tuple(map(word, expect.called_artifacts)), NOWHERE))
    return nodes.Case(word(case.id), word(artifact.name), tuple(body), NOWHERE)


def with_blocks(source: Source, blocks: Iterable[nodes.Case | nodes.Skip]) -> str:
    """The source's text, byte for byte, then the blocks in its own line endings."""
    ending = source.line_ending
    tail = source.text[len(source.text.rstrip()) :]
    gap = ending * max(2 - len(LINE_BREAK.findall(tail)), 0 if source.text.endswith(("\n", "\r")) else 1)
    return source.text + gap + print_items(list(blocks)).replace("\n", ending)


def _bindings(values: Mapping[str, Value]) -> tuple[expressions.Binding, ...]:
    return tuple(expressions.Binding(word(name), value_expression(value), NOWHERE) for name, value in values.items())


def _step(step: WalkStep) -> nodes.Step:
    return nodes.Step(word(step.label), _bindings(step.arguments), NOWHERE)


def _stated_values(expect: Expectation, artifact: Artifact) -> Iterator[expressions.Expression]:
    def name(text: str) -> expressions.Expression:
        return expressions.Name(word(text), NOWHERE)

    stated: list[tuple[expressions.Expression, Value]] = []
    if expect.bool_result is not None:
        stated.append((name(RESULT), expect.bool_result))
    # An input of one of these names hides it from `expect`.
    hidden = {each.name for each in artifact.parameters}
    if expect.failed_rules is not None and "failed_rules" not in hidden:
        stated.append((name("failed_rules"), list(expect.failed_rules)))
    if expect.terminal is not None and "terminal" not in hidden:
        stated.append((name("terminal"), expect.terminal))
    for output, value in (expect.outputs or {}).items():
        subject = expressions.Member(name(RESULT), word(output), NOWHERE) if artifact.named_outputs else name(RESULT)
        stated.append((subject, value))
    return (expressions.Binary(subject, word("=="), value_expression(value), NOWHERE) for subject, value in stated)
