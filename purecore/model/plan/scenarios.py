"""An Entity Driven Testing scenario."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import attrs

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT
from purecore.model.logic.outcomes import STATUS
from purecore.model.plan.claims import Dataset
from purecore.model.source.spans import Span
from purecore.model.types.composite import Field
from purecore.model.values import Value

HEADERS, ERROR, IS_REJECTED = "headers", "error", "isRejected"
# What an `Expect` can read of a step's reply. An input or a result of the same name hides any but the first.
REPLY_NAMES = {
    RESULT: "What the step gave, or the body of its response.",
    STATUS: "The HTTP status of the step's response.",
    HEADERS: 'The HTTP headers of the step\'s response, in any letter case: `headers["Location"]`.',
    ERROR: "Why the step was refused: `error.message`, `error.code` and `error.type`. It is null if it was not.",
}
# The predicates that every target has, and how many arguments each takes. `isRejected` may also take one.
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


@attrs.frozen(eq=False)
class Run:
    """A call. `arguments` has the text of each one that is given by position.

    With no `values`, each of those is an input's name or an earlier result's, then any fields: `user.id`. With a
    `receiver`, the last part of `action` is a method of that object. Lowering puts fresh values in `generated`.
    """

    action: str
    arguments: tuple[str, ...]
    result_name: str | None = None
    values: tuple[e.Expression, ...] | None = None
    named: Mapping[str, e.Expression] = attrs.Factory(dict)
    receiver: e.Expression | None = None
    generated: Mapping[str, Value] = attrs.Factory(dict)
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)


@attrs.frozen(eq=False)
class Expect:
    """An `Expect` line, verbatim, about the run of that index.

    A runner has no parser, so a predicate that is called comes with the trees of its `arguments`, and an expression
    with its own tree.
    """

    predicate: str
    run: int
    arguments: tuple[e.Expression, ...] | None = None
    expression: e.Expression | None = None
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)

    @property
    def name(self) -> str:
        """That of its predicate, if it has no `expression`."""
        return self.predicate if self.arguments is None else self.predicate.partition("(")[0].strip()

    @property
    def trees(self) -> tuple[e.Expression, ...]:
        return (self.expression,) if self.expression else self.arguments or ()


@attrs.frozen(eq=False)
class Scenario:
    """It runs once for each of its `examples`, or each record of its `dataset`. Both hold values for the `columns`."""

    entity: str
    inputs: Mapping[str, Value]
    runs: tuple[Run, ...]
    expectations: tuple[Expect, ...]
    name: str = ""
    tags: tuple[str, ...] = ()
    columns: tuple[Field, ...] = ()
    examples: tuple[Mapping[str, Value], ...] = ()
    dataset: Dataset | None = None
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)

    @property
    def own_names(self) -> set[str]:
        results = (run.result_name for run in self.runs if run.result_name)
        return {*self.inputs, *(column.name for column in self.columns), *results}

    def positional(self, run: Run) -> tuple[e.Expression, ...]:
        return tuple(map(self._path, run.arguments)) if run.values is None else run.values

    def operands(self, run: Run) -> tuple[e.Expression, ...]:
        """All that a call is worked out from."""
        return (*([run.receiver] if run.receiver else ()), *self.positional(run), *run.named.values())

    def expressions(self) -> Iterator[e.Expression]:
        yield from (each for run in self.runs for each in self.operands(run))
        yield from (each for line in self.expectations for each in line.trees)

    @property
    def needs_version_2(self) -> bool:
        """A runtime of the first version would pass over these parts, and judge something else."""
        read = {name for line in self.expectations for tree in line.trees for name in e.free_names(tree)}
        return bool(
            self.columns
            or not self.inputs
            or read - self.own_names - {RESULT}
            or any(run.values is not None or run.named or run.receiver or run.generated for run in self.runs)
            or any(line.name == IS_REJECTED and line.arguments for line in self.expectations)
        )

    def _path(self, argument: str) -> e.Expression:
        return e.from_path([argument] if argument in self.own_names else argument.split("."))
