"""Adding, editing and deleting cases from a page.

A form that is sent is always answered with a redirect, and what it held is kept under the form's own address. So Back,
reload and Cancel lose nothing.
"""

import json
import secrets
from collections.abc import Callable
from hashlib import sha256
from itertools import count

import attrs
from fastapi import Response

from purecore.model.logic.artifacts import Action
from purecore.model.logic.outcomes import REFUSED
from purecore.model.plan.cases import Case
from purecore.model.types.base import ViolationCode
from purecore.model.types.masking import MASK
from purecore.web.addresses import Name, address, subject_address
from purecore.web.pages.case_form import CaseForm, Texts
from purecore.web.pages.merging import is_edited, merge, opened_of, opening_texts, text_of
from purecore.web.pages.rendering import Posted, page, page_router, see
from purecore.web.problems import RequestProblem, not_found
from purecore.web.state import Bench, WorkbenchState
from purecore.web.unsaved import Receipt, Typed
from purecore.workspace.editing.drafts import Unreadable, as_written, expected_of, less_secrets, new_case, with_secrets
from purecore.workspace.subjects import Subject

router = page_router()
_ARTIFACT = "/suites/{suite}/artifacts/{artifact}"
_GONE = {
    "skipped": "This case has been skipped in the file since you opened it. Saving again replaces the `skip` line.",
    "deleted": "This case has been deleted or renamed in the file since you opened it. Saving again writes it anew.",
}


def _form_address(suite: str, artifact: str, texts: Texts) -> str:
    start, original = ("suites", suite, "artifacts", artifact), texts.get("original", "")
    if texts.get("copy") or not original:
        return address(*start, "new", copy=original, part=texts.get("part"), gap=texts.get("gap"))
    return address(*start, "cases", original)


def _bring_up_to_date(form: CaseForm, subject: Subject) -> RequestProblem | None:
    """Returns what the author must be asked."""
    original = "" if form.text("copy") else form.text("original")
    theirs = as_written(original, subject) if original else None
    gone = "" if theirs or not original else "skipped" if original in subject.skips else "deleted"
    is_news = gone not in ("", form.text("gone"))
    form.texts["gone"] = gone
    must_ask = merge(form, None if theirs is None else opening_texts(theirs, subject))
    if is_news:
        return RequestProblem(409, _GONE[gone])
    message = "The file has changed some of what you changed. The rest is merged. Settle these, and save again."
    return RequestProblem(409, message) if must_ask else None


def _form_page(
    bench: WorkbenchState, suite: str, artifact: str, start: Callable[[Subject], Case], **about: str
) -> Response:
    here = _form_address(suite, artifact, about)
    kept = bench.unsaved.get(here)
    try:
        subject = bench.subject(suite, artifact, wait=False)
    except RequestProblem as problem:
        if kept is None:
            raise
        # The artifact has gone or no longer parses, so there is no form to give back. What was typed still is.
        return page("problem", bench, 409, problem=problem, typed=kept.texts, action=_cases_address(suite, artifact))
    if kept is None:
        texts = opening_texts(start(subject), subject)
        form = CaseForm(subject.artifact, {**texts, **about, "opened": json.dumps(texts), "form": secrets.token_hex(8)})
    else:
        form = CaseForm(subject.artifact, kept.texts)
        question = _bring_up_to_date(form, subject)
        bench.unsaved.put(here, kept := kept._replace(texts=form.texts, problem=question or kept.problem))
        if kept.problem:
            form.draft()
    opened = opened_of(form.texts)
    return page(
        "case_form",
        bench,
        subject=subject,
        form=form,
        kept=kept,
        disputes=[
            (field, MASK if f"{field}:seal" in opened else text_of(form.texts, field), text_of(opened, field))
            for field in form.under("take/")
        ],
        codes=[*ViolationCode, *([REFUSED] if form.flow else [])],
    )


def _cases_address(suite: str, artifact: str) -> str:
    return address("suites", suite, "artifacts", artifact, "cases")


@router.get(_ARTIFACT + "/new")
def new_case_page(
    suite: Name, artifact: Name, bench: Bench, part: str = "", gap: bool = False, copy: str = ""
) -> Response:
    """It starts as a copy of a case, as a case that would fill a gap, or with typical inputs."""

    def start(subject: Subject) -> Case:
        taken = {*subject.cases, *subject.written, *subject.skips}
        id = next(id for number in count(1) if (id := f"case_{number}") not in taken)
        case = as_written(copy, subject) if copy else subject.case_reaching(part) if part else None
        if case is None and gap and subject.table_marks.gap is not None:
            case = new_case(id, subject.table_marks.gap)
        case = case or new_case(id, less_secrets(subject.artifact.parameters, subject.typical_inputs()))
        return attrs.evolve(case, id=id, name="", description="")

    return _form_page(bench, suite, artifact, start, original=copy, copy="on", part=part, gap="1" * gap)


