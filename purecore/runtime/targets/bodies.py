"""Reads the body of a response by its media type and its charset."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress

from purecore.model import types as t
from purecore.model.http.media import essence, is_json, is_json_lines
from purecore.model.http.operations import Operation, reply_in
from purecore.model.logic.artifacts import Artifact
from purecore.model.source.spans import BYTE_ORDER_MARK
from purecore.model.values import Value
from purecore.runtime.targets.protocol import MALFORMED, parse_json

_CHARSET = re.compile(r';\s*charset\s*=\s*"?([^";\s]+)', re.IGNORECASE)


def decoded(body: bytes | bytearray, content_type: str) -> tuple[str, str]:
    """The text, and why it cannot be the JSON that its media type says."""
    if named := _CHARSET.search(content_type):
        with suppress(LookupError, ValueError):
            if codecs.lookup(named[1]).name != "utf-8":
                return body.decode(named[1], "replace"), ""
    text = body.decode("utf-8", "replace")
    is_damaged = "\ufffd" in text and "json" in essence(content_type) and text.encode() != body
    return text.removeprefix(BYTE_ORDER_MARK), "The body is not JSON, since it is not UTF-8." if is_damaged else ""


def read_body(text: str, media_type: str, artifact: Artifact, status: int) -> tuple[Value, str]:
    """The value, and why it is not what its media type says. Many servers send JSON under another name, or none."""
    if media_type and not (is_json(media_type) or is_json_lines(media_type)) and _is_text(artifact, status, media_type):
        return text, ""
    try:
        if is_json_lines(media_type):
            lines = (each.strip("\x1e\r \t") for each in text.split("\x1e" if text[:1] == "\x1e" else "\n"))
            return [parse_json(each) for each in lines if each.strip()], ""
        return (parse_json(text) if text else None), ""
    except MALFORMED as error:
        return text, f"The body is not JSON: {error}." if "json" in media_type else ""


def _is_text(artifact: Artifact, status: int, media_type: str) -> bool:
    declared = artifact.result_type
    if isinstance(artifact, Operation) and (replies := artifact.replies_for(status)):
        reply = reply_in(replies, media_type)
        declared = reply.body if reply is not None and reply.body is not None else declared
    return t.is_text(declared)
