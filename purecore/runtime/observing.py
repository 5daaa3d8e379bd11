"""What a Python target uses to tell the runtime about a call. Outside a run, recording does nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from logging import LogRecord


class Rejected(ValueError):
    """Raise this to refuse a call. If `parameter` or `code` is given, it must be the one that the case expects."""

    def __init__(self, parameter: str | None = None, code: str | None = None, message: str = "") -> None:
        super().__init__(parameter, code, message)
        self.parameter = parameter
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return ": ".join(str(part) for part in (self.parameter, self.code, self.message) if part)


class CurrentCall(NamedTuple):
    """`key` is the same when a call is sent again on purpose. `auth` has the value of each `auth` line, by name."""

    key: str
    auth: Mapping[str, str]


class Observation:
    """All that one call has done so far."""

    def __init__(self, call: CurrentCall, on_save: Callable[[str, Mapping[str, object]], None]) -> None:
        self.call = call
        self.on_save = on_save
        self.calls: dict[str, None] = {}
        self.events: list[str] = []
        self.denied: list[tuple[str, str]] = []
        self.logged: list[LogRecord] = []


OBSERVATION: ContextVar[Observation] = ContextVar("observation")
# A thread that the target starts inherits no context, so what it does counts for the call that began last.
IN_PROGRESS: list[Observation] = []


def observation() -> Observation | None:
    return OBSERVATION.get(None) or next(iter(IN_PROGRESS[-1:]), None)


def record_save(entity: str, /, **fields: object) -> None:
    """Report that a record has been written."""
    if observed := observation():
        observed.on_save(entity, fields)


def record_event(name: str, /) -> None:
    """Report that an event has been published."""
    if observed := observation():
        observed.events.append(str(name))


def current_call() -> CurrentCall | None:
    """The call that the runtime is making, or None outside one."""
    observed = observation()
    return observed.call if observed else None
