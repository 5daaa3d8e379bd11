"""The lines of the JSON Lines protocol, as the runtime writes and reads them."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from decimal import Decimal
from time import perf_counter
from typing import Any, NoReturn

from purecore.model import types as t
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import Flow
from purecore.model.logic.outcomes import Save
from purecore.model.plan.plan import Plan
from purecore.model.values import MOST_DIGITS, Temporal, Value, temporal_text, value_text
from purecore.model.values.json_values import Json, decode_value
from purecore.runtime.attributes import ATTRIBUTES, Attributes
from purecore.runtime.calls import EXECUTION, PLAINLY, Answer, Call, Reply, broken
from purecore.runtime.checks.holding import ALTERED

PROTOCOL = 1
# An object that a call needs did not outlive its process.
LOST = "lost"
# What `decode_value`, `json` and the readers below raise for text that is not what it should be.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)

# Those of a Python function that has simply returned, which is spared the search for all the others.
_USUAL_MEMBERS = {"id", "result", "saves", "calls", "seconds"}

Encode = Callable[[Value], Json]


def _exact(text: str) -> Decimal:
    number = Decimal(text)
    if not number.is_finite() or abs(number.adjusted()) > MOST_DIGITS:
        raise ValueError(f"{text[:20]} is no number that can be compared")
    return number


def _no_constant(text: str) -> NoReturn:
    raise ValueError(f"{text} is not JSON")


def _checked_number(members: dict[str, Any]) -> dict[str, Any]:
    if "$number" in members:
        _exact(members["$number"])
    return members


parse_json = json.JSONDecoder(parse_float=_exact, parse_constant=_no_constant).decode
parse_line = json.JSONDecoder(parse_float=_exact, parse_constant=_no_constant, object_hook=_checked_number).decode


def tagged(value: Value) -> Json:
    """For a Python target, which gets a `Decimal`, a `date` or a `datetime` back as such."""
    if isinstance(value, dict):
        return {f"${key}" if key.startswith("$") else key: tagged(member) for key, member in value.items()}
    if isinstance(value, list):
        return [tagged(item) for item in value]
    if isinstance(value, Decimal):
        return {"$decimal": format(value, "f")}
    if isinstance(value, Temporal):
        return {f"${type(value).__name__}": temporal_text(value)}
    return value


def start_request(plan: Plan) -> dict[str, Json]:
    artifacts = plan.program.artifacts if plan.program else {}
    described: Json = {name: _described(artifact) for name, artifact in artifacts.items()}
    request: dict[str, Json] = {"op": "start", "protocol": PROTOCOL, "suite": plan.suite}
    return request | {"execution": dict(EXECUTION), "artifacts": described}


def _described(artifact: Artifact) -> Json:
    events = artifact.events.values() if isinstance(artifact, Flow) else ()
    return {
        "outputs": [each.name for each in artifact.outputs],
        "takes": _enum_texts(artifact.input_type, *map(t.RecordType, events)),
        "gives": _enum_texts(artifact.result_type),
        "calls": isinstance(artifact, Flow),
    }


def _enum_texts(*types: t.Type) -> Json:
    enums = (part for each in types for part in t.walk(each) if isinstance(part, t.EnumType))
    return list(dict.fromkeys(member for each in enums for member in each.members if isinstance(member, str)))


def call_request(call: Call, encode: Encode) -> dict[str, Json]:
    request: dict[str, Json] = {"op": "call", "name": call.name, "inputs": encode(dict(call.inputs)), "key": call.key}
    if call.arguments is not None:
        request["arguments"] = encode(list(call.arguments))
    if call.events is not None:
        request["events"] = [{"name": step.event, "arguments": encode(dict(step.arguments))} for step in call.events]
    if call.goes_on:
        request["go_on"] = True
    if call.objects is not None:
        used: dict[str, Any] = {
            n: v for n, v in call.objects._asdict().items() if v or (n == "stored" and v is not None)
        }
        request["objects"] = used
    if call.marker:
        request["marker"] = call.marker
    if call.credentials:
        request["auth"] = {each.name: each.prefix + each.secret for each in call.credentials}
    if call.denials:
        request["deny"] = list(call.denials)
    if call.options is PLAINLY:
        return request
    return request | {name: value for name, value in call.options._asdict().items() if value and name != "doomed"}


def read_reply(line: Mapping[str, Any], *, has_wrappers: bool = False) -> Reply:
    reply = Reply(Answer.ACCEPTED, decode_value(line.get("outputs", line.get("result"))))
    if line.keys() == _USUAL_MEMBERS and line["saves"] == line["calls"] == [] and not has_wrappers:
        reply.saves, reply.calls, reply.seconds = [], [], float(line["seconds"])
        return reply
    if line.get("unknown"):
        reply.answer, reply.message = Answer.UNKNOWN, _text(line.get("message", ""))
        reply.code = LOST if line.get(LOST) else None
    elif "exited" in line:
        reply.answer, reply.code, reply.message = Answer.BROKEN, "gave_up", _text(line["exited"])
    elif "garbage" in line:
        reply.answer, reply.code, reply.message = Answer.BROKEN, "garbage", _text(line["garbage"])
    elif line.get("error") is not None:
        reply.answer, reply.message = Answer.CRASHED, _text(line["error"])
    elif (rejected := line.get("rejected")) not in (None, False):
        said = {} if rejected is True else rejected
        reply.answer, reply.message = Answer.REJECTED, _text(said.get("message") or "")
        reply.parameter, reply.code = (None if said.get(n) is None else _text(said[n]) for n in ("parameter", "code"))
        reply.type_error = bool(said.get("type_error"))
    if "classes" in line:
        reply.classes = _texts(line["classes"])
    if "shown" in line:
        reply.shown = {name: decode_value(value) for name, value in line["shown"].items()}
    if has_wrappers:
        attributes = Attributes()
        reply.result = attributes.unwrapped(reply.result)
        shown = {name: attributes.unwrapped(value) for name, value in (reply.shown or {}).items()}
        reply.shown = shown | {ATTRIBUTES: attributes}
    if line.get("altered") and reply.accepted:
        reply.code, reply.message = ALTERED, "\n".join(_texts(line["altered"]))
    if "stored" in line:
        reply.stored = _text(line["stored"])
    if "saves" in line:
        reply.saves = [read_save(save) for save in _listed(line["saves"])]
    if "calls" in line:
        reply.calls = _texts(line["calls"])
    if "failed_rules" in line:
        reply.failed_rules = _texts(line["failed_rules"])
    if "states" in line:
        reply.states = _texts(line["states"])
    if "refused" in line:
        reply.refused = list(map(int, _listed(line["refused"])))
        reply.answer = Answer.REJECTED if reply.refused and reply.accepted else reply.answer
    if "events" in line:
        reply.events = _texts(line["events"])
    if "denied" in line:
        reply.denied = [(_text(each["denial"]), _text(each["what"])) for each in _listed(line["denied"])]
    if line.get("state") is not None or reply.states:
        reply.state = _text(line.get("state") or reply.states[-1])
    reply.traceback, reply.text = _text(line.get("traceback", "")), _text(line.get("log", ""))
    reply.lines, reply.seconds = int(line.get("lines", 0)), float(line.get("seconds", 0))
    return reply


def of_call(call: Call, reply: Reply, began: float | None) -> Reply:
    if began is not None:
        reply.seconds = perf_counter() - began
    if reply.answer is Answer.UNKNOWN and reply.code != LOST:
        return broken("missing", reply.message or f"The target has no `{call.name}`.")
    return reply


def read_save(save: Mapping[str, Any]) -> Save:
    fields = decode_value(save["fields"])
    if not isinstance(fields, dict):
        raise TypeError("a save's `fields` must be an object")
    return Save(_text(save["entity"]), fields)


def _listed(items: Any) -> list[Any]:
    if not isinstance(items, list):
        raise TypeError("a list is needed")
    return items


def _texts(items: Any) -> list[str]:
    return [_text(item) for item in _listed(items)]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else value_text(decode_value(value))
