"""Where in a flow's variables there may be values that the target chose, in a reply or in a fixture."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

from purecore.model.logic import expressions as e
from purecore.model.logic.flows import REPLY, ExpectEffect, Flow, SetEffect, Transition
from purecore.model.logic.replies import claims_of, taken_from_fixtures

# Steps into a value, besides the name of a field.
_KEY, _ENTRY, _ITEM = "a key", "an entry", "an item"
_DEEPEST = 4


class _Place(NamedTuple):
    """All that lies at this path was chosen, in the reply to the `event` or else in a fixture."""

    path: tuple[str, ...]
    event: str | None


_Places: TypeAlias = frozenset[_Place]
_NOWHERE: _Places = frozenset()


class ChosenValues:
    def __init__(self, flow: Flow) -> None:
        self._names = {path[0]: frozenset({_Place((), None)}) for path, _ in taken_from_fixtures(flow)}
        writes = [(each, it) for each in flow.transitions for it in each.effects if isinstance(it, SetEffect)]
        before = None
        while before != self._names:
            before = dict(self._names)
            for transition, effect in writes:
                found = _Reader(self._names, transition).places(effect.value)
                self._names[effect.name] = self._names.get(effect.name, _NOWHERE) | found

    def choosers(self, part: e.Expression, whole: e.Expression, *, members: bool = False) -> frozenset[str | None]:
        """The events that may have chosen this part of an expression, or its keys or items. None means a fixture."""
        reader = _Reader(self._names, None)
        for node in e.walk(whole):
            reader.bind(node)
        places = reader.places(part)
        return frozenset(it.event for it in (_within(places, _KEY, _ITEM) if members else places) if not it.path)


class _Reader:
    def __init__(self, names: Mapping[str, _Places], transition: Transition | None) -> None:
        self._names, self._settled = dict(names), set()
        if transition is not None:
            if all(each.name != REPLY for each in transition.parameters):
                self._names.setdefault(REPLY, frozenset({_Place((), transition.event)}))
            expects = (each for each in transition.effects if isinstance(each, ExpectEffect))
            self._settled = {e.path_of(claim.observed) for each in expects for claim in claims_of(each)} - {None}

    def bind(self, node: e.Expression) -> None:
        if isinstance(node, e.Aggregate):
            self._names[node.variable] = _within(self.places(node.source), _KEY, _ITEM)

    def places(self, node: e.Expression) -> _Places:
        if e.path_of(node) in self._settled:
            return _NOWHERE
        places = self.places
        match node:
            case e.Name():
                return self._names.get(node.name, _NOWHERE)
            case e.Member():
                return _within(places(node.target), node.name, _ENTRY)
            case e.Index():
                return _within(places(node.target), _ENTRY, _ITEM)
            case e.ListOf():
                return _all(_under(_ITEM, places(each)) for each in node.items)
            case e.RecordOf():
                return _all(_under(name, places(each)) for name, each in node.fields.items())
            case e.Conditional():
                return places(node.then) | places(node.otherwise)
            case e.Aggregate(function="list"):
                self.bind(node)
                return _under(_ITEM, places(node.element))
            case e.Call(function="put", arguments=(whole, e.Literal(value=str() as name), value)):
                return places(whole) | _under(name, places(value))
            case e.Call(function="put", arguments=(whole, key, value)):
                return places(whole) | _under(_KEY, places(key)) | _under(_ENTRY, places(value))
            case e.Call(function="keys" | "values", arguments=(whole,)):
                return _under(_ITEM, _within(places(whole), _KEY if node.function == "keys" else _ENTRY))
            case e.Call(function="without" | "slice" | "sorted"):
                return places(node.arguments[0])
            case e.Call(function="floor" | "number" | "text") | e.Binary(operator="+"):
                return _all(map(places, e.children(node)))
        return _NOWHERE


def _all(parts: Iterable[_Places]) -> _Places:
    return _NOWHERE.union(*parts)


def _under(step: str, places: _Places) -> _Places:
    return frozenset(_Place((step, *path), event) for path, event in places if len(path) < _DEEPEST)


def _within(places: _Places, *steps: str) -> _Places:
    return frozenset(_Place(path[1:], event) for path, event in places if not path or path[0] in steps)
