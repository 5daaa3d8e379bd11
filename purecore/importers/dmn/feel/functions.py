"""FEEL's built-in functions and properties that have an exact counterpart."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from purecore.grammar.formatting.quoting import NOWHERE, literal
from purecore.grammar.nodes import expressions as nodes
from purecore.importers.dmn.codes import Untranslatable
from purecore.importers.dmn.feel import operators
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.kinds import DURATIONS, ORDERED, Kind, Slot, Type, item_of, plain
from purecore.importers.dmn.feel.temporal import SECONDS_IN_A_DAY, read_temporal
from purecore.importers.dmn.feel.terms import Body, Term
from purecore.model.patterns import PatternError, compile_pattern

_NUMBER, _STRING, _LIST = (Kind.NUMBER,), (Kind.STRING,), (Kind.LIST,)
_MOST_PLACES = 34


class _Function(NamedTuple):
    """The parameters are FEEL's own, with the kinds that each takes. Null for any of them gives null."""

    parameters: Mapping[str, tuple[Kind, ...]]
    translate: Callable[..., Term]


def call_built_in(body: Body, function: str, positional: Sequence[Term], named: Mapping[str, Term]) -> Term:
    if function in _OF_A_LIST and positional and (len(positional) > 1 or positional[0].type.kind in ORDERED):
        positional = [list_of(body, positional) if function in ("all", "any") else _list_unless_null(body, positional)]
    if (forms := _FUNCTIONS.get(function)) is None:
        raise Untranslatable(f"the function `{function}` is not supported")
    for form in forms:
        given = {**dict(zip(form.parameters, positional, strict=False)), **named}
        if given.keys() == form.parameters.keys() and len(given) == len(positional) + len(named):
            break
    else:
        raise Untranslatable(f"`{function}` is not supported with these arguments")
    arguments = []
    for parameter, kinds in form.parameters.items():
        if kinds:
            body.lessons.require(given[parameter].type, f"`{function}`", *kinds)
            if given[parameter].type.kind is Kind.NULL:
                return t.constant(None)
        arguments.append(body.guarded(given[parameter]) if kinds else given[parameter])
    return form.translate(body, *arguments)


def list_of(body: Body, items: Sequence[Term]) -> Term:
    type = Type(Kind.NULL)
    for item in items:
        type = body.lessons.joined(type, item.type)
    slot = Slot(type, any(item.guards for item in items)) if items else None
    return Term(nodes.ListDisplay(tuple(item.written for item in items), NOWHERE), Type(Kind.LIST, item=slot))


def _list_unless_null(body: Body, items: Sequence[Term]) -> Term:
    present = list(map(body.guarded, items))
    whole = list_of(body, [Term(item.value, item.type) for item in present])
    return t.derived(whole.value, whole.type, *present)


def list_contains(body: Body, whole: Term, element: Term) -> Term:
    if not isinstance(whole.value, nodes.ListDisplay):
        operators.comparable(body, t.stored(whole.value, item_of(whole.type)), element, ordering=False)
    else:
        operators.comparable(body, element, Term(whole.value, item_of(whole.type).type), ordering=False)
        for item in whole.value.items:
            if isinstance(item, nodes.Literal):
                operators.comparable(body, element, t.constant(item.value, element.type.kind), ordering=False)
    return t.derived(t.binary(element.written, "in", whole.value), Kind.BOOLEAN, whole)


def property_of(target: Term, name: str) -> Term | None:
    kind = target.type.kind
    if kind in (Kind.DATE, Kind.INSTANT) and name in ("year", "month", "day", "weekday"):
        day = target.value if kind is Kind.DATE else t.call("date", target.value)
        return t.derived(t.call(name, day), Kind.NUMBER, target)
    if (part := _PARTS.get((kind, name))) is None:
        return None
    unit, cycle = part

    def amount(size: nodes.Expression) -> nodes.Expression:
        whole = size if unit == 1 else t.call("floor", t.binary(size, "/", literal(unit)))
        return t.binary(whole, "%", literal(cycle)) if cycle else whole

    if kind is Kind.TIME:
        return t.derived(amount(target.value), Kind.NUMBER, target)
    sign = t.conditional(t.binary(target.value, "<", literal(0)), literal(-1), literal(1))
    return t.derived(t.binary(sign, "*", amount(t.call("abs", target.value))), Kind.NUMBER, target)


