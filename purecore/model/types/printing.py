"""Types as an author would write them. The text comes from the checked model, so no layout changes it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import get_args

import attrs

from purecore.model import types as t
from purecore.model.values import Value, value_text

# The types that have a name of their own in a source.
TYPE_CLASSES: dict[str, type[t.Type]] = {
    each.name: each for each in get_args(t.Alternative) if each is not t.RecordType
}
# These make a union of other types, which they take by position.
COMBINATIONS = {"OneOf": "OneOf(TYPE, TYPE)", "Except": "Except(TYPE, EXCLUDED)"}
BUILT_IN_TYPES = (*TYPE_CLASSES, *COMBINATIONS)
SWITCHES = (*t.MARKS, "unique", "closed")


def type_arguments(type_class: type[t.Type]) -> tuple[str, ...]:
    """The `key=value` arguments that a sort of type takes."""
    if type_class is t.UnionType:
        return t.MARKS
    own = (field.name for field in attrs.fields(type_class) if field.default is not attrs.NOTHING)
    return (*(name for name in own if name not in t.MARKS), *t.MARKS)


def name_text(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


def type_text(type: t.Type) -> str:
    arguments = [
        f"{key}={_argument_text(value, bare=key == 'format')}"
        for key in type_arguments(type.__class__)
        if (value := getattr(type, key)) is not None and value is not False
    ]
    match type:
        case t.NamedType():
            head = name_text(type.definition.name)
        case t.RecordType():
            head = f"{{ {fields_text(type.fields)} }}" if type.fields else "{}"
        case t.UnionType() if type.is_guarded:
            head = "OneOf" if type.exclusive else "Except"
            arguments[:0] = map(type_text, t.parts(type))
        case t.UnionType():
            head = " | ".join(map(type_text, type.branches))
            head = f"({head})" if arguments else head
        case _:
            head = type.name
    if isinstance(type, t.EnumType):
        arguments[:0] = (_argument_text(member, bare=True) for member in type.members)
    elif isinstance(type, t.CollectionType):
        arguments.insert(0, type_text(type.item))
    return f"{head}({', '.join(arguments)})" if arguments else head


def _argument_text(value: Value | t.Type, *, bare: bool) -> str:
    if isinstance(value, t.Type):
        return type_text(value)
    if bare and isinstance(value, str) and value.isidentifier() and value not in ("true", "false", "null"):
        return value
    return value_text(value)


def fields_text(fields: Iterable[t.Field]) -> str:
    return ", ".join(f"{name_text(each.name)}{'?' * each.optional}: {type_text(each.type)}" for each in fields)
