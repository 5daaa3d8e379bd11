"""What a target can do and show. The runtime asks this, and never which target it has."""

from __future__ import annotations

from enum import StrEnum

from purecore.runtime.options import MODEL, Options


class Capability(StrEnum):
    # It runs real code, not the declared logic. So generated cases can fail on it, its actions have results, and its
    # calls need credentials and clean-up.
    CODE = "code"
    # Its replies have an HTTP status.
    STATUS = "status"
    # A call can be ended at a chosen line.
    LINES = "lines"
    # A call can be held at a chosen step while another runs.
    RACES = "races"
    # The SQL and the shell commands that a call runs are seen.
    COMMANDS = "commands"
    # `call_each` is quicker than a call at a time.
    BATCHES = "batches"
    # It can run in the caller's own process, as under pytest.
    IN_PROCESS = "in_process"


_BY_SCHEME = {
    "python": (
        Capability.CODE,
        Capability.LINES,
        Capability.RACES,
        Capability.COMMANDS,
        Capability.BATCHES,
        Capability.IN_PROCESS,
    ),
    "http": (Capability.CODE, Capability.STATUS),
    "https": (Capability.CODE, Capability.STATUS),
    MODEL: (),
}


def capabilities_of(options: Options) -> frozenset[Capability]:
    """They are known before the target starts."""
    found = frozenset(_BY_SCHEME.get(options.target.partition(":")[0].lower(), (Capability.CODE,)))
    return found - {Capability.BATCHES} if options.python.stops_at_failures else found


def runs_code(options: Options) -> bool:
    return Capability.CODE in capabilities_of(options)
