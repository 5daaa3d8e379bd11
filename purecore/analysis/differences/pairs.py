"""Two versions of one artifact, side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import attrs

from purecore.analysis.differences.changes import Change, Ending, Sort
from purecore.analysis.differences.essences import NEW, Essences
from purecore.analysis.domains import typical_inputs
from purecore.analysis.seeding import Key
from purecore.analysis.solver import Solver
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.contracts import typed_inputs, validate_inputs
from purecore.model.logic.flows import WalkStep
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import saves_value
from purecore.model.plan.cases import Case
from purecore.model.plan.coverage import Reason
from purecore.model.source.spans import Span
from purecore.model.values import Value, identity

Found = dict[str, Value] | Reason
# The generated cases of both versions. They take a while, so they are asked for only if a proof has failed.
Examples = Callable[[], Iterable[Case]]


class Question:
    """About values that are valid for some fields."""

    def __init__(self, fields: Sequence[t.Field], artifacts: Mapping[str, Artifact], name: str) -> None:
        self._solver = Solver(fields, artifacts)
        usual = typical_inputs(fields, Key(0, name))
        self.usual = {} if isinstance(usual, Reason) else usual

    def find(self, *conditions: e.Expression) -> Found:
        return self._solver.find(conditions, self.usual)


def unlike(first: e.Expression, second: e.Expression) -> e.Expression:
    """One has a value and the other none, or they have two. Two faults are alike, whatever their causes."""
    fails, other_fails = e.Fails(first), e.Fails(second)
    return e.Conditional(fails, e.Not(other_fails), e.Or((other_fails, e.Binary("!=", first, second))))


def fitting(field: t.Field) -> e.Expression:
    """An input that is absent reads as null."""
    fits = e.Fits(e.Name(field.name), field.type)
    return e.Or((e.Binary("==", e.Name(field.name), e.NOTHING), fits)) if field.optional else fits


class Pair:
    """`artifacts` has both programs. The names of the new one's start with `NEW`."""

    def __init__(self, name: str, artifacts: Mapping[str, Artifact], essences: Essences) -> None:
        self.name, self.artifacts = name, artifacts
        self.old: Any = artifacts[name]
        self.new: Any = artifacts[NEW + name]
        self.essence = essences.of

    def change(self, sort: Sort, part: str = "", span: Span | None = None, **more: Any) -> Change:
        return Change(self.name, sort, part, span or self.new.span, artifacts=(self.old, self.new), **more)

    def doubt(self, reason: Reason, part: str = "", span: Span | None = None) -> Change:
        note = "The search stopped at its limit." if reason is Reason.BOUND else "The solver could not decide it."
        return self.change(Sort.UNDECIDED, part, span, note=note)

    def shared_inputs(self) -> tuple[list[t.Field], list[e.Expression]]:
        """The unknowns, and the conditions under which both versions take them."""
        fields: dict[str, t.Field] = {each.name: each for each in self.old.parameters}
        conditions = []
        for each in self.new.parameters:
            known = fields.setdefault(each.name, each)
            fields[each.name] = attrs.evolve(known, optional=known.optional and each.optional)
            if self.essence(known.type) != self.essence(each.type):
                conditions.append(fitting(attrs.evolve(each, optional=fields[each.name].optional)))
        return list(fields.values()), [*conditions, *self.old.preconditions, *self.new.preconditions]

    def witness(self, inputs: Mapping[str, Value], events: Iterable[WalkStep] = ()) -> Change | None:
        """The change that these inputs show, if both versions take them and the interpreter sees one."""
        sent = [attrs.evolve(step, refused=False) for step in events if step.event is not None]
        endings = []
        for artifact in (self.old, self.new):
            own = {each.name: inputs[each.name] for each in artifact.parameters if each.name in inputs}
            if validate_inputs(artifact, own, self.artifacts):
                return None
            try:
                outcome = Interpreter(self.artifacts).run(artifact, typed_inputs(artifact, own), sent)
                endings.append(Ending(artifact, outcome))
            except EvaluationError as fault:
                endings.append(Ending(artifact, None, fault.code))
        before, after = endings
        if self._seen(before) == self._seen(after):
            return None
        return self.change(Sort.DIFFERS, inputs=inputs, events=sent, endings=(before, after))

    def _seen(self, ending: Ending) -> object:
        """What a test of it could tell."""
        if (outcome := ending.outcome) is None:
            return ending.fault == "refused"
        effects = [name.removeprefix(NEW) for name in outcome.calls if self.artifacts[name].type != "block"]
        values = identity([outcome.result, saves_value(outcome.saves)])
        return values, sorted(outcome.failed_rules), outcome.state, sorted(effects)
