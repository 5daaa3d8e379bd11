"""Every appearance of a name in a checked source: in declarations, on lines, in the config and in broken text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from purecore.grammar.lexing.tokens import Kind
from purecore.grammar.nodes import lines
from purecore.grammar.nodes.document import Damaged, Document
from purecore.grammar.parsing.parser import parse_expression
from purecore.grammar.parsing.scanner import scan_item
from purecore.model.source.spans import Span
from purecore.semantics.incremental.symbols import Reference, Sort
from purecore.semantics.scenarios.runs import names_in
from purecore.workspace import Checked

TOP_LEVEL_SORTS = (
    Sort.ARTIFACT,
    Sort.TYPE,
    Sort.CONSTANT,
    Sort.ENTITY,
    Sort.FIXTURE,
    Sort.DATASET,
    Sort.POLICY,
    Sort.TEST,
)


def references(checked: Checked) -> Iterator[Reference]:
    if (document := checked.document) is None:
        return
    if checked.declared:
        yield from checked.declared.references()
        artifacts = checked.declared.scope.nodes[Sort.ARTIFACT]
        runs = (
            line for each in document.every(lines.Scenario) for line in each.lines if isinstance(line, lines.RunLine)
        )
        for word in (*(test.name for test in document.tests), *(run.action for run in runs)):
            if word.text in artifacts:
                yield Reference(word.span, artifacts[word.text].name.span, Sort.ARTIFACT)
        for each in (document, *checked.libraries):
            yield from _in_broken_text(each, checked)
    shared = shared_steps(checked)
    for scenario in document.every(lines.Scenario):
        yield from _in_scenario(scenario, shared)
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


def _in_scenario(scenario: lines.Scenario, shared: Mapping[str, lines.Scenario]) -> Iterator[Reference]:
    defined: dict[str, tuple[Span, Sort]] = {}
    words, texts = list[lines.Word](), list[lines.Word]()
    if scenario.is_shared:
        yield Reference(scenario.entity.span, scenario.entity.span, Sort.STEPS)
    for line in lines_with_shared(scenario, shared):
        match line:
            case lines.UseSteps(name) if name.text in shared:
                yield Reference(name.span, shared[name.text].entity.span, Sort.STEPS)
            case lines.InputLine() | lines.Examples():
                for name in declared_names(line):
                    defined.setdefault(name.text, (name.span, Sort.PARAMETER))
                    words.append(name)
            case lines.RunLine(action, arguments, result):
                words += (each.path[0] for each in arguments if each.path)
                texts += (each.written for each in arguments if not each.path or each.path[0].text not in defined)
                if (owner := action.text.partition(".")[0]) != action.text and action.span.text == action.text:
                    words.append(lines.Word(owner, action.span.part(0, len(owner))))
                if result:
                    defined.setdefault(result.text, (result.span, Sort.VARIABLE))
                    words.append(result)
            case lines.ExpectLine(predicate):
                texts.append(predicate)
    # Most texts name nothing of their scenario's, and need not be parsed.
    for text in texts:
        if any(name in text.text for name in defined) and (expression := parse_expression(text)):
            words += names_in(expression)
    yield from (Reference(word.span, *defined[word.text]) for word in dict.fromkeys(words) if word.text in defined)


def shared_steps(checked: Checked) -> dict[str, lines.Scenario]:
    documents = (*checked.libraries, *([checked.document] if checked.document else []))
    return {each.entity.text: each for document in documents for each in document.shared_steps}


def lines_with_shared(scenario: lines.Scenario, shared: Mapping[str, lines.Scenario]) -> list[lines.ScenarioLine]:
    """Its own lines, and then those of the steps that it uses."""
    found, seen = list(scenario.lines), set()
    for line in found:
        if isinstance(line, lines.UseSteps) and line.name.text in shared and line.name.text not in seen:
            seen.add(line.name.text)
            found += shared[line.name.text].lines
    return found


def declared_names(line: lines.InputLine | lines.Examples) -> list[lines.Word]:
    if isinstance(line, lines.InputLine):
        return [line.name]
    return [cell._replace(text=cell.text.strip("`")) for row in line.rows[:1] for cell in row.cells]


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