_PARTS = {
    (Kind.TIME, "hour"): (3600, 0),
    (Kind.TIME, "minute"): (60, 60),
    (Kind.TIME, "second"): (1, 60),
    (Kind.SECONDS, "days"): (SECONDS_IN_A_DAY, 0),
    (Kind.SECONDS, "hours"): (3600, 24),
    (Kind.SECONDS, "minutes"): (60, 60),
    (Kind.SECONDS, "seconds"): (1, 60),
    (Kind.MONTHS, "years"): (12, 0),
    (Kind.MONTHS, "months"): (1, 12),
}


def _same(function: str, kind: Kind | None = None) -> Callable[..., Term]:
    def translate(body: Body, *arguments: Term) -> Term:
        value = t.call(function, *(each.value for each in arguments))
        return t.derived(value, kind or arguments[0].type.kind, *arguments)

    return translate


def _over_items(function: str, *kinds: Kind) -> Callable[..., Term]:
    def translate(body: Body, whole: Term) -> Term:
        slot = item_of(whole.type)
        body.lessons.require(slot.type, f"`{function}`", *kinds)
        if slot.nullable:
            raise Untranslatable(f"`{function}` is not supported on items that may be null")
        size = t.call("len", whole.value)
        items = whole.value.items if isinstance(whole.value, nodes.ListDisplay) else ()
        filled = [] if items or function in ("all", "any") else [t.binary(size, ">", literal(0))]
        value = t.call(function, *(items if len(items) > 1 and function in ("min", "max") else [whole.value]))
        if function == "mean":
            body.divides = True
            value = t.binary(t.call("sum", whole.value), "/", literal(len(items)) if items else size)
        return t.derived(value, plain(slot.type), whole, unless_null=filled)

    return translate


def _places(scale: Term) -> int:
    if not scale.literal or type(places := scale.literal.value) is not int or abs(places) > _MOST_PLACES:
        raise Untranslatable("rounding is supported only to a constant number of places")
    return places


def _round_half_up(body: Body, number: Term, scale: Term) -> Term:
    return t.derived(t.call("round", number.value, literal(_places(scale))), Kind.NUMBER, number)


def _round_half_even(body: Body, number: Term, scale: Term) -> Term:
    """Halves go away from zero, unless the digit before is even. Then half the number is no tie, and rounds down."""
    number, places = body.shared(number), _places(scale)
    unit = Decimal(1).scaleb(-places)
    rest = t.binary(t.call("abs", number.value), "%", literal(2 * unit))
    down = t.binary(
        t.call("round", t.binary(number.value, "*", literal(Decimal("0.5"))), literal(places)), "*", literal(2)
    )
    value = t.conditional(t.binary(rest, "==", literal(unit / 2)), down, t.call("round", number.value, literal(places)))
    return t.derived(value, Kind.NUMBER, number)


def _remainder_is(rest: int) -> Callable[..., Term]:
    def translate(body: Body, number: Term) -> Term:
        return t.derived(t.binary(t.binary(number.value, "%", literal(2)), "==", literal(rest)), Kind.BOOLEAN, number)

    return translate


def _matches(body: Body, text: Term, pattern: Term) -> Term:
    if not pattern.literal:
        raise Untranslatable("`matches` is supported only with a constant pattern")
    written = str(pattern.literal.value)
    if re.search(r"-\[|&&", written):
        raise Untranslatable("a pattern that subtracts or intersects classes is not supported")
    try:
        compile_pattern(written)
    except PatternError as error:
        raise Untranslatable(f"its pattern is not supported ({error.message.rstrip('.')})") from None
    return t.derived(t.call("matches", text.value, pattern.value), Kind.BOOLEAN, text)


