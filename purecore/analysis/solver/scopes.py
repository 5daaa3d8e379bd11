"""Working out each node of a shared expression once, however deep it lies."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from purecore.model.logic.expressions import Expression
from purecore.model.logic.substitution import names_read

Bound = TypeVar("Bound")
Result = TypeVar("Result")

# Each level takes a handful of Python's frames, of which there are about a thousand.
_DEEPEST = 60


class Bindings(Generic[Bound, Result]):
    """Some names, and what has been worked out under them. A comprehension makes an inner scope for each item."""

    __slots__ = ("depth", "inner", "names", "outer", "results")

    def __init__(
        self, names: Mapping[str, Bound], outer: Bindings[Bound, Result] | None = None, depth: int = 0
    ) -> None:
        self.names = names
        self.outer = outer
        # How many scopes are around it, those of its callers included.
        self.depth = depth
        self.results: dict[Expression, Result] = {}
        self.inner: dict[object, Bindings[Bound, Result]] = {}

    def within(self, key: object, variable: str, item: Bound) -> Bindings[Bound, Result]:
        if key not in self.inner:
            self.inner[key] = Bindings({variable: item}, self, self.depth + 1)
        return self.inner[key]


class _TooDeep(Exception):
    pass


class Descent(Generic[Bound, Result]):
    """Memoised recursion that, when it gets deep, unwinds to finish the deepest node first and then starts again."""

    def __init__(self, work: Callable[[Expression, Bindings[Bound, Result]], Result]) -> None:
        self._work = work
        self._depth = 0

    def result(self, node: Expression, scope: Bindings[Bound, Result]) -> Result:
        while scope.outer is not None and names_read(node).isdisjoint(scope.names):
            scope = scope.outer
        if node in scope.results:
            return scope.results[node]
        if self._depth > _DEEPEST:
            raise _TooDeep(node, scope)
        if self._depth:
            return self._descend(node, scope)
        pending = [(node, scope)]
        while pending:
            try:
                self._descend(*pending[-1])
                pending.pop()
            except _TooDeep as deep:
                pending.append(deep.args)
        return scope.results[node]

    def _descend(self, node: Expression, scope: Bindings[Bound, Result]) -> Result:
        self._depth += 1
        try:
            result = scope.results[node] = self._work(node, scope)
        finally:
            self._depth -= 1
        return result
