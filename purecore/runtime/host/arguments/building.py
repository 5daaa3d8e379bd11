"""Builds an argument as its annotation declares it, and mends nothing on the way.

A value of the wrong sort goes as it is where the type is one that a case can spell, such as `int` or `list`. A type
that has to be built, such as an enum or a dataclass, raises `Unheld`.
"""

from __future__ import annotations

import dataclasses
import inspect
import re
from collections import Counter, OrderedDict, abc, defaultdict, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache, reduce
from operator import or_
from pathlib import Path, PurePath
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin
from uuid import UUID

from cattrs import BaseConverter

from purecore.model.source.casing import snake_case
from purecore.runtime.host.arguments.hints import Unresolved, hint_of, parameters_of
from purecore.runtime.host.arguments.parts import Notes, Part, Unheld, UnknownType, same_if_unchanged
from purecore.runtime.host.values import TAGGED

# What a case can hold. Anything else is an object from an earlier step.
_SPELT = (NoneType, bool, int, str, list, dict, *TAGGED)
_LISTS = (list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection, abc.Reversible)
_BUILT: dict[Any, Any] = {set: set, abc.Set: set, abc.MutableSet: set, frozenset: frozenset, deque: deque}
_BUILT |= {abc.Iterator: iter, abc.Generator: lambda items: (each for each in items)}
_MAPS = (dict, abc.Mapping, abc.MutableMapping)
_INSTANT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[+-]\d\d:\d\d)?", re.ASCII)


def built(part: Part, hint: Any) -> Any:
    if type(part.value) not in _SPELT:
        return part.value
    if isinstance(hint, TypeVar):
        choices = hint.__constraints__ or (hint.__bound__ or Any,)
        return built(part, reduce(or_, (hint_of(hint, "bound", each) for each in choices)))
    if isinstance(hint, type) and get_origin(hint) is None:
        # cattrs would choose by the base class, and take a `StrEnum` for a string.
        return _hook_for(hint)(part, hint)
    try:
        hash(hint)
    except TypeError:
        return part.as_it_is()
    return _converter().structure(part, hint)


@cache
def _converter() -> BaseConverter:
    """It sees through aliases and `NewType`. It is the sort that generates no code, which a test may deny."""
    converter = BaseConverter(detailed_validation=False)
    converter.register_structure_hook_factory(lambda hint: not _is_alias(hint), _hook_for)
    for sort in (str, bytes, int, float, Enum, Path):
        converter.register_structure_hook(sort, built)
    converter.register_structure_hook_func(
        lambda hint: hasattr(hint, "__metadata__"), lambda part, hint: built(part, hint.__origin__)
    )
    return converter


def _is_alias(hint: Any) -> bool:
    return hasattr(hint, "__supertype__") or type(hint).__name__ == "TypeAliasType"


@cache
def _hook_for(hint: Any) -> Callable[[Part, Any], Any]:
    sort = get_origin(hint) or hint
    if sort in (Union, UnionType):
        return _union
    if isinstance(sort, Unresolved):
        return _unresolved
    if sort is Literal:
        return _literal
    if getattr(sort, "_name", None) in ("Required", "NotRequired", "ReadOnly", "Final") and get_args(hint):
        return lambda part, hint: built(part, get_args(hint)[0])
    if sort in (Any, object) or not isinstance(sort, type):
        return lambda part, hint: part.as_it_is()
    if issubclass(sort, Enum):
        return _enum
    if hasattr(sort, "__required_keys__"):
        return _typed_dict
    if hasattr(sort, "model_fields") or hasattr(sort, "__attrs_attrs__") or hasattr(sort, "_fields"):
        return _record
    if dataclasses.is_dataclass(sort):
        return _record
    if sort in _LISTS or sort in _BUILT or sort is tuple:
        return _collection
    if sort in _MAPS:
        return _mapping
    if sort in (OrderedDict, Counter, defaultdict):
        return _other_dict
    if issubclass(sort, UUID | PurePath | time) or sort.__module__ == "ipaddress":
        return _from_text
    return _scalar


def _unresolved(part: Part, hint: Any) -> Any:
    if part.value is None:
        return None
    raise part.unknown(hint)


def _scalar(part: Part, hint: Any) -> Any:
    value = part.value
    if type(value) is hint:
        return value
    if hint is float and type(value) in (int, Decimal):
        return value if type(value) is int else part.kept_as(float(value), whole=Decimal(repr(float(value))) == value)
    if hint in (Decimal, Fraction) and type(value) in (int, Decimal):
        return hint(value)
    with suppress(ValueError):
        if hint is bytes and type(value) is str:
            return value.encode()
        if hint is date and type(value) is str and date.fromisoformat(value).isoformat() == value:
            return date.fromisoformat(value)
        if hint is datetime and type(value) is str and _INSTANT.fullmatch(value):
            return datetime.fromisoformat(value)
    return part.misfit()


