"""The edges of comparisons: those that are written, and those inside `min`, `max`, `abs`, `round`, `floor` and `%`."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import attrs

from purecore.analysis.mutation.goal import Attempt, Goal, Need, phrase
from purecore.analysis.mutation.measures import Grid, as_number, constant_of, rounding_unit, sort_of
from purecore.analysis.mutation.place import Place
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.types.base import Shape
from purecore.model.types.ranges import moved, times
from purecore.model.types.validation import fits
from purecore.model.values import Number, Temporal, is_number

_ZERO = e.Literal(0)
_LINES = (Shape.DECIMAL, *(each.shape for each in t.TEMPORAL.values()))
# When no value lies within a step of an edge, these many steps are tried before any value on that side will do.
_WIDER = (10, 1000)
_WIDEST = (*_WIDER, 10**6)
# No rounding is tried nearer to its turn than this share of its unit. Nearer would be a puzzle in number theory.
_NEAREST_TO_A_TURN = Fraction(1, 10_000)


class _Side(NamedTuple):
    word: str
    sign: int
    beyond: str
    within: str


_BELOW, _ABOVE = _Side("below", -1, "<", ">="), _Side("above", 1, ">", "<=")


def has_edges(node: e.Binary) -> bool:
    """Whether a comparison is between values that have neighbours. An enum's members have none."""
    sort = sort_of(node.left)
    if node.operator in e.ORDERINGS:
        return sort is not Shape.ANY
    if node.operator == "in" or sort not in _LINES or sort is not sort_of(node.right):
        return False
    branches = (branch for side in e.children(node) for branch in t.alternatives(side.type))
    return not all(isinstance(branch, t.EnumType | t.NullType) for branch in branches)


def comparison_goals(node: e.Binary, place: Place) -> Iterator[Goal]:
    flipped = e.Not(node)
    edge = _Edge(node.left, node.right, place, node)
    yield from edge.goals(flipped, flipped, flipped, written=node.operator)


def hidden_goals(node: e.Call | e.Binary, place: Place) -> Iterator[Goal]:
    match node:
        case e.Call(function="min" | "max") if len(node.arguments) > 1:
            yield from _extreme_goals(node, place)
        case e.Call(function="abs", arguments=(operand,)):
            yield from _Edge(operand, _ZERO, place, node).goals(operand, _nudged(node, place), e.Negate(operand))
        case e.Call(function="round" | "floor" | "ceil") if (unit := rounding_unit(node)) is not None:
            yield from _rounding_goals(node, unit, place)
        case e.Binary(operator="%"):
            yield from _remainder_goals(node, place)


def _nudged(node: e.Expression, place: Place) -> e.Expression | None:
    """A slightly wrong value. If it changes the outcome, the right one shows there."""
    if sort_of(node) is not Shape.DECIMAL:
        return None
    grid = place.measures.grid(node)
    return e.Binary("+", node, e.Literal(as_number(grid.stride) if grid and grid.stride else 1))


