"""Cases for `require` lines: both sides of each comparison, and at least one case that breaks each rule alone."""

from __future__ import annotations

import re
from itertools import islice

from purecore.analysis.solver import Point, Solver
from purecore.lowering.case_set import Draft
from purecore.lowering.contracts.inputs import FROM_FIXTURE, SignatureCases, inputs_of, no_inputs
from purecore.lowering.contracts.rule_parts import RulePart, parts_of, terms_of, thresholds_of
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Action, Rule
from purecore.model.logic.contracts import overlap, read_paths
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.printing import expression_text
from purecore.model.plan.channels import Obstacle
from purecore.model.plan.coverage import Reason
from purecore.model.plan.naming import digest, place_word, word
from purecore.model.types.base import ViolationCode
from purecore.model.values import Path, Temporal, is_number, path_text, same
from purecore.model.values.paths import Inputs, common_start, differences

MOST_TESTS_OF_A_RULE = 32

_OPERATOR_WORDS = {"<=": "le", ">=": "ge", "==": "eq", "!=": "ne", "<": "lt", ">": "gt"}
_SIDES = {"at": "equals", "below": "is just below", "above": "is just above"}
_NO_BASE = Obstacle(Reason.UNDECIDED, "No valid inputs were found that differ from the invalid ones in one value.")


def add_rule_cases(cases: SignatureCases, default: Draft, *, invalid: bool) -> None:
    for rule in cases.preconditions.rules:
        _RuleCases(cases, rule, default, invalid=invalid).add_all()
    for rule in cases.artifact.ensures if isinstance(cases.artifact, Action) else ():
        for test in islice(thresholds_of(rule.condition, ()), MOST_TESTS_OF_A_RULE):
            reads = read_paths(test.condition)
            if reads and not any(map(cases.hangs_on_fixture, reads)):
                _RuleCases(cases, Rule(rule.name, test.condition), default, invalid=False).add_threshold(test)


