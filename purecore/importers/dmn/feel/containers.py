"""FEEL's lists and contexts: making them, reading them, and going through a list's items."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from purecore.grammar.formatting.quoting import NOWHERE, word
from purecore.grammar.nodes import expressions as nodes
from purecore.importers.dmn.codes import Untranslatable
from purecore.importers.dmn.feel import operators
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.kinds import Kind, Slot, Type, item_of
from purecore.importers.dmn.feel.templates import fill
from purecore.importers.dmn.feel.terms import Body, Term


def slot_of(term: Term) -> Slot:
    return Slot(term.type, bool(term.guards))


def list_type(item: Slot | None) -> Type:
    return Type(Kind.LIST, item=item)


def record_of(entries: Mapping[str, Term]) -> Term:
    bindings = tuple(nodes.Binding(word(key), term.written, NOWHERE) for key, term in entries.items())
    type = Type(Kind.CONTEXT, fields={key: slot_of(term) for key, term in entries.items()}, closed=True)
    return Term(nodes.RecordDisplay(bindings, NOWHERE), type, parts=dict(entries))


def joined_slot(body: Body, slots: Sequence[Slot | None]) -> Slot | None:
    type, given = Type(Kind.NULL), [slot for slot in slots if slot is not None]
    for slot in given:
        type = body.lessons.joined(type, slot.type)
    return Slot(type, any(slot.nullable for slot in given)) if given else None


def list_of(body: Body, items: Sequence[Term]) -> Term:
    display = nodes.ListDisplay(tuple(item.written for item in items), NOWHERE)
    parts = {str(place): item for place, item in enumerate(items)}
    return Term(display, list_type(joined_slot(body, list(map(slot_of, items)))), parts=parts)


def as_list(body: Body, term: Term, user: str) -> Term:
    """FEEL takes any other value for a list of one."""
    if term.type.kind is Kind.UNKNOWN:
        body.lessons.require(term.type, user, Kind.LIST)
    term = body.guarded(term)
    if term.type.transposed:
        return _rows_of(body, term)
    if term.type.kind in (Kind.LIST, Kind.NULL):
        return term
    single = list_of(body, [Term(term.value, term.type, parts=term.parts, apply=term.apply)])
    return t.derived(single.value, single.type, term) if term.guards else single


def _rows_of(body: Body, table: Term) -> Term:
    table = body.shared(table)
    columns = {key: t.stored(t.member(table.value, key), slot) for key, slot in table.type.fields.items()}
    with body.loop("row", Slot(Type(Kind.NUMBER, whole=True))) as (variable, _):
        cells = {key: nodes.Index(each.value, t.name(variable), NOWHERE) for key, each in columns.items()}
        row = record_of({key: t.stored(cell, item_of(columns[key].type)) for key, cell in cells.items()})
    places = t.call("range", t.call("len", next(iter(columns.values())).value))
    return t.derived(
        t.aggregate("list", row.value, variable, places), list_type(slot_of(row)), table, *columns.values()
    )


def mapped(body: Body, whole: Term, variable: str, element: Callable[[Term], Term]) -> Term:
    if whole.type.kind is Kind.NULL:
        return whole
    if (items := whole.items) is not None and (not items or _is_mixed(whole)):
        return list_of(body, list(map(element, items)))
    with body.loop(variable, item_of(whole.type)) as (name, item):
        slot = slot_of(found := element(item))
        return t.derived(
            t.aggregate("list", body.enclosed(found.written, slot), name, whole.value), list_type(slot), whole
        )


def _is_mixed(whole: Term) -> bool:
    return whole.type.is_static() or item_of(whole.type).type.kind is Kind.UNKNOWN


def searched(body: Body, function: str, whole: Term, variable: str, test: Callable[[Term], Term]) -> Term:
    """`any` or `all`, which join their items' tests as `or` and `and` do."""
    if whole.type.kind is Kind.NULL:
        return whole
    with body.loop(variable, item_of(whole.type)) as (name, item):
        found, truth = test(item), Slot(Type(Kind.BOOLEAN))
        holds = t.aggregate(function, body.enclosed(found.is_true, truth), name, whole.value)
        if not found.guards:
            return t.derived(holds, Kind.BOOLEAN, whole)
        fails = t.aggregate(
            "any" if function == "all" else "all", body.enclosed(found.is_false, truth), name, whole.value
        )
    return operators.verdict(*(t.connected("and", (*whole.guards, each)) for each in (holds, fails)))


