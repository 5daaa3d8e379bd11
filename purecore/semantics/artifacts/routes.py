"""Checks `http` lines, and where each parameter goes in the request."""

from __future__ import annotations

import re
from collections.abc import Iterable

import attrs

from purecore.grammar.nodes.declarations import Http
from purecore.grammar.nodes.expressions import Literal
from purecore.grammar.nodes.lines import Word
from purecore.model.http.media import FORM, MULTIPART, essence, is_json
from purecore.model.logic.artifacts import Artifact, Location, Parameter, Route, Style
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.scope import Work
from purecore.semantics.incremental.symbols import Sort

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE", "QUERY")
HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
MEDIA_TYPE = re.compile(r"[\w!#$&^.+-]+/[\w!#$&^.+-]+(?: ?;[ -~]*[!-~])?", re.ASCII)
ROUTE_PATH = re.compile(r"/(?!/)[^\s{}#\\\x00-\x1f]*")
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def with_route(artifact: Artifact, line: Http, work: Work) -> Artifact:
    if line.method.text not in METHODS:
        work.unknown(DeclarationCode.BAD_ROUTE, f"`{line.method.text}` is not an HTTP method.", line.method, METHODS)
    content = line.content.text if line.content else None
    route = Route(line.method.text, line.path.text, _statuses(line.ok, work), _statuses(line.rejects, work), content)
    for status in line.rejects:
        if status.value in route.ok:
            work.error(DeclarationCode.BAD_ROUTE, f"{status.written} cannot both accept and reject.", status.span)
    in_path = _check_path(line.path, artifact, work)
    parameters = tuple(
        attrs.evolve(each, location=Location.PATH) if each.name in in_path else each for each in artifact.parameters
    )
    _check_locations(parameters, line, work)
    _check_content(parameters, line, work)
    return attrs.evolve(artifact, http=route, parameters=parameters)


def _check_content(parameters: tuple[Parameter, ...], line: Http, work: Work) -> None:
    content = line.content.text if line.content else None
    for each in parameters:
        if each.style is Style.FILE and essence(content or "") != MULTIPART:
            message = f'`{each.name}` is a file, so the route needs `content="{MULTIPART}"`.'
            work.error(DeclarationCode.BAD_ROUTE, message, line.span)
    if line.content is None or content is None:
        return
    locations = {each.location for each in parameters}
    if not MEDIA_TYPE.fullmatch(content):
        message = "`content` is a media type, such as `application/merge-patch+json`."
    elif essence(content) in (FORM, MULTIPART):
        message = "A form holds the parameters that are `in form`." if locations & {None, Location.BODY} else ""
    elif Location.FORM in locations:
        message = f"Parameters `in form` are sent as `{FORM}` or `{MULTIPART}`."
    else:
        is_sound = is_json(content) or None not in locations
        message = "" if is_sound else "A body that is neither JSON nor a form is one parameter, `in body`."
    if message:
        work.error(DeclarationCode.BAD_ROUTE, message, line.content.span)


def _statuses(written: Iterable[Literal], work: Work) -> tuple[int, ...]:
    found = []
    for status in written:
        if isinstance(status.value, int) and 100 <= status.value <= 599:
            found.append(status.value)
        else:
            work.error(DeclarationCode.BAD_ROUTE, "A status is a whole number from 100 to 599.", status.span)
    return tuple(found)


def _check_path(path: Word, artifact: Artifact, work: Work) -> set[str]:
    """The parameters that the path names."""
    if not ROUTE_PATH.fullmatch(_PLACEHOLDER.sub("x", path.text)):
        message = "A route's path starts with one `/`, and has no blank, `#`, backslash or unpaired brace."
        work.error(DeclarationCode.BAD_ROUTE, message, path.span, "The host comes from `--target` at run time.")
    parameters = {each.name: each for each in artifact.parameters}
    names = set()
    for found in _PLACEHOLDER.finditer(path.text):
        exact = path.span.text[1:-1] == path.text
        word = Word(found[1], path.span.part(found.start(1) + 1, found.end(1) + 1) if exact else path.span)
        if (parameter := parameters.get(word.text)) is None:
            work.unknown(
                DeclarationCode.BAD_ROUTE, f"`{artifact.name}` has no parameter `{word.text}`.", word, parameters
            )
        elif parameter.optional or parameter.location not in (None, Location.PATH):
            reason = "is optional" if parameter.optional else f"is `in {parameter.location}`"
            message = f"`{word.text}` {reason}, so it cannot be part of the path."
            work.clash(DeclarationCode.BAD_ROUTE, message, word.span, parameter.span or path.span, "declared here")
        else:
            if exact:
                work.refer(word.span, parameter.span, Sort.PARAMETER, parameter.type)
            names.add(word.text)
    return names


def _check_locations(parameters: Iterable[Parameter], line: Http, work: Work) -> None:
    ways = {None: "a field of the JSON body", Location.FORM: "a form field", Location.BODY: "the whole body"}
    first: Parameter | None = None
    headers: dict[str, Parameter] = {}
    for each in parameters:
        span = each.span or line.span
        if each.location in (Location.HEADER, Location.COOKIE) and not HEADER_NAME.fullmatch(each.name):
            work.error(DeclarationCode.BAD_ROUTE, f"`{each.name}` cannot be the name of a {each.location}.", span)
        if (
            each.location is Location.HEADER
            and (earlier := headers.setdefault(each.name.lower(), each)).name != each.name
        ):
            message = f"`{each.name}` and `{earlier.name}` are the same header, so only one could be sent."
            work.clash(DeclarationCode.BAD_ROUTE, message, span, earlier.span or line.span, "declared here")
        if each.location not in ways:
            continue
        first = first or each
        if each is not first and (each.location is not first.location or each.location is Location.BODY):
            message = f"`{each.name}` is {ways[each.location]}, but `{first.name}` is already {ways[first.location]}."
            work.clash(DeclarationCode.BAD_ROUTE, message, span, first.span or line.span, "declared here")
            return
