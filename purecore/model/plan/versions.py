"""Which expressions a runtime that reads only the first version of a test would misjudge."""

from __future__ import annotations

from collections.abc import Mapping

import attrs

from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.logic.flows import Flow
from purecore.model.logic.functions import ENV, FIRST_FUNCTIONS
from purecore.model.source.spans import Span
from purecore.model.types.base import Shape


def uses_later_expressions(checked: object) -> bool:
    """Whether one stands anywhere in a part of the model. It needs the checker's types, which bundles lack."""
    pending = [checked]
    while pending:
        part = pending.pop()
        if isinstance(part, e.Expression):
            if not isinstance(part, e.Literal) and any(map(_is_later, e.walk(part))):
                return True
        elif (
            isinstance(part, Flow) and (part.holds_data or part.always or any(it.everywhere for it in part.transitions))
        ) or (isinstance(part, Artifact) and part.requires and not isinstance(part, Action)):
            return True
        elif isinstance(part, str | Span | t.Type | t.Definition | None):
            continue
        elif isinstance(part, tuple | list | Mapping):
            pending.extend(part.values() if isinstance(part, Mapping) else part)
        elif attrs.has(sort := type(part)):
            pending.extend(getattr(part, field.name) for field in attrs.fields(sort))
    return False


def _is_later(node: e.Expression) -> bool:
    match node:
        case e.Binary("+"):
            return Shape.LIST in t.shapes(node.type)
        case e.Binary("in", key, whole) | e.Call("contains", (whole, key)):
            return _is_numbered(whole, key)
        case e.Index(whole, key):
            return Shape.STRING in t.shapes(whole.type) or _is_numbered(whole, key)
        case e.Call("year" | "month" | "day" | "weekday", (moment,)):
            return Shape.INSTANT in t.shapes(moment.type)
        case e.Call(function) | e.Aggregate(function):
            return function not in FIRST_FUNCTIONS and function != ENV
    return False


def _is_numbered(whole: e.Expression, key: e.Expression) -> bool:
    return Shape.MAP in t.shapes(whole.type) and Shape.INT in t.shapes(key.type)