class _RuleCases:
    def __init__(self, cases: SignatureCases, rule: Rule, default: Draft, *, invalid: bool) -> None:
        self._cases, self._rule, self._default, self._invalid = cases, rule, default, invalid
        self._reads = read_paths(rule.condition)
        self._others = [condition for condition in cases.preconditions.conditions if condition is not rule.condition]
        self._has_value = e.Not(e.Fails(rule.condition))
        names = [path[0] for path in self._reads]
        self._parameters = [parameter for parameter in cases.artifact.parameters if parameter.name in names]
        self._is_secret = any(t.mentions_mark(parameter.type, "secret") for parameter in self._parameters)
        # The search changes the last field first, and the validator blames the first value that a rule reads.
        fields = sorted(cases.artifact.parameters, key=lambda parameter: parameter.name in names[:1])
        self._solver = Solver(fields, cases.preconditions.artifacts)
        self._broken: list[Inputs] = []

    def add_all(self) -> None:
        if any(map(self._cases.hangs_on_fixture, self._reads)):
            if self._invalid:
                self._cases.omit(self._invalid_id(self._reads[0]), FROM_FIXTURE)
            return
        for number, test in enumerate(parts_of(self._rule.condition, (), ())):
            if number == MOST_TESTS_OF_A_RULE:
                detail = f"Only the first {MOST_TESTS_OF_A_RULE} parts of a rule get cases of their own."
                self._cases.omit(f"boundary.{word(self._rule.name)}.*", Obstacle(Reason.BOUND, detail))
                break
            self._add_sides(test)
        if self._invalid and not self._broken:
            found = self._find([e.Not(self._rule.condition)], inputs_of(self._default))
            obstacle = no_inputs(found) if isinstance(found, Reason) else self._add_violation(found, (), "")
            if found is Reason.INFEASIBLE:
                obstacle = Obstacle(found, "The types and the other rules leave no way to break this one alone.")
            if obstacle is not None:
                self._cases.omit(self._invalid_id(self._reads[0] if self._reads else ()), obstacle)

    def add_threshold(self, test: RulePart) -> None:
        """Either side of it is valid, so each side that some valid inputs reach is a boundary."""
        cases = self._cases
        for side, found in self._sides(test.condition, list(test.before)).items():
            if isinstance(found, Reason) or cases.preconditions.violations(found):
                continue
            if cases.obstacle_to_sending(found, self._default.inputs) is None:
                phrase = self._phrase(test.condition, side)
                description = f"Here {phrase}, on which `ensure {self._rule.name}` turns. The inputs are valid."
                cases.accept(
                    self._boundary_id((self._label(test.condition), side)), phrase.replace("`", ""), description, found
                )

    def _find(self, conditions: list[e.Expression], near: Inputs) -> Inputs | Reason:
        return self._solver.find([*self._others, self._has_value, *conditions], near)

    def _find_busy(self, comparison: e.Binary, conditions: list[e.Expression], near: Inputs) -> Inputs | Reason:
        """A term that is zero would hide its being left out, so none is, unless that widens the gap."""
        found = self._find(conditions, near)
        terms = [*terms_of(comparison.left), *terms_of(comparison.right)]
        if isinstance(found, Reason) or len(terms) < 2:
            return found
        point, gap = Point(self._cases.preconditions.artifacts, found), e.Binary("-", comparison.left, comparison.right)
        if not any(same(point.value(term), 0) for term in terms):
            return found
        busy = [e.Binary("==", gap, e.Literal(point.value(gap))), *(e.Binary("!=", it, e.Literal(0)) for it in terms)]
        better = self._find([*conditions, *busy], found)
        return found if isinstance(better, Reason) else better

    def _add_sides(self, test: RulePart) -> None:
        sides = self._sides(test.condition, [*test.before, *test.after])
        if test.after and all(isinstance(found, Reason) for found in sides.values()):
            sides = self._sides(test.condition, list(test.before))
        label = () if test.condition is self._rule.condition else (self._label(test.condition),)
        broken = []
        for side, found in sides.items():
            words = (*label, side)
            if isinstance(found, Reason):
                self._omit(words, no_inputs(found))
            elif self._cases.preconditions.violations(found):
                broken.append((found, words, self._phrase(test.condition, side)))
            else:
                self._add_valid(found, words, self._phrase(test.condition, side))
        for found, words, phrase in broken if self._invalid else ():
            if obstacle := self._add_violation(found, words, phrase):
                self._omit(words, obstacle)

    def _sides(self, condition: e.Expression, context: list[e.Expression]) -> dict[str, Inputs | Reason]:
        """Inputs at a comparison's edge and the nearest to either side; for any other test, true and false."""
        default = inputs_of(self._default)
        if isinstance(condition, e.Binary) and condition.operator in e.COMPARISONS:
            equal, less, greater = (e.Binary(sign, condition.left, condition.right) for sign in ("==", "<", ">"))
            at = self._find_busy(condition, [*context, equal], default)
            if not isinstance(at, Reason):
                if self._is_ordered(condition, at):
                    below, above = (self._find_busy(condition, [*context, side], at) for side in (less, greater))
                    return {"at": at, "below": below, "above": above}
            elif condition.operator in e.ORDERINGS:
                # Each side is approached from the other, which gives the two values that the edge lies between.
                below = self._find([*context, less], default)
                above = self._find([*context, greater], default if isinstance(below, Reason) else below)
                if not isinstance(below, Reason) and not isinstance(above, Reason):
                    return {"at": at, "below": self._find([*context, less], above), "above": above}
        true = self._find([*context, condition], default)
        false = self._find([*context, e.Not(condition)], default if isinstance(true, Reason) else true)
        return {"true": true, "false": false}

    def _is_ordered(self, comparison: e.Binary, inputs: Inputs) -> bool:
        try:
            value = Point(self._cases.preconditions.artifacts, inputs).value(comparison.left)
        except EvaluationError:
            return False
        return is_number(value) or isinstance(value, Temporal)

    def _add_valid(self, inputs: Inputs, words: tuple[str, ...], phrase: str) -> None:
        cases = self._cases
        # Which value the default happens to have must not hide an edge, but a mere truth value needs no second case.
        if words[-1] not in _SIDES and any(not differences(inputs_of(case), inputs) for case in cases.bases):
            return
        if obstacle := cases.obstacle_to_sending(inputs, self._default.inputs):
            self._omit(words, obstacle)
            return
        description = f"Here {phrase}, and {self._title()} holds. The inputs are valid."
        name = f"{self._rule.name} holds where {phrase}".replace("`", "")
        cases.bases.append(cases.accept(self._boundary_id(words), name, description, inputs))

    def _add_violation(self, inputs: Inputs, words: tuple[str, ...], phrase: str) -> Obstacle | None:
        cases = self._cases
        if any(not differences(inputs, earlier) for earlier in self._broken):
            return None
        if [violation.rule for violation in cases.preconditions.violations(inputs)] != [self._rule.name]:
            return no_inputs(Reason.UNDECIDED)
        if obstacle := cases.obstacle_to_sending(inputs, self._default.inputs):
            return obstacle
        if (found := self._base_for(inputs)) is None:
            return _NO_BASE
        base, path = found
        # The first case that breaks a rule has the plain id, which is the one that people look for.
        id = self._invalid_id(path, words if self._broken else ())
        self._broken.append(inputs)
        name = f"{self._rule.name} fails" + (f" where {phrase}".replace("`", "") if phrase else "")
        description = f"The value of `{path_text(path)}` breaks {self._title()}" + (f": {phrase}." if phrase else ".")
        fault = (path, ViolationCode.INVARIANT_FAILED)
        cases.reject(
            id, name, description, inputs, fault, base if isinstance(base, Draft) else cases.add_base(id, base), None
        )
        return None

    def _base_for(self, broken: Inputs) -> tuple[Draft | Inputs, Path] | None:
        """Valid inputs that differ in one value that the rule reads; failing that, within one list or record."""
        cases = self._cases
        known = [(case, differences(inputs_of(case), broken)) for case in reversed(cases.bases)]
        spread = None
        for read in self._reads:
            for case, paths in known:
                if len(paths) == 1 and overlap(paths[0], read):
                    return case, paths[0]
            found = cases.preconditions.settled(broken, [read])
            if (
                isinstance(found, Reason)
                or cases.preconditions.violations(found)
                or cases.obstacle_to_sending(found, broken)
            ):
                continue
            paths = differences(found, broken)
            if len(paths) == 1:
                return found, paths[0]
            spread = spread or (found, common_start(paths))
        return spread

    def _omit(self, words: tuple[str, ...], obstacle: Obstacle) -> None:
        self._cases.omit(self._boundary_id(words), obstacle)

    def _boundary_id(self, words: tuple[str, ...]) -> str:
        return ".".join(("boundary", word(self._rule.name), *words))

    def _invalid_id(self, path: Path, words: tuple[str, ...] = ()) -> str:
        place = (place_word(path),) if path else ()
        return ".".join(("invalid", *place, word(self._rule.name), *words, ViolationCode.INVARIANT_FAILED))

    def _title(self) -> str:
        text = "" if self._is_secret else f" (`{expression_text(self._rule.condition)}`)"
        return f"the rule `{self._rule.name}`{text}"

    def _label(self, condition: e.Expression) -> str:
        text = expression_text(condition)
        if self._is_secret:
            return f"part~{digest(text)}"
        text = re.sub("[<>=!]=|[<>]", lambda sign: _OPERATOR_WORDS[sign[0]], text)
        return word(re.sub(r"""[ "(),]+""", "_", text).strip("_"))

    def _phrase(self, condition: e.Expression, side: str) -> str:
        if self._is_secret:
            return f"one of its parts is {side}" if side not in _SIDES else f"a value is {side} its edge"
        if side in _SIDES and isinstance(condition, e.Binary):
            return f"`{expression_text(condition.left)}` {_SIDES[side]} `{expression_text(condition.right)}`"
        return f"`{expression_text(condition)}` is {side}"
