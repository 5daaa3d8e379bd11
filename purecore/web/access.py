"""What every request must pass, and the headers that every response carries.

A page from anywhere can make a browser call a loopback port. So a request must name a loopback host, which defeats
DNS rebinding; come from this origin, if it says where it comes from; and hold the token.
"""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from purecore.web.problems import RequestProblem

LARGEST_BODY = 4 * 1024 * 1024

_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_READING = ("GET", "HEAD")
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class AccessControl:
    def __init__(self, app: ASGIApp, token: str, refusal: Callable[[Request, RequestProblem], Response]) -> None:
        self._app, self._token, self._refusal = app, token, refusal

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        # A name may hold a slash, so routes are matched before the path is decoded.
        scope["path"] = scope["raw_path"].partition(b"?")[0].decode("latin-1")
        request = Request(scope)
        problem = self._problem(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if problem is None and self._is_token(request.query_params.get("token")):
                    headers.append("set-cookie", f"{_cookie(request)}={self._token}; Path=/; HttpOnly; SameSite=Strict")
            await send(message)

        await (self._refusal(request, problem) if problem else self._app)(scope, receive, send_with_headers)

    def _problem(self, request: Request) -> RequestProblem | None:
        hosts, origin = request.headers.getlist("host"), request.headers.get("origin")
        if len(hosts) != 1 or not _LOOPBACK_HOST.fullmatch(hosts[0]):
            return RequestProblem(403, "The workbench answers only at `127.0.0.1` and `localhost`.")
        if origin not in (None, f"http://{hosts[0]}"):
            return RequestProblem(403, "The workbench takes no request from another site.")
        if request.method in _READING and request.scope["path"].startswith("/static/"):
            return None
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if not (
            self._is_token(request.query_params.get("token")) or (scheme.lower() == "bearer" and self._is_token(bearer))
        ):
            if not self._is_token(request.cookies.get(_cookie(request))):
                return RequestProblem(401, "This needs the token. Open the link that `purecore serve` printed.")
            # A browser sends the cookie unasked, so it alone does not show who wants a change.
            if request.method not in _READING and origin is None:
                return RequestProblem(
                    403, "A change needs an `Origin` header, or the token as `Authorization: Bearer`."
                )
        if "transfer-encoding" in request.headers:
            return RequestProblem(411, "A body needs a `Content-Length`.")
        if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
            return RequestProblem(413, f"A body may have at most {LARGEST_BODY >> 20} MiB.")
        return None

    def _is_token(self, offered: str | None) -> bool:
        return offered is not None and secrets.compare_digest(offered.encode(errors="replace"), self._token.encode())


def _cookie(request: Request) -> str:
    """Browsers share cookies between ports, so each workbench names its own."""
    return f"purecore-{request.headers['host'].rpartition(':')[2].strip(']')}"
