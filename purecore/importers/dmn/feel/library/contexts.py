"""FEEL's functions of contexts. A context's entries are part of its type here, so each key must be a constant."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from purecore.importers.dmn.codes import Mismatch, Untranslatable
from purecore.importers.dmn.feel import containers
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.containers import list_of, record_of
from purecore.importers.dmn.feel.kinds import Kind
from purecore.importers.dmn.feel.library.forms import ANY, CONTEXT, LIST, STRING, Form, constant_text
from purecore.importers.dmn.feel.terms import Body, Term


def _entries(body: Body, context: Term) -> dict[str, Term]:
    """They may be read only where the context's own guards hold."""
    if context.type.kind is not Kind.CONTEXT or context.type.transposed:
        problem = Mismatch if context.type.is_sure else Untranslatable
        raise problem(f"a context is needed, not {context.type.kind}")
    if context.parts is not None:
        return dict(context.parts)
    return {key: t.stored(t.member(context.value, key), slot) for key, slot in context.type.fields.items()}


def _made(term: Term, *sources: Term) -> Term:
    return t.derived(term.value, term.type, *sources) if any(each.guards for each in sources) else term


def _get_value(body: Body, context: Term, key: Term) -> Term:
    context = body.shared(context)
    if key.literal is not None:
        body.lessons.field(context.type, constant_text(key, "a key"))
        found = _entries(body, context).get(constant_text(key, "a key"), t.constant(None))
        return t.derived(found.value, found.type, context, found) if context.guards else found
    entries, key, value = _entries(body, context), body.shared(key), t.constant(None).value
    for name, entry in reversed(entries.items()):
        value = t.conditional(t.binary(key.value, "==", t.constant(name).value), entry.written, value)
    if (slot := containers.joined_slot(body, list(map(containers.slot_of, entries.values())))) is None:
        return t.constant(None)
    return t.opaque(t.derived(value, slot.type, context, key).written, slot.type, nullable=True)


def _get_entries(body: Body, context: Term) -> Term:
    context = body.shared(context)
    pairs = [record_of({"key": t.constant(key), "value": value}) for key, value in _entries(body, context).items()]
    return _made(list_of(body, pairs), context)


def _put(body: Body, context: Term, key: Term, value: Term) -> Term:
    keys, context = key.items if key.type.kind is Kind.LIST else [key], body.shared(body.guarded(context))
    if keys is None:
        raise Untranslatable("a key is supported only as a constant string")
    if not keys or (keys[0].type.kind is not Kind.STRING and keys[0].type.is_sure):
        raise Mismatch("`context put` needs a string, or some, as its key")
    entries, name = _entries(body, context), constant_text(keys[0], "a key")
    if len(keys) > 1:
        value = _put(body, entries.get(name, t.constant(None)), list_of(body, keys[1:]), value)
    return _made(record_of({**entries, name: value}), context)


def _put_one(body: Body, context: Term, key: Term, value: Term) -> Term:
    if key.type.kind is Kind.LIST:
        raise Mismatch("the `key` of `context put` is a string; a list is its `keys`")
    return _put(body, context, key, value)


def _written_out(whole: Term, function: str) -> list[Term]:
    if whole.items is None:
        raise Untranslatable(f"`{function}` is supported only on a list that is written out")
    return whole.items


def _merge(body: Body, whole: Term) -> Term:
    contexts = [body.shared(body.guarded(each)) for each in _written_out(whole, "context merge")]
    return _made(record_of({key: value for each in contexts for key, value in _entries(body, each).items()}), *contexts)


def _context(body: Body, whole: Term) -> Term:
    found: dict[str, Term] = {}
    pairs = [body.shared(body.guarded(each)) for each in _written_out(whole, "context")]
    for pair in (_entries(body, each) for each in pairs):
        if not pair.keys() >= {"key", "value"} or (
            pair["key"].type.kind is not Kind.STRING and pair["key"].type.is_sure
        ):
            raise Mismatch("each entry for `context` needs a `key` and a `value`")
        if (key := constant_text(pair["key"], "a key")) in found:
            raise Mismatch(f"a context has the entry `{key}` twice")
        found[key] = pair["value"]
    return _made(record_of(found), *pairs)


FUNCTIONS: Mapping[str, Sequence[Form]] = {
    "get value": [Form({"m": CONTEXT, "key": STRING}, _get_value)],
    "get entries": [Form({"m": CONTEXT}, _get_entries)],
    "context put": [
        Form({"context": CONTEXT, "keys": ANY, "value": ANY}, _put),
        Form({"context": CONTEXT, "key": ANY, "value": ANY}, _put_one),
    ],
    "context merge": [Form({"contexts": LIST}, _merge)],
    "context": [Form({"entries": LIST}, _context)],
}
