"""Takes a flow to a terminal on given inputs, choosing the events where it waits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from purecore.analysis.seeding import Key
from purecore.analysis.walks.explorer import Explorer
from purecore.analysis.walks.machine import Machine
from purecore.analysis.walks.replay import play
from purecore.model.artifacts import Artifact
from purecore.model.cases import Step
from purecore.model.coverage import Reason
from purecore.model.flows import Flow
from purecore.model.interpreter import Outcome
from purecore.model.values import Value


class Completer:
    """Call it with valid inputs. It gives None if it finds no walk, of at most `most_steps`, to a terminal."""

    def __init__(self, flow: Flow, artifacts: Mapping[str, Artifact], key: Key, most_steps: int | None = None) -> None:
        self._flow = flow
        self._artifacts = artifacts
        self._key = key
        self._most_steps = most_steps
        # The events that ended one walk usually end the next.
        self._scripts: list[Sequence[Step]] = [()]

    def __call__(self, inputs: Mapping[str, Value]) -> Outcome | None:
        found = self.attempt(inputs)
        return None if isinstance(found, Reason) else found

    def attempt(self, inputs: Mapping[str, Value]) -> Outcome | Reason:
        """`infeasible` proves that there is no such walk."""
        for script in self._scripts:
            if outcome := self._played(inputs, script):
                return outcome
        if not self._flow.events:
            return Reason.INFEASIBLE
        explorer = Explorer(Machine(self._flow, self._artifacts, self._key, most_steps=self._most_steps, inputs=inputs))
        if isinstance(witness := explorer.any_walk(), Reason):
            return witness
        self._scripts.append(explorer.sends(witness))
        return self._played(inputs, self._scripts[-1]) or Reason.BOUND

    def _played(self, inputs: Mapping[str, Value], script: Sequence[Step]) -> Outcome | None:
        outcome = play(self._flow, self._artifacts, inputs, script)
        if outcome is None or outcome.state not in self._flow.terminals:
            return None
        return outcome if self._most_steps is None or len(outcome.steps) <= self._most_steps else None


def complete_case(
    flow: Flow, artifacts: Mapping[str, Artifact], inputs: Mapping[str, Value], key: Key
) -> Outcome | None:
    """One walk to a terminal on these inputs. For many inputs, a `Completer` shares the work."""
    return Completer(flow, artifacts, key)(inputs)
