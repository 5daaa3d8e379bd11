"""The operators and the built-in functions, over values that depend on unknowns."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import reduce

from purecore.analysis.solver.arithmetic import dates
from purecore.analysis.solver.arithmetic import operations as arithmetic
from purecore.analysis.solver.arithmetic.linear import (
    ONE,
    ZERO,
    Linear,
    amount,
    choice,
    either,
    exactly,
    product,
    total,
)
from purecore.analysis.solver.arithmetic.operations import Divider, at_most, below, between, floor, is_multiple, is_zero
from purecore.analysis.solver.arithmetic.terms import (
    FALSE,
    TRUE,
    Store,
    Term,
    TooLarge,
    Variable,
    conjunction,
    disjunction,
    implication,
    negation,
)
from purecore.analysis.solver.symbolic import relations
from purecore.analysis.solver.symbolic.container_functions import ContainerFunctions, Visit
from purecore.analysis.solver.symbolic.space import NoValue
from purecore.analysis.solver.symbolic.stand_ins import likely, look_up, some_number
from purecore.analysis.solver.symbolic.text_functions import TextFunctions, evaluated
from purecore.analysis.solver.symbolic.text_relations import SPELT_KINDS, has_piece, length_of, moment_in, passes
from purecore.analysis.solver.symbolic.texts import TextCondition
from purecore.analysis.solver.symbolic.values import (
    Items,
    Members,
    Scalar,
    Symbolic,
    Text,
    Trail,
    merged,
    numeric,
    options,
    scalar,
    surely,
    text_of,
)
from purecore.model.intervals.sets import INFINITY
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.logic.operators import QUOTIENT_DIGITS
from purecore.model.patterns import PatternError, compile_pattern
from purecore.model.types import TEMPORAL
from purecore.model.types.base import Shape
from purecore.model.types.temporal import DAY_SECONDS, LAST_DAY

_MOST_CONCATENATIONS = 4096
_MOST_PLACES = 40
_HIGHEST_POWER = 8
# The seconds in each unit, and how many of it a clock counts.
_CLOCK = {"hour": (3600, 24), "minute": (60, 60), "second": (1, 60)}
# What each function that makes a value from its text gives.
_TEMPORAL = {each.function: each.shape for each in TEMPORAL.values()}
# The functions whose result is left open where a string that they read is unknown, or a power is high. A question
# that turns on such a result is `undecided`.
APPROXIMATED = frozenset(
    {"upper", "lower", "trim", "split", "pieces", "join", "replace", "text", "number", "slice", "keys", "values"}
    | {"pow", "exp", "log", "product", "leaves"}
    | {start + name for name, kind in _TEMPORAL.items() if kind not in SPELT_KINDS for start in ("", "read_")}
)


class Builtins:
    """One application. `depth` counts the comprehensions around it, so that each has its own arbitrary item."""

    def __init__(self, store: Store, divider: Divider, trail: Trail, depth: int) -> None:
        self._store, self._divider, self._trail, self._depth = store, divider, trail, depth
        self._containers, self._texts = ContainerFunctions(store, trail), TextFunctions(store, trail)

    def operate(self, operator: str, left: Symbolic, right: Symbolic) -> Symbolic:
        trail = self._trail
        match operator:
            case "==" | "!=":
                same = relations.equal(self._store, left, right)
                return surely(same if operator == "==" else negation(same))
            case "<" | ">=" | ">" | "<=":
                less = relations.precedes(*((left, right) if operator in ("<", ">=") else (right, left)), trail)
                return surely(negation(less) if "=" in operator else less)
            case "in":
                return surely(relations.is_in(self._store, left, right, trail, self._depth))
            case "+" if options(left, Text) and options(right, Text):
                return self._joined(left, right)
            case "+" if options(left, Items) and options(right, Items):
                return self._joined(left, right)
        first, second = trail.number(left), trail.number(right)
        if operator in "+-*":
            return numeric(product(first, second) if operator == "*" else first + second * int(f"{operator}1"))
        trail.fail("division_by_zero", is_zero(second))
        return numeric((self._divider.quotient if operator == "/" else arithmetic.remainder)(first, second))

    def index(self, whole: Symbolic, index: Symbolic) -> Symbolic:
        found = []
        for guard, payload in whole:
            if isinstance(payload, Members):
                found.append((guard, look_up(self._store, payload, self._trail.key(index, guard))[1]))
            elif isinstance(payload, Items):
                found.append((guard, payload.at(self._trail.index(index, payload.size, guard))))
            elif isinstance(payload, Text):
                place = self._trail.index(index, length_of(payload), guard)
                found.append((guard, self._texts.piece(payload, place, place + 1)))
            else:
                self._trail.fail("wrong_type", guard)
        return merged(found)

    def call(self, function: str, arguments: Sequence[Symbolic]) -> Symbolic:
        trail, first = self._trail, arguments[0]
        match function:
            case "len":
                return numeric(self._length(first))
            case "abs":
                return numeric(arithmetic.absolute(trail.number(first)))
            case "floor":
                return numeric(floor(trail.number(first)))
            case "ceil":
                return numeric(-floor(-trail.number(first)))
            case "round" | "round_even" | "round_up" | "round_down":
                return numeric(self._round(function, *arguments))
            case "min" | "max" if len(arguments) > 1:
                return self._extreme(function, Items((TRUE, each) for each in arguments), TRUE)
            case "min" | "max":
                return merged([(guard, self._extreme(function, x, guard)) for guard, x in trail.only(first, Items)])
            case "count":
                return numeric(choice([(guard, items.size) for guard, items in trail.only(first, Items)]))
            case "sum" | "any" | "all":
                return self.aggregate(function, first, lambda item: Visit(TRUE, item, Trail()))
            case "contains":
                return self.operate("in", arguments[1], first)
            case "starts_with" | "ends_with" | "matches":
                return surely(self._text_test(function, *arguments))
            case "date":
                return surely(Scalar(Shape.DATE, self._date(arguments)))
            case _ if function in _TEMPORAL:
                is_moment, moment = self._moment(first, _TEMPORAL[function])
                trail.require("bad_date", is_moment)
                return surely(moment)
            case "days_between":
                return numeric(self._day(arguments[1]) - self._day(first))
            case "add_days":
                later = self._day(first) + self._trail.whole(arguments[1])
                trail.require("bad_date", between(1, later, LAST_DAY))
                return surely(Scalar(Shape.DATE, later))
            case "weekday":
                return numeric(dates.weekday(self._calendar_day(first)))
            case "year" | "month" | "day":
                return numeric(dates.parts_of(self._calendar_day(first))[("year", "month", "day").index(function)])
            case "add_months":
                return self._add_months(*arguments)
            case "add_seconds":
                return self._add_seconds(*arguments)
            case "seconds_between":
                start = self._instant(first)
                return numeric(self._instant(arguments[1]).amount - start.amount)
            case "hour" | "minute" | "second":
                instant, (unit, most) = self._instant(first), _CLOCK[function]
                units = floor((instant.amount + instant.offset * 60) * Fraction(1, unit))
                return numeric(arithmetic.remainder(units, exactly(most)))
            case "offset_minutes":
                return numeric(self._instant(first).offset)
            case "div":
                dividend, divisor = map(trail.number, arguments)
                trail.fail("division_by_zero", is_zero(divisor))
                return numeric(arithmetic.whole_quotient(dividend, divisor))
            case "pow":
                return self._power(arguments)
            case "decimal128":
                return numeric(self._divider.quotient(trail.number(first), ONE))
            case "exp" | "log" | "product":
                return self._left_open(function, first)
            case _ if kind := _TEMPORAL.get(function.removeprefix("read_")):
                is_moment, moment = self._moment(tuple(trail.only(first, Text)), kind)
                return merged([(is_moment, surely(moment)), (negation(is_moment), surely(None))])
            case "leaves":
                raise NoValue
            case "flatten":
                return merged([(guard, self._containers.flatten(x, guard)) for guard, x in trail.only(first, Items)])
            case "without":
                return self._containers.without(*arguments)
            case "put":
                return self._containers.put(*arguments)
            case "range":
                return self._containers.range(arguments)
            case "slice":
                return self._slice(*arguments)
            case "sorted":
                lists = trail.only(first, Items)
                pairs = [(guard, x, x) for guard, x in lists]
                if len(arguments) > 1:
                    pairs = [(conjunction(a, b), x, y) for b, y in trail.only(arguments[1], Items) for a, x in lists]
                return merged([(guard, self._containers.sorted(x, y, guard)) for guard, x, y in pairs])
            case "keys" | "values":
                return merged([(g, self._containers.listing(function, x)) for g, x in trail.only(first, Members)])
        assert function in APPROXIMATED, f"The solver must know `{function}`, or leave its result open."
        return self._texts.call(function, arguments)

    def aggregate(self, function: str, source: Symbolic, visit: Callable[[Symbolic], Visit]) -> Symbolic:
        if function == "list":
            return merged([(g, self._containers.gathered(x, visit, g)) for g, x in self._trail.only(source, Items)])
        gather = self._total if function in ("sum", "count") else self._search
        return merged([(guard, gather(function, x, visit, guard)) for guard, x in self._trail.only(source, Items)])

    def _total(self, function: str, items: Items, visit: Callable[[Symbolic], Visit], when: Term) -> Symbolic:
        def share(item: Symbolic, trail: Trail, guard: Term) -> Linear:
            seen = visit(item)
            trail.follow(seen.trail, guard)
            value = ONE if function == "count" else trail.number(seen.value, conjunction(guard, seen.passes))
            return either(seen.passes, value, ZERO)

        shares = [either(has, share(item, self._trail, conjunction(when, has)), ZERO) for has, item in items.entries()]
        if (tail := items.tail) is not None:
            each = share(tail.item(self._depth), trail := Trail(), TRUE)
            self._fail_in_tail(items, trail, conjunction(when, tail.exists), each)
            shares.append(either(tail.exists, self._tail_total(items, tail.size, each), ZERO))
        return numeric(total(shares))

    def _tail_total(self, items: Items, size: Linear, each: Linear) -> Linear:
        if not each.terms:
            return size * each.value
        key, grid = ("total", items, each), each.grid
        if key not in self._store.terms:
            low, high = each.bounds
            ends = 0 if low >= 0 else -INFINITY, 0 if high <= 0 else INFINITY
            variable = self._store.terms[key] = Variable(self._store, *ends, real=grid is None)
            whole = amount(variable) * (grid or 1)
            lower = TRUE if low == -INFINITY else at_most(size * low, whole)
            upper = TRUE if high == INFINITY else at_most(whole, size * high)
            variable.definition = implication(below(ZERO, size), conjunction(lower, upper))
        return amount(self._store.terms[key]) * (grid or 1)

    def _search(self, function: str, items: Items, visit: Callable[[Symbolic], Visit], when: Term) -> Symbolic:
        def decides(item: Symbolic, trail: Trail, guard: Term) -> Term:
            seen = visit(item)
            trail.follow(seen.trail, guard)
            verdict = trail.truth(seen.value, conjunction(guard, seen.passes))
            return conjunction(seen.passes, verdict if function == "any" else negation(verdict))

        found = FALSE
        for has, item in items.entries():
            if (is_read := conjunction(when, has, negation(found))) is not FALSE:
                found = disjunction(found, conjunction(has, decides(item, self._trail, is_read)))
        if (tail := items.tail) is not None:
            each = decides(tail.item(self._depth), trail := Trail(), TRUE)
            self._fail_in_tail(items, trail, conjunction(when, tail.exists, negation(found)), each)
            found = disjunction(found, conjunction(tail.exists, relations.somewhere(self._store, items, each)))
        return surely(found if function == "any" else negation(found))

    def _fail_in_tail(self, items: Items, trail: Trail, when: Term, key: Hashable) -> None:
        for code in trail.faults:
            self._trail.fail(code, conjunction(when, self._store.flag(code, items, key, *trail.faults.items())))

    def _extreme(self, function: str, items: Items, when: Term) -> Symbolic:
        self._trail.fail("empty_list", conjunction(when, is_zero(items.size)))
        entries = list(items.entries())
        if items.tail is not None:
            entries.append((items.tail.exists, items.tail.item(function)))
        best: Symbolic = ()
        has_best = FALSE
        for has, item in entries:
            pair = (item, best) if function == "min" else (best, item)
            beats = relations.precedes(*pair, self._trail, conjunction(when, has, has_best))
            takes = conjunction(has, implication(has_best, beats))
            best = merged([(takes, item), (negation(takes), best)]) if best else item
            has_best = disjunction(has_best, has)
        return best

    def _joined(self, left: Symbolic, right: Symbolic) -> Symbolic:
        heads, rests = options(left, Text), options(right, Text)
        fronts, backs = options(left, Items), options(right, Items)
        if len(heads) * len(rests) + len(fronts) * len(backs) > _MOST_CONCATENATIONS:
            raise TooLarge
        found = [(conjunction(a, b), surely(text_of(*x.pieces, *y.pieces))) for a, x in heads for b, y in rests]
        found += [(conjunction(a, b), self._containers.joined(x, y)) for a, x in fronts for b, y in backs]
        if max(len(heads) + len(rests), len(fronts) + len(backs)) < len(left) + len(right):
            (has_first, first), (has_second, second) = scalar(left, Shape.DECIMAL), scalar(right, Shape.DECIMAL)
            found.append((conjunction(has_first, has_second), numeric(first.amount + second.amount)))
            self._trail.require("wrong_type", disjunction(*(guard for guard, _ in found)))
        return merged(found)

    def _slice(self, whole: Symbolic, start: Symbolic, end: Symbolic) -> Symbolic:
        found = []
        for guard, payload in whole:
            if isinstance(payload, Items):
                found.append((guard, self._containers.slice(payload, start, end, guard)))
            elif isinstance(payload, Text):
                found.append((guard, self._texts.slice(payload, start, end, guard)))
            else:
                self._trail.fail("wrong_type", guard)
        return merged(found)

    def _left_open(self, function: str, argument: Symbolic) -> Symbolic:
        store, trail, key = self._store, self._trail, (function, argument)
        if (exact := evaluated(FUNCTIONS[function].apply, [argument], trail, TRUE)) is not None:
            return exact
        if function == "product":
            # Its items are those of a sum.
            self.call("sum", [argument])
        elif (number := trail.number(argument)) and function == "log":
            trail.fail("bad_number", at_most(number, ZERO))
        trail.fail("too_large", negation(likely(store, key)))
        return numeric(some_number(store, key, least=0 if function == "exp" else -INFINITY, real=True))

    def _power(self, arguments: Sequence[Symbolic]) -> Symbolic:
        store, trail = self._store, self._trail
        if (exact := evaluated(FUNCTIONS["pow"].apply, arguments, trail, TRUE)) is not None:
            return exact
        base, exponent = map(trail.number, arguments)
        trail.fail("division_by_zero", conjunction(is_zero(base), below(exponent, ZERO)))
        trail.fail("bad_number", conjunction(below(base, ZERO), negation(is_multiple(exponent, Fraction(1)))))
        places = None if base.grid is None else arithmetic.places_of(base.grid)
        if places is not None and not exponent.terms and exponent.value in range(_HIGHEST_POWER + 1):
            times = int(exponent.value)
            if not places or (max(map(abs, base.bounds)) * 10**places) ** times < 10**QUOTIENT_DIGITS:
                return numeric(reduce(product, [base] * times, ONE))
        key = ("pow", base, exponent)
        trail.fail("too_large", negation(likely(store, key)))
        return numeric(some_number(store, key, least=0 if base.bounds[0] >= 0 else -INFINITY, real=True))

    def _length(self, value: Symbolic) -> Linear:
        found = []
        for guard, payload in value:
            if isinstance(payload, Text | Items):
                found.append((guard, length_of(payload) if isinstance(payload, Text) else payload.size))
            elif isinstance(payload, Members):
                found.append((guard, payload.size()))
            else:
                self._trail.fail("wrong_type", guard)
        return choice(found)

    def _round(self, function: str, value: Symbolic, places: Symbolic = ((TRUE, None),)) -> Linear:
        is_given = negation(disjunction(*(guard for guard, payload in places if payload is None)))
        digits, number = either(is_given, self._trail.whole(places, is_given), ZERO), self._trail.number(value)
        low, high = digits.bounds
        counts = range(math.ceil(max(low, -_MOST_PLACES)), math.floor(min(high, _MOST_PLACES)) + 1)
        found = [(is_zero(digits - count), _rounded(function, number, count)) for count in counts]
        if (is_vast := negation(between(-_MOST_PLACES, digits, _MOST_PLACES))) is not FALSE:
            anything = Variable(self._store, -INFINITY, INFINITY, real=True)
            anything.cap = negation(is_vast)
            self._trail.fail("too_large", conjunction(is_vast, below(ZERO, amount(anything))))
            found.append((is_vast, amount(Variable(self._store, -INFINITY, INFINITY, real=True))))
        return choice(found)

    def _text_test(self, function: str, text: Symbolic, operand: Symbolic) -> Term:
        ways = []
        pieces = self._trail.only(operand, Text)
        patterns = {piece: self._is_pattern(piece) for _, piece in pieces} if function == "matches" else {}
        for guard, piece in pieces:
            self._trail.require("bad_pattern", patterns.get(piece, TRUE), guard)
        for whole_guard, whole in self._trail.only(text, Text):
            for guard, piece in pieces:
                if function != "matches":
                    verdict = has_piece(function, whole, piece)
                elif piece.known is None:
                    verdict = self._store.flag(function, whole, piece)
                else:
                    verdict = passes(whole, TextCondition(function, piece.known)) if patterns[piece] is TRUE else FALSE
                ways.append(conjunction(whole_guard, guard, verdict))
        return disjunction(*ways)

    def _is_pattern(self, text: Text) -> Term:
        if text.known is None:
            return self._store.flag("is a pattern", text)
        try:
            compile_pattern(text.known)
        except PatternError:
            return FALSE
        return TRUE

    def _moment(self, value: Symbolic, kind: Shape) -> tuple[Term, Scalar]:
        """When a value is, or spells, a date or an instant; and which."""
        found = [scalar(value, kind)]
        for guard, text in options(value, Text):
            is_moment, moment = moment_in(text, kind)
            found.append((conjunction(guard, is_moment), moment))
        moments = merged([(guard, surely(moment)) for guard, moment in found])
        return disjunction(*(guard for guard, _ in found)), scalar(moments, kind)[1]

    def _day(self, value: Symbolic) -> Linear:
        is_day, day = self._moment(value, Shape.DATE)
        self._trail.require("wrong_type", is_day)
        return day.amount

    def _date(self, arguments: Sequence[Symbolic]) -> Linear:
        if len(arguments) == 3:
            ordinal, exists = dates.ordinal_of(*map(self._trail.whole, arguments))
            self._trail.require("bad_date", exists)
            return ordinal
        (is_day, day), (is_instant, instant) = (
            self._moment(arguments[0], kind) for kind in (Shape.DATE, Shape.INSTANT)
        )
        self._trail.require("bad_date", disjunction(is_day, is_instant))
        return either(is_day, day.amount, _local_day(instant))

    def _instant(self, value: Symbolic) -> Scalar:
        is_instant, instant = self._moment(value, Shape.INSTANT)
        self._trail.require("wrong_type", is_instant)
        return instant

    def _calendar_day(self, value: Symbolic) -> Linear:
        (is_day, day), (is_instant, instant) = (self._moment(value, kind) for kind in (Shape.DATE, Shape.INSTANT))
        self._trail.require("wrong_type", disjunction(is_day, is_instant))
        return day.amount if is_instant is FALSE else either(is_day, day.amount, _local_day(instant))

    def _add_months(self, start: Symbolic, months: Symbolic) -> Symbolic:
        today = self._calendar_day(start)
        year, month, day = dates.parts_of(today)
        count = year * 12 + month - 1 + self._trail.whole(months)
        year = floor(count * Fraction(1, 12))
        month = count - year * 12 + 1
        self._trail.require("bad_date", between(1, year, 9999))
        # A month has at least 28 days.
        later = dates.ordinal_of(year, month, either(below(day, exactly(28)), day, exactly(28)))[0]
        for last in (29, 30, 31):
            is_there = conjunction(at_most(exactly(last), day), dates.ordinal_of(year, month, exactly(last))[1])
            later += either(is_there, ONE, ZERO)
        is_instant, instant = self._moment(start, Shape.INSTANT)
        moved = instant._replace(amount=instant.amount + (later - today) * DAY_SECONDS)
        return merged([(is_instant, surely(moved)), (negation(is_instant), surely(Scalar(Shape.DATE, later)))])

    def _add_seconds(self, start: Symbolic, seconds: Symbolic) -> Symbolic:
        instant = self._instant(start)
        shift = floor(self._trail.number(seconds) * (1 / dates.MICROSECOND)) * dates.MICROSECOND
        later = instant._replace(amount=instant.amount + shift)
        self._trail.require("bad_date", between(1, _local_day(later), LAST_DAY))
        return surely(later)


def _local_day(instant: Scalar) -> Linear:
    return floor((instant.amount + instant.offset * 60) * Fraction(1, DAY_SECONDS))


def _rounded(function: str, value: Linear, places: int) -> Linear:
    if function == "round":
        return arithmetic.rounded(value, places)
    scale = Fraction(10) ** places
    scaled = value * scale
    if scaled.denominator == 1 and not scaled.real:
        return value
    if function == "round_even":
        nearest = floor(scaled + exactly(Fraction(1, 2)))
        is_odd_tie = conjunction(
            is_zero(scaled + exactly(Fraction(1, 2)) - nearest), negation(is_multiple(nearest, Fraction(2)))
        )
        return (nearest - either(is_odd_tie, ONE, ZERO)) * (1 / scale)
    goes_down = at_most(ZERO, value) if function == "round_down" else below(value, ZERO)
    return either(goes_down, floor(scaled), -floor(-scaled)) * (1 / scale)
