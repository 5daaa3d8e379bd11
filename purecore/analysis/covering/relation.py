"""One constraint, with a memory of its answers and a way to rule levels out."""

from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from purecore.model.bits import lowest, members


class Constraint(NamedTuple):
    """`allows` receives the levels of `factors`, in that order, and is never asked the same question twice."""

    factors: tuple[int, ...]
    allows: Callable[[tuple[int, ...]], bool]


class Relation:
    """A constraint that is asked one combination at a time, until it is worth listing all that it allows."""

    def __init__(self, constraint: Constraint, levels: Sequence[int]) -> None:
        self.factors = tuple(dict.fromkeys(constraint.factors))
        self._levels = [levels[factor] for factor in self.factors]
        self.size = prod(self._levels)
        self._allows = constraint.allows
        self._places = [self.factors.index(factor) for factor in constraint.factors]
        self._answers: dict[tuple[int, ...], bool] = {}
        self._narrowed: dict[tuple[int, ...], list[int]] = {}
        # For each factor and level, the allowed combinations that hold it, as bits.
        self.table: list[list[int]] | None = None

    @property
    def questions(self) -> int:
        return len(self._answers)

    def holds(self, row: Sequence[int]) -> bool:
        return self._ask(tuple([row[factor] for factor in self.factors]))

    def tabulate(self) -> None:
        allowed = [combination for combination in product(*map(range, self._levels)) if self._ask(combination)]
        columns = [[bytearray(len(allowed) // 8 + 1) for _ in range(count)] for count in self._levels]
        for number, combination in enumerate(allowed):
            byte, bit = number >> 3, 1 << (number & 7)
            for column, level in zip(columns, combination, strict=True):
                column[level][byte] |= bit
        self.table = [[int.from_bytes(bits, "little") for bits in column] for column in columns]

    def narrow(self, domains: list[int]) -> list[int] | None:
        """Drop levels that cannot be part of a solution. Return the factors that lost some, or None if one lost all."""
        before = [domains[factor] for factor in self.factors]
        if self.table is None:
            after = self._narrow_by_asking(before)
        elif not (after := self._narrowed.get(key := tuple(before), [])):
            after = self._narrowed[key] = _narrow_by_table(self.table, before)
        if after == before:
            return []
        if not all(after):
            return None
        changed = []
        for factor, old, new in zip(self.factors, before, after, strict=True):
            if old != new:
                domains[factor] = new
                changed.append(factor)
        return changed

    def _narrow_by_asking(self, domains: list[int]) -> list[int]:
        undecided = [place for place, domain in enumerate(domains) if domain & (domain - 1)]
        if len(undecided) > 1:
            return domains
        place = undecided[0] if undecided else 0
        combination = [lowest(domain) for domain in domains]
        kept = 0
        for level in members(domains[place]):
            combination[place] = level
            kept |= self._ask(tuple(combination)) << level
        return [*domains[:place], kept, *domains[place + 1 :]]

    def _ask(self, combination: tuple[int, ...]) -> bool:
        answer = self._answers.get(combination)
        if answer is None:
            answer = bool(self._allows(tuple([combination[place] for place in self._places])))
            self._answers[combination] = answer
        return answer


def _narrow_by_table(table: list[list[int]], domains: list[int]) -> list[int]:
    alive = -1
    for column, domain in zip(table, domains, strict=True):
        reachable = 0
        for level in members(domain):
            reachable |= column[level]
        alive &= reachable
    return [
        sum([1 << level for level in members(domain) if column[level] & alive])
        for column, domain in zip(table, domains, strict=True)
    ]
