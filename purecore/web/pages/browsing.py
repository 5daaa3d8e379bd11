"""The pages that show what the sources say."""

from typing import Any

from fastapi import Request, Response

from purecore.model.plan.cases import Case
from purecore.model.plan.coverage import percent_covered
from purecore.model.values import same
from purecore.web.addresses import Name
from purecore.web.pages.logic import logic_of, marks_of
from purecore.web.pages.rendering import PageNumber, Pager, page, page_router
from purecore.web.standings import BAD, Standing
from purecore.web.state import InTurn, Shared
from purecore.workspace.catalog import subjects_of
from purecore.workspace.editing.drafts import CaseDraft, counterexample_of, shown
from purecore.workspace.editing.pinning import counterexample_id
from purecore.workspace.subjects import Subject

router = page_router()

# With more inputs than this, a list of cases shows only those in which each differs from the typical.
_MOST_INPUTS_LISTED = 4


@router.get("/")
def picker(bench: InTurn, q: str = "", only: str = "", number: PageNumber = 1) -> Response:
    bench.standings.refresh()
    everything = subjects_of(suites := bench.catalog.suites())
    standings = {subject: bench.standings.of_subject(subject) for subject in everything}
    found = bench.search(everything, q, gaps=only == "gaps", failing=only == "failing")
    return page(
        "picker",
        bench,
        pager=Pager(found, number),
        q=q,
        only=only,
        standings=standings,
        artifacts=len(everything),
        cases=sum(len(subject.cases) for subject in everything),
        percent=int(percent_covered(subject.coverage for subject in everything)),
        with_gaps=sum(subject.gap_count > 0 for subject in everything),
        overall=Standing.of_all(standings.values()),
        suites=suites,
    )


@router.get("/suites")
def suites_page(bench: InTurn, number: PageNumber = 1) -> Response:
    bench.standings.refresh()
    return page("suites", bench, pager=Pager(bench.catalog.suites(), number))


@router.get("/suites/{suite}")
def suite_page(suite: Name, bench: InTurn, number: PageNumber = 1) -> Response:
    found = bench.suite(suite)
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
    bench: InTurn,
    case: str = "",
    q: str = "",
    only: str = "",
    part: str = "",
    done: str = "",
    number: PageNumber = 1,
) -> Response:
    subject = bench.subject(suite, artifact)
    bench.standings.refresh()
    entries = bench.standings.entries(subject)
    failed = {id: entry.result for id, entry in entries.items() if entry.result.verdict in BAD}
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
        standing=bench.standings.of_subject(subject),
        marks=marks,
        left_out=[goal for goal in subject.coverage.uncovered if goal.target not in subject.skips],
        **logic_of(subject, marks),
    )


@router.get("/policies")
def policies_page(bench: InTurn, number: PageNumber = 1) -> Response:
    """Only the policies on this page are proved."""
    subjects = set(subjects_of(suites := bench.catalog.suites()))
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
    return page("policies", bench, pager=pager, rows=rows)


@router.get("/api")
def api_page(request: Request, bench: Shared) -> Response:
    topics: dict[str, list[tuple[str, str, object]]] = {}
    for path, operations in request.app.openapi()["paths"].items():
        for method, operation in operations.items():
            topics.setdefault(operation["tags"][0], []).append((method, path, operation))
    return page("api", bench, topics=topics)
