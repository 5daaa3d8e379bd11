"""Goes through every place that a flow can come to, where those are few enough."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from purecore.analysis.flows.concrete.scout import Scout
from purecore.analysis.flows.concrete.stepper import Node
from purecore.analysis.search import every_input
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.flows import SetEffect, Transition, values_of
from purecore.model.logic.replies import taken_from_fixtures, taken_from_reply
from purecore.model.types.validation import fits
from purecore.model.values import Value

_MOST_STEPS = 60_000
_MOST_COMBINATIONS = 500


class Exhaustion:
    """After a search, it `is_whole` if no place was left out, and then `has_fault` says whether any event can fault."""

    def __init__(self, scout: Scout, claims: Sequence[e.Expression]) -> None:
        self._scout, self._flow, self._claims = scout, scout.flow, claims
        self.is_whole = False
        self.has_fault = False

    def first(self, wanted: Callable[[Node], bool]) -> Node | None:
        """Among all places or else among those that the scout has seen, by the fewest events."""
        return min(filter(wanted, self._nodes), key=lambda node: node.sent, default=None)

    @cached_property
    def _nodes(self) -> list[Node]:
        flow, stepper = self._flow, self._scout.stepper
        starts = every_input(flow.parameters, _MOST_COMBINATIONS)
        sends = {event: self._arguments(event) for event in flow.events}
        chooses = taken_from_fixtures(flow) or any(map(taken_from_reply, flow.transitions))
        if starts is not None and None not in sends.values() and not chooses:
            queue, last = [stepper.start(each) for each in starts], stepper.steps + _MOST_STEPS
            seen: dict[object, Node] = {}
            for node in queue:
                self.has_fault |= node is None
                if node is not None and seen.setdefault(node.place, node) is node:
                    if stepper.steps > last:
                        break
                    events = dict.fromkeys(each.event for each in flow.outgoing[node.state] if each.event)
                    queue += (stepper.send(node, event, each) for event in events for each in sends[event] or ())
            else:
                self.is_whole = True
                return list(seen.values())
        self._scout.begin()
        while self._scout.widen():
            pass
        return [*self._scout.roots, *(node for each in self._scout.decisions.values() for node, _ in each)]

    def _arguments(self, event: str) -> list[dict[str, Value]] | None:
        """One value stands for all of an argument that nothing reads, or that is only put where nothing looks."""
        fields = self._flow.events[event]
        matter = [each for each in fields if not self._is_inert(event, each)]
        usual = self._scout.arguments.usual(event, (), 0) or {}
        every = every_input(matter, _MOST_COMBINATIONS)
        others = {name: value for name, value in usual.items() if all(name != each.name for each in matter)}
        return None if every is None else [others | each for each in every]

    def _is_inert(self, event: str, field: t.Field) -> bool:
        stores = set()
        for transition in (each for each in self._flow.transitions if each.event == event):
            reads = [it for it in _working([transition]) if field.name in e.free_names(it[1])]
            for name, value in reads:
                match value:
                    case e.Call("put", (e.Name(whole), key, e.Name())) if (
                        whole == name and field.name not in e.free_names(key)
                    ):
                        stores.add(name)
                    case _:
                        return False
        values = every_input([field], _MOST_COMBINATIONS)
        return all(self._has_unread_values(name, field, values) for name in stores)

    def _has_unread_values(self, name: str, field: t.Field, values: Sequence[Mapping[str, Value]] | None) -> bool:
        store = t.resolved(self._flow.variable_types.get(name, t.ANY))
        if not isinstance(store, t.MapType):
            return False
        always_fits = store.item == t.read_type(field) or (
            values and all(fits(store.item, it.get(field.name)) for it in values)
        )
        wholes = [*_working(self._flow.transitions), *(("", each) for each in self._claims)]
        return bool(always_fits) and not any(
            _reads_values(whole, name, is_kept=target == name) for target, whole in wholes
        )


def _working(transitions: Sequence[Transition]) -> Iterator[tuple[str, e.Expression]]:
    """All that the flow works out but for its `expect` lines, each with the name that it is given to."""
    for transition in transitions:
        yield from [("", transition.guard)] if transition.guard else ()
        for effect in transition.effects:
            name = effect.name if isinstance(effect, SetEffect) else ""
            yield from ((name, each) for each in values_of(effect).values())


def _reads_values(node: e.Expression, name: str, *, is_kept: bool) -> bool:
    """Whether more than the keys of a map count. A copy that `is_kept` in the same variable does not."""
    match node:
        case e.Name():
            return node.name == name and not is_kept
        case e.Call("len" | "keys", (e.Name(),)):
            return False
        case e.Binary("in", key, e.Name()):
            return _reads_values(key, name, is_kept=False)
        case e.Call("put" | "without", (whole, *rest)):
            return _reads_values(whole, name, is_kept=is_kept) or any(
                _reads_values(it, name, is_kept=False) for it in rest
            )
    return any(_reads_values(each, name, is_kept=False) for each in e.children(node))
