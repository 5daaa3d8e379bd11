"""Brings a value within its type, part by part."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from purecore.analysis.domains import sized, typical
from purecore.analysis.domains.base import Remedy
from purecore.analysis.domains.containers import domain_of
from purecore.analysis.domains.numbers import nearest_multiple
from purecore.analysis.repair.changes import MADE_UP, Change, Impasse
from purecore.model import types as t
from purecore.model.plan.coverage import Reason
from purecore.model.source.similarity import folded, near_miss
from purecore.model.types.base import ViolationCode
from purecore.model.types.cells import CellReader, Habits, as_it_is, parsed
from purecore.model.types.validation import fits, typed, validate
from purecore.model.values import Path, Value, identity, is_number
from purecore.model.values.notation import Ambiguous, Misread
from purecore.model.values.paths import ABSENT, last_name, put

Step: TypeAlias = Change | Impasse

# A payload has no other cells, and no options, to settle a doubt.
_READER = CellReader(Habits())
_MAY_BE_SEVERAL = re.compile(r"[,;|\n]|^\s*\[").search


def mend(declared: t.Type, value: Value, path: Path = ()) -> list[Step]:
    """No step for a value that fits. A value that was given is never swapped for one that is made up."""
    if fits(declared, value):
        return []
    type = t.resolved(declared)
    if isinstance(type, t.UnionType):
        return _union(type, value, path)
    code = validate(type, value)[0].code if not isinstance(value, list | dict) else ViolationCode.WRONG_TYPE
    try:
        reading = _read(type, value)
    except Misread as misread:
        return [Impasse(path, misread.cause)]
    except RecursionError:
        return [Impasse(path, "is nested too deeply")]
    steps: list[Step] = []
    if reading is not value and identity(reading) != identity(value):
        steps.append(Change(path, code, Remedy.CONVERT, value, reading))
    return steps if steps and fits(type, reading) else [*steps, *_fitted(type, reading, path)]


def changes_in(steps: Iterable[Step]) -> list[Change]:
    return [step for step in steps if isinstance(step, Change)]


def made_up(type: t.Type, path: Path) -> Value | Reason:
    return typical(type, MADE_UP.child(*path), last_name(path), lean=True)


def _read(type: t.Type, value: Value) -> Value:
    """What the value spells in the type's own sort, as 42 is for "42". The parts of a container are left as given."""
    if type.has_shape(value) and not isinstance(type, t.TemporalType | t.EnumType):
        return value
    cell = value.strip() if isinstance(value, str) else value
    if cell is None or cell == "":
        return _READER.read(type, cell)
    if isinstance(type, t.ListType) and not (isinstance(cell, str) and _MAY_BE_SEVERAL(cell)):
        # In a type that holds itself, wrapping might never end.
        nests = any(isinstance(each, t.ListType) for each in t.alternatives(type.item))
        if not nests or fits(type.item, value):
            return [value]
    if isinstance(type, t.CollectionType | t.RecordType):
        return as_it_is(parsed(type, cell))
    if isinstance(type, t.IntType):
        return int(number) if (number := _READER.number(type, cell)) == int(number) else number
    if isinstance(type, t.TemporalType) and type.parse(value) is not None:
        return value
    reading = _READER.read(type, cell)
    # Text that is no member of an enum of numbers may still spell a number.
    is_numeral = isinstance(type, t.EnumType) and not type.has_shape(reading) and any(map(is_number, type.members))
    return _READER.number(type, cell) if is_numeral else reading


def _fitted(type: t.Alternative, value: Any, path: Path) -> list[Step]:
    """The steps that bring a value, once it is read, within the type's bounds."""
    if isinstance(type, t.RecordType):
        return list(_record(type, value, path))
    if isinstance(type, t.ListType):
        return list(_list(type, value, path))
    if isinstance(type, t.MapType):
        return list(_map(type, value, path))
    if isinstance(type, t.IntType) and not type.has_shape(value):
        whole = nearest_multiple(value, 1)
        return [Change(path, ViolationCode.WRONG_TYPE, Remedy.ROUND, value, whole), *mend(type, whole, path)]
    fault = validate(type, value)[0]
    for action, candidate in domain_of(type).repairs(typed(type, value)):
        if fits(type, candidate):
            return [Change(path, fault.code, action, value, candidate)]
    return [Impasse(path, f"must be {fault.expected}")]


def _after(value: Value, path: Path, steps: list[Step]) -> Any:
    for change in changes_in(steps):
        value = put(value, change.path[len(path) :], change.after)
    return value


