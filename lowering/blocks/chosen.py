"""The cases chosen so far for one block."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain

from purecore.analysis.mutation import Attempt, Goal, Need
from purecore.analysis.mutation.goal import Site
from purecore.analysis.solver.chosen import Inputs
from purecore.lowering.case_set import CaseSet, Draft, Entry
from purecore.model.logic.outcomes import Outcome
from purecore.model.plan.cases import CaseKind
from purecore.model.values import identity

_SECOND_BEST = " A closer or more telling input may exist: the search for one ran out of budget."


def _key(inputs: Inputs) -> Hashable:
    return identity({name: value for name, value in inputs.items() if value is not None})


class BlockCases:
    """Which case may stand in for a goal is limited on purpose.

    If any case could, then a new row's case might happen to meet an old goal, and the old goal's id would vanish.
    """

    def __init__(self, cases: CaseSet, *, one_input: bool) -> None:
        self.entries: list[Entry] = []
        self._cases = cases
        self.existing = [each.draft for each in cases.entries.values() if each.draft.kind is not CaseKind.INVALID]
        # With several inputs, what a case of the signature does to the logic depends on the seed.
        self._settled = self.existing if one_input else []
        self._inputs = {_key(case.inputs) for case in self.existing}
        self._by_shared_id: dict[str, Draft] = {}
        self._by_site: dict[Site, list[Draft]] = defaultdict(list)

    def stand_ins(self, goal: Goal, *, nearby: bool = False) -> Iterator[Draft]:
        """The cases that make one for this goal needless if they meet it. Those `nearby` are of the same row."""
        if goal.shared_id in self._by_shared_id:
            yield self._by_shared_id[goal.shared_id]
        if goal.need >= Need.SHARED:
            yield from reversed(self._by_site[goal.site])
            yield from self.existing if goal.need is Need.MUTATION else ()
            if not nearby:
                own = set(map(id, self._by_site[goal.site]))
                yield from (each.draft for each in self.entries if id(each.draft) not in own)

    def latest(self, goal: Goal, count: int) -> list[Draft]:
        """Good places to search from: the last cases for the same part of the logic, and the last of all."""
        return [
            *self._by_site[goal.site][: -count - 1 : -1],
            *(each.draft for each in self.entries[: -count // 2 : -1]),
        ]

    def repeats(self, inputs: Inputs) -> bool:
        return _key(inputs) in self._inputs

    def reserve(self, inputs: Inputs) -> None:
        self._inputs.add(_key(inputs))

    def is_needless(self, goal: Goal, inputs: Inputs) -> bool:
        """Whether a goal that only these inputs meet can do without a case, because another case has them."""
        key = _key(inputs)
        others = chain(self._settled, (each.draft for each in self.entries))
        return goal.need >= Need.SIDE and key in self._inputs and any(_key(case.inputs) == key for case in others)

    def credit(self, goal: Goal, case: Draft) -> None:
        if goal.shared_id is not None:
            self._by_shared_id.setdefault(goal.shared_id, case)
        if case not in self._by_site[goal.site][-1:]:
            self._by_site[goal.site].append(case)

    def add(
        self, goals: Sequence[Goal], attempt: Attempt, inputs: Inputs, outcome: Outcome, *, is_best: bool = True
    ) -> Draft:
        """The first goal gives the case its id and name. It `is_best` if every better attempt is proved impossible."""
        goal = goals[0]
        further = chain((goal.id,), (f"{goal.id}~{number}" for number in itertools.count(2)))
        id = self._cases.claim(goal.shared_id or goal.id, lambda _: next(further))
        kind = CaseKind.BOUNDARY if goal.need is Need.EDGE else CaseKind.VALID
        description = _description(goals, attempt) + ("" if is_best else _SECOND_BEST)
        case = Draft(id, goal.name, description, kind, inputs)
        self.entries.append(Entry(case, outcome.expectation()))
        self.reserve(inputs)
        for met in goals:
            self.credit(met, case)
        return case


def _description(goals: Sequence[Goal], attempt: Attempt) -> str:
    if goals[0].need is Need.MUTATION:
        return "An implementation with this slip gives another result here, though it may pass every other case."
    if not attempt.decides:
        return "The inputs lead to this place in the logic."
    if len(goals) > 1:
        return (
            f"{len(goals)} of the row's inputs are at or next to an edge, and a mistake in any one changes the result."
        )
    return "The inputs are chosen so that a mistake at this place changes the result."
