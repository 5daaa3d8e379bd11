"""Gathers entities, and writes the chosen ones with the named types that they use."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from decimal import Decimal
from re import fullmatch
from typing import NamedTuple, TypeAlias

from purecore.grammar.formatting.quoting import NOWHERE, word
from purecore.grammar.nodes.declarations import Entity, TypeDeclaration
from purecore.grammar.nodes.document import Comment, Item
from purecore.grammar.nodes.types import Field, TypeExpression
from purecore.importers.job import Imported, Job, Refused
from purecore.importers.xml_nodes import Names, comments, named_type, one_line, or_null
from purecore.importers.xml_reader import Element
from purecore.model.source.diagnostics import Code, Diagnostic
from purecore.model.types.printing import BUILT_IN_TYPES

WHOLE_NUMBERS = {
    "Byte": (0, 2**8 - 1),
    "SByte": (-(2**7), 2**7 - 1),
    "Int16": (-(2**15), 2**15 - 1),
    "Int32": (-(2**31), 2**31 - 1),
    "Int64": (-(2**63), 2**63 - 1),
}
Bounds: TypeAlias = dict[str, int | Decimal]


class DataverseCode(Code):
    NOT_CHECKED = "W5201"
    NO_ENTITY = "E5202"


class Column(NamedTuple):
    type: TypeExpression
    required: bool


class EntitySource(NamedTuple):
    """The columns are read on demand, so an entity that is not chosen costs nothing and draws no warning."""

    about: str
    columns: dict[str, Callable[[], Column]]


class Library:
    def __init__(self) -> None:
        self.tables: dict[str, EntitySource] = {}
        self._names = Names([*BUILT_IN_TYPES, *WHOLE_NUMBERS, "Guid"])
        self._named: dict[Hashable, str] = {}
        self._unwritten: list[tuple[str, Callable[[], TypeExpression], str]] = []
        self._warnings: dict[tuple[Element, str], Diagnostic] = {}

    def warn(self, element: Element, message: str) -> None:
        self._warnings[element, message] = Diagnostic(DataverseCode.NOT_CHECKED, one_line(message), element.span)

    def declare(self, key: Hashable, name: str, define: Callable[[], TypeExpression], about: str = "") -> str:
        """The name of a type, which is defined once and later, so that it may mention itself."""
        if key not in self._named:
            self._named[key] = name if key == name else self._names.claim(name)
            self._unwritten.append((self._named[key], define, about))
        return self._named[key]

    def guid(self) -> TypeExpression:
        return named_type(self.declare("Guid", "Guid", lambda: named_type("String", format="uuid")))

    def whole_number(self, size: str, bounds: Bounds) -> TypeExpression:
        low, high = WHOLE_NUMBERS[size]
        name = self.declare(size, size, lambda: named_type("Int", min=low, max=high))
        return named_type(name, **{key: bound for key, bound in bounds.items() if low < bound < high or not bound})

    def number(self, element: Element, text: str, what: str, *, least: int | None = None) -> int | Decimal | None:
        """A bound, or with `least` a count. One that is not a number is dropped with a warning."""
        pattern = r"[-+]?[0-9]{1,40}(\.[0-9]{1,40})?([eE][-+]?[0-9]{1,3})?" if least is None else r"[0-9]{1,10}"
        if fullmatch(pattern, text) and (least is None or int(text) >= least):
            return int(number) if (number := Decimal(text)) == int(number) else number.normalize()
        if text:
            self.warn(element, f"{what} is `{text[:40]}`, which is not a number that it can be, so it is not checked.")
        return None

    def consistent(self, element: Element, bounds: Bounds) -> Bounds:
        if "min" in bounds and "max" in bounds and bounds["min"] > bounds["max"]:
            self.warn(element, "The minimum here is above the maximum, so neither is checked.")
            return {}
        return bounds

    def finish(self, job: Job, root: Element) -> Imported:
        if not self.tables:
            raise Refused(Diagnostic(DataverseCode.NO_ENTITY, "This file describes no entity.", root.span))
        names = Names()
        entities: list[Item | Comment] = []
        for name in job.chosen(self.tables, "entity"):
            about, columns = self.tables[name]
            fields = fields_of((key, read()) for key, read in columns.items())
            entities += [*comments(about), Entity(word(names.claim(name)), fields, NOWHERE)]
        types = [item for _, items in sorted(self._types(), key=lambda pair: pair[0]) for item in items]
        warnings = sorted(self._warnings.values(), key=lambda found: (found.span.source.path, found.span.start))
        return Imported((*types, *entities), tuple(warnings))

    def _types(self) -> Iterator[tuple[tuple[bool, str], list[Item | Comment]]]:
        while self._unwritten:
            name, define, about = self._unwritten.pop()
            yield (name not in self._named, name), [*comments(about), TypeDeclaration(word(name), define(), NOWHERE)]


def fields_of(columns: Iterable[tuple[str, Column]]) -> tuple[Field, ...]:
    return tuple(
        Field(word(name), not required, type if required else or_null(type), NOWHERE)
        for name, (type, required) in columns
    )
