"""Whether the inputs reached a Python function as the case has them, in the types that the function declares."""

from __future__ import annotations

from purecore.model.types.base import ViolationCode
from purecore.runtime.results import Finding, Verdict, failed
from purecore.runtime.transcript import Transcript

# The code of a call that was never made, and of the finding that a case therefore has no verdict.
# The reply has a traceback if the class of an argument crashed.
UNHELD = "unheld"
# The code of an accepted call whose inputs changed on the way. Its message has a line with the path of each.
ALTERED = "altered"
# What Python itself answers with a `TypeError`.
OF_SHAPE = (ViolationCode.WRONG_TYPE, ViolationCode.MISSING, ViolationCode.UNKNOWN_FIELD)


def held_as_sent(transcript: Transcript) -> Finding | None:
    """What a type refuses or mends, the function has neither refused nor accepted."""
    step, reply = transcript.step, transcript.reply
    if reply.code not in (UNHELD, ALTERED) or reply.status is not None or reply.denied:
        return None
    expected = step.expect.rejected
    if reply.code == ALTERED:
        if expected is None or not any(_overlap(expected.parameter, path) for path in reply.message.splitlines()):
            return None
    elif expected is None and step.marker is None:
        message = "The function's own types cannot hold these inputs, which the suite allows."
        return failed("type_refused", message, actual=reply.message)
    elif reply.traceback and expected is not None and expected.code not in OF_SHAPE:
        message = "The argument's class crashed on a value of the right type, where it should refuse it."
        return failed("crashed", message, actual=reply.message, traceback=reply.traceback)
    return Finding(Verdict.UNCHECKED, UNHELD, "The function's own types cannot hold these inputs.")


def _overlap(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    return f"{longer}.".startswith((f"{shorter}.", f"{shorter}["))
