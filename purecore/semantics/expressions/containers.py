"""Type-checks the functions whose result is made of their argument's items: `put`, `without`, `slice` and the like."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

import attrs

from purecore.grammar.nodes import expressions as nodes
from purecore.grammar.nodes.lines import Word
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.source.spans import Span
from purecore.model.types import shapes
from purecore.model.types.base import Shape
from purecore.semantics.expressions.context import BROKEN, Context, Typed
from purecore.semantics.expressions.operations import KEYS, check_membership, check_ordered
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.types.shapes import key_type, plain

if TYPE_CHECKING:
    from purecore.semantics.expressions.checker import Checker

_KEYED = frozenset({Shape.MAP, Shape.RECORD})
# The arguments after the first, and the type of the result.
_Checked: TypeAlias = tuple[Sequence[e.Expression], t.Type]


def container_call(checker: Checker, node: nodes.Call, context: Context, hint: t.Type | None) -> Typed:
    name, setbacks = node.function.text, checker.work.setbacks
    allowed, rule = RULES[name]
    whole = checker.infer(node.positional[0], context, None if name in ("keys", "values") else _list_or_map(hint))
    if checker.work.setbacks > setbacks or not checker.has_shape(whole, allowed, f"`{name}`", node.positional[0].span):
        return BROKEN
    checker.work.depend_on_bounds(whole.type)
    if name == "keys":
        return keys_of(whole, node.span)
    others, type = rule(checker, whole, node.positional, context)
    return Typed(e.Call(name, (whole.expression, *others), span=node.span), type)


def keys_of(whole: Typed, span: Span) -> Typed:
    """Whole numbers are kept as text, and come back as numbers, in their own order."""
    type = t.ListType(key_type(whole.type))
    keys: e.Expression = e.Call("keys", (whole.expression,), span=span, type=t.ListType(t.STRING))
    if shapes(type.item) == {Shape.INT}:
        number = e.Call("floor", (e.Call("number", (e.Name("key'"),)),))
        keys = e.Call("sorted", (e.Aggregate("list", number, "key'", keys),), span=span, type=type)
    return Typed(keys, type)


def _list_or_map(hint: t.Type | None) -> t.Type | None:
    return hint if hint is not None and shapes(hint) & {Shape.LIST, Shape.MAP} else None


def _member_type(type: t.Type) -> t.Type:
    """The type of any item of a list or a map, or of any field of a record."""
    found: list[t.Type] = []
    for branch in t.alternatives(type):
        if isinstance(branch, t.RecordType):
            found += (field.type for field in branch.fields)
        else:
            found.append(branch.item if isinstance(branch, t.CollectionType) else t.ANY)
    return t.either(found) if found else t.ANY


def _resized(type: t.Type, *added: t.Type) -> t.Type:
    """The type of a copy with other items. A record that gains or loses a key is a map."""
    found: list[t.Type] = []
    for branch in t.alternatives(type):
        if isinstance(branch, t.CollectionType):
            sort = attrs.evolve(branch, unique=False) if isinstance(branch, t.ListType) else branch
            found.append(attrs.evolve(sort, item=t.either((branch.item, *added)), min=None, max=None))
        elif isinstance(branch, t.RecordType):
            items = (*(field.type for field in branch.fields), *added)
            found.append(t.MapType(t.either(items) if items else t.ANY))
        else:
            found.append(plain(branch))
    return t.either(found)


def _key(checker: Checker, whole: Typed, node: nodes.Expression, context: Context, user: str) -> e.Expression:
    if key_type(whole.type) is not t.STRING:
        return checker.check(node, key_type(whole.type), context)
    key = checker.infer(node, context)
    checker.has_shape(key, {Shape.INT} if shapes(whole.type) == {Shape.LIST} else KEYS, user, node.span)
    return key.expression


def _without(checker: Checker, whole: Typed, given: Sequence[nodes.Expression], context: Context) -> _Checked:
    if shapes(whole.type) <= _KEYED:
        return [_key(checker, whole, given[1], context, "`without`")], _resized(whole.type)
    part = checker.infer(given[1], context, t.item_type(whole.type))
    check_membership(checker, (part, given[1].span), (whole, given[0].span), "`without`")
    return [part.expression], _resized(whole.type)


def _put(checker: Checker, whole: Typed, given: Sequence[nodes.Expression], context: Context) -> _Checked:
    records = [each for each in t.alternatives(whole.type) if isinstance(each, t.RecordType) and each.fields]
    is_field = isinstance(given[1], nodes.Literal) and isinstance(given[1].value, str)
    if records and is_field and not isinstance(whole.expression, e.RecordOf):
        return _put_field(checker, whole, records, given, context)
    key = _key(checker, whole, given[1], context, "`put`")
    wanted = t.item_type(whole.type)
    value = checker.infer(given[2], context, wanted)
    checker.assign(value, wanted, given[2].span)
    return [key, value.expression], _resized(whole.type, value.type)


def _put_field(
    checker: Checker, whole: Typed, records: list[t.RecordType], given: Sequence[nodes.Expression], context: Context
) -> _Checked:
    assert isinstance(given[1], nodes.Literal)
    name = Word(str(given[1].value), given[1].span)
    if checker.member(whole, name, given[0].span) is BROKEN:
        return [], t.ANY
    fields = [field for record in records if (field := record.field(name.text))]
    if len(fields) < len(records):
        message = f"Not every record that this may be has the field `{name.text}`."
        checker.work.error(DeclarationCode.UNKNOWN_FIELD, message, name.span)
    value = checker.check(given[2], t.either(field.type for field in fields), context) if fields else e.NOTHING
    return [checker.infer(given[1], context).expression, value], whole.type


def _slice(checker: Checker, whole: Typed, given: Sequence[nodes.Expression], context: Context) -> _Checked:
    return [checker.check(end, t.or_null(t.INT), context) for end in given[1:]], _resized(whole.type)


def _sorted(checker: Checker, whole: Typed, given: Sequence[nodes.Expression], context: Context) -> _Checked:
    ranks = checker.infer(given[1], context) if len(given) > 1 else whole
    if checker.has_shape(ranks, {Shape.LIST}, "`sorted`", given[-1].span):
        check_ordered(checker, Typed(ranks.expression, t.item_type(ranks.type)), "`sorted`", given[-1].span)
    return [ranks.expression] * (len(given) - 1), t.ListType(t.item_type(whole.type))


def _flatten(checker: Checker, whole: Typed, given: Sequence[nodes.Expression], context: Context) -> _Checked:
    inner = t.item_type(whole.type)
    checker.has_shape(Typed(whole.expression, inner), {Shape.LIST}, "each item for `flatten`", given[0].span)
    checker.work.depend_on_bounds(inner)
    return [], t.ListType(t.item_type(inner))


RULES: Mapping[str, tuple[frozenset[Shape], Callable[..., _Checked]]] = {
    "without": (_KEYED | {Shape.LIST}, _without),
    "put": (_KEYED | {Shape.LIST}, _put),
    "slice": (frozenset({Shape.LIST, Shape.STRING}), _slice),
    "flatten": (frozenset({Shape.LIST}), _flatten),
    "sorted": (frozenset({Shape.LIST}), _sorted),
    "keys": (_KEYED, lambda *_: ([], t.ListType(t.STRING))),
    "values": (_KEYED, lambda _, whole, *__: ([], t.ListType(_member_type(whole.type)))),
}