def _union(union: t.UnionType, value: Value, path: Path) -> list[Step]:
    def distance(branch: t.Type) -> tuple[int, ...]:
        """The branch by which the validator judged the value comes first."""
        sorts = t.alternatives(branch)
        if not any(each.has_shape(value) for each in sorts):
            return (1, isinstance(sorts[0], t.NullType), isinstance(sorts[0], t.ListType))
        found = validate(branch, value)
        return 0, t.resolved(branch).untested, len(found), sum(each.code is ViolationCode.NOT_IN_ENUM for each in found)

    if isinstance(value, str):
        try:
            if fits(union, reading := _READER.read(union, value.strip())) and not isinstance(reading, str):
                return [Change(path, validate(union, value)[0].code, Remedy.CONVERT, value, reading)]
        except Ambiguous as doubt:
            return [Impasse(path, doubt.cause)]
        except (Misread, RecursionError):
            pass  # A branch may still mend it, or else says why not.
    impasses: list[Step] = []
    for branch in sorted(union.branches, key=distance):
        steps = mend(branch, value, path)
        if any(isinstance(step, Impasse) for step in steps):
            impasses = impasses or steps
            # Another branch would get round a part that cannot be read only by dropping it.
            if isinstance(value, list | dict):
                break
        elif fits(union, _after(value, path, steps)):
            return steps
    return impasses or [Impasse(path, f"must be {validate(union, value)[0].expected}")]


def _record(type: t.RecordType, value: dict[str, Value], path: Path) -> Iterator[Step]:
    strays = [name for name in value if type.field(name) is None]
    in_doubt = set()
    for field in type.fields:
        place = (*path, field.name)
        if field.name in value:
            given = value[field.name]
            is_nothing = given is None or (isinstance(given, str) and not given.strip())
            steps = mend(field.type, given, place)
            if field.optional and is_nothing and len(changes_in(steps)) < len(steps):
                steps = [Change(place, ViolationCode.WRONG_TYPE, Remedy.REMOVE, given, ABSENT)]
            yield from steps
        elif field.optional and not type.closed:
            continue
        elif len(alike := [name for name in strays if folded(name) == folded(field.name)]) == 1:
            # What was given as `Email` is a better `email` than one that is made up.
            yield Change(place, ViolationCode.MISSING, Remedy.ADD, ABSENT, value[alike[0]])
            yield from mend(field.type, value[alike[0]], place)
        elif stray := near_miss(field.name, strays):
            in_doubt.update([stray, *alike])
            yield Impasse(place, f"is missing, and `{stray}` may be meant as it. Rename that, or give both")
        elif not field.optional and not isinstance(added := made_up(field.type, place), Reason):
            yield Change(place, ViolationCode.MISSING, Remedy.ADD, ABSENT, added)
    for name in strays:
        if type.others is not None:
            yield from mend(type.others, value[name], (*path, name))
        elif type.closed and name not in in_doubt:
            yield Change((*path, name), ViolationCode.UNKNOWN_FIELD, Remedy.REMOVE, value[name], ABSENT)


def _list(type: t.ListType, items: list[Value], path: Path) -> Iterator[Step]:
    if type.unique and len(distinct := list({identity(item): item for item in items}.values())) < len(items):
        yield Change(path, ViolationCode.NOT_UNIQUE, Remedy.REMOVE, items, distinct)
        items = distinct
    if type.max is not None and len(items) > type.max:
        yield Change(path, ViolationCode.TOO_LONG, Remedy.CUT, items, items[: type.max])
    items = items[: type.max]
    taken = {identity(item) for item in items} if type.unique else set()

    def unused(size: int) -> list[Value]:
        """Among so many different items, those that the list does not have yet."""
        spare = sized(type, size, MADE_UP.child(*path), last_name(path), lean=True)
        return [item for item in spare if identity(item) not in taken] if isinstance(spare, list) else []

    mended: list[Value] = []
    for index, item in enumerate(items):
        place = (*path, len(mended))
        steps = mend(type.item, item, place)
        new = _after(item, place, steps)
        if changes_in(steps) and identity(new) in taken:
            # Once mended, it repeats another item, and that one is not at fault.
            rest = items[index + 1 :]
            yield Change(path, ViolationCode.NOT_UNIQUE, Remedy.REMOVE, [*mended, item, *rest], [*mended, *rest])
            continue
        yield from steps
        mended.append(new)
        if type.unique:
            taken.add(identity(new))
    if type.min is not None and len(mended) < type.min and (further := unused(type.min)):
        yield Change(path, ViolationCode.TOO_SHORT, Remedy.PAD, mended, (mended + further)[: type.min])


def _map(type: t.MapType, members: dict[str, Value], path: Path) -> Iterator[Step]:
    if type.max is not None and len(members) > type.max:
        kept = dict(list(members.items())[: type.max])
        yield Change(path, ViolationCode.TOO_LONG, Remedy.CUT, members, kept)
        members = kept
    if type.min is not None and len(members) < type.min:
        spare = sized(type, type.min, MADE_UP.child(*path), last_name(path), lean=True)
        if isinstance(spare, dict):
            padded = members | dict(
                [each for each in spare.items() if each[0] not in members][: type.min - len(members)]
            )
            yield Change(path, ViolationCode.TOO_SHORT, Remedy.PAD, members, padded)
    for name, member in members.items():
        yield from mend(type.item, member, (*path, name))
