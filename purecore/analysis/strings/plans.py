"""Settles, with no seed, whether a string can be found and how. A key then only varies the value."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from purecore.analysis.seeding import Key
from purecore.analysis.strings.wanted import MAX_BYTES, Wanted
from purecore.analysis.strings.words import Draws
from purecore.model.coverage import Reason

# One way to try for a string. What it gives is unconfirmed.
Attempt: TypeAlias = Callable[[Draws], str | None]

_TRIALS = 4
# Some attempts succeed only by luck, as when a pattern fixes the check digits.
_PATIENCE = 400
# The characters that may be spent on luck.
_EFFORT = 10_000


class Plan(NamedTuple):
    wanted: Wanted
    attempt: Attempt
    # A string that the attempt once gave, for a key with no luck.
    witness: str

    def make(self, draws: Draws) -> str:
        for _ in range(_tries(len(self.witness))):
            text = self.attempt(draws)
            if text is not None and self.wanted.admits(text) and _is_small(text):
                return text
        return self.witness


def choose_plan(wanted: Wanted, attempts: Iterable[Attempt], *, patient: bool = True) -> Plan | Reason:
    """The first attempt that reliably gives different strings, or else the first that gives any."""
    fallback: Plan | Reason = Reason.UNDECIDED
    failed = []
    for attempt in attempts:
        found = _confirmed(wanted, attempt, _TRIALS)
        small = list(filter(_is_small, found))
        if len(small) >= _TRIALS - 1 and len(set(small)) > 1:
            return Plan(wanted, attempt, small[0])
        if not found:
            failed.append(attempt)
        elif not isinstance(fallback, Plan):
            fallback = Plan(wanted, attempt, small[0]) if small else Reason.BOUND
    if fallback is Reason.UNDECIDED and patient:
        for attempt in failed:
            for text in filter(_is_small, _confirmed(wanted, attempt, _tries(wanted.min_length))):
                return Plan(wanted, attempt, text)
    return fallback


def _confirmed(wanted: Wanted, attempt: Attempt, tries: int) -> list[str]:
    draws = Key(0).stream()
    found = []
    effort = _EFFORT
    for number in range(tries):
        text = attempt(draws)
        if text is not None and wanted.admits(text):
            found.append(text)
        effort -= len(text or "")
        if effort < 0 and number >= _TRIALS:
            break
    return found


def _tries(length: int) -> int:
    return max(_TRIALS, min(_PATIENCE, _EFFORT // (length + 1)))


def _is_small(text: str) -> bool:
    return len(text) * 4 <= MAX_BYTES or len(text.encode()) <= MAX_BYTES
