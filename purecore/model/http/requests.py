"""The HTTP request that carries an artifact's inputs. Whatever a value holds, it stays within its own part."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import quote

from purecore.model.http.media import FORM, JSON, MULTIPART, essence, is_json
from purecore.model.logic.artifacts import Artifact, Location, Parameter, Route, Style
from purecore.model.values import Temporal, Value, temporal_text, value_text

SEPARATORS = {Style.COMMA: ",", Style.SPACE: " ", Style.PIPE: "|"}

Place = tuple[Location, str]

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_Given = list[tuple[Parameter, Value]]


class Request(NamedTuple):
    """`target` is the path and the query, already percent-encoded. The headers include `Content-Type` and `Cookie`."""

    method: str
    target: str
    headers: dict[str, str]
    body: bytes | None


def request_for(artifact: Artifact, inputs: Mapping[str, Value], route: Route | None = None) -> Request:
    """An input that no parameter declares is a field of the JSON body. Null is left out wherever all is text."""
    route = route or artifact.http
    assert route is not None
    declared = {each.name: each for each in artifact.parameters}
    given: dict[Location, _Given] = defaultdict(list)
    fields: dict[str, Value] = {}
    # A bundle sorts its inputs, and a server may need a form's parts in the order declared.
    for name, value in ({name: inputs[name] for name in declared if name in inputs} | dict(inputs)).items():
        if (parameter := declared.get(name)) is None or parameter.location is None:
            fields[name] = value
        elif value is not None or parameter.location is Location.BODY or parameter.style is Style.JSON:
            given[parameter.location].append((parameter, value))

    path = filled_path(route.path, inputs)
    if query := _encoded(given[Location.QUERY]):
        path += ("&" if "?" in path else "?") + query
    headers = {each.name: ",".join(_texts(each, value)) for each, value in given[Location.HEADER]}
    if cookies := given[Location.COOKIE]:
        crumbs = (f"{each.name}={','.join(map(_in_cookie, _texts(each, value)))}" for each, value in cookies)
        whole = [headers.pop(name) for name in list(headers) if name.lower() == "cookie"]
        headers["Cookie"] = "; ".join([*whole, *crumbs])

    locations = {each.location for each in artifact.parameters}
    content = route.content or (FORM if Location.FORM in locations else JSON)
    if essence(content) == MULTIPART:
        content, body = _multipart(given[Location.FORM])
    elif essence(content) == FORM:
        body = _encoded(given[Location.FORM])
    elif given[Location.BODY]:
        body = (json_text if is_json(content) else as_text)(given[Location.BODY][0][1])
    elif Location.BODY not in locations and (fields or None in locations):
        body = json_text(fields)
    else:
        return Request(route.method, path, headers, None)
    if (Location.HEADER, "content-type") not in places_taken(artifact, inputs):
        headers["Content-Type"] = content
    return Request(route.method, path, headers, _bytes(body))


def place_of(location: Location, name: str) -> Place:
    """Letter case counts in the name of a query parameter or a cookie, but not of a header."""
    return location, name.lower() if location is Location.HEADER else name


def places_of(parameter: Parameter, value: Value) -> set[Place]:
    """A record in a query has a place for each of its fields."""
    if parameter.location is None:
        return set()
    if parameter.location is Location.QUERY and isinstance(value, dict):
        return {(Location.QUERY, name) for name, _ in _pairs(parameter, value)}
    return {place_of(parameter.location, parameter.name)}


def places_taken(artifact: Artifact, inputs: Mapping[str, Value]) -> set[Place]:
    """Where only the inputs may speak. Null, or the lack of a required input, says that nothing is to be there."""
    spoken_for = (each for each in artifact.parameters if each.name in inputs or not each.optional)
    return {place for each in spoken_for for place in places_of(each, inputs.get(each.name))}


def _bytes(text: str) -> bytes:
    # Half a character can stand only in a JSON string, where its escape is the right spelling.
    return text.encode("utf-8", "backslashreplace")


def path_parts(template: str) -> list[str]:
    """Encoded text and the name of a parameter, in turn."""
    parts = _PLACEHOLDER.split(template)
    parts[::2] = [quote(part, safe="/:@!$&'()*+,;=?%") for part in parts[::2]]
    return parts


def filled_path(template: str, inputs: Mapping[str, Value]) -> str:
    parts = path_parts(template)
    for index in range(1, len(parts), 2):
        text = ",".join(map(escaped, _items(inputs.get(parts[index], ""))))
        # Left as they are, dots alone would lead to another route.
        parts[index] = text if text.strip(".") else text.replace(".", "%2E")
    return "".join(parts)


def json_text(value: Value) -> str:
    """Compact JSON in which a number keeps every digit."""
    if isinstance(value, list):
        return f"[{','.join(map(json_text, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{json_text(name)}:{json_text(member)}" for name, member in value.items()) + "}"
    return value_text(temporal_text(value) if isinstance(value, Temporal) else value)


def as_text(value: Value) -> str:
    return (
        value if isinstance(value, str) else json_text(value) if isinstance(value, list | dict) else value_text(value)
    )


def escaped(text: str) -> str:
    return quote(text, safe="", errors="surrogatepass")


def _in_cookie(text: str) -> str:
    """Few servers decode a cookie, so only what one cannot hold is escaped."""
    return quote(text, safe="!#$&'()*+/:<=>?@[]^`{|}", errors="surrogatepass")


def _items(value: Value) -> list[str]:
    """A list's items, or a record's names and values in turn."""
    if isinstance(value, dict):
        return [as_text(part) for pair in value.items() for part in pair]
    return [as_text(item) for item in value] if isinstance(value, list) else [as_text(value)]


def _texts(parameter: Parameter, value: Value) -> list[str]:
    return [json_text(value)] if parameter.style is Style.JSON else _items(value)


def _pairs(parameter: Parameter, value: Value) -> Iterator[tuple[str, list[str]]]:
    """Each name, with the texts that the style's separator joins."""
    if parameter.style is Style.DEEP:
        yield from _deep(parameter.name, value)
    elif parameter.style in (*SEPARATORS, Style.JSON):
        yield parameter.name, _texts(parameter, value)
    else:
        for name, member in value.items() if isinstance(value, dict) else [(parameter.name, value)]:
            yield from ((name, [as_text(item)]) for item in (member if isinstance(member, list) else [member]))


