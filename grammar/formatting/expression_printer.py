"""Writes expressions, types and cells on one line, with only the parentheses that they need."""

from __future__ import annotations

from collections.abc import Iterable

from purecore.grammar.formatting.quoting import bare_text, can_be_name, key_text, name_text, scalar_text, string_text
from purecore.grammar.lexing.tokens import is_plain_name
from purecore.grammar.nodes import expressions, logic
from purecore.grammar.nodes.expressions import Binding, Expression, Literal
from purecore.grammar.nodes.types import NamedType, Option, RecordType, TypeExpression, UnionType

_CONDITIONAL, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN, _ATOM = range(9)
_LEVELS = {"or": _OR, "and": _AND, "+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "%": _PRODUCT}


def expression_text(node: Expression, at_least: int = _CONDITIONAL) -> str:
    text, level = _with_level(node)
    return text if level >= at_least else f"({text})"


def bindings_text(bindings: Iterable[Binding]) -> str:
    return ", ".join(f"{name_text(name.text)} = {expression_text(value)}" for name, value, _ in bindings)


def _with_level(node: Expression) -> tuple[str, int]:
    match node:
        case Literal(value, written):
            text = written or scalar_text(value)
            return text, _SIGN if text.startswith("-") else _ATOM
        case expressions.Name(name):
            return name_text(name.text), _ATOM
        case expressions.ListDisplay(items):
            return f"[{', '.join(map(expression_text, items))}]", _ATOM
        case expressions.RecordDisplay(fields):
            keys = [name.text if is_plain_name(name.text) else string_text(name.text) for name, _, _ in fields]
            entries = (f"{key}: {expression_text(field.value)}" for key, field in zip(keys, fields, strict=True))
            return f"{{{', '.join(entries)}}}", _ATOM
        case expressions.Member(target, name):
            access = f".{key_text(name.text)}" if can_be_name(name.text) else f"[{string_text(name.text)}]"
            return expression_text(target, _ATOM) + access, _ATOM
        case expressions.Index(target, key):
            return f"{expression_text(target, _ATOM)}[{expression_text(key)}]", _ATOM
        case expressions.Unary(operator, operand):
            level = _NOT if operator.text == "not" else _SIGN
            return f"{operator.text}{' ' * (level == _NOT)}{expression_text(operand, level)}", level
        case expressions.Binary(left, operator, right):
            level = _LEVELS.get(operator.text, _COMPARISON)
            first = expression_text(left, level + (level == _COMPARISON))
            return f"{first} {operator.text} {expression_text(right, level + 1)}", level
        case expressions.Conditional(condition, consequent, alternative):
            first, second, third = map(expression_text, (condition, consequent, alternative))
            return f"if {first} then {second} else {third}", _CONDITIONAL
        case expressions.Call(function, positional, named):
            arguments = filter(None, [*map(expression_text, positional), bindings_text(named)])
            return f"{name_text(function.text)}({', '.join(arguments)})", _ATOM
        case expressions.Slice(target, low, high):
            ends = (expression_text(end) if end else "" for end in (low, high))
            return f"{expression_text(target, _ATOM)}[{':'.join(ends)}]", _ATOM
        case expressions.Aggregate(function, element, variable, collection, keep, _, item):
            names = ", ".join(name_text(each.text) for each in (variable, item) if each)
            only = f" if {expression_text(keep)}" if keep else ""
            inner = f"{expression_text(element)} for {names} in {expression_text(collection, _OR)}{only}"
            return f"[{inner}]" if function.text == "list" else f"{name_text(function.text)}({inner})", _ATOM


def type_text(node: TypeExpression, *, spread: bool = False) -> str:
    """With `spread`, a record has a field to a line."""
    match node:
        case NamedType(name, arguments, options):
            return name_text(name.text) + _arguments([*map(_argument, arguments), *options_text(options)])
        case RecordType(fields, options):
            written = [
                f"{key_text(name.text)}{'?' * optional}: {type_text(kind)}" for name, optional, kind, _ in fields
            ]
            body = "\n".join(["{", *written, "}"]) if spread else f"{{{', '.join(written)}}}"
            return body + _arguments(options_text(options))
        case UnionType(branches):
            return " | ".join(
                f"({type_text(each)})" if type(each) is UnionType else type_text(each) for each in branches
            )


def options_text(options: Iterable[Option]) -> list[str]:
    return [
        f"{name_text(key.text)}={expression_text(value) if isinstance(value, Literal) else bare_text(value.text)}"
        for key, value, _ in options
    ]


def _argument(argument: TypeExpression | Literal) -> str:
    return expression_text(argument) if isinstance(argument, Literal) else type_text(argument)


def _arguments(written: list[str]) -> str:
    return f"({', '.join(written)})" if written else ""


def cell_text(cell: logic.Cell) -> str:
    if not isinstance(cell, logic.ChoiceCell):
        return "-" if isinstance(cell, logic.AnyCell) else ""
    choice = ", ".join(map(_test_text, cell.tests))
    return f"not({choice})" if cell.negated else choice


def _test_text(test: logic.CellTest) -> str:
    if isinstance(test, logic.Comparison):
        return f"{test.operator.text} {expression_text(test.operand)}"
    if isinstance(test, logic.Range):
        bounds = f"{expression_text(test.low)}..{expression_text(test.high)}"
        return f"{'[' if test.includes_low else '('}{bounds}{']' if test.includes_high else ')'}"
    text = expression_text(test)
    # Alone in a cell, it would be read as the cell's own `not(...)`.
    return f"({text})" if text.startswith("not (") else text
