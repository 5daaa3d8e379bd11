"""Small mistakes that an implementation might make, each of which some case should expose."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

import attrs

from purecore.analysis.mutation.goal import Attempt, Goal, Need, phrase
from purecore.analysis.mutation.measures import as_number, grid_of_type, members_of, sort_of
from purecore.analysis.mutation.place import Place
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.types.base import Shape
from purecore.model.types.ranges import moved, times
from purecore.model.values import EXACT, Number, Temporal, Value, is_number, same

_MOST_MEMBERS = 12
_OTHER_OPERATORS = {"+": ("-",), "-": ("+",), "*": ("+",), "/": ("*",)}


def mutation_goals(node: e.Expression, expected: t.Type, place: Place) -> Iterator[Goal]:
    """`expected` is the type of whatever the node is compared with or given to."""
    if isinstance(node, e.And | e.Or):
        yield from _connective_goals(node, place)
    for wrong in _mutations(node, expected, place):
        right, mistaken = phrase(node), phrase(wrong)
        name = f"{right.quoted} is told from {mistaken.quoted}"
        yield place.goal(
            f"slip.{right.label}.for.{mistaken.label}", name, Need.MUTATION, node, [Attempt(instead=wrong)]
        )


def output_goals(name: str, value: e.Expression, expected: t.Type, place: Place) -> Iterator[Goal]:
    """An output that is worked out may be a little off. A literal has mutations of its own."""
    if isinstance(value, e.Literal) or sort_of(value) is not Shape.DECIMAL:
        return
    grid = grid_of_type(expected)
    step = as_number(grid.stride) if grid and grid.stride else 1
    for word, operator in (("high", "+"), ("low", "-")):
        attempt = Attempt(e.Binary("!=", value, e.NOTHING), e.Binary(operator, value, e.Literal(step)))
        label = f"slip.{phrase(e.Name(name)).label}.too_{word}"
        yield place.goal(label, f"`{name}` would show if it were too {word}", Need.MUTATION, value, [attempt])


def _mutations(node: e.Expression, expected: t.Type, place: Place) -> Iterator[e.Expression]:
    match node:
        case e.Literal():
            yield from map(e.Literal, _other_values(node.value, expected))
        case e.Not() | e.Negate():
            yield node.operand
        case e.Binary() if node.operator in e.ORDERINGS and not place.is_own_cell:
            # The edges tell these apart, unless the comparison is read twice in a run and the changes cancel.
            yield from (attrs.evolve(node, operator=other) for other in e.COMPARISONS if other != node.operator)
        case e.Binary(operator="==" | "!=") if not place.is_own_cell:
            yield e.Not(node)
        case e.Binary(operator="+") if Shape.LIST in t.shapes(node.type):
            yield from (attrs.evolve(node, left=node.right, right=node.left), node.left, node.right)
        case e.Call(function="put" | "without" | "slice" | "sorted"):
            yield node.arguments[0]
        case e.Binary() if sort_of(node) is Shape.DECIMAL:
            yield from (attrs.evolve(node, operator=other) for other in _OTHER_OPERATORS.get(node.operator, ()))
        case e.Call(function="contains") if sort_of(node.arguments[0]) is Shape.STRING:
            yield from (attrs.evolve(node, function=other) for other in ("starts_with", "ends_with"))
        case e.Call() | e.Aggregate():
            has_places = isinstance(node, e.Call) and node.function == "round" and len(node.arguments) > 1
            if node.function in FUNCTIONS and not has_places:
                yield from (attrs.evolve(node, function=other) for other in FUNCTIONS[node.function].mistaken_for)
            if isinstance(node, e.Aggregate) and node.condition is not None:
                yield attrs.evolve(node, condition=None)


def _other_values(value: Value, expected: t.Type) -> Iterator[Value]:
    if isinstance(value, bool):
        yield not value
    elif value is not None and len(members := members_of(expected)) > 1:
        yield from islice((member for member in members if not same(member, value)), _MOST_MEMBERS)
    elif isinstance(value, str):
        yield f"{value}?"
    if is_number(value) or isinstance(value, Temporal):
        neighbours = (moved(value, times(step, sign)) for step in _steps(value, expected) for sign in (-1, 1))
        yield from (neighbour for neighbour in neighbours if neighbour is not None)


def _steps(value: Number | Temporal, expected: t.Type) -> list[Number]:
    """One unit of a constant's last digit, and one step of the type that it meets."""
    steps: list[Number] = [1]
    if isinstance(value, Decimal) and value != int(value):
        steps = [Decimal(1).scaleb(int(EXACT.normalize(value).as_tuple().exponent), EXACT)]
    if (grid := grid_of_type(expected)) and grid.stride and (step := as_number(grid.stride)) not in steps:
        steps.append(step)
    return steps


def _null_goals(node: e.And | e.Or, place: Place) -> Iterator[Goal]:
    """A cell keeps null from an ordering with a test of its own. Leaving that out would let null match."""
    match node:
        case e.And(operands=(e.Binary(operator="!=", right=e.Literal(value=None)) as guard, *_)):
            name, attempt = f"null does not pass {phrase(node).quoted}", Attempt(e.Not(guard), e.TRUE)
            yield place.goal(f"slip.null.for.{phrase(node).label}", name, Need.MUTATION, node, [attempt])


def _connective_goals(node: e.And | e.Or, place: Place) -> Iterator[Goal]:
    """One `and` written as `or`, or the reverse, with no parentheses added."""
    operands = node.operands
    if place.cell:
        yield from _null_goals(node, place)
        return
    for at in range(1, len(operands)):
        wrong: e.Expression
        if isinstance(node, e.And):
            word, other, wrong = "and", "or", e.Or((e.all_of(operands[:at]), e.all_of(operands[at:])))
        else:
            pair = e.And(operands[at - 1 : at + 1])
            word, other, wrong = "or", "and", e.any_of((*operands[: at - 1], pair, *operands[at + 1 :]))
        operand = phrase(operands[at])
        name = f"the `{word}` before {operand.quoted} is told from `{other}`"
        yield place.goal(f"slip.{word}_{operand.label}", name, Need.MUTATION, node, [Attempt(instead=wrong)])
