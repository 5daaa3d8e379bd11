"""Finds guards that ask more of a value chosen by the target than whether it equals another."""

from __future__ import annotations

from collections.abc import Iterator

from purecore.model.logic import expressions as e
from purecore.model.logic.flows import REPLY, ExpectEffect, Flow, SetEffect, Transition
from purecore.model.logic.replies import claims_of

_PLAIN_USES = ("==", "!=", "in", "not in", "and", "or")


def computations_on_chosen(flow: Flow) -> Iterator[e.Expression]:
    """Walks are planned before any target has chosen, so they cannot be steered by such a part of a guard."""
    places = {place for each in flow.transitions for place in _holders(each)}
    for guard in dict.fromkeys(each.guard for each in flow.transitions if each.guard):
        for node in e.walk(guard):
            is_plain = isinstance(node, e.Binary) and node.operator in _PLAIN_USES
            if isinstance(node, e.Binary | e.Call) and not is_plain and places & set(map(_place, e.children(node))):
                yield node
                break


def _holders(transition: Transition) -> Iterator[tuple[str, bool]]:
    """Each variable that is given a part of the reply which no `expect` settles, and whether as one of its items."""
    expects = (each for each in transition.effects if isinstance(each, ExpectEffect))
    settled = {e.path_of(claim.observed) for each in expects for claim in claims_of(each)}
    for effect in (each for each in transition.effects if isinstance(each, SetEffect)):
        value, is_item = effect.value, False
        if isinstance(value, e.Call) and value.function == "put":
            value, is_item = value.arguments[-1], True
        if (path := e.path_of(value)) and path[0] == REPLY and path not in settled:
            yield effect.name, is_item


def _place(node: e.Expression) -> tuple[str, bool] | None:
    whole = node.target if isinstance(node, e.Index) else node
    return (whole.name, whole is not node) if isinstance(whole, e.Name) else None
