"""Reads a model's types, and writes them as type declarations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date

import attrs

from purecore.grammar.nodes.declarations import TypeDeclaration
from purecore.grammar.nodes.document import Comment, Item
from purecore.grammar.nodes.expressions import Scalar
from purecore.grammar.nodes.types import Field, RecordType, TypeExpression
from purecore.grammar.quoting import NOWHERE, word
from purecore.importers.dmn import feel_nodes as f
from purecore.importers.dmn.codes import Untranslatable, blaming
from purecore.importers.dmn.feel_parser import Vocabulary, parse_tests
from purecore.importers.dmn.kinds import Kind, Slot, Type, item_of, type_of, unknown
from purecore.importers.dmn.temporal import SECONDS_IN_A_DAY, read_temporal
from purecore.importers.xml_nodes import BUILT_IN_TYPES, Names, comments, enum_type, named_type, or_null
from purecore.importers.xml_reader import Element
from purecore.model.values import is_number

_WHOLE = ("integer", "int", "long")
_KINDS = {
    **dict.fromkeys(("number", "double", "decimal", "float", *_WHOLE), Kind.NUMBER),
    **dict.fromkeys(("datetime", "dateandtime"), Kind.INSTANT),
    **dict.fromkeys(("daytimeduration", "daysandtimeduration"), Kind.SECONDS),
    **dict.fromkeys(("yearmonthduration", "yearsandmonthsduration"), Kind.MONTHS),
    "string": Kind.STRING,
    "boolean": Kind.BOOLEAN,
    "date": Kind.DATE,
    "time": Kind.TIME,
    "list": Kind.LIST,
    "context": Kind.CONTEXT,
}
_BUILT_IN = {
    Kind.STRING: "String",
    Kind.BOOLEAN: "Bool",
    Kind.DATE: "Date",
    Kind.INSTANT: "DateTime",
    Kind.NULL: "Null",
    Kind.UNKNOWN: "Any",
}
_AS_NUMBERS = {
    Kind.TIME: ("Time", "Seconds since midnight.", named_type("Decimal", min=0, below=SECONDS_IN_A_DAY)),
    Kind.SECONDS: ("DayTimeDuration", "Seconds.", named_type("Decimal")),
    Kind.MONTHS: ("YearMonthDuration", "Months.", named_type("Int")),
}


@attrs.frozen
class Allowed:
    """The allowed values of a type or a column: a list of constants, or one range."""

    members: tuple[Scalar, ...] = ()
    bounds: tuple[tuple[str, Scalar], ...] = ()
    null: bool = False


def read_allowed(element: Element | None) -> Allowed | None:
    """`None` if they are of neither form."""
    if element is None:
        return Allowed()
    try:
        with blaming(element.span):
            cell = parse_tests(element.text_of("text"), Vocabulary(()))
            match cell.tests:
                case _ if cell.negated:
                    return None
                case (f.Interval(low, high, includes_low, includes_high),):
                    keys = ("min" if includes_low else "above", "max" if includes_high else "below")
                    return Allowed(bounds=tuple(zip(keys, (_constant(low), _constant(high)), strict=True)))
                case (f.Comparison("<" | "<=" | ">" | ">=" as operator, operand),):
                    key = {"<": "below", "<=": "max", ">": "above", ">=": "min"}[operator]
                    return Allowed(bounds=((key, _constant(operand)),))
            values = list(map(_constant, cell.tests))
    except Untranslatable:
        return None
    return Allowed(tuple(dict.fromkeys(value for value in values if value is not None)), null=None in values)


def _constant(node: f.Node) -> Scalar:
    match node:
        case f.Constant(value):
            return value
        case f.Negative(f.Constant(value)) if is_number(value):
            return -value
        case f.Temporal(text) | f.Call("date" | "date and time" | "time" | "duration", (f.Constant(str(text)),)):
            return read_temporal(text)[0]
    raise Untranslatable("it is not a constant")


def restrict(type: Type, allowed: Allowed | None) -> bool:
    """Whether the type could take these allowed values."""
    if allowed is None:
        return False
    values = [*allowed.members, *(value for _, value in allowed.bounds)]
    if not values:
        return True
    kind = type_of(values[0]).kind if type.kind is Kind.UNKNOWN else type.kind
    if any(type_of(value).kind is not kind for value in values):
        return False
    dated = isinstance(values[0], date)
    if allowed.members and not dated:
        type.members = list(allowed.members)
    elif allowed.bounds and kind is Kind.NUMBER:
        type.bounds = dict(allowed.bounds)
    elif allowed.bounds and dated and all(key in ("min", "max") for key, _ in allowed.bounds):
        type.bounds = dict(allowed.bounds)
    else:
        return False
    type.kind = kind
    return True


class Types:
    def __init__(self, models: list[Element]) -> None:
        self.elements = {each.get("name"): each for model in models for each in model.every("itemDefinition")}
        self.names = Names([*BUILT_IN_TYPES, *(name for name, _, _ in _AS_NUMBERS.values())])
        self.defined: dict[str, Type] = {}
        self.unapplied: list[Element] = []
        self._written: dict[Type | Kind, None] = {}

    def named(self, reference: str) -> Type:
        """The type that a `typeRef` names, less any prefix. Of one that is not known, the uses must tell."""
        for name in (reference, re.split(r"[:.}]", reference)[-1]):
            if name in self.elements:
                if name not in self.defined:
                    self.defined[name] = Type(Kind.UNKNOWN, self.names.claim(name), inferred=True)
                    self._fill(self.defined[name], self.elements[name])
                return self.defined[name]
        key = name.lower().replace(" ", "")
        # Camunda's `date` is a date and time, which shows only in the cells.
        inferred = key in ("date", "context") or key not in _KINDS
        return Type(_KINDS.get(key, Kind.UNKNOWN), whole=key in _WHOLE, inferred=inferred)

    def _fill(self, type: Type, element: Element) -> None:
        if element.flag("isCollection"):
            type.kind, type.inferred = Kind.LIST, False
            type.item = self._slot(element, of_items=True)
            return
        if components := element.every("itemComponent"):
            type.kind, type.inferred = Kind.CONTEXT, False
            type.fields.update({each.get("name"): self._slot(each) for each in components})
            return
        base = self.named(_base_of(element))
        type.kind, type.item, type.fields, type.whole = base.kind, base.item, base.fields, base.whole
        type.members, type.bounds, type.inferred = list(base.members), dict(base.bounds), base.inferred
        if (constraint := _constraint_of(element)) and not restrict(type, read_allowed(constraint)):
            self.unapplied.append(constraint)

    def _slot(self, element: Element, *, of_items: bool = False) -> Slot:
        if of_items:
            element = attrs.evolve(element, attributes={})
        allowed = read_allowed(_constraint_of(element))
        if allowed == Allowed() and not element.flag("isCollection") and not element.every("itemComponent"):
            return Slot(self.named(_base_of(element)), given=True)
        self._fill(type := unknown(), element)
        return Slot(type, nullable=bool(allowed and allowed.null), given=True)

    def spell(self, slot: Slot) -> TypeExpression:
        type = slot.type
        if type.name:
            self._written[type] = None
        written = named_type(type.name) if type.name else self._structure(type)
        return or_null(written) if slot.nullable else written

    def _structure(self, type: Type) -> TypeExpression:
        if type.members:
            return enum_type(type.members)
        if type.kind in _AS_NUMBERS:
            self._written[type.kind] = None
            return named_type(_AS_NUMBERS[type.kind][0])
        if type.kind is Kind.LIST:
            return named_type("List", self.spell(item_of(type)))
        if type.kind is Kind.CONTEXT:
            fields = (Field(word(name), False, self.spell(slot), NOWHERE) for name, slot in type.fields.items())
            return RecordType(tuple(fields), (), NOWHERE)
        if type.kind is not Kind.NUMBER:
            return named_type(_BUILT_IN[type.kind], **type.bounds)
        if type.whole and all(isinstance(value, int) for value in type.bounds.values()):
            inclusive = {"above": ("min", 1), "below": ("max", -1), "min": ("min", 0), "max": ("max", 0)}
            edges = ((inclusive[key], value) for key, value in type.bounds.items() if isinstance(value, int))
            return named_type("Int", **{key: value + step for (key, step), value in edges})
        return named_type("Decimal", **type.bounds, step=1 if type.whole else None)

    def forget_uses(self) -> None:
        self._written.clear()

    def declarations(self) -> Iterator[Item | Comment]:
        """Of the types that were spelt, and those that they need."""
        done: set[Type | Kind] = set()
        while waiting := [each for each in self._written if each not in done]:
            done.update(waiting)
            for each in waiting:
                if isinstance(each, Kind):
                    name, unit, written = _AS_NUMBERS[each]
                    yield from comments(unit)
                    yield TypeDeclaration(word(name), written, NOWHERE)
                else:
                    yield TypeDeclaration(word(each.name), self._structure(each), NOWHERE)


def _base_of(element: Element) -> str:
    return element.text_of("typeRef") or element.get("typeRef") or element.text_of("typeDefinition")


def _constraint_of(element: Element) -> Element | None:
    return element.first("allowedValues") or (None if element.flag("isCollection") else element.first("typeConstraint"))
