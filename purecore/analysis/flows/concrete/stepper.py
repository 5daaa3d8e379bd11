"""Runs a flow one event at a time, and keeps each point of a walk so that others can branch from it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import attrs

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.evaluator import Names
from purecore.model.logic.flows import Flow, Reference, Transition, WalkStep
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Save, saves_value
from purecore.model.logic.printing import expression_text
from purecore.model.logic.walks import Choice, Walk
from purecore.model.types.comparing import close
from purecore.model.values import Number, Path, Value, identity

# A mutant may loop for ever, so one event gets only this many of the interpreter's steps.
_STEPS_OF_AN_EVENT = 15_000

_text = lru_cache(maxsize=4096)(expression_text)


class Decision(NamedTuple):
    """A moment at which the flow read its guards. With no `transition`, none held."""

    state: str
    event: str | None
    names: Names
    transition: Transition | None


@attrs.define(eq=False)
class Node:
    """Where a walk waits. `send` brought it there from its `parent`, and the fields after that say what it did."""

    inputs: Names
    state: str
    names: Names
    chosen: tuple[Choice, ...] = ()
    calls: frozenset[str] = frozenset()
    # Events, and transitions.
    sent: int = 0
    length: int = 0
    parent: Node | None = None
    send: WalkStep | None = None
    decisions: list[Decision] = attrs.Factory(list)
    saves: list[Save] = attrs.Factory(list)
    claimed: list[tuple[e.Expression, Value]] = attrs.Factory(list)
    children: list[Node] | None = None

    def chain(self) -> list[Node]:
        """From the start to here."""
        nodes = [self]
        while (parent := nodes[-1].parent) is not None:
            nodes.append(parent)
        return nodes[::-1]

    def sends(self) -> list[WalkStep]:
        return [each.send for each in self.chain() if each.send is not None]

    @property
    def transition(self) -> Transition | None:
        """The one that answered the event."""
        return self.decisions[0].transition if self.send is not None else None

    @property
    def place(self) -> Hashable:
        """Two nodes at one place have the same future."""
        return self.state, identity(list(self.names.values())), len(self.chosen)

    @property
    def has_moved(self) -> bool:
        parent = self.parent
        return parent is None or (self.state, self.names, self.chosen) != (parent.state, parent.names, parent.chosen)


class _RecordedWalk(Walk):
    decisions: list[Decision]

    def _place(self, flow: Flow, state: str, names: Names, interpreter: Interpreter) -> None:
        super()._place(flow, state, names, interpreter)
        self.decisions = []

    def choose(self, event: str | None, arguments: Names) -> Transition | None:
        transition = super().choose(event, arguments)
        self.decisions.append(Decision(self.state, event, {**self.names, **arguments}, transition))
        return transition


class Stepper:
    """Each method gives None where the flow faults. `fault` then says why."""

    def __init__(self, flow: Flow, artifacts: Mapping[str, Artifact]) -> None:
        self.flow, self.artifacts = flow, artifacts
        self.fault: EvaluationError | None = None
        self.steps = 0

    def start(self, inputs: Names) -> Node | None:
        try:
            walk = _RecordedWalk(self.flow, inputs, self._interpreter())
        except EvaluationError as fault:
            self.fault = fault
            return None
        return self._node(walk, inputs, None, None)

    def send(self, node: Node, event: str, arguments: Names) -> Node | None:
        walk = _RecordedWalk.at(self.flow, node.state, node.names, self._interpreter())
        walk.chosen, walk.sent = node.chosen, node.sent
        try:
            walk.send(event, arguments)
        except EvaluationError as fault:
            self.fault = fault
            return None
        step = walk.steps[0] if walk.steps else WalkStep(node.state, event, node.state, event, arguments, refused=True)
        return self._node(walk, node.inputs, node, step)

    def replay(self, inputs: Names, sends: Iterable[WalkStep]) -> Node | None:
        node = self.start(inputs)
        for step in sends:
            if node is not None and step.event is not None:
                node = self.send(node, step.event, step.arguments)
        return node

    def _interpreter(self) -> Interpreter:
        self.steps += 1
        interpreter = Interpreter(self.artifacts)
        interpreter.steps_left, interpreter.long_below = _STEPS_OF_AN_EVENT, 0
        return interpreter

    def _node(self, walk: _RecordedWalk, inputs: Names, parent: Node | None, send: WalkStep | None) -> Node:
        run, calls = walk.interpreter, parent.calls if parent else frozenset()
        length = (parent.length if parent else 0) + len(walk.steps)
        place = inputs, walk.state, walk.names, walk.chosen, calls.union(run.calls) if run.calls else calls
        return Node(*place, walk.sent, length, parent, send, walk.decisions, run.saves, walk.claimed)

    def shows(self, ours: Node, theirs: Node | None, margin: Number | None, *, is_last: bool) -> bool:
        """Whether a test sees that a target did `theirs` in this step, where the flow does `ours`."""
        flow = self.flow
        if theirs is None or _refusal(ours) != _refusal(theirs) or (ours.state != theirs.state and not flow.holds_data):
            return True
        if (ours.saves or theirs.saves) and not close(saves_value(ours.saves), saves_value(theirs.saves), margin):
            return True
        said = {_text(observed): value for observed, value in theirs.claimed}
        if any(not close(value, said.get(_text(observed), value), margin) for observed, value in ours.claimed):
            return True
        if not is_last:
            return False
        outputs = ([node.names.get(each.name) for each in flow.outputs] for node in (ours, theirs))
        stray = (name for name in theirs.calls - ours.calls if self.artifacts[name].type != "block")
        return not (close(next(outputs), next(outputs), margin) and ours.calls <= theirs.calls) or any(stray)


def _refusal(node: Node) -> object:
    if node.send is None or not node.send.refused:
        return None
    return (node.transition and node.transition.rejects) or ()


def with_references(steps: Iterable[WalkStep], chosen: Iterable[Choice]) -> tuple[WalkStep, ...]:
    """Each argument that stands for a value which the target chooses comes to refer to that reply."""
    by_value = {identity(each.value): each for each in chosen}

    def references(value: Value, path: Path) -> Iterator[Reference]:
        if isinstance(value, dict | list):
            for key, part in value.items() if isinstance(value, dict) else enumerate(value):
                yield from references(part, (*path, key))
        elif (choice := by_value.get(identity(value))) is not None:
            yield Reference(path, choice.path, choice.step)

    return tuple(
        attrs.evolve(step, references=tuple(references(dict(step.arguments), ()))) if by_value else step
        for step in steps
    )
