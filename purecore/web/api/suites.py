"""Suites, their artifacts and their policies."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic import BaseModel, Field

from purecore.analysis.proofs import Verdict
from purecore.backends.input_schema import input_schema
from purecore.model.plan.coverage import Reason
from purecore.model.plan.settings import Kind
from purecore.web.addresses import Name, subject_address
from purecore.web.api.base import Diagnostic, Listing, Paged, Version, api_router, diagnostics, tag
from purecore.web.api.cases import Case, JsonValues, Step, case_of, encoded, step_of
from purecore.web.problems import not_found
from purecore.web.state import Bench, WorkbenchState
from purecore.workspace.catalog import CompiledSource
from purecore.workspace.editing.drafts import counterexample_of
from purecore.workspace.listing import Listed, listing_of
from purecore.workspace.subjects import Subject

router = api_router("Suites")


class Test(BaseModel):
    kind: Kind
    name: str
    variant: str = Field(description="It tells apart tests of one kind and name.")


class Suite(BaseModel):
    name: str = Field(description="Its path within the folder that is served. In an address, `/` is `%2F`.")
    compiles: bool
    problem: str = Field(description="Why the file could not be read, or empty if it could.")
    diagnostics: list[Diagnostic]
    artifacts: list[str]
    tests: list[Test]
    policies: list[str]
    templates: list[str]


class ArtifactSummary(BaseModel):
    suite: str
    suites: list[str] = Field(description="All that test it, if it is in a library. `suite` is the first.")
    name: str
    type: Literal["action", "block", "flow"]
    logic_type: str
    kinds: list[Kind] = Field(description="The kinds of test that it has.")
    generated: int
    written: int
    covered: int
    total: int = Field(description="Its rows, leaves, transitions or outcomes. An action or a formula counts as one.")
    gaps: int = Field(description="What no case covers, and one more for a table that has no row for some inputs.")
    verdicts: dict[str, int] = Field(description="How many standing results of each verdict its tests have.")
    obstacle: str = Field(description="Why its suite's last run could not be made, or empty if it could.")


class Part(BaseModel):
    """A row, leaf, transition or outcome."""

    id: str
    hits: int = Field(description="How many cases reach it.")


class Uncovered(BaseModel):
    target: str
    reason: Reason
    detail: str


class Overlap(BaseModel):
    rows: list[str]
    inputs: JsonValues


class Artifact(ArtifactSummary):
    input_schema: dict[str, Any] = Field(description="JSON Schema 2020-12.")
    parts: list[Part]
    uncovered: list[Uncovered]
    unmatched: JsonValues | None = Field(description="Inputs that no row of a table matches.")
    overlaps: list[Overlap]
    diagnostics: list[Diagnostic]


class Policy(BaseModel):
    name: str
    artifact: str
    verdict: Verdict
    reason: str = Field(description="Why it is undecided.")
    inputs: JsonValues | None = Field(description="The counterexample's.")
    steps: list[Step]


def _suite(suite: CompiledSource, bench: WorkbenchState) -> Suite:
    return Suite(
        name=suite.name,
        compiles=not suite.is_broken,
        problem=suite.problem,
        diagnostics=diagnostics(suite.compiled.diagnostics, suite.file_of),
        artifacts=list(suite.subjects),
        tests=[
            Test(kind=test.kind, name=test.name, variant=bench.standings.key_of(suite, test).variant)
            for test in suite.tests
        ],
        policies=list(suite.policies),
        templates=list(suite.templates),
    )


def _summary(counted: Listed | Subject, subjects: Sequence[Subject], bench: WorkbenchState) -> dict[str, Any]:
    report, standing = counted.coverage, bench.standings.of_subjects(subjects)
    return {
        "suite": subjects[0].suite.name,
        "suites": [each.suite.name for each in subjects],
        "name": report.artifact.name,
        "type": report.artifact.type,
        "logic_type": report.artifact.logic_type,
        "kinds": report.kinds,
        **report.case_counts,
        "covered": report.covered,
        "total": report.total,
        "gaps": counted.gap_count,
        "verdicts": standing.counts,
        "obstacle": standing.obstacle.reason if standing.obstacle else "",
    }


@router.get("/suites")
def list_suites(window: Paged, bench: Bench) -> Listing[Suite]:
    """Every source that is served, libraries included."""
    suites = bench.catalog.suites()
    return Listing(total=len(suites), items=[_suite(each, bench) for each in window.of(suites)])


@router.get("/suites/{suite}")
def get_suite(suite: Name, bench: Bench, response: Response) -> Suite:
    """One suite. Its `ETag`, which comes with anything in it, changes whenever its sources do."""
    found = bench.suite(suite)
    tag(response, found)
    return _suite(found, bench)


@router.get("/artifacts")
def list_artifacts(
    window: Paged,
    bench: Bench,
    q: Annotated[str, Query(description="Words to find in the name, the logic type or the suite.")] = "",
    gaps: Annotated[bool, Query(description="Only those with a gap.")] = False,
    failing: Annotated[
        bool, Query(description="Only those with a failure that stands, or that could not run.")
    ] = False,
    untested: Annotated[bool, Query(description="Only those with no test.")] = False,
) -> Listing[ArtifactSummary]:
    """The artifacts of every suite that compiles, as `purecore coverage` counts them."""
    listing = listing_of(bench.catalog.suites())
    bench.standings.refresh()
    only = {"gaps": gaps, "failing": failing, "untested": untested}
    found = bench.search(listing, q, filter(only.get, only))
    items = [ArtifactSummary(**_summary(each, each.subjects, bench)) for each in window.of(found)]
    return Listing(total=len(found), items=items)


@router.get("/suites/{suite}/artifacts/{artifact}")
def get_artifact(suite: Name, artifact: Name, bench: Bench, response: Response) -> Artifact:
    """One artifact, with its contract and what its cases reach."""
    subject = bench.subject(suite, artifact)
    tag(response, subject.suite)
    bench.standings.refresh()
    marks, parts = subject.table_marks, subject.coverage.parts
    return Artifact(
        **_summary(subject, [subject], bench),
        input_schema=input_schema(subject.artifact),
        parts=[Part(id=part, hits=subject.hits[part]) for part in parts],
        uncovered=[Uncovered(target=u.target, reason=u.reason, detail=u.detail) for u in subject.coverage.uncovered],
        unmatched=None if marks.gap is None else encoded(subject.masked(marks.gap)),
        overlaps=[
            Overlap(rows=[parts[first], parts[second]], inputs=encoded(subject.masked(inputs)))
            for first, second, inputs in marks.overlaps
        ],
        diagnostics=diagnostics(subject.suite.diagnostics_of(subject.name), subject.suite.file_of),
    )


@router.get("/suites/{suite}/policies/{policy}")
def get_policy(suite: Name, policy: Name, bench: Bench, response: Response) -> Policy:
    """Prove a policy, or find inputs that break it."""
    found = bench.suite(suite)
    if policy not in found.policies:
        raise not_found("policy", policy, found.policies)
    tag(response, found)
    proof = found.proof(found.policies[policy])
    example = counterexample_of(proof, found.subjects[proof.policy.artifact])
    return Policy(
        name=policy,
        artifact=proof.policy.artifact,
        verdict=proof.verdict,
        reason=proof.reason,
        inputs=None if proof.inputs is None else encoded(example.inputs),
        steps=list(map(step_of, example.steps or ())),
    )


@router.post("/suites/{suite}/policies/{policy}/case", status_code=201, response_model_exclude_none=True)
def pin_counterexample(suite: Name, policy: Name, version: Version, bench: Bench, response: Response) -> Case:
    """Write a refuted policy's counterexample into the suite as a case."""
    subject, id = bench.pin_counterexample(bench.suite(suite), version, policy)
    tag(response, subject.suite)
    response.headers["location"] = "/api" + subject_address(subject, "cases", id)
    return case_of(bench.case(subject, id), subject)
