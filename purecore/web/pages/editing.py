"""Adding, editing and deleting cases from a page."""

from itertools import count

import attrs
from fastapi import Response

from purecore.model.logic.outcomes import REFUSED
from purecore.model.plan.cases import Case
from purecore.model.types.base import ViolationCode
from purecore.web.addresses import Name, subject_address
from purecore.web.pages.case_form import CaseForm
from purecore.web.pages.rendering import Posted, page, page_router, see
from purecore.web.problems import RequestProblem, not_found
from purecore.web.state import InTurn, WorkbenchState
from purecore.workspace.editing.drafts import (
    Unreadable,
    as_written,
    expected_of,
    less_secrets,
    new_case,
    shown,
    with_secrets,
)
from purecore.workspace.subjects import Subject

router = page_router()
_ARTIFACT = "/suites/{suite}/artifacts/{artifact}"


def _form_page(
    bench: WorkbenchState, subject: Subject, form: CaseForm, problem: RequestProblem | None = None
) -> Response:
    """Once told of another's edit, the author may save over it, so the form takes the version of now."""
    original = form.text("original")
    theirs = subject.cases.get(original) if problem and problem.status == 412 and not form.text("copy") else None
    return page(
        "case_form",
        bench,
        problem.status if problem else 200,
        subject=subject,
        form=form,
        problem=problem,
        version=subject.suite.version if problem and problem.status == 412 else form.text("version"),
        theirs=theirs and shown(theirs, subject),
        codes=[*ViolationCode, *([REFUSED] if form.flow else [])],
    )


def _blank_form(subject: Subject, case: Case, **hidden: str) -> CaseForm:
    form = CaseForm(subject.artifact, {"version": subject.suite.version, **hidden})
    form.fill(shown(case, subject))
    return form


@router.get(_ARTIFACT + "/new")
def new_case_page(
    suite: Name, artifact: Name, bench: InTurn, part: str = "", gap: bool = False, copy: str = ""
) -> Response:
    """It starts as a copy of a case, as a case that would fill a gap, or with typical inputs."""
    subject = bench.subject(suite, artifact)
    id = next(id for number in count(1) if (id := f"case_{number}") not in {*subject.cases, *subject.written})
    case = as_written(copy, subject) if copy else subject.case_reaching(part) if part else None
    if case is None and gap and subject.table_marks.gap is not None:
        case = new_case(id, subject.table_marks.gap)
    case = case or new_case(id, less_secrets(subject.artifact.parameters, subject.typical_inputs()))
    case = attrs.evolve(case, id=id, name="", description="")
    return _form_page(bench, subject, _blank_form(subject, case, original=copy, copy="on"))


@router.get(_ARTIFACT + "/cases/{id}")
def edit_case_page(suite: Name, artifact: Name, id: Name, bench: InTurn) -> Response:
    subject = bench.subject(suite, artifact)
    if (case := as_written(id, subject)) is None:
        raise not_found("case", id, subject.cases)
    return _form_page(bench, subject, _blank_form(subject, case, original=id))


@router.post(_ARTIFACT + "/cases")
def save_case(suite: Name, artifact: Name, posted: Posted, bench: InTurn) -> Response:
    try:
        subject = bench.subject(suite, artifact)
    except RequestProblem as problem:
        # The artifact has gone or no longer parses, so there is no form to give back. What was typed still is.
        return page("problem", bench, 409, problem=problem, typed=posted)
    form = CaseForm(subject.artifact, posted)
    draft = form.draft()
    try:
        if form.errors:
            raise RequestProblem(422, "Some fields cannot be read. They are marked below.")
        original, copy = form.text("original") or None, bool(form.text("copy"))
        if form.text("action") == "expect":
            form.fill_expectation(expected_of(with_secrets(draft, subject, original).case, subject))
            return _form_page(bench, subject, form)
        subject = bench.save_case(subject, form.text("version"), draft, original=original, copy=copy)
    except Unreadable as reason:
        return _form_page(bench, subject, form, RequestProblem(422, str(reason)))
    except RequestProblem as problem:
        return _form_page(bench, subject, form, problem)
    return see(subject_address(subject, case=draft.case.id, done="saved"))


@router.post(_ARTIFACT + "/cases/{id}/delete")
def delete_case(suite: Name, artifact: Name, id: Name, posted: Posted, bench: InTurn) -> Response:
    subject = bench.subject(suite, artifact)
    after = bench.delete_case(subject, posted.get("version", ""), id, posted.get("reason", ""))
    done = "deleted" if id in subject.written else "skipped"
    return see(subject_address(subject, done=done) if artifact in after.subjects else "/")


@router.post(_ARTIFACT + "/cases/{id}/restore")
def restore_case(suite: Name, artifact: Name, id: Name, posted: Posted, bench: InTurn) -> Response:
    subject = bench.subject(suite, artifact)
    bench.restore_case(subject, posted.get("version", ""), id)
    return see(subject_address(subject, case=id, done="restored"))


@router.post("/suites/{suite}/policies/{policy}/case")
def pin_counterexample(suite: Name, policy: Name, posted: Posted, bench: InTurn) -> Response:
    subject, id = bench.pin_counterexample(bench.suite(suite), posted.get("version", ""), policy)
    return see(subject_address(subject, case=id, done="saved"))
