"""Long walks that repeat, reset and repeat again. Real code keeps more state than its model, and these stir it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from purecore.analysis.flows.concrete.scout import Scout
from purecore.analysis.flows.concrete.stepper import Node
from purecore.analysis.search import scattered_inputs
from purecore.analysis.seeding import Key
from purecore.model.values import Number, Value, is_number

_T = TypeVar("_T")
_LENGTH = 30
_LONGEST_TIDE = 6


def long_walk(scout: Scout, key: Key, number: int) -> Node | None:
    """Odd ones fill the flow's variables, empty them and fill them again. Even ones repeat events at random."""
    inputs = scattered_inputs(scout.flow.parameters, key) if number > len(scout.roots) else None
    root = (inputs is not None and scout.stepper.start(inputs)) or (
        scout.roots and scout.roots[-number % len(scout.roots)]
    )
    if not root:
        return None
    roamer = _Roamer(scout, root, key)
    if number % 2:
        for sign in (1, -1, 1):
            roamer.tide(sign)
            roamer.node = scout.read_back(roamer.node)
    roamer.wander(_LENGTH // 3 if number % 2 else _LENGTH)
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
        for child in scout.children(self.node):
            is_open = child.state in scout.flow_graph.remaining and child.state not in scout.flow.terminal_set
            if is_open and (scout.flow.holds_data or child.transition is not None):
                yield child

    def _pick(self, options: Sequence[_T]) -> _T:
        return options[next(self._chance) % len(options)]


def _amount(names: Mapping[str, Value], scout: Scout) -> tuple[int, Number]:
    """How many items the variables hold, and then the sum of their numbers."""
    values = [names[name] for name in scout.flow.variable_types]
    parts = [each for value in values for each in (value.values() if isinstance(value, dict) else [value])]
    items = sum(len(each) for each in values if isinstance(each, list | dict))
    return items, sum(each for each in parts if is_number(each)) + sum(each is True for each in parts)


def _compared(first: tuple[int, Number], second: tuple[int, Number]) -> int:
    return (first > second) - (first < second)
