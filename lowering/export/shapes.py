"""Result types and patterns in the small forms that a script can read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import assert_never

from purecore.model import types as t
from purecore.model.logic.artifacts import Artifact
from purecore.model.patterns import compile_pattern, tree
from purecore.model.types.formats import FORMATS
from purecore.model.values import Value


class Unsupported(Exception):
    """The text names what a script cannot evaluate."""


_SORTS = {"array": "list", "object": "record"}
# A script knows these formats' further rules by name. The rest are wholly a grammar and a length.
_CHECKED_FORMATS = ("email", "cpf", "cnpj", "iban", "credit-card")


class Shapes:
    """A shape is a record of rules, all of which a value must meet. Named types stand once, in `named`."""

    def __init__(self) -> None:
        self.named: dict[str, Value] = {}

    def of(self, type: t.Type) -> Value:
        shape: dict[str, Value] = {
            name: rule for name, rule in self._rules(type) if rule is not None and rule is not False
        }
        if not type.loose:
            return shape
        sorts = dict.fromkeys(_sort(each) for each in t.alternatives(type))
        return {"any": [shape, {"not": {"any": [{"sort": each} for each in sorts]}}]}

    def _rules(self, type: t.Type) -> Iterator[tuple[str, Value]]:
        if isinstance(type, t.NamedType):
            if (name := type.definition.name) not in self.named:
                self.named[name] = None
                self.named[name] = self.of(type.definition.type)
            yield "named", name
        elif isinstance(type, t.UnionType):
            yield "one" if type.exclusive else "any", list(map(self.of, type.branches))
            yield "not", None if type.without is None else self.of(type.without)
        else:
            (known,) = t.alternatives(type)
            yield "sort", _sort(known)
            yield from self._bounds(known)

    def _bounds(self, type: t.Alternative) -> Iterator[tuple[str, Value]]:
        match type:
            case t.StringType():
                yield from (("shortest", type.min), ("longest", type.max))
                yield "pattern", type.pattern and portable_pattern(type.pattern)
                yield "format", _format(type.format or "")
            case t.IntType():
                yield from (("min", type.min), ("max", type.max), ("step", type.step or 1))
            case t.DecimalType():
                yield from (("min", type.min), ("max", type.max), ("above", type.above), ("below", type.below))
                yield "step", type.grid
            case t.DateType() | t.DateTimeType():
                yield from (("format", _format(type.json_format)), ("min", type.min), ("max", type.max))
            case t.EnumType():
                yield "members", list(type.members)
            case t.ListType() | t.MapType():
                yield from (("shortest", type.min), ("longest", type.max), ("item", self.of(type.item)))
                yield "unique", isinstance(type, t.ListType) and type.unique
            case t.RecordType():
                yield "fields", {each.name: self.of(each.type) for each in type.fields}
                yield "required", [each.name for each in type.fields if not each.optional]
                yield "others", {"any": []} if type.closed else None if type.others is None else self.of(type.others)
            case t.BoolType() | t.NullType() | t.AnyType():
                pass
            case _:
                assert_never(type)

    def of_result(self, artifact: Artifact) -> Value:
        """An output that may be null may also be left out."""
        shape = self.of(artifact.result_type)
        if artifact.named_outputs and isinstance(shape, dict):
            shape["required"] = [it.name for it in artifact.outputs if not (it.optional or t.is_nullable(it.type))]
        return shape


def _sort(type: t.Alternative) -> str | None:
    if isinstance(type, t.EnumType | t.AnyType):
        return None
    return _SORTS.get(type.json_type or "", type.json_type)


def _format(name: str) -> Value:
    if (known := FORMATS.get(name)) is None:
        return None
    rules: dict[str, Value] = {"pattern": portable_pattern(f"^(?:{known.grammar})$")}
    rules |= {"longest": known.max_length} if known.max_length else {}
    return rules | ({"check": name} if name in _CHECKED_FORMATS else {})


def portable_pattern(pattern: str) -> str:
    """The pattern with its sets written out, so that Python and JavaScript (with `u`) read it alike."""
    return _spelt(compile_pattern(pattern).tree)


def _spelt(node: tree.Node) -> str:
    match node:
        case tree.Chars(ranges):
            spans = (_character(low) + (f"-{_character(high)}" if high > low else "") for low, high in ranges)
            return f"[{''.join(spans)}]" if ranges else "(?!)"
        case tree.Sequence(items):
            return "".join(map(_spelt, items))
        case tree.Choice(options):
            return f"(?:{'|'.join(map(_spelt, options))})"
        case tree.Repeat(item, least, most):
            return f"(?:{_spelt(item)}){{{least},{'' if most is None else most}}}"
        case tree.Look(item, behind, negated):
            return f"(?{'<' * behind}{'!' if negated else '='}{_spelt(item)})"
    # In Python, `$` also matches before a final line break.
    return "^" if node is tree.Anchor.START else r"(?![\s\S])"


def _character(code: int) -> str:
    """The two languages escape a code point above U+FFFF differently, so it stands for itself."""
    return chr(code) if code > 0xFFFF or (code < 128 and chr(code).isalnum()) else f"\\u{code:04x}"
