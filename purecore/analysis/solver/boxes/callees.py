"""Works on a plain table alone, however deep in a chain of calls it lies, and carries the answer back to the inputs."""

from __future__ import annotations

from typing import NamedTuple

import attrs

from purecore.analysis.domains import typical_inputs
from purecore.analysis.mutation import Attempt, Goal
from purecore.analysis.mutation.ways import Ways
from purecore.analysis.seeding import Key
from purecore.analysis.solver.boxes.axes import NotPlain
from purecore.analysis.solver.boxes.seeking import BoxSeeker
from purecore.analysis.solver.boxes.space import space_of
from purecore.analysis.solver.chosen import Inputs
from purecore.model import types as t
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e
from purecore.model.plan.coverage import Reason


class _Table(NamedTuple):
    """`passed` names the input that each parameter is given as it stands. The others start from `usual`."""

    seeker: BoxSeeker
    passed: dict[str, str]
    usual: Inputs


class TableStarts:
    def __init__(self, block: a.Artifact, ways: Ways, own: BoxSeeker | None) -> None:
        self._ways = ways
        self._inputs = {each.name: each for each in block.parameters}
        self._tables: dict[a.Artifact, _Table | None] = {}
        self._in_rows: dict[tuple[a.Row, int], Inputs | Reason] = {}
        if own is not None:
            self._tables[block] = _Table(own, {name: name for name in self._inputs}, {})

    def start(self, goal: Goal, attempt: Attempt, near: Inputs) -> Inputs | Reason:
        """Inputs as close to meeting the goal as its table alone can bring them. `infeasible` holds for any caller."""
        holder = self._ways.to(goal.target).holder
        if not isinstance(holder, a.DecisionTable) or (table := self._table(holder)) is None:
            return near
        if (found := _moved(table, goal._replace(callee=None), attempt, near)) is not None:
            return found
        if not isinstance(row := goal.site, a.Row):
            return near
        if (row, id(near)) not in self._in_rows:
            self._in_rows[row, id(near)] = (
                _moved(table, goal._replace(target=row, callee=None), Attempt(), near) or near
            )
        return self._in_rows[row, id(near)]

    def as_called(self, callee: a.Artifact) -> a.Artifact:
        """The callee, with parameters that have every value that it may be given, whatever their own types."""
        passed = self._passed(callee)
        parameters = []
        for each in callee.parameters:
            if each.name in passed:
                parameters.append(attrs.evolve(self._inputs[passed[each.name]], name=each.name))
                continue
            given = [call.arguments.get(each.name) for call in self._ways.calls[callee]]
            wide = (t.NULL if argument is None else t.without_bounds(argument.type) for argument in given)
            parameters.append(attrs.evolve(each, type=t.either(wide)))
        return attrs.evolve(callee, parameters=tuple(parameters))

    def _table(self, table: a.DecisionTable) -> _Table | None:
        if table not in self._tables:
            called = self.as_called(table)
            assert isinstance(called, a.DecisionTable)
            space, usual = space_of(called), typical_inputs(called.parameters, Key(0))
            self._tables[table] = None
            if space is not None and not isinstance(usual, Reason):
                self._tables[table] = _Table(BoxSeeker(space), self._passed(table), usual)
        return self._tables[table]

    def _passed(self, holder: a.Artifact | None) -> dict[str, str]:
        if holder is None:
            return {name: name for name in self._inputs}
        found: dict[str, set[str | None]] = {each.name: set() for each in holder.parameters}
        for call in self._ways.calls[holder]:
            outer = self._passed(self._ways.to(call).holder)
            for name, sources in found.items():
                argument = call.arguments.get(name)
                sources.add(outer.get(argument.name) if isinstance(argument, e.Name) else None)
        return {name: source for name, sources in found.items() if len(sources) == 1 and (source := sources.pop())}


def _moved(table: _Table, goal: Goal, attempt: Attempt, near: Inputs) -> Inputs | Reason | None:
    seeker, passed, usual = table
    given = {name: value for name, value in usual.items() if name not in passed}
    given |= {name: near[source] for name, source in passed.items() if source in near}
    try:
        if (box_goal := seeker.box_goal(goal, attempt)) is None:
            return None
        start = seeker.space.point_of(given)
        if isinstance(point := seeker.find([box_goal], start, ()), Reason):
            return point if point is Reason.INFEASIBLE else None
        found = seeker.space.inputs_at(point, given, start)
    except NotPlain:
        return None
    kept = {name: value for name, value in near.items() if name not in passed.values()}
    return kept | {source: found[name] for name, source in passed.items() if name in found}
