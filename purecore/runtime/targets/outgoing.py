"""Requests as the HTTP client takes them. One that a test sends over and over is built once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aiohttp import BytesPayload
from yarl import URL

from purecore.model.logic.artifacts import Route
from purecore.model.logic.evaluator import Names
from purecore.runtime.calls import Call, Credential
from purecore.runtime.targets.requests import KEY_HEADER, declared_headers, request_for


class Outgoing(NamedTuple):
    """The client must not supply any of the `declared` headers."""

    method: str
    url: URL
    headers: Mapping[str, str]
    body: BytesPayload | None
    declared: set[str] | None


class _Kept(NamedTuple):
    inputs: Names
    credentials: Sequence[Credential]
    anonymous: bool
    request: Outgoing
    # A parameter, a `--header` or a credential of the same name takes the key's place.
    has_key: bool


class RequestBuilder:
    def __init__(self, base: str, extra_headers: Sequence[tuple[str, str]]) -> None:
        self._base, self._extra_headers = base, extra_headers
        # By the identity of the inputs, which no other object can take while the entry holds them.
        self._kept: dict[int, _Kept] = {}

    def build(self, call: Call, route: Route) -> Outgoing:
        kept = self._kept.get(id(call.inputs))
        if kept is not None and kept.credentials == call.credentials and kept.anonymous == call.anonymous:
            method, url, headers, body, declared = kept.request
            return Outgoing(method, url, {**headers, KEY_HEADER: call.key} if kept.has_key else headers, body, declared)
        method, path, headers, content = request_for(call, route, self._extra_headers)
        body = None if content is None else BytesPayload(content)
        declared = declared_headers(call) | ({"content-type"} if body is None else set())
        request = Outgoing(method, URL(self._base + path, encoded=True), headers, body, declared or None)
        if call.recurs:
            has_key = headers.get(KEY_HEADER) == call.key
            self._kept[id(call.inputs)] = _Kept(call.inputs, call.credentials, call.anonymous, request, has_key)
        return request
