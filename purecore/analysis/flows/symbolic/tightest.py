"""Drops the bounds that others imply. A long walk compares the same few names hundreds of times."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from purecore.analysis.flows.symbolic.cells import comparison_of
from purecore.model.logic import expressions as e
from purecore.model.values import is_number


class _Bound(NamedTuple):
    """Of two bounds on one `side`, the one with the greater `limit` is the tighter if they are `lower` bounds."""

    side: Hashable
    lower: bool
    limit: tuple[Any, bool]


class Tightest:
    """Call it with conditions, for fewer that hold at the same points."""

    def __init__(self) -> None:
        self._bounds: dict[e.Expression, _Bound | None] = {}

    def __call__(self, conditions: Iterable[e.Expression]) -> list[e.Expression]:
        kept: dict[Hashable, e.Expression] = {}
        limits: dict[Hashable, tuple[Any, bool]] = {}
        for condition in conditions:
            if condition not in self._bounds:
                self._bounds[condition] = _bound_of(condition)
            if (bound := self._bounds[condition]) is None:
                kept[condition] = condition
                continue
            side, lower, limit = bound
            if side not in limits or (limit > limits[side]) == lower:
                kept[side], limits[side] = condition, limit
        return list(kept.values())


def _bound_of(condition: e.Expression) -> _Bound | None:
    plain = condition.operand if isinstance(condition, e.Not) else condition
    if (found := comparison_of(plain)) is None or found[1] not in e.ORDERINGS or not is_number(found[2][0]):
        return None
    name, operator, (value,) = found
    operator = operator if plain is condition else e.NEGATED[operator]
    lower = operator[0] == ">"
    return _Bound((name, lower), lower, (value, operator in (">", "<=")))
