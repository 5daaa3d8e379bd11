"""Long walks that repeat, reset and repeat again. Real code keeps more state than its model, and these stir it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from purecore.analysis.flows.concrete.scout import Scout
from purecore.analysis.flows.concrete.stepper import Node
from purecore.analysis.search import scattered_inputs
from purecore.analysis.seeding import Key
from purecore.model.logic.flows import ExpectEffect, SaveEffect
from purecore.model.logic.replies import taken_from_reply
from purecore.model.values import Number, Path, Value, is_number
from purecore.model.values.paths import differences

_T = TypeVar("_T")
_LENGTH = 30
_LONGEST_TIDE = 6
_FLOODS, _DEEPEST_FLOOD = 3, 9
_TURNS = 16


def long_walk(scout: Scout, key: Key, number: int) -> Node | None:
    """They take turns: to raise and lower the variables, to fill and drain them, and to repeat events at random."""
    inputs = scattered_inputs(scout.flow.parameters, key) if number > len(scout.roots) else None
    root = (inputs is not None and scout.stepper.start(inputs)) or (
        scout.roots and scout.roots[-number % len(scout.roots)]
    )
    if not root:
        return None
    roamer = _Roamer(scout, root, key)
    if number % 3 == 1:
        for sign in (1, -1, 1):
            roamer.tide(sign)
            roamer.node = scout.read_back(roamer.node)
    for _ in range(_FLOODS if number % 3 == 2 else 0):
        roamer.flood()
        roamer.wander(2)
        roamer.drain()
    roamer.wander(_LENGTH // 3 if number % 3 else _LENGTH)
    return roamer.ended()


def short_walk(scout: Scout, start: Node, key: Key) -> Node | None:
    roamer = _Roamer(scout, start, key)
    roamer.tide(1)
    roamer.wander(3)
    return roamer.ended()


class _Roamer:
    def __init__(self, scout: Scout, node: Node, key: Key) -> None:
        self._scout, self.node, self._chance = scout, node, key.stream()

    def ended(self) -> Node | None:
        """The walk may have gone where it cannot end, and then it is cut short."""
        return next(filter(None, map(self._scout.ending, reversed(self.node.chain()[1:]))), None)

    def tide(self, sign: int) -> None:
        """Goes the way of the sign until nothing does, and then tries the last event twice more."""
        event = None
        for _ in range(_LONGEST_TIDE):
            before = _amount(self.node.names, self._scout)
            if not self._step(lambda child: sign * _compared(_amount(child.names, self._scout), before) > 0):  # noqa: B023
                break
            event = self.node.send and self.node.send.event
        for _ in range(2 if event else 0):
            self._step(lambda child: child.send is not None and child.send.event == event)

    def flood(self) -> None:
        """Changes one more part of what is stored at each step, without showing any, for as long as it can."""
        changed: set[Path] = set()

        def adds(child: Node) -> bool:
            return child.has_moved and not _is_shown(child) and not changed.issuperset(_changes(child))

        for _ in range(_DEEPEST_FLOOD):
            if not self._step(adds):
                return
            changed.update(_changes(self.node))

    def drain(self) -> None:
        """Repeats one event until it changes nothing. A fault deep in a full store shows only when that is emptied."""
        if self._step(lambda child: child.has_moved and _is_shown(child)):
            event = self.node.send and self.node.send.event
            for _ in range(_DEEPEST_FLOOD):
                if not self._step(lambda it: it.has_moved and it.send is not None and it.send.event == event):
                    break
        self.node = self._scout.read_back(self.node)

    def wander(self, steps: int) -> None:
        last = self.node.sent + steps
        while self.node.sent < last and self._step(lambda _: True):
            event = self.node.send and self.node.send.event
            for _ in range(next(self._chance) % 3):
                self._step(lambda child: child.send is not None and child.send.event == event)  # noqa: B023

    def _step(self, suits: Callable[[Node], bool]) -> bool:
        """Each transition is as likely as any other, however many arguments lead to it."""
        by_transition: dict[object, list[Node]] = {}
        for child in filter(suits, self._onward()):
            by_transition.setdefault(child.transition, []).append(child)
        if by_transition:
            self.node = self._pick(self._pick(list(by_transition.values())))
        return bool(by_transition)

    def _onward(self) -> Iterator[Node]:
        scout = self._scout
        for child in scout.children(self.node, next(self._chance) % _TURNS):
            is_open = child.state in scout.flow_graph.remaining and child.state not in scout.flow.terminal_set
            if is_open and (scout.flow.holds_data or child.transition is not None):
                yield child

    def _pick(self, options: Sequence[_T]) -> _T:
        return options[next(self._chance) % len(options)]


def _is_shown(node: Node) -> bool:
    """Whether its step tells anything of what is stored, by a save or by a reply."""
    if node.transition is None or taken_from_reply(node.transition):
        return False
    return any(isinstance(each, SaveEffect | ExpectEffect) for each in node.transition.effects)


def _changes(node: Node) -> list[Path]:
    assert node.parent is not None
    return [path[:2] for path in differences(dict(node.parent.names), dict(node.names))]


def _amount(names: Mapping[str, Value], scout: Scout) -> tuple[int, Number]:
    """How many items the variables hold, and then the sum of their numbers."""
    values = [names[name] for name in scout.flow.variable_types]
    parts = [each for value in values for each in (value.values() if isinstance(value, dict) else [value])]
    items = sum(len(each) for each in values if isinstance(each, list | dict))
    return items, sum(each for each in parts if is_number(each)) + sum(each is True for each in parts)


def _compared(first: tuple[int, Number], second: tuple[int, Number]) -> int:
    return (first > second) - (first < second)
