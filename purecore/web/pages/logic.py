"""An artifact's logic as its page shows it: each part, with how its cases fare."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from purecore.model.logic import artifacts as a
from purecore.model.logic.flows import UNNAMED, Flow, Transition
from purecore.model.logic.printing import expression_text
from purecore.model.plan.cases import Case
from purecore.model.source.spans import display_width
from purecore.runtime.checks.walks import ATTEMPTED, FAILED
from purecore.runtime.results import Result
from purecore.web.layout import Edge, Size, lay_out
from purecore.workspace.subjects import Subject

# A larger flow is shown as its list of transitions, which is then the easier to read.
MOST_DRAWN = 300
_LONGEST_NAME = 30
# The drawing's text is monospaced, so that it can be measured here.
_LABEL_CELL, _STATE_CELL, _LINE_HEIGHT = 6.7, 7.9, 15


class Mark(NamedTuple):
    """`state` is covered, uncovered or failed. `steps` are the part's places, from 1, in the selected case."""

    id: str
    state: str
    hits: int
    failures: int
    reason: str
    steps: tuple[int, ...]


def _suspects(subject: Subject, id: str, result: Result) -> frozenset[str]:
    """A flow's trace may show the step at which the target left the walk, which shortening may have rerouted."""
    if not (steps := [mark for mark in result.trace if mark.what == "step"]):
        return subject.reach.get(id, frozenset())
    return frozenset(mark.name for mark in steps if mark.note in (FAILED, ATTEMPTED) and subject.hits[mark.name])


def marks_of(subject: Subject, failed: Mapping[str, Result], selected: Case | None) -> dict[str, Mark]:
    """A failed case reaches sound parts too, so it blames only those of its suspects whose cases fail most often."""
    reach, hits = subject.reach, subject.hits
    failing = [parts for id, result in failed.items() if (parts := _suspects(subject, id, result))]
    failures = Counter(part for parts in failing for part in parts)
    blamed: set[str] = set()
    for parts in failing:
        worst = max(failures[part] / hits[part] for part in parts)
        blamed.update(part for part in parts if failures[part] / hits[part] == worst)
    places: dict[str, list[int]] = {}
    if selected is not None and selected.steps:
        for number, step in enumerate(selected.steps, 1):
            # A refusal has the id of a loop on the same event, which it does not take.
            if isinstance(subject.artifact, Flow) and subject.artifact.takes(step):
                places.setdefault(step.transition_id, []).append(number)
    elif selected is not None:
        places = {part: [1] for part in reach[selected.id]}
    return {
        part: Mark(
            part,
            "failed" if part in blamed else "covered" if hits[part] else "uncovered",
            hits[part],
            failures[part],
            subject.why_missed(part),
            tuple(places.get(part, ())),
        )
        for part in subject.coverage.parts
    }


def logic_of(subject: Subject, marks: Mapping[str, Mark]) -> dict[str, Any]:
    """What the template for this sort of artifact needs."""
    match artifact := subject.artifact:
        case Flow():
            has_states = artifact.start != UNNAMED
            is_drawn = has_states and len(artifact.transitions) <= MOST_DRAWN
            return {
                "drawing": _drawing(artifact, marks) if is_drawn else None,
                "has_states": has_states,
                "transitions": list({each.id: each for each in artifact.transitions}.values()),
            }
        case a.DecisionTable():
            partners: dict[int, list[int]] = {}
            for first, second, _ in subject.table_marks.overlaps:
                partners.setdefault(first, []).append(second + 1)
                partners.setdefault(second, []).append(first + 1)
            headings, rows = subject.table_cells()
            return {"headings": headings, "rows": rows, "partners": partners}
        case a.DecisionTree():
            return {"branches": list(_flattened(artifact.branches, 0))}
    return {}


def _flattened(branches: Iterable[a.Branch], depth: int) -> Iterator[tuple[int, a.Branch]]:
    for branch in branches:
        yield depth, branch
        yield from _flattened(branch.branches, depth + 1)


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 1]}…"


def _label(transition: Transition) -> list[str]:
    name = (
        transition.label
        if transition.event in (None, transition.label)
        else f"{transition.label} on {transition.event}"
    )
    guard = "" if transition.guard is None else expression_text(transition.guard)
    return [_clipped(name), *textwrap.wrap(guard, 26, max_lines=2, placeholder="…")]


def _label_size(lines: list[str]) -> Size:
    return max(map(display_width, lines)) * _LABEL_CELL + 16, len(lines) * _LINE_HEIGHT + 8


def _drawing(flow: Flow, marks: Mapping[str, Mark]) -> dict[str, Any]:
    labels = [_label(transition) for transition in flow.transitions]
    names = {state: _clipped(state) for state in flow.outgoing}
    layout = lay_out(
        {state: (max(display_width(name) * _STATE_CELL + 36, 84), 36) for state, name in names.items()},
        [
            Edge(each.source, each.target, _label_size(lines))
            for each, lines in zip(flow.transitions, labels, strict=True)
        ],
    )
    walked = [each for each in flow.transitions if marks[each.id].steps]
    return {
        "layout": layout,
        "names": names,
        "edges": list(zip(flow.transitions, labels, layout.routes, strict=True)),
        "visited": {state for each in walked for state in (each.source, each.target)},
    }
