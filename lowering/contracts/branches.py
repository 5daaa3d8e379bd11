"""A union's branches, each with the name that ids give it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from purecore.lowering.contracts.naming import digest, member_word, word
from purecore.model import types as t
from purecore.model.values import Value, identity, is_number
from purecore.model.wording import type_text

_JSON_KINDS: dict[type[t.Type], str] = {
    t.StringType: "string",
    t.DateType: "string",
    t.DateTimeType: "string",
    t.IntType: "number",
    t.DecimalType: "number",
    t.ListType: "list",
    t.MapType: "object",
    t.RecordType: "object",
    t.AnyType: "any",
}


class Branch(NamedTuple):
    """`type` is resolved. `names` are the named types on the way to it."""

    type: t.Type
    names: tuple[t.Definition, ...]
    label: str = ""


class Choices(NamedTuple):
    """What a type offers: `members` from its enums, booleans and null, and the other `branches`.

    In a `shared` type two branches take the same sort of JSON, so only the whole can judge a value. In a `blurred`
    one not even a tag tells them apart, so a value's content decides which of them it fits.
    """

    members: tuple[Value, ...]
    branches: tuple[Branch, ...]
    secret: bool
    fresh: bool
    shared: bool = False
    blurred: bool = False


@lru_cache(maxsize=4096)
def choices_of(type: t.Type) -> Choices:
    every = list(_flattened(type, (), set()))
    members = {identity(member): member for branch in every for member in _members(branch.type)}
    branches = [branch for branch in every if branch.type.__class__ in _JSON_KINDS]
    marked = t.alternatives(type)
    kinds = {"number" if is_number(member) else "string" for member in members.values() if _can_blur(member)}
    rivals = [pair for pair in combinations([branch.type for branch in branches], 2) if _share_a_kind(*pair)]
    blurred = any(_JSON_KINDS[branch.type.__class__] in (*kinds, "any") for branch in branches) and len(every) > 1
    return Choices(
        # Null comes first, so that it keeps its plain id beside a string that is spelt the same.
        tuple(sorted(members.values(), key=lambda member: member is not None)),
        tuple(_labelled(branches) if len(branches) > 1 else branches),
        secret=any(each.secret for each in marked),
        fresh=any(each.fresh for each in marked),
        shared=blurred or bool(rivals),
        blurred=blurred or not all(_have_distinct_tags(*pair) for pair in rivals),
    )


def _flattened(type: t.Type, names: tuple[t.Definition, ...], seen: set[t.Type]) -> Iterator[Branch]:
    if type in seen:
        return
    seen.add(type)
    if isinstance(type, t.NamedType):
        yield from _flattened(type.definition.type, (*names, type.definition), seen)
    elif isinstance(type, t.UnionType):
        for branch in type.branches:
            # The name of a union tells none of its branches from another.
            for found in _flattened(branch, names, seen):
                own = found.names[len(names) :]
                yield found if found.label or not own or _is_union(own[-1]) else found._replace(label=own[-1].name)
    else:
        yield Branch(type, names)


def _is_union(definition: t.Definition) -> bool:
    return isinstance(t.resolved(definition.type), t.UnionType)


def _members(type: t.Type) -> tuple[Value, ...]:
    if isinstance(type, t.EnumType):
        return type.members
    return (True, False) if isinstance(type, t.BoolType) else (None,) if isinstance(type, t.NullType) else ()


def _can_blur(member: Value) -> bool:
    return member is not None and not isinstance(member, bool)


def _share_a_kind(first: t.Type, second: t.Type) -> bool:
    kinds = {_JSON_KINDS[type(first)], _JSON_KINDS[type(second)]}
    return len(kinds) == 1 or "any" in kinds


def _tags(type: t.Type) -> dict[str, t.EnumType]:
    fields = type.fields if isinstance(type, t.RecordType) else ()
    return {f.name: tag for f in fields if not f.optional and isinstance(tag := t.resolved(f.type), t.EnumType)}


def _have_distinct_tags(first: t.Type, second: t.Type) -> bool:
    others = _tags(second)
    return any(
        name in others and set(map(identity, tag.members)).isdisjoint(map(identity, others[name].members))
        for name, tag in _tags(first).items()
    )


def _labelled(branches: list[Branch]) -> Iterator[Branch]:
    labels = [word(branch.label) if branch.label else _plain_label(branch.type) for branch in branches]
    uses = Counter(labels)
    for branch, label in zip(branches, labels, strict=True):
        yield branch._replace(label=label if uses[label] == 1 else f"{label}~{digest(type_text(branch.type))}")


def _plain_label(type: t.Type) -> str:
    for tag in _tags(type).values():
        if len(tag.members) == 1:
            return member_word(tag.members[0], secret=tag.secret or type.secret)
    return type.__class__.__name__.removesuffix("Type")
