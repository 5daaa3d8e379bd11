"""The graph of a flow's configurations. Past a budget they are blurred, so it is finite and still has every walk."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from purecore.analysis.flows.symbolic.graphs import reachable
from purecore.analysis.flows.symbolic.machine import Configuration, Machine, Move
from purecore.model.logic.expressions import Expression, Literal
from purecore.model.logic.flows import Transition
from purecore.model.logic.substitution import names_read

# A question to the solver takes about as long as making this many configurations.
_COST_OF_A_QUESTION = 20


class Budget(NamedTuple):
    """How many configurations there may be.

    Each transition may lead to `by_transition` of them. Beyond that, one is kept only if it gives a name a value that
    is new in its state, which lets one counter run far without all the others. None is kept whose terms hold more
    than so many `arguments` of events, since a running total of them costs more with each.
    """

    by_transition: int
    values_by_name: int
    in_all: int
    arguments: int


BUDGETS = (Budget(8, 64, 1000, 16), Budget(128, 1024, 5000, 40), Budget(4096, 20_000, 20_000, 100))


class Node:
    __slots__ = ("configuration", "ends", "incoming", "outgoing")

    def __init__(self, configuration: Configuration, *, ends: bool) -> None:
        self.configuration = configuration
        self.ends = ends
        self.outgoing: list[Edge] = []
        # The first of these is on a shortest way from the start.
        self.incoming: list[Edge] = []


class Edge(NamedTuple):
    source: Node
    move: Move
    target: Node


class StateGraph:
    """Each real walk is a path from `start`. Each path with no blurred node is a real walk, if its conditions hold."""

    def __init__(self, machine: Machine, budget: Budget, start: Configuration | None = None) -> None:
        self.machine = machine
        self.is_exact = True
        self.nodes: dict[Configuration, Node] = {}
        self.by_state: dict[str, list[Node]] = {state: [] for state in machine.flow.outgoing}
        self._budget = budget
        self._terminals = frozenset(machine.flow.terminals)
        self._inputs = frozenset(parameter.name for parameter in machine.flow.parameters)
        self._queue: list[Node] = []
        self._made: Counter[tuple[Transition | None, bool]] = Counter()
        self._values: dict[tuple[str, int], set[Expression]] = {}
        self._room = budget.in_all + 2 * len(machine.flow.transitions)
        room = self._room
        self.start = self._add(start or machine.start)
        for node in self._queue:
            for move in machine.moves(node.configuration):
                if (target := self._target(node, move)) is not None:
                    edge = Edge(node, move, target)
                    node.outgoing.append(edge)
                    target.incoming.append(edge)
        self.cost = room - self._room
        for nodes in self.by_state.values():
            nodes.sort(key=lambda node: node.configuration.blurred)

    @cached_property
    def remaining(self) -> dict[Node, int]:
        """For each node that has a path to a terminal, the length of the shortest."""
        return reachable((node for node in self._queue if node.ends), _sources)

    def _add(self, configuration: Configuration) -> Node:
        node = self.nodes[configuration] = Node(configuration, ends=configuration.state in self._terminals)
        self.by_state[configuration.state].append(node)
        self._queue.append(node)
        return node

    def _target(self, source: Node, move: Move) -> Node | None:
        if not source.configuration.blurred:
            if move.target in self.nodes:
                return self.nodes[move.target]
            if self._is_ruled_out(move):
                return None
            is_wanted = self._is_new_in_its_state(move.target) | self._within_share(move, blurred=False)
            if is_wanted and self._room > 0 and self._arguments_in(move.target) <= self._budget.arguments:
                self._room -= 1
                return self._add(move.target)
        self.is_exact = False
        blurred = self.machine.blur(move.target)
        if blurred not in self.nodes and not self._within_share(move, blurred=True):
            blurred = self.machine.blur(move.target, wholly=True)
        return self.nodes.get(blurred) or self._add(blurred)

    def _is_ruled_out(self, move: Move) -> bool:
        """Only a loop can go on for ever, so only there is the solver asked, to find where it must stop."""
        assert move.transition is not None
        if not (move.conditions and move.target.store and self._room > 0):
            return False
        if not self.machine.flow_graph.repeats(move.transition):
            return False
        unknowns = self.machine.unknowns
        before = unknowns.questions
        ruled_out = unknowns.rules_out(move.conditions)
        self._room -= _COST_OF_A_QUESTION * (unknowns.questions - before)
        return ruled_out

    def _arguments_in(self, configuration: Configuration) -> int:
        terms = (term for term in configuration.store if term is not None and not isinstance(term, Literal))
        return max((len(names_read(term) - self._inputs) for term in terms), default=0)

    def _within_share(self, move: Move, *, blurred: bool) -> bool:
        self._made[move.transition, blurred] += 1
        share = min(self._budget.by_transition, 16) if blurred else self._budget.by_transition
        return self._made[move.transition, blurred] <= share

    def _is_new_in_its_state(self, configuration: Configuration) -> bool:
        is_new = False
        for place, term in enumerate(configuration.store):
            seen = self._values.setdefault((configuration.state, place), set())
            if isinstance(term, Literal) and term not in seen and len(seen) < self._budget.values_by_name:
                seen.add(term)
                is_new = True
        return is_new


def _sources(node: Node) -> Iterator[Node]:
    return (edge.source for edge in node.incoming)
