"""Values with their secret parts hidden, for showing to people."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from purecore.model import types as t
from purecore.model.values import Path, Value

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


def masked_with_strays(type: t.Type, value: Value, path: Path = ()) -> Value:
    """For the part at `path` of a value that may not fit its type.

    If the type has a secret, then whatever it has no place for may be that secret, under another name or in another
    form. Of such a stray only the shape is shown.
    """
    if not t.mentions_mark(type, "secret"):
        return value
    place: t.Type | None = type
    for part in path:
        place = place and _inner_type(place, part)
    return _placed(place, value)


def _placed(type: t.Type | None, value: Value) -> Value:
    if value is None:
        return None
    if type is not None and any(branch.secret for branch in t.alternatives(type)):
        return MASK
    if isinstance(value, dict):
        return {key: _placed(type and _inner_type(type, key), member) for key, member in value.items()}
    if isinstance(value, list):
        return [_placed(type and _inner_type(type, 0), item) for item in value]
    return MASK if type is None or t.mentions_mark(type, "secret") else value


def _inner_type(type: t.Type, part: str | int) -> t.Type | None:
    """What any branch of the type has at this key or index."""
    found: list[t.Type] = []
    for branch in t.alternatives(type):
        if branch.secret or isinstance(branch, t.AnyType):
            found.append(branch)
        elif isinstance(branch, t.CollectionType) and isinstance(branch, t.ListType) == isinstance(part, int):
            found.append(branch.item)
        elif isinstance(branch, t.RecordType) and isinstance(part, str):
            declared = field.type if (field := branch.field(part)) else branch.others
            found += [declared] if declared else []
    return t.either(found) if found else None
