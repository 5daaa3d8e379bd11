"""The protocol's first forms, for an editor that does not claim the later ones."""

from __future__ import annotations

from lsprotocol import types

APPLY_EDIT = "purecore.applyEdit"

_Icon, _Symbol = types.CompletionItemKind, types.SymbolKind
_OLDER_ICONS = {_Icon.EnumMember: _Icon.Value, _Icon.Struct: _Icon.Class}
_OLDER_SYMBOLS = {
    _Symbol.EnumMember: _Symbol.Constant,
    _Symbol.Struct: _Symbol.Class,
    _Symbol.Event: _Symbol.Method,
}


def use_first_icons(items: list[types.CompletionItem]) -> None:
    for item in items:
        if item.kind is not None and item.kind > _Icon.Reference:
            item.kind = _OLDER_ICONS.get(_Icon(item.kind), _Icon.Text)


def use_first_kinds(symbols: list[types.DocumentSymbol]) -> None:
    for top in symbols:
        for each in (top, *(top.children or ())):
            each.kind = _OLDER_SYMBOLS.get(each.kind, each.kind)


def flattened(symbols: list[types.DocumentSymbol], uri: str) -> list[types.SymbolInformation]:
    return [
        types.SymbolInformation(
            types.Location(uri, each.range), each.name, each.kind, container_name=None if each is top else top.name
        )
        for top in symbols
        for each in (top, *(top.children or ()))
    ]


def as_commands(actions: list[types.CodeAction]) -> list[types.Command]:
    """The editor hands the edit back, and is then asked to apply it."""
    return [types.Command(action.title, APPLY_EDIT, arguments=[action.edit]) for action in actions]
