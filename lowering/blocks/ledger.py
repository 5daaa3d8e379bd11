"""The cases chosen so far for one block."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import count
from typing import TypeAlias

from purecore.analysis.goals import Attempt, Goal, Need
from purecore.analysis.goals.goal import Site
from purecore.model.cases import Case, CaseKind, Origin
from purecore.model.interpreter import Outcome
from purecore.model.values import Value, identity

Inputs: TypeAlias = Mapping[str, Value]

_SECOND_BEST = " A closer or more telling input may exist: the search for one ran out of budget."


def _key(inputs: Inputs) -> Hashable:
    return identity({name: value for name, value in inputs.items() if value is not None})


class Ledger:
    """Which case may stand in for a goal is limited on purpose.

    If any case could, then a new row's case might happen to meet an old goal, and the old goal's id would vanish.
    """

    def __init__(self, existing: Sequence[Case], *, one_input: bool) -> None:
        self.cases: list[Case] = []
        self._existing = [case for case in existing if case.kind is not CaseKind.INVALID]
        # With several inputs, what a case of the signature does to the logic depends on the seed.
        self._settled = self._existing if one_input else []
        self._ids = {case.id for case in existing}
        self._inputs = {_key(case.inputs) for case in self._existing}
        self._by_shared_id: dict[str, Case] = {}
        self._by_site: dict[Site, list[Case]] = defaultdict(list)

    def stand_ins(self, goal: Goal, *, nearby: bool = False) -> Iterator[Case]:
        """The cases that make one for this goal needless if they meet it. Those `nearby` are of the same row."""
        if goal.shared_id in self._by_shared_id:
            yield self._by_shared_id[goal.shared_id]
        if goal.need >= Need.SHARED:
            yield from self._by_site[goal.site]
            yield from self._existing if goal.need is Need.SLIP else ()
            yield from () if nearby else self.cases

    def repeats(self, inputs: Inputs) -> bool:
        return _key(inputs) in self._inputs

    def may_drop(self, goal: Goal, inputs: Inputs) -> bool:
        """Whether a goal that only these inputs meet can do without a case, because another case has them."""
        key = _key(inputs)
        return goal.need >= Need.SIDE and any(_key(case.inputs) == key for case in (*self._settled, *self.cases))

    def credit(self, goal: Goal, case: Case) -> None:
        if goal.shared_id is not None:
            self._by_shared_id.setdefault(goal.shared_id, case)
        if case not in self._by_site[goal.site][-1:]:
            self._by_site[goal.site].append(case)

    def add(
        self, goals: Sequence[Goal], attempt: Attempt, inputs: Inputs, outcome: Outcome, *, is_best: bool = True
    ) -> Case:
        """The first goal gives the case its id and name. It `is_best` if every better attempt is proved impossible."""
        goal = goals[0]
        choices = (goal.shared_id or goal.id, goal.id)
        id = next((each for each in choices if each not in self._ids), None)
        id = id or next(each for number in count(2) if (each := f"{goal.id}~{number}") not in self._ids)
        kind = CaseKind.BOUNDARY if goal.need is Need.EDGE else CaseKind.VALID
        description = _description(goals, attempt) + ("" if is_best else _SECOND_BEST)
        case = Case(id, goal.name, description, kind, Origin.GENERATED, inputs, outcome.expectation())
        self.cases.append(case)
        self._ids.add(id)
        self._inputs.add(_key(inputs))
        for met in goals:
            self.credit(met, case)
        return case


def _description(goals: Sequence[Goal], attempt: Attempt) -> str:
    if goals[0].need is Need.SLIP:
        return "An implementation with this slip gives another result here, though it may pass every other case."
    if not attempt.decides:
        return "The inputs lead to this place in the logic."
    if len(goals) > 1:
        return (
            f"{len(goals)} of the row's inputs are at or next to an edge, and a mistake in any one changes the result."
        )
    return "The inputs are chosen so that a mistake at this place changes the result."
