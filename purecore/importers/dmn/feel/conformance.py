"""What DMN makes of a value where a type is declared: the value, a conversion of it, or null."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from purecore.grammar.formatting.quoting import NOWHERE, literal
from purecore.grammar.nodes import expressions as nodes
from purecore.importers.dmn.codes import Mismatch, Untranslatable
from purecore.importers.dmn.feel import containers, operators
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.arithmetic import midnight_of
from purecore.importers.dmn.feel.kinds import BOUNDS, TIMES, Kind, Slot, Type, item_of
from purecore.importers.dmn.feel.templates import fill
from purecore.importers.dmn.feel.terms import Body, Term
from purecore.model.values import value_text

_Pairs = frozenset[tuple[Type, Type]]


def _all(verdicts: Sequence[bool | None]) -> bool | None:
    return False if False in verdicts else None if None in verdicts else True


def conforms(
    actual: Type, declared: Type, parts: Mapping[str, Term] | None = None, seen: _Pairs = frozenset()
) -> bool | None:
    """None if it depends on the value."""
    if actual is declared or actual.kind is Kind.NULL or (actual, declared) in seen or declared.kind is Kind.UNKNOWN:
        return True
    if actual.kind is Kind.UNKNOWN:
        return True if actual.inferred or declared.inferred else None
    if actual.transposed:
        rows = Type(Kind.CONTEXT, fields={key: item_of(slot.type) for key, slot in actual.fields.items()}, closed=True)
        actual = Type(Kind.LIST, item=Slot(rows))
    if actual.kind is not declared.kind:
        is_alike = {actual.kind, declared.kind} == set(TIMES) or (declared.inferred and actual.kind is Kind.INSTANT)
        return is_alike or (declared.inferred and declared.kind not in (Kind.DATE, Kind.CONTEXT))
    seen |= {(actual, declared)}
    if actual.kind is Kind.LIST and declared.item and actual.item:
        items = [(each.type, each.parts) for each in parts.values()] if parts else [(actual.item.type, None)]
        return _all([conforms(type, declared.item.type, inner, seen) for type, inner in items])
    verdicts = []
    for key, slot in () if declared.inferred else declared.fields.items():
        if key in actual.fields:
            verdicts.append(conforms(actual.fields[key].type, slot.type, parts[key].parts if parts else None, seen))
        else:
            verdicts.append(True if actual.inferred else False if actual.closed else None)
    return _all(verdicts)


def converted(body: Body, term: Term, declared: Type) -> Term:
    """It raises `Mismatch` if the value cannot be of the type. Allowed values are not looked at."""
    body.lessons.kind(term.type, declared)
    if verdict := conforms(term.type, declared, term.parts):
        return term
    if verdict is None:
        raise Untranslatable(
            f"whether it gives {declared.name or declared.kind}, as is declared, depends on its inputs"
        )
    is_list = term.type.kind is Kind.LIST or term.type.transposed
    if declared.kind is Kind.LIST and conforms(term.type, item_of(declared).type, term.parts) and not is_list:
        return containers.as_list(body, term, "a list")
    takes_one = is_list and declared.kind is not Kind.LIST
    if takes_one and (item := only_item(body, containers.as_list(body, term, "a list"))).type.kind is not Kind.LIST:
        return converted(body, item, declared)
    if (term.type.kind, declared.kind) == (Kind.DATE, Kind.INSTANT):
        return midnight_of(body, term)
    wanted = f"`{declared.name}`" if declared.name else declared.kind
    raise Mismatch(f"{term.type.kind} does not fit where {wanted} is declared")


def only_item(body: Body, whole: Term) -> Term:
    if (items := whole.items) is not None:
        if len(items) != 1:
            raise Mismatch(f"it gives a list of {len(items)} where one value is wanted")
        return items[0]
    slot = item_of(whole.type)
    found = fill(body, "xs[0]", slot.type, "len(xs) == 1", xs=whole)
    return t.opaque(found.written, slot.type, nullable=True) if slot.nullable else found


def as_declared(body: Body, term: Term, declared: Type) -> Term:
    try:
        return as_allowed(body, converted(body, term, declared), declared)
    except Mismatch as problem:
        return operators.or_null(body, problem)


def is_allowed(body: Body, term: Term, declared: Type) -> bool:
    """Whether a value of the right sort is certainly null or among the allowed ones."""
    return term.type.is_static() or not any(_limits(body, term, declared))


def as_allowed(body: Body, term: Term, declared: Type) -> Term:
    """Null where the value is not among the allowed ones."""
    whole = containers.as_list(body, term, "a list") if term.type.transposed and declared.item else term
    if is_allowed(body, whole, declared):
        return term
    if term.literal:
        return operators.or_null(body, Mismatch(f"{value_text(term.literal.value)} is not among the allowed values"))
    term = body.shared(body.guarded(whole))
    return t.derived(term.value, term.type, term, unless_null=_limits(body, attrs.evolve(term, guards=()), declared))


def if_allowed(body: Body, result: Term, arguments: Iterable[tuple[Term, Type]]) -> Term:
    """A call gives null if an argument is not among the allowed values of its parameter."""
    unsure = [(body.shared(body.guarded(term)), type) for term, type in arguments if not is_allowed(body, term, type)]
    holds = t.connected("and", (each for term, type in unsure for each in _limits(body, term, type)))
    return operators.choose(body, Term(holds, Type(Kind.BOOLEAN)), result, t.constant(None))


def _limits(body: Body, term: Term, declared: Type, seen: frozenset[Type] = frozenset()) -> Iterator[nodes.Expression]:
    """What must hold for a value of the right sort to be among the allowed ones."""
    type, found = term.type, list[nodes.Expression]()
    if type is declared or type.kind is not declared.kind or declared in seen or type.transposed:
        return
    outcomes = type.members or (t.outcomes(term.written) if _is_constant(term.written) else None)
    if not (outcomes and all(each is None or declared.allows(each) for each in outcomes)):
        if declared.members:
            found.append(t.binary(term.value, "in", nodes.ListDisplay(tuple(map(literal, declared.members)), NOWHERE)))
        lacking = (pair for pair in declared.bounds.items() if pair not in type.bounds.items())
        found += (t.binary(term.value, BOUNDS[key], literal(bound)) for key, bound in lacking)
    for key, slot in declared.fields.items():
        if key in type.fields:
            part = term.parts[key] if term.parts else t.stored(t.member(term.value, key), type.fields[key])
            found += _limits(body, part, slot.type, seen | {declared})
    if declared.item and type.item:
        with body.loop("item", type.item) as (variable, item):
            if inner := list(_limits(body, item, declared.item.type, seen | {declared})):
                found.append(t.aggregate("all", t.connected("and", inner), variable, term.value))
    if found and term.guards:
        inside = t.connected("and", (*term.guards, *found))
        found = [t.connected("or", (t.binary(term.written, "==", t.NULL), inside))]
    yield from found


def _is_constant(expression: nodes.Expression) -> bool:
    if isinstance(expression, nodes.Conditional):
        return _is_constant(expression.consequent) and _is_constant(expression.alternative)
    return isinstance(expression, nodes.Literal)


def bound(body: Body, formals: Mapping[str, Type], positional: Sequence[Term], named: Mapping[str, Term]) -> list[Term]:
    """The arguments of a call, in order. It raises `Mismatch` if the function is not called."""
    if named.keys() - formals.keys() or (named and positional) or (not named and len(positional) != len(formals)):
        raise Mismatch("it calls a function with other arguments than that takes")
    given = list(positional) or [named.get(key, t.constant(None)) for key in formals]
    return [converted(body, argument, type) for argument, type in zip(given, formals.values(), strict=True)]
