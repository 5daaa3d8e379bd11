"""Tells the conditions that a loop has made too hard to ask about, by rounding or compounding a value on each turn.

Z3's time doubles with each rounding of a rounding while its count of steps hardly grows, so no budget would stop it.
"""

from __future__ import annotations

from purecore.model.logic import expressions as e
from purecore.model.logic.expressions import Binary, Call, Expression
from purecore.model.logic.substitution import bottom_up, names_read

_ROUNDINGS = ("round", "floor", "ceil")
_DEEPEST = 12
# A rounding counts for more if unknowns were combined since the last, as a balance is with a payment.
_WEIGHT_OF_MIXED = 3


class Roundings:
    def __init__(self) -> None:
        # For each term, the weight of its nested roundings and products, and whether it combines unknowns above them.
        self._seen: dict[Expression, tuple[int, bool]] = {}

    def are_too_deep(self, condition: Expression) -> bool:
        for node in bottom_up(condition, self._seen):
            inner = [self._seen[part] for part in e.children(node) if names_read(part)]
            depth = max((depth for depth, _ in inner), default=0)
            is_mixed = len(inner) > 1 or any(mixed for _, mixed in inner)
            if isinstance(node, Call) and node.function in _ROUNDINGS:
                depth, is_mixed = depth + (_WEIGHT_OF_MIXED if is_mixed else 1), False
            elif isinstance(node, Binary) and node.operator == "*" and len(inner) > 1:
                depth += 1
            self._seen[node] = depth, is_mixed
        return self._seen[condition][0] > _DEEPEST
