"""Reads the entity types of OData metadata, versions 2 to 4."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from math import ceil, floor

from purecore.grammar.formatting.quoting import NOWHERE
from purecore.grammar.nodes.types import RecordType, TypeExpression
from purecore.importers.dataverse.library import WHOLE_NUMBERS, Bounds, Column, EntitySource, Library, fields_of
from purecore.importers.xml_nodes import enum_type, named_type, or_null
from purecore.importers.xml_reader import Element
from purecore.model.plan.stores import ODATA_DURATION, ODATA_TIME

_NAMED = ("EntityType", "ComplexType", "EnumType", "TypeDefinition")
_PLAIN = {
    "Boolean": "Bool",
    "Date": "Date",
    "DateTimeOffset": "DateTime",
    "DateTime": "DateTime",
    **dict.fromkeys(("Binary", "Stream", "Time"), "String"),
    **dict.fromkeys(("Untyped", "PrimitiveType", "ComplexType", "EntityType"), "Any"),
}
_PATTERNS = {"TimeOfDay": ODATA_TIME, "Duration": ODATA_DURATION}
_UNLIMITED = ("max", "variable", "floating")
_MOST_DIGITS = 100


def read_metadata(roots: Sequence[Element], library: Library) -> None:
    metadata = _Metadata([each for root in roots for each in root.descendants() if each.tag == "Schema"], library)
    entities = {each: name for each, name in metadata.names.items() if each.tag == "EntityType"}
    uses = Counter(each.get("Name") for each in entities)
    for element, qualified in entities.items():
        properties = metadata.properties(element)
        if properties and not element.flag("Abstract"):
            keys = {key.get("Name") for each in metadata.lineage(element) for key in each.every("Key", "PropertyRef")}
            columns = {
                name: partial(metadata.column, *found, is_key=name in keys) for name, found in properties.items()
            }
            name = element.get("Name") if uses[element.get("Name")] == 1 else qualified
            library.tables[name] = EntitySource(metadata.description(element), dict(columns))


class _Metadata:
    def __init__(self, schemas: Sequence[Element], library: Library) -> None:
        self.library = library
        self.names: dict[Element, str] = {}
        self.types: dict[str, Element] = {}
        self.annotations: dict[tuple[Element, str], list[Element]] = {}
        for schema in schemas:
            for each in schema.children:
                if each.tag in _NAMED:
                    self.names[each] = f"{schema.get('Namespace')}.{each.get('Name')}"
                    self.types[self.names[each]] = self.types[f"{schema.get('Alias')}.{each.get('Name')}"] = each
        for group in (each for schema in schemas for each in schema.every("Annotations") if not each.get("Qualifier")):
            owner, _, member = group.get("Target").partition("/")
            if owner in self.types:
                self.annotations.setdefault((self.types[owner], member), []).extend(group.every("Annotation"))

    def lineage(self, element: Element) -> list[Element]:
        """A type's ancestors, and then itself."""
        line = {element: None}
        while (base := self.types.get(element.get("BaseType"))) and base not in line:
            line[element := base] = None
        return list(reversed(line))

    def properties(self, element: Element) -> dict[str, tuple[Element, Element]]:
        return {
            each.get("Name"): (owner, each)
            for owner in self.lineage(element)
            for each in owner.children
            if each.tag == "Property" or (each.tag == "NavigationProperty" and _is_lookup(each))
        }

    def terms(self, owner: Element, member: Element | None = None) -> dict[str, Element]:
        """By their last names, since a vocabulary's alias is the document's own choice."""
        outside = self.annotations.get((owner, member.get("Name") if member else ""), [])
        found = [*(member or owner).every("Annotation"), *outside]
        return {each.get("Term").rpartition(".")[2]: each for each in found if not each.get("Qualifier")}

    def description(self, element: Element) -> str:
        return _constant(self.terms(element).get("Description"))

    def column(self, owner: Element, element: Element, *, is_key: bool = False) -> Column:
        if base := self.lineage(owner)[0].get("BaseType"):
            first = self.lineage(owner)[0]
            self.library.warn(first, f"The base type `{base}` cannot be found here, so its properties are missing.")
        if element.tag == "NavigationProperty":
            # A save sets a lookup to the related record's key or address.
            return Column(named_type("Any"), required=False)
        written, terms = element.get("Type"), self.terms(owner, element)
        nullable = element.flag("Nullable", default=True) and not is_key
        if inner := re.fullmatch(r"Collection\((.*)\)", written):
            item = self._type(inner[1], element, terms)
            return Column(named_type("List", or_null(item) if nullable else item), required=False)
        return Column(self._type(written, element, terms), required=not nullable)

    def _type(self, written: str, element: Element, terms: dict[str, Element]) -> TypeExpression:
        if (named := self.types.get(written)) is None:
            return self._primitive(written, element, terms)
        if named.tag == "TypeDefinition":
            facets = Element(element.tag, "", named.attributes | element.attributes, element.source, element.offset)
            return self._primitive(named.get("UnderlyingType"), facets, self.terms(named) | terms)
        define = partial(_enumeration if named.tag == "EnumType" else self._record, named)
        return named_type(self.library.declare(named, named.get("Name"), define, self.description(named)))

    def _record(self, element: Element) -> TypeExpression:
        fields = fields_of((name, self.column(*found)) for name, found in self.properties(element).items())
        return RecordType(fields, (), NOWHERE)

    def _primitive(self, written: str, element: Element, terms: dict[str, Element]) -> TypeExpression:
        library, name = self.library, written.removeprefix("Edm.")
        if members := _allowed_values(terms.get("AllowedValues"), is_text=name == "String"):
            return enum_type(members)
        if name == "String":
            return named_type("String", max=self._facet(element, "MaxLength", least=1))
        if name == "Guid":
            return library.guid()
        if name in WHOLE_NUMBERS:
            return library.whole_number(name, library.consistent(element, _whole(self._bounds(terms))))
        if name in ("Double", "Single"):
            return named_type("Decimal", **library.consistent(element, self._bounds(terms)))
        if name == "Decimal":
            return self._decimal(element, self._bounds(terms))
        if name in _PATTERNS:
            return named_type(library.declare(written, name, lambda: named_type("String", pattern=_PATTERNS[name])))
        if name not in _PLAIN and not name.startswith(("Geography", "Geometry")):
            library.warn(element, f"The type `{written}` of `{element.get('Name')}` is not known, so any value fits.")
        return named_type(_PLAIN.get(name, "Any"))

    def _facet(self, element: Element, name: str, *, least: int) -> int | None:
        text = element.get(name)
        count = None if text.lower() in _UNLIMITED else self.library.number(element, text, f"`{name}`", least=least)
        return None if count is None else int(count)

    def _decimal(self, element: Element, bounds: Bounds) -> TypeExpression:
        """Services leave `Scale` out without meaning its default of 0, so only a stated one counts."""
        precision, scale = self._facet(element, "Precision", least=1), self._facet(element, "Scale", least=0)
        scale = scale if scale is not None and scale <= (precision or _MOST_DIGITS) else None
        if precision and precision <= _MOST_DIGITS and element.get("Scale").lower() != "floating":
            largest = Decimal(f"{'9' * precision}e-{scale or 0}")
            for key, side, bound in (("min", "above", largest.copy_negate()), ("max", "below", largest)):
                if not {key, side} & bounds.keys():
                    bounds[key] = bound
        ordered: Bounds = {key: bounds[key] for key in ("min", "above", "max", "below") if key in bounds}
        return named_type("Decimal", **self.library.consistent(element, ordered), scale=scale)

    def _bounds(self, terms: dict[str, Element]) -> Bounds:
        bounds: Bounds = {}
        for name, inclusive, exclusive in (("Minimum", "min", "above"), ("Maximum", "max", "below")):
            if (term := terms.get(name)) and (
                bound := self.library.number(term, _constant(term), f"`{name}`")
            ) is not None:
                marks = (each for each in term.every("Annotation") if each.get("Term").endswith(".Exclusive"))
                bounds[exclusive if any(_constant(each) != "false" for each in marks) else inclusive] = bound
        return bounds


