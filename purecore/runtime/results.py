"""Verdicts, and what a run says about each thing that it checked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from purecore.errors import JobError
from purecore.model.plan.places import Anchor, Place
from purecore.model.plan.settings import Kind


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    UNCHECKED = "unchecked"


class Unrunnable(JobError):
    """The run cannot start or go on."""


class Interrupted(Exception):
    """The user has asked the run to stop."""


class Finding(NamedTuple):
    """Why something did not pass. `code` is one of our own words, so history may keep it; the rest may hold values."""

    verdict: Verdict
    code: str
    message: str
    details: tuple[tuple[str, str], ...] = ()
    # Those that it may quote. A long test reports at its end, when the session has forgotten its early secrets.
    secrets: tuple[str, ...] = ()
    # The part of the test that it is about, for finding its line in the source.
    anchor: Anchor | None = None

    def hiding(self, secrets: Iterable[str]) -> Finding:
        return self._replace(secrets=(*self.secrets, *secrets))

    def saying(self, lead: str) -> Finding:
        return self._replace(message=f"{lead} {self.message}")

    def showing(self, **details: str) -> Finding:
        return self._replace(details=(*self.details, *details.items()))


def failed(code: str, message: str, **details: str) -> Finding:
    return Finding(Verdict.FAILED, code, message, tuple(details.items()))


def error(code: str, message: str, **details: str) -> Finding:
    return Finding(Verdict.ERROR, code, message, tuple(details.items()))


def unchecked(message: str) -> Finding:
    return Finding(Verdict.UNCHECKED, "unobservable", message)


class Stopped(Exception):
    """A check could not go on, as when a fixture fails. The finding becomes its result."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


class Mark(NamedTuple):
    """One line of a trace. It holds names, never values.

    `what` is `fixture`, `send`, `step`, `refusal`, `call`, `save`, `reply`, `renewal`, `fault` or `cleanup`. A step's
    `note` is `passed`, `failed`, `attempted` or `untried`.
    """

    what: str
    name: str
    fields: tuple[str, ...] = ()
    note: str = ""


class Result(NamedTuple):
    """`message` and `details` may hold values, with secrets masked. History keeps them only on request."""

    test: str
    kind: Kind
    case: str
    verdict: Verdict
    message: str = ""
    code: str = ""
    title: str = ""
    seconds: float = 0.0
    trace: tuple[Mark, ...] = ()
    details: tuple[tuple[str, str], ...] = ()
    metrics: Mapping[str, float] | None = None
    # Known only for what did not pass, in a run from source.
    place: Place | None = None
