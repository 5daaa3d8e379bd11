"""An operation's responses: the statuses that accept and reject, the type of the result, and its `reply` lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import attrs

from purecore.grammar.formatting.quoting import can_be_name
from purecore.importers.openapi.bodies import best_media, media_in
from purecore.importers.openapi.operations import Operation
from purecore.importers.openapi.parameters import schema_of
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.names import capitalised
from purecore.importers.schemas.translator import Translator
from purecore.model import types as t
from purecore.model.http.media import essence, is_json, is_json_lines
from purecore.model.http.operations import DEFAULT_REPLY, Response
from purecore.semantics.artifacts.operations import MEDIA_RANGE, REPLY_STATUS

_USUAL_REJECTS = {400, 422}
# These are about the caller or the moment, so they do not show that an input was checked.
_NOT_ABOUT_INPUTS = {401, 402, 403, 407, 408, 421, 423, 425, 426, 428, 429}
_HEADER_RULE = re.compile("enum|const|pattern|format|multipleOf|(m|exclusiveM)(in|ax).*|(all|any|one)Of|not|[$]ref")
_EMPTY = ("204", "205")
_RANGES = {"2XX": (*range(200, 209), 226), "3XX": (300, 301, 302, 303, 307, 308)}


class Replies(NamedTuple):
    """With no `ok` or no `rejects`, the route has the usual ones. `accepting` are the responses of a success.

    `made` is the JSON of a success, even if not every success has that.
    """

    ok: list[int]
    rejects: list[int]
    result: t.Type | None
    lines: list[Response]
    made: t.Type | None
    accepting: dict[str, Node]


def replies_of(operation: Operation, translator: Translator) -> Replies:
    responses = dict(_responses(operation, translator))
    statuses = sorted(int(key) for key in responses if key.isdigit())
    keys = [key for key in responses if key[0] == "2"] or [key for key in responses if key == DEFAULT_REPLY]
    rejects = {status for status in statuses if status // 100 == 4} - _NOT_ABOUT_INPUTS
    if rejects and (rejects.isdisjoint(_USUAL_REJECTS) or "4XX" in responses or DEFAULT_REPLY in responses):
        rejects |= _USUAL_REJECTS
    ok = _ok(list(responses), keys)
    results = [_result(key, responses[key], operation, translator) for key in keys]
    known = [each for each in results if each is not None]
    typed = [each for each in known if each not in (t.NULL, t.ANY)]
    is_known = typed and len(known) == len(results) and operation.method != "HEAD" and max(ok, default=0) < 300
    lines = [it for key, node in responses.items() for it in _lines(key, node, operation, translator, key in keys)]
    accepting = {key: responses[key] for key in keys}
    result = t.either(known) if is_known else None
    return Replies(ok, sorted(rejects), result, _needed(lines), typed[0] if typed else None, accepting)


def _responses(operation: Operation, translator: Translator) -> Iterator[tuple[str, Node]]:
    first: dict[str, Node] = {}
    for written, node in operation.node["responses"].members().items():
        if REPLY_STATUS.fullmatch(key := written.upper().replace("DEFAULT", DEFAULT_REPLY)):
            response = translator.library.followed(node) or node.holding({})
            # Responses that say the same in the same words are read once, and so share their types.
            said = repr([response.document.path, *(_plain(response[part]) for part in ("content", "headers", "links"))])
            yield key, first.setdefault(said, response)
        elif not written.startswith("x-"):
            translator.library.warn(SchemaCode.MALFORMED_PART, node, f"`{written}` is no status, so it is left out.")


def _plain(node: Node) -> object:
    members = {key: _plain(each) for key, each in node.members().items()}
    return members or list(map(_plain, node.items())) or node.value


def _ok(every: list[str], successes: list[str]) -> list[int]:
    """No generated request is conditional, so none can rightly get 304, unless the document lists no success."""
    moved = [key for key in every if key[0] == "3" and (key != "304" or not any(it[0] == "2" for it in successes))]
    if not moved and ("2XX" in successes or DEFAULT_REPLY in successes):
        return []
    keys = (key.replace(DEFAULT_REPLY, "2XX") for key in (*successes, *moved))
    return sorted({status for key in keys for status in (_RANGES.get(key) or [int(key)])})


def _result(status: str, response: Node, operation: Operation, translator: Translator) -> t.Type | None:
    """None if the body is not JSON, or is not described."""
    if status in _EMPTY:
        return t.NULL
    offered = media_in(response["content"], translator.library)
    if (media := best_media(offered)) is None or not _is_json(media):
        return None
    alike = (each for name, each in offered.items() if essence(name) == essence(str(media.key)))
    bodies = dict.fromkeys(_body(each, f"{operation.hint}Result", translator) for each in alike)
    return None if None in bodies else t.either(each for each in bodies if each is not None)


def _is_json(media: Node) -> bool:
    name = str(media.key)
    return is_json(name) or (essence(name) == "*/*" and media["schema"]["type"].text not in ("string", "file"))


def _body(media: Node, hint: str, translator: Translator) -> t.Type | None:
    schema, name = media["schema"], str(media.key)
    kinds = translator.kinds_named(schema)
    if schema["format"].text == "binary" or schema["type"].text == "file":
        return None
    if is_json_lines(name):
        # Before `itemSchema`, documents described the list, or one line, or the whole as text.
        item = media["itemSchema"] or (schema if kinds == {"object"} else None)
        if item is not None:
            return t.ListType(translator.type_for(item, f"{hint}Item"))
        return translator.type_for(schema, hint) if kinds == {"array"} else None
    if schema and (_is_json(media) or (kinds - {"null"} == {"string"} and name.startswith("text/"))):
        return translator.type_for(schema, hint)
    if media["itemSchema"] or not kinds.isdisjoint(("object", "array")):
        message = f"A reply in `{essence(name)}` is not read, so only its media type is checked."
        translator.library.warn_once(SchemaCode.UNTRANSLATED_REQUEST, media, message)
    return None


def _lines(key: str, response: Node, operation: Operation, translator: Translator, is_success: bool) -> list[Response]:
    hint = operation.hint + ("Result" if is_success else f"Reply{capitalised(key)}")
    headers = tuple(_headers(response, hint, translator))
    by_media: dict[str, list[t.Type]] = {}
    for name, media in media_in(response["content"], translator.library).items():
        if not MEDIA_RANGE.fullmatch(essence(name)):
            message = "This is no media type, so a reply may have any."
            translator.library.warn(SchemaCode.MALFORMED_PART, media, message)
            name = "*/*"
        body = None if key in _EMPTY else _body(media, hint, translator)
        by_media.setdefault(essence(name), []).append(t.ANY if body is None else body)
    by_body: dict[t.Type | None, list[str]] = {}
    # A `reply` line cannot tell media types apart by their parameters, so it takes the body of any of them.
    for name, bodies in by_media.items():
        by_body.setdefault(None if t.ANY in bodies else t.either(dict.fromkeys(bodies)), []).append(name)
    found = [Response((key,), tuple(media), headers, body) for body, media in by_body.items()]
    return [
        attrs.evolve(it, media=()) if it.media == ("*/*",) else it for it in found or [Response((key,), (), headers)]
    ]


def _headers(response: Node, hint: str, translator: Translator) -> Iterator[t.Field]:
    for name, written in response["headers"].members().items():
        header = translator.library.followed(written)
        if header is None or name.lower() == "content-type" or not can_be_name(name):
            continue
        # Any text is a string, and a list or a record in a header has too many spellings to be read.
        is_plain = all(essence(each) == "text/plain" for each in header["content"].members())
        schema = schema_of(header, translator.library) if is_plain else header["schema"]
        is_required = header["required"].value is True
        is_read = translator.kinds_named(schema).isdisjoint(("array", "object")) and any(
            _HEADER_RULE.fullmatch(str(key)) or (key == "type" and each.text != "string")
            for key, each in schema.members().items()
        )
        if is_read or is_required:
            type = translator.type_for(schema, hint + capitalised(name)) if is_read else t.STRING
            yield t.Field(name, type, not is_required)


def _needed(lines: list[Response]) -> list[Response]:
    """One that checks nothing matters only if a wider one would take its place. Those that are alike are joined."""

    def checks(line: Response) -> bool:
        return bool(line.media or line.headers or line.body)

    wide = {line.statuses[0] for line in lines if checks(line)}
    alike: dict[Response, list[str]] = {}
    for line in lines:
        key = line.statuses[0]
        # Any 5xx fails, whatever it holds.
        if key[0] != "5" and (checks(line) or wide & {f"{key[0]}XX", DEFAULT_REPLY}):
            alike.setdefault(attrs.evolve(line, statuses=()), []).append(key)
    return [attrs.evolve(line, statuses=tuple(keys)) for line, keys in alike.items()]
