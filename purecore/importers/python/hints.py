"""A Python type as one of ours."""

from __future__ import annotations

import dataclasses
import re
from collections import abc, deque
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv6Address
from math import isfinite
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin
from uuid import UUID

from purecore.grammar.formatting.quoting import key_text, scalar_text, string_text
from purecore.model.patterns import PatternError, compile_pattern
from purecore.model.types import TEMPORAL
from purecore.model.types.printing import BUILT_IN_TYPES
from purecore.runtime.host.arguments.hints import hint_of, parameters_of

_SCALARS: dict[Any, tuple[str, dict[str, str]]] = {
    bool: ("Bool", {}),
    int: ("Int", {}),
    str: ("String", {}),
    bytes: ("String", {}),
    Decimal: ("Decimal", {}),
    float: ("Decimal", {"format": "double"}),
    **{sort: (type.name, {}) for sort, type in TEMPORAL.items()},
    NoneType: ("Null", {}),
    None: ("Null", {}),
    **{sort: ("String", {"format": it}) for sort, it in ((UUID, "uuid"), (IPv4Address, "ipv4"), (IPv6Address, "ipv6"))},
}
_OF_PYDANTIC = {"EmailStr": {"format": "email"}, "SecretStr": {"secret": "true"}}
_LISTS = (
    list,
    tuple,
    deque,
    abc.Sequence,
    abc.MutableSequence,
    abc.Iterable,
    abc.Iterator,
    abc.Collection,
    abc.Generator,
)
_SETS = (set, frozenset, abc.Set, abc.MutableSet)
_RULES = ("ge", "gt", "le", "lt", "multiple_of", "min_length", "max_length", "pattern", "decimal_places")
# These say nothing of which values are valid.
_REMARKS = ("Strict", "Doc", "DocInfo", "AllowInfNan", "PlainSerializer", "WrapSerializer", "WithJsonSchema", "Unit")
_HARMLESS = ("strict", "allow_inf_nan", "fail_fast", "union_mode")
_DEEPEST = 30


class Written(NamedTuple):
    """A type's source. It is not `testable` if no value can be generated for it."""

    head: str
    arguments: tuple[str, ...] = ()
    options: dict[str, str] | None = None
    is_testable: bool = True

    @property
    def text(self) -> str:
        parts = [*self.arguments, *(f"{name}={value}" for name, value in (self.options or {}).items())]
        return f"{self.head}({', '.join(parts)})" if parts else self.head

    def having(self, **options: str) -> Written:
        return self._replace(options={**(self.options or {}), **options})


class _Use(NamedTuple):
    """`place` names it in a warning. A result is `given`. An input `is_checked` if the code refuses a wrong sort."""

    place: str
    is_given: bool
    is_checked: bool
    depth: int = 0


def is_record(sort: Any) -> bool:
    marks = ("model_fields", "__attrs_attrs__", "_fields", "__required_keys__")
    return isinstance(sort, type) and (dataclasses.is_dataclass(sort) or any(hasattr(sort, each) for each in marks))


