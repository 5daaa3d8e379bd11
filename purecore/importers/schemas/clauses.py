"""A schema as clauses, all of which a value must meet. `allOf` and `$ref` then come to joining lists."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import attrs

from purecore.importers.schemas.documents import Node

# `number` is both sorts of number, so that what two `type`s share is their intersection.
NUMBERS = frozenset({"integer", "fraction"})
ALL_KINDS = frozenset({"null", "boolean", "string", "array", "object", *NUMBERS})

# Keywords that only the importer's own schemas have. No document can spell them, since its keys are strings.
PREFER: Any = object()
NULL_OR_OTHER: Any = object()
OWN_FORMAT: Any = object()
UNKNOWN: Any = object()


@attrs.frozen(eq=False)
class Clause:
    pass


@attrs.frozen(eq=False)
class Named(Clause):
    """The clauses of a schema that has a name are among these."""

    schema: Node


@attrs.frozen
class Kinds(Clause):
    kinds: frozenset[str]
    keyword: Node | None = attrs.field(default=None, eq=False)


@attrs.frozen
class Access(Clause):
    """`readOnly` or `writeOnly`."""

    keyword: str


@attrs.frozen(eq=False)
class Restrictions(Clause):
    """The well-formed keywords of a schema that each rule on one sort of value. `about` are those sorts."""

    schema: Node
    keywords: Mapping[Any, Any]
    about: frozenset[str]


@attrs.frozen(eq=False)
class Choice(Clause):
    keyword: Node
    branches: tuple[Node, ...]
    exclusive: bool
    discriminator: Node | None = None


@attrs.frozen(eq=False)
class Family(Clause):
    """A schema with a discriminator and no list of branches. They are the schemas that extend it."""

    parent: Node


@attrs.frozen(eq=False)
class Condition(Clause):
    test: Node
    then: Node
    otherwise: Node


@attrs.frozen(eq=False)
class Negation(Clause):
    schema: Node


@attrs.frozen(eq=False)
class Preference(Clause):
    """Some readers enforce this schema and some do not. Generated values keep it, and no case rests on it."""

    schema: Node


@attrs.frozen
class MaybeNull(Clause):
    """Some readers allow null and some do not."""


@attrs.frozen
class Gap(Clause):
    """Values of these kinds have a rule that could not be translated."""

    kinds: frozenset[str]


Clauses = tuple[Clause, ...]
_Sort = TypeVar("_Sort", bound=Clause)


def every(clauses: Iterable[Clause], sort: type[_Sort]) -> list[_Sort]:
    return [clause for clause in clauses if isinstance(clause, sort)]


def without(clauses: Clauses, *dropped: Clause) -> Clauses:
    return tuple(clause for clause in clauses if clause not in dropped)


def substance(clauses: Clauses) -> frozenset[Clause]:
    """The clauses that have a say in which values fit."""
    return frozenset(clause for clause in clauses if not isinstance(clause, Named | Access))


def values_of(clauses: Iterable[Clause], keyword: Any) -> list[Any]:
    return [rules.keywords[keyword] for rules in every(clauses, Restrictions) if keyword in rules.keywords]