def selected(body: Body, whole: Term, selector: Callable[[Term], Term]) -> Term:
    """`whole[selector]`: the item at a position, or those that pass a test."""
    if whole.type.kind is Kind.NULL:
        return whole
    with body.loop("item", item_of(whole.type)) as (name, item):
        found = selector(item)
        if body.lessons.guessing:
            body.lessons.kind(found.type, Type(Kind.BOOLEAN if body.reads_loop(found.written) else Kind.NUMBER))
        if found.type.kind is not Kind.NUMBER:
            if found.type.kind not in (Kind.BOOLEAN, Kind.NULL):
                raise Untranslatable(f"a filter is not supported with {found.type.kind}")
            holds = body.enclosed(operators.condition_of(body, found, "a filter").is_true, Slot(Type(Kind.BOOLEAN)))
            return t.derived(
                t.aggregate("list", t.name(name), name, whole.value, holds), list_type(whole.type.item), whole
            )
        if body.reads_loop(found.written):
            raise Untranslatable("a position that depends on the item is not supported")
    return item_at(body, whole, found)


def item_at(body: Body, whole: Term, position: Term) -> Term:
    """FEEL counts from 1, or from the end, and gives null outside the list."""
    place = position.number
    if place is not None and place != int(place):
        raise Untranslatable("a position that is not whole is not supported")
    if place is not None and (items := whole.items) is not None:
        return items[int(place) - (place > 0)] if 0 < abs(int(place)) <= len(items) else t.constant(None)
    slot, inside = item_of(whole.type), ("p != 0", "p % 1 == 0", "len(xs) >= abs(p)")
    found = fill(
        body, "xs[if p > 0 then floor(p) - 1 else len(xs) + floor(p)]", slot.type, *inside, xs=whole, p=position
    )
    return t.opaque(found.written, slot.type, nullable=True) if slot.nullable else found


def without_nulls(body: Body, whole: Term, *, or_null: bool) -> Term:
    """The other items. With `or_null`, a list that holds a null gives null."""
    if not (slot := item_of(whole.type)).nullable:
        return whole
    conditions = ["null not in xs"] * or_null
    return fill(body, "list(x for x in xs if x != null)", list_type(Slot(slot.type)), *conditions, xs=whole)


def flattened(body: Body, lists: Term) -> Term:
    """By one level."""
    if lists.type.kind is Kind.NULL or lists.items == []:
        return lists
    if (inner := item_of(lists.type).type).kind is Kind.NULL:
        return fill(body, "[]", list_type(None), "len(xs) == 0", xs=lists)
    return fill(body, "flatten(xs)", list_type(inner.item), xs=without_nulls(body, lists, or_null=True))


def depth_of(type: Type) -> int | None:
    """How many lists lie one within another, if that is known."""
    depth = 0
    while type.kind is Kind.LIST and depth < 20:
        if type.item is None:
            return None
        type, depth = type.item.type, depth + 1
    return None if type.kind in (Kind.UNKNOWN, Kind.LIST) else depth


def may_hold(body: Body, whole: Term, element: Term) -> bool:
    """False if the element is certainly of another type than every item."""
    verdicts = []
    for item in [t.stored(whole.value, item_of(whole.type))] if whole.items is None else whole.items:
        kinds = {item.type.kind, element.type.kind}
        is_sure = item.type.is_sure and element.type.is_sure and not (item.guards and element.guards)
        if is_sure and len(kinds - {Kind.NULL}) > 1 and kinds not in operators.CONVERTIBLE:
            verdicts.append(False)
        else:
            verdicts.append(bool(operators.comparable(body, element, item, ordering=False)))
            if item.type.holds_times or element.type.holds_times:
                operators.refuse_unlike_parts(item.type, element.type)
    if any(verdicts):
        # The search goes through the items of other types too.
        item_of(whole.type).type.refuse_hidden_times(element.type)
    return any(verdicts)


def list_contains(body: Body, whole: Term, element: Term) -> Term:
    found = t.binary(element.written, "in", whole.value) if may_hold(body, whole, element) else t.FALSE
    return t.derived(found, Kind.BOOLEAN, whole)
