"""One set of formulas, and the nearest values that satisfy it, chosen one variable at a time.

Z3's examples only shorten the search. Each value is the nearest that is feasible, which any correct solver agrees on.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from purecore.analysis.solver.arithmetic.products import breadth, leading_factor, outer_ties, tie
from purecore.analysis.solver.arithmetic.terms import FALSE, TRUE, Part, Term, Variable, negation, within
from purecore.analysis.solver.budget import MOST_DOUBTS
from purecore.model import bits
from purecore.model.intervals.sets import Intervals, intersection

if TYPE_CHECKING:
    from purecore.analysis.solver.arithmetic.engine import Engine


class WrongFactor(Exception):
    """What was picked for a factor leaves no solution. With the problem's `ties`, it would not be picked again."""


class Problem:
    """Use it in a `with` block. Unless it is `capped`, the limits on sizes do not apply.

    Unless it is `exact`, a product is tied to its factors only as they are picked, so a yes may be taken back.
    """

    def __init__(
        self, formulas: Iterable[Term], engine: Callable[[], Engine], *, capped: bool, exact: bool = True
    ) -> None:
        self._make_engine = engine
        self._engine: Engine | None = None
        self._domains: dict[Variable, Intervals] = {}
        # The formulas that are not ranges of one variable, and the variables in them.
        self._entangled: list[Term] = []
        self._shared = 0
        self._is_contradictory = False
        self._doubts = 0
        self.active = 0
        self.has_caps = False
        self.involved: dict[Part, None] = {}
        self.picked: dict[Variable, int] = {}
        self.ties: list[Term] = []
        self._gather(list(formulas), capped)
        self._is_exact = exact
        found = {place: each.store for each in self._entangled for place in bits.members(each.products)}
        self.products = [found[place].products[place] for place in sorted(found)]
        self._untied = {each: factor for each in self.products if not exact and (factor := leading_factor(each))}
        self._unpicked = self.active

    def __enter__(self) -> Problem:
        return self

    def __exit__(self, *_: object) -> None:
        if self._engine is not None:
            self._engine.pop()

    def is_feasible(self) -> bool | None:
        """Ask this first, and once."""
        if self._is_contradictory:
            return False
        if not self._entangled:
            return True
        engine = self._make_engine()
        engine.push()
        self._engine = engine
        for variable, ranges in self._domains.items():
            if variable.mask & self._shared:
                engine.confine(variable, ranges)
        for formula in self._entangled:
            engine.add(formula)
        for product in self.products:
            engine.confine(product, ((product.low, product.high),))
            for formula in outer_ties(product):
                engine.add(formula)
        verdict = self._check(engine)
        if verdict is False or not (self.products and self._is_exact):
            return verdict
        for product in self.products:
            engine.multiply(product)
        return self._check(engine)

    def pick_numbers(self, targets: Mapping[Variable, int], roundness: int | None = 0) -> None:
        """Factors come first, aiming at a multiple of `10 ** roundness` or else at zero; then those with fewest values.

        A variable with many values can nearly always make up for the others, which so stay as they are.
        """
        factors = 0
        for factor in self._untied.values():
            factors |= factor.mask
        for variable in sorted(targets, key=lambda each: (not each.mask & factors, breadth(each))):
            target = targets[variable]
            if variable.mask & factors:
                target = 0 if roundness is None else round(target, -roundness) or target
            self.pick(variable, target)

    def pick(self, variable: Variable, target: int) -> int:
        """Fix a variable at its nearest feasible value, the greater of two that are equally near."""
        if variable not in self.picked:
            domain = self._domains.get(variable) or ((variable.low, variable.high),)
            value = min((max(low, min(target, high)) for low, high in domain), key=lambda at: (abs(at - target), -at))
            if self._engine is not None and variable.mask & self._shared:
                value = self._nearest(self._engine, variable, domain, target, value)
                self._engine.confine(variable, ((value, value),))
                self._unpicked &= ~variable.mask
                self._tie_products(self._engine)
            self.picked[variable] = value
        return self.picked[variable]

    def other_picks(self, variables: Iterable[Variable]) -> list[Term]:
        """For each of these that is involved, that it is not as it was picked."""
        picks = ((variable, self.picked[variable]) for variable in variables if variable.mask & self.active)
        return [negation(within(variable, ((value, value),))) for variable, value in picks]

    @property
    def is_doubtful(self) -> bool:
        """Whether some question about it has run out of budget."""
        return self._doubts > 0

    def _check(self, engine: Engine) -> bool | None:
        verdict = engine.check(self.products)
        self._doubts += verdict is None
        return verdict

    def _tie_products(self, engine: Engine) -> None:
        # Inner products come first, so that a factor that holds one has its true value.
        for product, factor in list(self._untied.items()):
            if not factor.mask & self._unpicked and not any(
                factor.store.products[place] in self._untied for place in bits.members(factor.products)
            ):
                del self._untied[product]
                self.ties.append(tie(product, factor, engine.value(factor)))
                engine.add(self.ties[-1])
                if not self._check(engine):
                    raise WrongFactor

    def _nearest(self, engine: Engine, variable: Variable, domain: Intervals, target: int, hope: int) -> int:
        def reaches(low: int, high: int) -> bool:
            if self._doubts >= MOST_DOUBTS or not intersection(domain, ((low, high),)):
                return False
            engine.push()
            try:
                engine.confine(variable, ((low, high),))
                verdict = self._check(engine)
            finally:
                engine.pop()
            return bool(verdict)

        if engine.value(variable) == hope or reaches(hope, hope):
            return hope
        # Nothing is feasible nearer than `least`, and the example is at `most`.
        least, most, probes = abs(hope - target), abs(engine.value(variable) - target), 0
        while least < most and self._doubts < MOST_DOUBTS:
            # An example often lies on the very edge, which one question confirms.
            distance = most - 1 if probes % 4 == 0 else least + (most - least) // (2 if probes % 4 != 1 else 64)
            probes += 1
            if reaches(target - distance, target + distance):
                most = abs(engine.value(variable) - target)
            else:
                least = distance + 1
        if engine.value(variable) < target:
            reaches(target + most, target + most)
        return engine.value(variable)

    def _gather(self, pending: list[Term], capped: bool) -> None:
        """Take in the formulas, with all that their variables bring along."""
        seen = {TRUE}
        pending.reverse()
        while pending and not self._is_contradictory:
            while pending:
                formula = pending.pop()
                if formula in seen:
                    continue
                seen.add(formula)
                if new := formula.mask & ~self.active:
                    self.active |= new
                    for variable in formula.store.among(new):
                        self._involve(variable)
                        self.has_caps |= variable.cap is not TRUE
                        pending += (variable.definition, variable.cap if capped else TRUE)
                self._sort(formula, pending)
            pending = [rule for part in self.involved for rule in part.rules(self.active) if rule not in seen]

    def _involve(self, variable: Variable) -> None:
        self._domains[variable] = ((variable.low, variable.high),)
        part = variable.owner
        while part is not None and part not in self.involved:
            self.involved[part] = None
            part = part.parent

    def _sort(self, formula: Term, pending: list[Term]) -> None:
        if formula is FALSE:
            self._is_contradictory = True
        elif formula.operator == "all":
            pending += formula.inputs
        elif formula.operator == "not" and formula.inputs[0].operator == "any":
            pending += map(negation, formula.inputs[0].inputs)
        elif formula.operator == "within" and isinstance(variable := formula.inputs[0], Variable):
            self._domains[variable] = intersection(self._domains[variable], formula.data)
            self._is_contradictory |= not self._domains[variable]
        else:
            self._entangled.append(formula)
            self._shared |= formula.mask
