"""What is sent to a target, and what comes back, whatever the target is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import attrs

from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import WalkStep
from purecore.model.logic.outcomes import Save
from purecore.model.plan.services import Carrier
from purecore.model.values import Path, Value

# The code of a crash of the declared logic itself, where nothing was raised.
NO_RESULT = "no_result"
# The code of a call whose arguments its function has no parameters for.
UNBOUND = "unbound"
EXECUTION = {"test": True, "ephemeral": True, "persist_payload": False, "persist_events": False}
LARGEST_REPLY = 16 * 2**20
# The statuses which say that a record does not exist.
GONE = (404, 410)


class Credential(NamedTuple):
    """One credential, ready to send: `prefix + secret`."""

    carrier: Carrier
    name: str
    prefix: str
    secret: str


class CallOptions(NamedTuple):
    """How a call is made. `crash_at` ends a Python target at that line of the call, or else just before it replies."""

    concurrent: bool = False
    count_lines: bool = False
    crash_at: int | None = None
    # The runtime is about to kill the target.
    doomed: bool = False
    # To force a race, one call to a Python target waits before this step of its code, while another `overtakes` it.
    pause_at: int | None = None
    overtakes: bool = False
    count_steps: bool = False


PLAINLY = CallOptions()
CONCURRENTLY = CallOptions(concurrent=True)


class ObjectUse(NamedTuple):
    """What a call has to do with the objects that a target keeps for one script, which are those of its `scope`.

    A path starts with the name of an object.
    """

    scope: int
    # The names under which the result is kept.
    keep: tuple[str, ...] = ()
    # The object whose method is called.
    on: Path | None = None
    # Each place among `arguments` or `inputs` where an object stands in for its value, and that object.
    references: tuple[tuple[Path, Path], ...] = ()
    # The objects to be read again after the call, and the properties that are read of any.
    show: tuple[str, ...] = ()
    properties: tuple[str, ...] = ()
    # Nothing reads the result as data, so an iterator must be left as it is.
    unread: bool = False
    # In a chaos test, the objects as they were before the call, for a process that has started since.
    stored: str | None = None
    # The arguments that are written in the step, where a fraction is a float unless the function says otherwise.
    literals: tuple[Path, ...] = ()
    # Several workers call these objects at once, so no one thread can be theirs.
    shared: bool = False


@attrs.define
class Call:
    """`artifact` is None for a name that the suite does not declare.

    A scenario gives `arguments` by position. They are then the first of `inputs`, if the artifact is declared.
    """

    name: str
    artifact: Artifact | None
    inputs: Mapping[str, Value]
    key: str
    arguments: Sequence[Value] | None = None
    events: Sequence[WalkStep] | None = None
    credentials: Sequence[Credential] = ()
    anonymous: bool = False
    # Whose credentials they are, if not the suite's own.
    user: str | None = None
    denials: Sequence[str] = ()
    # The marker among the inputs, which the target may watch for in SQL and shell commands.
    marker: str | None = None
    options: CallOptions = PLAINLY
    # An earlier call had this very mapping as its inputs, so a target may keep what it makes of them.
    recurs: bool = False
    objects: ObjectUse | None = None
    # The media type with which to label the body, in place of its own.
    content: str | None = None
    # The runtime has seen that the inputs keep the contract.
    is_valid: bool = False

    @property
    def goes_on(self) -> bool:
        """Whether the flow is to be sent the rest of its events after it refuses one."""
        return any(step.refused for step in self.events or ())


class Answer(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    # An exception, or a status that the route does not name.
    CRASHED = "crashed"
    # The target hung, exited or answered garbage, or lacks what was called.
    BROKEN = "broken"
    # This sort of target has no way to do what was asked.
    UNKNOWN = "unknown"


@attrs.define
class Reply:
    """Whatever is None could not be observed. For a declared artifact, `result` and `outputs` have its types."""

    answer: Answer
    result: Value = None
    message: str = ""
    # A rejection's, where the target says. For `BROKEN`, the code is `timeout`, `exited`, `garbage` and so on.
    parameter: str | None = None
    code: str | None = None
    # A `TypeError` rejects only a value that is missing or of the wrong type.
    type_error: bool = False
    # The class of the exception, and then its bases.
    classes: Sequence[str] = ()
    traceback: str = ""
    # The objects that were read again, and all that are kept in a form that only the target can read.
    shown: Mapping[str, Value] | None = None
    stored: str | None = None
    outputs: Mapping[str, Value] | None = None
    failed_rules: Sequence[str] | None = None
    state: str | None = None
    # A flow's state at its start, and after each event that it took or went on after.
    states: Sequence[str] = ()
    # The places of the events that it refused and went on after. The rest of the rejection is that of the first.
    refused: Sequence[int] = ()
    saves: Sequence[Save] | None = None
    calls: Sequence[str] | None = None
    events: Sequence[str] = ()
    # Each denial that the target ran into, with what it tried.
    denied: Sequence[tuple[str, str]] = ()
    status: int | None = None
    headers: Mapping[str, str] | None = None
    # The body of a response, or what a Python target logged.
    text: str = ""
    # How many lines or steps the call ran, if it was asked to count them.
    lines: int = 0
    seconds: float = 0.0
    # Those in the call and in this reply.
    secrets: Sequence[str] = ()

    @property
    def accepted(self) -> bool:
        return self.answer is Answer.ACCEPTED

    @property
    def took_effect(self) -> bool:
        """A server that answers 200 where the route says 201 has still done the work."""
        return self.accepted or (self.answer is Answer.CRASHED and self.status is not None and self.status < 300)


def broken(code: str, message: str) -> Reply:
    return Reply(Answer.BROKEN, code=code, message=message)
