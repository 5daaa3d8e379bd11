"""Reads what a target returned as an artifact's outputs, in whichever of the usual shapes it came."""

from __future__ import annotations

from collections.abc import Mapping
from urllib.parse import unquote

from purecore.model.http.operations import Operation
from purecore.model.logic.artifacts import RESULT, Artifact, Validation, ValidationSet
from purecore.model.logic.contracts import value_at
from purecore.model.logic.flows import Flow
from purecore.model.source.casing import snake_case
from purecore.model.types import alternatives
from purecore.model.types.validation import typed
from purecore.model.values import Value
from purecore.runtime.calls import Reply

_VERDICT_NAMES = (RESULT, "bool_result", "valid", "ok")
_STATE_NAMES = ("terminal", "state")


def shape(artifact: Artifact, reply: Reply) -> None:
    """Fill in `outputs`, and make `result` what expressions see. What fits no shape is left for judging."""
    returned = reply.result
    if isinstance(artifact, Flow) and reply.state is None:
        reply.state = _state(artifact, returned)
    if isinstance(artifact, Validation | ValidationSet):
        returned = _verdict(returned, reply) if isinstance(artifact, ValidationSet) else returned
        if isinstance(returned, dict):
            returned = next((returned[name] for name in _VERDICT_NAMES if name in returned), returned)
    if artifact.named_outputs:
        returned = _named(artifact, returned)
        if isinstance(returned, dict):
            reply.result = reply.outputs = _typed_outputs(artifact, returned)
        else:
            reply.result, reply.outputs = returned, {}
        return
    is_as_sent = isinstance(artifact, Operation) and reply.status is not None
    if artifact.outputs and isinstance(returned, dict) and RESULT in returned and not is_as_sent:
        is_record = any(branch.has_shape(returned) for branch in alternatives(artifact.result_type))
        returned = returned if is_record and not isinstance(artifact, Flow) else returned[RESULT]
    reply.result = typed(artifact.result_type, returned)
    reply.outputs = {RESULT: reply.result}


def add_fields(operation: Operation, inputs: Mapping[str, Value], reply: Reply) -> None:
    """Those of its `adds` lines. They are no part of the outputs, which stay as they came."""
    segment = (reply.headers or {}).get("Location", "").partition("#")[0].partition("?")[0].rstrip("/").rpartition("/")
    added = {
        each.name: value_at(dict(inputs), each.path) if each.path else unquote(segment[2])
        for each in operation.additions
    }
    own = reply.result if isinstance(reply.result, dict) else {}
    reply.result = own | {
        name: value for name, value in added.items() if own.get(name) is None and value not in (None, "")
    }


def _state(flow: Flow, returned: Value) -> str | None:
    if isinstance(returned, dict):
        taken = {output.name for output in flow.outputs}
        returned = next((returned[name] for name in _STATE_NAMES if name in returned and name not in taken), None)
    elif flow.outputs:
        return None
    return returned if isinstance(returned, str) else None


def _verdict(returned: Value, reply: Reply) -> Value:
    """A validation set may answer with the names of the rules that failed."""
    names = returned.get("failed_rules") if isinstance(returned, dict) else returned
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        return returned
    reply.failed_rules = [str(name) for name in names]
    return returned if isinstance(returned, dict) and not returned.keys().isdisjoint(_VERDICT_NAMES) else not names


def _typed_outputs(artifact: Artifact, returned: dict[str, Value]) -> dict[str, Value]:
    """An output may come under its name in snake case. Whatever else is there stays as it is."""
    outputs = dict(returned)
    for output in artifact.outputs:
        name = output.name if output.name in returned else snake_case(output.name)
        if name in returned:
            outputs[output.name] = typed(output.type, returned[name])
    return outputs


def _named(artifact: Artifact, returned: Value) -> Value:
    if isinstance(returned, dict):
        return returned
    names = [output.name for output in artifact.outputs]
    if returned is None:
        return dict.fromkeys(names)
    if len(names) == 1:
        return {names[0]: returned}
    if isinstance(returned, list) and len(returned) == len(names):
        return dict(zip(names, returned, strict=True))
    return returned
