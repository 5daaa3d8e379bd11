"""What the thing under the cursor is, as Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from purecore.grammar.lexing.keywords import BODY_LINES, EFFECTS, SCENARIO_LINES, TOP_LEVEL
from purecore.lsp.names import reference_at
from purecore.lsp.session import is_config_path
from purecore.lsp.summaries import Summary
from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.logic.printing import expression_text
from purecore.model.plan.scenarios import REPLY_NAMES
from purecore.model.plan.settings import CONFIG_SETTINGS, LINE_SETTINGS, Kind, Setting
from purecore.model.source.spans import Source, Span
from purecore.model.source.suggestions import counted
from purecore.model.types import resolved
from purecore.model.types.composite import NamedType
from purecore.model.types.formats import FORMATS
from purecore.model.types.printing import COMBINATIONS, TYPE_CLASSES, fields_text, name_text, type_arguments, type_text
from purecore.model.values import value_text
from purecore.semantics.incremental.symbols import Reference, Sort
from purecore.semantics.suite.setting_values import describe_form
from purecore.semantics.types.shapes import without_literals
from purecore.workspace import Checked

_WIDEST_SIGNATURE = 80
_FORMS = {
    **{word: form for lines in BODY_LINES.values() for word, form in lines.items()},
    **EFFECTS,
    **SCENARIO_LINES,
    **TOP_LEVEL,
}


def code_block(text: str, language: str = "pcore") -> str:
    """The fence is longer than any run of backticks inside it, so that a user's text stays text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def plain_text(markdown: str) -> str:
    """For an editor that shows no Markdown."""
    return re.sub(r"(?ms)^(`{3,})\w*\n(.*?)\n\1$", r"\2", markdown)


def setting_text(setting: Setting) -> str:
    default = "" if setting.default in (None, "", []) else f" The default is {value_text(setting.default)}."
    return f"{setting.summary} It is {describe_form(setting)}.{default}"


def function_text(name: str) -> str:
    function = FUNCTIONS[name]
    return code_block("\n".join(name + signature for signature in function.signatures)) + f"\n\n{function.summary}"


def signature_text(artifact: Artifact, keyword: str) -> str:
    parameters = fields_text(artifact.parameters)
    if len(parameters) > _WIDEST_SIGNATURE:
        parameters = "\n" + "".join(f"  {fields_text([each])},\n" for each in artifact.parameters)
    result = f"({fields_text(artifact.outputs)})" if artifact.named_outputs else type_text(artifact.result_type)
    return f"{keyword} {name_text(artifact.name)}({parameters}){f' -> {result}' if artifact.outputs else ''}"


def hover(checked: Checked, source: Source, offset: int, summaries: Mapping[str, Summary]) -> tuple[str, Span] | None:
    if found := reference_at(checked, source.path, offset):
        return "\n\n".join(_about(found, checked, summaries)), found.span
    line, column = source.position(offset)
    text = source.line_text(line)
    word = next((each for each in re.finditer(r"[\w-]+", text) if each.start() < column <= each.end() + 1), None)
    if word is None or re.search(r"(^|\s)#", before := text[: word.start()]):
        return None
    start = offset - column + 1 + word.start()
    about = _about_word(word[0], before, text[word.end() :], is_config_path(Path(source.path)))
    return (about, source.span(start, start + len(word[0]))) if about else None


def _about(found: Reference, checked: Checked, summaries: Mapping[str, Summary]) -> Iterator[str]:
    name, written, program = found.definition.text.strip("`"), found.definition.text, checked.program
    if found.sort is Sort.ARTIFACT and program and checked.declared and name in program.artifacts:
        yield code_block("\n".join(_contract(program.artifacts[name], checked.declared.artifact_keywords[name])))
        if summary := summaries.get(name):
            count = counted(summary.cases, "case") + (f", {summary.uncovered:,} uncovered" * bool(summary.uncovered))
            yield f"Its unit test has {count}." if summary.tested else f"A unit test would have {count}."
            yield code_block("\n".join(summary.samples), "text")
    elif found.sort is Sort.TYPE and program and name in program.types:
        yield code_block(f"type {written} = {type_text(program.types[name].type)}")
    elif found.sort is Sort.ENTITY and program and name in program.entities:
        yield code_block(f"entity {written} {type_text(program.entities[name])}")
    elif found.type is not None:
        meaning = f"  # {type_text(resolved(found.type))}" if isinstance(found.type, NamedType) else ""
        yield code_block(f"{written}: {type_text(without_literals(found.type))}{meaning}")
        yield found.sort.capitalize()
    else:
        yield code_block(f"{found.sort} {written}", "text")
    if comment := _comment_above(found.definition):
        yield code_block(comment, "text")


def _contract(artifact: Artifact, keyword: str) -> Iterator[str]:
    yield signature_text(artifact, keyword)
    if artifact.http:
        yield f"  http {artifact.http.method} {value_text(artifact.http.path)}"
    ensures = artifact.ensures if isinstance(artifact, Action) else ()
    for word, rules in (("require", artifact.requires), ("ensure", ensures)):
        yield from (f"  {word} {name_text(rule.name)}: {expression_text(rule.condition)}" for rule in rules)


def _comment_above(definition: Span) -> str:
    """The comment over the line that a definition opens."""
    source = definition.source
    line, column = source.position(definition.start)
    found: list[str] = []
    if len(source.line_text(line)[: column - 1].split()) <= 1 and "(" not in source.line_text(line)[:column]:
        while line > 1 and (text := source.line_text(line := line - 1).strip()).startswith("#"):
            found.insert(0, text.lstrip("# "))
    return "\n".join(found)


def _about_word(word: str, before: str, after: str, in_config: bool) -> str | None:
    if in_config:
        return setting_text(CONFIG_SETTINGS[word]) if word in CONFIG_SETTINGS and not before.strip() else None
    first = next(iter(before.split()), "")
    if first in tuple(Kind):
        setting = LINE_SETTINGS[Kind(first)].get(word)
        return setting_text(setting) if setting and after.startswith("=") else None
    if not first and word in _FORMS:
        return code_block(_FORMS[word], "text")
    if first == "Expect" and word in REPLY_NAMES and not before.endswith("."):
        return REPLY_NAMES[word]
    if word in FORMATS and re.search(r"""format\s*=\s*["']?$""", before):
        return FORMATS[word].summary
    if word in COMBINATIONS:
        return code_block(COMBINATIONS[word], "text")
    if word in TYPE_CLASSES:
        return code_block(f"{word}({', '.join(f'{key}=' for key in type_arguments(TYPE_CLASSES[word]))})")
    return function_text(word) if word in FUNCTIONS and after.startswith("(") else None
