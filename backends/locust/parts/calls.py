"""Calls, with their fixtures and their clean-up."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.cookiejar import DefaultCookiePolicy
from typing import Any

from geventhttpclient import header
from geventhttpclient.url import URL
from locust.contrib.fasthttp import FastHttpSession

from purecore.backends.locust.parts.fresh import fresh_value, replaced
from purecore.backends.locust.parts.plan import PLAN
from purecore.backends.locust.parts.requests import as_text, request_for
from purecore.backends.locust.parts.shapes import fits
from purecore.backends.locust.parts.values import Failure, evaluate, parse_json, same, sort_of

TIMEOUT_SECONDS = 10


@dataclass
class Reply:
    """`status` is None if nothing came back, and `fault` is empty if the call was accepted."""

    status: int | None
    fault: str
    result: Any = None
    took_effect: bool = False
    milliseconds: float = 0


@contextmanager
def explained(lead: str) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        raise Failure(f"{lead}: {failure}") from None


def result_of(route: dict[str, Any], value: Any) -> Any:
    """A response as the artifact's result, in whichever of the usual shapes it came."""
    names = list(route["outputs"])
    if isinstance(value, dict):
        respelt = {name: value[key] for name, key in route["outputs"].items() if key in value}
        return next((value[key] for key in route["unwrap"] if key in value), respelt | value)
    values = [None] * len(names) if value is None else [value] if len(names) == 1 else value
    is_outputs = names and isinstance(values, list) and len(values) == len(names)
    return dict(zip(names, values, strict=True)) if is_outputs else value


def body_value(route: dict[str, Any], text: str, media: str) -> Any:
    if media.endswith(("ndjson", "jsonl", "jsonlines", "json-seq")):
        return [parse_json(line) for line in text.split("\x1e" if text[:1] == "\x1e" else "\n") if line.strip()]
    is_text = route["is_text"] and media and not media.endswith(("/json", "+json"))
    return text if is_text else parse_json(text) if text else None


def reply_of(route: dict[str, Any], response: Any) -> Reply:
    if not (status := response.status_code) or response.content is None:
        return Reply(None, "the request failed or timed out")
    accepted = status in route["ok"] if route["ok"] else 200 <= status < 300
    text = response.content.decode("utf-8-sig", "replace")
    reply = Reply(status, "" if accepted else f"the status is {status}", text or None, accepted or status < 300)
    media = "".join(response.headers.getlist("Content-Type")[:1]).partition(";")[0].strip().lower()
    try:
        reply.result = body_value(route, text, media)
    except (ValueError, RecursionError):
        if accepted and "json" in media:
            reply.fault = "the body is not JSON"
    allowed = next(filter(None, map(route["media"].get, (str(status), f"{status // 100}XX", "default"))), None)
    if not reply.fault and allowed and (text or media) and status not in (204, 205) and not re.match(allowed, media):
        reply.fault = f"the media type is not one that a {status} reply has"
    reply.result = result_of(route, reply.result) if reply.took_effect else reply.result
    return reply


def judge(call: dict[str, Any], inputs: dict[str, Any], reply: Reply, tolerance: Any = None) -> None:
    route = PLAN["routes"][call["route"]]
    if reply.status is None or (reply.fault and call.get("accepted", True)):
        raise Failure(reply.fault)
    if not reply.fault and not fits(route["shape"], reply.result):
        raise Failure("the result does not fit its type")
    names = {"status": reply.status, **inputs, "result": reply.result}
    for title, tree in [*([] if reply.fault else route["checks"]), *call.get("checks", [])]:
        with explained(f"{title} has no value"):
            holds = evaluate(tree, names.get, tolerance)
        if holds is not True:
            raise Failure(f"{title} does not hold")


def header_value(text: str) -> str | bytes:
    """The client's later versions send text as Latin-1, and only they take bytes."""
    return text.encode("utf-8", "surrogateescape") if hasattr(header, "format_header_value") else text


def new_session(environment: Any, target: str) -> FastHttpSession:
    timeouts: dict[str, Any] = {"connection_timeout": TIMEOUT_SECONDS, "network_timeout": TIMEOUT_SECONDS}
    session = FastHttpSession(target, environment.events.request, None, insecure=False, max_retries=0, **timeouts)
    # No cookie is kept, so that a case sends only what it says.
    session.cookiejar.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    # The client repeats a dropped GET or PUT once more than its pool has connections, and has no option against that.
    session.client.clientpool.get_client(URL(target))._connection_pool.size = -1
    return session


