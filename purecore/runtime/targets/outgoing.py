"""Requests as bytes. One that a test sends over and over is built once."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Sequence
from typing import NamedTuple

from aiohttp import ClientRequest
from yarl import URL

from purecore.model.logic.artifacts import Route
from purecore.model.logic.evaluator import Names
from purecore.runtime.calls import Call, Credential
from purecore.runtime.targets.requests import KEY_HEADER, declared_headers, request_for

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class Outgoing(NamedTuple):
    """`described` tells the pool where to connect."""

    described: ClientRequest
    data: bytes


class _Kept(NamedTuple):
    inputs: Names
    credentials: Sequence[Credential]
    anonymous: bool
    described: ClientRequest
    # The bytes before and after the key. A parameter, a `--header` or a credential may take its place, and leave one.
    pieces: Sequence[bytes]


class RequestBuilder:
    def __init__(self, base: str, extra_headers: Sequence[tuple[str, str]]) -> None:
        self._base, self._extra_headers = base, extra_headers
        # By the identity of the inputs, which no other object can take while the entry holds them.
        self._kept: dict[tuple[str, int], _Kept] = {}

    def build(self, call: Call, route: Route) -> Outgoing:
        """Raises ValueError if HTTP cannot carry the call."""
        place = call.name, id(call.inputs) if call.inputs else 0
        kept = self._kept.get(place)
        if kept is not None and kept.credentials == call.credentials and kept.anonymous == call.anonymous:
            return Outgoing(kept.described, call.key.encode().join(kept.pieces))
        method, path, headers, body = request_for(call, route, self._extra_headers)
        # aiohttp adds `Host`, `Content-Length` and the like, but none that the artifact declares.
        described = ClientRequest(
            method,
            URL(self._base + path, encoded=True),
            headers=headers,
            data=body,
            skip_auto_headers=declared_headers(call) or None,
            loop=asyncio.get_running_loop(),
        )
        head, body = _head(described), _within_length(described, body or b"")
        if call.recurs:
            start = f"\r\n{KEY_HEADER}: ".encode()
            before, key, after = head.partition(b"%b%b\r\n" % (start, call.key.encode()))
            pieces = (before + start, b"\r\n" + after + body) if key else (head + body,)
            self._kept[place] = _Kept(call.inputs, call.credentials, call.anonymous, described, pieces)
        return Outgoing(described, head + body)


def _head(request: ClientRequest) -> bytes:
    lines = [f"{request.method} {request.url.raw_path_qs} HTTP/1.1", *map(": ".join, request.headers.items())]
    if _CONTROL.search("".join(lines)):
        raise ValueError("A header cannot hold a line break or another control character.")
    return "\r\n".join([*lines, "", ""]).encode("utf-8", "surrogateescape")


def _within_length(request: ClientRequest, body: bytes) -> bytes:
    """A case may state a `Content-Length` of its own, and the server would take any more for another request."""
    if "Transfer-Encoding" in request.headers:
        raise ValueError("A body is sent whole, so `Transfer-Encoding` cannot be set.")
    stated = request.headers.get("Content-Length", "")
    if body and not (stated.isascii() and stated.isdigit()):
        raise ValueError("`Content-Length` is no number of bytes.")
    return body and body[: int(stated)]
