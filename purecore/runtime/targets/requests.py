"""A call as an HTTP request, and as a curl command that repeats it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from purecore.model import requests
from purecore.model.artifacts import Location, Route
from purecore.model.services import Carrier
from purecore.runtime.calls import EXECUTION, Call
from purecore.runtime.quoting import header_word, shell_word, stand_ins, variable_for
from purecore.runtime.secrets import secrets_in

KEY_HEADER = "Idempotency-Key"
_FLAGS = {"X-PureCore-" + name.replace("_", "-").title(): str(value).lower() for name, value in EXECUTION.items()}
_CREDENTIAL_HEADERS = ("authorization", "cookie")


class Request(NamedTuple):
    """`path` is encoded, and has the query."""

    method: str
    path: str
    headers: Mapping[str, str]
    body: bytes | None


def request_for(call: Call, route: Route, extra_headers: Iterable[tuple[str, str]]) -> Request:
    """The request that carries the inputs, with the run's own headers and the credentials."""
    assert call.artifact is not None
    method, path, own, body = requests.request_for(call.artifact, call.inputs, route)
    headers = {**_FLAGS, "Accept": "application/json, */*;q=0.5", KEY_HEADER: call.key}
    declared = declared_headers(call)
    headers = {name: text for name, text in headers.items() if name.lower() not in declared}
    if "Content-Type" in own:
        headers["Content-Type"] = own["Content-Type"]
    for name, text in extra_headers:
        if not (call.anonymous and name.lower() in _CREDENTIAL_HEADERS):
            _set(headers, name, text)
    for name, text in own.items():
        # A media type that the route does not state gives way to the user's.
        if name != "Content-Type" or route.content is not None:
            _set(headers, name, text, joining=name == "Cookie")
    for each in call.passes:
        text = each.prefix + each.secret
        if each.carrier is Carrier.QUERY:
            path += f"{'&' if '?' in path else '?'}{requests.escaped(each.name)}={requests.escaped(text)}"
        elif each.carrier is Carrier.COOKIE:
            _set(headers, "Cookie", f"{each.name}={text}", joining=True)
        else:
            _set(headers, each.name, text)
    return Request(method, path, headers, body)


def declared_headers(call: Call) -> set[str]:
    """These are sent only as the case has them, or a case that leaves one out would not arrive so."""
    parameters = call.artifact.parameters if call.artifact else ()
    return {each.name.lower() for each in parameters if each.location is Location.HEADER}


def _set(headers: dict[str, str], name: str, text: str, *, joining: bool = False) -> None:
    """Replace a header whatever its case or, for cookies, add to it."""
    earlier = [headers.pop(known) for known in list(headers) if known.lower() == name.lower()]
    headers[name] = "; ".join([*earlier, text]) if joining else text


def curl_command(
    call: Call, route: Route, base: str, extra_headers: Sequence[tuple[str, str]], environment: Mapping[str, str]
) -> str:
    assert call.artifact is not None
    request = request_for(call, route, extra_headers)
    variables = {each.secret: variable_for(each.name) for each in call.passes}
    for parameter in call.artifact.parameters:
        if parameter.name in call.inputs:
            for n, text in enumerate(secrets_in([parameter], {parameter.name: call.inputs[parameter.name]})):
                variables[text] = variable_for(f"{parameter.name}_{n}" if n else parameter.name)
    word = partial(shell_word, variables=variables | stand_ins(environment, extra_headers))
    method = ["--head"] if request.method == "HEAD" else ["-X", word(request.method)]
    words = ["curl", "--globoff", *method, word(base + request.path)]
    for name, text in request.headers.items():
        is_users = text and (name, text) in extra_headers
        words += ["-H", header_word(name) if is_users else word(f"{name}: {text}" if text else f"{name};")]
    if request.body is not None:
        words += ["--data-raw", word(request.body.decode())]
    return " ".join(words)
