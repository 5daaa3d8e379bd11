"""Starting runs, following them, and what past ones found."""

from collections.abc import Mapping
from typing import Annotated, Literal

from fastapi import Query, Response
from pydantic import BaseModel, ConfigDict, Field

from purecore.model.plan.settings import Kind
from purecore.runtime.history import TestRow
from purecore.runtime.history.states import Entry
from purecore.runtime.results import Verdict
from purecore.web import history as past
from purecore.web.addresses import Name
from purecore.web.api.base import Listing, Paged, api_router
from purecore.web.state import Bench

router = api_router("Runs")
Counts = Annotated[dict[str, int], Field(description="How many results there are of each verdict that has any.")]


class Choice(BaseModel):
    """What to run. With no member, everything."""

    model_config = ConfigDict(extra="forbid")

    suite: str = ""
    artifact: str = Field("", description="Every test of this artifact. It needs `suite`.")
    test: str = Field("", description="The tests of this name. It needs `suite`.")
    case: str = Field("", description="One case of the `artifact` or `test`.")
    kind: Kind | None = None


class Progress(BaseModel):
    done: int = Field(description="Tests that have ended.")
    planned: int
    current: str


class Run(BaseModel):
    id: int = Field(description="Its number in the history.")
    state: Literal["running", "finished", "interrupted", "aborted"]
    started: str
    ended: str | None
    target: str
    seed: int
    summary: Counts
    progress: Progress | None = Field(description="Only for a run that began in this workbench.")
    notes: list[str] = Field(description="Why it could not go on, and what was left out.")


class TraceLine(BaseModel):
    what: str
    name: str
    fields: list[str]
    note: str


class Result(BaseModel):
    suite: str = Field(description="The name on its `suite` line.")
    test: str
    kind: Kind
    case: str
    verdict: Verdict
    code: str
    message: str = Field(description="Empty unless the run began in this workbench, or kept values.")
    details: dict[str, str]
    seconds: float
    metrics: dict[str, float]
    trace: list[TraceLine]


class TestRun(BaseModel):
    run: int
    started: str
    target: str
    verdict: Verdict
    summary: Counts


class TestState(BaseModel):
    """On one target. A failure stands until that case passes there."""

    target: str
    summary: Counts
    whole: bool = Field(description="Whether it has ever been run whole there.")
    failing_since: int | None
    unpassed: dict[str, Verdict] = Field(description="By case.")


class TestHistory(BaseModel):
    runs: list[TestRun] = Field(description="Newest first.")
    failing_since: int | None = Field(description="The run in which it began to fail, if it is failing.")
    states: list[TestState] = Field(description="The worst first.")


def _number(row: TestRow | None) -> int | None:
    return row.run if row else None


def _summary(counts: Mapping[Verdict, int]) -> dict[str, int]:
    return {verdict: count for verdict, count in counts.items() if count}


def _run(run: past.Run) -> Run:
    row, job = run.row, run.job
    return Run.model_validate(
        row._asdict()
        | {
            "id": row.run,
            "state": run.state,
            "summary": _summary(row.counts),
            "progress": job and Progress(done=job.done, planned=job.planned, current=job.current),
            "notes": [*run.problems, *(job.notes if job else ())],
        }
    )


def _result(entry: Entry) -> Result:
    row, result = entry
    trace = [mark._asdict() for mark in result.trace]
    stated = {"suite": row.suite, "details": dict(result.details), "metrics": result.metrics or {}, "trace": trace}
    return Result.model_validate(result._asdict() | stated)


@router.post("/runs", status_code=202)
def start_run(choice: Choice, bench: Bench, response: Response) -> Run:
    """Start a run on the workbench's target. Poll its `Location` until it is no longer `running`."""
    number = bench.start_run(choice.suite, choice.artifact, choice.test, choice.case, choice.kind)
    response.headers["location"] = f"/api/runs/{number}"
    return _run(bench.past.run(number))


@router.get("/runs")
def list_runs(window: Paged, bench: Bench) -> Listing[Run]:
    """The runs in the history, newest first."""
    runs = bench.past.runs()
    return Listing(total=len(runs), items=list(map(_run, window.of(runs))))


@router.get("/runs/{run}")
def get_run(run: int, bench: Bench) -> Run:
    """One run, with its progress."""
    return _run(bench.past.run(run))


@router.post("/runs/{run}/stop", status_code=202)
def stop_run(run: int, bench: Bench) -> Run:
    """Stop a run that began here. It still cleans up."""
    bench.stop_run(run)
    return _run(bench.past.run(run))


@router.get("/runs/{run}/results")
def list_results(
    run: int,
    window: Paged,
    bench: Bench,
    unpassed: Annotated[bool, Query(description="Only those that did not pass.")] = False,
) -> Listing[Result]:
    """A run's results so far, each with its trace."""
    rows = bench.past.history.tests(run=bench.past.run(run).row.run)
    return Listing(
        total=sum(past.result_count(row.counts, unpassed=unpassed) for row in rows),
        items=list(map(_result, bench.past.entries(rows, window.offset, window.limit, unpassed=unpassed))),
    )


@router.get("/suites/{suite}/tests/{kind}/{test}")
def get_test_history(
    suite: Name,
    kind: Kind,
    test: Name,
    bench: Bench,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    variant: Annotated[
        str, Query(description="Which of several tests of this kind and name. The suite lists it.")
    ] = "",
) -> TestHistory:
    """One test's last runs, and its state on each target."""
    course = bench.course(bench.suite(suite), kind, test, variant)
    runs = [
        TestRun(
            run=row.run,
            started=row.started,
            target=row.target,
            verdict=row.verdict,
            summary=_summary(row.counts),
        )
        for row in reversed(course.rows[-limit:])
    ]
    states = [
        TestState(
            target=state.last.target_id,
            summary=_summary(state.counts),
            whole=not state.is_partial,
            failing_since=_number(state.failing_since()),
            unpassed={case: each.verdict for case, each in state.unpassed.items()},
        )
        for state in course.states
    ]
    return TestHistory(runs=runs, failing_since=_number(course.failing_since), states=states)
