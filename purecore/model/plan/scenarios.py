"""An Entity Driven Testing scenario."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import attrs

from purecore.model.values import Value

if TYPE_CHECKING:
    from purecore.model.logic.expressions import Expression

# The predicates that every target has, and how many arguments each takes.
PREDICATES = {
    "isTruth": 0,
    "isTrue": 0,
    "isFalse": 0,
    "isNull": 0,
    "isNotNull": 0,
    "isEmpty": 0,
    "isNotEmpty": 0,
    "isRejected": 0,
    "equals": 1,
    "notEquals": 1,
    "greaterThan": 1,
    "lessThan": 1,
    "atLeast": 1,
    "atMost": 1,
    "between": 2,
    "contains": 1,
    "startsWith": 1,
    "endsWith": 1,
    "matches": 1,
    "hasLength": 1,
}


@attrs.frozen
class Run:
    """A call. Each argument is an input's name or an earlier result's, then any fields: `user.id`."""

    action: str
    arguments: tuple[str, ...]
    result_name: str | None = None


@attrs.frozen
class Expect:
    """An `Expect` line, verbatim, about the run of that index.

    A runner has no parser, so a predicate that is called comes with the trees of its `arguments`, and an expression
    with its own tree.
    """

    predicate: str
    run: int
    arguments: tuple[Expression, ...] | None = None
    expression: Expression | None = None


@attrs.frozen
class Scenario:
    entity: str
    inputs: Mapping[str, Value]
    runs: tuple[Run, ...]
    expectations: tuple[Expect, ...]
