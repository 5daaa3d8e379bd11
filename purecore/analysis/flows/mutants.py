"""Mutants of a flow: each has one of the mutations that an implementation is likely to make."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import attrs

from purecore.analysis.domains.listing import few_values
from purecore.analysis.flows.narrowing import variable_grids
from purecore.analysis.mutation.analysis import MutationAnalysis
from purecore.analysis.mutation.comparisons import has_edges
from purecore.analysis.mutation.measures import Grid
from purecore.analysis.mutation.mutants import registered
from purecore.model.logic import expressions as e
from purecore.model.logic.flows import CallEffect, Effect, Flow, SaveEffect, SetEffect, Transition, Variable, values_of
from purecore.model.logic.printing import expression_text
from purecore.model.types import read_type, resolved
from purecore.model.types.base import Type
from purecore.model.values import is_number, same

_MOST_NAMES = 4
_MOST_MEMBERS = 12
_MOST_MUTANTS_OF_A_SUB_FLOW = 200


class Mutation(NamedTuple):
    """One transition or variable, and what stands in its place. `wording` says what a case that notices it shows."""

    original: Transition | Variable
    changed: Transition | Variable
    wording: str

    def mutant(self, flow: Flow) -> Flow:
        if isinstance(changed := self.changed, Variable):
            variables = tuple(changed if each is self.original else each for each in flow.variables)
            return attrs.evolve(flow, variables=variables)
        place, rivals = flow.transitions.index(self.original), flow.outgoing[changed.source]
        mutant = attrs.evolve(flow, transitions=(*flow.transitions[:place], changed, *flow.transitions[place + 1 :]))
        # A large flow has thousands of mutants, and sorting each one's transitions would cost more than running it.
        rivals = tuple(changed if each is self.original else each for each in rivals)
        vars(mutant).update(outgoing={**flow.outgoing, changed.source: rivals}, passing=flow.passing)
        return mutant


def names_at(flow: Flow, transition: Transition | None) -> dict[str, Type]:
    """The type of each name that the transition's guard and effects may read."""
    fields = (*flow.parameters, *flow.outputs, *(transition.parameters if transition else ()))
    return {each.name: read_type(each) for each in fields} | {each.name: each.type for each in flow.variables}


def mutations(flow: Flow, analysis: MutationAnalysis, *, in_callees: bool) -> Iterator[Mutation]:
    """Those in the flow's own text, or those in the blocks and flows that it calls."""
    sub_flows, grids = _SubFlows(analysis), variable_grids(flow, analysis.artifacts)
    for variable in flow.variables:
        changes = _Changes(analysis, names_at(flow, None), in_callees, sub_flows, grids)
        for changed, wording in changes.of_value(variable.initial, variable.name):
            yield Mutation(variable, attrs.evolve(variable, initial=changed), wording)
    for transition in flow.transitions:
        if transition.guard is None and not transition.effects:
            continue
        changes = _Changes(analysis, names_at(flow, transition), in_callees, sub_flows, grids)
        if transition.guard is not None:
            for changed, wording in changes.of(transition.guard):
                yield Mutation(transition, attrs.evolve(transition, guard=changed), wording)
        for place, effect in enumerate(transition.effects):
            for instead, wording in changes.of_effect(effect):
                effects = (*transition.effects[:place], *instead, *transition.effects[place + 1 :])
                yield Mutation(transition, attrs.evolve(transition, effects=effects), wording)


class _SubFlows:
    """Adds the mutants of a called flow to the analysis's artifacts."""

    def __init__(self, analysis: MutationAnalysis) -> None:
        self._analysis = analysis
        self._made: dict[str, list[tuple[str, str]]] = {}

    def mutants(self, name: str) -> list[tuple[str, str]]:
        """Each mutant's key, with the wording of its mutation."""
        artifacts = self._analysis.artifacts
        if name not in self._made and isinstance(flow := artifacts[name], Flow):
            self._made[name] = []
            own_first = (
                mutation for inner in (False, True) for mutation in mutations(flow, self._analysis, in_callees=inner)
            )
            for mutation in islice(own_first, _MOST_MUTANTS_OF_A_SUB_FLOW):
                self._made[name].append(
                    (registered(mutation.mutant(flow), artifacts), f"in `{name}`, {mutation.wording}")
                )
        return self._made.get(name, [])


