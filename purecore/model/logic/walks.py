"""What a flow does, one event at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Self

from purecore.model.logic import expressions as e
from purecore.model.logic.evaluator import Names
from purecore.model.logic.flows import (
    REPLY,
    CallEffect,
    ExpectEffect,
    Flow,
    SaveEffect,
    SetEffect,
    Transition,
    WalkStep,
)
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Outcome, Save
from purecore.model.logic.replies import (
    claims_of,
    is_stand_in,
    stand_in,
    taken_from_fixtures,
    taken_from_reply,
    with_part,
)
from purecore.model.types.validation import fits
from purecore.model.values import Value, value_text

if TYPE_CHECKING:
    from purecore.model.logic.interpreter import Interpreter

STEPS_PER_TRANSITION = 10


class Unmet(EvaluationError):
    """An answer is not as an `expect` says. `names` are what that line saw."""

    def __init__(self, effect: ExpectEffect, names: Names) -> None:
        super().__init__("unmet", "the answer is not as expected")
        self.effect, self.names = effect, names


class Choice(NamedTuple):
    """A value that the target chose: what stands for it, and where it is in an event's reply, or in a fixture."""

    value: Value
    event: str | None
    step: int | None
    path: tuple[str, ...]


class Walk:
    """A flow in progress. After it starts and after each event, it takes automatic transitions until it must wait.

    Where it is given no answer, it assumes the one that the flow expects, and notes what was `claimed` and `chosen`.
    """

    def __init__(self, flow: Flow, inputs: Names, interpreter: Interpreter) -> None:
        self._place(flow, flow.start, inputs, interpreter)
        for path, type in taken_from_fixtures(flow):
            if path[0] not in inputs:
                self.chosen += (Choice(stand_in(type, len(self.chosen) + 1), None, None, path),)
                self.names[path[0]] = with_part(self.names.get(path[0]), path[1:], self.chosen[-1].value)
        for variable in flow.variables:
            self._set(variable.name, interpreter.evaluate(variable.initial, self.names))
        self._settle()

    @classmethod
    def at(cls, flow: Flow, state: str, names: Names, interpreter: Interpreter) -> Self:
        """Goes on from where another walk waits."""
        walk = cls.__new__(cls)
        walk._place(flow, state, names, interpreter)
        return walk

    def _place(self, flow: Flow, state: str, names: Names, interpreter: Interpreter) -> None:
        self.flow, self.state, self.interpreter = flow, state, interpreter
        # The inputs, the variables, and the outputs that have been set.
        self.names = dict(names)
        self.steps: list[WalkStep] = []
        self.claimed: list[tuple[e.Expression, Value]] = []
        self.chosen: tuple[Choice, ...] = ()
        self.reply: Value = None
        self.sent = 0

    @property
    def outputs(self) -> dict[str, Value]:
        """An output that was never set is null."""
        return {output.name: self.names.get(output.name) for output in self.flow.outputs}

    def outcome(self) -> Outcome:
        return self.interpreter.outcome(self.flow, self.outputs, walk=self)

    def send(self, event: str, arguments: Names, answer: Names | None = None) -> bool:
        """Whether the event is accepted. If no transition holds, nothing changes. Raises `Unmet`."""
        self.reply, self.sent = None, self.sent + 1
        if (transition := self.choose(event, arguments)) is not None:
            self._take(transition, arguments, answer)
            self._settle()
        elif self.flow.holds_data:
            self.steps.append(WalkStep(self.state, event, self.state, event, arguments, refused=True))
        return transition is not None and transition.rejects is None

    def choose(self, event: str | None, arguments: Names) -> Transition | None:
        names = {**self.names, **arguments} if arguments else self.names
        for each in self.flow.outgoing[self.state]:
            if each.event == event and (each.guard is None or self.interpreter.holds(each.guard, names)):
                return each
        return None

    def _settle(self) -> None:
        while self.state in self.flow.passing:
            if (transition := self.choose(None, {})) is None:
                raise EvaluationError("stuck", f"no transition can be taken from the state `{self.state}`")
            self._take(transition, {}, None)

    def _take(self, transition: Transition, arguments: Names, answer: Names | None) -> None:
        interpreter = self.interpreter
        interpreter.spend(STEPS_PER_TRANSITION)
        is_assumed = answer is None and transition.event is not None and self.flow.holds_data
        if is_assumed:
            self._assume(transition)
        for effect in transition.effects:
            names = {**self.names, **arguments} if arguments else self.names
            if is_assumed or answer:
                names = {**(answer or {REPLY: self.reply}), **names}
            if isinstance(effect, SetEffect):
                self._set(effect.name, interpreter.evaluate(effect.value, names))
            elif isinstance(effect, SaveEffect):
                interpreter.saves.append(Save(effect.entity, interpreter.evaluate_each(effect.fields, names)))
            elif isinstance(effect, CallEffect):
                interpreter.evaluate(effect.call, names)
            elif isinstance(effect, ExpectEffect):
                if is_assumed:
                    self._claim(effect, names)
                elif not self.meets(effect, names):
                    raise Unmet(effect, names)
        interpreter.reached[self.flow.name, transition.id] = None
        self.steps.append(transition.step.sent_with(arguments) if arguments else transition.step)
        self.state = transition.target

    def meets(self, effect: ExpectEffect, names: Names) -> bool:
        try:
            return self.interpreter.holds(effect.condition, names)
        except EvaluationError:
            return False

    def _assume(self, transition: Transition) -> None:
        for path, type in taken_from_reply(transition):
            self.chosen += (Choice(stand_in(type, len(self.chosen) + 1), transition.event, self.sent - 1, path),)
            self.reply = with_part(self.reply, path, self.chosen[-1].value)

    def _claim(self, effect: ExpectEffect, names: Names) -> None:
        for observed, expression in claims_of(effect):
            self.claimed.append((observed, value := self.interpreter.evaluate(expression, names)))
            if (path := e.path_of(observed)) and path[0] == REPLY:
                self.reply = with_part(self.reply, path[1:], value)

    def _set(self, name: str, value: Value) -> None:
        if name in (types := self.flow.variable_types) and not fits(types[name], value) and not is_stand_in(value):
            raise EvaluationError("out_of_range", f"the variable `{name}` cannot hold {value_text(value)}")
        self.names[name] = value
