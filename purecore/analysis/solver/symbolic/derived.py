"""Lists and maps that are made from others.

What is written out is followed exactly. Where a list goes on beyond that, the result is a `Jumble`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from purecore.analysis.solver.arithmetic.linear import ONE, ZERO, Linear, amount, either, exactly, total
from purecore.analysis.solver.arithmetic.operations import at_most, below, is_zero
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
from purecore.analysis.solver.symbolic.relations import precedes
from purecore.analysis.solver.symbolic.stand_ins import look_up, same_key
from purecore.analysis.solver.symbolic.values import (
    NULL,
    Entry,
    Items,
    Members,
    Symbolic,
    Tail,
    Text,
    Trail,
    merged,
    options,
    surely,
    text_of,
)
from purecore.model.intervals.sets import INFINITY

# Sorting takes a term for each pair of items, and every later step reads them all.
_MOST_SORTED, _MOST_WRITTEN = 8, 64


class Jumble(Items):
    """A list of which only the size is known, and what an arbitrary item may be."""

    tail: Tail

    def __init__(self, size: Linear, item: Callable[[Hashable], Symbolic]) -> None:
        super().__init__(())
        self.size = size
        self.tail = Tail(below(ZERO, size), size, lambda key: item((self, key)))

    def at(self, index: Linear) -> Symbolic:
        return self.tail.item(index)


def goes_on(*lists: Items) -> Term:
    return disjunction(*(each.tail.exists for each in lists if each.tail is not None))


def any_item(store: Store, lists: Sequence[Items], key: Hashable) -> Symbolic:
    """One of the lists' items, and another for each key."""
    candidates = [item for each in lists for _, item in each.entries()]
    candidates += [each.tail.item(key) for each in lists if each.tail is not None]
    ways, passed_over = [], TRUE
    for place, item in enumerate(candidates, 1):
        is_chosen = TRUE if place == len(candidates) else store.flag("chosen", key, place)
        ways.append((conjunction(passed_over, is_chosen), item))
        passed_over = conjunction(passed_over, negation(is_chosen))
    return merged(ways)


def or_jumble(store: Store, exact: Items, sources: Sequence[Items], size: Linear) -> Symbolic:
    """`exact` if the sources are all written out, and otherwise so many of their items."""
    if len(exact.entries()) > _MOST_WRITTEN:
        raise TooLarge
    if (is_long := goes_on(*sources)) is FALSE:
        return surely(exact)
    jumble = Jumble(size, lambda key: any_item(store, sources, key))
    return merged([(negation(is_long), surely(exact)), (is_long, surely(jumble))])


def no_more_than(store: Store, size: Linear) -> Linear:
    count = Variable(store, 0, INFINITY)
    count.definition = implication(at_most(ZERO, size), at_most(amount(count), size))
    return amount(count)


def placed(items: Items) -> list[tuple[Term, Linear, Symbolic]]:
    """Each item that is written out, with its index."""
    found, place = [], ZERO
    for guard, item in items.entries():
        found.append((guard, place, item))
        # A list with a tail has no gaps.
        place += ONE if items.tail is not None else either(guard, ONE, ZERO)
    return found


def check_sortable(entries: Sequence[object]) -> None:
    if len(entries) > _MOST_SORTED:
        raise TooLarge


def in_order(entries: Sequence[Entry], trail: Trail, when: Term) -> Items:
    """The entries' values, in the order of their keys. Equal keys keep their order."""
    check_sortable(entries)
    ranks = [ZERO] * len(entries)
    for later, (has, key, _) in enumerate(entries):
        for earlier, (other_has, other, _) in enumerate(entries[:later]):
            overtakes = precedes(key, other, trail, conjunction(when, has, other_has))
            ranks[earlier] += either(conjunction(has, overtakes), ONE, ZERO)
            ranks[later] += either(conjunction(other_has, negation(overtakes)), ONE, ZERO)
    size = total(either(has, ONE, ZERO) for has, _, _ in entries)

    def at(place: int) -> Symbolic:
        pairs = zip(entries, ranks, strict=True)
        return merged([(conjunction(has, is_zero(rank - place)), value) for (has, _, value), rank in pairs])

    return Items((below(exactly(place), size), at(place)) for place in range(len(entries)))


class Changed(Members):
    """A map or a record with one key set or, if there is no `value`, taken away. The key is a string or a number."""

    def __init__(self, store: Store, base: Members, key: Symbolic, value: Symbolic | None) -> None:
        self._store, self._base, self._key, self._value = store, base, key, value
        self._found: dict[Symbolic, tuple[Term, Symbolic]] = {}
        names = [text.known for _, text in options(key, Text)]
        known = [name for name in names if name is not None]
        earlier = base.keys() if len(known) == len(key) else None
        self._keys = None if earlier is None or base.further() != ZERO else tuple(dict.fromkeys((*earlier, *known)))
        if value is None and base.written() is not None and (earlier := base.keys()) is not None:
            self._keys = tuple(earlier)
        had = either(look_up(store, base, key)[0], ONE, ZERO)
        self._size = base.size() - had + (ZERO if value is None else ONE)

    def keys(self) -> Sequence[str] | None:
        return self._keys

    def size(self) -> Linear:
        return self._size

    def further(self) -> Linear:
        return self._size if self._keys is None else ZERO

    def member(self, key: str) -> tuple[Term, Symbolic]:
        return self._find(surely(text_of(key)))

    def look_up(self, key: Text, equal: Callable[[Text, Text], Term]) -> tuple[Term, Symbolic]:
        return self._find(surely(key))

    def numbered(self, key: Symbolic) -> tuple[Term, Symbolic]:
        return self._find(key)

    def written(self) -> Sequence[Entry] | None:
        if self._keys is not None:
            return super().written()
        if (earlier := self._base.written()) is None:
            return None
        kept = [(conjunction(has, negation(same_key(self._store, x, self._key))), x, y) for has, x, y in earlier]
        added = [] if self._value is None else [(TRUE, self._key, self._value)]
        return [entry for entry in (*kept, *added) if entry[0] is not FALSE]

    def _find(self, key: Symbolic) -> tuple[Term, Symbolic]:
        if key not in self._found:
            is_it = same_key(self._store, key, self._key)
            had, old = (FALSE, NULL) if is_it is TRUE else look_up(self._store, self._base, key)
            has = conjunction(had, negation(is_it)) if self._value is None else disjunction(had, is_it)
            self._found[key] = has, merged([(is_it, self._value or NULL), (negation(is_it), old)])
        return self._found[key]
