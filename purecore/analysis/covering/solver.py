"""Complete a partial row so that every constraint holds, or show that nothing can.

A look at a constraint costs one step for each of its factors, and more if it has to call `allows`.
"""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import combinations

from purecore.analysis.covering.relation import Constraint, Relation
from purecore.analysis.seeding import Key
from purecore.model.bits import lowest

# The steps charged for a call of `allows`.
QUESTION_STEPS = 16
# A constraint with this few combinations is listed in full at the start.
SMALL_TABLE = 256
# One with up to this many is listed once a quick search has failed to settle a tuple.
LARGE_TABLE = 2**17
# A quick search may look at each constraint of its group this many times.
QUICK_LOOKS = 40
# The steps of the thorough search for one tuple.
THOROUGH_STEPS = 1_000_000
# The steps for settling all tuples, large tables included. After them, only a few guesses are tried for each.
TOTAL_STEPS = 4_000_000
# The steps for fitting tuples into rows that exist. They are counted apart, since running out costs only rows.
FITTING_STEPS = 1_000_000
SCATTERED_GUESSES = 64

# Pairs of a factor and its level.
Cells = tuple[tuple[int, int], ...]


class Failure(Enum):
    IMPOSSIBLE = auto()
    UNDECIDED = auto()


class Group:
    """Factors that constraints tie together, directly or through others. No group affects another."""

    def __init__(self, factors: list[int], relations: list[Relation]) -> None:
        self.factors = factors
        self.relations = relations
        self.quick_steps = QUICK_LOOKS * sum(len(relation.factors) + QUESTION_STEPS for relation in relations)
        self.answers: dict[Cells, Sequence[int] | Failure] = {}


