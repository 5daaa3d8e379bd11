"""The functions that make a list or a map, over values that depend on unknowns."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from purecore.analysis.solver.arithmetic.linear import ONE, ZERO, Linear, choice, either, exactly
from purecore.analysis.solver.arithmetic.operations import at_most, below, floor, is_zero
from purecore.analysis.solver.arithmetic.terms import (
    FALSE,
    TRUE,
    Store,
    Term,
    TooLarge,
    conjunction,
    disjunction,
    negation,
)
from purecore.analysis.solver.symbolic.derived import (
    Changed,
    Jumble,
    any_item,
    check_sortable,
    goes_on,
    in_order,
    no_more_than,
    or_jumble,
    placed,
)
from purecore.analysis.solver.symbolic.relations import equal
from purecore.analysis.solver.symbolic.space import NoValue
from purecore.analysis.solver.symbolic.stand_ins import key_texts, likely, listed, look_up, some_number, some_text
from purecore.analysis.solver.symbolic.values import Items, Members, Symbolic, Trail, merged, numeric, options, surely
from purecore.model.logic.operators import LONGEST_LIST

# A range is written out whole if it is this short, and otherwise only its start, since comprehensions multiply it.
_SHORT_RANGE, _START_OF_A_RANGE = 16, 3


class Visit(NamedTuple):
    """What a comprehension makes of one item: whether it passes the condition, its value, and the faults."""

    passes: Term
    value: Symbolic
    trail: Trail


def slice_limits(trail: Trail, size: Linear, start: Symbolic, end: Symbolic, when: Term) -> tuple[Linear, Linear]:
    """The first index of a slice, and the one after its last. The second is never the smaller."""

    def limit(given: Symbolic, default: Linear) -> Linear:
        is_open = disjunction(*(guard for guard, payload in given if payload is None))
        place = trail.whole(given, conjunction(when, negation(is_open)))
        place = either(below(place, ZERO), place + size, place)
        return either(is_open, default, either(below(place, ZERO), ZERO, either(below(size, place), size, place)))

    first, last = limit(start, ZERO), limit(end, size)
    return first, either(below(last, first), first, last)


class ContainerFunctions:
    def __init__(self, store: Store, trail: Trail) -> None:
        self._store, self._trail = store, trail

    def joined(self, left: Items, right: Items) -> Symbolic:
        exact = Items((*left.entries(), *right.entries()))
        return or_jumble(self._store, exact, (left, right), left.size + right.size)

    def without(self, whole: Symbolic, part: Symbolic) -> Symbolic:
        def of_list(items: Items, _: Term) -> Symbolic:
            kept = Items((conjunction(has, negation(equal(self._store, x, part))), x) for has, x in items.entries())
            return or_jumble(self._store, kept, (items,), no_more_than(self._store, items.size))

        return self._changed(whole, part, None, of_list)

    def put(self, whole: Symbolic, key: Symbolic, value: Symbolic) -> Symbolic:
        def of_list(items: Items, when: Term) -> Symbolic:
            index = self._trail.index(key, items.size, when)
            hits = [(has, is_zero(place - index), item) for has, place, item in placed(items)]
            exact = Items((has, merged([(hit, value), (negation(hit), item)])) for has, hit, item in hits)
            return or_jumble(self._store, exact, (items, Items([(TRUE, value)])), items.size)

        return self._changed(whole, key, value, of_list)

    def _changed(
        self, whole: Symbolic, key: Symbolic, value: Symbolic | None, of_list: Callable[[Items, Term], Symbolic]
    ) -> Symbolic:
        found = []
        for guard, payload in whole:
            if isinstance(payload, Items):
                found.append((guard, of_list(payload, guard)))
            elif isinstance(payload, Members):
                found.append((guard, surely(Changed(self._store, payload, self._trail.key(key, guard), value))))
            else:
                self._trail.fail("wrong_type", guard)
        return merged(found)

    def flatten(self, lists: Items, when: Term) -> Symbolic:
        store = self._store
        inner = [
            (conjunction(has, guard), items)
            for has, item in lists.entries()
            for guard, items in self._trail.only(item, Items, conjunction(when, has))
        ]
        exact = Items((conjunction(guard, has), x) for guard, items in inner for has, x in items.entries())
        is_long = disjunction(goes_on(lists), *(conjunction(guard, goes_on(items)) for guard, items in inner))
        if is_long is FALSE:
            return surely(exact)

        def item(key: Hashable) -> Symbolic:
            some = options(any_item(store, (lists,), ("outer", key)), Items)
            return merged([(guard, any_item(store, (items,), (items, key))) for guard, items in some])

        self._trail.only(any_item(store, (lists,), ("flatten", lists)), Items, conjunction(when, is_long))
        jumble = Jumble(some_number(store, ("flatten", lists), least=0), item)
        return merged([(negation(is_long), surely(exact)), (is_long, surely(jumble))])

    def slice(self, items: Items, start: Symbolic, end: Symbolic, when: Term) -> Symbolic:
        first, last = slice_limits(self._trail, items.size, start, end, when)
        kept = Items((conjunction(has, at_most(first, at), below(at, last)), x) for has, at, x in placed(items))
        return or_jumble(self._store, kept, (items,), last - first)

    def sorted(self, items: Items, ranks: Items, when: Term) -> Symbolic:
        self._trail.require("bad_index", is_zero(items.size - ranks.size), when)
        check_sortable(items.entries())
        entries = [(has, item if ranks is items else ranks.at(place), item) for has, place, item in placed(items)]
        exact = in_order(entries, self._trail, when)
        # The items that are not written out may have no order.
        self._trail.fail(
            "wrong_type", conjunction(when, goes_on(items), negation(likely(self._store, ("sorted", ranks))))
        )
        return or_jumble(self._store, exact, (items,), items.size)

    def listing(self, function: str, members: Members) -> Symbolic:
        """`keys` or `values`."""
        if (written := members.written()) is not None:
            named = [(has, merged([(g, surely(x)) for g, x in key_texts(self._store, k)]), v) for has, k, v in written]
            return surely(in_order([(has, k, k if function == "keys" else v) for has, k, v in named], Trail(), TRUE))

        def item(key: Hashable) -> Symbolic:
            name = surely(some_text(self._store, key))
            return name if function == "keys" else look_up(self._store, members, name)[1]

        return surely(Jumble(members.size(), item))

    def range(self, limits: Sequence[Symbolic]) -> Symbolic:
        numbers = [self._trail.whole(each) for each in limits]
        start, end, step = (ZERO, *numbers, ONE) if len(numbers) == 1 else (*numbers, ONE)[:3]
        self._trail.fail("bad_number", is_zero(step))
        if (steps := listed(step)) is None:
            raise NoValue
        counts = choice([(guard, -floor((start - end) * (1 / exactly(int(x)).value))) for guard, x in steps if x])
        size = either(below(counts, ZERO), ZERO, counts)
        self._trail.fail("too_large", below(exactly(LONGEST_LIST), size))
        written = math.floor(size.bounds[1]) if size.bounds[1] <= _SHORT_RANGE else _START_OF_A_RANGE
        exact = Items((below(exactly(at), size), numeric(start + step * at)) for at in range(written))
        if (is_long := below(exactly(written), size)) is FALSE:
            return surely(exact)

        def item(key: Hashable) -> Symbolic:
            return numeric(some_number(self._store, key, least=min(start.bounds[0], end.bounds[0])))

        return merged([(negation(is_long), surely(exact)), (is_long, surely(Jumble(size, item)))])

    def gathered(self, items: Items, visit: Callable[[Symbolic], Visit], when: Term) -> Symbolic:
        """`[value for item in items if passes]`."""
        if len(items.entries()) > _SHORT_RANGE:
            raise TooLarge
        entries, passes = [], []
        for has, item in items.entries():
            seen = visit(item)
            self._trail.follow(seen.trail, conjunction(when, has))
            entries.append((conjunction(has, seen.passes), seen.value))
            passes.append(seen.passes)
        if (tail := items.tail) is None:
            return surely(Items(entries))
        sample = visit(tail.item(key := ("gathered", items, visit)))
        for code in sample.trail.faults:
            self._trail.fail(code, conjunction(when, tail.exists, negation(likely(self._store, (key, code)))))
        size = (
            items.size
            if all(has is TRUE for has in (sample.passes, *passes))
            else no_more_than(self._store, items.size)
        )
        written, rest = Items(entries), Jumble(tail.size, lambda each: visit(tail.item(each)).value)
        jumble = Jumble(size, lambda each: any_item(self._store, (written, rest), each))
        return merged([(negation(tail.exists), surely(written)), (tail.exists, surely(jumble))])
