"""The numbers that an operation may give, from those that its operands may be."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from purecore.model.intervals.arithmetic import (
    ALL,
    NOT_NEGATIVE,
    added,
    is_not_negative,
    joined,
    multiplied,
    negated,
    to_whole,
)
from purecore.model.intervals.sets import Intervals
from purecore.model.logic import expressions as e


def range_of(node: e.Expression, parts: Sequence[Intervals]) -> Intervals:
    """`parts` are those of the node's children. `ALL` may also stand for what is no number."""
    match node:
        case e.Negate():
            return negated(parts[0])
        # Lists are joined with `+`.
        case e.Binary(operator="+") if ALL not in parts:
            return added(*parts)
        case e.Binary(operator="-"):
            return added(parts[0], negated(parts[1]))
        case e.Binary(operator="*"):
            return multiplied(*parts)
        case e.Binary(operator="/") if all(map(is_not_negative, parts)):
            return NOT_NEGATIVE
        case e.Binary(operator="%") if is_not_negative(parts[1]):
            return NOT_NEGATIVE
        case e.Conditional():
            return joined(chain(*parts[1:]))
        case e.Call(function="round" | "floor" | "ceil") if all(map(is_not_negative, parts[1:])):
            return to_whole(parts[0])
        case e.Call(function="round" | "floor" | "ceil") if is_not_negative(parts[0]):
            return NOT_NEGATIVE
        case e.Call(function="min" | "max") if len(parts) > 1:
            return joined(chain(*parts))
        case e.Call(function="abs" | "len"):
            return NOT_NEGATIVE
    return ALL