class _Edge:
    """The place where two expressions are equal, which matters to `target`."""

    def __init__(self, left: e.Expression, right: e.Expression, place: Place, target: e.Expression) -> None:
        self._constant = constant_of(right)
        if self._constant is None and (constant := constant_of(left)) is not None:
            left, right, self._constant = right, left, constant
        self._left, self._right, self._place, self._target = left, right, place, target
        measures = place.measures
        self._sort = sort_of(left)
        self._gap = measures.gap(left, right) if self._sort is Shape.DECIMAL else None
        self._step: Number = t.FINEST_STEP if self._sort is Shape.DECIMAL else 1
        if self._gap is not None and self._gap.stride:
            self._step = as_number(self._gap.stride)
        self._of_inputs = measures.is_input(left) and (self._constant is not None or measures.is_input(right))
        sides = (left,) if self._constant else (left, right)
        self._guards = [e.Binary("!=", side, e.NOTHING) for side in sides if t.is_nullable(side.type)]

    def goals(
        self, below: e.Expression | None, at: e.Expression | None, above: e.Expression | None, written: str = ""
    ) -> Iterator[Goal]:
        """Each argument is what a wrong implementation would have for the target there."""
        if self._constant is not None and constant_of(self._left) is not None:
            return
        place, target = self._place, self._target
        left, right = phrase(self._left), phrase(self._right)
        limit = right.text if self._constant else right.quoted
        equal = self._guarded(e.Binary("==", self._left, self._right))
        label, name = f"edge.{left.label}.at.{right.label}", f"{left.quoted} is exactly {limit}"
        yield place.goal(label, name, Need.EDGE, target, _best_first(equal, at), listed=self._is_missed(written))
        for side, instead in ((_BELOW, below), (_ABOVE, above)):
            anywhere = self._guarded(e.Binary(side.beyond, self._left, self._right))
            label = f"{left.label}.{side.word}.{right.label}"
            if (nearest := self._near(side, 1)) is None:
                name = f"{left.quoted} is {side.word} {limit}"
                yield place.goal(f"edge.{label}", name, Need.EDGE, target, _best_first(anywhere, instead))
                continue
            attempts = _best_first(nearest, instead)
            if not self._is_direct:
                reaches = _WIDEST if self._step <= t.FINEST_STEP else _WIDER
                wider = (self._near(side, steps) or anywhere for steps in reaches)
                attempts += (Attempt(when, instead) for when in (*wider, anywhere))
            yield place.goal(f"edge.{label}", f"{left.quoted} is just {side.word} {limit}", Need.EDGE, target, attempts)
            name = f"{left.quoted} is further {side.word} {limit}"
            yield place.goal(f"far.{label}", name, Need.MUTATION, target, [Attempt(anywhere, instead)])
        if written in ("==", "!=") and self._guards:
            label, name = f"null.{left.label}.for.{right.label}", f"null is compared with {limit}"
            yield place.goal(label, name, Need.SHARED, target, [Attempt(e.Not(e.all_of(self._guards)), at)])

    @property
    def _is_direct(self) -> bool:
        """Whether a test sets the compared value itself, so that if its neighbour will not do, none near it will."""
        return self._of_inputs and self._constant is not None and self._place.callee is None

    def _is_missed(self, written: str) -> bool:
        """Whether an author would want to hear that the two sides are never equal."""
        if not written or self._place.cell or self._place.callee is not None:
            return False
        if written not in e.ORDERINGS:
            return True
        if self._is_direct and self._constant is not None:
            return fits(self._left.type, self._constant.value)
        return self._gap is not None and self._gap.stride == self._gap.unit

    def _guarded(self, *conditions: e.Expression) -> e.Expression:
        return e.all_of((*self._guards, *conditions))

    def _near(self, side: _Side, steps: int) -> e.Expression | None:
        """The left is on this side of the right, and at most so many steps away."""
        left, right, distance = self._left, self._right, times(self._step, side.sign * steps)
        limit: e.Expression
        if self._constant and (is_number(value := self._constant.value) or isinstance(value, Temporal)):
            if (far := moved(value, distance)) is None:
                return None
            limit = e.Literal(far)
        elif self._sort is Shape.DECIMAL:
            limit = e.Binary("+", right, e.Literal(distance))
        elif self._sort is Shape.DATE:
            left, right, limit = e.Call("days_between", (right, left)), _ZERO, e.Literal(distance)
        else:
            return None
        if steps == 1 and self._of_inputs and self._gap is None:
            return self._guarded(e.Binary("==", left, limit))
        return self._guarded(e.Binary(side.beyond, left, right), e.Binary(side.within, left, limit))


def _best_first(when: e.Expression, instead: e.Expression | None) -> list[Attempt]:
    return [Attempt(when)] if instead is None else [Attempt(when, instead), Attempt(when)]


def _extreme_goals(node: e.Call, place: Place) -> Iterator[Goal]:
    """Each argument against the best of the others. Of two arguments, one says it all."""
    opposite = "max" if node.function == "min" else "min"
    for index in range(len(node.arguments) if len(node.arguments) > 2 else 1):
        argument, others = node.arguments[index], node.arguments[:index] + node.arguments[index + 1 :]
        rest = others[0] if len(others) == 1 else attrs.evolve(node, arguments=others)
        loser = e.Call(opposite, (argument, rest))
        yield from _Edge(argument, rest, place, node).goals(loser, _nudged(node, place), loser)


def _number(amount: Any) -> e.Literal:
    return e.Literal(as_number(Fraction(amount)))


def _between(value: e.Expression, low: Fraction, high: Fraction, *, closed: str) -> e.Expression:
    lower = e.Binary(">=" if closed == "low" else ">", value, _number(low))
    return e.And((lower, e.Binary("<=" if closed == "high" else "<", value, _number(high))))


