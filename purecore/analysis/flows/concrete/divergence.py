"""Runs a mutant beside the flow: along the walks that there are, and then in search of one on which it shows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, islice, zip_longest
from typing import TypeAlias

from purecore.analysis.flows.concrete.scout import Scout
from purecore.analysis.flows.concrete.stepper import Decision, Node, Stepper
from purecore.analysis.flows.mutants import Mutation
from purecore.model.logic import expressions as e
from purecore.model.logic.flows import REPLY, SetEffect, Transition
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.substitution import names_read
from purecore.model.values import Number, same

_MOST_PARTINGS = 6
_MOST_LOOKED_AT = 30
# A case's walk, and the places in it at which some state reads its guards.
Visit: TypeAlias = tuple[Sequence[Node], Sequence[int]]


class Divergence:
    def __init__(self, scout: Scout, mutation: Mutation, margin: Number | None) -> None:
        self._scout, self._mutation, self._margin = scout, mutation, margin
        self.mutant = Stepper(mutation.mutant(scout.flow), scout.stepper.artifacts)
        self._partings: list[tuple[Node, Node]] = []
        self._changed = _changed_values(mutation)
        self._hidden = 0

    def shows_on_any(self, visits: Iterable[Visit]) -> bool:
        """Whether one of these cases fails on the mutant. It stops once a few have hidden it."""
        for chain, places in visits:
            if self.shows_on(chain, places):
                return True
            if self._hidden >= _MOST_PARTINGS:
                break
        return False

    def shows_on(self, chain: Sequence[Node], places: Iterable[int] | None = None) -> bool:
        """Whether a case with this whole walk fails. The mutation is read only in the steps at these places."""
        done = 0
        for first in range(len(chain)) if places is None else places:
            if first < done or not self._may_part(chain[first]):
                continue
            theirs = chain[first].parent
            for done, ours in enumerate(chain[first:], first + 1):
                theirs = self._follow(theirs, ours)
                if theirs is None or self._scout.stepper.shows(ours, theirs, self._margin, is_last=done == len(chain)):
                    return True
                if _are_alike(ours, theirs):
                    break
                if done == first + 1:
                    self._hidden += 1
                    self._note(ours, theirs)
        return False

    def walks(self, most_pairs: int) -> Iterator[Node]:
        """Walks on which it probably shows. They are yet to be made whole."""
        scout, turn = self._scout, count()
        for ours in islice(self._places(), _MOST_LOOKED_AT):
            if len(self._partings) >= 2 * _MOST_PARTINGS:
                break
            after = self._follow(ours.parent, ours)
            if self._shows(ours, after):
                yield ours
            elif after is not None and not _are_alike(ours, after):
                self._note(ours, after)
        # Where only outputs show, they show at the end, so the search leans towards it.
        remaining = scout.flow_graph.remaining
        queue = [(0, next(turn), ours, theirs, 0) for ours, theirs in sorted(self._partings, key=lambda it: it[0].sent)]
        seen = set()
        for _ in range(most_pairs):
            if not queue:
                return
            _, _, ours, theirs, depth = heappop(queue)
            for child in scout.children(ours):
                if child.state not in remaining:
                    continue
                after = self._follow(theirs, child)
                if self._shows(child, after):
                    yield child
                elif after and not _are_alike(child, after) and (places := (child.place, after.place)) not in seen:
                    seen.add(places)
                    heappush(queue, (depth + 1 + remaining[child.state] // 2, next(turn), child, after, depth + 1))

    def _places(self) -> Iterable[Node]:
        """Steps that the scout has seen, at which the mutation is read, no two of them alike there."""
        original, changed = self._mutation.original, self._mutation.changed
        if not (isinstance(original, Transition) and isinstance(changed, Transition)):
            return self._scout.roots
        parts = (part for each in (original, changed) for part in each.expressions())
        read = frozenset().union(*map(names_read, parts), (getattr(each, "name", "") for each in original.effects))
        nodes = [
            node for node, _ in self._scout.distinct(original.source, original.event, read) if self._may_part(node)
        ]
        return nodes[:: len(nodes) // _MOST_LOOKED_AT + 1]

    def _may_part(self, node: Node) -> bool:
        original, changed = self._mutation.original, self._mutation.changed
        if not (isinstance(original, Transition) and isinstance(changed, Transition)):
            return node.parent is None
        for each in node.decisions:
            is_read = (each.state, each.event) == (original.source, original.event)
            if (each.transition is original if original.guard is changed.guard else is_read) and self._differs(each):
                return True
        return False

    def _differs(self, decision: Decision) -> bool:
        if self._changed is None:
            return True
        run = Interpreter(self.mutant.artifacts)
        try:
            return not same(*(run.evaluate(each, decision.names) for each in self._changed))
        except EvaluationError:
            return True

    def _follow(self, before: Node | None, ours: Node) -> Node | None:
        if before is None or ours.send is None:
            return self.mutant.start(ours.inputs)
        return self.mutant.send(before, ours.send.event or "", ours.send.arguments)

    def _shows(self, ours: Node, theirs: Node | None) -> bool:
        return self._scout.stepper.shows(ours, theirs, self._margin, is_last=self._scout.flow.may_stop(ours.state))

    def _note(self, ours: Node, theirs: Node) -> None:
        if len(self._partings) < 2 * _MOST_PARTINGS:
            self._partings.append((ours, theirs))


def _changed_values(mutation: Mutation) -> tuple[e.Expression, e.Expression] | None:
    """Two expressions that must differ, on the names as a step finds them, for the mutant to do anything else."""
    original, changed = mutation.original, mutation.changed
    if not (isinstance(original, Transition) and isinstance(changed, Transition)):
        return None
    pair, earlier = (original.guard or e.TRUE, changed.guard or e.TRUE), {REPLY}
    for ours, theirs in zip_longest(original.effects, changed.effects) if original.guard is changed.guard else ():
        if ours is not theirs:
            if not isinstance(ours, SetEffect):
                return None
            is_dropped = len(changed.effects) < len(original.effects)
            pair = ours.value, e.Name(ours.name) if is_dropped or not isinstance(theirs, SetEffect) else theirs.value
            break
        earlier.update([ours.name] if isinstance(ours, SetEffect) else ())
    calls = any(isinstance(node, e.ArtifactCall) for each in pair for node in e.walk(each))
    return None if calls or any(not earlier.isdisjoint(names_read(each)) for each in pair) else pair


def _are_alike(ours: Node, theirs: Node) -> bool:
    return ours.state == theirs.state and ours.calls == theirs.calls and ours.names == theirs.names
