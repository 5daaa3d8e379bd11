"""Tells whether two parts of a checked model are written alike, and keeps two versions of one apart."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping
from hashlib import sha256
from typing import Any, TypeVar

import attrs

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.source.spans import Span
from purecore.model.types.base import Type
from purecore.model.types.composite import Definition, NamedType
from purecore.model.values import is_number, number_text

_Part = TypeVar("_Part")
# The names of the new version's artifacts start with this, which no source can spell in a name.
NEW = "`"


class Essences:
    """It reads field by field, so that a new construct counts without being listed here.

    Places and the names of types do not count. With `artifacts`, a call stands for what it calls, and not for its name.
    """

    def __init__(self, artifacts: Mapping[str, Artifact] | None = None) -> None:
        self._artifacts = artifacts
        self._known: dict[int, tuple[object, bytes]] = {}
        self._within: list[Definition] = []
        self._circles = 0
        self._callees: dict[str, bytes] = {}

    def of(self, part: Any, without: Container[str] = ()) -> bytes:
        if not without and id(part) in self._known:
            return self._known[id(part)][1]
        circles = self._circles
        found = self._digest(part, without)
        if not without and (circles == self._circles or not self._within) and attrs.has(type(part)):
            self._known[id(part)] = part, found
        return found

    def _of_callee(self, name: str, callee: Artifact) -> bytes:
        if name not in self._callees:
            # A test sees by name which actions and flows were called.
            self._callees[name] = self.of(callee, ("name",)) + (
                b"" if callee.type == "block" else name.removeprefix(NEW).encode()
            )
        return self._callees[name]

    def _digest(self, part: Any, without: Container[str]) -> bytes:
        words: list[object]
        if isinstance(part, Definition):
            if part in self._within:
                self._circles += 1
                return b"back %d" % (len(self._within) - self._within.index(part))
            self._within.append(part)
            try:
                return self.of(part.type)
            finally:
                self._within.pop()
        if isinstance(part, NamedType) and part == NamedType(part.definition):
            return self.of(part.definition)
        if isinstance(part, e.ArtifactCall) and self._artifacts is not None:
            words = [self._of_callee(part.artifact, self._artifacts[part.artifact]), self.of(part.arguments)]
        elif attrs.has(type(part)):
            names = (each.name for each in attrs.fields(type(part)) if each.repr and each.name not in without)
            words = [type(part).__name__, *(self.of(getattr(part, name)) for name in names)]
        elif isinstance(part, Span):
            words = []
        elif isinstance(part, Mapping):
            words = ["map", *sorted((self.of(key), self.of(member)) for key, member in part.items())]
        elif isinstance(part, tuple | list):
            words = ["list", *map(self.of, part)]
        elif isinstance(part, set | frozenset):
            words = ["set", *sorted(map(self.of, part))]
        else:
            words = ["number", number_text(part)] if is_number(part) else [part]
        return sha256(ascii(words).encode()).digest()


def rebuilt(part: _Part, change: Callable[[e.Expression], e.Expression]) -> _Part:
    """A copy of a declaration, with `change` applied to each of its whole expressions."""
    given: Any = part
    made: Any = given
    if isinstance(given, e.Expression):
        made = change(given)
    elif attrs.has(type(given)) and not isinstance(given, Type):
        fields = (each for each in attrs.fields(type(given)) if each.init)
        made = attrs.evolve(given, **{each.alias: rebuilt(getattr(given, each.name), change) for each in fields})
    elif isinstance(given, Mapping):
        made = {key: rebuilt(member, change) for key, member in given.items()}
    elif type(given) is tuple:
        made = tuple(rebuilt(item, change) for item in given)
    result: _Part = made
    return result


def renamed(artifacts: Mapping[str, Artifact], rename: Callable[[str], str]) -> dict[str, Artifact]:
    """The same artifacts under other names, by which they also call each other."""
    done: dict[e.Expression, e.Expression] = {}

    def changed(node: e.Expression) -> e.Expression:
        if node not in done:
            made = e.map_children(node, changed)
            done[node] = (
                attrs.evolve(made, artifact=rename(made.artifact)) if isinstance(made, e.ArtifactCall) else made
            )
        return done[node]

    return {rename(name): attrs.evolve(rebuilt(each, changed), name=rename(name)) for name, each in artifacts.items()}
