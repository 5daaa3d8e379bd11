"""The results that stay in the target's process as the objects that they are, while their script runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum
from numbers import Number
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from purecore.model.source.casing import snake_case

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

_JSON = (str, int, float, list, dict, type(None))
_IMMUTABLE = (str, bytes, Number, date, time, timedelta, Enum, PurePath, type(None))
# Under this key a scope lists the objects that a step has had the chance to change.
_HANDED_OVER = "<handed over>"


class Lost(Exception):
    """An object ended with an earlier process."""


class Objects:
    def __init__(self) -> None:
        self._scopes: dict[int, dict[str, Any]] = {}
        self._threads: dict[int, ThreadPoolExecutor] = {}
        self._idle: list[ThreadPoolExecutor] = []

    def of(self, use: Mapping[str, Any]) -> dict[str, Any]:
        """The objects of a call's scope, by name."""
        if not (scope := use.get("scope")):
            return {}
        if scope not in self._scopes:
            self._scopes[scope] = _restored(use.get("stored"))
        return self._scopes[scope]

    def thread_for(self, scope: int) -> ThreadPoolExecutor:
        """Some objects, such as a connection to SQLite, work only on the thread that made them."""
        from concurrent.futures import ThreadPoolExecutor

        if scope not in self._threads:
            self._threads[scope] = self._idle.pop() if self._idle else ThreadPoolExecutor(1)
        return self._threads[scope]

    def release(self, scopes: Iterable[int]) -> None:
        for scope in scopes:
            self._scopes.pop(scope, None)
            if (thread := self._threads.pop(scope, None)) is not None:
                self._idle.append(thread)


def reached(objects: Mapping[str, Any], path: Sequence[Any]) -> Any:
    """Raises `Lost`, or else what Python raises for a part that is not there."""
    if path[0] not in objects:
        raise Lost(path[0])
    found = objects[path[0]]
    for part in path[1:]:
        if isinstance(found, Mapping) or isinstance(part, int):
            found = found[part]
        else:
            found = getattr(found, part if hasattr(found, part) else snake_case(part))
    return found


def pass_objects(request: dict[str, Any], objects: dict[str, Any], *, is_declared: bool) -> None:
    """Put objects in place of their values. Plain data for a declared artifact stays as its type has read it."""
    for (*within, last), path in request["objects"].get("references", ()):
        if path[0] not in objects and len(path) == 1 and request["objects"].get("stored"):
            raise Lost(path[0])
        with suppress(Lost, LookupError, AttributeError, TypeError):
            found, owner = reached(objects, path), request
            for part in within:
                owner = owner[part]
            if not (is_declared and type(found) in _JSON):
                owner[last] = found
                note_receiver(objects, path, found)


def note_receiver(objects: dict[str, Any], path: Sequence[Any], found: Any) -> None:
    """A step has been handed this part of an object, so the object may change under each of its names."""
    if not isinstance(found, _IMMUTABLE) and type(found).__module__ != "uuid":
        names = [name for name, each in objects.items() if each is objects[path[0]]]
        objects.setdefault(_HANDED_OVER, set()).update(names)


def changeable(objects: Mapping[str, Any], names: Iterable[str]) -> list[str]:
    return [name for name in names if name in objects and name in objects.get(_HANDED_OVER, ())]


def stored(objects: Mapping[str, Any]) -> str:
    """Those that can be pickled. They go in one piece, so that what they share stays shared."""
    import base64
    import pickle

    def picklable() -> Iterator[tuple[str, Any]]:
        for name, value in objects.items():
            with suppress(Exception):
                pickle.dumps(value)
                yield name, value

    return base64.b64encode(pickle.dumps(dict(picklable()))).decode()


def _restored(text: str | None) -> dict[str, Any]:
    if not text:
        return {}
    import base64
    import pickle

    # These bytes are the target's own, from its last process.
    objects: dict[str, Any] = pickle.loads(base64.b64decode(text))
    return objects
