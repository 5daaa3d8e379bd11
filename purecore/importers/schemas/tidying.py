"""Makes the definitions sound and plain: no endless type, no empty branch, and `OneOf` only where branches overlap."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations

import attrs

from purecore.importers.schemas import clauses as c
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.containers import OneWayField
from purecore.importers.schemas.keywords import UNTESTED
from purecore.importers.schemas.library import Library
from purecore.importers.schemas.overlaps import alone, are_apart, stands_out
from purecore.importers.schemas.scalars import NEVER
from purecore.importers.schemas.translator import PendingType
from purecore.model import types as t
from purecore.semantics.types.reading import endless_definitions


def tidy(drafts: list[PendingType], library: Library) -> None:
    def give_up(draft: PendingType, message: str) -> None:
        if (place := draft.place) is not None:
            library.warn(SchemaCode.CONTRADICTORY_SCHEMA, place, message, UNTESTED)
        draft.type, draft.is_preference = t.AnyType(untested=True), False

    inner_first, circular = _in_order(drafts)
    for draft in circular:
        give_up(draft, "This schema is defined by itself, with no object or array in between.")
    while endless := endless_definitions(drafts):
        give_up(_on_a_cycle(endless), "Every value of this schema must hold another, so none is finite.")
    empty = _empty_drafts(drafts)
    for draft in inner_first:
        if isinstance(draft.type, t.UnionType) and draft.type is not NEVER:
            draft.type = _simplified(draft, draft.type, empty, library)
        elif isinstance(own := draft.type, t.ListType) and own.unique and own.min and library.job.is_empty(own):
            give_up(draft, "This array needs more different items than there are.")


def excuse_contradiction(draft: PendingType, library: Library) -> None:
    """A definition that the source has, and that is empty without saying `false`, must not fail every reply."""
    if draft.type is NEVER and c.Kinds(frozenset()) not in draft.clauses and (place := draft.place) is not None:
        library.warn(SchemaCode.CONTRADICTORY_SCHEMA, place, "No value meets all the rules of this schema.", UNTESTED)
        draft.type = t.AnyType(untested=True)


def _unguarded(type: t.Type) -> Iterator[PendingType]:
    """The definitions that a type mentions outside any record, list or map."""
    if isinstance(type, t.NamedType) and isinstance(type.definition, PendingType):
        yield type.definition
    elif isinstance(type, t.UnionType):
        for part in t.parts(type):
            yield from _unguarded(part)


def _in_order(drafts: list[PendingType]) -> tuple[list[PendingType], list[PendingType]]:
    """Each definition after its branches, and the ones that close a circle of branches."""
    done: dict[PendingType, None] = {}
    circular = []
    for root in drafts:
        walk = {} if root in done else {root: _unguarded(root.type)}
        while walk:
            last = next(reversed(walk))
            if (inner := next(walk[last], None)) is None:
                done[last] = None
                walk.popitem()
            elif inner in walk:
                circular.append(inner)
            elif inner not in done:
                walk[inner] = _unguarded(inner.type)
    return list(done), circular


def _on_a_cycle(endless: list[t.Definition]) -> PendingType:
    """Those that merely hold an endless type are mended with it. So is a named one, if a field's own can be cut."""
    among, walk = set(endless), [min(endless, key=lambda each: each.name)]
    while (inner := next(each for each in _needed(walk[-1].type) if each in among)) not in walk:
        walk.append(inner)
    cycle = [each for each in walk[walk.index(inner) :] if isinstance(each, PendingType)]
    return min(cycle, key=lambda each: each.schema is not None)


def _needed(type: t.Type) -> Iterator[t.Definition]:
    if isinstance(type, t.NamedType):
        yield type.definition
    elif isinstance(type, t.RecordType):
        yield from (each for field in type.fields if not field.optional for each in _needed(field.type))
    elif isinstance(type, t.UnionType):
        yield from (each for branch in type.branches for each in _needed(branch))
    elif isinstance(type, t.CollectionType) and type.min:
        yield from _needed(type.item)


def _empty_drafts(drafts: list[PendingType]) -> set[t.Definition]:
    empty: set[t.Definition] = set()
    while found := [each for each in drafts if each not in empty and _is_empty(each.type, empty)]:
        empty.update(found)
    return empty


def _is_empty(type: t.Type, empty: set[t.Definition]) -> bool:
    match type:
        case _ if type.loose:
            return False
        case t.NamedType():
            return type.definition in empty
        case t.UnionType():
            return type.without == t.ANY or all(_is_empty(branch, empty) for branch in type.branches)
        case t.RecordType():
            needed = (each for each in type.fields if not each.optional and not isinstance(each, OneWayField))
            return any(_is_empty(field.type, empty) for field in needed)
        case t.CollectionType():
            return bool(type.min) and _is_empty(type.item, empty)
    return False


def _pruned(type: t.Type, empty: set[t.Definition]) -> t.Type:
    """A type that is not empty, without the branches and the exceptions that are."""
    if not isinstance(type, t.UnionType):
        return type
    branches = tuple(_pruned(branch, empty) for branch in type.branches if not _is_empty(branch, empty))
    without = None if type.without is None or _is_empty(type.without, empty) else _pruned(type.without, empty)
    return attrs.evolve(type, branches=branches, without=without) if branches else type


def _simplified(draft: PendingType, whole_union: t.UnionType, empty: set[t.Definition], library: Library) -> t.Type:
    if _is_empty(whole_union, empty):
        return NEVER
    union = _pruned(whole_union, empty)
    assert isinstance(union, t.UnionType)
    if union.without is not None or union.loose or union.untested:
        return union
    branches = list(union.branches)
    if draft.is_preference:
        whole = attrs.evolve(branches[-1], untested=False)
        if len(branches) == 1 or t.resolved(branches[0]) == t.resolved(whole):
            return whole
    if union.exclusive and not all(are_apart(*pair) for pair in combinations(branches, 2)):
        if draft.discriminator is None or all(stands_out(*pair) for pair in permutations(branches, 2)):
            return t.UnionType(tuple(branches), exclusive=True)
        message = "A value can fit several of these branches, which `oneOf` forbids even with a discriminator."
        help = "Only values that fit one branch are generated, if there are any. Give each branch's tag an `enum`."
        library.warn(SchemaCode.DISPUTED_MEANING, draft.discriminator, message, help)
        # Many servers let the tag decide, so the other values are neither sent nor refused.
        sure = (alone(each, branches[:index] + branches[index + 1 :]) for index, each in enumerate(branches))
        return t.either([*filter(None, sure), *(attrs.evolve(each, untested=True) for each in branches)])
    if any(t.resolved(each) == t.NULL for each in branches):
        branches = [each for each in branches if each != t.NullType(untested=True)]
    return t.either(branches)
