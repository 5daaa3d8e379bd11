"""A union's branches, each with the name that ids give it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from purecore.analysis.domains.overlaps import have_distinct_tags, is_choosy, share_a_kind, tags_of
from purecore.model import types as t
from purecore.model.plan.naming import digest, member_word, word
from purecore.model.types.printing import type_text
from purecore.model.types.validation import surely_fits
from purecore.model.values import Value, identity, is_number

_MEMBERED = (t.EnumType, t.BoolType, t.NullType)


class UnionBranch(NamedTuple):
    """`type` is resolved. `names` are the named types on the way to it."""

    type: t.Type
    names: tuple[t.Definition, ...]
    label: str = ""


class Choices(NamedTuple):
    """What a type offers: `members` from its enums, booleans and null, and the other `branches`.

    In a `shared` type two branches take the same sort of JSON, so only the whole can judge a value. In a `blurred`
    one not even a tag tells them apart, so a value's content decides which of them it fits. `guards` are the
    `OneOf`s and `Except`s that may refuse a value of a branch. What is `untested` is neither a member nor a branch.
    """

    members: tuple[Value, ...]
    branches: tuple[UnionBranch, ...]
    secret: bool
    fresh: bool
    shared: bool = False
    blurred: bool = False
    untested: bool = False
    guards: tuple[t.UnionType, ...] = ()


@lru_cache(maxsize=4096)
def choices_of(type: t.Type) -> Choices:
    if not isinstance(type, (t.NamedType, t.UnionType, *_MEMBERED)) and not type.untested:
        return Choices((), (UnionBranch(type, ()),), type.secret, type.fresh)
    unions: list[t.UnionType] = []
    every = list(_flattened(type, (), set(), unions))
    tested = [branch for branch in every if not branch.type.untested]
    members = {identity(member): member for branch in tested for member in t.named_values(branch.type)}
    branches = [branch for branch in tested if not isinstance(branch.type, _MEMBERED)]
    marked = t.alternatives(type)
    open_ended = [branch.type for branch in every if not isinstance(branch.type, _MEMBERED)]
    rivals = [pair for pair in combinations(open_ended, 2) if share_a_kind(*pair)]
    guards = tuple(union for union in unions if union.is_guarded and is_choosy(union))
    blurred = bool(guards) or (len(every) > 1 and any(each.loose for each in marked))
    blurred = blurred or any(
        (isinstance(branch, t.AnyType) and len(every) > 1) or any(_can_blur(each, branch) for each in members.values())
        for branch in open_ended
    )
    allowed = [member for member in members.values() if not guards or surely_fits(type, member)]
    return Choices(
        # Null comes first, so that it keeps its plain id beside a string that is spelt the same.
        tuple(sorted(allowed, key=lambda member: member is not None)),
        tuple(_labelled(branches) if len(branches) > 1 else branches),
        secret=any(each.secret for each in marked),
        fresh=any(each.fresh for each in marked),
        shared=blurred or bool(rivals),
        blurred=blurred or not all(have_distinct_tags(*pair) for pair in rivals),
        untested=not tested,
        guards=guards,
    )


def _flattened(
    type: t.Type, names: tuple[t.Definition, ...], seen: set[t.Type], unions: list[t.UnionType]
) -> Iterator[UnionBranch]:
    if type in seen:
        return
    seen.add(type)
    if type.untested:
        yield from (UnionBranch(each, names) for each in t.alternatives(type))
    elif isinstance(type, t.NamedType):
        yield from _flattened(type.definition.type, (*names, type.definition), seen, unions)
    elif isinstance(type, t.UnionType):
        unions.append(type)
        for branch in type.branches:
            # The name of a union tells none of its branches from another.
            for found in _flattened(branch, names, seen, unions):
                own = found.names[len(names) :]
                yield found if found.label or not own or _is_union(own[-1]) else found._replace(label=own[-1].name)
    else:
        yield UnionBranch(type, names)


def _is_union(definition: t.Definition) -> bool:
    return isinstance(t.resolved(definition.type), t.UnionType)


def _can_blur(member: Value, branch: t.Type) -> bool:
    return member is not None and not isinstance(member, bool) and branch.has_shape(1 if is_number(member) else member)


def _labelled(branches: list[UnionBranch]) -> Iterator[UnionBranch]:
    labels = [word(branch.label) if branch.label else _plain_label(branch.type) for branch in branches]
    uses = Counter(labels)
    for branch, label in zip(branches, labels, strict=True):
        yield branch._replace(label=label if uses[label] == 1 else f"{label}~{digest(type_text(branch.type))}")


def _plain_label(type: t.Type) -> str:
    for tag in tags_of(type).values():
        if len(tag.members) == 1:
            return member_word(tag.members[0], secret=tag.secret or type.secret)
    return type.__class__.__name__.removesuffix("Type")
