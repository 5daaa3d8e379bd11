"""Translates each decision once in a round, after the ones that it needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from purecore.importers.dmn.codes import Untranslatable, blaming
from purecore.importers.dmn.feel.kinds import Lessons, Slot
from purecore.importers.dmn.feel.terms import Block
from purecore.importers.dmn.models import Model, Node
from purecore.importers.dmn.requirements import block_of
from purecore.importers.xml_nodes import Names
from purecore.model.logic.artifacts import RESULT
from purecore.model.logic.functions import ENV, FUNCTIONS


class Decisions:
    """`barred` are the nodes whose translations were found not to compile, with the reason."""

    def __init__(self, models: Sequence[Model]) -> None:
        self.models = models
        self.lessons = Lessons()
        self.nodes = [node for model in models for node in model.own if not node.is_input]
        self._block_names = Names([*FUNCTIONS, ENV])
        for node in self.nodes:
            node.block_name = self._block_names.claim(node.name)
        self.input_names = Names([RESULT])
        self.inputs: dict[str, Node] = {}
        for model in models:
            for node in model.own:
                if node.is_input:
                    self.input_name(node)
        # An input of no type, which the test cases give several, has one for each decision that they give it to.
        self.own_slots: dict[tuple[Node, Node], Slot] = {}
        self.barred: dict[Node, Untranslatable] = {}
        self.start_round()

    def start_round(self) -> None:
        self.helper_names = Names(self._block_names.taken)
        self.outcomes: dict[Node, Block | Untranslatable] = dict(self.barred)
        # The decisions that each node reads, at any depth.
        self.needs: dict[Node, set[Node]] = {}
        self.lessons.nulls.clear()
        self._open: set[Node] = set()

    def input_name(self, node: Node) -> str:
        """The name of the parameter that stands for an input in every block."""
        if not node.block_name:
            node.block_name = self.input_names.claim(node.name)
            self.inputs[node.block_name] = node
            # A block may have given that name to something else in this round.
            self.lessons.count += 1
        return node.block_name

    def input_slot(self, node: Node, user: Node) -> Slot:
        return self.own_slots.get((node, user), node.declared)

    def in_order(self, parameters: dict[str, Slot]) -> dict[str, Slot]:
        return {name: parameters[name] for name in self.inputs if name in parameters}

    @contextmanager
    def opened(self, node: Node) -> Iterator[None]:
        self._check_closed(node)
        self._open.add(node)
        try:
            with blaming(node.element.span):
                yield
        finally:
            self._open.remove(node)

    def outcome(self, node: Node) -> Block | Untranslatable:
        if node not in self.outcomes:
            place = self.lessons.place
            try:
                with self.opened(node):
                    self.outcomes[node] = block_of(node, self)
            except Untranslatable as problem:
                self.outcomes[node] = problem
            self.lessons.place = place
        return self.outcomes[node]

    def open_outcome(self, node: Node) -> Block | Untranslatable:
        """For another node, which may be one that this one needs in turn."""
        self._check_closed(node)
        return self.outcome(node)

    def needed(self, node: Node) -> Block:
        if isinstance(cause := self.open_outcome(node), Block):
            return cause
        root = cause.root or f"for `{node.name}`, {cause}"
        problem = Untranslatable(f"it needs `{node.name}`, which is left out ({root})")
        problem.root = root
        raise problem

    def _check_closed(self, node: Node) -> None:
        if node in self._open:
            raise Untranslatable(f"it needs `{node.name}` in order to work that out, and recursion is not supported")
