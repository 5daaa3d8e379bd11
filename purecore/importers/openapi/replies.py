"""An operation's responses: the statuses that accept, the ones that reject, and the type of the result."""

from __future__ import annotations

import re
from typing import NamedTuple

from purecore.importers.openapi.bodies import best_media
from purecore.importers.openapi.operations import Operation
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.translator import Translator
from purecore.model import types as t
from purecore.model.http.media import essence, is_json

_USUAL_REJECTS = {400, 422}
# These are about the caller or the moment, so they do not show that an input was checked.
_NOT_ABOUT_INPUTS = {401, 402, 403, 407, 408, 429}
_EMPTY = ("204", "205")


class Replies(NamedTuple):
    """With no `ok` or no `rejects`, the route has the usual ones."""

    ok: list[int]
    rejects: list[int]
    result: t.Type | None


def replies_of(operation: Operation, translator: Translator) -> Replies:
    responses = {key.upper(): node for key, node in operation.node["responses"].members().items()}
    statuses = sorted(int(key) for key in responses if re.fullmatch("[1-5][0-9][0-9]", key))
    accepting = [key for key in responses if re.fullmatch("2([0-9][0-9]|XX)", key)]
    ok = [] if "2XX" in responses else [status for status in statuses if status // 100 == (2 if accepting else 3)]
    rejects = {status for status in statuses if status // 100 == 4} - _NOT_ABOUT_INPUTS
    if rejects and (rejects.isdisjoint(_USUAL_REJECTS) or "4XX" in responses or "DEFAULT" in responses):
        rejects |= _USUAL_REJECTS
    results = [_result(key, responses[key], operation, translator) for key in accepting]
    known = [each for each in results if each is not None]
    is_known = len(known) == len(results) and any(each not in (t.NULL, t.ANY) for each in known)
    return Replies(ok, sorted(rejects), t.either(known) if is_known and operation.method != "HEAD" else None)


def _result(status: str, written: Node, operation: Operation, translator: Translator) -> t.Type | None:
    """None if the body is not JSON, or is not described."""
    if status in _EMPTY:
        return t.NULL
    response = translator.library.followed(written)
    media = None if response is None else best_media(response["content"])
    if media is None or not media["schema"] or media["schema"]["format"].text == "binary":
        return None
    if is_json(name := str(media.key)) or (essence(name) == "*/*" and media["schema"]["type"].text != "string"):
        return translator.type_for(media["schema"], f"{operation.hint}Result")
    return None
