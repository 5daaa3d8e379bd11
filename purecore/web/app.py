"""The application: the routes behind the guard, and one way to refuse."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from purecore import __version__
from purecore.runtime.results import Unrunnable
from purecore.web.access import AccessControl
from purecore.web.api import cases, runs, suites
from purecore.web.api.base import Refusal, diagnostics
from purecore.web.pages import browsing, editing, previews, running
from purecore.web.pages.rendering import page
from purecore.web.problems import RequestProblem
from purecore.web.state import WorkbenchState

_DESCRIPTION = "Read and edit the cases of the suites that `purecore serve` was given, and run their tests."


def create_app(bench: WorkbenchState, token: str) -> ASGIApp:
    app = FastAPI(
        title="PureCore workbench",
        description=_DESCRIPTION,
        version=__version__,
        openapi_url="/api/openapi.json",
        # These pages would load their scripts from the network.
        docs_url=None,
        redoc_url=None,
        separate_input_output_schemas=False,
    )
    app.state.bench = bench
    for module in (suites, cases, runs, browsing, editing, previews, running):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    _declare_token(app)

    def refusal(request: Request, problem: RequestProblem) -> Response:
        headers = {"www-authenticate": "Bearer"} if problem.status == 401 else {}
        if not request.scope["path"].startswith("/api/"):
            # Nothing about the workspace is shown to a request that the guard turned away.
            shown = bench if "app" in request.scope else None
            response = page("problem", shown, problem.status, problem=problem)
            response.headers.update(headers)
            return response
        body = Refusal.model_construct(
            message=problem.message, diagnostics=diagnostics(problem.diagnostics, bench.catalog.file_of)
        )
        return Response(json.dumps(body.model_dump()), problem.status, headers, "application/json")

    def refuse(request: Request, error: Exception) -> Response:
        response = refusal(request, _as_problem(error))
        if isinstance(error, HTTPException):
            response.headers.update(error.headers or {})
        return response

    for sort in (RequestProblem, HTTPException, RequestValidationError, Unrunnable, OSError):
        app.add_exception_handler(sort, refuse)
    return AccessControl(app, token, refusal)


def _as_problem(error: Exception) -> RequestProblem:
    match error:
        case RequestValidationError():
            return RequestProblem(422, " ".join(map(_mistake_text, error.errors()[:5])))
        case HTTPException(status_code=400):
            return RequestProblem(400, f"The body cannot be read as JSON: {error.__cause__}.")
        case HTTPException(status_code=404):
            return RequestProblem(404, "There is nothing at this address.")
        case HTTPException():
            return RequestProblem(error.status_code, f"{error.detail}.")
        case Unrunnable():
            return RequestProblem(500, str(error))
        case OSError():
            return RequestProblem(500, f"`{error.filename}` cannot be read. {error.strerror}.")
    assert isinstance(error, RequestProblem)
    return error


def _mistake_text(mistake: dict[str, Any]) -> str:
    if mistake["type"] == "json_invalid":
        return f"The body is not JSON, at character {mistake['loc'][1]}: {mistake['ctx']['error']}."
    if isinstance(mistake.get("input"), bytes):
        return "The body must be sent with `Content-Type: application/json`."
    return f"`{'.'.join(map(str, mistake['loc']))}`: {mistake['msg']}."


def _declare_token(app: FastAPI) -> None:
    """The guard stands outside the routes, so their description does not know of it."""
    describe = app.openapi

    def described() -> dict[str, Any]:
        document = describe()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return document | {"security": [{"token": []}]}

    app.openapi = described  # type: ignore[method-assign]
