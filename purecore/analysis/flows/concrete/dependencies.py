"""Which inputs, arguments and replies can come to be in each of a flow's variables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from purecore.model.logic.flows import Flow, SetEffect
from purecore.model.logic.substitution import names_read


class Origin(NamedTuple):
    """An input, or with an `event`, one of its arguments or its reply."""

    event: str | None
    name: str


class Dependencies:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self.stored = frozenset([*flow.variable_types, *(each.name for each in flow.outputs)])
        self._origins: dict[str, frozenset[Origin]] = defaultdict(frozenset)
        writes = [(None, each.name, each.initial) for each in flow.variables] + [
            (transition.event, effect.name, effect.value)
            for transition in flow.transitions
            for effect in transition.effects
            if isinstance(effect, SetEffect)
        ]
        while True:
            before = dict(self._origins)
            for event, name, value in writes:
                self._origins[name] |= self.origins(names_read(value), event)
            if before == self._origins:
                break

    def origins(self, names: Iterable[str], event: str | None) -> frozenset[Origin]:
        inputs = {each.name for each in self._flow.parameters}
        return frozenset().union(
            *(
                self._origins[name] if name in self.stored else {Origin(None if name in inputs else event, name)}
                for name in names
            )
        )
