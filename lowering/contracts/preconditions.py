"""Finds inputs that meet an action's `require` lines. The solver is loaded only when there is something to find."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import attrs

from purecore.analysis.domains.base import Focus
from purecore.lowering.contracts.sites import Candidate
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact, Rule
from purecore.model.logic.contracts import read_paths, validate_inputs
from purecore.model.plan.coverage import Reason
from purecore.model.types.base import ViolationCode
from purecore.model.types.validation import Favour, Violation
from purecore.model.values import Path, Value
from purecore.model.values.paths import ABSENT, Inputs, get, put

if TYPE_CHECKING:
    from purecore.analysis.solver import Solver

# The faults that many values have alike, with what lifts each from a type. A length is replaced by the candidate's own.
_LIFTED: Mapping[ViolationCode, Mapping[str, Any]] = {
    ViolationCode.TOO_SHORT: {},
    ViolationCode.TOO_LONG: {},
    ViolationCode.PATTERN_MISMATCH: {"pattern": None},
    ViolationCode.BAD_FORMAT: {"format": None},
    ViolationCode.NOT_UNIQUE: {"unique": False},
}


def is_one_example(candidate: Candidate) -> bool:
    """Whether another value could stand in for that of an invalid candidate."""
    is_sized = isinstance(candidate.site.type, t.StringType | t.CollectionType)
    return is_sized and candidate.code in _LIFTED and not candidate.extra and candidate.marker is None


def expression_for(path: Path) -> e.Expression:
    expression: e.Expression = e.Name(str(path[0]))
    for part in path[1:]:
        expression = e.Index(expression, e.Literal(part)) if isinstance(part, int) else e.Member(expression, part)
    return expression


class Preconditions:
    def __init__(self, artifact: Artifact, artifacts: Mapping[str, Artifact]) -> None:
        self.artifact = artifact
        self.artifacts = artifacts
        self.rules: tuple[Rule, ...] = artifact.requires
        self.conditions = [rule.condition for rule in self.rules]
        self.reads = tuple(dict.fromkeys(path for condition in self.conditions for path in read_paths(condition)))

    @cached_property
    def solver(self) -> Solver:
        from purecore.analysis.solver import Solver

        return Solver(self.artifact.parameters, self.artifacts)

    def violations(self, inputs: Inputs, favour: Favour | None = None) -> list[Violation]:
        return validate_inputs(self.artifact, inputs, self.artifacts, favour)

    def settled(self, near: Inputs, *tries: Sequence[Path] | None) -> Inputs | Reason:
        """Valid inputs close to these. Each try names the paths that may change, or with None allows any."""
        found: Inputs | Reason = near
        if self.violations(near):
            for free in tries:
                if not isinstance(found := self.solver.find(self.conditions, near, free=free), Reason):
                    break
        return found

    def default(self, typical: Inputs) -> Inputs | Reason:
        """Valid inputs close to the typical ones, which give up a value only where the rules demand it."""
        if not self.rules or not self.violations(typical):
            return typical
        prefixes = dict.fromkeys(path[:length] for path in self.reads for length in range(1, len(path) + 1))
        given = [_present(path) for path in prefixes if get(typical, path) not in (ABSENT, None)]
        found = self.solver.find([*self.conditions, *given], typical)
        return self.settled(typical, None) if isinstance(found, Reason) else found

    def minimal(self, stripped: Inputs) -> Inputs | Reason:
        scalars = [path for path in self.reads if not isinstance(get(stripped, path), dict | list | type(ABSENT))]
        return self.settled(stripped, scalars, None)

    def around(self, candidate: Candidate, inputs: Inputs) -> Inputs | Reason:
        """Valid inputs that still try what a valid candidate tries."""
        path, content = candidate.site.path, candidate.content
        found = self.settled(inputs, self._all_but(path, inputs))
        if not isinstance(found, Reason) or candidate.extra:
            return found
        if candidate.focus is Focus.LENGTH and isinstance(content, str | list | dict):
            focus: e.Expression = e.Binary("==", e.Call("len", (expression_for(path),)), e.Literal(len(content)))
        elif candidate.focus is Focus.PRESENCE:
            focus = _present(path)
        elif candidate.focus is Focus.EXAMPLE or content is ABSENT:
            return Reason.UNDECIDED
        elif any(isinstance(part, int) for part in path):
            # The list around the value may have to grow or shrink.
            focus = e.Binary("==", expression_for(path), e.Literal(content))
        else:
            return found
        parents = [_present(path[:length]) for length in range(1, len(path) + (candidate.focus is Focus.LENGTH))]
        return self.solver.find([*self.conditions, *parents, focus], inputs)

    def base_for(self, candidate: Candidate, home: Inputs) -> Inputs | Reason:
        """Valid inputs on which an invalid candidate breaks no `require`."""
        path = candidate.site.path
        spoilt = put(home, path, candidate.content)
        found = self.solver.find(self.conditions, spoilt, free=self._all_but(path, spoilt))
        if isinstance(found, Reason):
            return found
        base = self.settled(put(found, path, get(home, path)), [path])
        return Reason.UNDECIDED if isinstance(base, Reason) else base

    def another_fault(self, candidate: Candidate, home: Inputs) -> Value | Reason:
        """Another value that is invalid in the same way as the candidate's, and that the rules can accept."""
        from purecore.analysis.solver import Solver

        site, content = candidate.site, candidate.content
        assert isinstance(content, str | list | dict) and candidate.code is not None
        changes = _LIFTED[candidate.code] or {"min": len(content), "max": len(content)}
        inputs = _with_type(t.RecordType(self.artifact.parameters), site.path, attrs.evolve(site.type, **changes))
        if not isinstance(inputs, t.RecordType):
            return Reason.UNDECIDED
        wanted = [_present(site.path[:length]) for length in range(1, len(site.path) + 1)]
        if _LIFTED[candidate.code]:
            wanted.append(e.Not(e.Fits(expression_for(site.path), site.type)))
        found = Solver(inputs.fields, self.artifacts).find([*self.conditions, *wanted], put(home, site.path, content))
        return found if isinstance(found, Reason) else cast(Value, get(found, site.path))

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


def _with_type(whole: t.Type, path: Path, part: t.Type) -> t.Type | None:
    """The type with another at a path, unless more than records lie on the way."""
    if not path:
        return part
    record = t.resolved(whole)
    if not isinstance(record, t.RecordType) or (field := record.field(str(path[0]))) is None:
        return None
    if (inner := _with_type(field.type, path[1:], part)) is None:
        return None
    fields = (attrs.evolve(each, type=inner) if each is field else each for each in record.fields)
    return attrs.evolve(record, fields=tuple(fields))


def _present(path: Path) -> e.Expression:
    return e.Binary("!=", expression_for(path), e.NOTHING)
