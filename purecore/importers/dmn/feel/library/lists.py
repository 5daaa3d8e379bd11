"""FEEL's functions of lists."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from purecore.importers.dmn.codes import Mismatch, Untranslatable
from purecore.importers.dmn.feel import arithmetic, containers, operators
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.containers import list_of, list_type
from purecore.importers.dmn.feel.kinds import MOST_DIGITS, ORDERED, Kind, Slot, Type, item_of, leaf_of, plain
from purecore.importers.dmn.feel.library.forms import ANY, LIST, NUMBER, Form, written
from purecore.importers.dmn.feel.templates import fill
from purecore.importers.dmn.feel.terms import Body, Term

_ONE, _AT = {"list": LIST}, {"list": LIST, "position": NUMBER}
_FILLED = "len(a) > 0"
# The index of the position `b` in the list `a`, and when there is one.
_INDEX, _INSIDE = "(if b > 0 then floor(b) - 1 else len(a) + ceil(b))", ("abs(b) >= 1", "len(a) >= floor(abs(b))")


def _checked(body: Body, whole: Term, function: str, *kinds: Kind) -> Term:
    for item in whole.items or [Term(whole.value, item_of(whole.type).type)]:
        if item.type.kind is Kind.LIST:
            raise Untranslatable(f"`{function}` is not supported on a list of lists")
        body.lessons.require(item.type, f"`{function}`", *kinds)
    if whole.items:
        whole = list_of(body, whole.items)
        if item_of(whole.type).type.kind is Kind.UNKNOWN:
            raise Mismatch(f"`{function}` does not take items of several types")
    return whole


def _of_items(function: str, translate: Callable[[Body, Term], Term], kinds: tuple[Kind, ...] = NUMBER) -> Form:
    """A null among the items gives null."""

    def checked(body: Body, whole: Term) -> Term:
        if whole.items == []:
            return list_of(body, []) if function == "mode" else t.constant(None)
        whole = _checked(body, whole, function, *kinds)
        if item_of(whole.type).type.kind is Kind.NULL:
            return t.constant(None)
        if not whole.items:
            return translate(body, containers.without_nulls(body, whole, or_null=True))
        items = [body.guarded(each) for each in whole.items]
        found = body.guarded(translate(body, list_of(body, [Term(each.value, each.type) for each in items])))
        return t.derived(found.value, found.type, *items, found)

    return Form(_ONE, checked)


def _filled(whole: Term) -> list[str]:
    return [] if whole.items else [_FILLED]


def _extreme(function: str) -> Form:
    def translate(body: Body, whole: Term) -> Term:
        type = item_of(whole.type).type
        body.lessons.ordered(type)
        if whole.items and len(whole.items) > 1:
            return Term(t.call(function, *(each.value for each in whole.items)), plain(type))
        return fill(body, f"{function}(a)", plain(type), *_filled(whole), a=whole)

    return _of_items(function, translate, ORDERED)


def _sum(body: Body, whole: Term) -> Term:
    type = plain(item_of(whole.type).type)
    return fill(body, "decimal128(sum(a))" if type.digits >= MOST_DIGITS else "sum(a)", type, *_filled(whole), a=whole)


def _long(text: str, *conditions: str) -> Callable[[Body, Term], Term]:
    def translate(body: Body, whole: Term) -> Term:
        body.divides = True
        whole = Term(whole.value, whole.type) if whole.items and not whole.guards else whole
        return fill(body, text, arithmetic.long_number(), *conditions, a=whole)

    return translate


def _mean(body: Body, whole: Term) -> Term:
    if whole.items:
        return _long(f"sum(a) / {len(whole.items)}")(body, whole)
    return _long("sum(a) / len(a)", _FILLED)(body, whole)


def _median(body: Body, whole: Term) -> Term:
    ordered = fill(body, "sorted(a)", whole.type, a=whole)
    return _long("(a[div(len(a), 2)] + a[div(len(a) - 1, 2)]) / 2", _FILLED)(body, ordered)


def _mode(body: Body, whole: Term) -> Term:
    whole = body.shared(whole)
    counts = fill(body, "list(count(y for y in a if y == x) for x in a)", _positions(), a=whole)
    text = "sorted(list(a[i] for i in range(len(a)) if b[i] == max(b) and a[i] not in slice(a, 0, i)))"
    return fill(body, text, list_type(Slot(plain(item_of(whole.type).type))), a=whole, b=counts)


def _positions() -> Type:
    return list_type(Slot(Type(Kind.NUMBER)))


def _connective(function: str) -> Form:
    def translate(body: Body, whole: Term) -> Term:
        if whole.items is not None:
            if any(each.type.kind not in (Kind.BOOLEAN, Kind.NULL, Kind.UNKNOWN) for each in whole.items):
                _checked(body, whole, function, Kind.BOOLEAN)
            return operators.connect(body, "or" if function == "any" else "and", whole.items)
        whole = _checked(body, whole, function, Kind.BOOLEAN)
        if not item_of(whole.type).nullable:
            return fill(body, f"{function}(a)", Kind.BOOLEAN, a=whole)
        text, decides = ("true in a", "true") if function == "any" else ("false not in a", "false")
        return fill(body, text, Kind.BOOLEAN, f"{decides} in a or null not in a", a=whole)

    return Form(_ONE, translate)


def _concatenated(body: Body, *lists: Term) -> Term:
    if all(each.items is not None for each in lists):
        return list_of(body, [item for each in lists for item in each.items or ()])
    type = list_type(containers.joined_slot(body, [item_of(each.type) for each in lists if each.items != []]))
    return t.derived(
        reduce(lambda left, right: t.binary(left, "+", right), (each.value for each in lists)), type, *lists
    )


def _reordered(text: str, *conditions: str) -> Callable[..., Term]:
    """It gives some of the items of its first argument."""

    def translate(body: Body, whole: Term, *others: Term) -> Term:
        holes = dict(zip("abc", (whole, *others), strict=False))
        return fill(body, text, list_type(whole.type.item), *conditions, **holes)

    return translate


def _distinct(body: Body, whole: Term) -> Term:
    whole.type.refuse_hidden_times()
    return _reordered("list(a[i] for i in range(len(a)) if a[i] not in slice(a, 0, i))")(body, whole)


def _spliced(skipped: int) -> Callable[..., Term]:
    def translate(body: Body, whole: Term, position: Term, item: Term) -> Term:
        added = list_of(body, [item])
        type = list_type(containers.joined_slot(body, [item_of(whole.type), added.type.item]))
        text = f"slice(a, 0, {_INDEX}) + c + slice(a, {_INDEX} + {skipped}, null)".replace(" + 0,", ",")
        return fill(body, text, type, *_INSIDE, a=whole, b=position, c=added)

    return translate


def _list_replace(body: Body, whole: Term, which: Term, item: Term) -> Term:
    if (apply := which.apply) is None:
        return _spliced(1)(body, whole, which, item)

    def replaced(old: Term) -> Term:
        if (verdict := apply([old, item], {})).type.kind is not Kind.BOOLEAN:
            raise Mismatch("the `match` of `list replace` does not give true or false")
        return operators.choose(body, verdict, item, old)

    return containers.mapped(body, whole, "item", replaced)


def _index_of(body: Body, whole: Term, match: Term) -> Term:
    if not containers.may_hold(body, whole, match):
        return t.derived(list_of(body, []).value, _positions(), whole)
    text, wanted = "list(i + 1 for i in range(len(a)) if a[i] == b)", Term(match.written, Type(Kind.UNKNOWN))
    return fill(body, text, _positions(), a=whole, b=wanted)


def _flatten(body: Body, whole: Term) -> Term:
    if body.lessons.guessing and whole.items is None:
        body.lessons.kind(item_of(whole.type).type, Type(Kind.STRING))
    if whole.items == [] or (slot := item_of(whole.type)).type.kind not in (Kind.LIST, Kind.UNKNOWN):
        return whole
    if slot.type.kind is Kind.LIST and not slot.nullable and containers.depth_of(whole.type) is not None:
        return _flatten(body, containers.flattened(body, whole))
    leaf = leaf_of(slot)
    return fill(body, "leaves(a)", list_type(None if leaf.type.kind is Kind.LIST else leaf), a=whole)


def _sort(body: Body, whole: Term, precedes: Term | None = None) -> Term:
    """Each item's place is the number of those that come strictly before it. Equal items keep their order."""
    if precedes is None or (apply := precedes.apply) is None:
        return (
            _of_items("sort", _reordered("sorted(a)"), ORDERED).translate(body, whole) if whole.items != [] else whole
        )
    whole = body.shared(Term(whole.value, whole.type, whole.guards, whole.whole))
    slot, truth = item_of(whole.type), Slot(Type(Kind.BOOLEAN))
    with body.loop("x", slot) as (outer, later):
        with body.loop("y", slot) as (inner, earlier):
            ways = (
                operators.condition_of(body, apply(pair, {}), "`sort`") for pair in ([earlier, later], [later, earlier])
            )
            forward, backward = (each.is_true for each in ways)
            is_before = body.enclosed(t.connected("and", (forward, t.negation(backward))), truth)
        place = body.enclosed(
            t.aggregate("count", t.constant(1).value, inner, whole.value, is_before), Slot(Type(Kind.NUMBER))
        )
    if forward in (t.binary(earlier.value, "<", later.value), t.binary(later.value, ">", earlier.value)):
        return fill(body, "sorted(a)", list_type(slot), a=whole)
    places = t.derived(t.aggregate("list", place, outer, whole.value), _positions(), whole)
    text = "sorted(a, b)"
    return fill(body, text, list_type(slot), a=whole, b=body.let("places", places))


