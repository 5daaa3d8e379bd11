"""The functions that make or read a string, over values that depend on unknowns.

They are exact where the arguments have few values, as enums do. Otherwise a stand-in takes the result's place.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import product

from purecore.analysis.solver.arithmetic.linear import Linear, amount
from purecore.analysis.solver.arithmetic.operations import is_zero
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
from purecore.analysis.solver.symbolic.container_functions import slice_limits
from purecore.analysis.solver.symbolic.derived import Jumble, goes_on
from purecore.analysis.solver.symbolic.stand_ins import (
    likely,
    listed,
    number_spelt_by,
    once,
    some_number,
    some_text,
    spelt,
)
from purecore.analysis.solver.symbolic.text_relations import has_piece, length_of, passes
from purecore.analysis.solver.symbolic.texts import TextCondition, UnknownText
from purecore.analysis.solver.symbolic.values import (
    Items,
    Scalar,
    Symbolic,
    Text,
    Trail,
    constant,
    merged,
    numeric,
    options,
    surely,
    text_of,
)
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.logic.operators import EvaluationError
from purecore.model.types import STRING
from purecore.model.types.base import Shape
from purecore.model.values import Value

_MOST_WAYS = 256


def evaluated(apply: Callable[..., Value], arguments: Sequence[Symbolic], trail: Trail, when: Term) -> Symbolic | None:
    """What the evaluator gives for each way that the arguments can be, if there are few."""
    columns = []
    for argument in arguments:
        if (values := _values(argument)) is None:
            return None
        columns.append(values)
    if math.prod(map(len, columns)) > _MOST_WAYS:
        return None
    found = []
    for way in product(*columns):
        guard = conjunction(*(each for each, _ in way))
        try:
            found.append((guard, constant(apply(*(value for _, value in way)))))
        except (EvaluationError, ArithmeticError) as fault:
            trail.fail(getattr(fault, "code", "too_large"), conjunction(when, guard))
    return merged(found)


def _values(argument: Symbolic) -> list[tuple[Term, Value]] | None:
    found: list[tuple[Term, Value]] = []
    for guard, payload in argument:
        if payload is None or (isinstance(payload, Text) and payload.known is not None):
            found.append((guard, None if payload is None else payload.known))
        elif isinstance(payload, Term):
            found += [(conjunction(guard, payload), True), (conjunction(guard, negation(payload)), False)]
        elif isinstance(payload, Scalar) and payload.kind is Shape.DECIMAL and (values := listed(payload.amount)):
            found += ((conjunction(guard, each), value) for each, value in values)
        else:
            return None
    return found


class _Piece(UnknownText):
    """A slice of a string. To equal a known one at a known place is a test of the whole string."""

    def __init__(self, store: Store, whole: Text, first: Linear, last: Linear) -> None:
        super().__init__(store, STRING, "", None)
        self._whole, self._first, self._last = whole, first, last
        self.length.definition = is_zero(amount(self.length) - (last - first))

    def passes(self, test: TextCondition) -> Term:
        if test.name != "equals":
            return super().passes(test)
        at_start = passes(self._whole, test._replace(name="starts_with"))
        at_end = passes(self._whole, test._replace(name="ends_with"))
        if not self._first.terms and 0 < self._first.value <= _MOST_WAYS:
            pattern = rf"^[\s\S]{{{self._first.value}}}{test._replace(name='contains').pattern}"
            matches = passes(self._whole, TextCondition("matches", pattern))
        else:
            starts, ends = is_zero(self._first), is_zero(self._last - length_of(self._whole))
            inside = conjunction(passes(self._whole, test._replace(name="contains")), super().passes(test))
            ways = ((starts, at_start), (negation(starts), ends, at_end), (negation(starts), negation(ends), inside))
            matches = disjunction(*(conjunction(*way) for way in ways))
        return conjunction(is_zero(self._last - self._first - len(test.operand)), matches)


class TextFunctions:
    def __init__(self, store: Store, trail: Trail) -> None:
        self._store, self._trail = store, trail

    def call(self, function: str, arguments: Sequence[Symbolic]) -> Symbolic:
        if (exact := evaluated(FUNCTIONS[function].apply, arguments, self._trail, TRUE)) is not None:
            return exact
        if function == "text":
            return self._spelt(arguments[0])
        if function == "join":
            lists, separators = self._trail.only(arguments[0], Items), self._trail.only(arguments[1], Text)
            pairs = [(conjunction(a, b), x, y) for a, x in lists for b, y in separators]
            return merged([(guard, self._joined(items, separator, guard)) for guard, items, separator in pairs])
        columns = [self._trail.only(each, Text) for each in arguments]
        if math.prod(map(len, columns)) > _MOST_WAYS:
            raise TooLarge
        ways = [(conjunction(*(guard for guard, _ in way)), [text for _, text in way]) for way in product(*columns)]
        return merged([(guard, self._of_texts(function, texts, guard)) for guard, texts in ways])

    def slice(self, text: Text, start: Symbolic, end: Symbolic, when: Term) -> Symbolic:
        if (exact := evaluated(FUNCTIONS["slice"].apply, (surely(text), start, end), self._trail, when)) is not None:
            return exact
        return self.piece(text, *slice_limits(self._trail, length_of(text), start, end, when))

    def piece(self, text: Text, first: Linear, last: Linear) -> Symbolic:
        """The characters from one index up to another. It matters only if both lie within the text."""
        limits = (surely(text), numeric(first), numeric(last))
        if (exact := evaluated(FUNCTIONS["slice"].apply, limits, Trail(), TRUE)) is not None:
            return exact
        part = once(self._store, ("piece", text, first, last), lambda: text_of(_Piece(self._store, text, first, last)))
        is_whole, is_empty = is_zero(last - first - length_of(text)), is_zero(last - first)
        is_proper = conjunction(negation(is_whole), negation(is_empty))
        empty = conjunction(is_empty, negation(is_whole))
        return merged([(is_whole, surely(text)), (empty, constant("")), (is_proper, surely(part))])

    def _of_texts(self, function: str, texts: Sequence[Text], when: Term) -> Symbolic:
        store, text, key = self._store, texts[0], (function, *texts)
        if (exact := evaluated(FUNCTIONS[function].apply, list(map(surely, texts)), self._trail, when)) is not None:
            return exact
        if function == "number":
            if (number := number_spelt_by(store, text)) is None:
                self._trail.fail("bad_number", conjunction(when, store.flag(key)))
            return numeric(some_number(store, key, real=True) if number is None else number)
        if function == "pieces":
            for code in ("bad_pattern", "too_large"):
                self._trail.fail(code, conjunction(when, negation(likely(store, (key, code)))))
            return surely(Jumble(some_number(store, key, least=1), lambda each: surely(some_text(store, each))))
        if function == "split":
            # An empty separator is a piece of every string.
            is_cut = has_piece("contains", text, texts[1])
            pieces = Jumble(some_number(store, key, least=0), lambda each: surely(some_text(store, each)))
            return merged([(negation(is_cut), surely(Items([(TRUE, surely(text))]))), (is_cut, surely(pieces))])
        # A witness is sought among the strings that the function leaves as they are.
        stays = negation(has_piece("contains", text, texts[1])) if function == "replace" else likely(store, key)
        return merged([(stays, surely(text)), (negation(stays), surely(some_text(store, key)))])

    def _spelt(self, value: Symbolic) -> Symbolic:
        found = []
        for guard, payload in value:
            if isinstance(payload, Text):
                found.append((guard, surely(payload)))
            elif isinstance(payload, Term):
                found.append((guard, merged([(payload, constant("true")), (negation(payload), constant("false"))])))
            elif isinstance(payload, Scalar) and payload.kind is Shape.DECIMAL:
                found.append((guard, spelt(self._store, payload.amount)))
            elif isinstance(payload, Scalar):
                found.append((guard, surely(some_text(self._store, payload))))
            else:
                self._trail.fail("wrong_type", guard)
        return merged(found)

    def _joined(self, items: Items, separator: Text, when: Term) -> Symbolic:
        anything = surely(some_text(self._store, ("join", items, separator)))
        # None stands for no item yet, which needs no separator after it.
        ways: list[tuple[Term, Text | None]] = [(TRUE, None)]
        for has, item in items.entries():
            texts = self._trail.only(item, Text, conjunction(when, has))
            if len(ways) <= _MOST_WAYS:
                longer = [
                    (conjunction(a, has, b), y if x is None else text_of(*x.pieces, *separator.pieces, *y.pieces))
                    for a, x in ways
                    for b, y in texts
                ]
                ways = [*longer, *((conjunction(guard, negation(has)), text) for guard, text in ways)]
                ways = [way for way in ways if way[0] is not FALSE]
        if items.tail is not None and len(options(more := items.tail.item("join"), Text)) < len(more):
            self._trail.fail("wrong_type", conjunction(when, items.tail.exists, self._store.flag("join", items)))
        is_long = TRUE if len(ways) > _MOST_WAYS else goes_on(items)
        exact = merged([(guard, surely(text or text_of())) for guard, text in ways])
        return merged([(negation(is_long), exact), (is_long, anything)])
