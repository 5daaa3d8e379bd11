"""Checks `store` lines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from purecore.grammar.nodes import declarations as nodes
from purecore.grammar.nodes.expressions import Call, Expression, ListDisplay, Literal, RecordDisplay
from purecore.grammar.nodes.lines import Word
from purecore.model.logic import expressions as e
from purecore.model.logic.functions import ENV
from purecore.model.plan.stores import ODATA_NAME, Store, StoreKind
from purecore.model.source.diagnostics import Diagnostic, Label
from purecore.model.source.spans import Span
from purecore.model.source.suggestions import listed
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.scope import Work
from purecore.semantics.incremental.symbols import Sort

_CLIENT = ("token_url", "client_id", "client_secret")
_FROM_ENVIRONMENT = {StoreKind.SQL: ("url",), StoreKind.ODATA: ("url", "token", *_CLIENT, "scope")}
_SHARED = ("key", "columns", "where", "changed")
SETTINGS = {
    StoreKind.SQL: (*_FROM_ENVIRONMENT[StoreKind.SQL], "schema", *_SHARED),
    StoreKind.ODATA: (*_FROM_ENVIRONMENT[StoreKind.ODATA], *_SHARED),
}


def check_store(node: nodes.Store, work: Work) -> Store | None:
    entity, place = work.find(Sort.ENTITY, node.entity), node.place
    if place.function.text not in tuple(StoreKind):
        message = f"There is no sort of store `{place.function.text}`."
        work.unknown(DeclarationCode.BAD_OPTION, message, place.function, map(str, StoreKind))
        return None
    kind = StoreKind(place.function.text)
    reader, given = _Reader(work, kind), _settings(place, kind, work)
    if len(place.positional) != 1 or "url" not in given:
        what = "table" if kind is StoreKind.SQL else "entity set"
        message = f'`{kind}` takes the name of the {what} and a `url`: `{kind}("NAME", url = env("VARIABLE"))`.'
        work.error(DeclarationCode.BAD_ARGUMENTS, message, place.span)
        return None
    if given.keys() & {*_CLIENT, "scope"} and ("token" in given or not given.keys() >= set(_CLIENT)):
        message = f"Give either a `token`, or all of {listed(_CLIENT, 'and')}."
        work.error(DeclarationCode.BAD_ARGUMENTS, message, place.span)
    key = given.get("key")
    store = Store(
        node.entity.text,
        kind,
        reader.name(place.positional[0]),
        {name: reader.variable(name, given[name]) for name in _FROM_ENVIRONMENT[kind] if name in given},
        reader.name(given["schema"]) if "schema" in given else "",
        tuple(map(reader.name, key.items if isinstance(key, ListDisplay) else [key] if key else [])),
        tuple((field.text, reader.name(column)) for field, column in reader.entries(given.get("columns"))),
        {reader.checked(column): reader.constant(value) for column, value in reader.entries(given.get("where"))},
        reader.name(given["changed"]) if "changed" in given else "",
        span=node.entity.span,
    )
    if entity is not None and isinstance(columns := given.get("columns"), RecordDisplay):
        fields = [field.name.text for field in entity.fields]
        for word in (each.name for each in columns.fields if each.name.text not in fields):
            message = f"The entity `{store.entity}` has no field `{word.text}`."
            work.unknown(DeclarationCode.UNKNOWN_FIELD, message, word, fields)
    return None if work.setbacks else store


def check_one_each(stores: Sequence[Store]) -> Iterator[Diagnostic]:
    firsts: dict[str, Span] = {}
    for store in stores:
        assert store.span is not None
        if (first := firsts.setdefault(store.entity, store.span)) is not store.span:
            message = f"The entity `{store.entity}` already has a store."
            yield Diagnostic(DeclarationCode.REPEATED_NAME, message, store.span, labels=(Label(first, "first here"),))


def _settings(place: Call, kind: StoreKind, work: Work) -> Mapping[str, Expression]:
    seen: dict[str, Span] = {}
    given = {}
    for name, value, _ in place.named:
        if name.text not in SETTINGS[kind]:
            work.unknown(DeclarationCode.BAD_OPTION, f"`{kind}` has no setting `{name.text}`.", name, SETTINGS[kind])
        elif work.is_first(name, seen, "a setting"):
            given[name.text] = value
    return given


def _variable_in(node: Expression) -> str:
    match node:
        case Call(function=function, positional=(Literal(value=str(name)),), named=()) if function.text == ENV:
            return name
    return ""


class _Reader:
    def __init__(self, work: Work, kind: StoreKind) -> None:
        self._work, self._kind = work, kind

    def name(self, node: Expression) -> str:
        if isinstance(node, Literal) and isinstance(node.value, str) and node.value:
            return self.checked(Word(node.value, node.span))
        self._work.error(DeclarationCode.BAD_ARGUMENTS, "A name in quotes is needed here.", node.span)
        return ""

    def checked(self, name: Word) -> str:
        if self._kind is StoreKind.ODATA and not ODATA_NAME.fullmatch(name.text):
            message = "An OData name has only letters, digits and `_`, and does not start with a digit."
            self._work.error(DeclarationCode.BAD_ARGUMENTS, message, name.span)
        return name.text

    def variable(self, setting: str, node: Expression) -> str:
        if not (name := _variable_in(node)):
            message = f'`{setting}` comes from the environment, so that no bundle holds it: `env("VARIABLE")`.'
            self._work.error(DeclarationCode.BAD_ARGUMENTS, message, node.span)
        return name

    def entries(self, node: Expression | None) -> list[tuple[Word, Expression]]:
        if isinstance(node, RecordDisplay):
            seen: dict[str, Span] = {}
            return [(name, value) for name, value, _ in node.fields if self._work.is_first(name, seen, "an entry")]
        if node is not None:
            self._work.error(DeclarationCode.BAD_ARGUMENTS, 'A record is needed here: `{name: "value"}`.', node.span)
        return []

    def constant(self, node: Expression) -> e.Expression:
        if name := _variable_in(node):
            return e.Call(ENV, (e.Literal(name),))
        if not isinstance(node, Literal):
            self._work.error(DeclarationCode.BAD_ARGUMENTS, 'A literal or `env("VARIABLE")` is needed here.', node.span)
        return e.Literal(node.value if isinstance(node, Literal) else None)
