"""What was typed and not yet saved, and which forms have been saved. Both may hold secrets, so stay in memory."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Generic, NamedTuple, TypeVar

from purecore.web.problems import RequestProblem

_Value = TypeVar("_Value")
_MOST_KEPT = 500


class Typed(NamedTuple):
    """A form's fields, and why they were last refused."""

    suite: str
    artifact: str
    texts: Mapping[str, str]
    problem: RequestProblem | None = None


class Receipt(NamedTuple):
    """The suite's version after an edit, and the page that was shown."""

    version: str
    location: str


class Recent(Generic[_Value]):
    """A mapping that forgets its oldest members. Any thread may use it."""

    def __init__(self) -> None:
        self._values: dict[str, _Value] = {}
        self._lock = threading.Lock()

    def get(self, key: str) -> _Value | None:
        return self._values.get(key)

    def items(self) -> list[tuple[str, _Value]]:
        with self._lock:
            return list(self._values.items())

    def put(self, key: str, value: _Value) -> None:
        with self._lock:
            self._values.pop(key, None)
            self._values[key] = value
            if len(self._values) > _MOST_KEPT:
                del self._values[next(iter(self._values))]

    def drop(self, key: str) -> None:
        with self._lock:
            self._values.pop(key, None)
