"""What a scenario can read of a value that is no part of it: a date's `year`, or why a property has no value."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from purecore.model.values import Value

# The key under which they stand among a reply's `shown` objects, and among a script's names.
ATTRIBUTES = "<attributes>"


class Extras(NamedTuple):
    """It holds its `owner`, so that no other value takes that identity."""

    owner: Value
    values: Mapping[str, Value]
    faults: Mapping[str, Value]


class Attributes(dict[str, Value]):
    """To all that does not know of it, it is an empty record."""

    def __init__(self) -> None:
        self.by_owner: dict[int, Extras] = {}

    def unwrapped(self, value: Value) -> Value:
        """A value from a target with each `$value` in the place of its wrapper, whose other members are kept here."""
        if isinstance(value, list):
            return list(map(self.unwrapped, value))
        if not isinstance(value, dict):
            return value
        members = {key: self.unwrapped(member) for key, member in value.items()}
        attributes, faults = members.get("attributes"), members.get("faults")
        if not ("$value" in members and isinstance(attributes, dict) and isinstance(faults, dict)):
            return members
        owner = members["$value"]
        self.by_owner[id(owner)] = Extras(owner, attributes, faults)
        return owner
