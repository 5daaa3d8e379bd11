"""Reads what a target returned as an artifact's outputs, in whichever of the usual shapes it came."""

from __future__ import annotations

from purecore.model.artifacts import RESULT, Artifact, Validation, ValidationSet
from purecore.model.casing import snake_case
from purecore.model.flows import Flow
from purecore.model.types import alternatives
from purecore.model.validation import has_shape, typed
from purecore.model.values import Value
from purecore.runtime.calls import Reply

_VERDICT_NAMES = (RESULT, "bool_result", "valid", "ok")
_STATE_NAMES = ("terminal", "state")


def shape(artifact: Artifact, reply: Reply) -> None:
    """Fill in `outputs`, and make `result` what expressions see. What fits no shape is left for judging."""
    if reply.outputs is not None:
        return
    returned = reply.result
    if isinstance(artifact, Flow) and reply.state is None:
        reply.state = _state(artifact, returned)
    if isinstance(artifact, Validation | ValidationSet):
        returned = _verdict(returned, reply) if isinstance(artifact, ValidationSet) else returned
        if isinstance(returned, dict):
            returned = next((returned[name] for name in _VERDICT_NAMES if name in returned), returned)
    if artifact.named_outputs:
        returned = _named(artifact, returned)
    elif artifact.outputs and isinstance(returned, dict) and RESULT in returned:
        is_record = any(has_shape(branch, returned) for branch in alternatives(artifact.result_type))
        returned = returned if is_record and not isinstance(artifact, Flow) else returned[RESULT]
    reply.result = result = typed(artifact.result_type, returned)
    if artifact.named_outputs:
        reply.outputs = result if isinstance(result, dict) else {}
    else:
        reply.outputs = {RESULT: result}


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


def _named(artifact: Artifact, returned: Value) -> Value:
    names = [output.name for output in artifact.outputs]
    if isinstance(returned, dict):
        respelt = {name: returned[snake_case(name)] for name in names if snake_case(name) in returned}
        return respelt | returned
    if returned is None:
        return dict.fromkeys(names)
    if len(names) == 1:
        return {names[0]: returned}
    if isinstance(returned, list) and len(returned) == len(names):
        return dict(zip(names, returned, strict=True))
    return returned
