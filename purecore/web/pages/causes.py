"""A run's failures in groups by cause, as `purecore run` prints them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from purecore.reporting.runs.causes import Section, group
from purecore.runtime.history import TestRow
from purecore.runtime.history.states import Entry
from purecore.runtime.results import Verdict
from purecore.web.history import result_count
from purecore.web.state import WorkbenchState

_MOST_READ = 5000


class Cause(NamedTuple):
    section: Section
    words: str
    entries: list[Entry]
    example: Entry


def causes_in(bench: WorkbenchState, rows: Sequence[TestRow]) -> list[Cause]:
    """Of the first few thousand results. Where the history has no message, the code stands for it."""
    by_suite: dict[str, list[Entry]] = {}
    left = _MOST_READ
    for row in rows:
        if row.verdict is not Verdict.PASSED and left > 0:
            entries = list(bench.past.entries([row], 0, left, unpassed=result_count(row.counts) > left))
            by_suite.setdefault(row.path, []).extend(entries)
            left -= len(entries)
    found: dict[tuple[Section, str], Cause] = {}
    for entries in filter(None, by_suite.values()):
        suite = bench.suite_of(entries[0].row)
        results = [each.result._replace(message=each.result.message or f"`{each.result.code}`") for each in entries]
        by_id = dict(zip(map(id, results), entries, strict=True))
        by_name = {each.result[:4]: each for each in entries}
        for section, words, members, example in group(results, suite.tests if suite else ()):
            cause = found.setdefault((section, words), Cause(section, words, [], by_name[example[:4]]))
            cause.entries.extend(by_id[id(each)] for each in members)
    return sorted(found.values(), key=lambda each: (list(Section).index(each.section), -len(each.entries)))
