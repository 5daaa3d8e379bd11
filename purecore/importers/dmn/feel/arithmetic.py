"""FEEL's arithmetic: on numbers of 34 digits, on strings, and on dates, times and durations."""

from __future__ import annotations

from purecore.importers.dmn.codes import Mismatch, Untranslatable
from purecore.importers.dmn.feel import operators
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.kinds import DATED, DURATIONS, MOST_DIGITS, Kind, Type, plain
from purecore.importers.dmn.feel.templates import fill
from purecore.importers.dmn.feel.terms import Body, Term
from purecore.model.values import is_number

_SCALED = {(Kind.SECONDS, "*"): "a * b", (Kind.SECONDS, "/"): "a / b"}
_SCALED |= {(Kind.MONTHS, "*"): "round_down(a * b)", (Kind.MONTHS, "/"): "round_down(a / b)"}
_MOVED = {
    (Kind.DATE, Kind.SECONDS): "add_days(a, div(b, 86400))",
    (Kind.DATE, Kind.MONTHS): "add_months(a, b)",
    (Kind.INSTANT, Kind.SECONDS): "add_seconds(a, b)",
    (Kind.INSTANT, Kind.MONTHS): "add_months(a, b)",
    (Kind.TIME, Kind.SECONDS): "(a + b) % 86400",
}


def long_number() -> Type:
    return Type(Kind.NUMBER, digits=MOST_DIGITS)


def operate(body: Body, operator: str, left: Term, right: Term) -> Term:
    try:
        if operator in ("=", "!=", "<", "<=", ">", ">="):
            return operators.compare(body, operator, left, right)
        if Kind.NULL in (left.type.kind, right.type.kind):
            return t.constant(None)
        return _arithmetic(body, operator, body.guarded(left), body.guarded(right))
    except Mismatch as problem:
        return operators.or_null(body, problem)


def time_of(body: Body, instant: Term) -> Term:
    type = Type(Kind.CLOCK, is_local=instant.type.is_local)
    return fill(body, "add_seconds(at, days_between(date(at), 1970-01-01) * 86400)", type, at=instant)


def midnight_of(body: Body, day: Term) -> Term:
    return fill(body, "add_seconds(1970-01-01T00:00:00Z, days_between(1970-01-01, day) * 86400)", Kind.INSTANT, day=day)


def _arithmetic(body: Body, operator: str, left: Term, right: Term) -> Term:
    for one, other in ((left, right), (right, left)):
        if operator in ("+", "-") and other.type.kind in (Kind.NUMBER, Kind.STRING):
            body.lessons.kind(one.type, Type(other.type.kind))
        elif operator not in ("+", "-") or (body.lessons.guessing and other.type.kind is Kind.UNKNOWN):
            body.lessons.kind(one.type, Type(Kind.NUMBER))
        elif body.lessons.guessing:
            body.lessons.kind(one.type, Type(Kind.DATE if other.type.kind in DURATIONS else other.type.kind))
    if left.type.kind is right.type.kind is Kind.NUMBER:
        return _of_numbers(body, operator, left, right)
    if (found := _of_others(body, operator, left, right)) is not None:
        return found
    kinds = f"{left.type.kind} and {right.type.kind}"
    if left.type.is_sure and right.type.is_sure and Kind.LIST not in (left.type.kind, right.type.kind):
        raise Mismatch(f"`{operator}` does not take {kinds}")
    raise Untranslatable(f"`{operator}` is not supported on {kinds}")


def _of_numbers(body: Body, operator: str, left: Term, right: Term) -> Term:
    """The language's sums and products are exact, so one that may pass 34 digits is rounded as FEEL rounds it."""
    first, second = left.type.digits, right.type.digits
    if operator == "/":
        body.divides = True
        amount = right.literal and right.literal.value
        ends = is_number(amount) and amount and not 1000 % amount
        type = Type(Kind.NUMBER, digits=min(first + 3, MOST_DIGITS)) if ends else long_number()
        return fill(body, "a / b", type, "b != 0", a=left, b=right)
    if operator == "**":
        return _power(body, left, right)
    is_open = operator == "*" or (left.literal and right.literal)
    digits = first + second if is_open else max(first, second) + (MOST_DIGITS in (first, second))
    value = t.binary(left.value, operator, right.value)
    value = t.call("decimal128", value) if digits > MOST_DIGITS else value
    return t.derived(value, Type(Kind.NUMBER, digits=min(digits, MOST_DIGITS)), left, right)


def _power(body: Body, base: Term, exponent: Term) -> Term:
    times = exponent.literal and exponent.literal.value
    if is_number(times) and times == 2 and 2 * base.type.digits <= MOST_DIGITS:
        return fill(body, "a * a", Type(Kind.NUMBER, digits=2 * base.type.digits), a=base)
    body.divides = True
    conditions = ("a != 0 or b >= 0", "a >= 0 or b % 1 == 0")
    return fill(body, "decimal128(pow(a, b))", long_number(), *conditions, a=base, b=exponent)


def _of_others(body: Body, operator: str, left: Term, right: Term) -> Term | None:
    is_turned = (operator, right.type.kind in DURATIONS) in (("+", False), ("*", True))
    if is_turned and (left.type.kind in DURATIONS or operator == "*"):
        left, right = right, left
    first, second = left.type.kind, right.type.kind
    if first is second and ((first in DURATIONS and operator in ("+", "-")) or (first, operator) == (Kind.STRING, "+")):
        return t.derived(t.binary(left.value, operator, right.value), first, left, right)
    if first is second and first in DURATIONS and operator == "/":
        body.divides = True
        return fill(body, "a / b", long_number(), "b != 0", a=left, b=right)
    if second is Kind.NUMBER and (first, operator) in _SCALED:
        body.divides |= operator == "/"
        return fill(body, _SCALED[first, operator], first, *["b != 0"] * (operator == "/"), a=left, b=right)
    if operator in ("+", "-") and second in DURATIONS:
        return _moved(body, left, right if operator == "+" else operators.minus(body, right))
    return _difference(body, left, right) if operator == "-" else None


def _moved(body: Body, start: Term, duration: Term) -> Term | None:
    kinds = start.type.kind, duration.type.kind
    if kinds == (Kind.CLOCK, Kind.SECONDS):
        return time_of(body, fill(body, "add_seconds(a, b % 86400)", plain(start.type), a=start, b=duration))
    return fill(body, _MOVED[kinds], plain(start.type), a=start, b=duration) if kinds in _MOVED else None


def _difference(body: Body, left: Term, right: Term) -> Term | None:
    left, right = operators.on_one_scale(body, left, right)
    first, second = left.type.kind, right.type.kind
    if first is second and first in (Kind.DATE, Kind.TIME):
        text = "a - b" if first is Kind.TIME else "days_between(b, a) * 86400"
        return fill(body, text, Kind.SECONDS, a=left, b=right)
    if first is not second and first in DATED and second in DATED:
        if left.type.is_local or right.type.is_local:
            raise Untranslatable("engines differ over a date that meets a date and time with no offset")
        left, right = (midnight_of(body, each) if each.type.kind is Kind.DATE else each for each in (left, right))
    elif first is not second or first not in (Kind.INSTANT, Kind.CLOCK):
        return None
    return fill(body, "seconds_between(b, a)", Kind.SECONDS, a=left, b=right)