def _from_text(part: Part, hint: Any) -> Any:
    if type(part.value) is not str:
        raise part.unheld(hint)
    try:
        made = hint.fromisoformat(part.value) if issubclass(hint, time) else hint(part.value)
    except (ValueError, NotImplementedError):
        raise part.unheld(hint) from None
    return part.kept_as(made, whole=str(made) == part.value)


def _enum(part: Part, hint: Any) -> Any:
    """By its value, or else by its name. A near miss that the suite does not list must not become a member."""
    value, listed = part.value, part.notes.members
    for member in hint:
        if _is_same(Decimal(repr(member.value)) if type(member.value) is float else member.value, value):
            return member
    for name, member in hint.__members__.items() if type(value) is str else ():
        is_text = isinstance(member.value, str)
        is_named = name == value if is_text else name.casefold() == value.casefold()
        if is_named and (not is_text if listed is None else value in listed):
            return member
    if type(value) is int and hasattr(hint, "_flag_mask_"):
        with suppress(ValueError):
            return part.kept_as(hint(value), whole=hint(value).value == value)
    raise part.unheld(hint)


def _is_same(first: Any, second: Any) -> bool:
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)


def _literal(part: Part, hint: Any) -> Any:
    for choice in get_args(hint):
        with suppress(Unheld):
            if isinstance(choice, Enum) and _enum(part, type(choice)) is choice:
                return choice
        if not isinstance(choice, Enum) and _is_same(choice, part.value):
            return part.value
    return part.misfit()


def _union(part: Part, hint: Any) -> Any:
    """The branch that takes the value with the least change. Of equals, an enum, and then the value's own type."""
    if part.value is None and NoneType in get_args(hint):
        return None
    tried, refusals, unknown = [], [], None
    for branch in (each for each in get_args(hint) if each is not NoneType):
        notes = Notes(part.notes.members)
        try:
            made = built(part._replace(notes=notes), branch)
        except Unheld as refusal:
            refusals.append(refusal)
        except UnknownType as error:
            unknown = error
        else:
            rank = notes.misfits, len(notes.altered), not isinstance(made, Enum), made is not part.value
            tried.append((rank, made, notes))
    if unknown and all(notes.misfits for _, _, notes in tried):
        raise unknown
    if not tried:
        # That one of several classes crashed says nothing, since the value may be meant for another.
        raise refusals[0] from (None if refusals[1:] else refusals[0].__cause__)
    _, made, notes = min(tried, key=lambda each: each[0])
    part.notes.misfits += notes.misfits
    part.notes.altered += notes.altered
    return made


def _collection(part: Part, hint: Any) -> Any:
    sort, hints, given = get_origin(hint) or hint, get_args(hint), part.value
    if type(given) is not list:
        if sort in _LISTS:
            return part.misfit()
        raise part.unheld(hint)
    is_fixed = sort is tuple and hints and hints[-1] is not Ellipsis
    rest = hints[0] if hints and not is_fixed else Any
    part.notes.misfits += bool(is_fixed) and len(hints) != len(given)
    items = [built(part.member(at), hints[at] if is_fixed and at < len(hints) else rest) for at in range(len(given))]
    if sort in _LISTS:
        return same_if_unchanged(given, items)
    make: Any = _BUILT.get(sort, tuple)
    try:
        made = make(items)
    except TypeError as error:
        raise part.unheld(hint, error) from None
    return part.kept_as(made, whole=isinstance(made, abc.Iterator) or len(made) == len(items))


def _mapping(part: Part, hint: Any) -> Any:
    if type(part.value) is not dict:
        return part.misfit()
    keys, values = (*get_args(hint), Any, Any)[:2]
    made = {}
    for key in part.value:
        # A case spells every key as text.
        is_number = keys is int and type(key) is str and re.fullmatch("0|-?[1-9][0-9]{0,99}", key)
        made[int(key) if is_number else built(part._replace(value=key), keys)] = built(part.member(key), values)
    return same_if_unchanged(part.value, made) if len(made) == len(part.value) else part.kept_as(made, whole=False)


def _other_dict(part: Part, hint: Any) -> Any:
    if type(made := _mapping(part, hint)) is not dict:
        return made
    if (sort := get_origin(hint) or hint) is not defaultdict:
        return sort(made)
    item = (*get_args(hint), Any, Any)[1]
    empty = get_origin(item) or item
    return defaultdict(empty if empty in (int, float, Decimal, str, bool, list, set, dict) else None, made)


