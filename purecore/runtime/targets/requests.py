"""A call as an HTTP request, and as a curl command that repeats it."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import NamedTuple
from urllib.parse import quote

from purecore.model.artifacts import Location, Route
from purecore.model.services import Carrier
from purecore.model.values import Value, moment_text, value_text
from purecore.runtime.calls import EXECUTION, Call
from purecore.runtime.secrets import hidden, secrets_in

_FLAGS = {"X-PureCore-" + name.replace("_", "-").title(): str(value).lower() for name, value in EXECUTION.items()}
_PLACE = re.compile(r"\{([^{}]*)\}")
_CREDENTIAL_HEADERS = ("authorization", "cookie")


class Request(NamedTuple):
    """`path` is encoded, and has the query."""

    method: str
    path: str
    headers: Mapping[str, str]
    body: bytes | None


def request_for(call: Call, route: Route, extra_headers: Iterable[tuple[str, str]]) -> Request:
    assert call.artifact is not None
    locations = {parameter.name: parameter.location for parameter in call.artifact.parameters}
    headers = {**_FLAGS, "Accept": "application/json, */*;q=0.5", "Idempotency-Key": call.key}
    for name, text in extra_headers:
        if not (call.anonymous and name.lower() in _CREDENTIAL_HEADERS):
            _set(headers, name, text)
    query: list[tuple[str, str]] = []
    form: list[tuple[str, str]] = []
    cookies: list[str] = []
    fields: dict[str, Value] = {}
    body, content_type = None, "application/json"
    for name, value in call.inputs.items():
        match locations.get(name):
            case None:
                fields[name] = value
            case Location.BODY:
                body = json_text(value)
            case Location.QUERY:
                query += _pairs(name, value)
            case Location.FORM:
                form += _pairs(name, value)
            case Location.HEADER:
                _set(headers, name, ",".join(_items(value)))
    for each in call.passes:
        text = each.prefix + each.secret
        if each.carrier is Carrier.QUERY:
            query.append((each.name, text))
        elif each.carrier is Carrier.COOKIE:
            cookies.append(f"{each.name}={text}")
        else:
            _set(headers, each.name, text)
    if cookies:
        _set(headers, "Cookie", "; ".join(cookies))
    if Location.FORM in locations.values():
        body, content_type = _encoded(form), "application/x-www-form-urlencoded"
    elif fields or None in locations.values():
        body = json_text(fields)
    if body is not None and not any(name.lower() == "content-type" for name in headers):
        headers["Content-Type"] = content_type
    path = _path(route.path, call.inputs)
    if query:
        path += ("&" if "?" in path else "?") + _encoded(query)
    # Half a character can stand only in a JSON string, where its escape is the right spelling.
    return Request(route.method, path, headers, None if body is None else body.encode("utf-8", "backslashreplace"))


def json_text(value: Value) -> str:
    """Plain JSON, with every digit of each number."""
    if isinstance(value, dict):
        return "{" + ",".join([f"{json_text(key)}:{json_text(member)}" for key, member in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(json_text, value)) + "]"
    if isinstance(value, str | date):
        return _json_string(_text(value))
    return value_text(value)


_json_string = json.JSONEncoder(ensure_ascii=False).encode


def _set(headers: dict[str, str], name: str, text: str) -> None:
    for known in [known for known in headers if known.lower() == name.lower()]:
        del headers[known]
    headers[name] = text


def _text(value: Value) -> str:
    return value if isinstance(value, str) else moment_text(value) if isinstance(value, date) else json_text(value)


def _items(value: Value) -> list[str]:
    if isinstance(value, dict):
        return [text for key, member in value.items() for text in (key, _text(member))]
    return [_text(item) for item in (value if isinstance(value, list) else [value])]


def _pairs(name: str, value: Value) -> Iterator[tuple[str, str]]:
    """A list repeats its name, and a record gives its own fields."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from ((key, _text(item)) for item in (member if isinstance(member, list) else [member]))
    else:
        yield from ((name, text) for text in _items(value))


def _escaped(text: str) -> str:
    return quote(text, safe="", errors="surrogatepass")


def _encoded(pairs: Iterable[tuple[str, str]]) -> str:
    return "&".join(f"{_escaped(name)}={_escaped(text)}" for name, text in pairs)


def _path(template: str, inputs: Mapping[str, Value]) -> str:
    parts = _PLACE.split(template)
    parts[::2] = [quote(part, safe="/:@!$&'()*+,;=?%") for part in parts[::2]]
    for index in range(1, len(parts), 2):
        text = ",".join(map(_escaped, _items(inputs.get(parts[index], ""))))
        # Left as they are, dots alone would lead to another route.
        parts[index] = text if text.strip(".") else text.replace(".", "%2E")
    return "".join(parts)


def curl_command(call: Call, request: Request, base: str, extra_headers: Iterable[tuple[str, str]]) -> str:
    assert call.artifact is not None
    secrets = {text: name for name, text in extra_headers} | {each.secret: each.name for each in call.passes}
    for parameter in call.artifact.parameters:
        if parameter.name in call.inputs:
            found = secrets_in([parameter], {parameter.name: call.inputs[parameter.name]})
            secrets |= {text: f"{parameter.name}_{n}" if n else parameter.name for n, text in enumerate(found)}
    # No argument of a command can hold NUL, so it can fence a variable's name.
    stand_ins = {text: f"\0{re.sub('[^A-Z0-9]', '_', f'PURECORE_{name}'.upper())}\0" for text, name in secrets.items()}

    def word(text: str) -> str:
        parts = hidden(text.replace("\0", ""), stand_ins).split("\0")
        return "".join(f'"${part}"' if index % 2 else shlex.quote(part) for index, part in enumerate(parts) if part)

    method = ["--head"] if request.method == "HEAD" else ["-X", word(request.method)]
    words = ["curl", "--globoff", *method, word(base + request.path)]
    for name, text in request.headers.items():
        words += ["-H", word(f"{name}: {text}" if text else f"{name};")]
    if request.body is not None:
        words += ["--data-raw", word(request.body.decode()) or "''"]
    return " ".join(words)
