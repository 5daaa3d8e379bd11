"""Strategies for an artifact's inputs as a whole: valid ones, and ones with exactly one fault."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from hypothesis import reject
from hypothesis import strategies as st

from purecore.analysis.domains import typical_inputs
from purecore.analysis.repair import applied, changes_for
from purecore.analysis.seeding import Key
from purecore.analysis.solver import Solver
from purecore.model.logic.artifacts import Artifact, Location
from purecore.model.logic.contracts import overlap, read_paths, typed_inputs, validate_inputs
from purecore.model.plan.cases import Case, CaseKind
from purecore.model.plan.channels import channel_of, has_no_wrong_type, obstacle_to_sending, reads_as_valid
from purecore.model.plan.coverage import Reason
from purecore.model.types.base import ViolationCode
from purecore.model.types.slots import Slot, slots_of
from purecore.model.types.validation import Violation, surely_fits
from purecore.model.values.paths import ABSENT, Content, Inputs, put
from purecore.runtime.fuzzing.strategies.constants import constants_of
from purecore.runtime.fuzzing.strategies.invalid_values import faults_at, tangles_at
from purecore.runtime.fuzzing.strategies.scalars import Values
from purecore.runtime.fuzzing.strategies.values import Valid

_TRIES = 8
_MOST_MUTATIONS = 3


class InputStrategies:
    """`known` are cases from the compiler. They reach what chance seldom does, so many examples start from one."""

    def __init__(self, artifact: Artifact, artifacts: Mapping[str, Artifact], known: Sequence[Case]) -> None:
        self._artifact, self._artifacts = artifact, artifacts
        self.values = Valid(constants_of(artifact, artifacts))
        self._solver = Solver(artifact.parameters, artifacts)
        self._channels = {each.name: it for each in artifact.parameters if (it := channel_of(each, artifact))}
        self._supplied = {each.name for each in artifact.parameters if each.source}
        requires = artifact.requires
        self._tied = [path for rule in requires for path in read_paths(rule.condition)]
        starts = [dict(case.inputs) for case in known if case.kind is not CaseKind.INVALID and not case.marker]
        if not starts and not isinstance(usual := typical_inputs(artifact.parameters, Key(0)), Reason):
            starts = [applied(usual, changes_for(artifact, usual, artifacts, self._solver))]
        self.starts = [typed_inputs(artifact, each) for each in starts if self._is_valid(each)]

    @cached_property
    def valid(self) -> st.SearchStrategy[Inputs]:
        if not self.starts:
            return st.nothing()
        return st.one_of(self.values.of(self._artifact.input_type), st.composite(self._mutated)()).map(self._settled)

    @cached_property
    def invalid(self) -> st.SearchStrategy[tuple[Inputs, Violation]]:
        places = ((slot, start) for start in self.starts[:_TRIES] for slot in self._slots(start))
        if all(self._spoilers(*place).is_empty for place in places):
            return st.nothing()
        return st.composite(self._broken)()

    def tangled(self) -> Iterator[tuple[Inputs, Violation]]:
        """Inputs in which one string breaks several rules of its type, with the first of those."""
        for base in self.starts[:1]:
            for slot in self._slots(base):
                for text in tangles_at(slot):
                    inputs = put(base, slot.path, text)
                    found = validate_inputs(self._artifact, inputs, self._artifacts)
                    is_alone = all(each.path == slot.path and each.rule is None for each in found)
                    if found and is_alone and self._arrives_broken(slot, inputs, found[0]):
                        yield inputs, found[0]

    def are_alike(self, first: Inputs, second: Inputs) -> bool:
        """Whether `second` can be sent, and breaks just the rules that `first` breaks."""
        if not (faults := validate_inputs(self._artifact, first, self._artifacts)):
            return self._is_valid(second)
        others = validate_inputs(self._artifact, second, self._artifacts)
        return others == faults and all(self._sends(name, second) for name in second)

    def _mutated(self, draw: st.DrawFn) -> Inputs:
        inputs = draw(st.sampled_from(self.starts))
        for _ in range(draw(st.integers(1, _MOST_MUTATIONS))):
            if slots := self._slots(inputs):
                slot = draw(st.sampled_from(slots))
                inputs = put(inputs, slot.path, draw(self._others(slot)))
        return inputs

    def _others(self, slot: Slot) -> Values:
        values = self.values.of(slot.type, str(slot.path[-1]) if slot.is_field else "", len(slot.path))
        values = st.just(slot.content) if values.is_empty else values
        return st.one_of(values, st.just(ABSENT)) if slot.optional else values

    def _settled(self, inputs: Inputs) -> Inputs:
        """What a draw cannot get right by itself: what a fixture supplies, what can be sent, and `require`."""
        start = self.starts[0]
        kept = {
            name: value for name, value in inputs.items() if name not in self._supplied and self._sends(name, inputs)
        }
        inputs = kept | {name: start[name] for name in inputs if name not in kept and name in start}
        inputs = applied(inputs, changes_for(self._artifact, inputs, self._artifacts, self._solver))
        if not self._is_valid(inputs):
            return start
        names = [each.name for each in self._artifact.parameters if each.name in inputs]
        return typed_inputs(self._artifact, {name: inputs[name] for name in names})

    def _is_valid(self, inputs: Inputs) -> bool:
        return (
            surely_fits(self._artifact.input_type, inputs)
            and all(self._sends(name, inputs) for name in inputs)
            and not (self._tied and validate_inputs(self._artifact, inputs, self._artifacts))
        )

    def _sends(self, name: str, inputs: Inputs) -> bool:
        return name not in self._channels or obstacle_to_sending(self._channels[name], inputs[name]) is None

    def _slots(self, inputs: Inputs) -> list[Slot]:
        return [slot for slot in slots_of(self._artifact.input_type, inputs) if slot.path[0] not in self._supplied]

    def _spoilers(self, slot: Slot, base: Inputs) -> Values:
        channel = self._channels.get(str(slot.path[0]))
        is_text = channel is not None and not channel.keeps_types

        def arrives(content: Content) -> bool:
            return not is_text or self._one_fault(slot, put(base, slot.path, content)) is not None

        is_lost = is_text and slot.is_field and len(slot.path) > 1
        ways = st.nothing() if is_lost else faults_at(slot, self.values, arrives)
        # A value that is valid by itself may break a `require`.
        return ways | self._others(slot) if any(overlap(slot.path, path) for path in self._tied) else ways

    def _broken(self, draw: st.DrawFn) -> tuple[Inputs, Violation]:
        base = draw(self.valid)
        slots = self._slots(base)
        tries = 0
        while slots and tries < _TRIES:
            slot = slots[at := draw(st.integers(0, len(slots) - 1))]
            if (spoilers := self._spoilers(slot, base)).is_empty:
                del slots[at]
                continue
            tries += 1
            inputs = put(base, slot.path, draw(spoilers))
            if (found := self._one_fault(slot, inputs)) is not None:
                return typed_inputs(self._artifact, inputs), found
        return reject()

    def _one_fault(self, slot: Slot, inputs: Inputs) -> Violation | None:
        found = validate_inputs(self._artifact, inputs, self._artifacts)
        return found[0] if len(found) == 1 and self._arrives_broken(slot, inputs, found[0]) else None

    def _arrives_broken(self, slot: Slot, inputs: Inputs, found: Violation) -> bool:
        """Where everything travels as text, a wrong type may read as a right one."""
        name = str(slot.path[0])
        channel = self._channels.get(name)
        if channel is None:
            return True
        if name not in inputs:
            return channel.location is not Location.PATH
        if not self._sends(name, inputs):
            return False
        if channel.keeps_types or found.code is ViolationCode.INVARIANT_FAILED:
            return True
        if (slot.is_field and len(slot.path) > 1) or found.code is ViolationCode.UNKNOWN_FIELD:
            return False
        if found.code is ViolationCode.WRONG_TYPE and (
            has_no_wrong_type(slot.type) or isinstance(found.actual, list | dict)
        ):
            return False
        return not reads_as_valid(slot.type, found.actual)
