"""Whether a reply is as it is declared: its result's type, and the `reply` line of its status. Every fault is told."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from purecore.model import types as t
from purecore.model.http.media import essence, is_json, is_json_lines
from purecore.model.http.operations import Operation, Response, reply_in
from purecore.model.logic.artifacts import RESULT, Artifact
from purecore.model.logic.flows import Flow
from purecore.model.plan.channels import reads_as_valid
from purecore.model.types.base import ViolationCode
from purecore.model.types.printing import type_text
from purecore.model.types.validation import fits, validate
from purecore.model.values import Path, Value, value_text
from purecore.runtime.calls import Reply
from purecore.runtime.checks.reading import Headers
from purecore.runtime.results import Finding, failed, unchecked
from purecore.runtime.transcript import Step, Transcript

BROKEN_REPLY = "result_type"
_MOST_TOLD = 40
_INDEX = re.compile(r"\[[0-9]+\]")


class Fault(NamedTuple):
    """`message` holds no value. `path` is where in the result the fault lies, if it is in the result."""

    message: str
    expected: str
    actual: str
    path: Path | None = None


def as_declared(transcript: Transcript) -> Finding | None:
    return unlike_declaration(transcript.step, transcript.reply)


def unlike_declaration(step: Step, reply: Reply) -> Finding | None:
    """The message has a line for each fault, and so have `expected` and `actual`."""
    # One fault of each item of a list is told once.
    distinct: dict[str, Fault] = {}
    for fault in faults_of(step, reply):
        distinct.setdefault(_INDEX.sub("[]", fault.message), fault)
    if not (told := list(distinct.values())[:_MOST_TOLD]):
        return None
    shown = {name: "\n".join(getattr(each, name) for each in told) for name in ("expected", "actual")}
    return failed(BROKEN_REPLY, "\n".join(each.message for each in told), **shown)


def in_a_typed_form(transcript: Transcript) -> Finding | None:
    artifact, reply = transcript.step.artifact, transcript.reply
    assert isinstance(artifact, Operation)
    line = _other_form(artifact.replies_for(reply.status or 0), reply)
    if line is None:
        return None
    media = _media_in(_headers_of(reply))
    if line.body is not None and _is_read(line, media):
        return None
    # Many servers send the same JSON, or the same text, under several media types.
    if not any(_in_result(transcript.step, artifact, reply)):
        return None
    return unchecked(f"The reply came as `{media}`, so the type of its JSON form could not be checked.")


def faults_of(step: Step, reply: Reply) -> Iterator[Fault]:
    if (artifact := step.artifact) is None:
        return
    replies: Sequence[Response] = ()
    if isinstance(artifact, Operation) and reply.status is not None:
        if reply.accepted and artifact.http and artifact.http.ok and reply.status not in artifact.http.ok:
            wanted = " or ".join(map(str, artifact.http.ok))
            yield Fault(f"The status is {reply.status}, which the route does not list.", wanted, str(reply.status))
        if replies := artifact.replies_for(reply.status):
            yield from _unlike(replies, reply, has_body=artifact.http is None or artifact.http.method != "HEAD")
    if reply.took_effect and step.expect.rejected is None and _other_form(replies, reply) is None:
        yield from _in_result(step, artifact, reply)


def _headers_of(reply: Reply) -> Headers:
    return Headers(reply.headers.items() if reply.headers else ())


def _media_in(headers: Headers) -> str:
    return essence(str(headers.get("Content-Type", "")))


def _other_form(replies: Sequence[Response], reply: Reply) -> Response | None:
    """The line of the reply's media type, if the result's type describes a JSON form and the reply has another."""
    own = [essence(media) for each in replies if each.body is None for media in each.media if is_json(media)]
    if not own or sum(len(each.media) for each in replies) == len(own):
        return None
    if (media := _media_in(_headers_of(reply))) in own:
        return None
    line = reply_in(list(replies), media)
    return line if line and line.media else None


def _unlike(replies: Sequence[Response], reply: Reply, *, has_body: bool) -> Iterator[Fault]:
    media = _media_in(headers := _headers_of(reply))
    chosen = reply_in(list(replies), media)
    has_body = has_body and reply.status not in (204, 205, 304)
    # Text that is empty needs no media type.
    is_empty_text = not (media or reply.text) and any(it.startswith("text/") for each in replies for it in each.media)
    if chosen is None and has_body and not is_empty_text:
        wanted = " or ".join(each for it in replies for each in it.media)
        yield Fault(f"The media type is not one that a {reply.status} reply has.", wanted, media or "absent")
    for header in (chosen or replies[0]).headers:
        if (text := headers.get(header.name)) is None:
            if not header.optional:
                yield Fault(f"The header `{header.name}` is missing.", "present", "absent")
        elif not reads_as_valid(header.type, text):
            yield Fault(f"The header `{header.name}` does not fit its type.", type_text(header.type), "other text")
    if chosen and chosen.body and has_body and _is_read(chosen, media):
        body = reply.result if reply.outputs is None else reply.outputs.get(RESULT, reply.result)
        if is_json(media) and not reply.text.strip():
            yield Fault("The body is empty.", type_text(chosen.body), "no body", ())
        else:
            yield from _misfits(chosen.body, body, (), is_exact=True)


def _is_read(line: Response, media: str) -> bool:
    """Only JSON and plain text can be read as a value."""
    is_text = line.body is not None and t.is_text(line.body)
    return is_json(media) or is_json_lines(media) or not line.media or is_text


def _in_result(step: Step, artifact: Artifact, reply: Reply) -> Iterator[Fault]:
    given = reply.outputs or {}
    # A flow that waits in a state has yet to set its outputs.
    if isinstance(artifact, Flow) and reply.state not in (None, *artifact.terminals):
        return
    for output in artifact.outputs:
        name, value = output.name, given.get(output.name)
        if (output.optional if name not in given else fits(output.type, value)) or name in (step.expect.outputs or ()):
            continue
        path = (name,) if artifact.named_outputs else ()
        if name not in given and not t.is_nullable(output.type):
            yield Fault(f"The result has no `{name}`.", type_text(output.type), value_text(reply.result), path)
        else:
            yield from _misfits(output.type, value, path, is_exact=step.settings.tolerance is None)


def _misfits(type: t.Type, value: Value, path: Path, *, is_exact: bool) -> Iterator[Fault]:
    for found in validate(type, value, (RESULT, *path)):
        if is_exact or found.code is not ViolationCode.BAD_STEP:
            actual = "absent" if found.code is ViolationCode.MISSING else value_text(found.actual)
            yield Fault(f"`{found.parameter}` does not fit its type.", found.expected, actual, found.path[1:])
