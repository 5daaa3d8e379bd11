"""What an expression can see from where it stands."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from purecore.model.logic.expressions import NOTHING, Expression
from purecore.model.source.spans import Span
from purecore.model.types import ANY, read_type
from purecore.model.types.base import Type
from purecore.model.types.composite import Field
from purecore.model.types.scalars import AnyType
from purecore.semantics.expressions.guards import Place
from purecore.semantics.incremental.symbols import Sort


class Typed(NamedTuple):
    expression: Expression
    type: Type


# Stands in for an expression that has an error.
BROKEN = Typed(NOTHING, ANY)
# The type of a column that has so far been compared only with null. It is known by identity.
UNSETTLED = AnyType()


class Local(NamedTuple):
    """A name that the language itself provides, such as `result`, has no `definition`."""

    type: Type
    sort: Sort = Sort.VARIABLE
    definition: Span | None = None


class Reach(Enum):
    """Which artifacts an expression may call."""

    NOTHING = auto()
    BLOCKS = auto()
    BLOCKS_AND_FLOWS = auto()


class Context(NamedTuple):
    """With `columns`, an unknown name is a dataset's column, and is added there."""

    names: Mapping[str, Local]
    not_null: frozenset[Place] = frozenset()
    reach: Reach = Reach.BLOCKS
    sees_fixtures: bool = False
    sees_environment: bool = False
    columns: dict[str, Field] | None = None

    def with_names(self, names: Mapping[str, Local]) -> Context:
        return self._replace(names={**self.names, **names})

    def knowing(self, places: frozenset[Place]) -> Context:
        return self._replace(not_null=self.not_null | places) if places else self


def locals_of(fields: Iterable[Field], sort: Sort = Sort.PARAMETER) -> dict[str, Local]:
    return {field.name: Local(read_type(field), sort, field.span) for field in fields}
