"""What every sort of store offers: its rows, as they are now."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from purecore.model.logic import expressions as e
from purecore.model.logic.evaluator import Evaluator
from purecore.model.plan.stores import Store
from purecore.model.values import Value

# Columns by name, as the driver or the service gave them.
Row: TypeAlias = Mapping[str, Any]

MOST_ROWS = 100_000
TIMEOUT_SECONDS = 30


class Unreadable(Exception):
    """Its text completes "The store cannot be read: "."""


def too_many_rows() -> Unreadable:
    return Unreadable(f"it has over {MOST_ROWS:,} rows. Narrow it with `where` or `changed`")


def variable(name: str) -> str:
    if not (text := os.environ.get(name, "")):
        raise Unreadable(f"the environment variable `{name}` is empty or not set")
    return text


class _Environment(Evaluator):
    def read_environment(self, name: str) -> Value:
        return variable(name)


class Table(ABC):
    """The first reading fixes the least value of the `changed` column that later ones take."""

    # Whether it keeps an empty string as null.
    drops_empty_text = False

    def __init__(self, store: Store) -> None:
        self.store, self.key = store, store.key
        self._since: list[Any] | None = None

    def setting(self, name: str) -> str:
        return variable(self.store.variables[name]) if name in self.store.variables else ""

    def conditions(self) -> dict[str, Value]:
        where: Mapping[str, e.Expression] = self.store.where
        return _Environment().evaluate_each(where, {})

    async def rows(self) -> Sequence[Row]:
        if self._since is None:
            self._since = [await self._latest()] if self.store.changed else [None]
        rows = await self._rows(self._since[0])
        for column in self.key if rows else ():
            if column not in rows[0]:
                raise Unreadable(f"its rows have no column `{column}`")
        return rows

    def column(self, field: str, row: Row) -> str | None:
        """The column of a row that holds a field."""
        name = dict(self.store.columns).get(field, field)
        return name if name in row else next((each for each in row if each.lower() == name.lower()), None)

    def is_named(self, row: Row, headers: Mapping[str, str]) -> bool:
        """Whether a reply's headers say that its call wrote this row."""
        return False

    @abstractmethod
    async def _latest(self) -> Any:
        """The greatest value of the `changed` column, or None."""

    @abstractmethod
    async def _rows(self, since: Any) -> Sequence[Row]: ...

    @abstractmethod
    async def close(self) -> None: ...
