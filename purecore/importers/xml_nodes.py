"""Makes the type nodes and the names that the XML importers share."""

from __future__ import annotations

from collections.abc import Iterable

from purecore.grammar.formatting.quoting import NOWHERE, literal, word
from purecore.grammar.nodes.document import Comment
from purecore.grammar.nodes.expressions import Scalar
from purecore.grammar.nodes.types import NamedType, Option, TypeExpression, UnionType

_LONGEST_COMMENT = 400


def named_type(name: str, *arguments: TypeExpression, **options: Scalar) -> NamedType:
    """Options that are `None` are left out."""
    given = (
        Option(word(key), word(str(value)) if key == "format" else literal(value), NOWHERE)
        for key, value in options.items()
        if value is not None
    )
    return NamedType(word(name), arguments, tuple(given), NOWHERE)


def enum_type(members: Iterable[Scalar]) -> NamedType:
    return NamedType(word("Enum"), tuple(map(literal, members)), (), NOWHERE)


def or_null(type: TypeExpression) -> TypeExpression:
    if isinstance(type, NamedType) and type.name.text in ("Any", "Null"):
        return type
    return UnionType((*(type.branches if isinstance(type, UnionType) else (type,)), named_type("Null")), NOWHERE)


def one_line(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def comments(text: str) -> list[Comment]:
    line = one_line(text)
    return [Comment(f"# {line[:_LONGEST_COMMENT]}{'...' * (len(line) > _LONGEST_COMMENT)}", NOWHERE)] if line else []


def as_name(text: str) -> str:
    """The nearest text that backticks can hold."""
    return one_line(text).replace("`", "'") or "unnamed"


class Names:
    """Hands out names that differ from one another, numbering the second of each."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)

    def claim(self, wanted: str) -> str:
        name = stem = as_name(wanted)
        number = 1
        while name in self.taken:
            number += 1
            name = f"{stem}_{number}"
        self.taken.add(name)
        return name
