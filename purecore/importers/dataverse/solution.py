"""Reads the entities of a Dataverse solution's customizations.xml."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import ceil, floor

from purecore.grammar.formatting.quoting import NOWHERE
from purecore.grammar.nodes.types import TypeExpression, UnionType
from purecore.importers.dataverse.library import Bounds, Column, EntitySource, Library
from purecore.importers.xml_nodes import enum_type, named_type
from purecore.importers.xml_reader import Element

_TEXTS = ("nvarchar", "ntext", "nchar", "varchar", "char", "text", "memo", "string")
_REFERENCES = ("primarykey", "uniqueidentifier", "lookup", "owner", "customer")
_CHOICES = ("picklist", "state", "status", "multiselectpicklist")
_WHOLE_NUMBERS = {"int": "Int32", "bigint": "Int64", "timestamp": "Int64", "smallint": "Int16", "tinyint": "Byte"}
_PLAIN = {"bit": "Bool", "image": "String", "file": "String", "partylist": "Any", "virtual": "Any"}
_DATE_ONLY = "2"
# Money follows its own `Accuracy` only under this source, and otherwise a setting that no solution holds.
_OWN_ACCURACY = "0"


def read_solutions(roots: Sequence[Element], library: Library) -> None:
    shared = [
        each
        for root in roots
        for each in ([root] if root.tag == "optionset" else root.every("optionsets", "optionset"))
    ]
    reader = _Attributes({each.get("Name").lower(): each for each in shared}, library)
    for root in roots:
        for holder in [root] if root.tag == "Entity" else root.every("Entities", "Entity"):
            for entity in holder.every("EntityInfo", "entity"):
                if attributes := entity.every("attributes", "attribute"):
                    name = (entity.get("Name") or holder.text_of("Name")).lower()
                    label = entity.first("LocalizedNames", "LocalizedName")
                    table = library.tables.setdefault(name, EntitySource(label.get("description") if label else "", {}))
                    # A patch lists some columns by name only, to change their labels.
                    for each in attributes:
                        if each.text_of("Type") or _name_of(each) not in table.columns:
                            table.columns[_name_of(each)] = partial(reader.column, each)


def _name_of(attribute: Element) -> str:
    return attribute.text_of("LogicalName") or attribute.text_of("Name") or attribute.get("PhysicalName").lower()


class _Attributes:
    def __init__(self, option_sets: dict[str, Element], library: Library) -> None:
        self.option_sets = option_sets
        self.library = library

    def column(self, attribute: Element) -> Column:
        # Forms insist on a "Business required" column, but the Web API does not.
        required = attribute.text_of("RequiredLevel").lower() == "systemrequired"
        return Column(self._type(attribute), required)

    def _type(self, attribute: Element) -> TypeExpression:
        library, kind = self.library, attribute.text_of("Type").lower()
        if kind in _TEXTS:
            longest = library.number(attribute, attribute.text_of("MaxLength"), "`MaxLength`", least=1)
            return named_type("String", max=longest)
        if kind in _REFERENCES:
            return library.guid()
        if kind in _CHOICES:
            choice, values = self._choice(attribute)
            if kind != "multiselectpicklist":
                return choice
            # The Web API writes the chosen numbers in one string, parted by commas.
            one = f"(?:{'|'.join(map(str, values)) or '-?[0-9]+'})"
            text = named_type("String", pattern=f"^{one}(?:, ?{one})*$")
            return UnionType((named_type("List", choice, unique=True), text), NOWHERE)
        if kind in _WHOLE_NUMBERS:
            bounds = {key: (ceil if key == "min" else floor)(bound) for key, bound in self._bounds(attribute).items()}
            return library.whole_number(_WHOLE_NUMBERS[kind], library.consistent(attribute, dict(bounds)))
        if kind in ("decimal", "float", "money"):
            is_own = kind != "money" or attribute.text_of("AccuracySource") in ("", _OWN_ACCURACY)
            scale = library.number(attribute, attribute.text_of("Accuracy"), "`Accuracy`", least=0) if is_own else None
            return named_type("Decimal", **library.consistent(attribute, self._bounds(attribute)), scale=scale)
        if kind == "datetime":
            return named_type("Date" if attribute.text_of("Behavior") == _DATE_ONLY else "DateTime")
        if kind not in _PLAIN:
            library.warn(
                attribute, f"The type `{kind or '?'}` of `{_name_of(attribute)}` is not known, so any value fits."
            )
        return named_type(_PLAIN.get(kind, "Any"))

    def _bounds(self, attribute: Element) -> Bounds:
        tags = {"min": "MinValue", "max": "MaxValue"}
        read = {key: self.library.number(attribute, attribute.text_of(tag), f"`{tag}`") for key, tag in tags.items()}
        return {key: bound for key, bound in read.items() if bound is not None}

    def _choice(self, attribute: Element) -> tuple[TypeExpression, list[int]]:
        wanted = attribute.text_of("OptionSetName")
        options = attribute.first("optionset") or self.option_sets.get(wanted.lower())
        labels: dict[int, str] = {}
        for each in options.descendants() if options else ():
            if each.tag in ("option", "state", "status"):
                value, label = self.library.number(each, each.get("value"), "The value"), each.first("labels", "label")
                if isinstance(value, int):
                    labels[value] = label.get("description") if label else ""
        if options is None or not labels:
            where = f"the option set `{wanted}`" if wanted else "its option set"
            message = f"The values of `{_name_of(attribute)}` are not checked: this solution does not list {where}."
            self.library.warn(attribute, message)
            return self.library.whole_number("Int32", {}), []
        about = ", ".join(f"{value} {label}" for value, label in labels.items() if label)
        name = options.get("Name", _name_of(attribute))
        return named_type(self.library.declare(options, name, partial(enum_type, labels), about)), list(labels)
