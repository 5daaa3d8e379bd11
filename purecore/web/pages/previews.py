"""A template test's rendering, as HTML and as PDF."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from itertools import islice
from typing import Any
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import HTMLResponse

from purecore.model.types import mentions_mark
from purecore.runtime.templates import Preview, Unrenderable, preview_template
from purecore.runtime.templates.folders import Folder
from purecore.web.addresses import Name
from purecore.web.pages.rendering import PageNumber, Pager, page, page_router
from purecore.web.problems import RequestProblem, not_found
from purecore.web.state import Bench, WorkbenchState
from purecore.workspace.catalog import CompiledSource

router = page_router()
_SHEETS_TO_A_PAGE = 10
_TEMPLATE = "/suites/{suite}/templates/{name}"

# The HTML is its author's. Even in a tab of its own, it runs no script, fetches nothing and has no origin.
_SANDBOX = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline' data:; img-src data:; font-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)


@contextmanager
def _previewing(bench: WorkbenchState, suite: CompiledSource, name: str, record: str) -> Iterator[Preview]:
    if suite.is_broken:
        raise RequestProblem(
            404, f"`{name}` cannot be shown while `{suite.name}` has errors.", suite.compiled.diagnostics
        )
    if name not in suite.templates:
        raise not_found("template", name, suite.templates)
    folder = Folder(suite.data_root, bench.catalog.root)
    try:
        yield preview_template(suite.templates[name], suite.program.artifacts, folder, record or None)
    except Unrenderable as reason:
        raise RequestProblem(422, str(reason)) from None
    finally:
        bench.watch(folder.files_sought)


@router.get("/templates")
def templates_page(bench: Bench, number: PageNumber = 1) -> Response:
    suites = bench.catalog.suites(wait=False)
    bench.standings.refresh()
    every = [(suite, test) for suite in suites for test in suite.tests if test.template_test]
    return page("templates", bench, pager=Pager(every, number), suites=suites)


@router.get(_TEMPLATE)
def template_page(
    suite: Name, name: Name, bench: Bench, record: str = "", view: str = "", number: PageNumber = 1
) -> Response:
    found = bench.suite(suite, wait=False)
    shown: dict[str, Any] = {"record": record, "view": view, "refusal": "", "problems": []}
    try:
        with _previewing(bench, found, name, record) as preview:
            shown |= {"record": preview.record or "", "text": preview.text}
            if view == "pdf":
                pager = Pager(range(preview.pages()), number, _SHEETS_TO_A_PAGE)
                shown |= {"pager": pager, "sheets": _sheets(preview.pdf(), name, pager.first_index)}
            elif view != "text":
                # The frame is loaded again when its address changes.
                digest = sha256(preview.inlined.html.encode(errors="replace")).hexdigest()[:12]
                shown |= {"digest": digest, "problems": preview.inlined.problems}
    except RequestProblem as problem:
        if problem.status == 404:
            raise
        shown["refusal"] = problem.message
    test = next(test for test in found.tests if test.template_test and test.name == name)
    template = found.templates[name]
    parameters = found.program.artifacts[template.artifact].parameters if template.artifact else ()
    secrets = [each.name for each in parameters if mentions_mark(each.type, "secret")]
    bench.standings.refresh()
    return page("template", bench, suite=found, test=test, template=template, secrets=secrets, **shown)


def _sheets(pdf: bytes, name: str, start: int) -> list[bytes]:
    """Some pages as pictures, since not every browser shows a PDF within a page."""
    # It needs the `pdf` extra, as making the PDF did.
    from purecore.runtime.templates.pictures import pages_of, png_of

    with closing(pages_of(pdf, name, start)) as pages:
        return [png_of(each.picture) for each in islice(pages, _SHEETS_TO_A_PAGE)]


@router.get(_TEMPLATE + "/html")
def template_html(suite: Name, name: Name, bench: Bench, record: str = "") -> Response:
    with _previewing(bench, bench.suite(suite, wait=False), name, record) as preview:
        content = preview.inlined.html.encode(errors="backslashreplace")
    return HTMLResponse(content, headers={"content-security-policy": _SANDBOX, "referrer-policy": "no-referrer"})


@router.get(_TEMPLATE + "/pdf")
def template_pdf(suite: Name, name: Name, bench: Bench, record: str = "") -> Response:
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}.pdf"}
    with _previewing(bench, bench.suite(suite, wait=False), name, record) as preview:
        return Response(preview.pdf(), headers=headers, media_type="application/pdf")
