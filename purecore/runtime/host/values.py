"""Between the protocol's JSON and a target's own objects."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Mapping, Set, ValuesView
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from inspect import isroutine
from math import inf, isfinite
from typing import Any

_TAGS: Mapping[str, Any] = {"$decimal": Decimal, "$date": date.fromisoformat, "$datetime": datetime.fromisoformat}
_MOST_OBJECTS = 20_000


def untagged(members: dict[str, Any]) -> Any:
    for key, value in members.items():
        if key in _TAGS:
            return _TAGS[key](value)
        if key.startswith("$"):
            return {name.removeprefix("$"): member for name, member in members.items()}
    return members


class _TooLarge(Exception):
    pass


def plain(value: Any, outputs: Iterable[str] = ()) -> Any:
    """A value as a bundle would spell it. An object gives its public attributes, and any properties among `outputs`."""
    return _Reader().read(value, outputs)


def view(value: Any, properties: Collection[str], *, leaves_iterators: bool) -> Any:
    """For a scenario, which may read properties at any depth, and whose result may be a client or a connection.

    Of objects that lead in a circle or to a great many others, only these properties are shown.
    """
    if not leaves_iterators and hasattr(value, "__next__"):
        value = list(value)
    try:
        return _Reader(properties, budget=_MOST_OBJECTS, leaves_iterators=leaves_iterators).read(value)
    except (_TooLarge, RecursionError):
        return _Reader(properties, is_brief=True, leaves_iterators=leaves_iterators).read(value)


class _Reader:
    def __init__(
        self,
        properties: Collection[str] = (),
        *,
        budget: float = inf,
        is_brief: bool = False,
        leaves_iterators: bool = False,
    ) -> None:
        self._properties, self._budget = properties, budget
        self._is_brief, self._leaves_iterators = is_brief, leaves_iterators
        self._within: set[int] = set()

    def read(self, value: Any, outputs: Iterable[str] = ()) -> Any:
        read = self.read
        if isinstance(value, Enum):
            return read(value.value)
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, float | Decimal):
            finite = value.is_finite() if isinstance(value, Decimal) else isfinite(value)
            if not finite:
                return str(value)
            return {"$number": format(value, "f")} if isinstance(value, Decimal) else value
        if isinstance(value, date | time):
            return value.isoformat()
        if isinstance(value, Mapping):
            members = {_key(key): read(member) for key, member in value.items()}
            return members if type(value) is dict else {**self._read_properties(value, ()), **members}
        if hasattr(value, "_asdict"):
            return self._read_properties(value, ()) | read(value._asdict())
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
            return str(value)
        if hasattr(value, "as_integer_ratio"):
            numerator, denominator = value.as_integer_ratio()
            return read(Decimal(numerator) / denominator)
        return self._read_object(value, outputs)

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
        members = self._read_properties(value, [name for name in own if not name.startswith("_")])
        self._within.discard(id(value))
        return {**members, "<object>": stand_in} if self._is_brief else members or str(value)

    def _read_properties(self, value: Any, names: list[str] | tuple[()]) -> dict[str, Any]:
        members = {_key(name): self.read(getattr(value, name)) for name in names if hasattr(value, name)}
        for name in [each for each in self._properties if each not in members]:
            try:
                found = getattr(value, name)
            except Exception:
                # The name may be meant for another object, so that it fails here says nothing.
                continue
            if not isroutine(found):
                members[name] = self.read(found)
        return members


def _key(key: Any) -> str:
    text = str(key.value if isinstance(key, Enum) else key)
    return f"${text}" if text.startswith("$") else text
