"""An artifact's parameters as JSON Schema 2020-12. It is plain JSON: nothing in it is escaped."""

from __future__ import annotations

from decimal import Decimal
from typing import assert_never, cast
from urllib.parse import quote

from purecore.model import types as t
from purecore.model.logic.artifacts import Artifact
from purecore.model.values import Number, Value, is_number, number_text, temporal_text
from purecore.model.values.json_values import LARGEST_PLAIN_INTEGER, Json, encode_value, plain_number

DIALECT = "https://json-schema.org/draft/2020-12/schema"

# Where a number goes, as a string, when no plain JSON number holds it.
_EXACT_KEYWORDS = {
    "minimum": "x-exact-minimum",
    "maximum": "x-exact-maximum",
    "exclusiveMinimum": "x-exact-exclusive-minimum",
    "exclusiveMaximum": "x-exact-exclusive-maximum",
    "multipleOf": "x-exact-multiple-of",
}
_SORTS: dict[str, Value] = {
    "null": None,
    "boolean": True,
    "integer": 1,
    "number": Decimal("0.5"),
    "string": "",
    "array": [],
    "object": {},
}


def input_schema(artifact: Artifact) -> dict[str, Json]:
    """The schema of the object that holds the inputs by name. It has the types, but not the `require` lines."""
    writer = _Writer()
    schema: dict[str, Json] = {"$schema": DIALECT, **writer.schema(artifact.input_type)}
    definitions: dict[str, Json] = {}
    while writer.pending:
        definition = writer.pending.pop()
        if definition.name not in definitions:
            definitions[definition.name] = writer.schema(definition.type)
    return schema | {"$defs": definitions} if definitions else schema


class _Writer:
    def __init__(self) -> None:
        self.pending: list[t.Definition] = []

    def schema(self, type: t.Type) -> dict[str, Json]:
        strict = self._strict_schema(type)
        if not type.loose:
            return strict
        if strict.get("type") in ("string", "number", "array", "object"):
            return {keyword: value for keyword, value in strict.items() if keyword != "type"}
        branches = t.alternatives(type)
        sorts: Json = [name for name, value in _SORTS.items() if any(each.has_shape(value) for each in branches)]
        return {"if": {"type": sorts}, "then": strict}

    def _strict_schema(self, type: t.Type) -> dict[str, Json]:
        match type:
            case t.NamedType():
                self.pending.append(type.definition)
                pointer = type.definition.name.replace("~", "~0").replace("/", "~1")
                return {"$ref": f"#/$defs/{quote(pointer, safe='')}"}
            case t.UnionType():
                branches: Json = [self.schema(branch) for branch in type.branches]
                excluded = None if type.without is None else self.schema(type.without)
                return _given(**{"oneOf" if type.exclusive else "anyOf": branches, "not": excluded})
            case t.RecordType():
                properties: Json = {field.name: self.schema(field.type) for field in type.fields}
                required: Json = [field.name for field in type.fields if not field.optional]
                others = False if type.closed else None if type.others is None else self.schema(type.others)
                return _given(
                    type="object", properties=properties, required=required or None, additionalProperties=others
                )
            case t.ListType():
                items, unique = self.schema(type.item), type.unique or None
                return _given(
                    type="array", items=items, minItems=_size(type.min), maxItems=_size(type.max), uniqueItems=unique
                )
            case t.MapType():
                sizes = _given(minProperties=_size(type.min), maxProperties=_size(type.max))
                return {"type": "object", "additionalProperties": self.schema(type.item), **sizes}
        return _scalar_schema(cast("t.KnownScalar", type))


def _scalar_schema(type: t.KnownScalar) -> dict[str, Json]:
    match type:
        case t.NullType():
            return {"type": "null"}
        case t.BoolType():
            return {"type": "boolean"}
        case t.StringType():
            lengths = _given(minLength=_size(type.min), maxLength=_size(type.max))
            return _given(type="string", pattern=type.pattern, format=type.format) | lengths
        case t.IntType():
            return _numeric("integer", minimum=type.min, maximum=type.max, multipleOf=type.step)
        case t.DecimalType():
            exclusive = {"exclusiveMinimum": type.above, "exclusiveMaximum": type.below}
            return _numeric("number", minimum=type.min, maximum=type.max, multipleOf=type.grid, **exclusive)
        case t.TemporalType():
            first, last = (None if edge is None else temporal_text(edge) for edge in (type.min, type.max))
            return _given(type="string", format=type.json_format, formatMinimum=first, formatMaximum=last)
        case t.EnumType():
            return _enum_schema(type)
        case t.AnyType():
            return {}
    assert_never(type)


def _enum_schema(type: t.EnumType) -> dict[str, Json]:
    plain: list[Json] = []
    exact: list[Json] = []
    for member in type.members:
        if is_number(member) and plain_number(member) is None:
            exact.append(_numeric("number", minimum=member, maximum=member))
        else:
            plain.append(encode_value(member))
    if not exact:
        return {"enum": plain}
    return {"anyOf": [{"enum": plain}, *exact] if plain else exact}


def _size(size: int | None) -> int | None:
    """No value is as long as the largest plain integer, so that says the same as any larger limit."""
    return size and min(size, LARGEST_PLAIN_INTEGER)


def _given(**keywords: Json) -> dict[str, Json]:
    return {keyword: value for keyword, value in keywords.items() if value is not None}


def _numeric(name: str, **limits: Number | None) -> dict[str, Json]:
    schema: dict[str, Json] = {"type": name}
    for keyword, limit in limits.items():
        if limit is None:
            continue
        if (plain := plain_number(limit)) is None:
            schema[_EXACT_KEYWORDS[keyword]] = number_text(limit)
        else:
            schema[keyword] = plain
    return schema
