"""The predicates on a scenario's result that every target has."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from purecore.model.logic.functions import FUNCTIONS
from purecore.model.logic.operators import OPERATORS, is_in
from purecore.model.values import Number, Value
from purecore.runtime.checks.comparing import close

_CHECKS: Mapping[str, Callable[..., object]] = {
    "isTruth": bool,
    "isTrue": lambda result: result is True,
    "isFalse": lambda result: result is False,
    "isNull": lambda result: result is None,
    "isNotNull": lambda result: result is not None,
    "isEmpty": lambda result: FUNCTIONS["len"].apply(result) == 0,
    "isNotEmpty": lambda result: FUNCTIONS["len"].apply(result) != 0,
    "greaterThan": OPERATORS[">"],
    "lessThan": OPERATORS["<"],
    "atLeast": OPERATORS[">="],
    "atMost": OPERATORS["<="],
    "between": lambda result, least, most: OPERATORS[">="](result, least) and OPERATORS["<="](result, most),
    "contains": lambda result, part: is_in(part, result),
    "startsWith": FUNCTIONS["starts_with"].apply,
    "endsWith": FUNCTIONS["ends_with"].apply,
    "matches": FUNCTIONS["matches"].apply,
    "hasLength": lambda result, length: FUNCTIONS["len"].apply(result) == length,
}


def holds(name: str, result: Value, arguments: Sequence[Value], tolerance: Number | None) -> bool:
    """Raises `EvaluationError` for a result of the wrong sort."""
    if name in ("equals", "notEquals"):
        return close(arguments[0], result, tolerance) == (name == "equals")
    return bool(_CHECKS[name](result, *arguments))
