"""What becomes of a value in a path, a query, a header, a cookie, a form or a body of text, where all is text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from purecore.model import types as t
from purecore.model.http.media import is_json
from purecore.model.http.requests import SEPARATORS, as_text, json_text
from purecore.model.logic.artifacts import Artifact, Location, Parameter, Style
from purecore.model.plan.coverage import Reason
from purecore.model.types.validation import fits
from purecore.model.values import Value

# Common servers refuse a request line or a header of about twice this, before any validator sees it.
LONGEST_IN_A_LINE = 4096

_NUMBER = re.compile(r" *[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})? *")
_TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "on", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "off", "0"), False
)
_HEADER_TEXT = re.compile(r"(?:[!-~](?:[ -~]*[!-~])?)?")
_UNESCAPED = re.compile(r"[A-Za-z0-9_.~-]*")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class Obstacle(NamedTuple):
    """Why a case cannot be made."""

    reason: Reason
    detail: str


SLASH = Obstacle(Reason.UNDECIDED, "Servers disagree about a `/` within one segment of a path.")
ESCAPED_COOKIE = Obstacle(Reason.UNDECIDED, "Servers disagree about whether a cookie is percent-encoded.")


class Channel(NamedTuple):
    """Where and how a parameter is written as text."""

    location: Location
    style: Style | None = None

    @property
    def keeps_types(self) -> bool:
        return self.style is Style.JSON

    @property
    def separator(self) -> str | None:
        """What joins a collection's items, unless each has a name of its own."""
        if self.location in (Location.PATH, Location.HEADER, Location.COOKIE):
            return ","
        return None if self.style is None else SEPARATORS.get(self.style)

    @property
    def scatters_records(self) -> bool:
        """Whether a record's fields stand among the other parameters, so that a further one is not the record's."""
        return self.location in (Location.QUERY, Location.FORM) and self.style is None


def channel_of(parameter: Parameter, artifact: Artifact) -> Channel | None:
    """None for what is in a JSON body, or is not sent by HTTP."""
    content = artifact.http and artifact.http.content
    if parameter.location is None or (parameter.location is Location.BODY and (not content or is_json(content))):
        return None
    return Channel(parameter.location, parameter.style)


def obstacle_to_sending(channel: Channel, value: Value) -> Obstacle | None:
    """Why a parameter's value would not arrive as it was sent."""
    location = channel.location
    if value is None:
        return Obstacle(Reason.INFEASIBLE, f"A {location} cannot carry null.")
    if channel.keeps_types or location is Location.BODY:
        value = json_text(value) if channel.keeps_types else as_text(value)
    if value == "" and location in (Location.FORM, Location.BODY):
        what = "field of a form" if location is Location.FORM else "body"
        return Obstacle(Reason.UNDECIDED, f"Servers disagree about whether an empty {what} is there at all.")
    length = 0
    separator = channel.separator if isinstance(value, list | dict) else None
    for leaf in _leaves(value):
        if leaf is None:
            return Obstacle(Reason.INFEASIBLE, f"A {location} cannot carry null.")
        if leaf in ([], {}):
            return Obstacle(Reason.INFEASIBLE, f"In a {location}, an empty collection is the same as no value.")
        text = as_text(leaf)
        if separator and (separator in text or not text):
            return Obstacle(Reason.INFEASIBLE, f"In this {location}, an item cannot be empty or hold `{separator}`.")
        if obstacle := _obstacle_to_text(location, text):
            return obstacle
        length += 1 + (len(text) if text.isascii() else 3 * len(text.encode("utf-8", "surrogatepass")))
    if location not in (Location.FORM, Location.BODY) and length > LONGEST_IN_A_LINE + 1:
        return Obstacle(Reason.BOUND, f"A value in a {location} is at most {LONGEST_IN_A_LINE:,} bytes.")
    return None


def _obstacle_to_text(location: Location, text: str) -> Obstacle | None:
    if location is Location.HEADER and not _HEADER_TEXT.fullmatch(text):
        return Obstacle(Reason.INFEASIBLE, "A header carries only printable ASCII, with no blank at either end.")
    if location is Location.COOKIE and not _UNESCAPED.fullmatch(text):
        return ESCAPED_COOKIE
    if location is Location.PATH:
        if text in ("", ".", "..") or _CONTROL.search(text):
            return Obstacle(Reason.INFEASIBLE, "With this value, the path would not lead to the route.")
        if "/" in text:
            return SLASH
    return None


def has_no_wrong_type(type: t.Type) -> bool:
    """Whether any text may have the type's shape. To a list, one text is one item, and to a record, one field."""
    collections = t.CollectionType | t.RecordType
    return any(isinstance(branch, collections) or branch.has_shape("") for branch in t.alternatives(type))


def reads_as_valid(type: t.Type, value: Value) -> bool:
    """Whether a server could take the text of an invalid scalar, or of a list's only item, for a valid value."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, list | dict):
        return False
    text = as_text(value)
    readings: list[Value] = [text]
    if _NUMBER.fullmatch(text):
        readings.append(Decimal(text))
    if text.lower() in _TRUTHS:
        readings.append(_TRUTHS[text.lower()])
    if text == "null":
        readings.append(None)
    return any(fits(type, reading) or fits(type, [reading]) for reading in readings)


def _leaves(value: Value) -> Iterator[Value]:
    if isinstance(value, list | dict) and value:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


_IN_PAIRS = (Location.QUERY, Location.FORM)
STYLE_LOCATIONS = {
    Style.COMMA: _IN_PAIRS,
    Style.SPACE: _IN_PAIRS,
    Style.PIPE: _IN_PAIRS,
    Style.DEEP: _IN_PAIRS,
    Style.JSON: (*_IN_PAIRS, Location.HEADER, Location.COOKIE),
    Style.FILE: (Location.FORM,),
}