def _is_lookup(navigation: Element) -> bool:
    return bool(navigation.get("Type")) and not navigation.get("Type").startswith("Collection(")


def _constant(element: Element | None) -> str:
    """An annotation's value is an attribute or a child, named after its type."""
    if element is None:
        return ""
    texts = (element.get(kind) or element.text_of(kind) for kind in ("String", "Int", "Decimal", "Float", "Bool"))
    return next(filter(None, texts), "")


def _whole(bounds: Bounds) -> Bounds:
    low = floor(bounds["above"]) + 1 if "above" in bounds else ceil(bounds["min"]) if "min" in bounds else None
    high = ceil(bounds["below"]) - 1 if "below" in bounds else floor(bounds["max"]) if "max" in bounds else None
    return {key: bound for key, bound in (("min", low), ("max", high)) if bound is not None}


def _allowed_values(term: Element | None, *, is_text: bool) -> list[str | int]:
    entries = term.every("Collection", "Record", "PropertyValue") if term else []
    texts = list(dict.fromkeys(_constant(each) for each in entries if each.get("Property") == "Value"))
    if is_text:
        return list(texts)
    return list(map(int, texts)) if all(re.fullmatch(r"-?[0-9]{1,19}", text) for text in texts) else []


def _enumeration(element: Element) -> TypeExpression:
    """A value is a member's name, or for flags several names parted by commas."""
    names = list(dict.fromkeys(member.get("Name") for member in element.every("Member")))
    if names and not element.flag("IsFlags"):
        return enum_type(names)
    choice = "|".join(names)
    is_plain = re.fullmatch(r"[\w|]+", choice)
    return named_type("String", pattern=f"^({choice})(, ?({choice}))*$" if is_plain else None)
