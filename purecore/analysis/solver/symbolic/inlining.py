"""The result of a block or a flow for arguments that depend on unknowns, in step with the interpreter."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from typing import TypeAlias

from purecore.analysis.solver.arithmetic.terms import (
    FALSE,
    TRUE,
    Term,
    Variable,
    conjunction,
    disjunction,
    equivalence,
    negation,
)
from purecore.analysis.solver.symbolic.relations import equal, fits
from purecore.analysis.solver.symbolic.space import Space
from purecore.analysis.solver.symbolic.translation import Names, Translator
from purecore.analysis.solver.symbolic.unknowns import Unknown
from purecore.analysis.solver.symbolic.values import NULL, Items, Members, Symbolic, Trail, constant, merged, surely
from purecore.model import types as t
from purecore.model.logic import artifacts as a
from purecore.model.logic.flows import CallEffect, Flow, SaveEffect, SetEffect, Transition

Values: TypeAlias = Mapping[str, Symbolic]
# Ways that exclude one another, each with the values that it leads to.
Ways: TypeAlias = list[tuple[Term, Values]]

_SPARE_ROUNDS = 4
_ANY_VALUE = t.Field("", t.UnionType((t.ANY, *t.TEMPORAL.values())))
_FAULT_CODES = (
    *("too_many_steps", "too_large", "wrong_type", "division_by_zero", "bad_index", "empty_list", "bad_date"),
    *("bad_pattern", "bad_number", "overlap", "stuck", "out_of_range"),
)


def result_of(translator: Translator, artifact: a.Artifact, scope: Names, trail: Trail) -> Symbolic:
    outputs = _outputs(translator, artifact, scope, trail)
    return surely(Members(outputs)) if artifact.named_outputs else outputs.get(a.RESULT, NULL)


def _outputs(translator: Translator, artifact: a.Artifact, scope: Names, trail: Trail) -> Values:
    names = [output.name for output in artifact.outputs]
    match artifact:
        case a.Validation():
            return {a.RESULT: surely(translator.truth(artifact.condition, scope, trail))}
        case a.ValidationSet():
            verdicts = [translator.truth(rule.condition, scope, trail) for rule in artifact.rules]
            return {a.RESULT: surely(conjunction(*verdicts))}
        case a.Formula():
            values = {}
            for assignment in artifact.assignments:
                value = values[assignment.name] = translator.value(assignment.value, scope, trail)
                scope = scope.within((assignment.name, value), assignment.name, value)
            return {name: values[name] for name in names}
        case a.DecisionTable():
            return _table(translator, artifact, scope, trail)
        case a.DecisionTree():
            return _merged(_leaves(translator, artifact.branches, scope, trail, TRUE), names)
        case Flow():
            return _merged(_Unrolling(translator, artifact, scope.depth, trail).endings(scope.names), names)
    return {}


def _merged(ways: Ways, names: Sequence[str]) -> Values:
    return {name: merged([(guard, values.get(name, NULL)) for guard, values in ways]) for name in names}


def _leaves(translator: Translator, branches: Sequence[a.Branch], scope: Names, trail: Trail, reach: Term) -> Ways:
    ways: Ways = []
    for branch in branches:
        holds = TRUE if branch.condition is None else translator.truth(branch.condition, scope, trail, reach)
        taken, reach = conjunction(reach, holds), conjunction(reach, negation(holds))
        if branch.branches:
            ways += _leaves(translator, branch.branches, scope, trail, taken)
        else:
            ways.append((taken, translator.values(branch.outputs, scope, trail, taken)))
    return [*ways, (reach, {})]


def _table(translator: Translator, table: a.DecisionTable, scope: Names, trail: Trail) -> Values:
    names = [output.name for output in table.outputs]
    matches, misses, reach = [], [], TRUE
    for row in table.rows:
        holds = TRUE
        for condition in filter(None, row.conditions):
            holds = conjunction(holds, translator.truth(condition, scope, trail, conjunction(reach, holds)))
        matches.append(conjunction(reach, holds))
        misses.append(negation(holds))
        if table.hit is a.HitPolicy.FIRST:
            reach = conjunction(reach, misses[-1])
    unmatched = conjunction(*misses)
    hits: Ways = [
        (match, translator.values(row.outputs, scope, trail, match))
        for match, row in zip(matches, table.rows, strict=True)
        if match is not FALSE
    ]
    if table.priorities and table.hit not in (a.HitPolicy.FIRST, a.HitPolicy.UNIQUE, a.HitPolicy.ANY):
        hits = _ranked(translator, table, hits)
    if table.hit in (a.HitPolicy.FIRST, a.HitPolicy.PRIORITY, a.HitPolicy.UNIQUE, a.HitPolicy.ANY):
        # Two hits of a unique table are a fault, after which its outputs do not matter.
        firsts = hits if table.hit in (a.HitPolicy.FIRST, a.HitPolicy.UNIQUE) else _firsts(hits)
        outputs = _merged([*firsts, (unmatched, {})], names)
        if table.hit is a.HitPolicy.UNIQUE:
            trail.fail("overlap", _two_hold([match for match, _ in hits]))
        elif table.hit is a.HitPolicy.ANY:
            store = translator.store
            clashes = (conjunction(m, negation(equal(store, hit[x], outputs[x]))) for m, hit in hits for x in names)
            trail.fail("overlap", disjunction(*clashes))
        return outputs
    results = {name: surely(Items((match, hit[name]) for match, hit in hits)) for name in names}
    if table.hit not in a.LISTING_POLICIES:
        builtins = translator.builtins(inner := Trail(), scope)
        results = {name: builtins.call(table.hit, [column]) for name, column in results.items()}
        trail.follow(inner, negation(unmatched))
    return _merged([(negation(unmatched), results), (unmatched, {})], names)


def _firsts(hits: Ways) -> Ways:
    firsts, unmatched = [], TRUE
    for match, values in hits:
        firsts.append((conjunction(unmatched, match), values))
        unmatched = conjunction(unmatched, negation(match))
    return firsts


def _two_hold(conditions: list[Term]) -> Term:
    """By halves, since Z3 would flatten a running disjunction into the square of its length."""
    if len(conditions) < 2:
        return FALSE
    left, right = conditions[: len(conditions) // 2], conditions[len(conditions) // 2 :]
    return disjunction(conjunction(disjunction(*left), disjunction(*right)), _two_hold(left), _two_hold(right))


def _ranked(translator: Translator, table: a.DecisionTable, hits: Ways) -> Ways:
    """The hits in order of priority. A row whose outputs vary has a hit for each rank that they may have."""
    ranked = []
    for match, values in hits:
        columns = []
        for name, members in table.priorities:
            tests = [equal(translator.store, values[name], constant(member)) for member in members]
            ranks = _firsts([(test, {}) for test in (*tests, TRUE)])
            columns.append([(rank, guard) for rank, (guard, _) in enumerate(ranks) if guard is not FALSE])
        for way in product(*columns):
            ranked.append(([rank for rank, _ in way], conjunction(match, *(guard for _, guard in way)), values))
    return [(match, values) for _, match, values in sorted(ranked, key=lambda hit: hit[0])]


class _Unrolling:
    """Runs a flow on all inputs at once. Ways that meet in a state are merged, and each turn of a loop is a round."""

    def __init__(self, translator: Translator, flow: Flow, depth: int, trail: Trail) -> None:
        self._translator, self._flow, self._depth, self._trail = translator, flow, depth, trail
        self._types = {variable.name: variable.type for variable in flow.variables}

    def endings(self, inputs: Values) -> Ways:
        flow, names = self._flow, dict(inputs)
        for variable in flow.variables:
            initial = self._translator.value(variable.initial, self._scope(names), self._trail)
            names = self._set(names, variable.name, initial, TRUE)
        order, endings = self._order(), []
        arrivals: dict[str, Ways] = {flow.start: [(TRUE, names)]}
        for _ in range(self._translator.space.level.items + _SPARE_ROUNDS):
            for state in order:
                if ways := arrivals.pop(state, None):
                    endings += self._leave(state, ways, arrivals)
            if not arrivals:
                return endings
        return [*endings, self._beyond(disjunction(*(guard for ways in arrivals.values() for guard, _ in ways)))]

    def _order(self) -> list[str]:
        """Each state before those that it leads to, except around a loop."""
        outgoing, finished = self._flow.outgoing, []
        seen, pending = {self._flow.start}, [(self._flow.start, iter(outgoing[self._flow.start]))]
        while pending:
            target = next((each.target for each in pending[-1][1] if each.target not in seen), None)
            if target is None:
                finished.append(pending.pop()[0])
            else:
                seen.add(target)
                pending.append((target, iter(outgoing[target])))
        return finished[::-1]

    def _leave(self, state: str, ways: Ways, arrivals: dict[str, Ways]) -> Ways:
        transitions = self._flow.outgoing[state]
        if state in self._flow.terminal_set or (transitions and transitions[0].event is not None):
            return ways
        reach, names = disjunction(*(guard for guard, _ in ways)), dict(ways[0][1])
        changed = [name for _, each in ways for name in each if any(x.get(name) != each[name] for _, x in ways)]
        names |= _merged(ways, list(dict.fromkeys(changed)))
        for transition in transitions:
            holds = TRUE
            if transition.guard is not None:
                holds = self._translator.truth(transition.guard, self._scope(names), self._trail, reach)
            taken, reach = conjunction(reach, holds), conjunction(reach, negation(holds))
            if taken is not FALSE:
                arrivals.setdefault(transition.target, []).append((taken, self._take(transition, names, taken)))
        self._trail.fail("stuck", reach)
        return []

    def _take(self, transition: Transition, names: dict[str, Symbolic], when: Term) -> Values:
        translator, trail = self._translator, self._trail
        for effect in transition.effects:
            scope = self._scope(names)
            match effect:
                case SetEffect():
                    names = self._set(names, effect.name, translator.value(effect.value, scope, trail, when), when)
                case SaveEffect():
                    translator.values(effect.fields, scope, trail, when)
                case CallEffect():
                    translator.value(effect.call, scope, trail, when)
        return names

    def _set(self, names: Values, name: str, value: Symbolic, when: Term) -> dict[str, Symbolic]:
        if name in self._types:
            self._trail.require("out_of_range", fits(self._translator.store, value, self._types[name]), when)
        return {**names, name: value}

    def _scope(self, names: Values) -> Names:
        return self._translator.scope(names, self._depth)

    def _beyond(self, when: Term) -> tuple[Term, Values]:
        """A witness stays within the rounds. For a proof, anything at all may happen after them."""
        translator = self._translator
        goes_on = Variable(translator.store, 0, 1)
        goes_on.definition = equivalence(goes_on.is_set, when)
        goes_on.cap = negation(goes_on.is_set)
        for code in _FAULT_CODES:
            self._trail.fail(code, conjunction(goes_on.is_set, translator.store.flag(code, goes_on)))
        space = Space(translator.space.level.for_proofs, None, translator.store)
        return goes_on.is_set, {each.name: Unknown(space, _ANY_VALUE, (), None).value for each in self._flow.outputs}