def _deep(name: str, value: Value) -> Iterator[tuple[str, list[str]]]:
    if isinstance(value, list | dict):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _deep(f"{name}[{key}]", member)
    else:
        yield name, [as_text(value)]


def _separator(parameter: Parameter) -> str:
    return SEPARATORS.get(parameter.style or Style.COMMA, ",")


def _encoded(given: _Given) -> str:
    return "&".join(
        f"{escaped(name)}={quote(_separator(parameter), safe=',').join(map(escaped, texts))}"
        for parameter, value in given
        for name, texts in _pairs(parameter, value)
    )


def _multipart(given: _Given) -> tuple[str, str]:
    """The media type with its boundary, and the body."""
    parts = []
    for parameter, value in given:
        has_records = isinstance(value, list) and any(isinstance(item, dict) for item in value)
        for name, texts in _pairs(parameter, value):
            quoted = name.replace('"', "%22").replace("\r", "%0D").replace("\n", "%0A")
            head = f'Content-Disposition: form-data; name="{quoted}"'
            if parameter.style is Style.FILE:
                head += f'; filename="{quoted}"\r\nContent-Type: application/octet-stream'
            elif parameter.style is Style.JSON or (parameter.style is None and has_records):
                head += f"\r\nContent-Type: {JSON}"
            parts.append(f"{head}\r\n\r\n{_separator(parameter).join(texts)}\r\n")
    # No part can hold a digest of itself.
    boundary = blake2b(_bytes("".join(parts)), digest_size=16).hexdigest()
    body = "".join(f"--{boundary}\r\n{part}" for part in parts) + f"--{boundary}--\r\n"
    return f"{MULTIPART}; boundary={boundary}", body
