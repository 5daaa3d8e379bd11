"""What a test is free to choose: a flow's inputs, and the arguments of each event that it sends."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence

from purecore.analysis.flows.symbolic.roundings import Roundings
from purecore.analysis.flows.symbolic.terms import Conditions
from purecore.analysis.flows.symbolic.tightest import Tightest
from purecore.analysis.solver import Point, Solver
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.expressions import Expression
from purecore.model.logic.substitution import names_read
from purecore.model.plan.coverage import Reason
from purecore.model.types import is_nullable
from purecore.model.types.composite import Field
from purecore.model.values import Value


class Unknowns:
    """Each unknown has a usual value, which it keeps until a condition moves it. At a point, an absent one is null."""

    def __init__(
        self,
        fields: Sequence[Field],
        artifacts: Mapping[str, Artifact],
        usual: Mapping[str, Value],
        *,
        loops: bool = False,
    ) -> None:
        self._artifacts = artifacts
        self._fields = {field.name: field for field in fields}
        self._usual = dict(usual)
        self._solver = Solver(fields, artifacts)
        self._failures: dict[frozenset[Expression], Reason] = {}
        self._roundings = Roundings() if loops else None
        self.origin = self.point({})
        # The solver could not decide these even alone, so it is not asked about them again.
        self.hard: set[Expression] = set()
        self.questions = 0
        self.tightest = Tightest()

    def add(self, like: Field, usual: Value) -> Field:
        field = Field(f"{like.name}`{len(self._fields)}", like.type, like.optional)
        self._fields[field.name] = field
        self._usual[field.name] = usual
        self._solver.declare(field)
        return field

    def point(self, changes: Mapping[str, Value]) -> Point:
        return Point(self._artifacts, ChainMap(dict(changes), self._usual))

    def given(self, names: Iterable[str], point: Point) -> dict[str, Value]:
        """The values of these unknowns, without those that are absent."""
        values = {name: point.values.get(name) for name in names}
        return {name: value for name, value in values.items() if value is not None or self._is_sent_as_null(name)}

    def _is_sent_as_null(self, name: str) -> bool:
        field = self._fields[name]
        return not field.optional or is_nullable(field.type)

    def solve(self, point: Point, wanted: Sequence[Expression], kept: Sequence[Expression] = ()) -> Point | Reason:
        """The nearest point at which `wanted` holds, as well as `kept`, which holds already."""
        wanted = self.tightest(wanted)
        failing = [condition for condition in wanted if not point.satisfies(condition)]
        if not failing:
            return point
        if not self.hard.isdisjoint(failing):
            return Reason.UNDECIDED
        conditions, names = _entangled(failing, self.tightest([*kept, *wanted]))
        if (key := frozenset(conditions)) in self._failures:
            return self._failures[key]
        self.questions += 1
        if self._roundings is not None and any(map(self._roundings.are_too_deep, conditions)):
            return Reason.BOUND
        found = self._solver.find(conditions, self.given(sorted(names), point))
        if isinstance(found, Reason):
            self._failures[key] = found
            if found is Reason.UNDECIDED:
                self.hard.update(each for each in failing if len(key) == 1 or self._solver.exists([each]) is None)
            return found
        assert isinstance(point.values, ChainMap)
        return self.point({**point.values.maps[0], **{name: found.get(name) for name in sorted(names)}})

    def rules_out(self, conditions: Conditions) -> bool:
        """Whether it is proved that the conditions cannot hold together."""
        return self.solve(self.origin, conditions) is Reason.INFEASIBLE


def _entangled(failing: Sequence[Expression], conditions: Sequence[Expression]) -> tuple[list[Expression], set[str]]:
    """The conditions that a change to the failing ones' unknowns can disturb, and all the unknowns that they read."""
    reads = {condition: names_read(condition) for condition in conditions}
    names: set[str] = set().union(*map(names_read, failing))
    size = -1
    while size < len(names):
        size = len(names)
        for read in reads.values():
            if not names.isdisjoint(read):
                names |= read
    return [condition for condition, read in reads.items() if not read or not names.isdisjoint(read)], names
