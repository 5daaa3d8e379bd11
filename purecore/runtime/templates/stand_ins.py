"""Finds what a template made of a secret, by rendering it again with other values in the secret's place."""

from __future__ import annotations

import difflib
import operator
import re
import string
from collections.abc import Callable, Hashable, Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from purecore.model.types.masking import MASK

_TOKEN = re.compile(r"\w+|\*\*\*|.", re.DOTALL)
# The groups of one number, or the words of one name, are hidden as one.
_HIDDEN_RUN = re.compile(r"x(?:j?x)*")
_JOINERS = frozenset(" ,.'/:-\u00a0\u202f")


class StandIns:
    """Gives each secret a value of the same shape, in which every letter and digit is another.

    With `ordered`, a number or a date still answers `<` and `>` as the secret does, so the template takes the same
    branches. With `signs`, punctuation and blanks change too.
    """

    def __init__(self, turn: int, *, ordered: bool, signs: bool) -> None:
        self._turn, self._ordered, self._signs = turn, ordered, signs
        self._seen: dict[Hashable, int] = {}

    def replace(self, value: Any, shown: Any) -> Any:
        """`shown` is the value with its secret parts masked."""
        if isinstance(value, dict):
            return {key: self.replace(item, MASK if shown is MASK else shown[key]) for key, item in value.items()}
        if isinstance(value, list):
            return [self.replace(item, MASK if shown is MASK else shown[n]) for n, item in enumerate(value)]
        return self._other_than(value) if shown is MASK else value

    def _other_than(self, value: Any) -> Any:
        if isinstance(value, bool):
            return not value
        if not isinstance(value, str | int | float | Decimal | date):
            return value
        # Two secrets move by different steps, or the difference between them would stay.
        step = (self._turn + self._seen.setdefault(value, len(self._seen)) * (self._turn % 3 + 1)) % 8 + 1
        if isinstance(value, str):
            return "".join(_other_character(each, step, signs=self._signs) for each in value)
        other = _other_moment(value, step) if isinstance(value, date) else _other_number(value, step)
        return _ordered_like(value, other) if self._ordered else other


def _other_character(character: str, step: int, *, signs: bool = False) -> str:
    if character in string.digits:
        return str((int(character) + step - 1) % 9 + 1)
    if not (character.isalnum() or signs):
        return character
    letter = string.ascii_lowercase[(ord(character.lower()[0]) - ord("a") + step) % 26]
    return letter.upper() if character.isupper() else letter


def _other_number(number: int | float | Decimal, step: int) -> Any:
    text = format(Decimal(str(number) if isinstance(number, float) else number), "f")
    return type(number)(Decimal("".join(_other_character(each, step) if each.isdigit() else each for each in text)))


def _other_moment(moment: date, step: int) -> date:
    year = moment.year + 111 * step * (1 if moment.year < 9000 else -1)
    moment = moment.replace(year, (moment.month + step - 1) % 12 + 1, (moment.day + 3 * step) % 28 + 1)
    if isinstance(moment, datetime):
        hour, minute, second = moment.hour + 2 * step, moment.minute + 7 * step, moment.second + 7 * step
        fraction = moment.microsecond and (moment.microsecond + 111_111 * step) % 999_999 + 1
        return moment.replace(hour=hour % 24, minute=minute % 60, second=second % 60, microsecond=fraction)
    return moment


def _ordered_like(secret: Any, other: Any) -> Any:
    def comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        return lambda _, right: compare(secret, getattr(right, "_secret", right))

    members: dict[str, Any] = {f"__{name}__": comparison(getattr(operator, name)) for name in ("lt", "le", "gt", "ge")}
    members |= {"_secret": secret, "__bool__": lambda _: bool(secret), "__repr__": lambda _: repr(other)}
    ordered: Any = type(type(other).__name__, (type(other),), members)
    return ordered.fromisoformat(other.isoformat()) if isinstance(other, date) else ordered(other)


def common_text(text: str, others: Iterable[str]) -> str:
    """The text, with a mask for each word that any of the others lacks in that place."""
    tokens = _TOKEN.findall(text)
    differing = {place for other in others if other != text for place in _differing(tokens, _TOKEN.findall(other))}
    marks = "".join("x" if n in differing else "j" if each in _JOINERS else "-" for n, each in enumerate(tokens))
    for run in _HIDDEN_RUN.finditer(marks):
        tokens[run.start() : run.end()] = [MASK, *[""] * (len(run[0]) - 1)]
    return "".join(tokens)


def _differing(tokens: list[str], others: list[str]) -> set[int]:
    """Lines are paired first where they can be, since comparing takes time with the square of the length."""
    ours, theirs = _lines(tokens), _lines(others)
    found, start = set[int](), 0
    for line, other in zip(ours, theirs, strict=True) if len(ours) == len(theirs) else [(tokens, others)]:
        if line != other:
            found.update(range(start, start + len(line)))
            for at, _, size in difflib.SequenceMatcher(None, line, other, len(line) > 2000).get_matching_blocks():
                found.difference_update(range(start + at, start + at + size))
        start += len(line)
    return found


def _lines(tokens: list[str]) -> list[list[str]]:
    lines: list[list[str]] = [[]]
    for token in tokens:
        lines[-1].append(token)
        if token == "\n":
            lines.append([])
    return lines
