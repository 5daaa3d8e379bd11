"""One test over time, and the state that it is in, as text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import click

from purecore.model.values.json_values import Json
from purecore.reporting.runs.history import DIGEST_SHOWN, local_time, test_json, traced_json
from purecore.reporting.runs.printing import COLOURS, counts_text
from purecore.reporting.text import printable
from purecore.runtime.history import History, Obstacle, TestRow
from purecore.runtime.history.states import failing_since, obstacles_of, over_time, state_after
from purecore.runtime.options import SEPARATOR
from purecore.runtime.results import Verdict


def courses_text(history: History, rows: Sequence[TestRow], case: str | None) -> Iterator[str]:
    """`rows` are those to list. The state goes by all the test's runs."""
    listed = {row.batch for row in rows}
    for course in _courses(history, rows):
        last, state = course[-1], state_after(history, course)
        name = last.test if case is None else last.test + SEPARATOR + case
        settings = "".join(f" {each}={value:g}" for each, value in last.settings.items()) if last.key.has_twin else ""
        yield click.style(printable(f"{last.kind} {name}{settings} in {last.suite}, on {last.target}"), bold=True)
        for row in course:
            if row.batch in listed:
                outcome = _outcome(history, row, case)
                yield f"  run {row.run:<4} {local_time(row.started)}  bundle {row.bundle[:DIGEST_SHOWN]}  {outcome}"
        if case is None:
            yield f"  Now: {counts_text(state.counts)}{'; no run is known to be whole' if state.is_partial else ''}."
        if (since := state.failing_since(case)) is not None:
            cause = ""
            if before := [row for row in course if row.run < since.run]:
                changed = (before[-1].bundle, before[-1].files) != (since.bundle, since.files)
                cause = ", when the suite or its files changed" if changed else ", with the suite unchanged"
            yield f"  It has failed since run {since.run}, {local_time(since.started)}{cause}."
    for path in dict.fromkeys(row.path for row in rows):
        for each in obstacles_of(history, path):
            yield printable(f"Run {each.run}{each.target_id and f', on {each.target_id}'}: {each.reason}")


def courses_json(history: History, rows: Sequence[TestRow], case: str | None) -> Json:
    """Each row has the state as it was after that run."""
    after = {row.batch: unpassed for course in _courses(history, rows) for row, unpassed in over_time(history, course)}
    listed: list[Json] = []
    for row in rows:
        since = failing_since(after[row.batch], case)
        standing: Json = {id: each.verdict.value for id, each in after[row.batch].items() if case in (None, id)}
        results: Json = [traced_json(row, each) for each in history.results(row, case=case)]
        state = {"whole": row.is_whole, "failing_since": since and since.run, "unpassed": standing}
        listed.append({**test_json(row), **state, "results": results})
    return listed


def obstacle_lines(obstacles: Sequence[Obstacle]) -> Iterator[str]:
    for reason in dict.fromkeys(each.reason for each in obstacles):
        yield f"  {click.style(printable(reason), fg=COLOURS[Verdict.ERROR])}"


def obstacles_json(obstacles: Sequence[Obstacle]) -> Json:
    return [{"path": each.path, "reason": each.reason} for each in obstacles]


def _courses(history: History, rows: Sequence[TestRow]) -> list[list[TestRow]]:
    """All the runs of each test on each target that the rows have."""
    courses: list[list[TestRow]] = []
    seen: set[int] = set()
    for row in reversed(rows):
        if row.batch not in seen:
            courses.insert(0, [each for each in history.course(row.key) if each.target_id == row.target_id])
            seen.update(each.batch for each in courses[0])
    return courses


def _outcome(history: History, row: TestRow, case: str | None) -> str:
    if case is None:
        return counts_text(row.counts)
    return ", ".join(
        click.style(each.verdict, fg=COLOURS[each.verdict]) + (f" ({each.code})" if each.code else "")
        for each in history.results(row, case=case)
    )
