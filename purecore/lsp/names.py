"""Every appearance of a name in a checked source: in declarations, on lines, in the config and in broken text."""

from __future__ import annotations

from collections.abc import Iterator

from purecore.grammar.lexing.tokens import Kind
from purecore.grammar.nodes import lines
from purecore.grammar.nodes.document import Damaged, Document
from purecore.grammar.nodes.expressions import Aggregate, Name
from purecore.grammar.nodes.walk import walk
from purecore.grammar.parsing.parser import parse_expression
from purecore.grammar.parsing.scanner import scan_item
from purecore.model.source.spans import Span
from purecore.semantics.incremental.symbols import Reference, Sort
from purecore.workspace import Checked

TOP_LEVEL_SORTS = (Sort.ARTIFACT, Sort.TYPE, Sort.ENTITY, Sort.FIXTURE, Sort.DATASET, Sort.POLICY, Sort.TEST)


def references(checked: Checked) -> Iterator[Reference]:
    if (document := checked.document) is None:
        return
    if checked.declared:
        yield from checked.declared.references()
        artifacts = checked.declared.scope.nodes[Sort.ARTIFACT]
        runs = (line for each in document.scenarios for line in each.lines if isinstance(line, lines.RunLine))
        for word in (*(test.name for test in document.tests), *(run.action for run in runs)):
            if word.text in artifacts:
                yield Reference(word.span, artifacts[word.text].name.span, Sort.ARTIFACT)
        for each in (document, *checked.libraries):
            yield from _in_broken_text(each, checked)
    for scenario in document.scenarios:
        yield from _in_scenario(scenario)
    for keyword, name, _ in document.headers:
        yield Reference(name.span, name.span, Sort.IDENTITY)
        if checked.config and (stated := checked.config.identity.get(keyword.text)) and stated.text == name.text:
            yield Reference(stated.span, name.span, Sort.IDENTITY)


def own_references(checked: Checked) -> dict[int, Reference]:
    """Those in the checked file itself, by where they start."""
    path = str(checked.path)
    return {each.span.start: each for each in references(checked) if each.span.source.path == path}


def reference_at(checked: Checked, path: str, offset: int) -> Reference | None:
    """The name that the cursor is in or, failing that, just after."""
    here = [
        each
        for each in references(checked)
        if each.span.start <= offset <= each.span.end and each.span.source.path == path
    ]
    return min(here, key=lambda each: (offset == each.span.end, each.span.end - each.span.start), default=None)


def _in_scenario(scenario: lines.Scenario) -> Iterator[Reference]:
    defined: dict[str, tuple[Span, Sort]] = {}
    words = []
    for line in scenario.lines:
        if isinstance(line, lines.InputLine):
            defined.setdefault(line.name.text, (line.name.span, Sort.PARAMETER))
            words.append(line.name)
        elif isinstance(line, lines.RunLine):
            words += (argument[0] for argument in line.arguments)
            if line.result_name:
                defined.setdefault(line.result_name.text, (line.result_name.span, Sort.VARIABLE))
                words.append(line.result_name)
    yield from (Reference(word.span, *defined[word.text]) for word in words if word.text in defined)
    for line in scenario.lines:
        if isinstance(line, lines.ExpectLine):
            yield from _in_predicate(line.predicate, defined)


def _in_predicate(predicate: lines.Word, defined: dict[str, tuple[Span, Sort]]) -> Iterator[Reference]:
    """Most predicates name nothing of their scenario's, and need not be parsed."""
    if any(name in predicate.text for name in defined) and (expression := parse_expression(predicate)):
        nodes = list(walk(expression))
        bound = {node.variable.text for node in nodes if isinstance(node, Aggregate)}
        for node in nodes:
            if isinstance(node, Name) and node.name.text in defined and node.name.text not in bound:
                yield Reference(node.name.span, *defined[node.name.text])


def _in_broken_text(document: Document, checked: Checked) -> Iterator[Reference]:
    """Nothing says what a word there means, so one that is spelt like a declaration is taken for it."""
    assert checked.declared is not None
    declared = checked.declared.scope.nodes
    for item in document.every(Damaged):
        tokens = scan_item(item)
        for index, token in enumerate(tokens):
            before, after = (tokens[at].text if 0 <= at < len(tokens) else "" for at in (index - 1, index + 1))
            name = token.text.strip("`")
            sort = next((sort for sort in TOP_LEVEL_SORTS if name in declared[sort]), None)
            if sort and token.kind is Kind.NAME and before != "." and after not in (":", "?"):
                yield Reference(document.source.span(token.start, token.end), declared[sort][name].name.span, sort)
