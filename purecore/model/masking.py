"""Values with their secret parts hidden, for showing to people."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from purecore.model import types as t
from purecore.model.values import Value

MASK = "***"


def masked(type: t.Type, value: Value) -> Value:
    """A part is hidden if it is secret in any branch of a union, whether or not the value fits."""
    branches = t.alternatives(type)
    if value is not None and any(branch.secret for branch in branches):
        return MASK
    for branch in branches:
        if isinstance(branch, t.RecordType) and isinstance(value, dict):
            value = masked_fields(branch.fields, value, branch.others or t.ANY)
        elif isinstance(branch, t.MapType) and isinstance(value, dict):
            value = {key: masked(branch.item, item) for key, item in value.items()}
        elif isinstance(branch, t.ListType) and isinstance(value, list):
            value = [masked(branch.item, item) for item in value]
    return value


def masked_fields(fields: Iterable[t.Field], values: Mapping[str, Value], others: t.Type = t.ANY) -> dict[str, Value]:
    types = {field.name: field.type for field in fields}
    return {name: masked(types.get(name, others), value) for name, value in values.items()}
