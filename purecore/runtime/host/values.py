"""Between the protocol's JSON and a target's own objects."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Collection, Container, Iterable, Mapping, Set, ValuesView
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import cached_property
from inspect import isroutine
from math import inf, isfinite
from typing import Any

# How each class that JSON lacks is read from its text, which comes under a tag such as `$date`.
TAGGED: Mapping[type, Any] = {Decimal: Decimal, date: date.fromisoformat, datetime: datetime.fromisoformat}
_TAGS = {f"${sort.__name__.lower()}": read for sort, read in TAGGED.items()}
_ATOMS = (str, int, bool)
_MOST_OBJECTS = 20_000
_DEEPEST_ATTRIBUTES = 4
_COMPUTED = (property, cached_property)


def untagged(members: dict[str, Any]) -> Any:
    for key, value in members.items():
        if key in _TAGS:
            return _TAGS[key](value)
        if key.startswith("$"):
            return {name.removeprefix("$"): member for name, member in members.items()}
    return members


parse_request = json.JSONDecoder(object_hook=untagged).decode


def received(sent: Any) -> Any:
    """What `parse_request` would make of it, without the text in between."""
    if isinstance(sent, dict):
        return untagged({name: each if type(each) in _ATOMS else received(each) for name, each in sent.items()})
    return list(map(received, sent)) if isinstance(sent, list | tuple) else sent


class _TooLarge(Exception):
    pass


def plain(value: Any, outputs: Iterable[str] = (), members: Collection[str] = ()) -> Any:
    """A value as a bundle would spell it. An object gives its public attributes, and any properties among `outputs`.

    An enum gives its value, unless only its name is among the `members` that the suite expects.
    """
    return value if type(value) in _ATOMS else _Reader(members=members).read(value, outputs)


def view(
    value: Any,
    properties: Collection[str],
    outputs: Iterable[str] = (),
    members: Collection[str] = (),
    *,
    leaves_iterators: bool,
) -> Any:
    """For a scenario, which may read properties at any depth, and whose result may be a client or a connection.

    Of objects that lead in a circle or to a great many others, only these properties are shown.
    """
    if not leaves_iterators and hasattr(value, "__next__"):
        value = list(value)
    try:
        return _Reader(properties, members, budget=_MOST_OBJECTS, leaves_iterators=leaves_iterators).read(
            value, outputs
        )
    except (_TooLarge, RecursionError):
        return _Reader(properties, members, is_brief=True, leaves_iterators=leaves_iterators).read(value)


class _Reader:
    def __init__(
        self,
        properties: Collection[str] = (),
        members: Collection[str] = (),
        *,
        budget: float = inf,
        is_brief: bool = False,
        leaves_iterators: bool = False,
    ) -> None:
        self._properties, self._members, self._budget = properties, members, budget
        self._is_brief, self._leaves_iterators = is_brief, leaves_iterators
        self._within: set[int] = set()
        self._depth = 0

    def read(self, value: Any, outputs: Iterable[str] = ()) -> Any:
        read = self.read
        if isinstance(value, Enum):
            return self._with_attributes(value, self._named(value) or read(value.value))
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, float | Decimal):
            finite = value.is_finite() if isinstance(value, Decimal) else isfinite(value)
            if not finite:
                return str(value)
            return {"$number": format(value, "f")} if isinstance(value, Decimal) else value
        if isinstance(value, date | time):
            return self._with_attributes(value, value.isoformat())
        if isinstance(value, Mapping):
            members = {_key(key): read(member) for key, member in value.items()}
            if len(members) < len(value):
                raise ValueError("two of a mapping's keys are the same as text")
            return members if type(value) is dict else self._with_properties(value, members)
        if hasattr(value, "_asdict"):
            return self._with_properties(value, read(value._asdict()))
        if isinstance(value, Set):
            return sorted(map(read, value), key=repr)
        if isinstance(value, bytes | bytearray):
            return value.decode("utf-8", "replace")
        # An object that a scenario goes on using must keep its files and cursors as they are.
        is_left = self._leaves_iterators or (self._within and (self._is_brief or self._budget < inf))
        if isinstance(value, list | tuple | deque | range | ValuesView) or (hasattr(value, "__next__") and not is_left):
            return [read(item) for item in value]
        if getattr(value, "ndim", None) is not None and hasattr(value, "tolist"):
            return read(value.tolist())
        if type(value).__module__.partition(".")[0] in ("uuid", "ipaddress", "pathlib"):
            return self._with_attributes(value, str(value))
        if hasattr(value, "as_integer_ratio"):
            numerator, denominator = value.as_integer_ratio()
            return self._with_attributes(value, read(Decimal(numerator) / denominator))
        return self._read_object(value, outputs)

    def _named(self, member: Enum) -> str | None:
        if member.value in list(self._members):
            return None
        name, is_text = member.name or "", isinstance(member.value, str)
        return next((it for it in self._members if it == name or (not is_text and it.upper() == name.upper())), None)

    def _read_object(self, value: Any, outputs: Iterable[str]) -> Any:
        self._budget -= 1
        if self._budget < 0:
            raise _TooLarge
        # What is left out must not make two objects equal.
        stand_in = f"<{type(value).__name__} {id(value):x}>"
        if id(value) in self._within and self._budget < inf:
            raise _TooLarge
        if id(value) in self._within and self._is_brief:
            return stand_in
        slots = (name for sort in type(value).__mro__ for name in getattr(sort, "__slots__", ()))
        own = [*getattr(value, "__dict__", ()), *slots, *outputs] if not self._is_brief else []
        self._within.add(id(value))
        public = (name for name in own if not name.startswith("_") and hasattr(value, name))
        members = {_key(name): self.read(getattr(value, name)) for name in public}
        found, faults = self._read_properties(value, members)
        self._within.discard(id(value))
        members |= found | ({"<object>": stand_in} if self._is_brief else {})
        return _wrapped(members or str(value), {}, faults)

    def _with_properties(self, value: Any, members: dict[str, Any]) -> Any:
        found, faults = self._read_properties(value, members)
        # A mapping's own methods must not hide that it lacks the key `items`.
        return _wrapped(found | members, {}, {name: it for name, it in faults.items() if not hasattr(dict, name)})

    def _with_attributes(self, value: Any, spelt: Any) -> Any:
        """A date or a path is text, and has attributes too. A path's `parent` has no end."""
        if not self._properties or self._depth >= _DEEPEST_ATTRIBUTES:
            return spelt
        self._depth += 1
        found, faults = self._read_properties(value, ())
        self._depth -= 1
        return _wrapped(spelt, found, faults)

    def _read_properties(self, value: Any, known: Container[str]) -> tuple[dict[str, Any], dict[str, str]]:
        """The value of each, or why it has none. A name may be meant for another object, so that is no error yet."""
        found, faults = {}, {}
        for name in [each for each in self._properties if each not in known]:
            try:
                member = getattr(value, name)
            except Exception as error:
                if not isinstance(error, AttributeError) or isinstance(getattr(type(value), name, None), _COMPUTED):
                    faults[name] = f"raised {type(error).__name__}: {error}"
                continue
            if isroutine(member):
                faults[name] = "is a method, which only a `Run` can call"
            else:
                found[name] = self.read(member)
        return found, faults


def _wrapped(spelt: Any, attributes: dict[str, Any], faults: dict[str, str]) -> Any:
    return {"$value": spelt, "attributes": attributes, "faults": faults} if attributes or faults else spelt


def _key(key: Any) -> str:
    text = str(key.value if isinstance(key, Enum) else key)
    return f"${text}" if text.startswith("$") else text
