"""A template test's rendering, as HTML and as PDF."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import HTMLResponse

from purecore.model.types import mentions_mark
from purecore.runtime.templates import Preview, Unrenderable, preview_template
from purecore.web.addresses import Name
from purecore.web.pages.rendering import PageNumber, Pager, page, page_router
from purecore.web.problems import RequestProblem, not_found
from purecore.web.state import InTurn, WorkbenchState
from purecore.workspace.catalog import CompiledSource

router = page_router()
_MOST_SHEETS = 10
_TEMPLATE = "/suites/{suite}/templates/{name}"

# The HTML is its author's. Even in a tab of its own, it runs no script, fetches nothing and has no origin.
_SANDBOX = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline' data:; img-src data:; font-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)


@contextmanager
def _previewing(bench: WorkbenchState, suite: CompiledSource, name: str, record: str) -> Iterator[Preview]:
    if name not in suite.templates:
        raise not_found("template", name, suite.templates)
    test, artifacts, root = suite.templates[name], suite.program.artifacts, suite.path.parent
    try:
        yield preview_template(test, artifacts, root, within=bench.catalog.root, record=record or None)
    except Unrenderable as reason:
        raise RequestProblem(422, str(reason)) from None


@router.get("/templates")
def templates_page(bench: InTurn, number: PageNumber = 1) -> Response:
    bench.standings.refresh()
    every = [(suite, test) for suite in bench.catalog.suites() for test in suite.tests if test.template_test]
    return page("templates", bench, pager=Pager(every, number))


@router.get(_TEMPLATE)
def template_page(suite: Name, name: Name, bench: InTurn, record: str = "", view: str = "") -> Response:
    found, refusal, text = bench.suite(suite), "", ""
    sheets: list[str] = []
    try:
        with _previewing(bench, found, name, record) as preview:
            record, text = preview.record or "", preview.text
            sheets = _sheets(preview.pdf(), name) if view == "pdf" else []
    except RequestProblem as problem:
        if problem.status == 404:
            raise
        refusal = problem.message
    shown = {"record": record, "view": view, "text": text, "sheets": sheets, "refusal": refusal}
    template = found.templates[name]
    parameters = found.program.artifacts[template.artifact].parameters if template.artifact else ()
    secrets = [each.name for each in parameters if mentions_mark(each.type, "secret")]
    return page("template", bench, suite=found, template=template, secrets=secrets, **shown)


def _sheets(pdf: bytes, name: str) -> list[str]:
    """The first pages as pictures, in base 64, since not every browser shows a PDF within a page."""
    # It needs the `pdf` extra, as making the PDF did.
    from purecore.runtime.templates.pictures import pages_of, png_of

    with closing(pages_of(pdf, name)) as pages:
        return [b64encode(png_of(each.picture)).decode() for each in islice(pages, _MOST_SHEETS)]


@router.get(_TEMPLATE + "/html")
def template_html(suite: Name, name: Name, bench: InTurn, record: str = "") -> Response:
    with _previewing(bench, bench.suite(suite), name, record) as preview:
        content = preview.html.encode(errors="backslashreplace")
    return HTMLResponse(content, headers={"content-security-policy": _SANDBOX, "referrer-policy": "no-referrer"})


@router.get(_TEMPLATE + "/pdf")
def template_pdf(suite: Name, name: Name, bench: InTurn, record: str = "") -> Response:
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}.pdf"}
    with _previewing(bench, bench.suite(suite), name, record) as preview:
        return Response(preview.pdf(), headers=headers, media_type="application/pdf")
