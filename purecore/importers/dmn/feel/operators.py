"""FEEL's comparisons and its three-valued logic."""

from __future__ import annotations

from datetime import UTC, date, datetime

from purecore.grammar.formatting.quoting import NOWHERE, literal, word
from purecore.grammar.nodes import expressions as nodes
from purecore.importers.dmn.codes import Mismatch, Untranslatable
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.kinds import DATED, DURATIONS, ORDERED, TIMES, Kind, Type, plain
from purecore.importers.dmn.feel.temporal import FIRST_MIDNIGHT
from purecore.importers.dmn.feel.terms import Body, Term
from purecore.model.values import is_number

# Some engines convert between these, and others do not.
CONVERTIBLE = (set(DATED), set(TIMES), set(DURATIONS))


def or_null(body: Body, problem: Mismatch) -> Term:
    body.lessons.note_null(problem)
    return t.constant(None)


def condition_of(body: Body, term: Term, user: str) -> Term:
    """What is not a boolean counts as null."""
    try:
        body.lessons.require(term.type, user, Kind.BOOLEAN)
    except Mismatch as problem:
        if term.type.kind is Kind.LIST:
            raise Untranslatable(f"{user} is not supported on a list") from None
        return or_null(body, problem)
    return body.guarded(term)


def as_clock(term: Term) -> Term:
    if term.type.kind is not Kind.TIME:
        return term
    return t.derived(t.call("add_seconds", literal(FIRST_MIDNIGHT), term.value), Type(Kind.CLOCK), term)


def on_one_scale(body: Body, left: Term, right: Term) -> tuple[Term, Term]:
    """Two times, of which one may have an offset."""
    if {left.type.is_local, right.type.is_local} == {True, False}:
        raise Untranslatable("engines differ over a time with an offset that meets one without")
    if {left.type.kind, right.type.kind} == set(TIMES):
        return as_clock(body.guarded(left)), as_clock(body.guarded(right))
    return left, right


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
    return verdict(holds, t.connected("or" if connective == "and" else "and", (each.is_false for each in conditions)))


def verdict(holds: nodes.Expression, fails: nodes.Expression) -> Term:
    """A condition that is null where it neither holds nor fails."""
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
    if consequent.type.is_static() or alternative.type.is_static():
        raise Untranslatable("it chooses between functions or ranges")
    return t.opaque(whole, type, nullable=bool(consequent.guards or alternative.guards))


def comparable(body: Body, subject: Term, other: Term, *, ordering: bool) -> Term:
    """Learn what a comparison shows of its two sides. Gives the second, as it is to be written."""
    lessons = body.lessons
    for one, two in ((subject, other), (other, subject)):
        one.type.refuse_hidden_times(two.type)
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
        kinds, sides = {subject.type.kind, other.type.kind}, (subject.type, other.type)
        is_alike = Kind.LIST in kinds or kinds in CONVERTIBLE
        problem = Mismatch if all(each.is_sure for each in sides) and not is_alike else Untranslatable
        raise problem(f"it compares {subject.type.kind} with {other.type.kind}")
    return other


def compare(body: Body, operator: str, left: Term, right: Term) -> Term:
    left, right = on_one_scale(body, left, right)
    if Kind.LIST in (left.type.kind, right.type.kind) and operator not in ("=", "!="):
        raise Untranslatable("an order is not supported on a list")
    right = comparable(body, left, right, ordering=operator not in ("=", "!="))
    if operator not in ("=", "!="):
        left, right = body.guarded(left), body.guarded(right)
        return t.derived(t.binary(left.value, operator, right.value), Kind.BOOLEAN, left, right)
    refuse_unlike_parts(left.type, right.type)
    if any(map(_has_fraction, (left, right))):
        raise Untranslatable("engines differ over whether a fraction of a second tells two times apart")
    if left.type.kind is Kind.NULL:
        left, right = right, left
    equal = t.binary(left.written, "==", right.written)
    return Term(equal if operator == "=" else t.negation(equal), Type(Kind.BOOLEAN))


def refuse_unlike_parts(one: Type, other: Type) -> None:
    if _differ_within(one, other):
        raise Untranslatable("it compares lists or contexts whose parts are of different types")


def _differ_within(one: Type, other: Type, depth: int = 8) -> bool:
    """FEEL gives null for these, where the language could take a duration for its number of seconds."""
    pairs = [(one.item, other.item), *((slot, other.fields.get(key)) for key, slot in one.fields.items())]
    return len({one.kind, other.kind} - {Kind.NULL, Kind.UNKNOWN}) > 1 or any(
        _differ_within(a.type, b.type, depth - 1) for a, b in pairs if a and b and depth
    )


def _has_fraction(term: Term) -> bool:
    value = term.literal and term.literal.value
    if isinstance(value, datetime):
        return bool(value.microsecond)
    return term.type.kind is Kind.TIME and is_number(value) and value != int(value)


def minus(body: Body, term: Term) -> Term:
    body.lessons.require(term.type, "`-`", Kind.NUMBER, *DURATIONS)
    if term.literal and is_number(amount := term.literal.value):
        return Term(literal(-amount if isinstance(amount, int) else amount.copy_negate()), term.type)
    term = body.guarded(term)
    return t.derived(nodes.Unary(word("-"), term.value, NOWHERE), plain(term.type), term)
