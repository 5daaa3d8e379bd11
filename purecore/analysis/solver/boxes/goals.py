"""Meets the goals of a plain table with box arithmetic."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import attrs

from purecore.analysis.mutation import Attempt, Goal, Need
from purecore.analysis.solver.boxes.axes import NotPlain
from purecore.analysis.solver.boxes.seeking import BoxGoal, BoxSeeker
from purecore.analysis.solver.boxes.space import Point
from purecore.analysis.solver.chosen import Chosen, Inputs, Known
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.plan.coverage import Reason


class BoxedGoals:
    def __init__(
        self,
        seeker: BoxSeeker,
        artifacts: Mapping[str, Artifact],
        chosen: Chosen,
        near: Callable[[Goal], Inputs],
        existing: Sequence[Known],
    ) -> None:
        self._seeker, self._space, self._artifacts = seeker, seeker.space, artifacts
        self._chosen, self._near = chosen, near
        self._points = {c.id: self._space.point_of(c.inputs) for c in existing}
        self._taken = set(self._points.values())
        self._starts: dict[int, Point] = {}
        self._met: set[str] = set()

    def meet_corners(self, goals: Sequence[Goal]) -> None:
        """Inside a row, one case can be at an edge of every column, since a mutation in any of them loses the row."""
        inside: dict[int, dict[int, list[tuple[Goal, BoxGoal]]]] = defaultdict(lambda: defaultdict(list))
        for goal in goals:
            box_goal = self._seeker.box_goal(goal, goal.attempts[0]) if goal.need is Need.EDGE else None
            if (
                box_goal
                and box_goal.row is not None
                and box_goal.axis is not None
                and box_goal.box[box_goal.axis] & self._space.boxes[box_goal.row][box_goal.axis]
            ):
                inside[box_goal.row][box_goal.axis].append((goal, box_goal))
        for columns in inside.values():
            for layer in range(max(map(len, columns.values()))):
                corner = [column[layer] for column in columns.values() if layer < len(column)]
                corner = [(goal, box_goal) for goal, box_goal in corner if not self._is_met(goal, box_goal)]
                together = [goal for goal, _ in corner]
                try:
                    if (
                        corner
                        and self._add(together, together[0].attempts[0], [box_goal for _, box_goal in corner]) is None
                    ):
                        self._met.update(goal.id for goal in together)
                except NotPlain:
                    continue

    def meet(self, goal: Goal) -> Reason | None:
        """See that some case meets the goal, or say why none does."""
        if goal.id in self._met:
            return None
        reason = Reason.INFEASIBLE
        for attempt in goal.attempts:
            if (box_goal := self._seeker.box_goal(goal, attempt)) is None:
                raise NotPlain
            if not all(box_goal.box):
                continue
            if self._is_met(goal, box_goal) or (failure := self._add([goal], attempt, [box_goal])) is None:
                return None
            if failure is not Reason.INFEASIBLE:
                reason = failure
        return reason

    def _is_met(self, goal: Goal, box_goal: BoxGoal) -> bool:
        for case in self._chosen.stand_ins(goal, nearby=True):
            if case.id not in self._points:
                self._points[case.id] = self._space.point_of(case.inputs)
            if self._seeker.holds_at(box_goal, self._points[case.id]):
                self._chosen.credit(goal, case)
                return True
        return False

    def _add(self, goals: Sequence[Goal], attempt: Attempt, box_goals: Sequence[BoxGoal]) -> Reason | None:
        near = self._near(goals[0])
        if id(near) not in self._starts:
            self._starts[id(near)] = self._space.point_of(near)
        start = self._starts[id(near)]
        if isinstance(point := self._seeker.find(box_goals, start, ()), Reason):
            return point
        if point in self._taken and not isinstance(other := self._seeker.find(box_goals, start, self._taken), Reason):
            point = other
        inputs = self._space.inputs_at(point, near, start)
        if self._chosen.is_needless(goals[0], inputs):
            return None
        # Reading every row for every case would take time in the square of the table's size.
        narrowed = attrs.evolve(self._space.table, rows=self._seeker.matching(point))
        try:
            outcome = Interpreter(self._artifacts).run(narrowed, inputs)
        except EvaluationError:
            raise NotPlain from None
        self._points[self._chosen.add(goals, attempt, inputs, outcome).id] = point
        self._taken.add(point)
        return None
