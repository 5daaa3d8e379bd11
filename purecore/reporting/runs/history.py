"""The history as text and as JSON: its runs, one test over time, and one run's results."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime

import click

from purecore.model.values.json_values import Json
from purecore.reporting.runs.printing import (
    COLOURS,
    counts_json,
    counts_text,
    explanation,
    metrics_text,
    result_json,
    trace_lines,
    transitions_text,
)
from purecore.reporting.text import printable
from purecore.runtime.history import History, RunRow, TestRow
from purecore.runtime.results import Result

DIGEST_SHOWN = 12


def run_line(run: RunRow) -> str:
    status = "" if run.status == "finished" else f" ({run.status})"
    about = printable(f"{', '.join(run.suites)} on {run.target}".lstrip())
    return f"run {run.run:<4} {local_time(run.started)}  {counts_text(run.counts)}{status}  {about}"


def run_json(run: RunRow) -> dict[str, Json]:
    about: dict[str, Json] = {
        "run": run.run,
        "started": run.started,
        "ended": run.ended,
        "status": run.status,
        "target": run.target,
    }
    return {**about, "run_seed": run.seed, "suites": list(run.suites), "summary": counts_json(run.counts)}


def test_json(row: TestRow) -> dict[str, Json]:
    return {
        **{name: getattr(row, name) for name in ("run", "batch", "started", "target", "suite", "bundle", "test")},
        "kind": row.kind.value,
        "verdict": row.verdict.value,
        "summary": counts_json(row.counts),
        "files": dict(row.files),
        "transitions": dict(row.transitions),
    }


def traced_json(row: TestRow, result: Result) -> dict[str, Json]:
    trace: Json = [
        {"what": mark.what, "name": mark.name, "fields": list(mark.fields), "note": mark.note} for mark in result.trace
    ]
    return {"run": row.run, "batch": row.batch, "suite": row.suite, **result_json(result), "trace": trace}


def results_of(history: History, row: TestRow, case: str | None, *, with_passed: bool) -> Iterator[str]:
    parts = [counts_text(row.counts), *([transitions_text(row.transitions)] if row.transitions else [])]
    pins = f"batch {row.batch}, bundle {row.bundle[:DIGEST_SHOWN]}"
    yield f"  {row.kind:<8} {printable(row.test)}: {'; '.join(parts)}  ({pins})"
    for name, digest in row.files.items():
        yield printable(f"    read {name} ({digest[:DIGEST_SHOWN]})")
    for result in history.results(row, case=case, unpassed=not with_passed):
        figures = metrics_text(result.metrics) if result.metrics else ""
        yield f"    {printable(result.case)}: {_verdict_text(result)}, {figures or f'{result.seconds * 1000:.3g} ms'}"
        yield from (f"      {line}" for line in (*explanation(result._replace(trace=())), *trace_lines(result.trace)))


def _verdict_text(result: Result) -> str:
    return click.style(result.verdict, fg=COLOURS[result.verdict]) + (f" ({result.code})" if result.code else "")


def local_time(instant: str) -> str:
    return f"{datetime.fromisoformat(instant).astimezone():%Y-%m-%d %H:%M:%S}"
