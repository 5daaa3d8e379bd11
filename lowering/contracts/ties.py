"""Finds inputs that meet an action's `require` lines. The solver is loaded only when there is something to find."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from purecore.lowering.contracts.sites import Aim, Probe
from purecore.model import expressions as e
from purecore.model.artifacts import Action, Artifact, Rule
from purecore.model.contracts import read_paths, validate_inputs
from purecore.model.coverage import Reason
from purecore.model.paths import ABSENT, Inputs, get, put
from purecore.model.validation import Violation
from purecore.model.values import Path

if TYPE_CHECKING:
    from purecore.analysis.solving import Search


def expression_for(path: Path) -> e.Expression:
    expression: e.Expression = e.Name(str(path[0]))
    for part in path[1:]:
        expression = e.Index(expression, e.Literal(part)) if isinstance(part, int) else e.Member(expression, part)
    return expression


class Ties:
    def __init__(self, artifact: Artifact, artifacts: Mapping[str, Artifact]) -> None:
        self.artifact = artifact
        self.artifacts = artifacts
        self.rules: tuple[Rule, ...] = artifact.requires if isinstance(artifact, Action) else ()
        self.conditions = [rule.condition for rule in self.rules]
        self.reads = tuple(dict.fromkeys(path for condition in self.conditions for path in read_paths(condition)))

    @cached_property
    def search(self) -> Search:
        from purecore.analysis.solving import Search

        return Search(self.artifact.parameters, self.artifacts)

    def violations(self, inputs: Inputs) -> list[Violation]:
        return validate_inputs(self.artifact, inputs, self.artifacts)

    def settled(self, near: Inputs, *tries: Sequence[Path] | None) -> Inputs | Reason:
        """Valid inputs close to these. Each try names the paths that may change, or with None allows any."""
        found: Inputs | Reason = near
        if self.violations(near):
            for free in tries:
                if not isinstance(found := self.search.find(self.conditions, near, free=free), Reason):
                    break
        return found

    def default(self, typical: Inputs) -> Inputs | Reason:
        """Valid inputs close to the typical ones, which give up a value only where the rules demand it."""
        if not self.rules or not self.violations(typical):
            return typical
        prefixes = dict.fromkeys(path[:length] for path in self.reads for length in range(1, len(path) + 1))
        given = [_present(path) for path in prefixes if get(typical, path) not in (ABSENT, None)]
        found = self.search.find([*self.conditions, *given], typical)
        return self.settled(typical, None) if isinstance(found, Reason) else found

    def minimal(self, stripped: Inputs) -> Inputs | Reason:
        scalars = [path for path in self.reads if not isinstance(get(stripped, path), dict | list | type(ABSENT))]
        return self.settled(stripped, scalars, None)

    def around(self, probe: Probe, inputs: Inputs) -> Inputs | Reason:
        """Valid inputs that still try what a valid probe tries."""
        path, content = probe.site.path, probe.content
        found = self.settled(inputs, self._all_but(path, inputs))
        if not isinstance(found, Reason) or probe.extra:
            return found
        if probe.aim is Aim.LENGTH and isinstance(content, str | list | dict):
            aim: e.Expression = e.Binary("==", e.Call("len", (expression_for(path),)), e.Literal(len(content)))
        elif probe.aim is Aim.PRESENCE:
            aim = _present(path)
        elif probe.aim is Aim.EXAMPLE or content is ABSENT:
            return Reason.UNDECIDED
        elif any(isinstance(part, int) for part in path):
            # The list around the value may have to grow or shrink.
            aim = e.Binary("==", expression_for(path), e.Literal(content))
        else:
            return found
        parents = [_present(path[:length]) for length in range(1, len(path) + (probe.aim is Aim.LENGTH))]
        return self.search.find([*self.conditions, *parents, aim], inputs)

    def base_for(self, probe: Probe, home: Inputs) -> Inputs | Reason:
        """Valid inputs on which an invalid probe breaks no `require`."""
        path = probe.site.path
        spoilt = put(home, path, probe.content)
        found = self.search.find(self.conditions, spoilt, free=self._all_but(path, spoilt))
        if isinstance(found, Reason):
            return found
        base = self.settled(put(found, path, get(home, path)), [path])
        return Reason.UNDECIDED if isinstance(base, Reason) else base

    def _all_but(self, path: Path, inputs: Inputs) -> list[Path]:
        """The paths beside this one, at each level."""
        free: dict[Path, None] = {}
        for length in range(len(path)):
            parent = get(inputs, path[:length])
            parts: list[str | int] = [*parent] if isinstance(parent, dict) else []
            parts += range(len(parent)) if isinstance(parent, list) else ()
            parts += (read[length] for read in self.reads if read[:length] == path[:length] and len(read) > length)
            free |= {(*path[:length], part): None for part in parts if part != path[length]}
        return list(free)


def _present(path: Path) -> e.Expression:
    return e.Binary("!=", expression_for(path), e.NOTHING)
