"""Formulas over integer and real variables, simplified as they are built.

Equal terms are one object. Most guards fold to a set of ranges of one variable, which needs no solver at all.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from operator import attrgetter
from typing import Any, TypeAlias

from purecore.model import bits
from purecore.model.intervals.sets import INFINITY, Intervals, complement, union

# An integer, or an infinity.
Bound: TypeAlias = Any

# Bounds beyond this are dropped, so that repeated squaring cannot fill the memory.
_VAST = 10**100
# Splicing longer lists into their parents would make a chain of conditions quadratic.
_MOST_SPLICED = 8


class TooLarge(Exception):
    """A question outgrew the limits on its encoding."""


class Store:
    """The terms of one encoding."""

    def __init__(self) -> None:
        self.terms: dict[Hashable, Term] = {}
        self.variables: list[Variable] = []
        self.products: list[Term] = []
        self.texts: dict[str, int] = {}
        # What stands for each result that the encoding leaves open.
        self.results: dict[Hashable, object] = {}
        self.made = 0

    def among(self, mask: int) -> Iterator[Variable]:
        return (self.variables[place] for place in bits.members(mask))

    def flag(self, *key: Hashable) -> Term:
        """A truth that the encoding leaves open. The same key always gives the same one."""
        if key not in self.terms:
            self.terms[key] = Variable(self, 0, 1).is_set
        return self.terms[key]


class Term:
    """A formula or a number, which always lies in `low..high`.

    `mask` has a bit for each variable in it, and `products` one for each product.
    """

    __slots__ = (
        "ast",
        "data",
        "high",
        "inputs",
        "low",
        "mask",
        "operator",
        "opposite",
        "products",
        "real",
        "serial",
        "store",
    )

    def __init__(self, store: Store, operator: str, inputs: tuple[Term, ...] = (), data: Any = None) -> None:
        self.store = store
        self.operator = operator
        self.inputs = inputs
        self.data = data
        self.serial = store.made = store.made + 1
        mask = products = 0
        for each in inputs:
            mask |= each.mask
            products |= each.products
        if operator == "product":
            products |= 1 << len(store.products)
            store.products.append(self)
        self.mask: int = mask
        self.products: int = products
        self.low: Bound = -INFINITY
        self.high: Bound = INFINITY
        self.real = False
        self.opposite: Term | None = None
        self.ast: Any = None

    def confine(self, low: Bound, high: Bound) -> None:
        self.low = -INFINITY if low < -_VAST else min(low, _VAST)
        self.high = INFINITY if high > _VAST else max(high, -_VAST)


_CONSTANTS = Store()
TRUE, FALSE = Term(_CONSTANTS, "all"), Term(_CONSTANTS, "any")
TRUE.opposite, FALSE.opposite = FALSE, TRUE


class Part:
    """Something unknown that owns variables, within a larger one."""

    parent: Part | None = None
    # A bit for each variable that it or its parts own.
    mask = 0

    def rules(self, active: int) -> Iterable[Term]:
        """What must hold among those of its variables that a question involves."""
        return ()


class Variable(Term):
    """Wherever it appears, its `definition` holds. Its `cap` is a limit on size that a witness keeps and a proof not.

    Some value of the variable meets the definition whatever the other variables are.
    """

    __slots__ = ("cap", "definition", "owner")

    def __init__(self, store: Store, low: Bound, high: Bound, owner: Part | None = None, *, real: bool = False) -> None:
        super().__init__(store, "variable")
        self.mask = 1 << len(store.variables)
        store.variables.append(self)
        self.low, self.high, self.real = low, high, real
        self.owner = owner
        self.definition = self.cap = TRUE
        while owner is not None:
            owner.mask |= self.mask
            owner = owner.parent

    @property
    def is_set(self) -> Term:
        return within(self, ((1, 1),))


def term_of(operator: str, inputs: tuple[Term, ...], data: Hashable = None) -> Term:
    store, key = inputs[0].store, (operator, inputs, data)
    term = store.terms.get(key)
    if term is None:
        term = store.terms[key] = Term(store, operator, inputs, data)
    return term


def constant_truth(value: bool) -> Term:
    return TRUE if value else FALSE


def within(subject: Term, ranges: Intervals) -> Term:
    """That an integer lies in one of the ranges."""
    least, most = subject.low, subject.high
    ranges = tuple(
        (-INFINITY if low <= least else low, INFINITY if high >= most else high)
        for low, high in ranges
        if low <= most and high >= least
    )
    if not ranges:
        return FALSE
    return TRUE if ranges[0] == (-INFINITY, INFINITY) else term_of("within", (subject,), ranges)


def negation(formula: Term) -> Term:
    if formula.opposite is None:
        if formula.operator == "within":
            opposite = within(formula.inputs[0], complement(formula.data))
        else:
            opposite = term_of("not", (formula,))
        formula.opposite, opposite.opposite = opposite, formula
    return formula.opposite


def conjunction(*formulas: Term) -> Term:
    return _junction(formulas, TRUE, FALSE)


def disjunction(*formulas: Term) -> Term:
    return _junction(formulas, FALSE, TRUE)


def implication(condition: Term, consequence: Term) -> Term:
    return disjunction(negation(condition), consequence)


def equivalence(first: Term, second: Term) -> Term:
    return disjunction(conjunction(first, second), conjunction(negation(first), negation(second)))


def _junction(formulas: tuple[Term, ...], neutral: Term, decisive: Term) -> Term:
    if decisive in formulas:
        return decisive
    given = [formula for formula in formulas if formula is not neutral]
    if len(given) < 2:
        return given[0] if given else neutral
    operator = neutral.operator
    kept: dict[Term, None] = {}
    by_subject: dict[Term, list[Term]] = {}
    for formula in given:
        spliced = formula.operator == operator and len(formula.inputs) <= _MOST_SPLICED
        for each in formula.inputs if spliced else (formula,):
            if each.operator == "within":
                by_subject.setdefault(each.inputs[0], []).append(each)
            elif each.opposite in kept:
                return decisive
            else:
                kept[each] = None
    for subject, tests in by_subject.items():
        joined = tests[0] if len(tests) == 1 else within(subject, _joined_ranges(tests, every=neutral is TRUE))
        if joined is decisive:
            return decisive
        kept[joined] = None
    if len(kept) == 1:
        return next(iter(kept))
    return term_of(operator, tuple(sorted(kept, key=attrgetter("serial"))))


def _joined_ranges(tests: list[Term], *, every: bool) -> Intervals:
    merged = union(span for test in tests for span in (negation(test) if every else test).data)
    return complement(merged) if every else merged
