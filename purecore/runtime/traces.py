"""A call and its reply as lines of a trace, which name things and hold no values."""

from __future__ import annotations

from purecore.model.logic.outcomes import REFUSED
from purecore.model.types.base import ViolationCode
from purecore.runtime.calls import Answer, Call, Reply
from purecore.runtime.results import Mark

# A target's own code for a rejection might hold a value.
_OUR_CODES = frozenset({*ViolationCode, REFUSED})


def marks_of(what: str, call: Call, reply: Reply) -> list[Mark]:
    marks = [Mark(str(what), call.name, tuple(call.inputs))]
    if reply.calls:
        marks += [Mark("call", name) for name in reply.calls]
    if reply.saves:
        marks += [Mark("save", save.entity, tuple(save.fields)) for save in reply.saves]
    outputs = call.artifact.outputs if call.artifact is not None and reply.accepted else ()
    note = "" if reply.status is None else str(reply.status)
    if reply.code is not None and (reply.answer is Answer.BROKEN or reply.code in _OUR_CODES):
        note = reply.code
    marks.append(Mark("reply", reply.answer.value, tuple([output.name for output in outputs]), note))
    return marks