@dataclass
class Scope:
    """What one call of a test, or the run as a whole, has made and has to undo."""

    session: FastHttpSession
    label: str
    turn: int = 0
    fixtures: dict[str, Any] = field(default_factory=dict)
    pending_cleanups: list[tuple[dict[str, Any], dict[str, Any]]] = field(default_factory=list)
    undone: Any = None

    def value(self, tree: list[Any], known: dict[str, Any]) -> Any:
        return evaluate(
            tree, lambda name: known.get(name) if name in known or name not in PLAN["fixtures"] else self.fixture(name)
        )

    def fixture(self, name: str) -> Any:
        if name not in self.fixtures:
            call = PLAN["fixtures"][name]["call"]
            with explained(f"the fixture {name} failed"):
                inputs = self.inputs_of(call, name, {})
                with self.sent(call, inputs) as reply:
                    self.owe(call, inputs, reply, name)
                    judge(call, inputs, reply)
            self.fixtures[name] = reply.result
        return self.fixtures[name]

    def inputs_of(self, call: dict[str, Any], purpose: str, known: dict[str, Any]) -> dict[str, Any]:
        inputs: dict[str, Any] = call["inputs"] | {
            key: self.value(tree, known) for key, tree in call["computed"].items()
        }
        if absent := [name for name in call["needed"] if inputs[name] is None]:
            raise Failure(f"{absent[0]} comes from a fixture that lacks it")
        for recipe in call["fresh"]:
            inputs = replaced(inputs, recipe["path"], fresh_value(recipe, f"{self.label} {purpose}", self.turn))
        return inputs

    def passes(self) -> Iterator[tuple[str, str, str]]:
        for line in PLAN["auth"]:
            parts = [self.value(tree, {}) for tree in line["values"]]
            if any(sort_of(part) in ("null", "list", "record") for part in parts):
                raise Failure(f"the auth line for {line['name']} has no text to send")
            text = ":".join(map(as_text, parts))
            basic = f"Basic {b64encode(text.encode('utf-8', 'surrogateescape')).decode()}"
            yield line["in"], line["name"], basic if line["in"] == "basic" else line["prefix"] + text

    @contextmanager
    def sent(self, call: dict[str, Any], inputs: dict[str, Any], name: str = "", late: float = 0) -> Iterator[Reply]:
        """Locust counts the request as failed if a `Failure` is raised while its reply is in hand."""
        route = PLAN["routes"][call["route"]]
        path, headers, body = request_for(route, inputs, [] if call["anonymous"] else list(self.passes()))
        options: dict[str, Any] = {"name": name or call["route"], "catch_response": True, "allow_redirects": False}
        options |= {"data": body, "headers": {key: header_value(text) for key, text in headers.items()}}
        failure = None
        try:
            response: Any = self.session.request(route["method"], path, **options)
            reply = reply_of(route, response)
        except Exception as error:
            # Locust lets some of its client's errors through, and their texts may quote a credential.
            raise Failure(f"the request failed with {type(error).__name__}") from None
        with response:
            response.request_meta["response_time"] += late
            reply.milliseconds = response.request_meta["response_time"]
            response.success()
            try:
                yield reply
            except Failure as raised:
                response.failure(str(failure := raised))
        if failure is not None:
            raise failure

    def owe(self, call: dict[str, Any], inputs: dict[str, Any], reply: Reply, fixture: str = "") -> None:
        if reply.took_effect and fixture and (cleanup := PLAN["fixtures"][fixture]["cleanup"]):
            self.pending_cleanups.append((cleanup, {fixture: reply.result}))
        elif reply.took_effect and (cleanup := PLAN["routes"][call["route"]]["cleanup"]):
            self.pending_cleanups.append((cleanup, {**inputs, "result": reply.result}))

    def close(self) -> list[str]:
        """Undo each call that succeeded, the last first. Gives the reasons why any could not be."""
        reasons = []
        while self.pending_cleanups:
            call, names = self.pending_cleanups.pop()
            try:
                inputs = self.inputs_of(call, "cleanup", names)
                # What the test itself undid is not undone again.
                if not same(self.undone, [call["route"], inputs]):
                    with self.sent(call, inputs) as reply:
                        if reply.fault and reply.status not in (404, 410):
                            raise Failure(reply.fault)
            except Failure as failure:
                reasons.append(f"the clean-up {call['route']} failed: {failure}")
        return reasons