def _from_text(*kinds: Kind) -> Callable[..., Term]:
    def translate(body: Body, source: Term) -> Term:
        if source.type.kind in kinds:
            return source
        if source.type.kind is Kind.INSTANT and Kind.DATE in kinds:
            return t.derived(t.call("date", source.value), Kind.DATE, source)
        if source.literal and isinstance(text := source.literal.value, str):
            return t.constant(*read_temporal(text, *kinds))
        raise Untranslatable(f"making {kinds[0]} from {source.type.kind} is supported only for constant text")

    return translate


def _date_from_parts(body: Body, *parts: Term) -> Term:
    numbers = [part.literal and part.literal.value for part in parts]
    if not all(type(number) is int for number in numbers):
        raise Untranslatable("`date(year, month, day)` is supported only with constants")
    year, month, day = map(str, numbers)
    return t.constant(*read_temporal(f"{year:0>4}-{month:0>2}-{day:0>2}", Kind.DATE))


def _converter(*kinds: Kind) -> _Function:
    return _Function({"from": (*kinds, Kind.STRING, Kind.INSTANT)}, _from_text(*kinds))


_OF_A_LIST = {
    "min": ORDERED,
    "max": ORDERED,
    "sum": _NUMBER,
    "mean": _NUMBER,
    "all": (Kind.BOOLEAN,),
    "any": (Kind.BOOLEAN,),
}
_TWO_STRINGS = {"string": _STRING, "match": _STRING}
_ROUNDING = {"n": _NUMBER, "scale": _NUMBER}
_FUNCTIONS: Mapping[str, Sequence[_Function]] = {
    **{name: [_Function({"list": _LIST}, _over_items(name, *kinds))] for name, kinds in _OF_A_LIST.items()},
    "not": [_Function({"negand": (Kind.BOOLEAN,)}, operators.negate)],
    "abs": [_Function({"n": (Kind.NUMBER, *DURATIONS)}, _same("abs"))],
    "floor": [_Function({"n": _NUMBER}, _same("floor"))],
    "ceiling": [_Function({"n": _NUMBER}, _same("ceil"))],
    "decimal": [_Function(_ROUNDING, _round_half_even)],
    "round half up": [_Function(_ROUNDING, _round_half_up)],
    "modulo": [
        _Function(
            {"dividend": _NUMBER, "divisor": _NUMBER},
            lambda body, dividend, divisor: operators.divide(body, "%", dividend, divisor, Kind.NUMBER),
        )
    ],
    "odd": [_Function({"number": _NUMBER}, _remainder_is(1))],
    "even": [_Function({"number": _NUMBER}, _remainder_is(0))],
    "string length": [_Function({"string": _STRING}, _same("len", Kind.NUMBER))],
    "contains": [_Function(_TWO_STRINGS, _same("contains", Kind.BOOLEAN))],
    "starts with": [_Function(_TWO_STRINGS, _same("starts_with", Kind.BOOLEAN))],
    "ends with": [_Function(_TWO_STRINGS, _same("ends_with", Kind.BOOLEAN))],
    "matches": [_Function({"input": _STRING, "pattern": _STRING}, _matches)],
    "count": [_Function({"list": _LIST}, _same("len", Kind.NUMBER))],
    "list contains": [_Function({"list": _LIST, "element": ()}, list_contains)],
    "date": [_converter(Kind.DATE), _Function({"year": _NUMBER, "month": _NUMBER, "day": _NUMBER}, _date_from_parts)],
    "date and time": [_converter(Kind.INSTANT)],
    "time": [_converter(Kind.TIME)],
    "duration": [_converter(*DURATIONS)],
}
