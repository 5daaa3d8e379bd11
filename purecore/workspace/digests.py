"""A digest of each artifact with all that it depends on, which is the same wherever in a file they stand."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import sha256
from typing import Any, NamedTuple

import attrs

from purecore.model.logic.artifacts import Artifact
from purecore.model.plan.program import Program
from purecore.model.source.spans import Span
from purecore.model.types.composite import Definition

_PLAIN = frozenset({type(None), bool, int})


class Declaration(NamedTuple):
    """`parts` are its nodes and spans. Two declarations with one digest have their matching parts in the same order."""

    digest: bytes
    parts: list[object]
    needs: list[object]


class Digests:
    """It reads the checked model field by field, so that a new construct counts without being listed here.

    For the same reason, any string that spells a declaration's name is taken to refer to it.
    """

    def __init__(self, program: Program) -> None:
        self._named: dict[str, list[object]] = {}
        for table in (program.artifacts, program.entities, program.fixtures):
            for name, each in table.items():
                self._named.setdefault(name, []).append(each)
        self._declarations: dict[int, Declaration] = {}

    def closure(self, artifact: Artifact) -> list[Declaration]:
        """The artifact, and then everything that it uses, at any depth."""
        roots: list[object] = [artifact]
        found, seen = [], {id(artifact)}
        for root in roots:
            if id(root) not in self._declarations:
                self._declarations[id(root)] = self._read(root)
            found.append(declaration := self._declarations[id(root)])
            roots += (each for each in declaration.needs if id(each) not in seen)
            seen.update(map(id, declaration.needs))
        return found

    def _read(self, root: object) -> Declaration:
        words: list[object] = []
        parts: list[object] = []
        needs: dict[int, object] = {}
        places: dict[int | Span, int] = {}
        pending: list[Any] = [root]
        while pending:
            sort: type = type(item := pending.pop())
            if sort in _PLAIN:
                words.append(item)
            elif sort is str:
                words.append(item)
                if item in self._named:
                    needs.update((id(each), each) for each in self._named[item])
                    words.append(("declared", len(self._named[item])))
            elif sort is Definition and parts:
                words.append(("type", item.name))
                needs[id(item)] = item
            elif (names := _field_names(sort)) is not None:
                # Only which parts share a span counts, not where that lies.
                place = places.setdefault(item if sort is Span else id(item), len(parts))
                words.append((sort.__name__, place))
                if place == len(parts):
                    parts.append(item)
                    pending += [getattr(item, name) for name in names]
            elif (members := _members(item)) is not None:
                words.append((sort.__name__, len(members)))
                pending += members
            else:
                words.append(item)
        return Declaration(sha256(ascii(words).encode()).digest(), parts, list(needs.values()))


@cache
def _field_names(sort: type) -> tuple[str, ...] | None:
    if sort is Span:
        return ()
    return tuple(field.name for field in attrs.fields(sort)) if attrs.has(sort) else None


def _members(item: object) -> list[object] | None:
    if isinstance(item, tuple | list):
        return list(item)
    if isinstance(item, Mapping):
        return [*item, *item.values()]
    return sorted(item, key=repr) if isinstance(item, set | frozenset) else None


def digest_of(closure: Iterable[Declaration]) -> bytes:
    return sha256(b"".join(each.digest for each in closure)).digest()
