"""Equality, order, membership and validity of values that depend on unknowns."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from itertools import combinations
from typing import assert_never

from purecore.analysis.solver.arithmetic.linear import ZERO, Linear, exactly
from purecore.analysis.solver.arithmetic.operations import at_most, below, is_multiple, is_zero
from purecore.analysis.solver.arithmetic.terms import (
    FALSE,
    TRUE,
    Store,
    Term,
    conjunction,
    constant_truth,
    disjunction,
    equivalence,
    implication,
    negation,
)
from purecore.analysis.solver.symbolic.stand_ins import look_up
from purecore.analysis.solver.symbolic.text_relations import (
    has_piece,
    length_of,
    moment_in,
    passes,
    text_below,
    texts_equal,
)
from purecore.analysis.solver.symbolic.texts import tests_of
from purecore.analysis.solver.symbolic.values import (
    Items,
    Members,
    Payload,
    Scalar,
    Symbolic,
    Text,
    Trail,
    constant,
    options,
    scalar,
    surely,
)
from purecore.model import types as t
from purecore.model.intervals.sets import is_infinite
from purecore.model.types.base import Shape
from purecore.model.types.ranges import limits_of, line_of


def equal(store: Store, left: Symbolic, right: Symbolic) -> Term:
    if left == right:
        return TRUE
    # Two long enums would otherwise be compared member by member.
    words = {payload: guard for guard, payload in right if isinstance(payload, Text) and payload.known is not None}
    others = [(guard, payload) for guard, payload in right if not (isinstance(payload, Text) and payload in words)]
    ways = []
    for guard, payload in left:
        rivals = right
        if isinstance(payload, Text) and payload.known is not None:
            rivals = (*others, (words.get(payload, FALSE), payload))
        for other_guard, other in rivals:
            if (both := conjunction(guard, other_guard)) is not FALSE:
                ways.append(conjunction(both, _payloads_equal(store, payload, other)))
    return disjunction(*ways)


def _payloads_equal(store: Store, left: Payload, right: Payload) -> Term:
    match left, right:
        case _ if left is right:
            return TRUE
        case Term() as first, Term() as second:
            return equivalence(first, second)
        case Scalar() as one, Scalar() as other:
            return is_zero(one.amount - other.amount) if one.kind is other.kind else FALSE
        case Text() as text, Text() as other_text:
            return texts_equal(text, other_text)
        case Items() as items, Items() as other_items:
            return _lists_equal(store, items, other_items)
        case Members() as members, Members() as other_members:
            return _records_equal(store, members, other_members)
    return FALSE


def _lists_equal(store: Store, left: Items, right: Items) -> Term:
    same_size = is_zero(left.size - right.size)
    left_open = store.flag("equal", frozenset((left, right)))
    if same_size is FALSE or (left.is_deep and right.is_deep):
        return conjunction(same_size, disjunction(is_zero(left.size), left_open))
    if left.tail is not None and (right.tail is None or len(left.entries()) > len(right.entries())):
        left, right = right, left
    verdicts = [same_size]
    for place in map(exactly, range(len(left.entries()))):
        if (is_there := conjunction(same_size, below(place, left.size))) is not FALSE:
            verdicts.append(implication(is_there, equal(store, left.at(place), right.at(place))))
    return conjunction(*verdicts, TRUE if left.tail is None else implication(left.tail.exists, left_open))


def _records_equal(store: Store, left: Members, right: Members) -> Term:
    keys, other_keys = left.keys(), right.keys()
    verdicts = [is_zero(left.size() - right.size())] if keys is None or other_keys is None else []
    for one, other_one in ((left, right), (right, left)) if verdicts else ():
        if one.keys() is None and (entries := one.written()) is not None:
            for is_there, name, value in entries:
                has, other = look_up(store, other_one, name)
                verdicts.append(implication(is_there, conjunction(has, equal(store, value, other))))
            return conjunction(*verdicts)
    if (keys is None and other_keys is None) or (left.is_deep and right.is_deep):
        return conjunction(*verdicts, disjunction(is_zero(left.size()), store.flag("equal", frozenset((left, right)))))
    for key in dict.fromkeys((*(keys or ()), *(other_keys or ()))):
        (has, value), (other_has, other) = left.member(key), right.member(key)
        verdicts.append(equivalence(has, other_has))
        if verdicts[-1] is FALSE:
            break
        verdicts.append(equal(store, value, other))
    else:
        has_further = [below(ZERO, each.further()) for each in (left, right)]
        if any(each is not FALSE for each in has_further):
            verdicts.append(is_zero(left.size() - right.size()))
            # Fields that neither declares may differ. Only a record that is written out is known to have none.
            if all(each.known_type is not None for each in (left, right)):
                verdicts.append(implication(disjunction(*has_further), store.flag("equal", frozenset((left, right)))))
    return conjunction(*verdicts)


def precedes(left: Symbolic, right: Symbolic, trail: Trail, when: Term = TRUE) -> Term:
    """`left < right`."""
    pairs = []
    for guard, payload in left:
        if isinstance(payload, Scalar):
            other_guard, other = scalar(right, payload.kind)
            pairs.append((conjunction(guard, other_guard), below(payload.amount, other.amount)))
        elif isinstance(payload, Text):
            pairs += ((conjunction(guard, each), text_below(payload, text)) for each, text in options(right, Text))
    if not all(isinstance(payload, Text) for _, payload in (*left, *right)):
        trail.require("wrong_type", disjunction(*(guard for guard, _ in pairs)), when)
    return pairs[0][1] if len(pairs) == 1 else disjunction(*(conjunction(*pair) for pair in pairs))


def some_item(store: Store, items: Items, test: Callable[[Symbolic], Term], key: Hashable) -> Term:
    """`key` names an arbitrary item of the tail that nothing in the test already stands for."""
    verdicts = [conjunction(guard, test(item)) for guard, item in items.entries()]
    if items.tail is not None:
        verdicts.append(conjunction(items.tail.exists, somewhere(store, items, test(items.tail.item(key)))))
    return disjunction(*verdicts)


def somewhere(store: Store, items: Items, test: Term) -> Term:
    """Whether what is tested of an arbitrary item holds for some item of the tail."""
    return test if test in (TRUE, FALSE) else store.flag("somewhere", items, test)


def is_in(store: Store, item: Symbolic, whole: Symbolic, trail: Trail, depth: int) -> Term:
    ways = []
    for guard, payload in whole:
        if isinstance(payload, Items):
            ways.append(conjunction(guard, some_item(store, payload, lambda each: equal(store, item, each), depth)))
        elif isinstance(payload, Members):
            ways.append(conjunction(guard, look_up(store, payload, trail.key(item, guard))[0]))
        elif isinstance(payload, Text):
            pieces = trail.only(item, Text, guard)
            ways += (conjunction(guard, each, has_piece("contains", payload, piece)) for each, piece in pieces)
        else:
            trail.fail("wrong_type", guard)
    return disjunction(*ways)


def all_different(store: Store, entries: list[tuple[Term, Symbolic]]) -> Iterator[Term]:
    for (guard, item), (other_guard, other) in combinations(entries, 2):
        yield negation(conjunction(guard, other_guard, equal(store, item, other)))


def fits(store: Store, value: Symbolic, type: t.Type) -> Term:
    return conjunction(*(implication(guard, _payload_fits(store, payload, type)) for guard, payload in value))


def _payload_fits(store: Store, payload: Payload, type: t.Type) -> Term:
    union = t.resolved(type)
    if isinstance(union, t.UnionType) and t.is_guarded(union) and not union.loose:
        verdicts = [disjunction(*(_payload_fits(store, payload, branch) for branch in union.branches))]
        if union.exclusive:
            rivals = [_rules_out(store, payload, branch) for branch in union.branches]
            verdicts += (negation(conjunction(*pair)) for pair in combinations(rivals, 2))
        if union.without is not None:
            verdicts.append(negation(_rules_out(store, payload, union.without)))
        return conjunction(*verdicts)
    branches = t.alternatives(type)
    verdict = disjunction(*(_fits_branch(store, payload, branch) for branch in branches))
    if any(branch.loose for branch in branches):
        # Which sorts a loose type lets through is left open.
        left_open = store.flag("fits", payload, type)
        return left_open if t.is_guarded(type) else disjunction(verdict, left_open)
    return verdict


def _rules_out(store: Store, payload: Payload, type: t.Type) -> Term:
    """Whether a value fits a type that it must not. The validator then reads dates and `untested` its own way."""
    is_plain = isinstance(payload, Text | Term | None) or (
        isinstance(payload, Scalar) and payload.kind is Shape.DECIMAL
    )
    if is_plain and not t.mentions_mark(type, "untested"):
        return _payload_fits(store, payload, type)
    return store.flag("rules out", payload, type)


def in_range(number: Linear, type: t.OrderedType) -> Term:
    (low, is_above), (high, is_below) = limits_of(type)
    line = line_of(type)
    return conjunction(
        TRUE if is_infinite(low) else (below if is_above else at_most)(exactly(Fraction(low)), number),
        TRUE if is_infinite(high) else (below if is_below else at_most)(number, exactly(Fraction(high))),
        TRUE if line.dense or isinstance(type, t.TemporalType) else is_multiple(number, Fraction(line.step)),
    )


def _fits_branch(store: Store, payload: Payload, branch: t.Alternative) -> Term:
    match branch:
        case t.AnyType():
            return TRUE
        case t.NullType() | t.BoolType():
            return constant_truth(isinstance(payload, Term) if isinstance(branch, t.BoolType) else payload is None)
        case t.EnumType():
            return disjunction(*(equal(store, surely(payload), constant(member)) for member in branch.members))
        case t.StringType() if isinstance(payload, Text):
            return conjunction(_has_size(length_of(payload), branch), *(passes(payload, x) for x in tests_of(branch)))
        case t.OrderedType():
            kind = branch.shape if isinstance(branch, t.TemporalType) else Shape.DECIMAL
            if isinstance(payload, Text) and kind is not Shape.DECIMAL:
                is_moment, moment = moment_in(payload, kind)
                return conjunction(is_moment, in_range(moment.amount, branch))
            return in_range(payload.amount, branch) if isinstance(payload, Scalar) and payload.kind is kind else FALSE
        case t.ListType() if isinstance(payload, Items):
            return _list_fits(store, payload, branch)
        case t.MapType() | t.RecordType() if isinstance(payload, Members):
            return _members_fit(store, payload, branch)
        case t.StringType() | t.CollectionType() | t.RecordType():
            return FALSE
    assert_never(branch)


def _has_size(size: Linear, type: t.StringType | t.CollectionType) -> Term:
    return in_range(size, t.IntType(type.min, type.max))


def _list_fits(store: Store, items: Items, type: t.ListType) -> Term:
    verdicts, own = [_has_size(items.size, type)], items.known_type
    if not (isinstance(own, t.ListType) and own.item == type.item):
        if items.is_deep:
            return conjunction(*verdicts, store.flag("fits", items, type))
        misfit = some_item(store, items, lambda item: negation(fits(store, item, type.item)), "fits")
        verdicts.append(negation(misfit))
    if type.unique and not (isinstance(own, t.ListType) and own.unique):
        verdicts += all_different(store, list(items.entries()))
        if items.tail is not None:
            verdicts.append(implication(items.tail.exists, store.flag("unique", items)))
    return conjunction(*verdicts)


def _members_fit(store: Store, members: Members, type: t.MapType | t.RecordType) -> Term:
    if members.known_type == type:
        return TRUE
    if members.is_deep:
        return store.flag("fits", members, type)
    if isinstance(type, t.MapType) and members.keys() is None and (entries := members.written()) is not None:
        each_fits = (implication(has, fits(store, value, type.item)) for has, _, value in entries)
        return conjunction(_has_size(members.size(), type), *each_fits)
    verdicts: list[Term] = []
    if isinstance(type, t.RecordType):
        fields = type.fields
        if type.closed or type.others is not None:
            unnamed = [key for key in members.keys() or () if type.field(key) is None]
            if type.others is None:
                verdicts += (negation(members.member(key)[0]) for key in unnamed)
            else:
                fields += tuple(t.Field(key, type.others, optional=True) for key in unnamed)
            unlisted = members.size() if members.keys() is None else members.further()
            if (has_unlisted := below(ZERO, unlisted)) is not FALSE:
                verdicts.append(implication(has_unlisted, store.flag("fits", members, type)))
    else:
        verdicts.append(_has_size(members.size(), type))
        fields = tuple(t.Field(key, type.item, optional=True) for key in members.keys() or ())
        if isinstance(members.known_type, t.MapType) and members.known_type.item != type.item:
            verdicts.append(disjunction(is_zero(members.size()), store.flag("fits", members, type)))
        elif (has_further := below(ZERO, members.further())) is not FALSE:
            verdicts.append(implication(has_further, store.flag("fits", members, type)))
    for field in fields:
        has, value = members.member(field.name)
        if has is not FALSE:
            verdicts.append(implication(has, fits(store, value, field.type)))
        verdicts.append(TRUE if field.optional else has)
    return conjunction(*verdicts)
