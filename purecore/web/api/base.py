"""What every route of the API shares: exact numbers, versions, paging and the shape of a refusal."""

from __future__ import annotations

import json
from collections.abc import Callable, Coroutine, Iterable, Sequence
from decimal import Decimal
from typing import Annotated, Any, Generic, Literal, NoReturn, TypeVar

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field

from purecore.model.source import diagnostics as model
from purecore.model.source.spans import Span
from purecore.web.problems import RequestProblem
from purecore.workspace.catalog import CompiledSource

_Item = TypeVar("_Item")
_LARGEST_EXPONENT = 1000


class Diagnostic(BaseModel):
    code: str
    severity: Literal["error", "warning"]
    message: str
    help: str
    path: str
    line: int
    column: int


class Refusal(BaseModel):
    """Why a request was not met."""

    message: str
    diagnostics: list[Diagnostic] = Field(description="The compiler's, when an edit does not compile.")


class Listing(BaseModel, Generic[_Item]):
    total: int = Field(description="How many there are in all, whatever `offset` and `limit` say.")
    items: list[_Item]


class Window:
    def __init__(
        self,
        offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
        limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
    ) -> None:
        self.offset, self.limit = offset, limit

    def of(self, items: Sequence[_Item]) -> Sequence[_Item]:
        return items[self.offset : self.offset + self.limit]


def _version(if_match: Annotated[str | None, Header(description="Required: the suite's `ETag`.")] = None) -> str:
    if if_match is None:
        raise RequestProblem(
            428, "An edit needs `If-Match`, with the `ETag` that came when the suite or its case was read."
        )
    return if_match.strip().strip('"')


Paged = Annotated[Window, Depends()]
Version = Annotated[str, Depends(_version)]


def tag(response: Response, suite: CompiledSource) -> None:
    response.headers["etag"] = f'"{suite.version}"'


def diagnostics(found: Iterable[model.Diagnostic], file_of: Callable[[Span], str]) -> list[Diagnostic]:
    return [
        Diagnostic(
            code=each.code,
            severity=each.severity.value,
            message=each.message,
            help=each.help,
            path=file_of(each.span),
            **each.span.source.position(each.span.start)._asdict(),
        )
        for each in found
    ]


def _exact(digits: str) -> Decimal:
    if abs((number := Decimal(digits)).adjusted()) > _LARGEST_EXPONENT:
        raise ValueError(f"the exponent of {digits[:40]} is beyond {_LARGEST_EXPONENT}")
    return number


def _no_number(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")


class _ExactRequest(Request):
    async def json(self) -> Any:
        return json.loads(await self.body(), parse_float=_exact, parse_constant=_no_number)


class _ExactRoute(APIRoute):
    """Reads a body's fractions as decimals, so that a case is written with the digits that were sent."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_exactly(request: Request) -> Response:
            return await handle(_ExactRequest(request.scope, request.receive))

        return handle_exactly


def api_router(topic: str) -> APIRouter:
    return APIRouter(
        prefix="/api",
        tags=[topic],
        route_class=_ExactRoute,
        responses={"4XX": {"model": Refusal, "description": "Refused, with the reason."}},
        generate_unique_id_function=lambda route: route.name,
    )
