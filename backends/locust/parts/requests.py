"""Requests. Whatever a value holds, it stays within its own part of one."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import quote
from uuid import uuid4

from purecore.backends.locust.parts.values import EXACT, sort_of

SEPARATORS = {"comma": ",", "space": " ", "pipe": "|"}
FLAGS = {
    "X-PureCore-Test": "true",
    "X-PureCore-Ephemeral": "true",
    "X-PureCore-Persist-Payload": "false",
    "X-PureCore-Persist-Events": "false",
    "Accept": "application/json, */*;q=0.5",
}


class Given(NamedTuple):
    name: str
    value: Any
    style: str


def json_text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(json_text, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{json_text(name)}:{json_text(member)}" for name, member in value.items()) + "}"
    if sort_of(value) == "number":
        return format(EXACT.normalize(value), "f") if value else "0"
    return json.dumps(value, ensure_ascii=False)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json_text(value)


def escaped(text: str, safe: str = "") -> str:
    return quote(text, safe=safe, errors="surrogatepass")


def texts_of(value: Any, style: str = "") -> list[str]:
    """A list's items, or a record's names and values in turn."""
    if style == "json":
        return [json_text(value)]
    parts = [part for pair in value.items() for part in pair] if isinstance(value, dict) else value
    return list(map(as_text, parts if isinstance(parts, list) else [parts]))


def pairs_of(name: str, value: Any, style: str) -> Iterator[tuple[str, list[str]]]:
    """Each name, with the texts that the style's separator joins."""
    if style == "deep" and isinstance(value, list | dict):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from pairs_of(f"{name}[{key}]", part, style)
    elif style in (*SEPARATORS, "json"):
        yield name, texts_of(value, style)
    else:
        for key, part in value.items() if isinstance(value, dict) else [(name, value)]:
            yield from ((key, [as_text(item)]) for item in (part if isinstance(part, list) else [part]))


def url_encoded(given: list[Given]) -> str:
    return "&".join(
        f"{escaped(name)}={escaped(SEPARATORS.get(each.style, ','), ',').join(map(escaped, texts))}"
        for each in given
        for name, texts in pairs_of(*each)
    )


def multipart(given: list[Given]) -> tuple[str, str]:
    parts = []
    for each in given:
        has_records = isinstance(each.value, list) and any(isinstance(item, dict) for item in each.value)
        style = each.style or ("json" if has_records else "")
        for name, texts in pairs_of(*each):
            quoted = re.sub('["\r\n]', lambda found: escaped(found[0]), name)
            file = f'; filename="{quoted}"\r\nContent-Type: application/octet-stream'
            rest = {"file": file, "json": "\r\nContent-Type: application/json"}.get(style, "")
            text = SEPARATORS.get(each.style, ",").join(texts)
            parts.append(f'Content-Disposition: form-data; name="{quoted}"{rest}\r\n\r\n{text}\r\n')
    # No part can hold a digest of itself.
    boundary = sha256(ascii(parts).encode()).hexdigest()[:32]
    body = "".join(f"--{boundary}\r\n{part}" for part in parts) + f"--{boundary}--\r\n"
    return f"multipart/form-data; boundary={boundary}", body


def given_at(location: str, route: dict[str, Any], inputs: dict[str, Any]) -> list[Given]:
    placed = ((name, value, *route["places"][name]) for name, value in inputs.items() if name in route["places"])
    return [
        Given(name, value, style)
        for name, value, place, style in placed
        if place == location and (value is not None or location == "body" or style == "json")
    ]


def body_of(route: dict[str, Any], inputs: dict[str, Any]) -> tuple[str, str] | None:
    form, content = route["body"], route["content"]
    if form in ("multipart", "form"):
        fields = given_at("form", route, inputs)
        return multipart(fields) if form == "multipart" else (content, url_encoded(fields))
    if form == "fields":
        return content, json_text({name: value for name, value in inputs.items() if name not in route["places"]})
    whole = given_at("body", route, inputs)
    return (content, (json_text if form == "json" else as_text)(whole[0].value)) if whole else None


def path_of(route: dict[str, Any], inputs: dict[str, Any]) -> str:
    parts = list(route["path"])
    texts = (",".join(map(escaped, texts_of(inputs.get(name, "")))) for name in parts[1::2])
    # Left as they are, dots alone would lead to another route.
    parts[1::2] = [text if text.strip(".") else text.replace(".", "%2E") for text in texts]
    return "".join(parts)


def places_taken(route: dict[str, Any], inputs: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """A credential fills only a place that the inputs leave. Null says that nothing is to be there."""
    for name, (place, style) in route["places"].items():
        if place == "query" and isinstance(inputs.get(name), dict):
            yield from ((place, key) for key, _ in pairs_of(name, inputs[name], style))
        elif name in inputs:
            yield place, name.lower() if place == "header" else name


def request_for(
    route: dict[str, Any], inputs: dict[str, Any], passes: list[tuple[str, str, str]]
) -> tuple[str, dict[str, str], bytes | None]:
    """`passes` are the credentials, each with where it goes, its name and its text."""
    body, path = body_of(route, inputs), path_of(route, inputs)
    taken = set(places_taken(route, inputs))
    declared = {name.lower() for name, (place, _) in route["places"].items() if place == "header"}
    lines = [line for line in (*FLAGS.items(), ("Idempotency-Key", str(uuid4()))) if line[0].lower() not in declared]
    lines += [("Content-Type", body[0])] if body else []
    for place, name, text in passes:
        if place == "header" and name.lower() == "cookie":
            free = [crumb for crumb in text.split(";") if ("cookie", crumb.partition("=")[0].strip()) not in taken]
            lines += [(name, ";".join(free).strip())] if free else []
        elif place in ("header", "basic"):
            lines.append((name, text))
    lines = [(name, text) for name, text in lines if ("header", name.lower()) not in taken]
    lines += [(name, ",".join(texts_of(value, style))) for name, value, style in given_at("header", route, inputs)]
    passes = [each for each in passes if each[:2] not in taken]
    headers = {name.lower(): (name, text) for name, text in lines}
    crumbs = [
        f"{name}=" + ",".join(escaped(text, "!#$&'()*+/:<=>?@[]^`{|}") for text in texts_of(value, style))
        for name, value, style in given_at("cookie", route, inputs)
    ]
    if ("header", "cookie") not in taken:
        crumbs += [f"{name}={text}" for place, name, text in passes if place == "cookie"]
    if crumbs:
        headers["cookie"] = ("Cookie", "; ".join([*headers.get("cookie", ())[1:], *crumbs]))
    secret = [Given(name, text, "") for place, name, text in passes if place == "query"]
    if query := url_encoded(given_at("query", route, inputs) + secret):
        path += ("&" if "?" in path else "?") + query
    return path, dict(headers.values()), body[1].encode("utf-8", "backslashreplace") if body else None