class _Changes(NamedTuple):
    analysis: MutationAnalysis
    names: Mapping[str, Type]
    in_callees: bool
    sub_flows: _SubFlows
    grids: Mapping[str, Grid | None]

    def of(self, subject: e.Expression) -> Iterator[tuple[e.Expression, str]]:
        for goal in self.analysis.goals(subject, grids=self.grids):
            attempt = next((each for each in goal.attempts if each.decides), None)
            if attempt is not None and (goal.callee is not None) == self.in_callees:
                yield self.analysis.mutant(subject, goal, attempt), goal.name
        for node in e.walk(subject):
            if self.in_callees and isinstance(node, e.ArtifactCall):
                for name, wording in self.sub_flows.mutants(node.artifact):
                    yield e.replaced(subject, node, attrs.evolve(node, artifact=name)), wording
            elif not self.in_callees and isinstance(node, e.Binary) and self._is_ordered_equality(node):
                # In a loop a mutation counts many times over, so cases at the edges may not tell these apart.
                for wrong in (attrs.evolve(node, operator=operator) for operator in "<>"):
                    wording = f"`{expression_text(node)}` is told from `{expression_text(wrong)}`"
                    yield e.replaced(subject, node, wrong), wording

    def _is_ordered_equality(self, node: e.Binary) -> bool:
        if node.operator not in ("==", "!=") or not all(name in self.names for name in e.free_names(node)):
            return False
        return has_edges(node)

    def of_effect(self, effect: Effect) -> Iterator[tuple[tuple[Effect, ...], str]]:
        values = values_of(effect)
        if isinstance(effect, SaveEffect):
            words = f"save {effect.entity}"
            for name, value in values.items():
                for changed, wording in self.of_value(value, f"{effect.entity}.{name}"):
                    yield (attrs.evolve(effect, fields={**values, name: changed}),), wording
        elif isinstance(effect, SetEffect):
            words = f"set {effect.name}"
            for changed, wording in self.of_value(effect.value, effect.name):
                yield (attrs.evolve(effect, value=changed),), wording
        elif not isinstance(effect, CallEffect):
            return
        else:
            words = f"call {effect.call.artifact}"
            # Only a flow does anything with its arguments that a test of the caller can see.
            if isinstance(self.analysis.artifacts[effect.call.artifact], Flow):
                for changed, wording in self.of_value(effect.call, effect.call.artifact + "()"):
                    yield (CallEffect(changed) if isinstance(changed, e.ArtifactCall) else effect,), wording
        if not self.in_callees:
            yield (), f"`{words}` is told from nothing"

    def of_value(self, value: e.Expression, holder: str) -> Iterator[tuple[e.Expression, str]]:
        yield from ((changed, f"{wording}, for `{holder}`") for changed, wording in self.of(value))
        for changed in () if self.in_callees else self._mix_ups(value, holder):
            yield changed, f"`{expression_text(value)}` is told from `{expression_text(changed)}`, for `{holder}`"

    def _mix_ups(self, value: e.Expression, holder: str) -> Iterator[e.Expression]:
        """Another member of the holder's type, or one name taken for another of the same sort."""
        if isinstance(value, e.Literal) and holder in self.names and not is_number(value.value):
            members = few_values(self.names[holder], _MOST_MEMBERS)
            yield from (e.Literal(member) for member in members if not same(member, value.value))
        for node in e.walk(value):
            if isinstance(node, e.Name) and node.name in self.names:
                sort = type(resolved(self.names[node.name]))
                alike = [name for name, other in self.names.items() if type(resolved(other)) is sort]
                for name in [name for name in alike if name != node.name][:_MOST_NAMES]:
                    yield e.replaced(value, node, e.Name(name))
