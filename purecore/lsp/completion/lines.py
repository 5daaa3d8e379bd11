"""Completion on header, test and scenario lines, and in a config."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lsprotocol.types import CompletionItemKind as Icon

from purecore.grammar.formatting.quoting import line_name_text, string_text
from purecore.grammar.lexing.keywords import KINDS, SCENARIO_LINES, TOP_LEVEL
from purecore.grammar.nodes import lines
from purecore.grammar.nodes.document import Item
from purecore.lsp.completion import offers
from purecore.lsp.completion.offers import Offer
from purecore.lsp.completion.scenarios import offers_in_scenario
from purecore.lsp.hover import setting_text
from purecore.lsp.names import shared_steps
from purecore.model.logic.artifacts import Artifact
from purecore.model.plan.settings import (
    CASE_OPTIONS,
    CONFIG_SETTINGS,
    FLOW_OPTIONS,
    IDENTITY_KEYS,
    LINE_SETTINGS,
    Form,
    Kind,
)
from purecore.model.source.spans import Source
from purecore.semantics.incremental.symbols import Sort
from purecore.workspace import Checked
from purecore.workspace.files import SUITE_SUFFIXES


def offers_in_config(checked: Checked, source: Source, lead: str) -> Iterator[Offer]:
    # Another YAML file may share the suite's stem. One with only the line being typed may yet become its config.
    if not (checked.config and checked.config.source.path == source.path) and ":" in source.text.replace(lead, "", 1):
        return
    key, colon, _ = lead.partition(":")
    if colon and checked.document:
        yield from offers.words(each.name.text for each in checked.document.headers if each.keyword.text == key.strip())
    elif not lead:
        present = set(re.findall(r"^(\w+)\s*:", source.text, re.MULTILINE))
        yield from offers.words((key for key in IDENTITY_KEYS if key not in present), Icon.Property, ": ")
        for name, setting in CONFIG_SETTINGS.items():
            if name not in present:
                yield Offer(name, Icon.Property, setting_text(setting), ": ")


def offers_on_line(checked: Checked, above: Item | None, lead: str, start: int) -> Iterator[Offer]:
    """`above` is the item that starts last before the cursor, and `lead` the line up to the word at `start`."""
    keyword, *rest = lead.split() or [""]
    if not keyword:
        yield from offers.keywords({**SCENARIO_LINES, **TOP_LEVEL} if isinstance(above, lines.Scenario) else TOP_LEVEL)
    elif keyword in ("kinds", "Kinds"):
        yield from offers.words(kind for kind in KINDS if kind not in lead)
    elif keyword == "use" and not rest:
        beside = sorted(each for suffix in SUITE_SUFFIXES for each in checked.path.parent.glob(f"*{suffix}"))
        yield from offers.words((string_text(each.name) for each in beside if each != checked.path), Icon.File)
    elif keyword in KINDS:
        yield from _on_test_line(checked, Kind(keyword), rest, lead)
    elif keyword == "Entity:" and not rest:
        yield from offers.declared(checked, Sort.ENTITY)
    elif keyword == "Use" and not rest:
        yield from offers.words(map(line_name_text, shared_steps(checked)), Icon.Function)
    elif keyword == "Tags" and checked.document:
        tagged = (
            line for each in checked.document.scenarios for line in each.lines if isinstance(line, lines.TagsLine)
        )
        yield from offers.words(tag.text for line in tagged for tag in line.tags if tag.text not in lead)
    elif keyword == "Examples":
        yield from offers.declared(checked, Sort.DATASET) if rest else offers.words(["from"], Icon.Keyword)
    elif keyword == "Run" and not rest:
        yield from offers.artifacts(checked)
    elif keyword in ("Input", "Run", "Expect") and isinstance(above, lines.Scenario):
        yield from offers_in_scenario(checked, above, keyword, lead, start)


def _artifact(checked: Checked, name: str) -> Artifact | None:
    return checked.program.artifacts.get(name.strip("`")) if checked.program else None


def _on_test_line(checked: Checked, kind: Kind, written: list[str], lead: str) -> Iterator[Offer]:
    settings = LINE_SETTINGS[kind]
    if not written:
        yield from (each._replace(label=line_name_text(each.label.strip("`"))) for each in offers.artifacts(checked))
    elif lead.endswith("=") and (setting := settings.get(written[-1][:-1])):
        yield from offers.words(("true", "false") if setting.form is Form.FLAG else setting.choices)
    elif lead[-1].isspace() and not written[-1].endswith(","):
        artifact = _artifact(checked, written[0])
        given = {each.partition("=")[0] for each in written[1:]}
        for name, each in settings.items():
            applies = each not in CASE_OPTIONS or (artifact and (artifact.type == "flow" or name not in FLOW_OPTIONS))
            if applies and name not in given:
                yield Offer(name, Icon.Property, setting_text(each), "=")
