"""FEEL's operators, with its three-valued logic and its null for a division by zero."""

from __future__ import annotations

from datetime import UTC, date, datetime
from functools import reduce

from purecore.grammar.formatting.quoting import NOWHERE, literal, word
from purecore.grammar.nodes import expressions as nodes
from purecore.importers.dmn.codes import Untranslatable
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.kinds import DURATIONS, ORDERED, Kind, Type
from purecore.importers.dmn.feel.temporal import SECONDS_IN_A_DAY
from purecore.importers.dmn.feel.terms import Body, Term
from purecore.model.values import is_number

_HIGHEST_POWER = 32
_ON_WHOLE_NUMBERS = {"+": int.__add__, "-": int.__sub__, "*": int.__mul__}


def operate(body: Body, operator: str, left: Term, right: Term) -> Term:
    if operator in ("and", "or"):
        return connect(body, operator, [left, right])
    if operator in ("=", "!=", "<", "<=", ">", ">="):
        return compare(body, operator, left, right)
    if Kind.NULL in (left.type.kind, right.type.kind):
        return t.constant(None)
    return _arithmetic(body, operator, body.guarded(left), body.guarded(right))


def condition_of(body: Body, term: Term, user: str) -> Term:
    body.lessons.require(term.type, user, Kind.BOOLEAN)
    return body.guarded(term)


def connect(body: Body, connective: str, parts: list[Term]) -> Term:
    """One false operand makes `and` false and one true operand makes `or` true, even if the others are null."""
    conditions = [condition_of(body, part, f"`{connective}`") for part in parts]
    known: list[nodes.Expression] = []
    for each in conditions:
        if each.knowing(known).guards:
            break
        known += t.operands(each.value, "and") if connective == "and" else refuted_by(each.value)
    else:
        return Term(t.connected(connective, (each.value for each in conditions)), Type(Kind.BOOLEAN))
    holds = t.connected(connective, (each.is_true for each in conditions))
    fails = t.connected("or" if connective == "and" else "and", (each.is_false for each in conditions))
    whole = t.conditional(holds, t.TRUE, t.conditional(fails, t.FALSE, t.NULL))
    return Term(holds, Type(Kind.BOOLEAN), (t.connected("or", (holds, fails)),), whole, truth=(holds, fails))


def refuted_by(condition: nodes.Expression) -> list[nodes.Expression]:
    """What holds where a condition is false."""
    return [t.negation(each) for each in t.operands(condition, "or")]


def negate(body: Body, term: Term) -> Term:
    term = condition_of(body, term, "`not`")
    return t.derived(t.negation(term.value), Kind.BOOLEAN, term)


def choose(body: Body, condition: Term, consequent: Term, alternative: Term) -> Term:
    """A condition that is null chooses the alternative."""
    holds = condition_of(body, condition, "`if`").is_true
    if holds in (t.TRUE, t.FALSE):
        return consequent if holds == t.TRUE else alternative
    consequent, alternative = consequent.knowing(t.operands(holds, "and")), alternative.knowing(refuted_by(holds))
    whole = t.conditional(holds, consequent.written, alternative.written)
    type = body.lessons.joined(consequent.type, alternative.type)
    if type.kind is Kind.NULL:
        return t.constant(None)
    return t.opaque(whole, type, nullable=bool(consequent.guards or alternative.guards))


def comparable(body: Body, subject: Term, other: Term, *, ordering: bool) -> Term:
    """Learn what a comparison shows of its two sides. Gives the second, as it is to be written."""
    lessons = body.lessons
    for one, two in ((subject, other), (other, subject)):
        lessons.kind(one.type, two.type)
        if ordering:
            lessons.require(one.type, "an order", *ORDERED)
            lessons.ordered(one.type)
        elif two.type.kind is Kind.NULL:
            lessons.nullable(one.slot)
        elif two.literal and two.type.kind is one.type.kind:
            lessons.member(one.type, two.literal.value)
    if subject.type.kind is Kind.INSTANT and other.literal and type(day := other.literal.value) is date:
        return t.constant(datetime(day.year, day.month, day.day, tzinfo=UTC))
    if len({subject.type.kind, other.type.kind} - {Kind.NULL, Kind.UNKNOWN}) > 1:
        raise Untranslatable(f"it compares {subject.type.kind} with {other.type.kind}")
    return other