def _typed_dict(part: Part, hint: Any) -> Any:
    if type(part.value) is not dict:
        return part.misfit()
    fields = _fields(hint)
    part.notes.misfits += len(part.value.keys() - fields.keys()) + len(_required(hint) - part.value.keys())
    made = {key: built(part.member(key), fields[key].hint if key in fields else Any) for key in part.value}
    return same_if_unchanged(part.value, made)


def _required(hint: Any) -> set[str]:
    return set((get_origin(hint) or hint).__required_keys__)


class _Field(NamedTuple):
    """`keyword` is what the class takes, and `attribute` where it keeps it."""

    keyword: str
    attribute: str
    hint: Any


@cache
def _fields(hint: Any) -> Mapping[str, _Field]:
    """By each name that a case may use."""
    sort = get_origin(hint) or hint
    if hasattr(sort, "model_fields"):
        fields = []
        for name, each in sort.model_fields.items():
            alias = each.validation_alias
            fields.append(_Field(alias if isinstance(alias, str) else name, name, each.annotation))
        return {name: each for each in fields for name in (each.attribute, each.keyword)}
    if hasattr(sort, "__required_keys__") or hasattr(sort, "_fields"):
        written = dict.fromkeys(getattr(sort, "_fields", ()), Any) | getattr(sort, "__annotations__", {})
    else:
        written = {name: each.annotation for name, each in parameters_of(sort).items()}
    variables = dict(zip(getattr(sort, "__parameters__", ()), get_args(hint), strict=False))
    return {name: _Field(name, name, _filled(hint_of(sort, name, each), variables)) for name, each in written.items()}


def _filled(hint: Any, variables: Mapping[Any, Any]) -> Any:
    if isinstance(hint, TypeVar):
        return variables.get(hint, hint)
    if variables and get_origin(hint) and (wanted := getattr(hint, "__parameters__", ())):
        return hint[tuple(variables.get(each, each) for each in wanted)]
    return hint


def _record(part: Part, hint: Any) -> Any:
    sort, fields = get_origin(hint) or hint, _fields(hint)
    is_model = hasattr(sort, "model_fields")
    if getattr(sort, "__pydantic_root_model__", False):
        part = part._replace(value={"root": part.value})
    elif type(part.value) is list and hasattr(sort, "_fields") and len(part.value) <= len(fields):
        part = part._replace(value=dict(zip(fields, part.value, strict=False)))
    elif type(part.value) is not dict:
        raise part.unheld(hint)
    given, places = {}, {}
    for key in part.value:
        field, member = fields.get(key) or fields.get(snake_case(str(key))), part.member(key)
        places[member.path] = field or _Field(key, key, Any)
        if field is not None or is_model:
            given[places[member.path].keyword] = _field_value(member, field.hint if field else Any, is_model=is_model)
    try:
        made = sort(**given)
    except Exception as error:
        raise part.unheld(hint, _cause(error)) from error
    for path, field in places.items():
        value = given.get(field.keyword, inspect.Parameter.empty)
        is_stray = field.keyword not in fields and not hasattr(made, field.attribute)
        held = getattr(made, field.attribute, value)
        # As `min(1, share)` gives.
        is_clamped = field.hint in (float, Decimal) and type(value) in (float, Decimal) and type(held) is int
        if is_stray or (not is_clamped and _is_coerced(value, held)):
            part.notes.altered.append(path)
    return made


def _field_value(member: Part, hint: Any, *, is_model: bool) -> Any:
    try:
        return built(member, hint)
    except Unheld:
        if not is_model:
            raise
        # The model's own validators may know what to make of it.
        return member.kept_as(member.value, whole=False)


def _cause(error: Exception) -> str:
    """pydantic's own text quotes the value cut short, and half a secret could not be masked."""
    if callable(errors := getattr(error, "errors", None)):
        return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in errors())
    return f"{type(error).__name__}: {error}"


def _is_coerced(given: Any, held: Any) -> bool:
    """Whether a class holds a value in another form: converted, trimmed or in another letter case.

    Wrapping it, as in a `SecretStr`, does not count. Nor does clamping it, which is the team's code accepting it.
    """
    if held is given:
        return False
    if type(given) is dict and isinstance(held, Mapping):
        return len(given) != len(held) or any(map(_is_coerced, given.values(), held.values()))
    if type(given) in (list, tuple) and isinstance(held, list | tuple):
        return len(given) == len(held) and any(map(_is_coerced, given, held))
    if type(held) is type(given):
        return type(given) is str and given != held and given.strip().casefold() == held.strip().casefold()
    return type(held) in (*_SPELT, float, set, frozenset) and not _is_same(given, held)
