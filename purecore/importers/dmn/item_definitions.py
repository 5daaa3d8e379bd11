"""Reads a model's types and allowed values."""

from __future__ import annotations

import re
from datetime import date

import attrs

from purecore.grammar.nodes.expressions import Scalar
from purecore.importers.dmn.codes import Untranslatable, blaming
from purecore.importers.dmn.feel import nodes as f
from purecore.importers.dmn.feel.kinds import BOUNDS, Kind, Slot, Type, type_of, unknown
from purecore.importers.dmn.feel.parser import Vocabulary, parse_tests
from purecore.importers.dmn.feel.temporal import read_temporal
from purecore.importers.xml_nodes import Names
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
    "function": Kind.FUNCTION,
    "list": Kind.LIST,
    "context": Kind.CONTEXT,
}


@attrs.frozen
class Allowed:
    """The allowed values of a type or a column: a list of constants, or one range."""

    members: tuple[Scalar, ...] = ()
    bounds: tuple[tuple[str, Scalar], ...] = ()
    null: bool = False


def read_allowed(element: Element) -> Allowed | None:
    """`None` if they are of neither form."""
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
                    return Allowed(bounds=tuple((key, _constant(operand)) for key in BOUNDS if BOUNDS[key] == operator))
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
    elif allowed.bounds and (
        kind is Kind.NUMBER or (dated and all(key in ("min", "max") for key, _ in allowed.bounds))
    ):
        for key, bound in allowed.bounds:
            side = {each: value for each, value in type.bounds.items() if BOUNDS[each][0] == BOUNDS[key][0]}
            if Type(kind, bounds=side).allows(bound):
                type.bounds = {each: type.bounds[each] for each in type.bounds if each not in side} | {key: bound}
    else:
        return False
    type.kind, type.members = kind, list(filter(type.allows, type.members))
    return True


class Types:
    """`names` is shared by all the models of one import, and `imported` holds the others' types by their prefix."""

    def __init__(self, model: Element, names: Names) -> None:
        self.elements = {each.get("name"): each for each in model.every("itemDefinition")}
        self.names = names
        self.imported: dict[str, Types] = {}
        self.defined: dict[str, Type] = {}
        self.unapplied: dict[Element, None] = {}
        self._slots: dict[Element, Slot] = {}
        self._narrowed: set[Slot] = set()
        # Engines whose `date` has a time, such as Camunda 7, declare their types on columns and not on inputs.
        variables = (variable for each in model.every("inputData") for variable in each.every("variable"))
        self._dates_are_days = any(each.get("typeRef") for each in variables)

    def declared(self, element: Element) -> Slot:
        """Of an element's `typeRef`. It is the same each time, so it keeps what is learnt."""
        if element not in self._slots:
            self._slots[element] = Slot(self.named(element.get("typeRef")), given=True)
        return self._slots[element]

    def narrow(self, slot: Slot, values: Element | None) -> None:
        """Keep an input or an output to the values that the first column to list any allows."""
        if values is None or slot in self._narrowed or (allowed := read_allowed(values)) == Allowed():
            return
        self._narrowed.add(slot)
        narrowed = attrs.evolve(slot.type, name="")
        slot.nullable |= self.apply(narrowed, values) and bool(allowed and allowed.null)
        if (narrowed.members, narrowed.bounds) != (slot.type.members, slot.type.bounds):
            slot.type = narrowed

    def apply(self, type: Type, values: Element) -> bool:
        if not (is_applied := restrict(type, read_allowed(values))):
            self.unapplied[values] = None
        return is_applied

    def named(self, reference: str) -> Type:
        """The type that a `typeRef` names, less any prefix. Of one that is not known, the uses must tell."""
        prefix, _, rest = reference.partition(".")
        if prefix in self.imported:
            return self.imported[prefix].named(rest)
        for name in (reference, re.split(r"[:.}]", reference)[-1]):
            if name in self.elements:
                if name not in self.defined:
                    self.defined[name] = Type(Kind.UNKNOWN, self.names.claim(name), inferred=True)
                    self._fill(self.defined[name], self.elements[name])
                return self.defined[name]
        key = name.lower().replace(" ", "")
        # Camunda's `date` is a date and time, which shows only in the cells.
        inferred = key in ("date", "context") or key not in _KINDS
        is_day = key == "date" and self._dates_are_days
        return Type(_KINDS.get(key, Kind.UNKNOWN), whole=key in _WHOLE, inferred=inferred, is_day=is_day)

    def _fill(self, type: Type, element: Element) -> None:
        if element.flag("isCollection"):
            type.kind, type.inferred = Kind.LIST, False
            type.item = self._slot(element, of_items=True)
            return
        if (function := element.first("functionItem")) is not None:
            type.kind, type.inferred = Kind.FUNCTION, False
            type.item = Slot(self.named(function.get("outputTypeRef")))
            return
        if components := element.every("itemComponent"):
            type.kind, type.inferred = Kind.CONTEXT, False
            type.fields.update({each.get("name"): self._slot(each) for each in components})
            return
        base = self.named(_base_of(element))
        type.kind, type.item, type.fields, type.whole = base.kind, base.item, base.fields, base.whole
        type.members, type.bounds, type.inferred = list(base.members), dict(base.bounds), base.inferred
        type.is_day = base.is_day
        for constraint in _constraints_of(element):
            self.apply(type, constraint)

    def _slot(self, element: Element, *, of_items: bool = False) -> Slot:
        if of_items:
            element = attrs.evolve(element, attributes={})
        allowed = [each for each in map(read_allowed, _constraints_of(element)) if each != Allowed()]
        if not allowed and not element.flag("isCollection") and not element.every("itemComponent"):
            return Slot(self.named(_base_of(element)), given=True)
        self._fill(type := unknown(), element)
        return Slot(
            type, nullable=any(each and each.null for each in allowed) and type.kind is not Kind.LIST, given=True
        )


def _base_of(element: Element) -> str:
    return element.text_of("typeRef") or element.get("typeRef") or element.text_of("typeDefinition")


def _constraints_of(element: Element) -> list[Element]:
    return [*element.every("allowedValues"), *element.every("typeConstraint")]