def _rounding_goals(node: e.Call, unit: Fraction, place: Place) -> Iterator[Goal]:
    operand = node.arguments[0]
    grid = place.measures.grid(operand)
    if grid is not None and (not grid.stride or not grid.unit % unit):
        return
    step = max(unit * _NEAREST_TO_A_TURN, grid.joined(grid._replace(stride=unit)).stride if grid else 0)
    rest = e.Binary("%", operand, _number(unit))
    halves = node.function == "round"
    turn, noun = (unit / 2, "a half") if halves else (Fraction(), "a whole number")
    up, down = e.Binary("+", node, _number(unit)), e.Binary("-", node, _number(unit))
    exact = e.Binary("==", rest, _number(turn))

    def can_leave(modulus: Fraction) -> bool:
        """Whether the operand's grid has a value with the turn as its remainder, whatever its sign."""
        spacing = grid and grid.joined(Grid(modulus, grid.offset)).stride
        return not (grid and spacing) or any((sign * turn - grid.offset) % spacing == 0 for sign in (1, -1))

    at = [Attempt(exact, up if node.function == "ceil" else down), Attempt(exact)] if can_leave(unit) else []
    call, rounded = phrase(node), phrase(operand)
    if halves and at:
        # Here rounding to the even neighbour, and rounding halves up, each give another result.
        negative = e.Binary("<", operand, _ZERO) if place.measures.may_be_negative(operand) else None
        size = e.Call("abs", (operand,)) if negative else operand
        even = e.Binary("==", e.Binary("%", size, _number(2 * unit)), _number(turn))
        at[:0] = [Attempt(even, e.Conditional(negative, up, down) if negative else down)] * can_leave(2 * unit)
        if negative:
            name, attempt = f"{rounded.quoted} is rounded from a negative half", Attempt(e.And((exact, negative)), up)
            yield place.goal(f"edge.{call.label}.negative", name, Need.SHARED, node, [attempt])
    if at:
        name = f"{rounded.quoted} is rounded from exactly {noun}"
        yield place.goal(f"edge.{call.label}.at", name, Need.EDGE, node, at)
    for side, instead in ((_BELOW, up), (_ABOVE, down)):
        start = unit if side is _BELOW and not halves else turn
        widths = dict.fromkeys(min(step * steps, unit / 2 if halves else unit) for steps in (1, *_WIDEST))
        windows = [
            _between(rest, start - width, start, closed="low" if width < start else "")
            if side is _BELOW
            else _between(rest, start, start + width, closed="high")
            for width in widths
        ]
        attempts = [*(Attempt(window, instead) for window in windows), Attempt(windows[0])]
        name = f"{rounded.quoted} is rounded from just {side.word} {noun}"
        yield place.goal(f"edge.{call.label}.{side.word}", name, Need.EDGE, node, attempts)


def _remainder_goals(node: e.Binary, place: Place) -> Iterator[Goal]:
    """A remainder is nearly always compared, and that comparison's cases meet most of these."""
    grid, text = place.measures.grid(node), phrase(node)
    step = _number(grid.stride if grid and grid.stride else t.FINEST_STEP)
    size, wrong = e.Call("abs", (node,)), _nudged(node, place)
    for word, words, when in (
        ("at", "leaves nothing", e.Binary("==", node, _ZERO)),
        ("above", "leaves the least that it can", e.Binary("==", size, step)),
        (
            "below",
            "leaves the most that it can",
            e.Binary("==", e.Binary("+", size, step), e.Call("abs", (node.right,))),
        ),
    ):
        yield place.goal(
            f"edge.{text.label}.{word}", f"{text.quoted} {words}", Need.SHARED, node, _best_first(when, wrong)
        )
    if not any(map(place.measures.may_be_negative, e.children(node))):
        return
    # Many languages give the remainder the sign of the dividend.
    signs_differ = e.Binary("!=", e.Binary("<", node.left, _ZERO), e.Binary("<", node.right, _ZERO))
    truncated = Attempt(e.And((signs_differ, e.Binary("!=", node, _ZERO))), e.Binary("-", node, node.right))
    yield place.goal(
        f"edge.{text.label}.negative", f"{text.quoted} has operands of both signs", Need.SHARED, node, [truncated]
    )
