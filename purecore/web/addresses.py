"""Names in addresses. Each is one segment, percent-encoded, so it may hold a slash."""

from __future__ import annotations

from typing import Annotated
from urllib.parse import quote, unquote, urlencode

from pydantic import AfterValidator

from purecore.runtime.history import TestRow
from purecore.runtime.history.keys import TestKey
from purecore.runtime.history.states import Entry
from purecore.workspace.catalog import CompiledSource
from purecore.workspace.subjects import Subject

Name = Annotated[str, AfterValidator(lambda segment: unquote(segment))]


def address(*segments: object, **query: object) -> str:
    """A query parameter with no value is left out."""
    given = urlencode({key: value for key, value in query.items() if value}, errors="replace")
    path = "/".join(quote(str(segment), safe="", errors="replace") for segment in segments)
    return f"/{path}?{given}" if given else f"/{path}"


def subject_address(subject: Subject, *segments: object, **query: object) -> str:
    return address("suites", subject.suite.name, "artifacts", subject.name, *segments, **query)


def test_address(suite: CompiledSource, key: TestKey, **query: object) -> str:
    return address("suites", suite.name, "tests", key.kind, key.name, variant=key.has_twin and key.variant, **query)


def results_address(row: TestRow, *segments: object, **query: object) -> str:
    return address("runs", row.run, "tests", row.batch, *segments, **query)


def result_address(entry: Entry) -> str:
    return results_address(entry.row, "result", case=entry.result.case)