@router.get(_ARTIFACT + "/cases/{id}")
def edit_case_page(suite: Name, artifact: Name, id: Name, bench: Bench) -> Response:
    def start(subject: Subject) -> Case:
        if (case := as_written(id, subject)) is None:
            raise not_found("case", id, subject.cases)
        return case

    return _form_page(bench, suite, artifact, start, original=id)


@router.get(_ARTIFACT + "/cases")
def cases_page(suite: Name, artifact: Name) -> Response:
    return see(address("suites", suite, "artifacts", artifact) + "#cases")


def _once(bench: WorkbenchState, suite: str, asked: object, edit: Callable[[], str]) -> Response:
    """A second click waits for the first, and is given the same answer."""
    key = sha256(ascii((suite, asked)).encode()).hexdigest()
    with bench.turn_of(suite):
        if (receipt := bench.receipts.get(key)) is None or receipt.version != bench.suite(suite).version:
            location = edit()
            bench.receipts.put(key, receipt := Receipt(bench.suite(suite).version, location))
    return see(receipt.location)


@router.post(_ARTIFACT + "/cases")
def save_case(suite: Name, artifact: Name, posted: Posted, bench: Bench) -> Response:
    """`action` is `keep` as the author types, `discard`, `expect`, or else nothing, which saves."""
    action, here = posted.pop("action", ""), _form_address(suite, artifact, posted)
    typed, sent = Typed(suite, artifact, posted), f"{posted.get('form')} {sorted(posted.items())}"
    if action == "discard":
        bench.unsaved.drop(here)
        return see(address("suites", suite, "artifacts", artifact))
    if action == "keep":
        # One that was held up on its way must not bring back a form that has been saved.
        if is_edited(posted) and not bench.receipts.get(posted.get("form", "")):
            bench.unsaved.put(here, typed)
        elif (kept := bench.unsaved.get(here)) and kept.texts.get("form") == posted.get("form"):
            bench.unsaved.drop(here)
        return Response(status_code=204)

    def read() -> tuple[Subject, CaseForm]:
        nonlocal typed
        subject = bench.subject(suite, artifact)
        form = CaseForm(subject.artifact, posted)
        question = _bring_up_to_date(form, subject)
        typed = typed._replace(texts=form.texts)
        form.draft()
        if question or form.errors:
            raise question or RequestProblem(422, "Some fields cannot be read. They are marked below.")
        return subject, form

    def save() -> str:
        subject, form = read()
        draft, original, copy = form.draft(), form.text("original") or None, bool(form.text("copy"))
        subject = bench.save_case(subject, subject.suite.version, draft, original=original, copy=copy)
        location = subject_address(subject, case=draft.case.id, done="saved")
        bench.receipts.put(form.text("form") or here, Receipt(subject.suite.version, location))
        bench.unsaved.drop(here)
        return location

    try:
        if action != "expect":
            return _once(bench, suite, (artifact, sent), save)
        subject, form = read()
        case = with_secrets(form.draft(), subject, form.text("original") or None).case
        expect = expected_of(case, subject)
        if isinstance(subject.artifact, Action) and expect.rejected is None:
            # A contract says only that the call is accepted, so whatever else the author expects stands.
            form.texts |= {"expect.parameter": "", "expect.code": ""}
        else:
            form.fill_expectation(expect)
        typed = typed._replace(texts=form.texts)
    except Unreadable as reason:
        typed = typed._replace(problem=RequestProblem(422, str(reason)))
    except RequestProblem as problem:
        typed = typed._replace(problem=problem)
    bench.unsaved.put(here, typed)
    return see(here)


@router.post(_ARTIFACT + "/cases/{id}/delete")
def delete_case(suite: Name, artifact: Name, id: Name, posted: Posted, bench: Bench) -> Response:
    def delete() -> str:
        subject = bench.subject(suite, artifact)
        after = bench.delete_case(subject, posted.get("version", ""), id, posted.get("reason", ""))
        done = "deleted" if id in subject.written else "skipped"
        return subject_address(subject, done=done) if artifact in after.every_subject else "/"

    return _once(bench, suite, ("delete", artifact, id, posted), delete)


@router.post(_ARTIFACT + "/cases/{id}/restore")
def restore_case(suite: Name, artifact: Name, id: Name, posted: Posted, bench: Bench) -> Response:
    def restore() -> str:
        subject = bench.subject(suite, artifact)
        bench.restore_case(subject, posted.get("version", ""), id)
        return subject_address(subject, case=id, done="restored")

    return _once(bench, suite, ("restore", artifact, id, posted), restore)


@router.post("/suites/{suite}/policies/{policy}/case")
def pin_counterexample(suite: Name, policy: Name, posted: Posted, bench: Bench) -> Response:
    def pin() -> str:
        subject, id = bench.pin_counterexample(bench.suite(suite), posted.get("version", ""), policy)
        return subject_address(subject, case=id, done="saved")

    return _once(bench, suite, ("pin", policy, posted), pin)
