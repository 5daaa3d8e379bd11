"""Types and expressions as an author would write them, for ids, messages and reports.

The text comes from the checked model, so it does not depend on how the source was laid out.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

import attrs

from purecore.model import expressions as e
from purecore.model import types as t
from purecore.model.values import Value, value_text

TYPE_CLASSES: dict[str, type[t.Type]] = {
    "String": t.StringType,
    "Int": t.IntType,
    "Decimal": t.DecimalType,
    "Date": t.DateType,
    "DateTime": t.DateTimeType,
    "Enum": t.EnumType,
    "Bool": t.BoolType,
    "Null": t.NullType,
    "Any": t.AnyType,
    "List": t.ListType,
    "Map": t.MapType,
}
_TYPE_NAMES = {type_class: name for name, type_class in TYPE_CLASSES.items()}
# These make a union of other types, which they take by position.
COMBINATIONS = {"OneOf": "OneOf(TYPE, TYPE)", "Except": "Except(TYPE, EXCLUDED)"}
BUILT_IN_TYPES = (*TYPE_CLASSES, *COMBINATIONS)
MARKS = t.MARKS
SWITCHES = (*MARKS, "unique", "closed")

_CONDITIONAL, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _NEGATION, _ATOM = range(9)
_LEVELS = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "%": _PRODUCT}


def type_arguments(type_class: type[t.Type]) -> tuple[str, ...]:
    """The `key=value` arguments that a sort of type takes."""
    if type_class is t.UnionType:
        return MARKS
    own = (field.name for field in attrs.fields(type_class) if field.default is not attrs.NOTHING)
    return (*(name for name in own if name not in MARKS), *MARKS)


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
            head = _TYPE_NAMES[type.__class__]
    if isinstance(type, t.EnumType):
        arguments[:0] = (_argument_text(member, bare=True) for member in type.members)
    elif isinstance(type, t.ListType | t.MapType):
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


def expression_text(expression: e.Expression) -> str:
    return _within(expression, _CONDITIONAL)


def _within(expression: e.Expression, level: int) -> str:
    text, own_level = _text_and_level(expression)
    return text if own_level >= level else f"({text})"


def _joined(expressions: Iterable[e.Expression]) -> str:
    return ", ".join(map(expression_text, expressions))


def _text_and_level(node: e.Expression) -> tuple[str, int]:
    match node:
        case e.Literal():
            return value_text(node.value), _ATOM
        case e.Name():
            return name_text(node.name), _ATOM
        case e.ListOf():
            return f"[{_joined(node.items)}]", _ATOM
        case e.RecordOf():
            fields = (f"{name_text(name)}: {expression_text(value)}" for name, value in node.fields.items())
            return "{" + ", ".join(fields) + "}", _ATOM
        case e.Member():
            return f"{_within(node.target, _ATOM)}.{name_text(node.name)}", _ATOM
        case e.Index():
            return f"{_within(node.target, _ATOM)}[{expression_text(node.index)}]", _ATOM
        case e.Negate():
            return f"-{_within(node.operand, _ATOM)}", _NEGATION
        case e.Not():
            return f"not {_within(node.operand, _SUM)}", _NOT
        case e.Binary():
            level = _LEVELS.get(node.operator, _COMPARISON)
            left = _within(node.left, max(level, _SUM))
            return f"{left} {node.operator} {_within(node.right, level + 1)}", level
        case e.And():
            return " and ".join(_within(operand, _NOT) for operand in node.operands), _AND
        case e.Or():
            return " or ".join(_within(operand, _AND) for operand in node.operands), _OR
        case e.Conditional():
            condition, then, otherwise = map(expression_text, e.children(node))
            return f"if {condition} then {then} else {otherwise}", _CONDITIONAL
        case e.Call():
            return f"{node.function}({_joined(node.arguments)})", _ATOM
        case e.ArtifactCall():
            return f"{name_text(node.artifact)}({_joined(node.arguments.values())})", _ATOM
    assert isinstance(node, e.Aggregate)
    condition = "" if node.condition is None else f" if {expression_text(node.condition)}"
    loop = f"for {name_text(node.variable)} in {_within(node.source, _OR)}"
    return f"{node.function}({expression_text(node.element)} {loop}{condition})", _ATOM


def label_text(text: str) -> str:
    """Text as part of an id, which has no blanks and no quotes: `score >= 700 and vip` gives `score>=700_and_vip`."""
    unquoted = re.sub(r'[`"\\]', "", text.replace('""', "''"))
    return re.sub(r"\s+", "_", re.sub(r" ?([<>=!,+*/%-]+) ?", r"\1", unquoted))
