"""Copies of logic that differ from it at one place, and share everything else."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast

import attrs

from purecore.analysis.mutation.goal import Attempt, Part
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e
from purecore.model.logic.shortlist import Amended

_Part = TypeVar("_Part", bound=Part)

# It faults, so a mutant that has it somewhere faults exactly when that place is reached.
_TRIPWIRE = e.Binary("==", e.Binary("/", e.Literal(1), e.Literal(0)), e.Literal(0))


def parts_of(part: Part, artifacts: Mapping[str, a.Artifact]) -> Iterator[Part]:
    """A call has its block as a part. Flows and actions have none."""
    match part:
        case e.Expression():
            yield from e.children(part)
            if isinstance(part, e.ArtifactCall):
                yield artifacts[part.artifact]
        case a.Row():
            yield from filter(None, part.conditions)
            yield from part.outputs.values()
        case a.Branch():
            yield from filter(None, (part.condition, *part.branches, *part.outputs.values()))
        case a.Validation():
            yield part.condition
        case a.ValidationSet():
            yield from (rule.condition for rule in part.rules)
        case a.Formula():
            yield from (each.value for each in part.assignments)
        case a.DecisionTable():
            yield from part.rows
        case a.DecisionTree():
            yield from part.branches


def choices_of(part: Part) -> tuple[a.Row, ...] | tuple[a.Branch, ...]:
    if isinstance(part, a.DecisionTable):
        return part.rows
    return part.branches if isinstance(part, a.DecisionTree | a.Branch) else ()


def size_of(subject: e.Expression, artifacts: Mapping[str, a.Artifact]) -> int:
    """How many distinct parts it has, with those of the blocks that it calls."""
    return sum(1 for _ in reachable_parts(subject, artifacts, set()))


def reachable_parts(start: Part, artifacts: Mapping[str, a.Artifact], seen: set[Part]) -> Iterator[Part]:
    pending = [start]
    while pending:
        if (part := pending.pop()) not in seen:
            seen.add(part)
            yield part
            pending += reversed(list(parts_of(part, artifacts)))


def _changes(target: Part, attempt: Attempt) -> dict[Part, Part]:
    when, instead, swaps = attempt
    if isinstance(target, e.Expression) and isinstance(instead, e.Expression):
        return {target: instead if when is e.TRUE else e.Conditional(when, instead, target)}
    if instead is not None:
        return {target: instead, instead: target} if swaps else {target: instead}
    wire = e.And((when, _TRIPWIRE))
    match target:
        case e.Expression():
            return {target: e.Conditional(wire, target, target)}
        case a.Row():
            return {target: attrs.evolve(target, conditions=(*target.conditions, wire))}
        case a.Branch():
            return {target: attrs.evolve(target, condition=e.And((target.condition or e.TRUE, wire)))}
    assert isinstance(target, a.DecisionTable)
    return {target: attrs.evolve(target, rows=(a.Row("", (wire,), target.rows[0].outputs), *target.rows))}


class Mutants:
    """The mutants of blocks are added to `artifacts`."""

    def __init__(self, artifacts: dict[str, a.Artifact]) -> None:
        self._artifacts = artifacts
        self._holders: dict[Part, list[Part]] = defaultdict(list)
        self._places: dict[Part, list[tuple[Part, int]]] = defaultdict(list)
        self._known: set[Part] = set()

    def of(self, subject: e.Expression, target: Part, attempt: Attempt) -> e.Expression:
        self._learn(subject)
        done = _changes(target, attempt)
        touched, pending = set(done), list(done)
        # For each table and fork of a tree, the places of the rows or branches that change.
        changed: dict[Part, list[int]] = defaultdict(list)
        while pending:
            for fork, place in self._places.get(inner := pending.pop(), ()):
                changed[fork].append(place)
            fresh = [holder for holder in self._holders[inner] if holder not in touched]
            touched.update(fresh)
            pending += fresh

        def mutant(part: _Part) -> _Part:
            if part not in touched:
                return part
            if part not in done:
                done[part] = rebuilt(part)
            return cast(_Part, done[part])

        def each(values: Mapping[str, e.Expression]) -> dict[str, e.Expression]:
            return {name: mutant(value) for name, value in values.items()}

        def choices(fork: Part, old: tuple[_Part, ...]) -> tuple[_Part, ...]:
            new = list(old)
            for place in changed[fork]:
                new[place] = mutant(old[place])
            return tuple(new)

        def indexed(copy: a.DecisionTable | a.DecisionTree | a.Branch, original: Any) -> Part:
            object.__setattr__(copy, "shortlist", Amended(original.shortlist, changed[original]))
            return copy

        def rebuilt(part: Part) -> Part:
            match part:
                case e.ArtifactCall():
                    callee = self._artifacts[part.artifact]
                    key = part.artifact if mutant(callee) is callee else registered(mutant(callee), self._artifacts)
                    return e.ArtifactCall(key, each(part.arguments))
                case e.Expression():
                    return e.map_children(part, mutant)
                case a.Row():
                    conditions = tuple(condition and mutant(condition) for condition in part.conditions)
                    return a.Row(part.label, conditions, each(part.outputs))
                case a.Branch():
                    condition = part.condition and mutant(part.condition)
                    copy = a.Branch(part.label, condition, choices(part, part.branches), each(part.outputs))
                    return indexed(copy, part)
                case a.Validation():
                    return attrs.evolve(part, condition=mutant(part.condition))
                case a.ValidationSet():
                    return attrs.evolve(part, rules=tuple(a.Rule(r.name, mutant(r.condition)) for r in part.rules))
                case a.Formula():
                    assignments = tuple(a.Assignment(line.name, mutant(line.value)) for line in part.assignments)
                    return attrs.evolve(part, assignments=assignments)
                case a.DecisionTable():
                    return indexed(attrs.evolve(part, rows=choices(part, part.rows)), part)
            assert isinstance(part, a.DecisionTree)
            return indexed(attrs.evolve(part, branches=choices(part, part.branches)), part)

        return mutant(subject)

    def _learn(self, subject: e.Expression) -> None:
        for part in reachable_parts(subject, self._artifacts, self._known):
            for inner in parts_of(part, self._artifacts):
                self._holders[inner].append(part)
            choices: Sequence[Part] = choices_of(part)
            for place, choice in enumerate(choices):
                self._places[choice].append((part, place))


def registered(variant: a.Artifact, artifacts: dict[str, a.Artifact]) -> str:
    """Add a mutant or a slice under a key that no source can spell. It keeps the original's name."""
    artifacts[key := f"\n{len(artifacts)}"] = variant
    return key
