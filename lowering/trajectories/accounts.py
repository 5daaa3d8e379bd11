"""Keeps a flow's test true to its limits and its report, once cases from other sources have joined or left it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from purecore.model.cases import Case, Generated
from purecore.model.coverage import Reason, Uncovered
from purecore.model.flows import Flow
from purecore.model.settings import CASE_OPTIONS
from purecore.model.values import Value

DEPTH_OF_ALL_PATHS = 32
NO_ROOM = "`max_paths` leaves no room for a walk."


def with_defaults(options: Mapping[str, Value]) -> dict[str, Any]:
    """The options of a test line, and the default of each one that it leaves out."""
    chosen = {each.name: options.get(each.name, each.default) for each in CASE_OPTIONS}
    return chosen | {"max_depth": chosen["max_depth"] or (DEPTH_OF_ALL_PATHS if chosen["paths"] == "all" else None)}


def joined(signature: Generated, walks: Generated, most_walks: int) -> Generated:
    """The signature's cases are walks too, so they get only the room that the others leave."""
    walking = [case.id for case in signature.cases if case.steps is not None]
    crowded = set(walking[max(0, most_walks - len(walks.cases)) :])
    kept = tuple(case for case in signature.cases if case.id not in crowded and case.base not in crowded)
    lost = (Uncovered(case.id, Reason.BOUND, NO_ROOM) for case in signature.cases if {case.id, case.base} & crowded)
    return Generated(kept + walks.cases, (*signature.uncovered, *lost, *walks.uncovered))


def accounted(flow: Flow, cases: Iterable[Case], uncovered: Iterable[Uncovered]) -> tuple[Uncovered, ...]:
    """Lists exactly the transitions that none of the cases takes. One that is proved impossible stays listed."""
    taken = {step.transition_id for case in cases for step in case.steps or () if not step.refused}
    doubts = (Reason.BOUND, Reason.UNDECIDED)
    kept = [each for each in uncovered if each.target not in taken or each.reason not in doubts]
    told = taken.union(each.target for each in kept)
    detail = "The cases that take it are skipped or replaced."
    return (*kept, *(Uncovered(each.id, Reason.SKIPPED, detail) for each in flow.transitions if each.id not in told))
