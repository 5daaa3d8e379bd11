"""The sorts of thing that completion offers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from lsprotocol.types import CompletionItemKind as Icon

from purecore.grammar.formatting.quoting import can_be_name, name_text, scalar_text
from purecore.lsp.hover import signature_text
from purecore.model import types as t
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.types.printing import type_text
from purecore.semantics.incremental.symbols import Sort
from purecore.semantics.types.shapes import members_of
from purecore.workspace import Checked

_ICONS = {Sort.TYPE: Icon.Class, Sort.ENTITY: Icon.Struct, Sort.FIXTURE: Icon.Variable, Sort.DATASET: Icon.Variable}


class Offer(NamedTuple):
    """`suffix` is typed after the label."""

    label: str
    kind: Icon
    detail: str = ""
    suffix: str = ""


def keywords(forms: Mapping[str, str]) -> Iterator[Offer]:
    return (Offer(word, Icon.Keyword, form) for word, form in forms.items())


def words(choices: Iterable[str], kind: Icon = Icon.Value, suffix: str = "") -> Iterator[Offer]:
    return (Offer(str(choice), kind, suffix=suffix) for choice in choices)


def names(choices: Iterable[str], kind: Icon) -> Iterator[Offer]:
    return words(map(name_text, choices), kind)


def declared(checked: Checked, sort: Sort) -> Iterator[Offer]:
    return names(checked.declared.scope.nodes[sort] if checked.declared else (), _ICONS[sort])


def artifacts(checked: Checked, *, only_blocks: bool = False) -> Iterator[Offer]:
    if checked.declared is None:
        return
    for name, keyword in checked.declared.artifact_keywords.items():
        if not (only_blocks and keyword in ("action", "flow")):
            artifact = checked.declared.program.artifacts.get(name)
            detail = " ".join(signature_text(artifact, keyword).split()) if artifact else keyword
            yield Offer(name_text(name), Icon.Function, detail)


def functions() -> Iterator[Offer]:
    return (Offer(name, Icon.Function, each.summary) for name, each in FUNCTIONS.items())


def fields(found: Iterable[t.Field], kind: Icon = Icon.Field, suffix: str = "") -> Iterator[Offer]:
    return (Offer(name_text(each.name), kind, type_text(each.type), suffix) for each in found if can_be_name(each.name))


def fields_in(type: t.Type) -> list[t.Field]:
    return [field for each in t.alternatives(type) if isinstance(each, t.RecordType) for field in each.fields]


def members(type: t.Type, *, bare: bool = False) -> Iterator[Offer]:
    """A list of an enum offers the enum's members too."""
    items = (each.item for each in t.alternatives(type) if isinstance(each, t.ListType))
    for member in (member for each in (type, *items) for member in members_of(each)):
        if not isinstance(member, list | dict):
            is_word = bare and isinstance(member, str) and member.isidentifier()
            yield Offer(name_text(str(member)) if is_word else scalar_text(member), Icon.EnumMember)
