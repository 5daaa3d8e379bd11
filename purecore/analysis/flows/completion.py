"""Takes a flow to a terminal on given inputs, choosing the events where it waits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from purecore.analysis.flows.concrete.roaming import short_walk
from purecore.analysis.flows.concrete.scout import Scout, suits
from purecore.analysis.flows.concrete.stepper import with_references
from purecore.analysis.flows.explorer import Explorer
from purecore.analysis.flows.replay import play
from purecore.analysis.flows.symbolic.machine import Machine
from purecore.analysis.seeding import Key
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.logic.outcomes import Outcome
from purecore.model.plan.coverage import Reason
from purecore.model.values import Value


class Completer:
    """Call it with valid inputs. `infeasible` proves that they have no walk to a terminal, of any length."""

    def __init__(self, flow: Flow, artifacts: Mapping[str, Artifact], key: Key, most_steps: int | None = None) -> None:
        self._flow = flow
        self._artifacts = artifacts
        self._key = key
        self._most_steps = most_steps
        # The events that ended one walk usually end the next.
        self._scripts: list[Sequence[WalkStep]] = [()]
        self._scout = Scout.of(flow, artifacts) if suits(flow) else None

    def __call__(self, inputs: Mapping[str, Value]) -> Outcome | Reason:
        found = self._attempt(inputs, None)
        if isinstance(found, Reason) or self._most_steps is None or len(found.steps) <= self._most_steps:
            return found
        return Reason.BOUND if isinstance(found := self._attempt(inputs, self._most_steps), Reason) else found

    def _attempt(self, inputs: Mapping[str, Value], most_steps: int | None) -> Outcome | Reason:
        # A walk of no steps would show nothing of a flow that holds data.
        for script in () if self._flow.holds_data else self._scripts:
            if outcome := self._played(inputs, script, most_steps):
                return outcome
        if not self._flow.events:
            return Reason.INFEASIBLE
        if self._scout is not None:
            start = self._scout.stepper.start(inputs)
            end = start and (
                short_walk(self._scout, start, self._key) if self._flow.holds_data else self._scout.ending(start)
            )
            if end and (found := self._played(inputs, end.sends(), most_steps)):
                return found._replace(steps=with_references(found.steps, end.chosen))
        if self._flow.holds_data:
            return Reason.BOUND
        explorer = Explorer(Machine(self._flow, self._artifacts, self._key, most_steps=most_steps, inputs=inputs))
        if isinstance(witness := explorer.any_walk(), Reason):
            return witness
        self._scripts.append(explorer.sends(witness))
        return self._played(inputs, self._scripts[-1], most_steps) or Reason.BOUND

    def _played(
        self, inputs: Mapping[str, Value], script: Sequence[WalkStep], most_steps: int | None
    ) -> Outcome | None:
        outcome = play(self._flow, self._artifacts, inputs, script)
        if outcome is None or not self._flow.may_stop(outcome.state or ""):
            return None
        return outcome if most_steps is None or len(outcome.steps) <= most_steps else None