class Translator:
    def __init__(self) -> None:
        # What could not be translated. Each completes "In the function, ...".
        self.doubts: list[str] = []
        self._named: dict[tuple[Any, bool, bool], Written] = {}
        self._declared: dict[str, str] = {}

    def declarations(self) -> Iterator[str]:
        return (f"type {name} = {text}" for name, text in self._declared.items())

    def taken(self, hint: Any, name: str, rules: Sequence[Any], *, is_checked: bool) -> Written:
        return self._type(hint, _Use(f"`{name}`", False, is_checked), rules)

    def given(self, hint: Any) -> Written:
        return self._type(hint, _Use("the result", True, True))

    def _unknown(self, use: _Use, why: str, known: Written | None = None) -> Written:
        ending = "so any value passes" if use.is_given else "so no value is generated for it"
        if (doubt := f"{use.place} {why}, {ending}.") not in self.doubts:
            self.doubts.append(doubt)
        found = known or Written("Any")
        return found if use.is_given else found.having(untested="true")._replace(is_testable=False)

    def _type(self, hint: Any, use: _Use, rules: Sequence[Any] = ()) -> Written:
        sort, parts, use = get_origin(hint) or hint, get_args(hint), use._replace(depth=use.depth + 1)
        if use.depth > _DEEPEST:
            return self._unknown(use, "is nested too deeply")
        if hasattr(hint, "__metadata__"):
            return self._type(hint.__origin__, use, [*hint.__metadata__, *rules])
        if hasattr(hint, "__supertype__") or type(hint).__name__ == "TypeAliasType":
            return self._type(hint.__supertype__ if hasattr(hint, "__supertype__") else hint.__value__, use, rules)
        if getattr(sort, "_name", None) in ("Required", "NotRequired", "ReadOnly", "Final") and parts:
            return self._type(parts[0], use, rules)
        if sort in (Union, UnionType) or (isinstance(hint, TypeVar) and (parts := hint.__constraints__)):
            return self._union([self._type(each, use, () if each is NoneType else rules) for each in parts], use)
        found = self._ruled(self._plain(hint, sort, parts, use), rules, use)
        is_loose = (
            not (use.is_checked or found.head in (*self._declared, "Any", "Null") or "|" in found.head)
            and found.is_testable
        )
        return found.having(loose="true") if is_loose else found

    def _union(self, branches: list[Written], use: _Use) -> Written:
        """Of two loose branches, each would take what the other refuses. So one last branch takes the other sorts."""
        strict = [it._replace(options={n: v for n, v in (it.options or {}).items() if n != "loose"}) for it in branches]
        texts = list(dict.fromkeys(each.text for each in strict))
        if not (use.is_checked or any(each.head == "Any" for each in branches)):
            sorts = {"Int": "Decimal", **{each.name: "String" for each in TEMPORAL.values()}}
            present = {sorts.get(each.head, each.head) for each in branches}
            present |= {"String", "Decimal"} if "Enum" in present else {"Map"} if present & {*self._declared} else set()
            for other in ("String", "Decimal", "Bool", "Null", "List", "Map"):
                item = "Any, " if other in ("List", "Map") else ""
                texts += [] if other in present else [f"{other}({item}untested=true)"]
        return Written(" | ".join(texts), is_testable=any(each.is_testable for each in branches))

    def _plain(self, hint: Any, sort: Any, parts: tuple[Any, ...], use: _Use) -> Written:
        if sort is Literal:
            return self._enum(parts, use)
        if hint is Any or hint is object:
            return Written("Any") if use.is_given else self._unknown(use, "has no type that can be read")
        if (known := next((it for each, it in _SCALARS.items() if each is hint), None)) is not None:
            return Written(known[0], (), known[1])
        if not isinstance(sort, type):
            return self._unknown(use, f"is of the type `{getattr(hint, '__name__', type(hint).__name__)}`")
        if issubclass(sort, Enum) and not hasattr(sort, "_flag_mask_"):
            return self._enum(list(sort), use)
        if sort.__module__.startswith("pydantic") and sort.__name__ in _OF_PYDANTIC:
            return Written("String", (), _OF_PYDANTIC[sort.__name__])
        if issubclass(sort, PurePath):
            why = "is a path, and a generated one might name a real file"
            return Written("String") if use.is_given else self._unknown(use, why, Written("String"))
        if is_record(sort) and not parts:
            return self._record(sort, use)
        if sort is tuple and parts and parts[-1] is not Ellipsis:
            if len(set(parts)) > 1:
                return self._unknown(use, "is a tuple of several types", Written("List", ("Any",)))
            item, size = self._type(parts[0], use), str(len(parts))
            sized = Written("List", (item.text,), {"min": size, "max": size}, item.is_testable)
            # Its length is a part of its type, which Python does not check.
            return (
                sized
                if use.is_checked
                else sized._replace(head=f"{sized.text} | Any(untested=true)", arguments=(), options=None)
            )
        if sort in _LISTS or sort in _SETS:
            item = self._type(parts[0] if parts else Any, use)
            return Written("List", (item.text,), {"unique": "true"} if sort in _SETS else None, item.is_testable)
        if sort in (dict, abc.Mapping, abc.MutableMapping) and (use.is_given or not parts or parts[0] is str):
            item = self._type(parts[1] if parts else Any, use)
            return Written("Map", (item.text,), None, item.is_testable)
        return self._unknown(use, f"is of the type `{sort.__name__}`")

    def _enum(self, choices: Sequence[Any], use: _Use) -> Written:
        values = [
            (it.value if isinstance(it.value, str) else it.name) if isinstance(it, Enum) else it for it in choices
        ]
        if not values or not all(value is None or isinstance(value, str | int) for value in values):
            return self._unknown(use, "has members that no case can spell")
        return Written("Enum", tuple(dict.fromkeys(map(scalar_text, values))))

    def _record(self, sort: Any, use: _Use) -> Written:
        is_model = hasattr(sort, "model_fields")
        if getattr(sort, "__pydantic_root_model__", False):
            return self._type(sort.model_fields["root"].annotation, use, sort.model_fields["root"].metadata)
        use = use._replace(is_checked=use.is_checked or is_model)
        if (key := (sort, use.is_given, use.is_checked)) in self._named:
            return self._named[key]
        name = (
            "".join(each for each in sort.__name__ if each.isascii() and each.isalnum()).lstrip("0123456789")
            or "Record"
        )
        while name in self._declared or name in BUILT_IN_TYPES:
            name += "Result" if use.is_given and not name.endswith("Result") else "Value"
        self._named[key], self._declared[name] = Written(name), ""
        fields, is_testable = [], True
        validated = _validated_fields(sort)
        if "" in validated and not use.is_given:
            self.doubts.append(f"`{sort.__name__}` has a validator of its own, which may refuse generated values.")
        for field, hint, rules, is_optional in _fields(sort, is_given=use.is_given):
            inner = use._replace(place=f"`{sort.__name__}.{field}`", depth=0)
            found = self._type(hint, inner, rules)
            if field in validated and not use.is_given:
                found = self._unknown(inner, "has a validator")
            fields.append(f"{key_text(field)}{'?' * is_optional}: {found.text}")
            is_testable &= is_optional or found.is_testable
        is_loose = hasattr(sort, "__required_keys__") and not use.is_checked
        text = "{\n" + "\n".join(fields) + "\n}"
        # Python does not check for a key that is missing, so only bounds give reason to send an invalid dict.
        has_bounds = re.search(r"\b(?:min|max|above|below|step|scale|pattern)=[^|\n]*$", text, re.MULTILINE)
        self._declared[name] = text + (
            "" if not is_loose else "(loose=true)" if has_bounds else " | Any(untested=true)"
        )
        self._named[key] = Written(name, is_testable=is_testable)
        return self._named[key]

    def _ruled(self, found: Written, rules: Sequence[Any], use: _Use) -> Written:
        """Bounds are known by their attributes, which annotated-types, pydantic and msgspec name alike."""
        for rule in rules:
            sort = type(rule).__name__
            if sort == "FieldInfo":
                found = self._ruled(found, rule.metadata, use)
                continue
            if isinstance(rule, type) or get_origin(rule) is not None:
                found = self._unknown(use, "is annotated with a class, which cannot be translated", found)
                continue
            names = [each.name for each in dataclasses.fields(rule)] if dataclasses.is_dataclass(rule) else []
            names = names or [*getattr(rule, "__dict__", ())] or [each for each in _RULES if hasattr(rule, each)]
            if rule is None or isinstance(rule, str) or sort in _REMARKS:
                continue
            said = {name: getattr(rule, name) for name in names if name not in _HARMLESS}
            options = [_option(found.head, name, value) for name, value in said.items() if value is not None]
            for name, text in filter(None, options):
                found = found.having(**{name: text})
            if not all(options) or not names:
                found = self._unknown(use, f"has a `{sort}` that cannot be translated", found)
        return found


