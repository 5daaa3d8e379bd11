"""The pages that show what the sources say."""

from typing import Any

from fastapi import Request, Response

from purecore.model.plan.cases import Case
from purecore.model.values import same
from purecore.reporting.coverage import rounded_percent
from purecore.runtime.history.states import FAILURES
from purecore.web.addresses import Name
from purecore.web.pages.logic import logic_of, marks_of
from purecore.web.pages.rendering import PageNumber, Pager, page, page_router
from purecore.web.standings import Standing
from purecore.web.state import Bench
from purecore.workspace.editing.drafts import CaseDraft, counterexample_of, shown
from purecore.workspace.editing.pinning import counterexample_id
from purecore.workspace.listing import listing_of
from purecore.workspace.subjects import Subject

router = page_router()

# With more inputs than this, a list of cases shows only those in which each differs from the typical.
_MOST_INPUTS_LISTED = 4


@router.get("/pulse")
def pulse(bench: Bench) -> Response:
    """Pages ask for this every so often, and fetch themselves again when it changes."""
    bench.look()
    return Response(bench.pulse(), media_type="text/plain")


@router.get("/")
def picker(bench: Bench, q: str = "", only: str = "", number: PageNumber = 1) -> Response:
    everything = listing_of(suites := bench.catalog.suites(wait=False))
    bench.standings.refresh()
    reports = [each.coverage for each in everything]
    return page(
        "picker",
        bench,
        pager=Pager(bench.search(everything, q, [only]), number),
        q=q,
        only=only,
        artifacts=len(everything),
        cases=sum(len(report.cases) for report in reports),
        percent=f"{rounded_percent(reports):g}",
        with_gaps=sum(each.gap_count > 0 for each in everything),
        overall=Standing.of_all(map(bench.standings.of_suite, suites)),
        suites=suites,
    )


@router.get("/suites")
def suites_page(bench: Bench, number: PageNumber = 1) -> Response:
    suites = {suite.name: suite for suite in bench.catalog.suites(wait=False)}
    bench.standings.refresh()
    compiling = bench.catalog.compiling()
    return page("suites", bench, pager=Pager(sorted({*suites, *compiling}), number), suites=suites, compiling=compiling)


@router.get("/suites/{suite}")
def suite_page(suite: Name, bench: Bench, number: PageNumber = 1) -> Response:
    found = bench.suite(suite, wait=False)
    bench.standings.refresh()
    return page("suite", bench, suite=found, pager=Pager(found.tests, number))


def _row(case: Case, subject: Subject) -> dict[str, Any]:
    """With the inputs that are worth a glance, and the names of those that the case leaves out."""
    inputs, typical = case.inputs, subject.cases.get("valid.default")
    usual = typical.inputs if typical and typical is not case and len(typical.inputs) > _MOST_INPUTS_LISTED else {}
    differing = {name: each for name, each in inputs.items() if name not in usual or not same(each, usual[name])}
    return {
        "draft": shown(case, subject),
        "inputs": subject.masked(differing),
        "absent": [name for name in usual if name not in inputs],
        "abridged": len(differing) < len(inputs),
    }


@router.get("/suites/{suite}/artifacts/{artifact}")
def artifact_page(
    suite: Name,
    artifact: Name,
    bench: Bench,
    case: str = "",
    q: str = "",
    only: str = "",
    part: str = "",
    done: str = "",
    number: PageNumber = 1,
) -> Response:
    subject = bench.subject(suite, artifact, wait=False)
    bench.standings.refresh()
    entries = bench.standings.entries(subject.suite, [test for test in subject.tests if test.cases is not None])
    listing = listing_of(bench.catalog.suites(wait=False))
    failed = {id: entry.result for id, entry in entries.items() if entry.result.verdict in FAILURES}
    words = q.casefold().split()
    cases = [
        each
        for each in subject.cases.values()
        if (only in ("", each.kind, each.origin) or (only == "failing" and each.id in failed))
        and (not part or part in subject.reach[each.id])
        and all(word in f"{each.id} {each.name}".casefold() for word in words)
    ]
    pager, selected = Pager(cases, number), subject.cases.get(case)
    marks = marks_of(subject, failed, selected)
    return page(
        "artifact",
        bench,
        subject=subject,
        pager=pager,
        cases=[_row(each, subject) for each in pager.items],
        query={"q": q, "only": only, "part": part},
        done=done,
        selected=selected and shown(selected, subject),
        entries=entries,
        standing=bench.standings.of_subjects([subject]),
        shared=next((it for it in listing if it.first.home == subject.home and it.subjects != [subject]), None),
        unsaved=[each for each in bench.unsaved.items() if each[1][:2] == (suite, artifact)],
        marks=marks,
        left_out=[goal for goal in subject.coverage.uncovered if goal.target not in subject.skips],
        **logic_of(subject, marks),
    )


@router.get("/policies")
def policies_page(bench: Bench, number: PageNumber = 1) -> Response:
    """Only the policies on this page are proved."""
    suites = bench.catalog.suites(wait=False)
    subjects = {each.first for each in listing_of(suites)}
    every = [
        (subject, policy)
        for suite in suites
        for policy in suite.policies.values()
        if (subject := suite.subjects[policy.artifact]) in subjects or suite.declares(policy.span)
    ]
    pager = Pager(every, number, 20)
    proofs = [(subject, subject.suite.proof(policy)) for subject, policy in pager.items]
    rows = [
        (subject, proof, CaseDraft(counterexample_of(proof, subject)), counterexample_id(proof))
        for subject, proof in proofs
    ]
    return page("policies", bench, pager=pager, rows=rows, suites=suites)


@router.get("/api")
def api_page(request: Request, bench: Bench) -> Response:
    topics: dict[str, list[tuple[str, str, object]]] = {}
    for path, operations in request.app.openapi()["paths"].items():
        for method, operation in operations.items():
            topics.setdefault(operation["tags"][0], []).append((method, path, operation))
    return page("api", bench, topics=topics)