def compare(body: Body, operator: str, left: Term, right: Term) -> Term:
    right = comparable(body, left, right, ordering=operator not in ("=", "!="))
    if operator not in ("=", "!="):
        left, right = body.guarded(left), body.guarded(right)
        return t.derived(t.binary(left.value, operator, right.value), Kind.BOOLEAN, left, right)
    if left.type.kind is Kind.NULL:
        left, right = right, left
    equal = t.binary(left.written, "==", right.written)
    return Term(equal if operator == "=" else t.negation(equal), Type(Kind.BOOLEAN))


def minus(body: Body, term: Term) -> Term:
    body.lessons.require(term.type, "`-`", Kind.NUMBER, *DURATIONS)
    if term.literal and is_number(amount := term.literal.value):
        return t.constant(-amount if isinstance(amount, int) else amount.copy_negate(), term.type.kind)
    term = body.guarded(term)
    return t.derived(nodes.Unary(word("-"), term.value, NOWHERE), term.type.kind, term)


def divide(body: Body, operator: str, left: Term, right: Term, kind: Kind) -> Term:
    """`/` or `%`."""
    body.divides |= operator == "/"
    if right.literal and right.literal.value == 0:
        return t.constant(None)
    nonzero = [] if right.literal else [t.binary(right.value, "!=", literal(0))]
    return t.derived(t.binary(left.value, operator, right.value), kind, left, right, unless_null=nonzero)


def _arithmetic(body: Body, operator: str, left: Term, right: Term) -> Term:
    for one, other in ((left, right), (right, left)):
        if operator in ("+", "-") and other.type.kind in (Kind.NUMBER, Kind.STRING):
            body.lessons.kind(one.type, Type(other.type.kind))
        elif operator not in ("+", "-") or body.lessons.guessing:
            body.lessons.kind(one.type, Type(Kind.NUMBER))
    first, second = left.type.kind, right.type.kind
    numbers = first is second is Kind.NUMBER
    scaled = first in DURATIONS and second is Kind.NUMBER
    kind = None
    match operator:
        case "+" | "-" if first is second and first in (Kind.NUMBER, *DURATIONS):
            kind = first
        case "+" if first is second is Kind.STRING:
            kind = first
        case "*" if numbers or {first, second} == {Kind.NUMBER, Kind.SECONDS}:
            kind = Kind.NUMBER if numbers else Kind.SECONDS
        case "/" if numbers or (first is second and first in DURATIONS):
            return divide(body, "/", left, right, Kind.NUMBER)
        case "/" if scaled and first is Kind.SECONDS:
            return divide(body, "/", left, right, first)
        case "**" if numbers:
            return _power(body, left, right)
        case "-" if first is second is Kind.DATE:
            days = t.call("days_between", right.value, left.value)
            return t.derived(t.binary(days, "*", literal(SECONDS_IN_A_DAY)), Kind.SECONDS, left, right)
        case "+" | "-" if first is Kind.DATE and second is Kind.SECONDS:
            seconds = right.value if operator == "+" else minus(body, right).value
            if isinstance(seconds, nodes.Literal) and is_number(seconds.value):
                whole_days: nodes.Expression = literal(int(seconds.value * 10**9) // (SECONDS_IN_A_DAY * 10**9))
            else:
                whole_days = t.call("floor", t.binary(seconds, "/", literal(SECONDS_IN_A_DAY)))
            return t.derived(t.call("add_days", left.value, whole_days), Kind.DATE, left, right)
    if kind is None:
        raise Untranslatable(f"`{operator}` is not supported on {first} and {second}")
    return t.derived(t.binary(left.value, operator, right.value), kind, left, right)


def _power(body: Body, base: Term, exponent: Term) -> Term:
    power = _whole_constant(exponent.written)
    if power is None or abs(power) > _HIGHEST_POWER:
        raise Untranslatable(f"`**` is supported only with a constant whole exponent of at most {_HIGHEST_POWER}")
    base = body.shared(base)
    factors = [base.value] * abs(power) or [literal(1)]
    product = t.derived(reduce(lambda left, right: t.binary(left, "*", right), factors), Kind.NUMBER, base)
    return product if power >= 0 else divide(body, "/", t.constant(1), product, Kind.NUMBER)


def _whole_constant(expression: nodes.Expression) -> int | None:
    match expression:
        case nodes.Literal(value) if is_number(value) and value == int(value):
            return int(value)
        case nodes.Binary(operator=operator, left=left, right=right) if operator.text in _ON_WHOLE_NUMBERS:
            first, second = _whole_constant(left), _whole_constant(right)
            return None if first is None or second is None else _ON_WHOLE_NUMBERS[operator.text](first, second)
    return None
