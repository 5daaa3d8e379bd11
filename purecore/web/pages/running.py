"""Starting and following a run, a result's trace, and a test over time."""

from collections.abc import Mapping, Sequence
from math import ceil

from fastapi import Response

from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.model.values import is_number
from purecore.runtime.history import TestRow
from purecore.runtime.results import Result, Verdict
from purecore.web.addresses import Name
from purecore.web.charts import Chart, plot
from purecore.web.history import result_count
from purecore.web.pages.rendering import PageNumber, Pager, Posted, page, page_router, see
from purecore.web.problems import not_found
from purecore.web.standings import Entry
from purecore.web.state import InTurn, Shared
from purecore.workspace.catalog import CompiledSource
from purecore.workspace.editing.drafts import shown

router = page_router()

_RUNS_SHOWN, _FAILURES_SHOWN, _RESULTS_READ = 20, 50, 2000
_PERCENTILES = {"p50": 50, "p95": 95, "p99": 99}


@router.post("/runs")
def start_run(posted: Posted, bench: InTurn) -> Response:
    suite, artifact, test, case, kind = (posted.get(key, "") for key in ("suite", "artifact", "test", "case", "kind"))
    if kind not in ("", *Kind):
        raise not_found("kind of test", kind, Kind)
    return see(f"/runs/{bench.start_run(suite, artifact, test, case, Kind(kind) if kind else None)}")


@router.post("/runs/{run}/stop")
def stop_run(run: int, bench: Shared) -> Response:
    bench.stop_run(run)
    return see(f"/runs/{run}")


@router.get("/runs")
def runs_page(bench: Shared, number: PageNumber = 1) -> Response:
    # One more than the page holds shows whether there is a next.
    return page("runs", bench, pager=Pager(bench.past.runs(limit=min(max(number, 1), 10**6) * 50 + 1), number, 50))


@router.get("/runs/{run}")
def run_page(run: int, bench: Shared, number: PageNumber = 1) -> Response:
    found = bench.past.run(run)
    rows = bench.past.history.tests(run=run)
    return page(
        "run",
        bench,
        run=found,
        pager=Pager(sorted(rows, key=lambda row: row.verdict is Verdict.PASSED), number),
        unpassed=list(bench.past.entries(rows, 0, _FAILURES_SHOWN, unpassed=True)),
        unpassed_count=sum(result_count(row.counts, unpassed=True) for row in rows),
    )


@router.get("/runs/{run}/tests/{batch}")
def results_page(run: int, batch: int, bench: InTurn, only: str = "", number: PageNumber = 1) -> Response:
    row, unpassed = bench.past.batch(run, batch), only == "unpassed"
    pager = Pager(range(result_count(row.counts, unpassed=unpassed)), number)
    entries = list(bench.past.entries([row], pager.first_index, len(pager.items), unpassed=unpassed))
    suite = bench.suite_of(row)
    chart = _percentile_chart([entry.result for entry in entries], _test_of(suite, row.kind, row.test))
    return page("results", bench, row=row, suite=suite, pager=pager, entries=entries, only=only, chart=chart)


@router.get("/runs/{run}/tests/{batch}/result")
def result_page(run: int, batch: int, bench: InTurn, case: str = "") -> Response:
    """The history keeps no values, so the case's inputs come from the source as it now is."""
    row, result = bench.past.entry(bench.past.batch(run, batch), case)
    suite = bench.suite_of(row)
    test, subject = _test_of(suite, row.kind, row.test), suite.subjects.get(row.test) if suite else None
    source = next((each for each in (test.cases if test else None) or () if each.id == case), None)
    return page(
        "result",
        bench,
        row=row,
        result=result,
        suite=suite,
        test=test,
        subject=subject,
        draft=shown(source, subject) if source and subject else None,
        since=bench.past.history.failing_since(row, case),
        chart=_percentile_chart([result], test),
    )


@router.get("/suites/{suite}/tests/{kind}/{name}")
def test_page(suite: Name, kind: Kind, name: Name, bench: InTurn, number: PageNumber = 1) -> Response:
    found, history = bench.suite(suite), bench.past.history
    rows, since = bench.past.course(found, kind, name, _RUNS_SHOWN)
    test = _test_of(found, kind, name)
    grid: dict[str, dict[int, Entry]] = {}
    latencies = []
    for row in reversed(rows):
        results = list(history.results(row, limit=_RESULTS_READ))
        latencies.append(_latencies(row, results))
        for result in (*history.results(row, unpassed=True, limit=_RESULTS_READ), *results):
            grid.setdefault(result.case, {})[row.batch] = Entry(row, result)
    series = {key: [each.get(key) for each in reversed(latencies)] for key in _PERCENTILES}
    # A case's first entry is its newest.
    cases = sorted(grid.items(), key=lambda each: next(iter(each[1].values())).result.verdict is Verdict.PASSED)
    return page(
        "test",
        bench,
        suite=found,
        kind=kind,
        name=name,
        test=test,
        rows=rows,
        since=since,
        pager=Pager(cases, number, 50),
        is_abridged=any(result_count(row.counts) > _RESULTS_READ for row in rows),
        chart=plot([str(row.run) for row in rows], series, _limit(test)) if any(latencies) else None,
    )


def _test_of(suite: CompiledSource | None, kind: Kind, name: str) -> Test | None:
    return next((test for test in (suite.tests if suite else ()) if (test.kind, test.name) == (kind, name)), None)


def _limit(test: Test | None) -> float | None:
    return float(limit) if test and is_number(limit := test.settings.get("p95_ms")) else None


def _measured(results: Sequence[Result]) -> Mapping[str, float]:
    """The latencies that a load or stress test took, in milliseconds."""
    metrics = (each for result in results for each in (result.metrics or {}).items())
    return {key.removesuffix("_ms"): value for key, value in metrics if key.endswith("_ms")}


def _latencies(row: TestRow, results: Sequence[Result]) -> Mapping[str, float]:
    if row.kind is not Kind.UNIT:
        return _measured(results)
    times = sorted(result.seconds * 1000 for result in results if result.seconds)
    return {key: times[ceil(len(times) * share / 100) - 1] for key, share in _PERCENTILES.items() if times}


def _percentile_chart(results: Sequence[Result], test: Test | None) -> Chart | None:
    measured = _measured(results)
    return plot(list(measured), {"latency": measured.values()}, _limit(test)) if measured else None