_DEVIATION = "pow((sum(x * x for x in a) * len(a) - sum(a) * sum(a)) / (len(a) * (len(a) - 1)), 0.5)"
# These also take the items as their arguments.
OF_ITEMS: Mapping[str, Sequence[Form]] = {
    "min": [_extreme("min")],
    "max": [_extreme("max")],
    "sum": [_of_items("sum", _sum)],
    "mean": [_of_items("mean", _mean)],
    "product": [_of_items("product", _long("decimal128(product(a))", _FILLED))],
    "median": [_of_items("median", _median)],
    "stddev": [_of_items("stddev", _long(_DEVIATION, "len(a) > 1"))],
    "mode": [_of_items("mode", _mode)],
    **{name: [_connective("all")] for name in ("all", "and")},
    **{name: [_connective("any")] for name in ("any", "or")},
}
_FROM = {"list": LIST, "start position": NUMBER}
FUNCTIONS: Mapping[str, Sequence[Form]] = {
    **OF_ITEMS,
    "count": [written(_ONE, Kind.NUMBER, "len(a)")],
    "list contains": [Form({"list": LIST, "element": ANY}, containers.list_contains)],
    "sublist": [
        Form(_FROM, _reordered(f"slice(a, {_INDEX}, null)", *_INSIDE)),
        Form(
            {**_FROM, "length": NUMBER},
            _reordered(
                f"slice(a, {_INDEX}, {_INDEX} + floor(c))", *_INSIDE, "c >= 1", f"{_INDEX} + floor(c) <= len(a)"
            ),
        ),
    ],
    "append": [
        Form(
            {"list": LIST, "item": ANY},
            lambda body, whole, *items: _concatenated(body, whole, list_of(body, items)),
            True,
        )
    ],
    "concatenate": [Form(_ONE, _concatenated, repeats=True)],
    "insert before": [Form({**_AT, "newItem": ANY}, _spliced(0))],
    "remove": [Form(_AT, _reordered(f"slice(a, 0, {_INDEX}) + slice(a, {_INDEX} + 1, null)", *_INSIDE))],
    "list replace": [
        Form({"list": LIST, "position": (Kind.NUMBER, Kind.FUNCTION), "newItem": ANY}, _list_replace),
        Form({"list": LIST, "match": (Kind.FUNCTION,), "newItem": ANY}, _list_replace),
    ],
    "reverse": [Form(_ONE, _reordered("list(a[len(a) - 1 - i] for i in range(len(a)))"))],
    "index of": [Form({"list": LIST, "match": ANY}, _index_of)],
    "distinct values": [Form(_ONE, _distinct)],
    "union": [Form(_ONE, lambda body, *lists: _distinct(body, _concatenated(body, *lists)), repeats=True)],
    "flatten": [Form(_ONE, _flatten)],
    "sort": [Form(_ONE, _sort), Form({"list": LIST, "precedes": (Kind.FUNCTION,)}, _sort)],
}
