"""What becomes of a value in a path, a query, a header or a form, where everything is text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from purecore.model import types as t
from purecore.model.artifacts import Location, Parameter
from purecore.model.coverage import Reason
from purecore.model.validation import fits, has_shape
from purecore.model.values import Value, value_text

# Common servers refuse a request line or a header of about twice this, before any validator sees it.
LONGEST_IN_A_LINE = 4096

_NUMBER = re.compile(r" *[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})? *")
_TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "on", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "off", "0"), False
)
_HEADER_TEXT = re.compile(r"(?:[!-~](?:[ -~]*[!-~])?)?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class Obstacle(NamedTuple):
    """Why a case cannot be made."""

    reason: Reason
    detail: str


SLASH = Obstacle(Reason.UNDECIDED, "Servers disagree about a `/` within one segment of a path.")


def text_location(parameter: Parameter) -> Location | None:
    return None if parameter.location is Location.BODY else parameter.location


def obstacle_to_sending(location: Location, value: Value) -> Obstacle | None:
    """Why a parameter's value would not arrive as it was sent."""
    if value in ([], {}):
        return Obstacle(Reason.INFEASIBLE, f"In a {location}, an empty collection is the same as no value.")
    if value == "" and location is Location.FORM:
        return Obstacle(Reason.UNDECIDED, "Servers disagree about whether an empty field of a form is there at all.")
    length = 0
    joined = isinstance(value, list | dict) and location in (Location.PATH, Location.HEADER)
    for leaf in _leaves(value):
        if leaf is None:
            return Obstacle(Reason.INFEASIBLE, f"A {location} cannot carry null.")
        text = _as_text(leaf)
        if joined and ("," in text or not text):
            return Obstacle(Reason.INFEASIBLE, f"In a {location}, an item cannot be empty or hold a comma.")
        if obstacle := _obstacle_to_text(location, text):
            return obstacle
        length += 1 + (len(text) if text.isascii() else 3 * len(text.encode("utf-8", "surrogatepass")))
    if location is not Location.FORM and length > LONGEST_IN_A_LINE + 1:
        return Obstacle(Reason.BOUND, f"A value in a {location} is at most {LONGEST_IN_A_LINE:,} bytes.")
    return None


def _obstacle_to_text(location: Location, text: str) -> Obstacle | None:
    if location is Location.HEADER and not _HEADER_TEXT.fullmatch(text):
        return Obstacle(Reason.INFEASIBLE, "A header carries only printable ASCII, with no blank at either end.")
    if location is Location.PATH:
        if text in ("", ".", "..") or _CONTROL.search(text):
            return Obstacle(Reason.INFEASIBLE, "With this value, the path would not lead to the route.")
        if "/" in text:
            return SLASH
    return None


def has_no_wrong_type(type: t.Type) -> bool:
    """Whether any text has the type's shape. To a list, one text is one item."""
    return any(isinstance(branch, t.ListType) or has_shape(branch, "") for branch in t.alternatives(type))


def reads_as_valid(type: t.Type, value: Value) -> bool:
    """Whether a server could take the text of an invalid scalar for a valid value."""
    if isinstance(value, list | dict):
        return False
    text = _as_text(value)
    readings: list[Value] = [text]
    if _NUMBER.fullmatch(text):
        readings.append(Decimal(text))
    if text.lower() in _TRUTHS:
        readings.append(_TRUTHS[text.lower()])
    if text == "null":
        readings.append(None)
    return any(fits(type, reading) or fits(type, [reading]) for reading in readings)


def _as_text(value: Value) -> str:
    return value if isinstance(value, str) else value_text(value)


def _leaves(value: Value) -> Iterator[Value]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value
