"""Boxes around and within conditions of any sort, so that those which cannot hold together need no solver."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from operator import or_

from purecore.analysis.mutation.measures import constant_of
from purecore.analysis.solver.boxes.axes import Axis, NotPlain, axis_of, column_of
from purecore.analysis.solver.boxes.space import Box, overlap
from purecore.model.logic import expressions as e
from purecore.model.types.composite import Field


def hull(first: Box, second: Box) -> Box:
    """The least box that holds both."""
    return tuple(map(or_, first, second)) if all(first) and all(second) else first if all(first) else second


def without(box: Box, taken: Box) -> Box:
    """The least box that holds what is left."""
    outside = [axis for axis, (mine, its) in enumerate(zip(box, taken, strict=True)) if mine & ~its]
    if len(outside) > 1:
        return box
    axis = outside[0] if outside else 0
    return (*box[:axis], box[axis] & ~taken[axis], *box[axis + 1 :])


def _tests(node: e.Expression) -> list[e.Binary]:
    """The node as a choice among comparisons of one input with constants. There are none if it is no such thing."""
    match node:
        case e.Name() | e.Member():
            return [e.Binary("==", node, e.TRUE)]
        case e.Binary(operator="in", right=e.ListOf() as members):
            tests = [e.Binary("==", node.left, member) for member in members.items]
        case e.Binary() if node.operator in e.MIRRORED:
            tests = [node if e.path_of(node.left) else e.Binary(e.MIRRORED[node.operator], node.right, node.left)]
        case _:
            return []
    return tests if all(e.path_of(test.left) and constant_of(test.right) for test in tests) else []


def _atoms(condition: e.Expression) -> Iterator[e.Expression]:
    if isinstance(condition, e.And | e.Or | e.Not):
        for operand in e.children(condition):
            yield from _atoms(operand)
    else:
        yield condition


class Sketch:
    """It may be asked only about the `conditions`, their parts and their negations.

    A box has one axis more than there are inputs to tell apart, so that even with none it can be empty.
    """

    def __init__(self, parameters: Sequence[Field], conditions: Iterable[e.Expression]) -> None:
        tests = {atom: found for each in conditions for atom in _atoms(each) if (found := _tests(atom))}
        by_path: dict[tuple[str, ...] | None, list[e.Binary]] = defaultdict(list)
        for choice in tests.values():
            by_path[e.path_of(choice[0].left)] += choice
        axes: dict[tuple[str, ...] | None, Axis] = {}
        for path, group in by_path.items():
            with suppress(NotPlain):
                axes[path] = axis_of(column_of(group[0].left, parameters), group)
        self._axes = list(axes.values())
        self.everything: Box = (*(axis.everything for axis in self._axes), 1)
        self.nothing: Box = (0,) * len(self.everything)
        places = {path: place for place, path in enumerate(axes)}
        self._plain: dict[e.Expression, tuple[int, int]] = {}
        for atom, choice in tests.items():
            if (place := places.get(e.path_of(choice[0].left))) is not None:
                with suppress(NotPlain):
                    self._plain[atom] = place, self._axes[place].pieces(e.Or(tuple(choice)))

    def around(self, condition: e.Expression, truth: bool = True) -> Box:
        """A box that holds every input on which the condition has this value."""
        match condition:
            case e.Not():
                return self.around(condition.operand, not truth)
            case e.And() | e.Or():
                join = overlap if isinstance(condition, e.And) is truth else hull
                return reduce(join, (self.around(operand, truth) for operand in condition.operands))
            case e.Literal():
                return self.everything if condition.value is truth else self.nothing
        return self._exactly(condition, truth) or self.everything

    def within(self, condition: e.Expression, truth: bool = True) -> Box:
        """A box in which the condition has this value, if it has any."""
        match condition:
            case e.Not():
                return self.within(condition.operand, not truth)
            case e.And() | e.Or():
                join = overlap if isinstance(condition, e.And) is truth else _within_both
                return reduce(join, (self.within(operand, truth) for operand in condition.operands))
            case e.Literal():
                return self.around(condition, truth)
        return self._exactly(condition, truth) or self.nothing

    def _exactly(self, atom: e.Expression, truth: bool) -> Box | None:
        if atom not in self._plain:
            return None
        (axis, pieces), box = self._plain[atom], self.everything
        return (*box[:axis], pieces if truth else box[axis] ^ pieces, *box[axis + 1 :])


def _within_both(first: Box, second: Box) -> Box:
    """A box within their union."""
    differences = sum(mine != its for mine, its in zip(first, second, strict=True))
    return hull(first, second) if differences <= 1 or not all(first) else first
