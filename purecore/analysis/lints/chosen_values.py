"""Finds guards that ask more of a value chosen by the target than whether it equals another."""

from __future__ import annotations

from collections.abc import Iterator

from purecore.analysis.flows.concrete.chosen import ChosenValues
from purecore.model.logic import expressions as e
from purecore.model.logic.flows import Flow

_PLAIN_USES = ("==", "!=", "in", "not in")


def computations_on_chosen(flow: Flow) -> Iterator[e.Expression]:
    """Walks are planned before any target has chosen, so they cannot be steered by such a part of a guard."""
    chosen = ChosenValues(flow)
    for guard in dict.fromkeys(each.guard for each in flow.transitions if each.guard):
        for node in e.walk(guard):
            is_working = isinstance(node, e.Binary) and node.operator not in _PLAIN_USES
            if is_working and any(chosen.choosers(part, guard) for part in e.children(node)):
                yield node
                break