class Solver:
    def __init__(self, levels: Sequence[int], constraints: Sequence[Constraint]) -> None:
        self._levels = levels
        self._domains = [(1 << count) - 1 for count in levels]
        self._steps = 0
        self.fitting_steps = 0
        self._draws = Key(0).stream()
        self.relations_of: list[list[Relation]] = [[] for _ in levels]
        for constraint in constraints:
            relation = Relation(constraint, levels)
            if relation.size <= SMALL_TABLE:
                relation.tabulate()
            for factor in relation.factors:
                self.relations_of[factor].append(relation)
        self._group_of: dict[int, Group] = {}
        for factor, relations in enumerate(self.relations_of):
            if relations and factor not in self._group_of:
                group = self._gather_group(factor)
                self._group_of.update(dict.fromkeys(group.factors, group))

    @property
    def can_fit(self) -> bool:
        return self.fitting_steps < FITTING_STEPS

    def find_any_row(self) -> list[int] | Failure:
        row = [0] * len(self._levels)
        for group in dict.fromkeys(self._group_of.values()):
            answer = self._decide(group, (), row)
            if isinstance(answer, Failure):
                return answer
            for factor in group.factors:
                row[factor] = answer[factor]
        return row

    def find_row(self, cells: Cells, near: Sequence[int]) -> list[int] | Failure:
        """Search thoroughly for an allowed row that holds the cells. `near` is any allowed row."""
        row = list(near)
        for group, own in self._split(cells).items():
            answer = self._decide(group, own, near)
            if isinstance(answer, Failure):
                return answer
            for factor in group.factors:
                row[factor] = answer[factor]
        for factor, level in cells:
            row[factor] = level
        return row

    def adjust(self, row: Sequence[int], cells: Cells, kept: Mapping[int, int]) -> list[int] | None:
        """Put the cells into an allowed row, changing none that is `kept`. None means that no quick way was found."""
        adjusted = list(row)
        for factor, level in cells:
            adjusted[factor] = level
        for group, own in self._split(cells).items():
            if all(relation.holds(adjusted) for factor, _ in own for relation in self.relations_of[factor]):
                continue
            if not self.can_fit:
                return None
            fixed = (*own, *[(factor, kept[factor]) for factor in group.factors if factor in kept])
            before = self._steps
            answer = self._search(group, fixed, adjusted, group.quick_steps)
            self.fitting_steps += self._steps - before
            if isinstance(answer, Failure):
                return None
            adjusted = answer
        return adjusted

    def _gather_group(self, first: int) -> Group:
        factors = [first]
        relations: dict[Relation, None] = {}
        for factor in factors:
            for relation in self.relations_of[factor]:
                if relation not in relations:
                    relations[relation] = None
                    factors.extend([other for other in relation.factors if other not in factors])
        return Group(factors, list(relations))

    def _split(self, cells: Cells) -> dict[Group, Cells]:
        parts: dict[Group, Cells] = {}
        for cell in cells:
            if group := self._group_of.get(cell[0]):
                parts[group] = (*parts.get(group, ()), cell)
        return parts

    def _decide(self, group: Group, cells: Cells, near: Sequence[int]) -> Sequence[int] | Failure:
        if cells not in group.answers:
            group.answers[cells] = self._decide_afresh(group, cells, near)
        return group.answers[cells]

    def _decide_afresh(self, group: Group, cells: Cells, near: Sequence[int]) -> Sequence[int] | Failure:
        starts = [near]
        # One proof that a level or a pair is impossible serves every tuple that holds it.
        for part in combinations(cells, len(cells) - 1) if len(cells) > 1 else ():
            answer = self._decide(group, part, near)
            if answer is Failure.IMPOSSIBLE:
                return answer
            if not isinstance(answer, Failure):
                starts.append(answer)
        answer = self._search(group, cells, near, min(group.quick_steps, self._steps_left()))
        if answer is not Failure.UNDECIDED:
            return answer
        for guess in self._guess_rows(group, starts):
            for factor, level in cells:
                guess[factor] = level
            if self._find_broken(group, guess) is None:
                return guess
        for relation in group.relations:
            cost = (relation.size - relation.questions) * QUESTION_STEPS
            if relation.table is None and relation.size <= LARGE_TABLE and cost <= self._steps_left():
                self._steps += cost
                relation.tabulate()
        return self._search(group, cells, near, min(THOROUGH_STEPS, self._steps_left()))

    def _charge(self, relation: Relation, asked_before: int) -> None:
        self._steps += len(relation.factors) + (relation.questions - asked_before) * QUESTION_STEPS

    def _steps_left(self) -> int:
        return TOTAL_STEPS - (self._steps - self.fitting_steps)

    def _guess_rows(self, group: Group, starts: list[Sequence[int]]) -> Iterator[list[int]]:
        """Spread tries over a wide constraint, where a search in order would only ever vary the last few factors."""
        yield from map(list, starts)
        for level in range(max(self._levels[factor] for factor in group.factors)):
            yield [min(level, count - 1) for count in self._levels]
        if self._steps_left() <= 0:
            return
        for start in starts:
            for factor in group.factors:
                for level in range(self._levels[factor]):
                    yield [*start[:factor], level, *start[factor + 1 :]]
        for _ in range(SCATTERED_GUESSES):
            yield [next(self._draws) % count for count in self._levels]

    def _search(self, group: Group, cells: Cells, near: Sequence[int], steps: int) -> list[int] | Failure:
        """Backtrack over the group, keeping the levels of `near` wherever they do no harm."""
        last_step = self._steps + steps
        domains = self._domains.copy()
        for factor, level in cells:
            domains[factor] = 1 << level
        branches = [(domains, [factor for factor, _ in cells] or group.factors)]
        while branches:
            if self._steps >= last_step:
                return Failure.UNDECIDED
            domains, changed = branches.pop()
            if not self._propagate(domains, changed):
                continue
            row = list(near)
            for factor in group.factors:
                if not domains[factor] >> row[factor] & 1:
                    row[factor] = lowest(domains[factor])
            broken = self._find_broken(group, row)
            if broken is None:
                return row
            undecided = [factor for factor in broken.factors if domains[factor].bit_count() > 1]
            if not undecided:
                continue
            factor = min(undecided, key=lambda factor: domains[factor].bit_count())
            bit = 1 << row[factor]
            for domain in (domains[factor] ^ bit, bit):
                branches.append(([*domains[:factor], domain, *domains[factor + 1 :]], [factor]))
        return Failure.IMPOSSIBLE

    def _find_broken(self, group: Group, row: Sequence[int]) -> Relation | None:
        for relation in group.relations:
            asked = relation.questions
            holds = relation.holds(row)
            self._charge(relation, asked)
            if not holds:
                return relation
        return None

    def _propagate(self, domains: list[int], changed: list[int]) -> bool:
        pending = dict.fromkeys(relation for factor in changed for relation in self.relations_of[factor])
        while pending:
            relation, _ = pending.popitem()
            asked = relation.questions
            narrowed = relation.narrow(domains)
            self._charge(relation, asked)
            if narrowed is None:
                return False
            for factor in narrowed:
                pending.update((other, None) for other in self.relations_of[factor] if other is not relation)
        return True
