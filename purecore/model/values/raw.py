"""What a file holds before a type is applied to it."""

from __future__ import annotations

import json
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

# Text, a value that the format itself has typed, a `Blank` or a `Spoilt`.
Cell: TypeAlias = Any


class Blank(Enum):
    EMPTY = "is empty"
    ABSENT = "is missing"


class Spoilt(NamedTuple):
    """A cell that has no value under any type. `cause` completes "it ..."."""

    cause: str


class Padded(Decimal):
    """A number whose format makes it an identifier. Its text is what the sheet shows."""

    shown: str

    def __str__(self) -> str:
        return self.shown


def _members(pairs: list[tuple[str, Cell]]) -> dict[str, Cell]:
    if len(members := dict(pairs)) < len(pairs):
        members = {}
        for name, value in pairs:
            members[name] = Spoilt("is given twice") if name in members else value
    return members


DECODER = json.JSONDecoder(
    parse_float=Decimal,
    parse_constant=lambda word: Spoilt(f"is {word}, which is not a number"),
    object_pairs_hook=_members,
)