def _option(head: str, rule: str, value: Any) -> tuple[str, str] | None:
    if rule in ("min_length", "max_length"):
        return (rule[:3], str(value)) if head in ("String", "List", "Map") else None
    if rule == "pattern" and head == "String":
        try:
            return "pattern", string_text(compile_pattern(getattr(value, "pattern", value)).text)
        except PatternError:
            return None
    if isinstance(value, date) and head == ("DateTime" if isinstance(value, datetime) else "Date"):
        has_spelling = rule in ("ge", "le") and (head == "Date" or getattr(value, "tzinfo", None))
        return ({"ge": "min", "le": "max"}[rule], scalar_text(value)) if has_spelling else None
    if type(value) not in (int, float, Decimal) or not isfinite(value) or head not in ("Int", "Decimal"):
        return None
    number = Decimal(str(value))
    if head == "Int" and rule in ("ge", "gt", "le", "lt"):
        floor, ceiling = int(number.__floor__()), int(number.__ceil__())
        edge = {"ge": ceiling, "gt": floor + 1, "le": floor, "lt": ceiling - 1}[rule]
        return "min" if rule[0] == "g" else "max", str(edge)
    if (rule == "multiple_of" and number <= 0) or (head == "Int" and (rule == "decimal_places" or number % 1)):
        return None
    names = {"ge": "min", "le": "max", "gt": "above", "lt": "below", "multiple_of": "step", "decimal_places": "scale"}
    return (names[rule], scalar_text(number)) if rule in names else None


def _fields(sort: Any, *, is_given: bool) -> Iterator[tuple[str, Any, Sequence[Any], bool]]:
    """Each one's name, type and rules, and whether it may be absent."""
    if hasattr(sort, "model_fields"):
        for name, field in sort.model_fields.items():
            yield name, field.annotation, field.metadata, not (is_given or field.is_required())
    elif hasattr(sort, "__required_keys__"):
        for name, written in sort.__annotations__.items():
            hint = hint_of(sort, name, written, with_extras=True)
            said = getattr(get_origin(hint), "_name", None)
            yield name, hint, (), said == "NotRequired" or (said != "Required" and name not in sort.__required_keys__)
    else:
        for name, each in parameters_of(sort).items():
            # A result shows only its public attributes.
            is_hidden = name.startswith("_") or f"_{name}" in getattr(sort, "__annotations__", ())
            if not (is_given and (is_hidden or "InitVar" in str(each.annotation))):
                hint = hint_of(sort, name, each.annotation, with_extras=True)
                yield name, hint, (), not is_given and each.default is not each.empty


def _validated_fields(sort: Any) -> set[str]:
    """The empty name stands for the whole record."""
    found = {each.alias for each in getattr(sort, "__attrs_attrs__", ()) if each.validator}
    if decorators := getattr(sort, "__pydantic_decorators__", None):
        found |= {name for each in decorators.field_validators.values() for name in each.info.fields}
        found |= {""} if decorators.model_validators or "*" in found else set()
    return found | ({""} if hasattr(sort, "__post_init__") or hasattr(sort, "__attrs_post_init__") else set())
